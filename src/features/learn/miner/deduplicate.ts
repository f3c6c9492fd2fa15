import { MIN_OCCURRENCES } from "../finding.ts";
import { keepsMeaning } from "./equivalents.ts";
import { type Habit, keyOf } from "./habit.ts";
import type { Feature } from "./habits/features.ts";
import { changesLength, type Explained, sizesOf } from "./habits/length.ts";
import { frequencyOf, isMostly, type Seen, type Tally, tally } from "./observe.ts";
import { type Change, memo, type Pair } from "./pair.ts";
import { isMark, isParticle, keysOf, type Span, spanAt } from "./tokens.ts";

/** So many grammatical swaps in the same drafts are one change of register. */
const LEAST_SWAPS = 3;
/** The level below the first line, sentences and the frame. */
const PHRASES = 3;

/**
 * One habit gives one rule. Edits are explained from the largest unit down: at each level the description that fits
 * best takes its edits, and any other needs edits of its own.
 */
export function chooseDistinct(tallies: Tally[], pairs: Pair[], isEnglish: boolean): Tally[] {
  const rewrites = tallies.filter((counted) => counted.habit.kind === "rewrite" && levelOf(counted) === PHRASES);
  const chosen = chooseByLevel(tallies.filter((counted) => !rewrites.includes(counted)));
  return rewrites.reduce(joinRewrite, isEnglish ? chosen : joinRegister(chosen, pairs));
}

function chooseByLevel(tallies: Tally[]): Tally[] {
  const explained = memo(
    ({ draft, final }: Pair): Explained => ({
      sentences: new Set(),
      removed: new Uint8Array(draft.text.length),
      added: new Uint8Array(final.text.length),
    }),
  );
  const isOwn = (habit: Habit, seen: Seen): boolean => {
    const taken = explained(seen.pair);
    if (habit.kind === "length") return changesLength(habit, ...sizesOf(habit, seen.pair, taken));
    if (habit.kind === "greeting" || habit.kind === "sign_off") return true;
    if (habit.kind === "rewrite") return seen.sentences.every((sentence) => !taken.sentences.has(sentence));
    if (seen.sentences.length > 0) return seen.sentences.some((sentence) => !taken.sentences.has(sentence));
    return freeShare([seen.removed, taken.removed], [seen.added, taken.added]) > 0.5;
  };

  const regroups = tallies.some(({ habit }) => habit.kind === "length" && habit.of === "sentences");
  // A semicolon is a choice of its own, and explains the shorter sentences that come of dropping it.
  const candidates = tallies
    .filter(({ habit }) => !(regroups && isGlue(habit) && !keyOf(habit).includes(";")))
    .map((counted) => ({ counted, level: levelOf(counted), fit: fitOf(counted) }))
    .sort((a, b) => a.level - b.level || b.fit - a.fit);
  const chosen: Tally[] = [];
  for (const { counted: next } of candidates) {
    const own = next.shown.filter((seen) => isOwn(next.habit, seen));
    if (own.length < Math.max(MIN_OCCURRENCES, next.shown.length * 0.6)) continue;
    if (!chosen.some(({ habit }) => implies(habit, next.habit))) chosen.push(next);
    for (const { pair, sentences, removed, added } of next.shown) {
      const taken = explained(pair);
      for (const sentence of sentences) taken.sentences.add(sentence);
      for (const span of removed) taken.removed.fill(1, ...span);
      for (const span of added) taken.added.fill(1, ...span);
    }
  }
  return chosen;
}

/** Folds many swaps of small words and endings into one habit, where they come together in the same drafts. */
function joinRegister(chosen: Tally[], pairs: Pair[]): Tally[] {
  const swaps = chosen.filter(
    ({ habit, shown }) => isGrammatical(habit) && !shown.every(({ edit }) => keepsMeaning(edit)),
  );
  const drafts = Map.groupBy(
    swaps.flatMap(({ shown }) => shown),
    ({ pair }) => pair,
  );
  const parts = swaps.filter((counted) => isMostly(counted, ({ pair }) => (drafts.get(pair)?.length ?? 0) > 1));
  if (parts.length < LEAST_SWAPS) return chosen;
  const pairsOfWords = parts.flatMap(({ habit, shown }): [string, string][] => {
    if (habit.kind === "replace") return [[habit.from, habit.to]];
    if (habit.kind === "drop") return [[habit.phrase, ""]];
    return shown.map(({ edit }) => [edit.before.toLowerCase(), edit.after.toLowerCase()]);
  });
  const register = tally({ kind: "register", swaps: [...new Map(pairsOfWords)] }, pairs);
  return register.shown.length < MIN_OCCURRENCES
    ? chosen
    : [register, ...chosen.filter((counted) => !parts.includes(counted))];
}

/** Several changes that are made only in one stock sentence, and always together, are one habit. */
function joinRewrite(chosen: Tally[], rewrite: Tally): Tally[] {
  const { pair, removed, added } = rewrite.shown[0] as Seen;
  const liesIn = (spans: Span[], wider: Span[]): boolean =>
    spans.every(([start, end]) => start === end || wider.some(([from, to]) => from <= start && end <= to));
  const isLocal = (counted: Tally): boolean =>
    levelOf(counted) >= PHRASES &&
    counted.shown.every((seen) =>
      rewrite.shown.some(
        (whole) => whole.pair === seen.pair && liesIn(seen.removed, whole.removed) && liesIn(seen.added, whole.added),
      ),
    );
  const sightingIn = ({ shown }: Tally): Seen | undefined => shown.find((seen) => seen.pair === pair);
  if (chosen.some((counted) => isRegister(counted.habit) && sightingIn(counted))) return chosen;

  const meets = ([start, end]: Span, spans: Span[] = []): boolean =>
    spans.some(([from, to]) => from < end && start < to);
  const isIn = (change: Change, seen: Pick<Seen, "removed" | "added"> | undefined): boolean =>
    meets(spanAt(pair.draft, change.from, change.to), seen?.removed) ||
    meets(spanAt(pair.final, change.newFrom, change.newTo), seen?.added);
  const [local, general] = [chosen.filter(isLocal), chosen.filter((counted) => !isLocal(counted))];
  const left = pair.changes.filter(
    (change) => isIn(change, { removed, added }) && !general.some((counted) => isIn(change, sightingIn(counted))),
  );
  const isPhrase = ({ habit }: Tally): boolean =>
    habit.kind === "replace" || habit.kind === "drop" || habit.kind === "add";
  if (left.length === 0 || local.some(({ habit }) => onlyRearranges(habit, left))) return chosen;
  const whole = local.find((counted) => isPhrase(counted) && left.every((change) => isIn(change, sightingIn(counted))));
  return [...general, whole ?? rewrite];
}

/** Whether a habit of format accounts for changes that move only marks or, for a list, joining words too. */
function onlyRearranges(habit: Habit, changes: Change[]): boolean {
  const isList = habit.kind === "feature" && (habit.from ?? habit.to) === "list";
  return changes.every(({ before, after }) =>
    isList ? isGlue({ kind: "replace", from: before, to: after }) : [before, after].flatMap(keysOf).every(isMark),
  );
}

function levelOf(counted: Tally): number {
  const { kind } = counted.habit;
  if (kind === "first_line") return 0;
  if (kind === "cut" || isMostly(counted, ({ sentences }) => sentences.length > 0)) return 1;
  if (kind === "greeting" || kind === "sign_off") return 2;
  return kind === "length" ? PHRASES + 1 : PHRASES;
}

/** Many drafts, few exceptions and clean edits make a good description. */
function fitOf(counted: Tally): number {
  const { shown } = counted;
  const cleanShare = shown.filter(({ clean }) => clean).length / shown.length;
  return shown.length * frequencyOf(counted) * (0.6 + 0.4 * cleanShare) * preferenceFor(counted);
}

/** Between close fits, the whole is better than a part of it, and a general rule better than one case of it. */
function preferenceFor({ habit, shown }: Tally): number {
  const forLength = (phrase: string): number => 0.02 * Math.min(8, keysOf(phrase).length);
  // One word that always changes is a phrase to replace, and no general habit.
  const isGeneral = (): boolean =>
    new Set(shown.flatMap(({ pair, removed }) => removed.map((span) => pair.draft.text.slice(...span).toLowerCase())))
      .size > 2;
  switch (habit.kind) {
    case "rewrite":
      return 1.4;
    case "cut":
      return habit.by === "section"
        ? 1.3
        : habit.by === "type"
          ? 1
          : (habit.by === "opening" ? 0.8 : 0.7) + forLength(habit.value);
    case "replace":
      return 1.02 + forLength(habit.from);
    case "drop":
    case "add":
      return 1 + forLength(habit.phrase);
    case "ending":
      return 1.1 + 0.01 * habit.from.length;
    case "spelling":
      return isGeneral() ? 1.25 : 0.9;
    case "feature":
      return habit.from && habit.to && !isGeneral() ? 0.9 : 1.25;
    case "sign_off":
      return habit.signature ? 1.6 : 1.25;
    default:
      return 1.25;
  }
}

function freeShare(...sides: [Span[], Uint8Array][]): number {
  let [free, all] = [0, 0];
  for (const [spans, taken] of sides) {
    for (const [start, end] of spans) {
      all += end - start;
      for (let at = start; at < end; at++) free += 1 - (taken[at] as number);
    }
  }
  return free / Math.max(1, all);
}

/** As long as the pronouns of most languages get. */
const SMALL_WORD = /^\p{LC}{1,6}$/u;

/** What holds the items of a series or the clauses of a sentence together. */
const GLUE =
  /^(?:[,;:.]|and|or|but|so|while|because|which|then|also|first(?:ly)?|second(?:ly)?|third(?:ly)?|next|finally|lastly|그리고|및|und)$/;

/** The words that come and go with a register, away from the places where it is counted. */
const COMPANIONS: Partial<Record<Feature, RegExp>> = {
  korean_honorific:
    /[요죠]$|니[다까]$|십시오$|^(?:저|제|네|예|전|절)[는도를가의게]?$|^저(?:희|에게|한테)|^당신|^여러분|[님께]|분들?$|드[리릴려렸린]|[셔셨]|시[는면고겠지기나길니다더려]|[하으]시|.[신실]$|^아뇨|말씀|여[쭤쭈쭙]|성함|연세/,
  korean_plain: /^(?:[나내너네니난넌응]|너희|우리)(?:[는가의를도]|한테|에게)?$/,
  korean_formal: /니[다까]$|십시오$/,
  korean_polite: /[요죠]$/,
  japanese_polite: /です|ます|まし|ませ|でし|ください/,
};

/** Whether a rule for one habit leaves nothing for a rule for the other to say, even where their edits differ. */
export function implies(habit: Habit, other: Habit): boolean {
  if (habit.kind === "first_line") return ["greeting", "sign_off"].includes(other.kind);
  if (habit.kind === "feature") {
    const features = [habit.from, habit.to].filter((feature) => feature !== undefined);
    return features.some((feature) => covers(feature, other));
  }
  if (habit.kind === "replace" && other.kind === "replace") {
    return habit.from === other.from || (isInflection(habit.from, other.from) && isInflection(habit.to, other.to));
  }
  if (habit.kind === "length" && other.kind === "length") return habit.of === other.of;
  return habit.kind === other.kind && (habit.kind === "greeting" || habit.kind === "sign_off");
}

function covers(feature: Feature, other: Habit): boolean {
  if (other.kind === "feature") {
    const family = familyOf(other.from ?? other.to);
    // A list brings its own punctuation and spacing.
    return (
      family === familyOf(feature) || (feature === "list" && (family === "closing_stop" || family === "paragraphs"))
    );
  }
  if (other.kind === "length") return feature === "list" && other.of === "sentences";
  const [from, to] = sidesOf(other);
  if (feature === "list" || feature.endsWith("serial_comma")) return isGlue(other);
  if (/^(?:german|french)_/.test(feature)) return isGrammatical(other);
  // A companion on both sides, as in "고객님" for "회원님", is no part of the change.
  const hasCompanion = (keys: string[]): boolean => keys.some((key) => COMPANIONS[feature]?.test(key));
  return hasCompanion(from) !== hasCompanion(to);
}

/** Whether a habit only swaps or drops small words, or changes endings, as a change of register does all over a text. */
export function isGrammatical(habit: Habit): boolean {
  if (habit.kind === "ending") return true;
  if (habit.kind !== "replace" && habit.kind !== "drop") return false;
  const [from, to] = sidesOf(habit).map((keys) => keys.filter((key) => !isMark(key))) as [string[], string[]];
  const isSmall = (key: string): boolean => isParticle(key) || SMALL_WORD.test(key);
  const hasForm = (key: string, others: string[]): boolean =>
    isSmall(key) || others.some((other) => sharedStart(key, other) >= Math.min(3, key.length / 2));
  return from.length > 0 && from.every((key) => hasForm(key, to)) && to.every((key) => hasForm(key, from));
}

function sharedStart(one: string, other: string): number {
  const [a, b] = [one, other].map((word) => word.normalize("NFD").replace(/\p{M}/gu, "")) as [string, string];
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** Whether a habit only moves joining words and marks, as making a list or splitting a sentence does anyway. */
export function isGlue(habit: Habit): boolean {
  const keys = sidesOf(habit).flat();
  return keys.length > 0 && keys.every((key) => GLUE.test(key));
}

function sidesOf(habit: Habit): [from: string[], to: string[]] {
  if (habit.kind === "drop" || habit.kind === "add") return [keysOf(habit.phrase), []];
  return habit.kind === "replace" || habit.kind === "ending" ? [keysOf(habit.from), keysOf(habit.to)] : [[], []];
}

export function isRegister(habit: Habit): boolean {
  return habit.kind === "register" || (habit.kind === "feature" && familyOf(habit.to) !== habit.to);
}

/** Each language has one register. */
function familyOf(feature: Feature | undefined): string | undefined {
  return feature?.replace(/^(korean|japanese|german|french)_.*/, "$1");
}

/** "utilize" and "utilizing", "use" and "using". */
function isInflection(one: string, other: string): boolean {
  const stem = (word: string): string => word.replace(/(?<=\p{L}{2})(?:ing|e[dnsrm]?|s)$/u, "");
  return stem(one) === stem(other) && /\p{L}{3}/u.test(one);
}
