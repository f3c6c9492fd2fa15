import { MIN_OCCURRENCES } from "../finding.ts";
import { keepsMeaning } from "./equivalents.ts";
import { type Habit, keyOf } from "./habit.ts";
import { changesLength, type Explained, sizesOf } from "./habits/length.ts";
import { implies, isGlue, isGrammatical, isRegister } from "./implies.ts";
import { memo } from "./memo.ts";
import { frequencyOf, isMostly, type Seen, type Tally, tally } from "./observe.ts";
import type { Change, Pair } from "./pair.ts";
import { isMark, keysOf, type Span, spanAt } from "./tokens.ts";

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
