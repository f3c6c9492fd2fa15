// Picks the finals that show a team's style best, and takes the people out of them.

import { mean, median } from "../../../lib/stats/summary.ts";
import { maskContacts } from "../../../lib/text/mask.ts";
import { payloadRisks } from "../../../skills/gate.ts";
import { isPromptInjection } from "../../../skills/risks/injection.ts";
import type { Example } from "../finding.ts";
import type { Habit } from "../miner/habit.ts";
import { breaks } from "../miner/observe.ts";
import type { Side } from "../miner/outline.ts";
import { toPair } from "../miner/pair.ts";
import { isGrammar, keysOf, stemOf } from "../miner/tokens.ts";
import { MOST, maskReader, type NameMasker, nameMaskerFor } from "./names.ts";

export interface ChosenExample {
  draft_id: string;
  text: string;
}

const MOST_EXAMPLES = 3;
const RECENT = 40;
const LONGEST_EXAMPLE = 1500;
const LOWEST_RATING = 3;
/** Two finals that share more of their words than this are one example. */
const TOO_ALIKE = 0.6;
/** Looks like a figure, and says "always". */
const AROUND_THE_CLOCK = /^24[/x-]7(?:[/x-]365)?$/;
const FIGURE =
  /(?<![\p{L}\p{N}])[\p{Sc}#]?[\p{LC}-]*\p{Nd}(?:[\p{LC}\p{Nd}%]|[.,:/-](?=[\p{LC}\p{Nd}]))*(?![.)] (?<=^\s*\d+. ))/gmu;

/**
 * Up to three recent finals that keep the team's habits, use its usual words, have its usual length and differ from
 * each other. Rare words are most often one reader's details, so finals with few of them go first.
 */
export function chooseExamples(all: Example[], habits: Habit[], skill: string): ChosenExample[] {
  const recent = all.slice(-RECENT).map((example) => ({ example, side: toPair(example).outline.final }));
  const finals = recent.map(({ example }) => example.final);
  const wordsOf = ({ sentences }: Side): Set<string> =>
    new Set(
      sentences.flatMap(({ phrase }) =>
        keysOf(phrase)
          .filter((key) => !isGrammar(key))
          .map(stemOf),
      ),
    );
  // A text that was sent several times does not make its words usual.
  const distinct = new Map(recent.map(({ side }) => [bodyOf(side), side]));
  const holders = Map.groupBy(
    [...distinct.values()].flatMap((side) => [...wordsOf(side)]),
    (word) => word,
  );
  const usualLength = median(finals.map(({ length }) => length));
  const sides = recent.map(({ side }) => side);
  const people = sides.flatMap((side) => [
    side.greeting?.name ?? "",
    isShared(sides, side, "name") ? "" : (side.sign_off?.name ?? ""),
  ]);
  const names = nameMaskerFor(
    recent.map(({ example }) => example),
    people,
    skill,
  );

  const candidates = recent.flatMap(({ example, side }) => {
    const { final, rating } = example;
    const words = wordsOf(side);
    if (words.size === 0 || final.length > LONGEST_EXAMPLE || (rating ?? LOWEST_RATING) < LOWEST_RATING) return [];
    const text = masked(example, side, sides, names);
    const isUsable =
      payloadRisks(text).length === 0 && !isPromptInjection(text) && !habits.some((habit) => breaks(habit, final));
    const commonShare = mean([...words].map((word) => Number((holders.get(word)?.length ?? 0) > 1)));
    const blanks = (text.match(/\[/g)?.length ?? 0) / words.size;
    const score = 2 * commonShare - Math.abs(Math.log(final.length / usualLength)) - 2 * blanks;
    const isOdd = names.hasOddWord(withoutDetails(bodyOf(side)));
    return isUsable ? [{ draft_id: example.id, text, words, score, isOdd }] : [];
  });

  // Fewer examples are better than one with a word that may be a password or a diagnosis.
  const plain = candidates.filter(({ isOdd }) => !isOdd);
  const chosen: typeof candidates = [];
  const likeness = ({ words }: (typeof candidates)[number]): number =>
    Math.max(
      0,
      ...chosen.map((other) => words.intersection(other.words).size / Math.min(words.size, other.words.size)),
    );
  while (chosen.length < MOST_EXAMPLES) {
    const [best] = (plain.length > 0 ? plain : candidates)
      .filter((one) => likeness(one) < TOO_ALIKE)
      .sort((a, b) => b.score - likeness(b) - (a.score - likeness(a)));
    if (!best) break;
    chosen.push(best);
  }
  return chosen.map(({ draft_id, text }) => ({ draft_id, text }));
}

function bodyOf({ text, greeting, sign_off }: Side): string {
  return text.slice(greeting?.span[1], sign_off?.span[0]);
}

function withoutDetails(text: string): string {
  return maskContacts(text).replace(FIGURE, (figure) => (AROUND_THE_CLOCK.test(figure) ? figure : "[number]"));
}

/** Whether most finals have this part of a final's sign-off. */
function isShared(sides: Side[], own: Side, part: "formula" | "name"): boolean {
  return sides.filter(({ sign_off }) => sign_off?.[part] === own.sign_off?.[part]).length >= sides.length * MOST;
}

/** A final with its names, figures and contact details replaced. */
function masked(example: Example, side: Side, sides: Side[], names: NameMasker): string {
  const { greeting, sign_off } = side;
  const reader = greeting?.name ?? "";
  const opening = greeting?.text.replace(reader, maskReader) ?? "";
  const body = names.mask(withoutDetails(bodyOf(side)), example, reader);
  // Writers who sign off in their own ways would each be shown another's.
  const closing =
    !sign_off || !isShared(sides, side, "formula")
      ? ""
      : isShared(sides, side, "name")
        ? maskContacts(sign_off.text)
        : sign_off.text.replace(sign_off.name, "[your name]");
  return `${opening}${body}${closing}`.trim();
}
