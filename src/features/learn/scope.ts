// Decides whether a habit belongs to the whole team, to one author, or to drafts with a certain context tag.

import { z } from "zod";
import { fisherExactPValue, type Proportion } from "../../lib/stats/hypothesis-tests.ts";
import { MIN_OCCURRENCES } from "../../skills/gate.ts";
import type { Condition } from "../../skills/learned-rules.ts";
import { conditionSchema } from "../../skills/learned-rules.ts";
import type { DraftPair } from "./finding.ts";

/**
 * Where a rule applies: `layer` limits it to one author, and `condition` to one value of a context tag. If both are
 * null, the rule applies to every draft.
 */
export const scopeSchema = z.object({
  layer: z.string().nullable().describe("The author whose layer the rule belongs in."),
  condition: conditionSchema.nullable(),
});
export type Scope = z.infer<typeof scopeSchema>;

export const GLOBAL_SCOPE: Scope = { layer: null, condition: null };

/** One draft's evidence for or against a habit, with the draft's author and context tags. */
export interface Observation extends Pick<DraftPair, "author" | "context"> {
  /** Whether the author made the habit's edit. Null if the habit does not apply to the draft. */
  followed: boolean | null;
}

/**
 * A habit's frequency is the share of the drafts it applies to in which people made its edit. A group of drafts lacks
 * the habit if the frequency is below `LACKS_HABIT_THRESHOLD`. To count as having the habit, an author's drafts only
 * need to reach that threshold, but the drafts with a given tag value must reach `TAG_HAS_HABIT_THRESHOLD`.
 */
const TAG_HAS_HABIT_THRESHOLD = 0.5;
const LACKS_HABIT_THRESHOLD = 1 / 3;
const SIGNIFICANCE_LEVEL = 0.01;
/** An author counts as lacking a habit only if it applied to at least this many of their drafts. */
const MIN_DRAFTS_TO_LACK_HABIT = 2;
/** For a team habit, this many edits must come from people other than the author who makes the edit most often. */
const MIN_EDITS_BY_OTHER_AUTHORS = 2;

export function isInScope(
  { author, context }: Pick<DraftPair, "author" | "context">,
  { layer, condition }: Scope,
): boolean {
  return (!layer || author === layer) && (!condition || context?.[condition.key] === condition.value);
}

/** Whether `wider` includes every draft that the second scope includes. */
export function coversScope(wider: Scope, { layer, condition }: Scope): boolean {
  return isInScope(
    { author: layer ?? undefined, context: condition ? { [condition.key]: condition.value } : {} },
    wider,
  );
}

export function isSameScope(a: Scope, b: Scope): boolean {
  return coversScope(a, b) && coversScope(b, a);
}

function proportionWithEdit(applicable: Observation[]): Proportion {
  return { successes: applicable.filter(({ followed }) => followed).length, trials: applicable.length };
}

function frequencyOf(applicable: Observation[]): number {
  return proportionWithEdit(applicable).successes / Math.max(1, applicable.length);
}

/** What `scopesOf` needs to know about the skill. */
export interface SkillInfo {
  /** With only one author, a personal habit cannot be distinguished from a team habit. */
  hasSeveralAuthors: boolean;
  /**
   * The scopes where this habit's rule is already active. Drafts in those scopes follow the rule, so people no longer
   * need to make the edit.
   */
  activeScopes: Scope[];
}

/**
 * The scopes in which a habit holds. Empty if the habit seems to depend on a tag but there are too few drafts to be
 * sure.
 */
export function scopesOf(observations: Observation[], skillInfo: SkillInfo): Scope[] {
  const applicableIn = (scope: Scope): Observation[] =>
    observations.filter((observation) => observation.followed !== null && isInScope(observation, scope));

  const teamConditions = conditionsWithHabit(applicableIn(GLOBAL_SCOPE)).filter((condition) => condition !== null);
  if (teamConditions.length > 0) {
    return teamConditions.flatMap((condition) =>
      layersWithHabit(applicableIn({ layer: null, condition }), condition, skillInfo).map((layer) => ({
        layer,
        condition,
      })),
    );
  }
  // A tag that makes no difference for the team as a whole may still matter within one author's drafts.
  return layersWithHabit(applicableIn(GLOBAL_SCOPE), null, skillInfo).flatMap((layer) =>
    conditionsWithHabit(applicableIn({ layer, condition: null })).map((condition) => ({
      layer,
      condition: condition ?? (layer ? null : soleObservedCondition(observations, skillInfo)),
    })),
  );
}

/**
 * The tag value shared by every draft that the habit applied to, if other drafts have a different value. For example, a
 * habit seen only with `audience: external` is untested on internal mail, where its rule could do harm. The rule is
 * limited to that value until the other drafts show the habit too.
 */
function soleObservedCondition(observations: Observation[], { activeScopes }: SkillInfo): Condition | null {
  const applicable = observations.filter(({ followed }) => followed !== null);
  if (proportionWithEdit(applicable).successes < MIN_OCCURRENCES) return null;
  const [narrowest] = Object.entries(applicable[0]?.context ?? {})
    .filter(([key, value]) => applicable.every(({ context }) => context?.[key] === value))
    .filter(
      ([key, value]) => !activeScopes.some(({ condition }) => condition?.key === key && condition.value !== value),
    )
    .map(([key, value]) => ({
      condition: { key, value },
      untestedDrafts: observations.filter(({ context }) => (context?.[key] ?? value) !== value).length,
    }))
    .sort((a, b) => b.untestedDrafts - a.untestedDrafts);
  return narrowest?.untestedDrafts ? narrowest.condition : null;
}

/**
 * Finds the tag that best separates the drafts in which people made the edit from the rest (Fisher's exact test).
 * If the split is significant, returns a condition for each of the tag's values that has the habit. Returns `[null]`
 * (no condition) if no tag splits the drafts, and `[]` if the split is inconclusive.
 */
function conditionsWithHabit(applicable: Observation[]): (Condition | null)[] {
  const keys = [...new Set(applicable.flatMap(({ context }) => Object.keys(context ?? {})))];
  const splits = keys.flatMap((key) => {
    const groups = [...Map.groupBy(applicable, ({ context }) => context?.[key])];
    const groupsWithHabit = groups.filter(
      ([value, group]) => value !== undefined && frequencyOf(group) >= TAG_HAS_HABIT_THRESHOLD,
    );
    const observationsWithHabit = groupsWithHabit.flatMap(([, group]) => group);
    const otherObservations = applicable.filter((observation) => !observationsWithHabit.includes(observation));
    const groupsWithEnoughEdits = groupsWithHabit.filter(
      ([, group]) => proportionWithEdit(group).successes >= MIN_OCCURRENCES,
    );
    // A tag that is unique to almost every draft, such as a ticket number, would appear to explain any habit.
    const hasLowCardinality =
      groupsWithEnoughEdits.flatMap(([, group]) => group).length * 2 > observationsWithHabit.length;
    const separatesDrafts =
      hasLowCardinality && otherObservations.length > 0 && frequencyOf(otherObservations) < LACKS_HABIT_THRESHOLD;
    // Bonferroni correction: the split was chosen from the same data, out of all the ways to divide the tag's values.
    const pValue =
      fisherExactPValue(proportionWithEdit(observationsWithHabit), proportionWithEdit(otherObservations)) *
      2 ** (groups.length - 2);
    return separatesDrafts
      ? [{ pValue, conditions: groupsWithEnoughEdits.map(([value]) => ({ key, value: value as string })) }]
      : [];
  });
  const [best] = splits.sort((a, b) => a.pValue - b.pValue);
  if (!best || best.pValue >= 1) return [null];
  return best.pValue <= SIGNIFICANCE_LEVEL ? best.conditions : [];
}

/**
 * Returns `[null]` for a team habit, or else the authors who have the habit. It counts authors instead of drafts, so
 * that one prolific author cannot create a rule for everyone.
 */
function layersWithHabit(
  applicable: Observation[],
  condition: Condition | null,
  { hasSeveralAuthors, activeScopes }: SkillInfo,
): (string | null)[] {
  const authors = [...Map.groupBy(applicable, ({ author }) => author)]
    .map(([name, observations]) => ({ name, observations, ...proportionWithEdit(observations) }))
    .sort((a, b) => b.successes - a.successes);
  const [topAuthor, ...others] = authors;
  if (!hasSeveralAuthors || !topAuthor?.name || topAuthor.successes < MIN_OCCURRENCES) return [null];

  const othersWithHabit = others.filter(({ observations }) => frequencyOf(observations) >= LACKS_HABIT_THRESHOLD);
  const othersWithoutHabit = others.filter(
    ({ observations }) =>
      observations.length >= MIN_DRAFTS_TO_LACK_HABIT && frequencyOf(observations) < LACKS_HABIT_THRESHOLD,
  );
  const layersWithRule = new Set(
    activeScopes.flatMap((scope) =>
      scope.layer && (!condition || coversScope(scope, { ...scope, condition })) ? [scope.layer] : [],
    ),
  );
  const otherAuthorsWithRule = [...layersWithRule].filter(
    (layer) => ![topAuthor, ...othersWithHabit].some(({ name }) => name === layer),
  );
  const otherObservations = others.flatMap(({ observations }) => observations);
  const isTopAuthorOutlier =
    frequencyOf(otherObservations) < LACKS_HABIT_THRESHOLD &&
    fisherExactPValue(topAuthor, proportionWithEdit(otherObservations)) <= SIGNIFICANCE_LEVEL;
  const isShared =
    otherAuthorsWithRule.length > 0 ||
    (!isTopAuthorOutlier &&
      othersWithHabit.reduce((sum, { successes }) => sum + successes, 0) >= MIN_EDITS_BY_OTHER_AUTHORS);
  if (isShared && 1 + othersWithHabit.length + otherAuthorsWithRule.length > othersWithoutHabit.length) return [null];
  return authors.flatMap(({ name, successes, observations }) =>
    name && successes >= MIN_OCCURRENCES && frequencyOf(observations) >= LACKS_HABIT_THRESHOLD ? [name] : [],
  );
}
