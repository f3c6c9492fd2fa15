import { z } from "zod";
import { readTrend } from "../../drafts/trend.ts";
import { learnOptions, startLearn } from "../../features/learn/start.ts";
import { pageOf, shortListQuery } from "../../platform/db/page.ts";
import { listRules } from "../../skills/rules.ts";
import { requireKnownSkill } from "../../skills/versions.ts";
import { route } from "../route.ts";

export const learnRoutes = [
  route({
    method: "GET",
    path: "/skills/:name/trend",
    summary: "Get editing, ratings and spend by week and by version",
    query: z.object({ weeks: z.coerce.number().int().min(1).max(520).default(26) }),
    handle: async ({ services, params, query }) => {
      await requireKnownSkill(services, params.name);
      return readTrend(services, params.name, query.weeks);
    },
  }),
  route({
    method: "POST",
    path: "/skills/:name/learn",
    summary: "Run Analyze and Evolve now",
    status: 202,
    body: learnOptions,
    handle: async ({ services, params, body }) => {
      await requireKnownSkill(services, params.name);
      return startLearn(services, params.name, body);
    },
  }),
  route({
    method: "GET",
    path: "/skills/:name/rules",
    summary: "List the learned rules that stand, wait or were rejected",
    query: shortListQuery,
    handle: async ({ services, params, query }) => {
      await requireKnownSkill(services, params.name);
      return pageOf(await listRules(services, params.name), query);
    },
  }),
];
