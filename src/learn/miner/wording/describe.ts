import type { Edit } from "../../../skills/gate.ts";
import { median } from "../../../stats/summary.ts";
import type { Finding } from "../../finding.ts";
import type { HabitOf } from "../habit.ts";
import { frameOf } from "../habits/frame.ts";
import { sizeOf } from "../habits/length.ts";
import type { Seen, Tally } from "../observe.ts";
import { isMark, keysOf } from "../tokens.ts";
import { categoryOf } from "./category.ts";
import { english } from "./english.ts";
import { korean } from "./korean.ts";
import type { Phrasebook, Wording } from "./phrasebook.ts";

type Description = Pick<Finding, "name" | "change" | "reason" | "rule" | "category">;

export function describe(tally: Tally, language: string): Description {
  const [name, change, reason, rule] = word(tally, language.toLowerCase().startsWith("ko") ? korean : english);
  return { name, change, reason, rule, category: categoryOf(tally) };
}

function word({ habit, shown }: Tally, book: Phrasebook): Wording {
  const { before, after } = typicalEdit(shown);
  const isMarks = (phrase: string): boolean => keysOf(phrase).every(isMark);
  const mark = (key: string, text: string): string => book.marks[text] ?? book.marks[key] ?? quote(text);
  const mostly = (holds: (seen: Seen) => boolean): boolean => shown.filter(holds).length * 2 > shown.length;
  switch (habit.kind) {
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
      const named = mostly(({ pair: { final } }) => {
        const greeting = frameOf(final).greeting;
        return greeting !== undefined && /\p{Lu}/u.test(final.text.slice(greeting.span[1], greeting.whole[1]));
      });
      const replaced = new Set(shown.map(({ edit }) => edit.before.toLowerCase()));
      const isParticular = habit.from !== undefined || (habit.to !== "" && replaced.size === 1);
      return book[habit.kind](after && quote(after), isParticular && before ? quote(before) : "", named);
    }
    case "length":
      return wordLength(habit, shown, book);
  }
}

function wordLength({ of, direction }: HabitOf<"length">, shown: Seen[], book: Phrasebook): Wording {
  const sizes = shown.map(({ pair }) => ({ was: sizeOf(pair.draft), is: sizeOf(pair.final) }));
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
  const groups = Map.groupBy(inner.length > 0 ? inner : shown, ({ edit }) => `${edit.before}\n${edit.after}`);
  return ([...groups.values()].reduce((a, b) => (b.length > a.length ? b : a))[0] as Seen).edit;
}

/** One line in straight double quotes, without the emoji and Markdown that stood between the words. */
function quote(text: string): string {
  return `"${text
    .replace(/[*\p{Extended_Pictographic}]/gu, "")
    .replace(/\s+/g, " ")
    .replaceAll('"', "'")}"`;
}
