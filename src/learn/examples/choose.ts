// Picks the finals that show a team's style best, and takes the people out of them.

import { steersModel } from "../../skills/risks/instructions.ts";
import { namesIn } from "../../skills/risks/names.ts";
import { payloadRisks } from "../../skills/risks/payload.ts";
import { fold, plainWords } from "../../skills/risks/phrases.ts";
import { mean, median } from "../../stats/summary.ts";
import { maskContacts } from "../../text/mask.ts";
import { literalPattern } from "../../text/regex.ts";
import type { Example } from "../finding.ts";
import type { Habit } from "../miner/habit.ts";
import { breaks } from "../miner/observe.ts";
import type { Side } from "../miner/outline.ts";
import { toPair } from "../miner/pair.ts";
import { isGrammar, keysOf, stemOf } from "../miner/tokens.ts";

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
/** A name in this many finals is a product's or a page's, unless it is a reader's or a writer's. */
const COMMON_NAME = 4;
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
  const holders = Map.groupBy(
    recent.flatMap(({ side }) => [...wordsOf(side)]),
    (word) => word,
  );
  const usualLength = median(finals.map(({ length }) => length));
  const mask = maskerFor(
    recent.map(({ side }) => side),
    skill,
  );

  const candidates = recent.flatMap(({ example, side }) => {
    const { final, rating } = example;
    const words = wordsOf(side);
    if (words.size === 0 || final.length > LONGEST_EXAMPLE || (rating ?? LOWEST_RATING) < LOWEST_RATING) return [];
    const text = mask(side);
    const isUsable =
      payloadRisks(text).length === 0 && !steersModel(text) && !habits.some((habit) => breaks(habit, final));
    const commonShare = mean([...words].map((word) => Number((holders.get(word)?.length ?? 0) > 1)));
    const blanks = (text.match(/\[/g)?.length ?? 0) / words.size;
    const score = commonShare - Math.abs(Math.log(final.length / usualLength)) - 2 * blanks;
    return isUsable ? [{ draft_id: example.id, text, words, score }] : [];
  });

  const chosen: typeof candidates = [];
  const likeness = ({ words }: (typeof candidates)[number]): number =>
    Math.max(
      0,
      ...chosen.map((other) => words.intersection(other.words).size / Math.min(words.size, other.words.size)),
    );
  while (chosen.length < MOST_EXAMPLES) {
    const [best] = candidates
      .filter((one) => likeness(one) < TOO_ALIKE)
      .sort((a, b) => b.score - likeness(b) - (a.score - likeness(a)));
    if (!best) break;
    chosen.push(best);
  }
  return chosen.map(({ draft_id, text }) => ({ draft_id, text }));
}

/** Gives a final with its names, figures and contact details replaced. */
function maskerFor(sides: Side[], skill: string): (side: Side) => string {
  const finals = sides.map(({ text }) => text);
  const isShared = (part: (side: Side) => string | undefined, own: Side): boolean =>
    sides.filter((side) => part(side) === part(own)).length >= sides.length * 0.7;
  const inSkill = new Set(plainWords(skill));
  const people = new Set(
    sides.flatMap((side) =>
      [side.greeting?.name, isShared(({ sign_off }) => sign_off?.name, side) ? "" : side.sign_off?.name].flatMap(
        (name) => plainWords(name ?? ""),
      ),
    ),
  );
  const isCommon = (name: string): boolean =>
    inSkill.has(name) ||
    (!people.has(name) && finals.filter((final) => fold(final).includes(name)).length >= COMMON_NAME);

  return (side) => {
    const { text, greeting, sign_off } = side;
    const reader = greeting?.name ?? "";
    const inBody = [
      ...namesIn(text.slice(greeting?.span[1], sign_off?.span[0]), finals).filter((name) => !isCommon(name)),
      ...(reader.match(/\p{Lu}\p{L}+|[가-힣]{2,}(?=\s?님)/gu) ?? []).map(fold),
    ];
    const names = new RegExp(`(?<!\\p{LC})(?:${inBody.map(literalPattern).join("|") || "(?!)"})(?!\\p{LC})`, "giu");
    const body = maskContacts(text.slice(greeting?.span[1], sign_off?.span[0]))
      .replace(names, (found) => (/^\p{Ll}/u.test(found) ? found : "[name]"))
      .replace(FIGURE, "[number]");
    const opening = greeting ? (reader ? greeting.text.replace(reader, "[name]") : greeting.text) : "";
    // Writers who sign off in their own ways would each be shown another's.
    const closing =
      !sign_off || !isShared((other) => other.sign_off?.formula, side)
        ? ""
        : isShared((other) => other.sign_off?.name, side)
          ? maskContacts(sign_off.text)
          : sign_off.text.replace(sign_off.name, "[your name]");
    return `${opening}${body}${closing}`.trim();
  };
}
