import { detectLanguage } from "../../../lib/text/language.ts";
import { type Example, type Finding, MIN_OCCURRENCES } from "../finding.ts";
import { basisOf, dependsOnContext } from "./classify.ts";
import { chooseDistinct } from "./deduplicate.ts";
import { type Habit, keyOf } from "./habit.ts";
import { FEATURE_HABITS } from "./habits/features.ts";
import { LENGTH_HABITS } from "./habits/length.ts";
import { proposeReplacements, repeatedRuns } from "./habits/phrase-candidates.ts";
import { proposeFormulas } from "./habits/salutations.ts";
import { proposeCuts, proposeRewrites } from "./habits/sentences.ts";
import { proposeEndings } from "./habits/word-forms.ts";
import { cutsSentences, frequencyOf, isMostly, type Seen, type Tally, tally } from "./observe.ts";
import { type Pair, toPair } from "./pair.ts";
import { backgroundOf, beatsChance } from "./significance.ts";
import { isGrammar, isMark, keysOf } from "./tokens.ts";
import { describe } from "./wording/describe.ts";

export interface MinedFinding extends Finding {
  /** For `observe`, which tests it on any draft. */
  habit: Habit;
}

/** Below this, people mostly leave the thing alone, and a rule against it would be wrong. */
const LEAST_FREQUENCY = 1 / 3;
/** What shows only as part of larger rewrites, as length does, needs more than an edit that was picked out. */
const LEAST_FREQUENCY_IN_REWRITES = 0.6;
/** Weak habits and quoted sentences become questions to a person, so only the best few are raised. */
const WEAK_BELOW = 0.7;
const MOST_WEAK = 5;
const MOST_SENTENCES = 4;
const MOST_FINDINGS = 20;
/** A word that marks a kind of sentence is a guess at what people mind, so it must fit closely. */
const LEAST_FREQUENCY_OF_MENTIONS = 0.8;

/** The habits in a set of edits, largest unit first, worded in English or, for "ko", in Korean. */
export function mine(examples: Example[], language: string): MinedFinding[] {
  const pairs = examples.map(toPair);
  const isEnglish = detectLanguage(examples.map(({ final }) => final.slice(0, 300)).join("\n")) === "en";
  const background = backgroundOf(pairs);
  const real = propose(pairs, isEnglish)
    .map((habit) => tally(habit, pairs))
    .filter((counted) => isFrequent(counted) && !isSpokenFor(counted) && beatsChance(counted, pairs, background));
  const distinct = chooseDistinct(real, pairs, isEnglish);
  const weak = distinct.filter((counted) => frequencyOf(counted) < WEAK_BELOW);
  const quotedCuts = distinct.filter(
    (counted) => cutsSentences(counted) && !keyOf(counted.habit).startsWith("cut:type"),
  );
  const surplus = new Set([...weak.slice(MOST_WEAK), ...quotedCuts.slice(MOST_SENTENCES)]);
  return distinct
    .filter((counted) => !surplus.has(counted))
    .slice(0, MOST_FINDINGS)
    .map((counted) => toFinding(counted, language));
}

function isFrequent(counted: Tally): boolean {
  const { habit, shown } = counted;
  const isSwept = habit.kind !== "replace" && shown.filter(({ clean }) => clean).length * 2 < shown.length;
  const least = isSwept || habit.kind === "cut" ? LEAST_FREQUENCY_IN_REWRITES : LEAST_FREQUENCY;
  const isMention = habit.kind === "cut" && habit.by === "mention";
  return shown.length >= MIN_OCCURRENCES && frequencyOf(counted) >= (isMention ? LEAST_FREQUENCY_OF_MENTIONS : least);
}

/** An exclamation mark has a habit of its own, and a word as small as "the" goes only with the words around it. */
function isSpokenFor(counted: Tally): boolean {
  const { habit } = counted;
  if (["drop:!", "replace:!>."].includes(keyOf(habit))) return true;
  // One stock sentence that is split, joined or punctuated anew shows no general habit.
  if ((habit.kind === "length" && habit.of === "sentences") || keyOf(habit) === "drop:,")
    return new Set(counted.shown.map(editedSentences)).size < MIN_OCCURRENCES;
  if (habit.kind !== "drop" || isMostly(counted, ({ clean }) => clean)) return false;
  // A mark inside words that were always deleted together is no habit either.
  const isAlwaysSameCut =
    new Set(counted.shown.map(({ pair, removed }) => pair.draft.text.slice(...(removed[0] ?? [])))).size <
    MIN_OCCURRENCES;
  return isMark(habit.phrase) ? isAlwaysSameCut : keysOf(habit.phrase).every(isGrammar);
}

function editedSentences({ pair }: Seen): string {
  const edited = pair.outline.draft.sentences.filter(({ phrase, partners }) =>
    partners.some((other) => other.phrase !== phrase),
  );
  return edited.map(({ phrase }) => phrase).sort((a, b) => b.length - a.length)[0] ?? "";
}

/** A known habit as it shows in these edits, if it shows at all. Nothing is asked of chance. */
export function measure(habit: Habit, examples: Example[], language: string): Finding | undefined {
  const counted = tally(habit, examples.map(toPair));
  return counted.shown.length > 0 ? toFinding(counted, language) : undefined;
}

function toFinding(counted: Tally, language: string): MinedFinding {
  const { habit, offered, shown } = counted;
  const edits = shown.map(({ pair, edit }) => ({ draft_id: pair.id, ...edit }));
  return {
    key: keyOf(habit),
    found_by: "miner",
    basis:
      shown.filter((seen) => dependsOnContext(habit, seen)).length * 2 > shown.length
        ? "quoted"
        : basisOf(habit, edits),
    ...describe(counted, language),
    applies: offered.length,
    followed: shown.length,
    occasion_ids: offered.map(({ pair }) => pair.id),
    draft_ids: shown.map(({ pair }) => pair.id),
    edits,
    habit,
  };
}

const ENGLISH_HABITS: Habit[] = [
  { kind: "imperative" },
  { kind: "spelling", to: "british" },
  { kind: "spelling", to: "american" },
];

/** Every habit that is worth counting. Of two that fit equally well, the earlier is the better rule. */
export function propose(pairs: Pair[], isEnglish: boolean): Habit[] {
  const phrases: Habit[] = [
    ...proposeCuts(pairs),
    ...proposeReplacements(pairs),
    ...repeatedRuns(pairs, "before", MIN_OCCURRENCES).map((phrase): Habit => ({ kind: "drop", phrase })),
    ...repeatedRuns(pairs, "after", MIN_OCCURRENCES).map((phrase): Habit => ({ kind: "add", phrase })),
  ];
  return [
    ...proposeFormulas(pairs),
    ...FEATURE_HABITS,
    ...proposeRewrites(pairs),
    ...(isEnglish ? ENGLISH_HABITS : proposeEndings(pairs)),
    ...Map.groupBy(phrases, keyOf)
      .values()
      .map(([habit]) => habit as Habit),
    ...LENGTH_HABITS,
  ];
}
