// Several candidate habits often describe the same edits: deleting "Sorry for the delay" is both a `drop` habit (delete
// that phrase) and a `cut` habit (delete apologies). This module keeps the best description, so that each edit leads to
// one rule. It works on tallies: a `Tally` is a habit with the results of testing it on each draft. Its `supporting`
// list has one match for each draft in which people made the edit, with the `sentences` that the edit affected and the
// spans that it `removed` and `added`. habit-schema.ts describes the kinds of habit.

import { commonPrefixLength } from "../../../lib/text/strings.ts";
import { MIN_OCCURRENCES } from "../../../skills/gate.ts";
import { keepsMeaning } from "./equivalents.ts";
import { type Habit, habitKey } from "./habit.ts";
import type { Feature } from "./habits/features.ts";
import { type ExplainedEdits, showsLengthChange, sizesOf } from "./habits/length.ts";
import { frequencyOf, holdsForMostEdits, type PairMatch, type Tally, tallyHabit } from "./observe.ts";
import { type AlignedPair, memoize, type TokenChange } from "./pair.ts";
import { isParticle, isPunctuation, type Span, spanAt, splitPhrase } from "./tokens.ts";

/**
 * If at least this many habits replace pronouns or word endings in the same drafts, they are merged into one change of
 * register (level of formality).
 */
const MIN_REGISTER_SWAPS = 3;
/**
 * The order in which habits are chosen: from the largest unit of text to the smallest, and length habits last.
 * `firstLine` is deleting everything after the first line, and `salutation` covers both greetings and sign-offs.
 */
const PRIORITY = { firstLine: 0, sentence: 1, salutation: 2, phrase: 3, length: 4 };
/** A habit is kept only if at least this share of its drafts have an edit that no earlier habit explains. */
const MIN_UNEXPLAINED_SHARE = 0.6;

/** A word that could be a pronoun. In most languages, pronouns have at most six letters. */
const SHORT_WORD = /^\p{LC}{1,6}$/u;

/** Words and punctuation that join list items or clauses. */
const CONNECTIVE =
  /^(?:[,;:.]|and|or|but|so|while|because|which|then|also|first(?:ly)?|second(?:ly)?|third(?:ly)?|next|finally|lastly|그리고|및|und)$/;

/**
 * Words that change when the register does, such as Korean humble pronouns. They supplement the verb endings that the
 * regexes in habits/features.ts count.
 */
const REGISTER_WORDS: Partial<Record<Feature, RegExp>> = {
  korean_honorific:
    /[요죠]$|니[다까]$|십시오$|^(?:저|제|네|예|전|절)[는도를가의게]?$|^저(?:희|에게|한테)|^당신|^여러분|[님께]|분들?$|드[리릴려렸린]|[셔셨]|시[는면고겠지기나길니다더려]|[하으]시|.[신실]$|^아뇨|말씀|여[쭤쭈쭙]|성함|연세/,
  korean_plain: /^(?:[나내너네니난넌응]|너희|우리)(?:[는가의를도]|한테|에게)?$/,
  korean_formal: /니[다까]$|십시오$/,
  korean_polite: /[요죠]$/,
  japanese_polite: /です|ます|まし|ませ|でし|ください/,
};

/**
 * Greedy set cover, in order of `PRIORITY` and then of score. Each chosen habit marks its edits as explained, and a
 * later habit is kept only if most of its edits are still unexplained.
 */
export function deduplicate(tallies: Tally[], pairs: AlignedPair[], isEnglish: boolean): Tally[] {
  const rewrites = tallies.filter((tally) => tally.habit.kind === "rewrite" && priorityOf(tally) === PRIORITY.phrase);
  const chosen = chooseGreedily(tallies.filter((tally) => !rewrites.includes(tally)));
  return rewrites.reduce(mergeRewrite, isEnglish ? chosen : mergeRegisterChange(chosen, pairs));
}

function chooseGreedily(tallies: Tally[]): Tally[] {
  const explainedEditsOf = memoize(
    ({ draft, final }: AlignedPair): ExplainedEdits => ({
      sentences: new Set(),
      removed: new Uint8Array(draft.text.length),
      added: new Uint8Array(final.text.length),
    }),
  );
  const isUnexplained = (habit: Habit, match: PairMatch): boolean => {
    const explained = explainedEditsOf(match.pair);
    if (habit.kind === "length") return showsLengthChange(habit, ...sizesOf(habit, match.pair, explained));
    if (habit.kind === "greeting" || habit.kind === "sign_off") return true;
    if (habit.kind === "rewrite") return match.sentences.every((sentence) => !explained.sentences.has(sentence));
    if (match.sentences.length > 0) return match.sentences.some((sentence) => !explained.sentences.has(sentence));
    return unexplainedShare([match.removed, explained.removed], [match.added, explained.added]) > 0.5;
  };

  const hasSentenceLengthHabit = tallies.some(({ habit }) => habit.kind === "length" && habit.of === "sentences");
  // Splitting or joining sentences changes connectives as a side effect, so habits that change only connectives are
  // skipped. A habit about semicolons is kept, because it is the cause of the change in sentence length.
  const candidates = tallies
    .filter(({ habit }) => !(hasSentenceLengthHabit && changesOnlyConnectives(habit) && !habitKey(habit).includes(";")))
    .map((tally) => ({ tally, priority: priorityOf(tally), score: scoreOf(tally) }))
    .sort((a, b) => a.priority - b.priority || b.score - a.score);
  const chosen: Tally[] = [];
  for (const { tally } of candidates) {
    const unexplained = tally.supporting.filter((match) => isUnexplained(tally.habit, match));
    if (unexplained.length < Math.max(MIN_OCCURRENCES, tally.supporting.length * MIN_UNEXPLAINED_SHARE)) continue;
    if (!chosen.some(({ habit }) => makesRedundant(habit, tally.habit))) chosen.push(tally);
    for (const { pair, sentences, removed, added } of tally.supporting) {
      const explained = explainedEditsOf(pair);
      for (const sentence of sentences) explained.sentences.add(sentence);
      for (const span of removed) explained.removed.fill(1, ...span);
      for (const span of added) explained.added.fill(1, ...span);
    }
  }
  return chosen;
}

/**
 * Merges swaps of pronouns and endings that occur in the same drafts, such as "usted" to "tú", into one register habit.
 */
function mergeRegisterChange(chosen: Tally[], pairs: AlignedPair[]): Tally[] {
  const swaps = chosen.filter(
    ({ habit, supporting }) =>
      changesOnlyShortWordsOrEndings(habit) && !supporting.every(({ edit }) => keepsMeaning(edit)),
  );
  const swapMatchesByPair = Map.groupBy(
    swaps.flatMap(({ supporting }) => supporting),
    ({ pair }) => pair,
  );
  const registerSwaps = swaps.filter((tally) =>
    holdsForMostEdits(tally, ({ pair }) => (swapMatchesByPair.get(pair)?.length ?? 0) > 1),
  );
  if (registerSwaps.length < MIN_REGISTER_SWAPS) return chosen;
  const wordSwaps = registerSwaps.flatMap(({ habit, supporting }): [string, string][] => {
    if (habit.kind === "replace") return [[habit.from, habit.to]];
    if (habit.kind === "drop") return [[habit.phrase, ""]];
    return supporting.map(({ edit }) => [edit.before.toLowerCase(), edit.after.toLowerCase()]);
  });
  const registerTally = tallyHabit({ kind: "register", swaps: [...new Map(wordSwaps)] }, pairs);
  return registerTally.supporting.length < MIN_OCCURRENCES
    ? chosen
    : [registerTally, ...chosen.filter((tally) => !registerSwaps.includes(tally))];
}

/**
 * `rewrite` is a habit that replaces one boilerplate sentence with another. It takes the place of the chosen habits
 * whose edits occur only in that sentence, unless one of those habits already explains the whole replacement.
 */
function mergeRewrite(chosen: Tally[], rewrite: Tally): Tally[] {
  // The sentence is rewritten in the same way every time, so it is enough to look at the first draft and its final.
  const { pair, removed, added } = rewrite.supporting[0] as PairMatch;
  const areWithin = (spans: Span[], wider: Span[]): boolean =>
    spans.every(([start, end]) => start === end || wider.some(([from, to]) => from <= start && end <= to));
  const isOnlyInRewrite = (tally: Tally): boolean =>
    priorityOf(tally) >= PRIORITY.phrase &&
    tally.supporting.every((match) =>
      rewrite.supporting.some(
        (rewriteMatch) =>
          rewriteMatch.pair === match.pair &&
          areWithin(match.removed, rewriteMatch.removed) &&
          areWithin(match.added, rewriteMatch.added),
      ),
    );
  const matchInFirstPair = ({ supporting }: Tally): PairMatch | undefined =>
    supporting.find((match) => match.pair === pair);
  if (chosen.some((tally) => changesRegister(tally.habit) && matchInFirstPair(tally))) return chosen;

  const overlaps = ([start, end]: Span, spans: Span[] = []): boolean =>
    spans.some(([from, to]) => from < end && start < to);
  const overlapsMatch = (change: TokenChange, match: Pick<PairMatch, "removed" | "added"> | undefined): boolean =>
    overlaps(spanAt(pair.draft, change.from, change.to), match?.removed) ||
    overlaps(spanAt(pair.final, change.newFrom, change.newTo), match?.added);
  const [habitsOnlyInRewrite, habitsAlsoElsewhere] = [
    chosen.filter(isOnlyInRewrite),
    chosen.filter((tally) => !isOnlyInRewrite(tally)),
  ];
  const unexplainedChanges = pair.changes.filter(
    (change) =>
      overlapsMatch(change, { removed, added }) &&
      !habitsAlsoElsewhere.some((tally) => overlapsMatch(change, matchInFirstPair(tally))),
  );
  const isPhraseHabit = ({ habit }: Tally): boolean =>
    habit.kind === "replace" || habit.kind === "drop" || habit.kind === "add";
  if (
    unexplainedChanges.length === 0 ||
    habitsOnlyInRewrite.some(({ habit }) => areFormattingChanges(habit, unexplainedChanges))
  )
    return chosen;
  const coveringPhraseHabit = habitsOnlyInRewrite.find(
    (tally) =>
      isPhraseHabit(tally) && unexplainedChanges.every((change) => overlapsMatch(change, matchInFirstPair(tally))),
  );
  return [...habitsAlsoElsewhere, coveringPhraseHabit ?? rewrite];
}

/**
 * Whether the changes are only formatting: changes to connectives if the habit adds or removes a list, and changes to
 * punctuation otherwise.
 */
function areFormattingChanges(habit: Habit, changes: TokenChange[]): boolean {
  const addsOrRemovesList = habit.kind === "feature" && (habit.from ?? habit.to) === "list";
  return changes.every(({ before, after }) =>
    addsOrRemovesList
      ? changesOnlyConnectives({ kind: "replace", from: before, to: after })
      : [before, after].flatMap(splitPhrase).every(isPunctuation),
  );
}

function priorityOf(tally: Tally): number {
  const { kind } = tally.habit;
  if (kind === "first_line") return PRIORITY.firstLine;
  if (kind === "cut" || holdsForMostEdits(tally, ({ sentences }) => sentences.length > 0)) return PRIORITY.sentence;
  if (kind === "greeting" || kind === "sign_off") return PRIORITY.salutation;
  return kind === "length" ? PRIORITY.length : PRIORITY.phrase;
}

/** A habit scores higher with more drafts, a higher frequency, and more edits whose surrounding text is unchanged. */
function scoreOf(tally: Tally): number {
  const { supporting } = tally;
  const standaloneShare = supporting.filter(({ isStandaloneEdit }) => isStandaloneEdit).length / supporting.length;
  return supporting.length * frequencyOf(tally) * (0.6 + 0.4 * standaloneShare) * tieBreakWeight(tally);
}

/** A weight that breaks near ties in favour of longer phrases and more general rules. */
function tieBreakWeight({ habit, supporting }: Tally): number {
  const lengthBonus = (phrase: string): number => 0.02 * Math.min(8, splitPhrase(phrase).length);
  // If only one or two different words ever change, a `replace` habit describes the edits better than a general habit,
  // such as a change of spelling.
  const changesManyWords = (): boolean =>
    new Set(
      supporting.flatMap(({ pair, removed }) => removed.map((span) => pair.draft.text.slice(...span).toLowerCase())),
    ).size > 2;
  switch (habit.kind) {
    case "rewrite":
      return 1.4;
    case "cut":
      return habit.by === "section"
        ? 1.3
        : habit.by === "type"
          ? 1
          : (habit.by === "opening" ? 0.8 : 0.7) + lengthBonus(habit.value);
    case "replace":
      return 1.02 + lengthBonus(habit.from);
    case "drop":
    case "add":
      return 1 + lengthBonus(habit.phrase);
    case "ending":
      return 1.1 + 0.01 * habit.from.length;
    case "spelling":
      return changesManyWords() ? 1.25 : 0.9;
    case "feature":
      return habit.from && habit.to && !changesManyWords() ? 0.9 : 1.25;
    case "sign_off":
      return habit.signature ? 1.6 : 1.25;
    default:
      return 1.25;
  }
}

/** The share of the spans' characters that are not yet marked as explained. */
function unexplainedShare(...sides: [Span[], Uint8Array][]): number {
  let [unexplained, total] = [0, 0];
  for (const [spans, explained] of sides) {
    for (const [start, end] of spans) {
      total += end - start;
      for (let index = start; index < end; index++) unexplained += 1 - (explained[index] as number);
    }
  }
  return unexplained / Math.max(1, total);
}

/** Whether the rule for `habit` makes the rule for `other` redundant, even if their edits differ. */
function makesRedundant(habit: Habit, other: Habit): boolean {
  if (habit.kind === "first_line") return ["greeting", "sign_off"].includes(other.kind);
  if (habit.kind === "feature") {
    const features = [habit.from, habit.to].filter((feature) => feature !== undefined);
    return features.some((feature) => featureMakesRedundant(feature, other));
  }
  if (habit.kind === "replace" && other.kind === "replace") {
    return (
      habit.from === other.from ||
      (areFormsOfSameWord(habit.from, other.from) && areFormsOfSameWord(habit.to, other.to))
    );
  }
  if (habit.kind === "length" && other.kind === "length") return habit.of === other.of;
  return habit.kind === other.kind && (habit.kind === "greeting" || habit.kind === "sign_off");
}

function featureMakesRedundant(feature: Feature, other: Habit): boolean {
  if (other.kind === "feature") {
    const family = featureFamilyOf(other.from ?? other.to);
    // Making a list changes the paragraph breaks and the last full stop (`closing_stop`) as a side effect.
    return (
      family === featureFamilyOf(feature) ||
      (feature === "list" && (family === "closing_stop" || family === "paragraphs"))
    );
  }
  if (other.kind === "length") return feature === "list" && other.of === "sentences";
  const [from, to] = fromAndToTokensOf(other);
  if (feature === "list" || feature.endsWith("serial_comma")) return changesOnlyConnectives(other);
  if (/^(?:german|french)_/.test(feature)) return changesOnlyShortWordsOrEndings(other);
  // A replacement is part of the change of register only if it adds or removes a register word. Replacing "회원님"
  // (member) with "고객님" (customer) is not, since both have the same honorific.
  const hasRegisterWord = (tokens: string[]): boolean => tokens.some((token) => REGISTER_WORDS[feature]?.test(token));
  return hasRegisterWord(from) !== hasRegisterWord(to);
}

/** Whether a habit only replaces or deletes short words, or changes word endings, as a change of register does. */
function changesOnlyShortWordsOrEndings(habit: Habit): boolean {
  if (habit.kind === "ending") return true;
  if (habit.kind !== "replace" && habit.kind !== "drop") return false;
  const [from, to] = fromAndToTokensOf(habit).map((tokens) => tokens.filter((token) => !isPunctuation(token))) as [
    string[],
    string[],
  ];
  const isShortWord = (token: string): boolean => isParticle(token) || SHORT_WORD.test(token);
  const isShortOrInflected = (token: string, others: string[]): boolean =>
    isShortWord(token) ||
    others.some(
      (other) => commonPrefixLength(withoutAccents(token), withoutAccents(other)) >= Math.min(3, token.length / 2),
    );
  return (
    from.length > 0 &&
    from.every((token) => isShortOrInflected(token, to)) &&
    to.every((token) => isShortOrInflected(token, from))
  );
}

function withoutAccents(word: string): string {
  return word.normalize("NFD").replace(/\p{M}/gu, "");
}

/** Whether a habit changes only connectives, as happens when people make a list or split a sentence. */
function changesOnlyConnectives(habit: Habit): boolean {
  const tokens = fromAndToTokensOf(habit).flat();
  return tokens.length > 0 && tokens.every((token) => CONNECTIVE.test(token));
}

/** The tokens that a habit replaces, and their replacements. An added or deleted phrase is returned as `from`. */
function fromAndToTokensOf(habit: Habit): [from: string[], to: string[]] {
  if (habit.kind === "drop" || habit.kind === "add") return [splitPhrase(habit.phrase), []];
  return habit.kind === "replace" || habit.kind === "ending"
    ? [splitPhrase(habit.from), splitPhrase(habit.to)]
    : [[], []];
}

/** Whether a habit changes the level of formality. */
function changesRegister(habit: Habit): boolean {
  // `featureFamilyOf` changes a feature's name only if the feature is a register.
  return habit.kind === "register" || (habit.kind === "feature" && featureFamilyOf(habit.to) !== habit.to);
}

/**
 * Maps a register feature to its language ("german_du" to "german"), so that each language gets at most one register
 * rule. Any other feature is returned unchanged.
 */
function featureFamilyOf(feature: Feature | undefined): string | undefined {
  return feature?.replace(/^(korean|japanese|german|french)_.*/, "$1");
}

/** Whether two words differ only in inflection, like "use" and "using". */
function areFormsOfSameWord(one: string, other: string): boolean {
  const stem = (word: string): string => word.replace(/(?<=\p{L}{2})(?:ing|e[dnsrm]?|s)$/u, "");
  return stem(one) === stem(other) && /\p{L}{3}/u.test(one);
}
