import { z } from "zod";
import { listTrials, startTrial, stopTrial, trialInput, viewTrial } from "../../drafts/trials/manage.ts";
import { skillNameField } from "../../platform/config/fields.ts";
import { pageQuery } from "../../platform/db/page.ts";
import { trials } from "../../platform/db/schema/drafts.ts";
import { route } from "../route.ts";

export const trialRoutes = [
  route({
    method: "POST",
    path: "/skills/:name/trials",
    summary: "Compare two versions by how much people edit their drafts",
    status: 201,
    body: trialInput,
    handle: ({ services, caller, params, body }) => startTrial(services, params.name, body, caller.name),
  }),
  route({
    method: "GET",
    path: "/trials",
    summary: "List trials",
    query: pageQuery.extend({ skill: skillNameField.optional(), status: z.enum(trials.status.enumValues).optional() }),
    handle: ({ services, query }) => listTrials(services, query),
  }),
  route({
    method: "GET",
    path: "/trials/:id",
    summary: "Get a trial with its figures and interval",
    handle: ({ services, params }) => viewTrial(services, params.id),
  }),
  route({
    method: "POST",
    path: "/trials/:id/stop",
    summary: "End a trial without a verdict",
    handle: ({ services, caller, params }) => stopTrial(services, params.id, caller.name),
  }),
];
