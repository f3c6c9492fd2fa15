import { followed, type Habit, type HabitOf, ignored, type Sighting } from "../habit.ts";
import { type Change, memo, type Pair } from "../pair.ts";
import { isWord, type Span, spanAt, type Tokens, textAt } from "../tokens.ts";

const PICTURE = String.raw`(?![©®™‼⁉↔-↪▪▫▶◀](?!\ufe0f))[\p{Extended_Pictographic}\p{Regional_Indicator}]`;
const KO_FORMAL = "(?:(?<!아)니다|[습입합됩십겁립갑옵]니까|십시오)(?![가-힣])";
const KO_POLITE = "(?<=[가-힣])(?:(?<![필중주개수소강])요|죠)(?![가-힣])";
const JA_POLITE = "(?:です|ます|ました|ません|でした|ましょう|でしょう|ください|下さい)[かねよ]?";
const PRONOUN = "I|you|we|they|he|she|it|that|there";
const word = (words: string, flags = "giu"): RegExp => new RegExp(String.raw`(?<!\p{L})(?:${words})(?!\p{L})`, flags);

/** Things that can be counted in a text, whatever words they come with. */
export const FEATURES = {
  emoji: new RegExp(
    String.raw`${PICTURE}(?:\ufe0f|\p{Emoji_Modifier}|\p{Regional_Indicator}|\u200d${PICTURE})*|(?<!\S)[:;]-?[)D](?!\S)|\^\^`,
    "gu",
  ),
  exclamation: /[!！]+(?![[=])/g,
  closing_stop: /(?<!\.)[.。]$/g,
  list: /^[ \t]{0,8}(?:[-*+•–]|\d{1,2}[.)])(?=[ \t])/gm,
  bullets: /^[ \t]{0,8}[-*+•–](?=[ \t])/gm,
  numbers: /^[ \t]{0,8}\d{1,2}[.)](?=[ \t])/gm,
  bold: /\*\*(?=[^*\s][^*\n]{0,200}\*\*)/g,
  headings: /^#{1,6} .*/gm,
  paragraphs: /\n\n(?<![,:]\n\n)(?=.{25})/g,
  serial_comma: /,(?<=, (?:[\w'-]{1,20} ){0,2}[\w'-]{1,20},) (?:and|or)\b/g,
  no_serial_comma: / (?:and|or)\b(?<=, (?:[\w'-]{1,20} ){1,3}(?:and|or))/g,
  contractions: word(`[a-z]{2,6}n['’]t|(?:${PRONOUN})['’](?:m|re|s|ve|ll|d)`),
  full_forms: word(
    `cannot|(?:do|does|did|is|are|was|were|has|have|had|will|would|could|should) not|(?:${PRONOUN}) (?:am|are|is|will|would|have(?= (?:been|[a-z]{2,20}e[dn])))(?= [a-z])`,
  ),
  korean_honorific: new RegExp(`${KO_FORMAL}|${KO_POLITE}`, "g"),
  korean_formal: new RegExp(KO_FORMAL, "g"),
  korean_polite: new RegExp(KO_POLITE, "g"),
  korean_plain: new RegExp(`[가-힣](?=[.?!~]|$)(?<!${KO_FORMAL}|${KO_POLITE}|님)`, "g"),
  japanese_polite: new RegExp(`${JA_POLITE}(?=[。！？]|$)`, "g"),
  japanese_plain: new RegExp(`[ぁ-ん](?=[。！？]|$)(?<!${JA_POLITE})`, "g"),
  german_sie: word(String.raw`(?<=[\p{L},] )(?:Sie|Ihnen|Ihr(?:e[mnrs]?)?)`, "gu"),
  german_du: word("du|dich|dir|dein(?:e[mnrs]?)?"),
  french_vous: word("vous|votre|vos"),
  french_tu: word("tu|te|toi|ton|ta|tes"),
};

export type Feature = keyof typeof FEATURES;

export const COME_AND_GO = ["emoji", "exclamation", "closing_stop", "list", "bold", "headings", "paragraphs"] as const;
/** Two ways to write one thing. */
export const ALTERNATIVES = [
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
  ...ALTERNATIVES.flatMap(([one, other]): Habit[] => [
    { kind: "feature", from: one, to: other },
    { kind: "feature", from: other, to: one },
  ]),
  ...COME_AND_GO.flatMap((feature): Habit[] => [
    { kind: "feature", from: feature },
    { kind: "feature", to: feature },
  ]),
  ...(["emoji", "exclamation", "bold"] as const).map((from): Habit => ({ kind: "feature", from, thinned: true })),
];

/** A change longer than this is a rewrite that happens to hold the feature. */
const LONGEST_OWN_CHANGE = 3;

export function sightFeature({ from, to, thinned }: HabitOf<"feature">, pair: Pair): Sighting | undefined {
  const [had, has] = [spansOf(pair.draft, from), spansOf(pair.final, from)];
  if (from && had.length < (thinned ? 2 : 1)) return undefined;
  const [hadNew, hasNew] = [spansOf(pair.draft, to), spansOf(pair.final, to)];
  if (!from && hadNew.length > 0) return undefined;
  const mayStay = to || thinned ? had.length / 2 : 0;
  if (has.length > mayStay || (to && hasNew.length <= hadNew.length)) return ignored(had.length || 1);

  if (isSideEffect(from ?? to, pair, from !== undefined)) return ignored();
  const isOwnEdit = from && !to && (from === "headings" || besideKeptWord(had, pair));
  if (from && !to && !isOwnEdit && wentWithWords(had, pair)) return undefined;

  const [went, came] = [changesIn(had, pair.draft, pair.removedBy), changesIn(hasNew, pair.final, pair.addedBy)];
  const own = [...went.union(came)].filter((change) => sizeOf(change) <= LONGEST_OWN_CHANGE);
  const [swap] = own.filter((change) => went.has(change) && came.has(change)).sort((a, b) => sizeOf(a) - sizeOf(b));
  const sample = (text: string, [span]: Span[]): string => (span && !(from && to) ? text.slice(...span).trim() : "");
  return followed({
    places: had.length || 1,
    clean: to ? !to.endsWith("_plain") || own.some(keepsStem) : Boolean(isOwnEdit),
    removed: [...had, ...own.map((change) => spanAt(pair.draft, change.from, change.to))],
    added: [...hasNew, ...own.map((change) => spanAt(pair.final, change.newFrom, change.newTo))],
    edit: swap
      ? { before: textAt(pair.draft, swap.from, swap.to), after: textAt(pair.final, swap.newFrom, swap.newTo) }
      : { before: sample(pair.draft.text, had), after: sample(pair.final.text, hasNew) },
  });
}

/** A break or a last full stop comes and goes with any text beside it. It is a choice only where that text stayed. */
function isSideEffect(
  feature: Feature | undefined,
  { draft, final, removedBy, addedBy }: Pair,
  went: boolean,
): boolean {
  if (feature === "closing_stop")
    return went ? draft.keys.at(-2) !== final.keys.at(-1) : draft.keys.at(-1) !== final.keys.at(-2);

  if (feature !== "paragraphs") return false;
  const [tokens, changeOf] = went ? [draft, removedBy] : [final, addedBy];
  const ends = new Set(spansOf(tokens, feature).map(([, end]) => end));
  return !tokens.starts.some((start, at) => ends.has(start) && !changeOf[at] && !changeOf[at - 1]);
}

/** Whether any of the spans stood next to a word that stayed, so that it did not merely go with its passage. */
function besideKeptWord(spans: Span[], { draft: { text, keys, ends }, removedBy }: Pair): boolean {
  let next = 0;
  return spans.some(([start, end]) => {
    while ((ends[next] ?? Infinity) <= end) next++;
    const isLeading = start === 0 || text[start - 1] === "\n";
    const at = isLeading ? next : [next - 1, next - 2].find((before) => isWord(keys[before] ?? ""));
    return at !== undefined && !removedBy[at];
  });
}

/** Whether every span stood in or at the end of words that were deleted outright. */
function wentWithWords(spans: Span[], { draft, changes }: Pair): boolean {
  const cuts = changes.filter(({ after }) => after === "").map(({ from, to }) => spanAt(draft, from, to));
  return spans.slice(0, 20).every(([start]) => cuts.some(([from, to]) => start >= from - 2 && start <= to + 2));
}

const foundIn = memo((_: Tokens) => new Map<Feature, Span[]>());

function spansOf(tokens: Tokens, feature: Feature | undefined): Span[] {
  if (!feature) return [];
  const found = foundIn(tokens);
  const spans =
    found.get(feature) ??
    Array.from(tokens.text.matchAll(FEATURES[feature]), ({ 0: match, index }): Span => [index, index + match.length]);
  found.set(feature, spans);
  return spans;
}

function changesIn(spans: Span[], { starts, ends }: Tokens, changeOf: (Change | undefined)[]): Set<Change> {
  const changes = new Set<Change>();
  let first = 0;
  for (const [start, end] of spans) {
    while ((ends[first] ?? Infinity) <= start) first++;
    for (let at = first; (starts[at] ?? Infinity) < end; at++) {
      const change = changeOf[at];
      if (change) changes.add(change);
    }
  }
  return changes;
}

/** Any word can pass for a plain ending, so only the same word with a new ending shows that one was meant. */
const keepsStem = ({ before, after }: Change): boolean => before[0] === after[0] || /^(?:です|ます)/.test(before);

const sizeOf = (change: Change): number => Math.max(change.to - change.from, change.newTo - change.newFrom);
