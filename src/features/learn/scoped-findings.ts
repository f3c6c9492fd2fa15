// Runs the miner on all drafts and on those of each author and context tag, and assigns each finding to the scopes
// where it holds. A finding's `applies` counts the drafts that its habit applies to, and `followed` counts those in
// which people made the edit. `applicable_ids` and `draft_ids`, respectively, hold the ids of those drafts.

import { poissonBinomialTail } from "../../lib/stats/hypothesis-tests.ts";
import { MIN_OCCURRENCES, MIN_SAFE_FREQUENCY_PERCENT } from "../../skills/gate.ts";
import type { Rule } from "../../skills/rules.ts";
import type { DraftPair, Finding } from "./finding.ts";
import { reverseOf } from "./miner/habit.ts";
import { measureHabit, mine } from "./miner/mine.ts";
import { observeHabit } from "./miner/observe.ts";
import { coversScope, GLOBAL_SCOPE, isInScope, isSameScope, type Observation, type Scope, scopesOf } from "./scope.ts";

/** At most this many context tags are mined separately, since each costs one more pass over the drafts. */
const MAX_TAGS_MINED = 4;
/** The null hypothesis in `mayReachSafeFrequency`: people fail to make a habit's edit in only this share of drafts. */
const EXPECTED_SKIP_RATE = 0.1;
const SIGNIFICANCE_LEVEL = 0.001;

/** A finding, counted over the drafts of the scope where it holds. */
export type ScopedFinding = Finding & Scope;

/** The drafts that an analysis learns from, with what it needs to know about their skill. */
export interface LearningSet {
  draftPairs: DraftPair[];
  language: string;
  rules: Rule[];
  hasSeveralAuthors: boolean;
}

/**
 * Mines all drafts together, then those of each tag value and each author. A habit can be clear within one group and
 * too rare to detect overall.
 */
export function mineEveryScope(learningSet: LearningSet): ScopedFinding[] {
  const minedScopes = scopesToMine(learningSet);
  const findings = minedScopes.flatMap((minedScope) =>
    mine(
      learningSet.draftPairs.filter((draftPair) => isInScope(draftPair, minedScope)),
      learningSet.language,
    )
      .flatMap((finding) => assignScopes(finding, learningSet))
      // If a scope has its own mining pass, use only that pass's findings for it, so that no habit is reported twice.
      .filter(
        (finding) =>
          coversScope(minedScope, finding) &&
          (isSameScope(minedScope, finding) || !minedScopes.some((other) => isSameScope(other, finding))),
      ),
  );
  // Remove duplicates, and findings that a finding with a wider scope already explains.
  return findings.filter(
    (finding, index) =>
      findings.findIndex((other) => other.key === finding.key && isSameScope(other, finding)) === index &&
      !findings.some(
        (wider) => coversScope(wider, finding) && !isSameScope(wider, finding) && explainsMostEdits(wider, finding),
      ),
  );
}

/**
 * Whether most of the second finding's edits are contained in the edits of `wider`. For example, the team's "Do not
 * apologise" explains one author's deletion of "Sorry for the delay".
 */
export function explainsMostEdits(wider: Finding, { key, edits }: Finding): boolean {
  const isWithinWider = ({ draft_id, before, after }: Finding["edits"][number]): boolean =>
    before !== "" &&
    wider.edits.some(
      (other) => other.draft_id === draft_id && other.before.includes(before) && other.after.includes(after),
    );
  return wider.key !== key && edits.filter(isWithinWider).length * 2 > edits.length;
}

/** Returns a copy of the finding for each scope where it holds, recounted over that scope's drafts. */
export function assignScopes(
  finding: Finding,
  { draftPairs, language, rules, hasSeveralAuthors }: LearningSet,
  minDrafts = MIN_OCCURRENCES,
): ScopedFinding[] {
  // The status "standing" means that the rule is active.
  const activeScopes = rules.filter(({ key, status }) => key === finding.key && status === "standing");
  const observations = draftPairs.map((draftPair) => ({ ...draftPair, followed: wasEditMade(draftPair, finding) }));
  return scopesOf(observations, { hasSeveralAuthors, activeScopes }).flatMap((scope) => {
    const recounted = recount(
      finding,
      draftPairs.filter((draftPair) => isInScope(draftPair, scope)),
      language,
    );
    const isReadyToPropose = recounted && (isSameScope(scope, GLOBAL_SCOPE) || !mayReachSafeFrequency(recounted));
    return isReadyToPropose && recounted.followed >= minDrafts ? [{ ...recounted, ...scope }] : [];
  });
}

/**
 * Whether a habit falls short of the frequency that a safe rule needs, but possibly only through sampling noise (a
 * binomial test). This is common when one author or tag has few drafts. Such a habit is not proposed yet: the proposal
 * would wait for a person, whereas after another week of drafts it may be applied automatically.
 */
function mayReachSafeFrequency({ applies, followed }: Finding): boolean {
  const pValue = poissonBinomialTail(applies - followed, Array(applies).fill(EXPECTED_SKIP_RATE));
  return followed * 100 < applies * MIN_SAFE_FREQUENCY_PERCENT && pValue > SIGNIFICANCE_LEVEL;
}

/**
 * Whether a draft shows the finding's edit, or null if the finding does not apply to it. The opposite edit counts
 * against a habit, even in a draft that the habit itself does not apply to.
 */
function wasEditMade(draftPair: DraftPair, { habit, applicable_ids, draft_ids }: Finding): Observation["followed"] {
  // A finding from a model has no `habit` that code can test on a draft, so its lists of ids are used instead.
  if (!habit) return applicable_ids.includes(draftPair.id) ? draft_ids.includes(draftPair.id) : null;
  const outcome = observeHabit(habit, draftPair);
  if (outcome !== "not_applicable") return outcome === "followed";
  return observeHabit(reverseOf(habit), draftPair) === "followed" ? false : null;
}

function recount(finding: Finding, draftPairs: DraftPair[], language: string): Finding | undefined {
  if (finding.habit) return measureHabit(finding.habit, draftPairs, language);
  const ids = new Set(draftPairs.map(({ id }) => id));
  const [applicable_ids, draft_ids] = [finding.applicable_ids, finding.draft_ids].map((allIds) =>
    allIds.filter((id) => ids.has(id)),
  ) as [string[], string[]];
  const edits = finding.edits.filter(({ draft_id }) => ids.has(draft_id));
  return { ...finding, applicable_ids, draft_ids, edits, applies: applicable_ids.length, followed: draft_ids.length };
}

function scopesToMine({ draftPairs, hasSeveralAuthors }: LearningSet): Scope[] {
  const valuesWithEnoughDrafts = (valueIn: (draftPair: DraftPair) => string | undefined): string[] =>
    [...Map.groupBy(draftPairs, valueIn)].flatMap(([value, group]) =>
      value !== undefined && group.length >= MIN_OCCURRENCES ? [value] : [],
    );
  const scopesByTag = [...new Set(draftPairs.flatMap(({ context }) => Object.keys(context ?? {})))]
    .map((key) =>
      valuesWithEnoughDrafts(({ context }) => context?.[key]).map((value) => ({
        layer: null,
        condition: { key, value },
      })),
    )
    .map((scopes) => scopes.filter((scope) => !draftPairs.every((draftPair) => isInScope(draftPair, scope))))
    .filter((scopes) => scopes.length > 0)
    .sort((a, b) => a.length - b.length);
  const authors = hasSeveralAuthors ? valuesWithEnoughDrafts(({ author }) => author) : [];
  return [
    GLOBAL_SCOPE,
    ...scopesByTag.slice(0, MAX_TAGS_MINED).flat(),
    ...authors.map((author) => ({ layer: author, condition: null })),
  ];
}
