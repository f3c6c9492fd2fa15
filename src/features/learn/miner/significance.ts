// Tests whether a habit is more frequent than ordinary editing would explain. Someone who rewrites a third of every
// draft removes any given word quite often, without having a habit about that word.
//
// The null hypothesis gives each draft a probability of showing the edit by accident, estimated from how heavily the
// rest of that draft was edited. The p-value is the Poisson binomial tail, with a Bonferroni correction for the number
// of candidates.
//
// habit-schema.ts lists the kinds of habit. A `cut` habit deletes whole sentences (or adds them, if it is `undone`),
// and a `drop` habit deletes a phrase. A `PairMatch` is the result of testing a habit on one draft and its final. A
// change is one hunk of the token diff, and a sentence is unmatched if it was deleted or added.

import { poissonBinomialTail } from "../../../lib/stats/hypothesis-tests.ts";
import { mean } from "../../../lib/stats/summary.ts";
import { MIN_OCCURRENCES } from "../../../skills/gate.ts";
import { reverseOf } from "./habit.ts";
import { sentenceTypesOf } from "./habits/sentence-types.ts";
import { deletesSentences, type PairMatch, type Tally, tallyHabit } from "./observe.ts";
import { isUnmatched, type Sentence } from "./outline.ts";
import { type AlignedPair, draftFrequencies, groupsRecurringAcrossPairs, memoize, type TokenChange } from "./pair.ts";
import { type Span, splitPhrase } from "./tokens.ts";

/** The family-wise error rate for each family of candidate habits, such as all phrase replacements. */
const SIGNIFICANCE_LEVEL = 0.01;
/** A floor for the probability of an accidental edit, however lightly the drafts were edited. */
const MIN_NULL_PROBABILITY = 0.04;
/**
 * Some words are rewritten more often than others without any habit, so allow for this multiple of the average rate.
 */
const OVERDISPERSION = 1.5;
/**
 * The Bonferroni factor for built-in habits, which are predefined (emoji, greetings, length and so on) instead of
 * derived from the drafts' words. Roughly this many of them apply to a draft.
 */
const BUILT_IN_HYPOTHESES = 10;
/** The Bonferroni factor for habits derived from the drafts' words is this multiple of the vocabulary size. */
const HYPOTHESES_PER_VOCABULARY_TOKEN = 2;
/** Converts the rate of insertions per token to an expected number of insertions per draft. */
const TYPICAL_DRAFT_TOKENS = 100;
/**
 * People may edit a feature inconsistently, for example by adding emoji to some drafts and removing emoji from others.
 * The rate of such edits is a floor for the null probability of habits about any feature. This caps that floor, so that
 * one inconsistent feature cannot count too heavily against a habit about another.
 */
const MAX_INCONSISTENCY_RATE = 0.35;
/** People must make a habit's edit more than this many times as often as the opposite edit. */
const MIN_RATIO_TO_REVERSE = 3;
const SHORT_WORD = /^\p{Ll}{1,3}$/u;
/** Grammar fixes often swap short words ("in" to "on"), so such a swap needs a p-value this many times smaller. */
const SHORT_WORD_PENALTY = 1000;

/**
 * A pair with more changes than this is a heavy rewrite. A deleted sentence counts as two changes. Heavy rewrites of
 * the same draft text fix the same flaws, so only the first of them counts as an independent observation.
 */
const HEAVY_REWRITE_CHANGES = 10;
/** A recurring sentence counts as habitually deleted if at least this share of its occurrences are deleted. */
const HABITUAL_DELETION_RATE = 0.9;
/** A draft's sentence deletion rate is shrunk towards the mean rate, with a prior worth this many sentences. */
const DELETION_RATE_PRIOR_WEIGHT = 2;
/**
 * One test of a `drop` habit assumes that people rarely delete a given phrase, and nothing around it, by accident. That
 * is untrue of whole clauses, so the test is used only for phrases of at most this many words.
 */
const MAX_EXACT_DELETION_WORDS = 6;
/** A change of length by at least this factor counts as large. */
const LARGE_LENGTH_FACTOR = 1.25;

/** One significance test. A habit may have several, and needs to pass only one of them. */
interface SignificanceTest {
  /**
   * The `PairMatch` field that makes a draft count as a success. `followed` means that the person made the habit's
   * edit, and `isStandaloneEdit` that they also left the text around it unchanged.
   */
  successField: "isStandaloneEdit" | "followed";
  /** The probability of a success by accident, in a draft where the habit applies in `occurrences` places. */
  nullProbability(stats: EditStats, occurrences: number): number;
  /** The Bonferroni factor: how many similar candidates could have been tested. */
  hypotheses: number;
}

/** How much a text was edited. */
export interface EditStats {
  /** The number of tokens in the draft, and the numbers that people removed and added. */
  tokens: number;
  removed: number;
  added: number;
  /** The number of changes that removed text, and how many of those added nothing in its place. */
  changes: number;
  deletions: number;
}

/** How much people edit in general. The null probabilities are estimated from these rates. */
export interface BackgroundRates {
  /** Each pair's changes, excluding those that occur in at least half of all pairs, which are clearly habits. */
  ordinaryChanges: Map<AlignedPair, TokenChange[]>;
  /** The statistics of a pair's `ordinaryChanges`. */
  editStats(pair: AlignedPair): EditStats;
  /** The pairs that count as independent observations. */
  independentPairs: Set<AlignedPair>;
  /** Recurring sentences that are nearly always deleted. They are excluded from the background deletion rate. */
  habituallyDeletedSentences: Set<string>;
  /** How often emoji, greetings and the like are changed one way in some drafts and the opposite way in others. */
  inconsistencyRate: number;
  /** The number of distinct tokens that occur in enough drafts to be part of a habit. */
  vocabularySize: number;
  /** How often people inserted each token, and the total over all tokens. */
  insertionCounts: Map<string, number>;
  totalInsertions: number;
}

/**
 * Whether a habit is significant, and clearly more common than the opposite edit. Habits that delete sentences have
 * their own test. For the rest, a draft's null probability is the largest of three estimates: from that draft, from the
 * drafts that the habit applies to, and from all drafts.
 */
export function isSignificant(tally: Tally, pairs: AlignedPair[], background: BackgroundRates): boolean {
  const observations = tally.applicable.filter(({ pair }) => background.independentPairs.has(pair));
  if (deletesSentences(tally))
    return isSignificantSentenceDeletion(tally, observations, background) && outweighsReverse(tally, pairs);
  const draftStats = observations.map((match) => statsWithoutHabit(match, background));
  const applicablePairs = new Set(observations.map(({ pair }) => pair));
  const applicableStats = draftStats.reduce(addStats, editStatsOf(0, []));
  const overallStats = pairs
    .filter((pair) => !applicablePairs.has(pair))
    .map(background.editStats)
    .reduce(addStats, applicableStats);
  return significanceTestsFor(tally, background).some(({ successField, nullProbability, hypotheses }) => {
    const successes = observations.filter((match) => match[successField]).length;
    const nullProbabilities = observations.map(({ occurrences }, index) =>
      Math.min(
        1,
        Math.max(
          nullProbability(draftStats[index] as EditStats, occurrences),
          nullProbability(applicableStats, occurrences),
          nullProbability(overallStats, occurrences),
        ),
      ),
    );
    const passes =
      successes >= MIN_OCCURRENCES &&
      poissonBinomialTail(successes, nullProbabilities) * hypotheses <= SIGNIFICANCE_LEVEL;
    return passes && outweighsReverse(tally, pairs);
  });
}

/**
 * Whether a habit's sentences are deleted significantly more often than other sentences. The other sentences exclude
 * those that are habitually deleted, and those of a known type, such as apologies.
 */
function isSignificantSentenceDeletion(
  { habit }: Tally,
  observations: PairMatch[],
  { vocabularySize, habituallyDeletedSentences }: BackgroundRates,
): boolean {
  const side = habit.kind === "cut" && habit.undone ? "final" : "draft";
  const backgroundCounts = observations.map(({ pair, sentences }) => {
    const otherSentences = pair.outline[side].sentences.filter(
      (other) =>
        !sentences.includes(other) &&
        sentenceTypesOf(other).length === 0 &&
        !(isUnmatched(other) && habituallyDeletedSentences.has(other.phrase)),
    );
    return { deleted: otherSentences.filter(isUnmatched).length, total: otherSentences.length };
  });
  const meanDeletionRate = mean(backgroundCounts.map(({ deleted, total }) => deleted / Math.max(1, total)));
  const isBuiltIn = habit.kind === "first_line" || (habit.kind === "cut" && habit.by === "type");
  const nullProbabilities = backgroundCounts.map(({ deleted, total }) => {
    const deletionRate =
      (deleted + DELETION_RATE_PRIOR_WEIGHT * meanDeletionRate) / (total + DELETION_RATE_PRIOR_WEIGHT);
    return Math.max(
      MIN_NULL_PROBABILITY,
      isBuiltIn ? deletionRate : 1 - (1 - Math.max(meanDeletionRate, deletionRate)) ** OVERDISPERSION,
    );
  });
  const successes = observations.filter(({ isStandaloneEdit }) => isStandaloneEdit).length;
  const hypotheses = isBuiltIn ? BUILT_IN_HYPOTHESES : HYPOTHESES_PER_VOCABULARY_TOKEN * vocabularySize;
  return (
    successes >= MIN_OCCURRENCES && poissonBinomialTail(successes, nullProbabilities) * hypotheses <= SIGNIFICANCE_LEVEL
  );
}

/**
 * Whether a habit is clearly more common than its reverse. It is not a habit if people change "big" to "large" as often
 * as they change "large" to "big".
 */
function outweighsReverse({ habit, applicable, supporting }: Tally, pairs: AlignedPair[]): boolean {
  const reverse = tallyHabit(reverseOf(habit), pairs);
  const removedPhrase = habit.kind === "replace" ? habit.from : habit.kind === "drop" ? habit.phrase : undefined;
  const pairsInsertingPhrase = pairs.filter(({ changes }) => changes.some(({ after }) => after === removedPhrase));
  const reverseCount = removedPhrase === undefined ? reverse.supporting.length : pairsInsertingPhrase.length;
  // The 2 is smoothing: it shrinks the rate towards zero when the reverse habit applies to few drafts.
  const reverseRate = reverse.supporting.length / (reverse.applicable.length + 2);
  return (
    supporting.length > MIN_RATIO_TO_REVERSE * reverseCount &&
    poissonBinomialTail(
      supporting.length,
      applicable.map(() => reverseRate),
    ) <= SIGNIFICANCE_LEVEL
  );
}

function significanceTestsFor({ habit, supporting }: Tally, background: BackgroundRates): SignificanceTest[] {
  const phraseHypotheses = HYPOTHESES_PER_VOCABULARY_TOKEN * background.vocabularySize;
  const exactDeletionTest: SignificanceTest = {
    successField: "isStandaloneEdit",
    nullProbability: (stats, occurrences) => occurrences * smoothedRate(stats.deletions, stats),
    hypotheses: phraseHypotheses,
  };
  // The null probability is `multiplier` times the share of tokens that people rewrote, clamped between
  // `MIN_NULL_PROBABILITY` and `maximum`.
  const builtInTest = (
    successField: SignificanceTest["successField"],
    multiplier: number,
    maximum = 1,
  ): SignificanceTest => ({
    successField,
    nullProbability: (stats) => Math.max(MIN_NULL_PROBABILITY, Math.min(maximum, multiplier * rewriteRate(stats))),
    hypotheses: BUILT_IN_HYPOTHESES,
  });
  switch (habit.kind) {
    case "rewrite":
      // The same rewrite of a whole sentence does not occur three times by accident, so the null probability is just
      // `MIN_NULL_PROBABILITY`.
      return [builtInTest("isStandaloneEdit", 0)];
    case "replace": {
      const newTokens = splitPhrase(habit.to).filter((token) => !splitPhrase(habit.from).includes(token));
      if (newTokens.length === 0) return [exactDeletionTest];
      // The replacement text was chosen from the data, so its first occurrence is no evidence. Dividing the Bonferroni
      // factor by `pInsertedText` cancels that occurrence's contribution to the p-value.
      const pInsertedText = insertionProbability(newTokens, supporting.length, background);
      const nullProbability = (stats: EditStats, occurrences: number): number =>
        occurrences * smoothedRate(stats.changes - stats.deletions, stats) * pInsertedText;
      const swapsShortWords = SHORT_WORD.test(habit.from) && SHORT_WORD.test(habit.to);
      return [
        {
          successField: "isStandaloneEdit",
          nullProbability,
          hypotheses: (phraseHypotheses / pInsertedText) * (swapsShortWords ? SHORT_WORD_PENALTY : 1),
        },
      ];
    }
    case "drop": {
      const wordCount = habit.phrase.split(/(?<=\S)[ '-]/).length;
      // The probability that a change overlaps the phrase, which is higher for a longer phrase.
      const removalRate = (stats: EditStats): number =>
        Math.min(1, smoothedRate(stats.removed + stats.changes * (wordCount - 1), stats));
      const anyRemovalTest: SignificanceTest = {
        successField: "followed",
        nullProbability: (stats) => 1 - (1 - removalRate(stats)) ** OVERDISPERSION,
        hypotheses: phraseHypotheses,
      };
      if (wordCount > MAX_EXACT_DELETION_WORDS || supporting.some(({ position }) => position === "sentence"))
        return [anyRemovalTest];
      return [exactDeletionTest, anyRemovalTest];
    }
    case "add": {
      const tokenCount = splitPhrase(habit.phrase).length;
      const pInsertedText = insertionProbability(splitPhrase(habit.phrase), supporting.length, background);
      const nullProbability = (stats: EditStats): number =>
        Math.max(
          MIN_NULL_PROBABILITY / tokenCount,
          smoothedRate(stats.added, stats) * TYPICAL_DRAFT_TOKENS * pInsertedText,
        );
      return [
        {
          successField: tokenCount > 2 ? "followed" : "isStandaloneEdit",
          nullProbability,
          hypotheses: phraseHypotheses,
        },
      ];
    }
    case "spelling":
    case "imperative":
      return [builtInTest("followed", 1 / 3)];
    case "ending":
      return [{ ...builtInTest("followed", 1 / 2), hypotheses: 10 * BUILT_IN_HYPOTHESES }];
    case "length":
      // A rewrite makes a text slightly shorter or slightly longer by accident, so either direction has a probability
      // of up to one half. A large accidental change happens only in a heavy rewrite.
      if (habit.factor < LARGE_LENGTH_FACTOR) return [builtInTest("followed", 2, 0.5)];
      return [
        {
          ...builtInTest("followed", 0),
          nullProbability: (stats) =>
            MIN_NULL_PROBABILITY + smoothedRate(Math.min(stats.removed, stats.added), stats) / 2,
        },
      ];
    default: {
      // A `feature` habit without `to` removes a feature such as emoji, list markers or punctuation. Those usually
      // survive a rewording, so they are less likely to be removed by accident.
      const removesFeature = habit.kind === "feature" && habit.to === undefined;
      const inconsistencyFloor = Math.min(MAX_INCONSISTENCY_RATE, background.inconsistencyRate);
      return [
        builtInTest("isStandaloneEdit", 1 / 3),
        builtInTest("followed", removesFeature ? 2 / 3 : OVERDISPERSION),
      ].map((test) => ({
        ...test,
        nullProbability: (stats, occurrences) => Math.max(inconsistencyFloor, test.nullProbability(stats, occurrences)),
      }));
    }
  }
}

/** The share of a text's tokens that people rewrote. */
const rewriteRate = (stats: EditStats): number => smoothedRate(Math.max(stats.removed, stats.added), stats);

/**
 * The probability that inserted text is this phrase: the smoothed frequency of its rarest token, not counting the
 * insertions that the habit itself made.
 */
function insertionProbability(
  phraseTokens: string[],
  habitInsertions: number,
  { insertionCounts, totalInsertions }: BackgroundRates,
): number {
  const otherInsertions = Math.max(
    0,
    Math.min(...phraseTokens.map((token) => insertionCounts.get(token) ?? 0)) - habitInsertions,
  );
  return (otherInsertions + 1) / (Math.max(0, totalInsertions - habitInsertions * phraseTokens.length) + 20);
}

/** A rate per token, with additive smoothing so that it is never zero. */
const smoothedRate = (count: number, { tokens }: EditStats): number => (count + 0.25) / (tokens + 10);

/** A draft's edit statistics without the habit's own edits, which would otherwise inflate the null probability. */
function statsWithoutHabit(
  { pair, removed, added, isStandaloneEdit, position }: PairMatch,
  { ordinaryChanges }: BackgroundRates,
): EditStats {
  const startsOf = (spans: Span[]): Set<number | undefined> =>
    new Set(isStandaloneEdit || position === "sentence" ? spans.map(([start]) => start) : []);
  const [removedStarts, addedStarts] = [startsOf(removed), startsOf(added)];
  const otherChanges = (ordinaryChanges.get(pair) ?? []).filter(({ from, newFrom, before }) =>
    before === "" ? !addedStarts.has(pair.final.starts[newFrom]) : !removedStarts.has(pair.draft.starts[from]),
  );
  return editStatsOf(pair.draft.normalised.length, otherChanges);
}

function addStats(a: EditStats, b: EditStats): EditStats {
  return {
    tokens: a.tokens + b.tokens,
    removed: a.removed + b.removed,
    added: a.added + b.added,
    changes: a.changes + b.changes,
    deletions: a.deletions + b.deletions,
  };
}

export function estimateBackground(pairs: AlignedPair[]): BackgroundRates {
  const habitualChanges = new Set(
    groupsRecurringAcrossPairs(pairs, Math.max(MIN_OCCURRENCES, pairs.length / 2), ({ changes }) =>
      changes.map((change): [string, TokenChange] => [`${change.before}\n${change.after}`, change]),
    ).flat(),
  );
  const ordinaryChanges = new Map(
    pairs.map((pair) => [pair, pair.changes.filter((change) => !habitualChanges.has(change))]),
  );
  const heavyRewritesByDraft = Map.groupBy(
    pairs.filter(
      ({ changes, outline }) =>
        changes.length + 2 * outline.draft.sentences.filter(isUnmatched).length > HEAVY_REWRITE_CHANGES,
    ),
    ({ outline }) => outline.draft.text,
  );
  const repeatedRewrites = new Set([...heavyRewritesByDraft.values()].flatMap((group) => group.slice(1)));
  const insertionCounts = new Map<string, number>();
  for (const { final, addedBy } of pairs) {
    for (const [index, token] of final.normalised.entries())
      if (addedBy[index]) insertionCounts.set(token, (insertionCounts.get(token) ?? 0) + 1);
  }
  const recurringTokenCounts = [...draftFrequencies(pairs).values()].filter((drafts) => drafts >= MIN_OCCURRENCES);
  return {
    ordinaryChanges,
    editStats: memoize((pair) => editStatsOf(pair.draft.normalised.length, ordinaryChanges.get(pair) ?? [])),
    independentPairs: new Set(pairs).difference(repeatedRewrites),
    habituallyDeletedSentences: findHabituallyDeletedSentences(pairs.filter((pair) => !repeatedRewrites.has(pair))),
    inconsistencyRate: inconsistencyRateOf(pairs),
    vocabularySize: recurringTokenCounts.length,
    insertionCounts,
    totalInsertions: [...insertionCounts.values()].reduce((total, count) => total + count, 0),
  };
}

function findHabituallyDeletedSentences(pairs: AlignedPair[]): Set<string> {
  const groups = groupsRecurringAcrossPairs(pairs, MIN_OCCURRENCES, ({ outline }) =>
    outline.draft.sentences.map((sentence): [string, Sentence] => [sentence.phrase, sentence]),
  );
  const isNearlyAlwaysDeleted = (group: Sentence[]): boolean =>
    group.filter(isUnmatched).length >= group.length * HABITUAL_DELETION_RATE;
  return new Set(groups.filter(isNearlyAlwaysDeleted).flatMap(([first]) => first?.phrase ?? []));
}

/**
 * The share of drafts whose edits cancel each other out. If people add emoji to 2 of 20 drafts and remove emoji from 5,
 * then 2 additions cancel 2 removals, and the share is 4 / 20. It is computed separately for emoji, exclamation marks,
 * lists, greetings and sign-offs, and the highest share is returned.
 */
function inconsistencyRateOf(pairs: AlignedPair[]): number {
  const opposingFeatureEdits = (["emoji", "exclamation", "list"] as const).map((feature) =>
    Math.min(
      ...[{ from: feature }, { to: feature }].map(
        (direction) => tallyHabit({ kind: "feature", ...direction }, pairs).supporting.length,
      ),
    ),
  );
  const opposingSalutationEdits = (["greeting", "sign_off"] as const).map((kind) => {
    const changed = pairs
      .map(({ outline: { draft, final } }) => [draft[kind]?.phrase, final[kind]?.phrase])
      .filter(([from, to]) => from !== to);
    const replacedPhrases = new Set(changed.map(([from]) => from));
    return changed.filter(([, to]) => replacedPhrases.has(to)).length / 2;
  });
  return (2 * Math.max(...opposingFeatureEdits, ...opposingSalutationEdits)) / Math.max(1, pairs.length);
}

function editStatsOf(tokens: number, changes: TokenChange[]): EditStats {
  const stats = { tokens, removed: 0, added: 0, changes: 0, deletions: 0 };
  for (const { from, to, newFrom, newTo } of changes) {
    stats.removed += to - from;
    stats.added += newTo - newFrom;
    stats.changes += Number(to > from);
    stats.deletions += Number(newTo === newFrom);
  }
  return stats;
}
