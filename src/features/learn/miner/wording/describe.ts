import { median } from "../../../../lib/stats/summary.ts";
import type { Edit } from "../../../../skills/gate.ts";
import type { Finding } from "../../finding.ts";
import { categoryOf } from "../classify.ts";
import type { HabitOf } from "../habit.ts";
import { sizesOf } from "../habits/length.ts";
import { wordsFor } from "../habits/sentences.ts";
import { isMostly, type Seen, type Tally } from "../observe.ts";
import { isMark, keysOf } from "../tokens.ts";
import { english } from "./english.ts";
import { korean } from "./korean.ts";
import type { Phrasebook, Wording } from "./phrasebook.ts";

const SWAPS_SHOWN = 4;

type Description = Pick<Finding, "name" | "change" | "reason" | "rule" | "second_wording" | "category">;

export function phrasebookFor(language: string): Phrasebook {
  return language.toLowerCase().startsWith("ko") ? korean : english;
}

export function describe(tally: Tally, language: string): Description {
  const [name, change, reason, rule, second_wording] = word(tally, phrasebookFor(language));
  return { name, change, reason, rule, second_wording, category: categoryOf(tally) };
}

function word({ habit, shown }: Tally, book: Phrasebook): Wording {
  const { before, after } = typicalEdit(shown);
  const isMarks = (phrase: string): boolean => keysOf(phrase).every(isMark);
  const mark = (key: string, text: string): string => book.marks[text] ?? book.marks[key] ?? quote(text);
  const mostly = (holds: (seen: Seen) => boolean): boolean => isMostly({ shown }, holds);
  switch (habit.kind) {
    case "first_line":
      return book.firstLine;
    case "cut": {
      if (habit.by === "type") return book.cutType[habit.value];
      const words = quote(commonest(shown.map(({ edit }) => wordsFor(habit, edit.before || edit.after))));
      if (habit.undone) return book.addOpening(words);
      if (habit.by === "section") return book.cutSection(words);
      if (habit.by === "mention") return book.cutMention(words);
      return habit.value.endsWith(":") ? book.cutLabel(words) : book.cutOpening(words);
    }
    case "rewrite":
      return book.replace(quote(before), quote(after));
    case "register": {
      const swaps = habit.swaps.filter(([, to]) => to !== "").slice(0, SWAPS_SHOWN);
      return book.register(swaps.map(([from, to]) => [quote(from), quote(to)]));
    }
    case "spelling":
      return book.spelling(habit.to, quote(after), quote(before));
    case "imperative":
      return book.imperative(quote(after), quote(before), /^\p{Ll}/u.test(after) && /^\p{Lu}/u.test(before));
    case "replace":
      if (isMarks(habit.from)) return book.replaceMark(mark(habit.from, before), mark(habit.to, after));
      return book.replace(quote(before), quote(after));
    case "drop":
      if (isMarks(habit.phrase)) return book.avoidMark(mark(habit.phrase, before));
      return mostly(({ clean }) => clean) ? book.drop(quote(before)) : book.avoid(quote(before));
    case "add":
      return book.add(quote(after));
    case "ending":
      if (habit.to === "") return book.dropEnding(quote(`-${habit.from}`), quote(after), quote(before));
      return book.ending(quote(`-${habit.from}`), quote(`-${habit.to}`), quote(after), quote(before));
    case "feature":
      return wordFeature(habit, book);
    case "greeting":
    case "sign_off": {
      if (habit.signature)
        return book.signature(
          commonest(shown.map(({ edit }) => edit.after))
            .split(/\n+/)
            .map(quote),
        );
      const named = mostly(({ pair }) => /\p{Lu}/u.test(pair.outline.final[habit.kind]?.name ?? ""));
      return book[habit.kind](after && quote(after), habit.from && before ? quote(before) : "", named);
    }
    case "length":
      return wordLength(habit, shown, book);
  }
}

function wordLength(habit: HabitOf<"length">, shown: Seen[], book: Phrasebook): Wording {
  const { of, direction } = habit;
  const sizes = shown.map(({ pair }) => sizesOf(habit, pair)).map(([was, is]) => ({ was, is }));
  if (of === "sentences")
    return book.sentences[direction](Math.round(median(sizes.map(({ is }) => is.words / is.sentences))));
  const change = Math.abs(median(sizes.map(({ was, is }) => is.words / was.words)) - 1);
  const percent = Math.round(change * 10) * 10;
  return book.text[direction](direction === "shorter" ? Math.min(90, percent) : percent);
}

function wordFeature({ from, to, thinned }: HabitOf<"feature">, book: Phrasebook): Wording {
  if (from && to) {
    const [was] = book.alternatives[from as keyof Phrasebook["alternatives"]];
    return book.switched(was, ...book.alternatives[to as keyof Phrasebook["alternatives"]]);
  }
  const [name, without, within, fewer = without] = book.features[(from ?? to) as keyof Phrasebook["features"]];
  if (to) return book.brought(name, within);
  return thinned ? book.thinned(name, fewer) : book.removed(name, without);
}

/** The commonest spelling, taken from inside a sentence if there is one, where a capital is the word's own. */
function typicalEdit(shown: Seen[]): Edit {
  const inner = shown.filter(({ position }) => position === undefined);
  return commonest(inner.length > 0 ? inner : shown, ({ edit }) => `${edit.before}\n${edit.after}`).edit;
}

function commonest<Item>(items: Item[], keyOf: (item: Item) => unknown = (item) => item): Item {
  return [...Map.groupBy(items, keyOf).values()].reduce((a, b) => (b.length > a.length ? b : a))[0] as Item;
}

/** One line in straight double quotes, without the emoji and Markdown that stood between the words. */
export function quote(text: string): string {
  return `"${text
    .replace(/[*\p{Extended_Pictographic}]/gu, "")
    .replace(/\s+/g, " ")
    .trim()
    .replaceAll('"', "'")}"`;
}
