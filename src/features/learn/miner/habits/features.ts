// Habits of adding, removing or swapping a feature: something in a text that a regex can count, such as emoji, lists,
// contractions or polite verb endings. A habit is "followed" in a draft if the person made its edit. A change is one
// hunk of the token diff between a draft and its final.

import { EMOJI } from "../../../../lib/text/emoji.ts";
import { followedMatch, type Habit, type HabitMatch, type HabitOf, notFollowedMatch } from "../habit.ts";
import { type AlignedPair, changeSize, memoize, type TokenChange } from "../pair.ts";
import { isWord, type Span, spanAt, type Tokens, textAt } from "../tokens.ts";

const KOREAN_FORMAL_ENDING = "(?:(?<!아)니다|[습입합됩십겁립갑옵]니까|십시오)(?![가-힣])";
const KOREAN_POLITE_ENDING = "(?<=[가-힣])(?:(?<![필중주개수소강])요|죠)(?![가-힣])";
const JAPANESE_POLITE_ENDING = "(?:です|ます|ました|ません|でした|ましょう|でしょう|ください|下さい)[かねよ]?";
const PRONOUN = "I|you|we|they|he|she|it|that|there";
const wholeWordRegex = (words: string, flags = "giu"): RegExp =>
  new RegExp(String.raw`(?<!\p{L})(?:${words})(?!\p{L})`, flags);

/** The regex for each feature. Stored habits refer to these names, so the names cannot change. */
export const FEATURES = {
  emoji: new RegExp(EMOJI, "gu"),
  exclamation: /[!！]+(?![[=])/g,
  // A full stop at the very end of the text.
  closing_stop: /(?<!\.)[.。]$/g,
  list: /^[ \t]{0,8}(?:[-*+•–]|\d{1,2}[.)])(?=[ \t])/gm,
  bullets: /^[ \t]{0,8}[-*+•–](?=[ \t])/gm,
  // The markers of a numbered list.
  numbers: /^[ \t]{0,8}\d{1,2}[.)](?=[ \t])/gm,
  bold: /\*\*(?=[^*\s][^*\n]{0,200}\*\*)/g,
  headings: /^#{1,6} .*/gm,
  // A paragraph break, unless it follows a comma or colon or precedes a short line, as in a greeting or sign-off.
  paragraphs: /\n\n(?<![,:]\n\n)(?=.{25})/g,
  serial_comma: /,(?<=, (?:[\w'-]{1,20} ){0,2}[\w'-]{1,20},) (?:and|or)\b/g,
  no_serial_comma: / (?:and|or)\b(?<=, (?:[\w'-]{1,20} ){1,3}(?:and|or))/g,
  contractions: wholeWordRegex(`[a-z]{2,6}n['’]t|(?:${PRONOUN})['’](?:m|re|s|ve|ll|d)`),
  // Phrases that could be contracted, such as "do not".
  full_forms: wholeWordRegex(
    `cannot|(?:do|does|did|is|are|was|were|has|have|had|will|would|could|should) not|(?:${PRONOUN}) (?:am|are|is|will|would|have(?= (?:been|[a-z]{2,20}e[dn])))(?= [a-z])`,
  ),
  // The remaining features are levels of formality: verb endings in Korean and Japanese, and words for "you" in German
  // and French. Honorific means formal or polite, and plain means informal.
  korean_honorific: new RegExp(`${KOREAN_FORMAL_ENDING}|${KOREAN_POLITE_ENDING}`, "g"),
  korean_formal: new RegExp(KOREAN_FORMAL_ENDING, "g"),
  korean_polite: new RegExp(KOREAN_POLITE_ENDING, "g"),
  korean_plain: new RegExp(`[가-힣](?=[.?!~]|$)(?<!${KOREAN_FORMAL_ENDING}|${KOREAN_POLITE_ENDING}|님)`, "g"),
  japanese_polite: new RegExp(`${JAPANESE_POLITE_ENDING}(?=[。！？]|$)`, "g"),
  japanese_plain: new RegExp(`[ぁ-ん](?=[。！？]|$)(?<!${JAPANESE_POLITE_ENDING})`, "g"),
  german_sie: wholeWordRegex(String.raw`(?<=[\p{L},] )(?:Sie|Ihnen|Ihr(?:e[mnrs]?)?)`, "gu"),
  german_du: wholeWordRegex("du|dich|dir|dein(?:e[mnrs]?)?"),
  french_vous: wholeWordRegex("vous|votre|vos"),
  french_tu: wholeWordRegex("tu|te|toi|ton|ta|tes"),
};

export type Feature = keyof typeof FEATURES;

/** Features that people add or remove. */
export const OPTIONAL_FEATURES = [
  "emoji",
  "exclamation",
  "closing_stop",
  "list",
  "bold",
  "headings",
  "paragraphs",
] as const;
/** Pairs of features that people swap for each other. */
export const ALTERNATIVE_FEATURES = [
  ["bullets", "numbers"],
  ["serial_comma", "no_serial_comma"],
  ["contractions", "full_forms"],
  ["korean_honorific", "korean_plain"],
  ["korean_formal", "korean_polite"],
  ["japanese_polite", "japanese_plain"],
  ["german_sie", "german_du"],
  ["french_vous", "french_tu"],
] as const;

export const FEATURE_HABITS: Habit[] = [
  ...ALTERNATIVE_FEATURES.flatMap(([one, other]): Habit[] => [
    { kind: "feature", from: one, to: other },
    { kind: "feature", from: other, to: one },
  ]),
  ...OPTIONAL_FEATURES.flatMap((feature): Habit[] => [
    { kind: "feature", from: feature },
    { kind: "feature", to: feature },
  ]),
  // `thinned` means that people use the feature less, without removing it altogether.
  ...(["emoji", "exclamation", "bold"] as const).map((from): Habit => ({ kind: "feature", from, thinned: true })),
];

/** A change of more tokens than this is a rewrite that merely happens to contain the feature. */
const MAX_FEATURE_CHANGE_TOKENS = 3;
/** Limits how many occurrences of a feature are compared with the deleted text, and so the running time. */
const MAX_CHECKED_OCCURRENCES = 20;
/** An occurrence of a feature within this many characters of a deletion counts as next to it. */
const MAX_ADJACENT_DISTANCE = 2;

/**
 * Tests whether the person removed or reduced the feature `from`, added the feature `to`, or swapped one for the other.
 * Undefined if the habit does not apply to the draft.
 */
export function matchFeature(
  { from: oldFeature, to: newFeature, thinned: isOnlyReduced }: HabitOf<"feature">,
  pair: AlignedPair,
): HabitMatch | undefined {
  const [oldInDraft, oldInFinal] = [spansOf(pair.draft, oldFeature), spansOf(pair.final, oldFeature)];
  if (oldFeature && oldInDraft.length < (isOnlyReduced ? 2 : 1)) return undefined;
  const [newInDraft, newInFinal] = [spansOf(pair.draft, newFeature), spansOf(pair.final, newFeature)];
  if (!oldFeature && newInDraft.length > 0) return undefined;
  const maxRemaining = newFeature || isOnlyReduced ? oldInDraft.length / 2 : 0;
  if (oldInFinal.length > maxRemaining || (newFeature && newInFinal.length <= newInDraft.length))
    return notFollowedMatch(oldInDraft.length || 1);

  if (isSideEffect(oldFeature ?? newFeature, pair, oldFeature !== undefined)) return notFollowedMatch();
  const isDeliberateRemoval =
    oldFeature && !newFeature && (oldFeature === "headings" || isNextToUnchangedWord(oldInDraft, pair));
  // A feature that disappeared along with the words around it is no evidence for or against the habit.
  if (oldFeature && !newFeature && !isDeliberateRemoval && wasDeletedWithWords(oldInDraft, pair)) return undefined;

  const [removals, additions] = [
    changesOverlapping(oldInDraft, pair.draft, pair.removedBy),
    changesOverlapping(newInFinal, pair.final, pair.addedBy),
  ];
  const smallChanges = [...removals.union(additions)].filter(
    (change) => changeSize(change) <= MAX_FEATURE_CHANGE_TOKENS,
  );
  const [swap] = smallChanges
    .filter((change) => removals.has(change) && additions.has(change))
    .sort((a, b) => changeSize(a) - changeSize(b));
  const firstOccurrenceText = (text: string, [span]: Span[]): string =>
    span && !(oldFeature && newFeature) ? text.slice(...span).trim() : "";
  return followedMatch({
    occurrences: oldInDraft.length || 1,
    // The regexes for plain (informal) Korean and Japanese endings match almost any word, so a new match is strong
    // evidence only if just the word's ending changed.
    isStandaloneEdit: newFeature
      ? !newFeature.endsWith("_plain") || smallChanges.some(changesOnlyEnding)
      : Boolean(isDeliberateRemoval),
    removed: [...oldInDraft, ...smallChanges.map((change) => spanAt(pair.draft, change.from, change.to))],
    added: [...newInFinal, ...smallChanges.map((change) => spanAt(pair.final, change.newFrom, change.newTo))],
    edit: swap
      ? { before: textAt(pair.draft, swap.from, swap.to), after: textAt(pair.final, swap.newFrom, swap.newTo) }
      : {
          before: firstOccurrenceText(pair.draft.text, oldInDraft),
          after: firstOccurrenceText(pair.final.text, newInFinal),
        },
  });
}

/** Whether a paragraph break or the last full stop changed only as a side effect of an edit to the text next to it. */
function isSideEffect(
  feature: Feature | undefined,
  { draft, final, removedBy, addedBy }: AlignedPair,
  isRemoval: boolean,
): boolean {
  if (feature === "closing_stop")
    return isRemoval
      ? draft.normalised.at(-2) !== final.normalised.at(-1)
      : draft.normalised.at(-1) !== final.normalised.at(-2);

  if (feature !== "paragraphs") return false;
  const [tokens, changeByToken] = isRemoval ? [draft, removedBy] : [final, addedBy];
  const breakEnds = new Set(spansOf(tokens, feature).map(([, end]) => end));
  return !tokens.starts.some(
    (start, index) => breakEnds.has(start) && !changeByToken[index] && !changeByToken[index - 1],
  );
}

/** Whether any occurrence of a feature was next to an unchanged word, which shows that it was removed deliberately. */
function isNextToUnchangedWord(spans: Span[], { draft: { text, normalised, ends }, removedBy }: AlignedPair): boolean {
  let nextToken = 0;
  return spans.some(([start, end]) => {
    while ((ends[nextToken] ?? Infinity) <= end) nextToken++;
    const startsLine = start === 0 || text[start - 1] === "\n";
    const index = startsLine
      ? nextToken
      : [nextToken - 1, nextToken - 2].find((candidate) => isWord(normalised[candidate] ?? ""));
    return index !== undefined && !removedBy[index];
  });
}

/** Whether every occurrence of a feature was inside, or right next to, words that were deleted. */
function wasDeletedWithWords(spans: Span[], { draft, changes }: AlignedPair): boolean {
  const deletedSpans = changes.filter(({ after }) => after === "").map(({ from, to }) => spanAt(draft, from, to));
  return spans
    .slice(0, MAX_CHECKED_OCCURRENCES)
    .every(([start]) =>
      deletedSpans.some(([from, to]) => start >= from - MAX_ADJACENT_DISTANCE && start <= to + MAX_ADJACENT_DISTANCE),
    );
}

const spanCache = memoize((_: Tokens) => new Map<Feature, Span[]>());

function spansOf(tokens: Tokens, feature: Feature | undefined): Span[] {
  if (!feature) return [];
  const spansByFeature = spanCache(tokens);
  const spans =
    spansByFeature.get(feature) ??
    Array.from(tokens.text.matchAll(FEATURES[feature]), ({ 0: match, index }): Span => [index, index + match.length]);
  spansByFeature.set(feature, spans);
  return spans;
}

function changesOverlapping(
  spans: Span[],
  { starts, ends }: Tokens,
  changeByToken: (TokenChange | undefined)[],
): Set<TokenChange> {
  const changes = new Set<TokenChange>();
  let firstToken = 0;
  for (const [start, end] of spans) {
    while ((ends[firstToken] ?? Infinity) <= start) firstToken++;
    for (let index = firstToken; (starts[index] ?? Infinity) < end; index++) {
      const change = changeByToken[index];
      if (change) changes.add(change);
    }
  }
  return changes;
}

/** Whether a change keeps the word's first character, or replaces a polite Japanese ending. */
const changesOnlyEnding = ({ before, after }: TokenChange): boolean =>
  before[0] === after[0] || /^(?:です|ます)/.test(before);
