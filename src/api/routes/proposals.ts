import { z } from "zod";
import { filledTextField, skillNameField } from "../../platform/config/fields.ts";
import { pageQuery } from "../../platform/db/page.ts";
import { approveProposal, rejectProposal } from "../../skills/proposals/decide.ts";
import { listProposals, PROPOSAL_STATUSES, requireProposal } from "../../skills/proposals/proposal.ts";
import { route } from "../route.ts";
import { signature, signed } from "./skills.ts";

export const proposalRoutes = [
  route({
    method: "GET",
    path: "/proposals",
    summary: "List proposals",
    query: pageQuery.extend({ skill: skillNameField.optional(), status: z.enum(PROPOSAL_STATUSES).optional() }),
    handle: ({ services, query }) => listProposals(services, query),
  }),
  route({
    method: "GET",
    path: "/proposals/:id",
    summary: "Get a proposal with its diff and evidence",
    handle: ({ services, params }) => requireProposal(services, params.id),
  }),
  route({
    method: "POST",
    path: "/proposals/:id/approve",
    summary: "Apply a proposal to the live version, reworded if new_text is given",
    body: z.strictObject({ new_text: filledTextField().nullish(), ...signature }),
    handle: ({ services, caller, params, body }) => approveProposal(services, params.id, signed(body, caller)),
  }),
  route({
    method: "POST",
    path: "/proposals/:id/reject",
    summary: "Reject a proposal, so that it is not raised again",
    body: z.strictObject(signature),
    handle: ({ services, caller, params, body }) => rejectProposal(services, params.id, signed(body, caller)),
  }),
];
