import { MIN_OCCURRENCES } from "../../finding.ts";
import { followed, type Habit, type HabitOf, ignored, OTHER_FORMULA, type Sighting } from "../habit.ts";
import { type Pair, repeated } from "../pair.ts";
import { frameOf } from "./frame.ts";

/** Each greeting and sign-off that people change to: from whatever was there, and from one formula in particular. */
export function proposeFormulas(pairs: Pair[]): Habit[] {
  return repeated(pairs, MIN_OCCURRENCES, (pair) =>
    (["greeting", "sign_off"] as const).flatMap((kind) => {
      const from = frameOf(pair.draft)[kind]?.formula ?? "";
      const to = frameOf(pair.final)[kind]?.formula ?? "";
      const habits: Habit[] =
        from === to
          ? []
          : [
              { kind, to },
              { kind, from, to },
            ];
      return habits.map((habit): [string, Habit] => [JSON.stringify(habit), habit]);
    }),
  ).map(([habit]) => habit as Habit);
}

export function sightFormula(
  habit: HabitOf<"greeting" | "sign_off">,
  { draft, final, removedBy }: Pair,
): Sighting | undefined {
  const [was, is] = [frameOf(draft)[habit.kind], frameOf(final)[habit.kind]];
  const [from, to] = [was?.formula ?? "", is?.formula ?? ""];
  if (habit.from === undefined ? from === habit.to : from !== habit.from) return undefined;
  if (habit.to === OTHER_FORMULA ? to === from : to !== habit.to) return ignored();
  const change = was && removedBy[draft.starts.indexOf(was.span[0])];
  // Other words in just its place are a formula that is not on the list.
  if (!is && change?.before === from && change.after !== "") return ignored();
  // A new sign-off does not explain a new name below it.
  const extent = was && is && habit.kind === "sign_off" ? "span" : "whole";
  return followed({
    clean: is !== undefined || change?.after === "",
    removed: was ? [was[extent]] : [],
    added: is ? [is[extent]] : [],
    edit: { before: was ? draft.text.slice(...was.span) : "", after: is ? final.text.slice(...is.span) : "" },
  });
}
