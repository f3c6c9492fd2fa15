import { poissonBinomialTail } from "../../lib/stats/hypothesis-tests.ts";
import { SAFE_PERCENT } from "../../skills/gate.ts";
import type { Rule } from "../../skills/rules.ts";
import { type Example, type Finding, MIN_OCCURRENCES } from "./finding.ts";
import { reverseOf } from "./miner/habit.ts";
import { measure, mine } from "./miner/mine.ts";
import { observe } from "./miner/observe.ts";
import { covers, EVERYWHERE, isSame, isWithin, type Observation, type Scope, scopesOf } from "./scope.ts";

/** Each tag that is mined apart costs one more pass over the drafts. */
const MAX_TAGS_MINED = 4;
const MISSES_OF_A_FIRM_HABIT = 0.1;

/** A finding, counted over the drafts of the scope where it holds. */
export type Fitted = Finding & Scope;

export interface LearningSet {
  examples: Example[];
  language: string;
  rules: Rule[];
  hasSeveralAuthors: boolean;
}

/** Mines all the drafts, then each situation's and each author's, where a habit can be plain that is lost in the whole. */
export function mineEveryScope(setting: LearningSet): Fitted[] {
  const groups = groupsOf(setting);
  const fitted = groups.flatMap((group) =>
    mine(
      setting.examples.filter((example) => isWithin(example, group)),
      setting.language,
    )
      .flatMap((finding) => fitToScopes(finding, setting))
      // A scope that is mined itself speaks for itself, so that two passes cannot describe one habit in two ways.
      .filter(
        (found) => covers(group, found) && (isSame(group, found) || !groups.some((other) => isSame(other, found))),
      ),
  );
  return fitted.filter(
    (found, at) =>
      fitted.findIndex((other) => other.key === found.key && isSame(other, found)) === at &&
      !fitted.some((wider) => covers(wider, found) && !isSame(wider, found) && explains(wider, found)),
  );
}

/** Whether one finding's edits take in most of another's, as the team's "Do not apologise" does one author's stock apology. */
export function explains(wider: Finding, { key, edits }: Finding): boolean {
  const isWithinWider = ({ draft_id, before, after }: Finding["edits"][number]): boolean =>
    before !== "" &&
    wider.edits.some(
      (other) => other.draft_id === draft_id && other.before.includes(before) && other.after.includes(after),
    );
  return wider.key !== key && edits.filter(isWithinWider).length * 2 > edits.length;
}

/** The finding once for each scope where it holds. */
export function fitToScopes(
  finding: Finding,
  { examples, language, rules, hasSeveralAuthors }: LearningSet,
  least = MIN_OCCURRENCES,
): Fitted[] {
  const settled = rules.filter(({ key, status }) => key === finding.key && status === "standing");
  const observations = examples.map((example) => ({ ...example, followed: outcomeIn(example, finding) }));
  return scopesOf(observations, { hasSeveralAuthors, settled }).flatMap((scope) => {
    const counted = countedOver(
      finding,
      examples.filter((example) => isWithin(example, scope)),
      language,
    );
    const isTimely = counted && (isSame(scope, EVERYWHERE) || !mayProveSafe(counted));
    return isTimely && counted.followed >= least ? [{ ...counted, ...scope }] : [];
  });
}

/**
 * One author or one situation gives few drafts, so a firm habit can fall short of the gate's frequency by chance.
 * A question would then wait for a person for good, where another week's drafts would settle it.
 */
function mayProveSafe({ applies, followed }: Finding): boolean {
  const misses = poissonBinomialTail(applies - followed, Array(applies).fill(MISSES_OF_A_FIRM_HABIT));
  return followed * 100 < applies * SAFE_PERCENT && misses > 0.001;
}

/** Doing the opposite speaks against a habit, also in a draft that gave it no occasion. */
function outcomeIn(example: Example, { habit, occasion_ids, draft_ids }: Finding): Observation["followed"] {
  if (!habit) return occasion_ids.includes(example.id) ? draft_ids.includes(example.id) : null;
  const outcome = observe(habit, example);
  if (outcome !== "not_offered") return outcome === "followed";
  return observe(reverseOf(habit), example) === "followed" ? false : null;
}

function countedOver(finding: Finding, examples: Example[], language: string): Finding | undefined {
  if (finding.habit) return measure(finding.habit, examples, language);
  const ids = new Set(examples.map(({ id }) => id));
  const [occasion_ids, draft_ids] = [finding.occasion_ids, finding.draft_ids].map((all) =>
    all.filter((id) => ids.has(id)),
  ) as [string[], string[]];
  const edits = finding.edits.filter(({ draft_id }) => ids.has(draft_id));
  return { ...finding, occasion_ids, draft_ids, edits, applies: occasion_ids.length, followed: draft_ids.length };
}

function groupsOf({ examples, hasSeveralAuthors }: LearningSet): Scope[] {
  const sizeable = (valueIn: (example: Example) => string | undefined): string[] =>
    [...Map.groupBy(examples, valueIn)].flatMap(([value, group]) =>
      value !== undefined && group.length >= MIN_OCCURRENCES ? [value] : [],
    );
  const tags = [...new Set(examples.flatMap(({ context }) => Object.keys(context ?? {})))]
    .map((key) =>
      sizeable(({ context }) => context?.[key]).map((value) => ({ layer: null, condition: { key, value } })),
    )
    .map((scopes) => scopes.filter((scope) => !examples.every((example) => isWithin(example, scope))))
    .filter((scopes) => scopes.length > 0)
    .sort((a, b) => a.length - b.length);
  const authors = hasSeveralAuthors ? sizeable(({ author }) => author) : [];
  return [EVERYWHERE, ...tags.slice(0, MAX_TAGS_MINED).flat(), ...authors.map((layer) => ({ layer, condition: null }))];
}
