// Measures whether a learned rule still works (a rule review) when code cannot test that rule. A model annotates each
// draft with whether it violates the rule, and whether a person's edit fixed a violation or introduced one.

import { timestamp, WEEK } from "../../../lib/time.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { modelsFor } from "../../../platform/llm/catalog.ts";
import { ModelError } from "../../../platform/llm/request.ts";
import { splitCondition } from "../../../skills/learned-rules.ts";
import type { RuleReview } from "../../../skills/rules.ts";
import {
  type AnnotatedDraft,
  annotateDrafts,
  type PatternToAnnotate,
  renderForAnnotation,
  sampleEvenly,
} from "../analyst/annotate.ts";
import { AnalysisCalls } from "../analyst/calls.ts";
import { verifiedAnnotationOf } from "../analyst/count.ts";
import type { DatedDraftPair } from "../evidence.ts";
import type { SkillState } from "../skill-state.ts";
import {
  type ActiveRule,
  activeRules,
  MIN_FINALS_TO_REVIEW,
  quarterOf,
  type ReviewCounts,
  toReview,
  wasWrittenWithRule,
} from "./verdict.ts";

/**
 * Annotation costs money, so a review stays valid for this long, or until the calendar quarter ends if that is sooner.
 * An analysis redoes only the oldest few reviews.
 */
const REVIEW_INTERVAL_MS = 4 * WEEK;
const MAX_RULES_PER_ANALYSIS = 3;

function isDue({ review }: ActiveRule, now: string): boolean {
  if (!review || quarterOf(review.at) < quarterOf(now)) return true;
  return Date.parse(now) - Date.parse(review.at) >= REVIEW_INTERVAL_MS;
}

/**
 * The two patterns that the model looks for. In pattern 1 a person fixes a violation of the rule, and in pattern 2 a
 * person edits a compliant draft so that it violates the rule.
 */
function patternsOf({ text }: ActiveRule): PatternToAnnotate[] {
  const rule = splitCondition(text).unconditionalText;
  return [
    { rule, applies_when: "the draft breaks this rule" },
    {
      rule: `Do the opposite of this rule: ${rule}`,
      applies_when: "the draft follows that rule, where it is relevant",
    },
  ];
}

/**
 * New reviews for the rules that are due, keyed by proposal id. The calls use what is left of the analysis's budget.
 * After a failed or empty reply the old review is kept, so the rule is due again in the next analysis.
 */
export async function reviewWithModel(
  job: Job,
  skill: SkillState,
  draftPairs: DatedDraftPair[],
  isReviewRequested: boolean,
  spentUsd: number,
): Promise<Record<string, RuleReview>> {
  const now = await job.step("review:time", () => timestamp());
  // A rule from the miner has a `habit` that code can test, so review.ts reviews it without a model.
  const dueRules = activeRules(skill.rules)
    .filter((rule) => !rule.habit && (isReviewRequested || isDue(rule, now)))
    .sort((a, b) => (a.review?.at ?? "").localeCompare(b.review?.at ?? ""));
  // A draft that is too long to show to the model in full cannot be checked against a rule.
  const unabridgedPairs =
    dueRules.length > 0 ? draftPairs.filter((draftPair) => !renderForAnnotation(draftPair).abridged) : [];
  const reviewableRules = dueRules
    .map((rule) => ({
      rule,
      writtenWithRule: unabridgedPairs.filter((draftPair) => wasWrittenWithRule(draftPair, rule)),
    }))
    .filter(({ writtenWithRule }) => writtenWithRule.length >= MIN_FINALS_TO_REVIEW);
  const reviews: Record<string, RuleReview> = {};
  if (reviewableRules.length === 0) return reviews;
  try {
    const model = modelsFor(job.env, skill.settings.models).analyse;
    const calls = await AnalysisCalls.open(job, "rule-annotations:price", model, spentUsd);
    for (const { rule, writtenWithRule } of reviewableRules.slice(0, MAX_RULES_PER_ANALYSIS)) {
      const id = rule.origin.proposal_id;
      // Only edits count here, so people's feedback comments are left out to stop the model from quoting them.
      const drafts = sampleEvenly(writtenWithRule.map(({ id, draft, final }) => ({ id, draft, final })));
      const { annotated } = await annotateDrafts(calls, `rule-annotations:${id}`, drafts, patternsOf(rule));
      const counts = countsOf(annotated);
      if (counts.finals > 0 || (annotated.length > 0 && !rule.review))
        reviews[id] = { ...toReview(counts, now), marked_by_model: true };
    }
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
  }
  return reviews;
}

/**
 * Counts the annotations for the two patterns of `patternsOf`. "followed" means that the person made the pattern's
 * edit, and "ignored" that the pattern applied but they did not make it. A draft is treated as missing data if the
 * model quoted an edit that the person did not make ("unverified"), or said nothing about the draft (which shows as
 * "ignored" for both patterns).
 */
function countsOf(drafts: AnnotatedDraft[]): ReviewCounts {
  const outcomes = drafts
    .map((draft) => ({ fix: verifiedAnnotationOf(draft, 1), reversal: verifiedAnnotationOf(draft, 2) }))
    .filter(({ fix, reversal }) => fix !== "unverified" && reversal !== "unverified")
    .filter(({ fix, reversal }) => fix !== "ignored" || reversal !== "ignored");
  return {
    finals: outcomes.length,
    violations: outcomes.filter(({ fix }) => fix !== "not_applicable").length,
    fixedViolations: outcomes.filter(({ fix }) => fix === "followed").length,
    compliantDrafts: outcomes.filter(({ reversal }) => reversal !== "not_applicable").length,
    reversals: outcomes.filter(({ reversal }) => reversal === "followed").length,
  };
}
