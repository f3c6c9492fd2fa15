import { z } from "zod";
import { pluralize } from "../../lib/text/strings.ts";
import { gateVerdictSchema } from "../../skills/gate.ts";
import { nearMissSchema } from "./finding.ts";
import { patternSchema } from "./pattern.ts";

export const MIN_FINALS = 3;

/** How the model's part went. On `partial` some calls failed, and on `failed` only the miner's findings stand. */
const modelReportSchema = z.union([
  z.object({ status: z.literal("used") }),
  z.object({ status: z.enum(["off", "partial", "failed"]), detail: z.string() }),
]);
export type ModelReport = z.infer<typeof modelReportSchema>;

/** The result of a learn job. */
export const analysisSchema = z.object({
  status: z.enum(["analysed", "skipped"]),
  dry_run: z.boolean(),
  summary: z.string(),
  confidence: z.enum(["low", "medium", "high"]),
  finals: z.number(),
  patterns: z.array(
    patternSchema.extend({
      ...gateVerdictSchema.shape,
      outcome: z.enum(["applied", "held", "proposed", "dry_run"]),
      proposal_id: z.string().nullable(),
    }),
  ),
  known_patterns: z.array(patternSchema.extend({ status: z.enum(["standing", "pending", "rejected"]) })),
  /** The patterns that were considered and not raised, each with the reason. */
  near_misses: z.array(nearMissSchema),
  /** The proposals to remove a rule that this run made. */
  removals: z.array(z.string()),
  /** The proposals to merge rules that this run made. */
  merges: z.array(z.string()),
  /** The proposal to add or renew the skill's examples, if this run made one. */
  examples: z.string().nullable(),
  model: modelReportSchema.nullable(),
  /** The version that this run made. */
  version: z.number().nullable(),
});
export type Analysis = z.infer<typeof analysisSchema>;

export function confidenceOf(finals: number): Analysis["confidence"] {
  return finals >= 30 ? "high" : finals >= 10 ? "medium" : "low";
}

/** Why there is nothing to analyse, if that is so. */
export function reasonToSkip(finals: number, hasNew: boolean): string | null {
  if (finals < MIN_FINALS)
    return `Analyze needs ${MIN_FINALS} drafts with a final or feedback, and this skill has ${finals}.`;
  return hasNew ? null : "No final has come in since the last analysis.";
}

export function summarise(
  analysis: Omit<Analysis, "summary">,
  { edited, withoutFinal, sampledFrom }: { edited: number; withoutFinal: number; sampledFrom: number | null },
): string {
  const { finals, patterns, known_patterns, removals, model, dry_run, version } = analysis;
  const safe = patterns.filter(({ classification }) => classification === "safe").length;
  const changes = patterns.filter(({ line_edits }) => line_edits.length > 0).length;
  const risky = patterns.length - safe - changes;
  const asked = dry_run ? "Would ask" : "Asked";
  const held = patterns.filter(({ outcome }) => outcome === "held").length;
  const personal = patterns.filter(({ outcome, layer }) => outcome === "applied" && layer).length;
  return [
    `Read ${pluralize(finals, "final")}, ${edited} of them edited.`,
    sampledFrom && `They are a sample of ${sampledFrom}.`,
    withoutFinal > 0 && `Read the feedback on ${pluralize(withoutFinal, "draft")} without a final.`,
    patterns.length === 0 && "Found no new habit.",
    dry_run && safe > 0 && `Would apply ${pluralize(safe, "rule")}.`,
    version && `Applied ${pluralize(safe - held - personal, "rule")} as version ${version}.`,
    personal > 0 && `Added ${pluralize(personal, "rule")} to authors' own layers.`,
    held > 0 && `Holding ${pluralize(held, "safe rule")} until the trial ends.`,
    removals.length > 0 && `Asked about removing ${pluralize(removals.length, "rule")}.`,
    risky > 0 && `${asked} about ${pluralize(risky, "rule")}.`,
    changes > 0 && `${asked} about changing ${pluralize(changes, "line")}.`,
    analysis.merges.length > 0 && "Asked about merging rules, to make room.",
    analysis.examples && "Asked about putting examples into the skill.",
    known_patterns.length > 0 && `Left ${pluralize(known_patterns.length, "known habit")} alone.`,
    model?.status === "partial" && `Part of the model's analysis is missing: ${model.detail}`,
    model?.status === "failed" && `The model's analysis failed, so only the miner's findings stand: ${model.detail}`,
  ]
    .filter(Boolean)
    .join(" ");
}
