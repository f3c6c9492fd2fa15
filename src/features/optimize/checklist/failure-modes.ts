// Finds each check's failure modes from the words in the judge's reasons, and infers which failures a change targets.
// The editor names a check for each change, but that is not enough: it may name the wrong check, and two failure modes
// of one check need different changes. So a change can also have keywords: words that the editor took from the judge's
// reasons for the failures that the change addresses.

import { pooledCheckId } from "../../../evals/check-ids.ts";
import { fisherExactPValue } from "../../../lib/stats/hypothesis-tests.ts";
import { sortedBy } from "../../../lib/stats/random.ts";
import { sum } from "../../../lib/stats/summary.ts";
import { lettersAndDigits } from "../../../lib/text/phrases.ts";
import { splitWords } from "../../../lib/text/words.ts";
import type { SuggestedChange } from "../search/round.ts";
import type { ScoredSample, WeightedResult } from "./samples.ts";

/** The significance level at which a word counts as typical of one check's failures. */
const TYPICAL_WORD_P_VALUE = 0.05;
/**
 * A word is specific to a check if it appears in that check's failures more than this many times as often as in the
 * failures of all other checks.
 */
const MIN_MENTION_RATIO = 3;
/** A set of failures is part of a failure mode if more than this share of the set belongs to that mode. */
const SAME_FAILURE_MODE_SHARE = 0.75;
/** A word in more than this share of a check's failures describes the whole check, not one of its failure modes. */
const MAX_FAILURE_MODE_SHARE = 0.9;
/**
 * Two words count as synonyms if no reason contains both, although chance alone would put both in at least this many
 * reasons.
 */
const MIN_EXPECTED_OVERLAP = 0.5;
/**
 * A check is split into failure modes only if they cover at least this share of its failures. A poor split would weaken
 * the measured effect of each change.
 */
const MIN_COVERAGE = 0.75;
/** A check's failure modes are formed from at most this many words, taking the most frequent first. */
const MAX_CANDIDATE_WORDS = 8;
/** Bounds the running time of effects.ts, which fits a separate regression for each failure mode. */
const MAX_FAILURE_MODES_PER_CHECK = 3;

type ChangeDescription = Pick<SuggestedChange, "check_id" | "description" | "keywords">;

/** Failed results of one check. */
export type FailureSet = Set<WeightedResult>;

/** The check and the failures that a change is meant to fix. */
export interface ChangeTarget {
  /** The id of the check that the editor named, or null if there is no such check. */
  checkNamedByEditor: string | null;
  /** The id of the check whose failure reasons share words with the change, or else the one that the editor named. */
  check: string | null;
  /**
   * The failures of `check` whose reasons contain any of the change's keywords. If no keyword matches, the word from
   * its description that has the lowest p-value is used instead. Null if no word matches at all.
   */
  failures: FailureSet | null;
}

interface CheckIndex {
  failureCount: number;
  /** For each word, the failures whose reason contains it. */
  byWord: Map<string, FailureSet>;
  /** The number of results on each case, passed or failed. */
  resultCountByCase: Map<string, number>;
}

function wordsOf(text: string): Set<string> {
  return new Set(splitWords(text).map(lettersAndDigits).filter(Boolean));
}

export function isMostlyWithin(failures: FailureSet, failureMode: FailureSet): boolean {
  return failures.intersection(failureMode).size > SAME_FAILURE_MODE_SHARE * failures.size;
}

function unionOf(sets: FailureSet[]): FailureSet {
  return new Set(sets.flatMap((failures) => [...failures]));
}

function largestFirst(sets: FailureSet[]): FailureSet[] {
  return sortedBy(sets, ({ size }) => -size);
}

/** An inverted index from the words in the judge's reasons to the failures that they describe. */
export class FailureModeIndex {
  readonly #caseIdByResult = new Map<WeightedResult, string>();
  readonly #checks = new Map<string, CheckIndex>();
  readonly #targetCache = new Map<ChangeDescription, ChangeTarget>();

  /** Adds the results that are not in the index yet. */
  update(samples: ScoredSample[]): this {
    for (const { results, caseId } of samples)
      for (const result of results) if (!this.#caseIdByResult.has(result)) this.#add(result, caseId);
    return this;
  }

  targetOf(change: ChangeDescription): ChangeTarget {
    const target = this.#targetCache.get(change) ?? this.#inferTarget(change);
    this.#targetCache.set(change, target);
    return target;
  }

  /**
   * A check's failure modes, or none if the reasons do not separate them. A failure belongs to several modes if its
   * reason mentions several.
   */
  failureModesOf(id: string, targets: ChangeTarget[]): FailureSet[] {
    const check = this.#checks.get(id) as CheckIndex;
    const isNarrowEnough = ({ size }: FailureSet): boolean => size <= MAX_FAILURE_MODE_SHARE * check.failureCount;
    const targetedSets = targets.flatMap((target) => (target.check === id && target.failures ? [target.failures] : []));
    const typicalWordSets = [...check.byWord.keys()]
      .flatMap((word) => this.#matchWord(word, check) ?? [])
      .filter(({ pValue }) => pValue < TYPICAL_WORD_P_VALUE)
      .map(({ failures }) => failures);
    const distinctSets: FailureSet[] = [];
    for (const failures of largestFirst([...targetedSets, ...typicalWordSets].filter(isNarrowEnough)))
      if (distinctSets.length < MAX_CANDIDATE_WORDS && !distinctSets.some((other) => isMostlyWithin(failures, other)))
        distinctSets.push(failures);
    const mergedSets = this.#mergeSynonyms(distinctSets, check.resultCountByCase).filter(isNarrowEnough);
    const failureModes = largestFirst(mergedSets).slice(0, MAX_FAILURE_MODES_PER_CHECK);
    return unionOf(failureModes).size >= MIN_COVERAGE * check.failureCount ? failureModes : [];
  }

  #add(result: WeightedResult, caseId: string): void {
    this.#caseIdByResult.set(result, caseId);
    this.#targetCache.clear();
    // The checks that belong to individual cases share one id, and so are indexed as one check.
    const id = pooledCheckId(result.id);
    const check: CheckIndex = this.#checks.get(id) ?? {
      failureCount: 0,
      byWord: new Map(),
      resultCountByCase: new Map(),
    };
    this.#checks.set(id, check);
    check.resultCountByCase.set(caseId, (check.resultCountByCase.get(caseId) ?? 0) + 1);
    if (result.result !== "FAIL") return;
    check.failureCount += 1;
    for (const word of wordsOf(result.reason))
      check.byWord.set(word, (check.byWord.get(word) ?? new Set<WeightedResult>()).add(result));
  }

  /**
   * Returns the check's failures that mention a word, with the p-value of Fisher's exact test that the word is more
   * common there than in the other checks' failures. Null if the word is not specific to this check.
   */
  #matchWord(word: string, check: CheckIndex): { failures: FailureSet; pValue: number } | null {
    const failures = check.byWord.get(word);
    if (!failures) return null;
    const otherChecks = [...this.#checks.values()].filter((other) => other !== check);
    const otherMentions = sum(otherChecks.map(({ byWord }) => byWord.get(word)?.size ?? 0));
    if (failures.size <= MIN_MENTION_RATIO * otherMentions) return null;
    const rateInOtherChecks = {
      successes: otherMentions,
      trials: sum(otherChecks.map(({ failureCount }) => failureCount)),
    };
    return {
      failures,
      pValue: fisherExactPValue({ successes: failures.size, trials: check.failureCount }, rateInOtherChecks),
    };
  }

  /**
   * Each set holds the failures that mention one word. Sets whose words are synonyms are merged by agglomerative
   * clustering. In any one reason a judge uses only one word for a failure mode, so two words for the same failure mode
   * occur on the same cases but never in the same reason.
   */
  #mergeSynonyms(sets: FailureSet[], resultCountByCase: CheckIndex["resultCountByCase"]): FailureSet[] {
    const caseOf = (result: WeightedResult): string => this.#caseIdByResult.get(result) as string;
    const pairs = sets.flatMap((first, index) => {
      const byCase = Map.groupBy(first, caseOf);
      const mentionRateOnCase = (caseId: string): number =>
        (byCase.get(caseId)?.length ?? 0) / (resultCountByCase.get(caseId) ?? 1);
      return sets
        .slice(index + 1)
        .filter((second) => first.isDisjointFrom(second))
        .map((second) => ({
          pair: [first, second],
          expectedOverlap: sum([...second].map(caseOf).map(mentionRateOnCase)),
        }));
    });
    const [likeliestSynonyms] = sortedBy(pairs, ({ expectedOverlap }) => -expectedOverlap);
    if (!likeliestSynonyms || likeliestSynonyms.expectedOverlap < MIN_EXPECTED_OVERLAP) return sets;
    return this.#mergeSynonyms(
      [unionOf(likeliestSynonyms.pair), ...sets.filter((set) => !likeliestSynonyms.pair.includes(set))],
      resultCountByCase,
    );
  }

  /**
   * The target is the check that matches the most words from the change's keywords and description. A tie goes to the
   * check that has the match with the lowest p-value. A keyword matches a check if it is specific to that check
   * (`MIN_MENTION_RATIO`). A word from the description must also pass the significance test (`TYPICAL_WORD_P_VALUE`).
   */
  #inferTarget({ check_id, description, keywords = [] }: ChangeDescription): ChangeTarget {
    const namedCheckId = pooledCheckId(check_id ?? "");
    const checkNamedByEditor = this.#checks.has(namedCheckId) ? namedCheckId : null;
    const editorKeywords = wordsOf(keywords.join(" "));
    const matches = [...editorKeywords.union(wordsOf(description))].flatMap((word) =>
      [...this.#checks].flatMap(([id, check]) => {
        const match = this.#matchWord(word, check);
        const isEditorKeyword = editorKeywords.has(word);
        return match && (isEditorKeyword || match.pValue < TYPICAL_WORD_P_VALUE)
          ? { ...match, id, isEditorKeyword }
          : [];
      }),
    );
    const byCheck = Map.groupBy(
      sortedBy(matches, ({ pValue }) => pValue),
      ({ id }) => id,
    );
    const [check, checkMatches] = sortedBy([...byCheck], ([, { length }]) => -length)[0] ?? [];
    if (!check || !checkMatches) return { checkNamedByEditor, check: checkNamedByEditor, failures: null };
    const keywordMatches = checkMatches.filter(({ isEditorKeyword }) => isEditorKeyword);
    const chosenMatches = keywordMatches.length > 0 ? keywordMatches : checkMatches.slice(0, 1);
    return { checkNamedByEditor, check, failures: unionOf(chosenMatches.map(({ failures }) => failures)) };
  }
}
