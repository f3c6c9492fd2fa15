// Code cannot test a rule of meaning, so the model marks drafts for it as it does for a new pattern.

import { timestamp, WEEK } from "../../../lib/time.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { modelsFor } from "../../../platform/llm/catalog.ts";
import { ModelError } from "../../../platform/llm/request.ts";
import { splitCondition } from "../../../skills/learned-rules.ts";
import type { RuleReview } from "../../../skills/rules.ts";
import { evenSample, type MarkedDraft, markDrafts, type PatternToMark, showForMarking } from "../analyst/annotate.ts";
import { AnalysisCalls } from "../analyst/calls.ts";
import { markOn } from "../analyst/count.ts";
import type { DatedExample } from "../evidence.ts";
import type { SkillState } from "../skill-state.ts";
import { ENOUGH_FINALS, isWrittenWith, quarterOf, reviewOf, type StandingRule, standingRules } from "./verdict.ts";

/** Marking costs money, so a review stands for this long, and a run renews only the oldest few. */
const REVIEW_LASTS = 4 * WEEK;
const RULES_A_RUN = 3;

function isDue({ review }: StandingRule, now: string): boolean {
  if (!review || quarterOf(review.at) < quarterOf(now)) return true;
  return Date.parse(now) - Date.parse(review.at) >= REVIEW_LASTS;
}

/** Mending a draft to keep the rule, and changing one back against it. */
function patternsOf({ text }: StandingRule): PatternToMark[] {
  const rule = splitCondition(text).bare;
  return [
    { rule, applies_when: "the draft breaks this rule" },
    { rule: `Do the opposite of this rule: ${rule}`, applies_when: "the draft keeps that rule, where it matters" },
  ];
}

/**
 * New reviews for the rules that are due, by their proposal's id, within what the analysis has left of its cap.
 * A failed or empty reply leaves a review as it was, and so due in the next run.
 */
export async function reviewByMarks(
  job: Job,
  skill: SkillState,
  examples: DatedExample[],
  isAsked: boolean,
  spentUsd: number,
): Promise<Record<string, RuleReview>> {
  const at = await job.step("review:time", () => timestamp());
  const due = standingRules(skill.rules)
    .filter((rule) => !rule.habit && (isAsked || isDue(rule, at)))
    .sort((a, b) => (a.review?.at ?? "").localeCompare(b.review?.at ?? ""));
  const readable = due.length > 0 ? examples.filter((example) => !showForMarking(example).abridged) : [];
  const ready = due
    .map((rule) => ({ rule, since: readable.filter((example) => isWrittenWith(example, rule)) }))
    .filter(({ since }) => since.length >= ENOUGH_FINALS);
  const reviews: Record<string, RuleReview> = {};
  if (ready.length === 0) return reviews;
  try {
    const model = modelsFor(job.env, skill.settings.models).analyse;
    const calls = await AnalysisCalls.open(job, "rule-marks:price", model, spentUsd);
    for (const { rule, since } of ready.slice(0, RULES_A_RUN)) {
      const id = rule.origin.proposal_id;
      // Only edits count here, so the model is not tempted to quote a comment.
      const drafts = evenSample(since.map(({ id, draft, final }) => ({ id, draft, final })));
      const { marked } = await markDrafts(calls, `rule-marks:${id}`, drafts, patternsOf(rule));
      const counts = countsOf(marked);
      if (counts.finals > 0 || (marked.length > 0 && !rule.review)) reviews[id] = reviewOf({ at, ...counts });
    }
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
  }
  return reviews;
}

/** A draft is missing data if a quote from it is false, or if the model does not say whether it keeps the rule. */
function countsOf(drafts: MarkedDraft[]): Omit<RuleReview, "at" | "verdict"> {
  const marks = drafts
    .map((draft) => ({ mend: markOn(draft, 1), undo: markOn(draft, 2) }))
    .filter(({ mend, undo }) => mend !== "unproven" && undo !== "unproven")
    .filter(({ mend, undo }) => mend !== "ignored" || undo !== "ignored");
  return {
    finals: marks.length,
    broken: marks.filter(({ mend }) => mend !== "not_offered").length,
    mended: marks.filter(({ mend }) => mend === "followed").length,
    undoable: marks.filter(({ undo }) => undo !== "not_offered").length,
    undone: marks.filter(({ undo }) => undo === "followed").length,
    marked_by_model: true,
  };
}
