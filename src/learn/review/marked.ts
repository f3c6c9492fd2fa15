// Code cannot test a rule of meaning, so the model marks drafts for it as it does for a new pattern.
import { modelsFor } from "../../model/catalog.ts";
import { ModelError } from "../../model/request.ts";
import type { Job } from "../../runner/job.ts";
import { splitCondition } from "../../skills/conditions.ts";
import type { RuleReview } from "../../skills/rules.ts";
import { timestamp, WEEK } from "../../time.ts";
import { tallyMarks } from "../analyst/count.ts";
import { markDrafts, type PatternToMark } from "../analyst/marks.ts";
import type { DatedExample } from "../evidence.ts";
import type { SkillState } from "../skill-state.ts";
import { isWrittenWith, type StandingRule, standingRules } from "./standing.ts";
import { ENOUGH_FINALS, quarterOf, reviewOf } from "./verdict.ts";

/** Marking costs money, so a review stands for this long, and a run renews only the oldest few. */
const REVIEW_LASTS = 4 * WEEK;
const RULES_A_RUN = 5;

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

/** New reviews for the rules that are due, by their proposal's id. If the model fails there are none. */
export async function reviewByMarks(
  job: Job,
  skill: SkillState,
  examples: DatedExample[],
  isAsked: boolean,
): Promise<Record<string, RuleReview>> {
  const at = await job.step("review:time", () => timestamp());
  const due = standingRules(skill.rules)
    .filter((rule) => !rule.habit && (isAsked || isDue(rule, at)))
    .filter((rule) => examples.filter((example) => isWrittenWith(example, rule)).length >= ENOUGH_FINALS)
    .sort((a, b) => (a.review?.at ?? "").localeCompare(b.review?.at ?? ""))
    .slice(0, RULES_A_RUN);
  if (due.length === 0) return {};

  const model = modelsFor(job.env, skill.settings.models).analyse;
  const since = examples.filter((example) => due.some((rule) => isWrittenWith(example, rule)));
  const marked = await markDrafts(job, "review:mark", model, since, due.flatMap(patternsOf)).catch((error: unknown) => {
    if (error instanceof ModelError) return [];
    throw error;
  });
  // A draft that the model left out, or did not see whole, is missing data.
  const answered = marked.filter(({ entries, abridged }) => entries.length > 0 && !abridged);
  const reviews = due.flatMap((rule, place) => {
    const own = new Set(since.filter((example) => isWrittenWith(example, rule)).map(({ id }) => id));
    const drafts = answered.filter(({ reading }) => own.has(reading.id));
    if (drafts.length === 0) return [];
    const [broken, mended] = tallyMarks(drafts, 2 * place + 1);
    const [undoable, undone] = tallyMarks(drafts, 2 * place + 2);
    const review = reviewOf({ at, finals: drafts.length, broken, mended, undone, undoable, marked_by_model: true });
    return [[rule.origin.proposal_id, review] as const];
  });
  return Object.fromEntries(reviews);
}
