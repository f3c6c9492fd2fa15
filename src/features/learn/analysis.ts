// The result of an analysis (a job of the kind `learn`), and its summary for people.

import { z } from "zod";
import { pluralize } from "../../lib/text/strings.ts";
import { gateVerdictSchema } from "../../skills/gate.ts";
import { nearMissSchema } from "./finding.ts";
import { patternSchema } from "./pattern.ts";

/** An analysis needs this many drafts that have a final or feedback. */
export const MIN_DRAFTS_FOR_ANALYSIS = 3;

/**
 * The status of model analysis. `partial` means that some calls failed. `failed` means that the model gave no usable
 * result, so only the habits found without a model are used.
 */
const modelReportSchema = z.union([
  z.object({ status: z.literal("used") }),
  z.object({ status: z.enum(["off", "partial", "failed"]), detail: z.string() }),
]);
export type ModelReport = z.infer<typeof modelReportSchema>;

export const analysisSchema = z.object({
  status: z.enum(["analysed", "skipped"]),
  dry_run: z.boolean(),
  summary: z.string(),
  /** Depends only on how many finals were read. It is not a statistical confidence level. */
  confidence: z.enum(["low", "medium", "high"]),
  /** How many finals the analysis read. */
  finals: z.number(),
  patterns: z.array(
    patternSchema.extend({
      ...gateVerdictSchema.shape,
      outcome: z.enum(["applied", "held", "proposed", "dry_run"]),
      proposal_id: z.string().nullable(),
    }),
  ),
  /** The habits whose rule is already in the skill (`standing`), is awaiting review or was rejected. */
  known_patterns: z.array(patternSchema.extend({ status: z.enum(["standing", "pending", "rejected"]) })),
  near_misses: z
    .array(nearMissSchema)
    .describe("The patterns that were considered but not proposed, each with the reason."),
  removals: z.array(z.string()).describe("The ids of this run's proposals to remove a rule."),
  merges: z.array(z.string()).describe("The ids of this run's proposals to merge rules."),
  examples: z
    .string()
    .nullable()
    .describe("The id of this run's proposal to add or replace the skill's examples, if there is one."),
  model: modelReportSchema.nullable(),
  version: z.number().nullable().describe("The skill version that this run created."),
});
export type Analysis = z.infer<typeof analysisSchema>;

export function confidenceOf(finals: number): Analysis["confidence"] {
  return finals >= 30 ? "high" : finals >= 10 ? "medium" : "low";
}

/** Why the analysis should be skipped, or null if it should run. */
export function skipReason(draftCount: number, hasNewEvidence: boolean): string | null {
  if (draftCount < MIN_DRAFTS_FOR_ANALYSIS)
    return `Analyze needs ${MIN_DRAFTS_FOR_ANALYSIS} drafts with a final or feedback, and this skill has ${draftCount}.`;
  return hasNewEvidence ? null : "No new finals have arrived since the last analysis.";
}

/**
 * `edited` counts the finals that differ from their drafts, and `withoutFinal` counts the drafts that have only
 * feedback. If the analysis read only a sample of the finals, `sampledFrom` is the number that were available.
 */
export function summariseAnalysis(
  analysis: Omit<Analysis, "summary">,
  { edited, withoutFinal, sampledFrom }: { edited: number; withoutFinal: number; sampledFrom: number | null },
): string {
  const { finals, patterns, known_patterns, removals, model, dry_run, version } = analysis;
  const safeCount = patterns.filter(({ classification }) => classification === "safe").length;
  const skillLineChangeCount = patterns.filter(({ line_edits }) => line_edits.length > 0).length;
  const riskyCount = patterns.length - safeCount - skillLineChangeCount;
  const proposedVerb = dry_run ? "Would propose" : "Proposed";
  const heldCount = patterns.filter(({ outcome }) => outcome === "held").length;
  // A pattern has a `layer` if its rule is for one author only.
  const unappliedAuthorRuleCount = patterns.filter(({ outcome, layer }) => outcome !== "applied" && layer).length;
  const appliedAuthorRuleCount = patterns.filter(({ outcome, layer }) => outcome === "applied" && layer).length;
  return [
    `Read ${pluralize(finals, "final")}, ${edited} of them edited.`,
    sampledFrom && `They were sampled from ${sampledFrom} finals.`,
    withoutFinal > 0 && `Read the feedback on ${pluralize(withoutFinal, "draft")} without a final.`,
    patterns.length === 0 && "Found no new habit.",
    dry_run && safeCount > 0 && `Would apply ${pluralize(safeCount, "rule")}.`,
    version && `Applied ${pluralize(safeCount - heldCount - appliedAuthorRuleCount, "rule")} as version ${version}.`,
    appliedAuthorRuleCount > 0 && `Added ${pluralize(appliedAuthorRuleCount, "rule")} to authors' own layers.`,
    heldCount > 0 && `Held ${pluralize(heldCount, "safe rule")} until the trial ends.`,
    removals.length > 0 && `Proposed removing ${pluralize(removals.length, "rule")}.`,
    riskyCount > 0 && `${proposedVerb} ${pluralize(riskyCount, "rule")} for review.`,
    skillLineChangeCount > 0 && `${proposedVerb} changing ${pluralize(skillLineChangeCount, "line")}.`,
    unappliedAuthorRuleCount > 0 &&
      `Of the rules not yet applied, ${unappliedAuthorRuleCount} would apply to one author only.`,
    analysis.merges.length > 0 && "Proposed merging rules to stay under the rule limit.",
    analysis.examples && "Proposed adding examples to the skill.",
    known_patterns.length > 0 && `Skipped ${pluralize(known_patterns.length, "known habit")}.`,
    model?.status === "partial" && `Part of the model's analysis is missing: ${model.detail}`,
    model?.status === "failed" &&
      `The model's analysis failed, so only the habits found without a model were used: ${model.detail}`,
  ]
    .filter(Boolean)
    .join(" ");
}
