// The response schemas for trends, rules, proposals and trials.

import { z } from "zod";
import { riskSchema } from "../../skills/gate.ts";
import { conditionSchema } from "../../skills/learned-rules.ts";
import { anyJson, component, dateTime, orNull, page, strings } from "./common.ts";

/** The API calls this field `figures`. */
const evidenceSummary = z.string().describe("One sentence with the supporting numbers. It quotes no draft.");

const trendFields = {
  finals: z.int(),
  edit_ratio: z.number().nullable().describe("The mean edit ratio."),
  unchanged_share: z.number().nullable().describe("The share of drafts that were sent unchanged."),
  rating: z.number().nullable().describe("The mean rating."),
  spend_usd: z.number(),
};

export const Trend = component("Trend", "How much people edit a skill's drafts over time.", {
  weeks: z
    .array(z.object({ week: z.string().describe("The date of the week's Monday, in UTC."), ...trendFields }))
    .describe("Oldest first. Weeks without activity are left out."),
  versions: z
    .array(z.object({ version: z.int().nullable().describe("Null for drafts without a version."), ...trendFields }))
    .describe("Oldest first. Not limited to the requested weeks."),
});

export const RuleReview = component("RuleReview", "How a rule has performed since it went live.", {
  at: dateTime,
  verdict: z
    .enum(["working", "stale", "undone", "too_early"])
    .describe(
      "`stale` means that people no longer seem to need the rule. `undone` means that their edits keep reversing it. " +
        "`too_early` means that there are too few finals for a verdict.",
    ),
  finals: z.int(),
  broken: z.int().describe("The number of drafts that violate the rule."),
  mended: z.int().describe("The number of `broken` drafts in which a person fixed the violation."),
  undoable: z.int().describe("The number of drafts that follow the rule."),
  undone: z.int().describe("The number of `undoable` drafts that a person edited to violate the rule."),
  marked_by_model: z
    .literal(true)
    .optional()
    .describe("Set if these counts come from a model's judgements, because code cannot test the rule."),
});

export const Rule = component("Rule", "A learned rule.", {
  text: z.string(),
  status: z.enum(["standing", "pending", "rejected"]).describe("`standing` means that the rule is in the live text."),
  layer: z.string().nullable().describe("The author that the rule is limited to."),
  condition: conditionSchema.nullable().describe("The context tag that the rule is limited to."),
  key: z
    .string()
    .nullable()
    .describe("Identifies the rule's habit. Null if a person wrote or reworded the rule directly in the skill's text."),
  merged_keys: strings.describe("The keys of other habits that were merged into this rule."),
  habit: anyJson.describe("The miner's description of the habit."),
  check: z
    .union([z.object({ lacks: strings, whole_words: z.boolean() }), z.object({ not_regex: z.string() }), z.null()])
    .describe(
      "A mechanical check that tests the rule: an output must not contain any phrase in `lacks`, or must not match " +
        "`not_regex`. Null if code cannot test the rule.",
    ),
  origin: z
    .object({
      proposal_id: z.string(),
      job_id: z.string().nullable(),
      version: z.int().nullable(),
      at: dateTime.nullable(),
      figures: evidenceSummary,
    })
    .nullable()
    .describe("The proposal that the rule came from."),
  review: orNull(RuleReview),
});
export const RulePage = page(Rule);

export const Change = component("Change", "One edit to a skill's text.", {
  kind: z.enum(["add_rule", "add_example", "ban_phrases", "reword", "restructure", "delete_rule", "learned_rule"]),
  description: z.string(),
  old_text: z.string().describe("Empty if the change only adds text."),
  new_text: z.string(),
});

export const Evidence = z
  .looseObject({
    figures: evidenceSummary,
    examples: z
      .array(z.object({ draft_id: z.string(), before: z.string(), after: z.string() }))
      .optional()
      .describe("Passages from drafts and their finals."),
  })
  .meta({ id: "Evidence", description: "What supports a proposal. Further fields depend on the proposal's source." });

export const Proposal = component("Proposal", "A suggested change to a skill.", {
  id: z.string(),
  skill: z.string(),
  layer: z.string().nullable().describe("The author whose layer it changes. Null for the skill itself."),
  status: z
    .enum(["pending", "applied", "held", "approved", "rejected", "undone"])
    .describe("An `applied` proposal went live without review. A `held` one is safe, but waits for a trial to end."),
  source: z.string().describe("The feature that made the proposal, such as `learn` or `optimize`."),
  job_id: z.string().nullable(),
  summary: z.string(),
  changes: z.array(Change),
  diff: z.string(),
  evidence: Evidence,
  edits: z
    .array(z.object({ draft_id: z.string(), author: z.string().nullable(), before: z.string(), after: z.string() }))
    .optional()
    .describe(
      "Up to three edits that people made, taken from the evidence and quoted as whole sentences. " +
        "Only `GET /proposals/{id}` returns this field.",
    ),
  classification: z.enum(["safe", "risky"]),
  reasons: z.array(riskSchema),
  warnings: z
    .array(z.string())
    .optional()
    .describe(
      "Warnings about an optimiser run's proposal, for example that the skill has changed since the run tested it.",
    ),
  needs_force: z
    .boolean()
    .optional()
    .describe(
      "True if approval needs `force`, because another optimiser run's result went live after this run started.",
    ),
  gate_version: z.int().nullable().describe("The version of the gate that classified the proposal."),
  rule_key: z.string().nullable().describe("Identifies the habit that the proposed rule describes."),
  review: anyJson.describe("The latest `RuleReview` of the rule that the proposal added."),
  base_version: z.int().nullable().describe("The skill version that the proposal was written against."),
  version: z.int().nullable().describe("The skill version that the proposal created."),
  created_at: dateTime,
  decided_at: dateTime.nullable(),
  decided_by: z.string().nullable(),
  decision_reason: z.string().nullable(),
});
export const ProposalPage = page(Proposal);

export const ProposalDecisions = component("ProposalDecisions", "The result of deciding several proposals at once.", {
  items: z
    .array(
      z.object({
        skill: z.string(),
        layer: z.string().nullable(),
        ids: strings.describe("The proposals that were decided."),
        version: z.int().nullable().describe("The version that holds the approved changes. Null for a rejection."),
      }),
    )
    .describe("One entry for each skill or layer."),
  skipped: strings.describe(
    "The proposals left undecided, because they were not pending, cannot be applied to the live text, " +
      "or have `warnings`.",
  ),
  summary: z.string().describe("The result in a few sentences."),
});

export const TrialSummary = component("TrialSummary", "A trial in a list.", {
  id: z.string(),
  skill: z.string(),
  control: z.int().describe("The version that the candidate is compared with."),
  candidate: z.int().describe("The version being tested."),
  status: z.enum(["running", "kept", "rolled_back", "inconclusive"]),
  reason: z.string().nullable().describe("Why the trial ended, and what happened next."),
  effect: anyJson.describe("The `TrialEffect` that the trial's outcome was based on."),
  apps: strings.nullable().describe("The apps that take part. Null means all apps."),
  max_finals: z.int().describe("The trial ends once it has this many finals."),
  started_by: z.string(),
  started_at: dateTime,
  ends_at: dateTime.describe("The latest time at which the trial will end."),
  ended_at: dateTime.nullable(),
});
export const TrialSummaryPage = page(TrialSummary);

export const TrialEffect = component("TrialEffect", "The candidate's edit ratio as a multiple of the control's.", {
  ratio: z.number().nullable(),
  interval: z
    .tuple([z.number(), z.number().nullable()])
    .describe("The 95% confidence interval of `ratio`. The upper bound is null if it is infinite."),
  pairs: z
    .int()
    .describe("The number of pairs of finals compared. A pair has one final from each arm, by the same author."),
});

export const TrialArm = component("TrialArm", "The statistics of one version in a trial.", {
  version: z.int(),
  drafts: z.int(),
  finals: z.int(),
  edit_ratio: z.number().nullable().describe("The mean edit ratio."),
  paired_edit_ratio: z
    .number()
    .nullable()
    .describe("The mean edit ratio of the finals that belong to a pair. The verdict is based on these finals."),
  rating: z.number().nullable().describe("The mean rating."),
  abandoned_share: z.number().nullable().describe("The share of drafts that had no final after a day."),
});

export const Trial = component("Trial", "A comparison of two versions by how much people edit each one's drafts.", {
  ...TrialSummary.shape,
  effect: TrialEffect,
  arms: z.object({ control: TrialArm, candidate: TrialArm }),
});
