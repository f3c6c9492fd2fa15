import { type Example, type Finding, MIN_OCCURRENCES } from "../finding.ts";
import { backgroundOf } from "./background.ts";
import { chooseDistinct, dropsSentence } from "./choose.ts";
import { type Habit, keyOf } from "./habit.ts";
import { isFormula, touchesAddressee } from "./habits/frame.ts";
import { beatsChance } from "./luck.ts";
import { frequencyOf, type Tally, tally } from "./observe.ts";
import { toPair } from "./pair.ts";
import { propose } from "./propose.ts";
import { describe } from "./wording/describe.ts";

export interface MinedFinding extends Finding {
  /** For `observe`, which tests it on any draft. */
  habit: Habit;
}

/** Below this, people mostly leave the thing alone, and a rule against it would be wrong. */
const LEAST_FREQUENCY = 1 / 3;
/** What shows only as part of larger rewrites, as length does, needs more than an edit that was picked out. */
const LEAST_FREQUENCY_IN_REWRITES = 0.6;
/** Weak habits and dropped sentences become questions to a person, so only the best few are raised. */
const WEAK_BELOW = 0.7;
const MOST_WEAK = 5;
const MOST_SENTENCES = 3;
const MOST_FINDINGS = 20;

/** The habits in a set of edits, best supported first, worded in English or, for "ko", in Korean. */
export function mine(examples: Example[], language: string): MinedFinding[] {
  const pairs = examples.map(toPair);
  const background = backgroundOf(pairs);
  const real = propose(pairs)
    .map((habit) => tally(habit, pairs))
    .filter(
      (counted) =>
        isFrequent(counted) &&
        !isSweptAlong(counted) &&
        !isSpokenFor(counted) &&
        beatsChance(counted, pairs, background),
    );
  const distinct = chooseDistinct(real);
  const weak = distinct.filter((counted) => frequencyOf(counted) < WEAK_BELOW);
  const surplus = new Set([...weak.slice(MOST_WEAK), ...distinct.filter(dropsSentence).slice(MOST_SENTENCES)]);
  return distinct
    .filter((counted) => !surplus.has(counted))
    .slice(0, MOST_FINDINGS)
    .map((counted) => toFinding(counted, language));
}

function isFrequent(counted: Tally): boolean {
  const { habit, shown } = counted;
  const isSwept = habit.kind !== "replace" && shown.filter(({ clean }) => clean).length * 2 < shown.length;
  return (
    shown.length >= MIN_OCCURRENCES && frequencyOf(counted) >= (isSwept ? LEAST_FREQUENCY_IN_REWRITES : LEAST_FREQUENCY)
  );
}

/** A word that only goes with the sentences around it, or a word as small as "the", is nothing that people avoid. */
function isSweptAlong({ habit, shown }: Tally): boolean {
  if (habit.kind !== "drop" || !/^\p{L}+$/u.test(habit.phrase)) return false;
  const isSmall = /^\p{Ll}{1,3}$/u.test(habit.phrase);
  return (
    shown.filter(({ clean, position }) => !clean && (isSmall || position === "sentence")).length * 2 > shown.length
  );
}

/**
 * A phrase is no habit of its own where it is the addressee's name, which several mails may share, or where a greeting,
 * sign-off or exclamation habit says the same and has its own test.
 */
function isSpokenFor({ habit, shown }: Tally): boolean {
  if (habit.kind !== "replace" && habit.kind !== "drop" && habit.kind !== "add") return false;
  if (["drop:!", "replace:!>."].includes(keyOf(habit))) return true;
  return shown.every(({ pair: { draft, final }, removed, added }) => {
    const swapsFormula = removed.some((span) => isFormula(draft, span)) && added.some((span) => isFormula(final, span));
    return (
      swapsFormula ||
      removed.some((span) => touchesAddressee(draft, span)) ||
      added.some((span) => touchesAddressee(final, span))
    );
  });
}

/** A known habit as it shows in these edits, if it shows at all. Nothing is asked of chance. */
export function measure(habit: Habit, examples: Example[], language: string): Finding | undefined {
  const counted = tally(habit, examples.map(toPair));
  return counted.shown.length > 0 ? toFinding(counted, language) : undefined;
}

function toFinding(counted: Tally, language: string): MinedFinding {
  const { habit, offered, shown } = counted;
  return {
    key: keyOf(habit),
    found_by: "miner",
    basis: "quoted",
    ...describe(counted, language),
    applies: offered.length,
    followed: shown.length,
    occasion_ids: offered.map(({ pair }) => pair.id),
    draft_ids: shown.map(({ pair }) => pair.id),
    edits: shown.map(({ pair, edit }) => ({ draft_id: pair.id, ...edit })),
    habit,
  };
}
