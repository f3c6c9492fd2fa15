// The routes for learning from edits: analyses, trends, rules, proposals and trials.

import { z } from "zod";
import { readTrend } from "../../drafts/trend.ts";
import { listTrials, requireTrialView, startTrial, stopTrial, trialInput } from "../../drafts/trials/manage.ts";
import { learnOptions, startAnalysis } from "../../features/learn/start.ts";
import { nonEmptyTextField, shortTextField, skillNameField } from "../../platform/config/fields.ts";
import { optionalLimitPageQuery, pageOf, pageQuery } from "../../platform/db/page.ts";
import { trials } from "../../platform/db/schema/drafts.ts";
import { layerName } from "../../skills/layers.ts";
import { approveProposal, rejectProposal, reopenProposal } from "../../skills/proposals/decide.ts";
import {
  decideProposals,
  describeBulkDecision,
  MAX_DECISIONS,
  requireProposals,
} from "../../skills/proposals/decide-many.ts";
import { findExampleEdits } from "../../skills/proposals/example-edits.ts";
import { listProposals, PROPOSAL_STATUSES, requireProposal } from "../../skills/proposals/proposal.ts";
import { withStalenessWarnings } from "../../skills/proposals/staleness.ts";
import { MAX_RULE_BYTES, rewordRule, undoRule } from "../../skills/rule-edits.ts";
import { listRules } from "../../skills/rules.ts";
import { requireKnownSkill } from "../../skills/versions.ts";
import { route } from "../route.ts";
import { auditFields, toSkillResponse, withAuthor } from "./skills.ts";

const DEFAULT_TREND_WEEKS = 26;
const MAX_TREND_WEEKS = 520;

/** `rule` is the exact text of a live rule. For a rule in an author's layer, `layer` is that author. */
const ruleFields = { rule: nonEmptyTextField(), layer: shortTextField.nullish(), ...auditFields };

export const learnRoutes = [
  route({
    method: "GET",
    path: "/skills/:name/trend",
    summary: "Get edit ratios, ratings and spend by week and by version",
    query: z.object({ weeks: z.coerce.number().int().min(1).max(MAX_TREND_WEEKS).default(DEFAULT_TREND_WEEKS) }),
    response: "Trend",
    handle: async ({ services, params, query }) => {
      await requireKnownSkill(services, params.name);
      return readTrend(services, params.name, query.weeks);
    },
  }),
  route({
    method: "POST",
    path: "/skills/:name/learn",
    summary: "Start an analysis of the skill's edits and feedback now",
    status: 202,
    body: learnOptions,
    response: "Job",
    handle: async ({ services, params, body }) => {
      await requireKnownSkill(services, params.name);
      return startAnalysis(services, params.name, body);
    },
  }),
  route({
    method: "GET",
    path: "/skills/:name/rules",
    summary: "List the live (`standing`), pending and rejected rules",
    query: optionalLimitPageQuery,
    response: "RulePage",
    handle: async ({ services, params, query }) => {
      await requireKnownSkill(services, params.name);
      return pageOf(await listRules(services, params.name), query);
    },
  }),
  route({
    method: "POST",
    path: "/skills/:name/rules/undo",
    summary: "Remove one learned rule, and restore the lines that it replaced",
    body: z.strictObject(ruleFields),
    response: "Skill",
    handle: async ({ services, caller, params, body }) => {
      await requireKnownSkill(services, params.name);
      const name = layerName(params.name, body.layer);
      return toSkillResponse(await undoRule(services, name, body.rule, withAuthor(body, caller)));
    },
  }),
  route({
    method: "POST",
    path: "/skills/:name/rules/reword",
    summary: "Reword one learned rule, keeping its evidence",
    body: z.strictObject({ ...ruleFields, new_text: nonEmptyTextField(MAX_RULE_BYTES) }),
    response: "Skill",
    handle: async ({ services, caller, params, body }) => {
      await requireKnownSkill(services, params.name);
      const name = layerName(params.name, body.layer);
      return toSkillResponse(await rewordRule(services, name, body.rule, body.new_text, withAuthor(body, caller)));
    },
  }),
];

export const proposalRoutes = [
  route({
    method: "GET",
    path: "/proposals",
    summary: "List proposals",
    query: pageQuery.extend({ skill: skillNameField.optional(), status: z.enum(PROPOSAL_STATUSES).optional() }),
    response: "ProposalPage",
    async handle({ services, query }) {
      const page = await listProposals(services, query);
      return { ...page, items: await Promise.all(page.items.map((item) => withStalenessWarnings(services, item))) };
    },
  }),
  route({
    method: "GET",
    path: "/proposals/:id",
    summary: "Get a proposal with its diff and evidence",
    response: "Proposal",
    async handle({ services, params }) {
      const proposal = await withStalenessWarnings(services, await requireProposal(services, params.id));
      return { ...proposal, edits: (await findExampleEdits(services, [proposal])).get(proposal.id) ?? [] };
    },
  }),
  route({
    method: "POST",
    path: "/proposals/:id/approve",
    summary: "Apply a proposal to the live version, reworded if new_text is given",
    // `force` approves an optimiser run's proposal even if another run has changed the skill in the meantime.
    body: z.strictObject({ new_text: nonEmptyTextField().nullish(), force: z.boolean().nullish(), ...auditFields }),
    response: "Proposal",
    handle: ({ services, caller, params, body }) => approveProposal(services, params.id, withAuthor(body, caller)),
  }),
  route({
    method: "POST",
    path: "/proposals/:id/reject",
    summary: "Reject a proposal, so that it is not proposed again",
    body: z.strictObject(auditFields),
    response: "Proposal",
    handle: ({ services, caller, params, body }) => rejectProposal(services, params.id, withAuthor(body, caller)),
  }),
  route({
    method: "POST",
    path: "/proposals/:id/reopen",
    summary: "Put a rejected proposal back in the review queue",
    response: "Proposal",
    handle: ({ services, params }) => reopenProposal(services, params.id),
  }),
  route({
    method: "POST",
    path: "/proposal-decisions",
    summary: "Approve or reject several pending proposals. The approved changes to each skill become one new version",
    body: z.strictObject({
      ids: z.array(shortTextField).min(1).max(MAX_DECISIONS),
      status: z.enum(["approved", "rejected"]),
      ...auditFields,
    }),
    response: "ProposalDecisions",
    async handle({ services, caller, body }) {
      await requireProposals(services, body.ids);
      const result = await decideProposals(services, body.ids, body.status, withAuthor(body, caller));
      return { ...result, summary: describeBulkDecision(result) };
    },
  }),
];

export const trialRoutes = [
  route({
    method: "POST",
    path: "/skills/:name/trials",
    summary: "Start a trial, which compares two versions by how much people edit each version's drafts",
    status: 201,
    body: trialInput,
    response: "Trial",
    handle: ({ services, caller, params, body }) => startTrial(services, params.name, body, caller.name),
  }),
  route({
    method: "GET",
    path: "/trials",
    summary: "List trials",
    query: pageQuery.extend({ skill: skillNameField.optional(), status: z.enum(trials.status.enumValues).optional() }),
    response: "TrialSummaryPage",
    handle: ({ services, query }) => listTrials(services, query),
  }),
  route({
    method: "GET",
    path: "/trials/:id",
    summary: "Get a trial with its statistics and 95% confidence interval",
    response: "Trial",
    handle: ({ services, params }) => requireTrialView(services, params.id),
  }),
  route({
    method: "POST",
    path: "/trials/:id/stop",
    summary: "End a trial without a verdict",
    response: "Trial",
    handle: ({ services, caller, params }) => stopTrial(services, params.id, caller.name),
  }),
];
