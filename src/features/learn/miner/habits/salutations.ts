import { foldedWords } from "../../../../lib/text/phrases.ts";
import { MIN_OCCURRENCES } from "../../finding.ts";
import { followed, type Habit, type HabitOf, ignored, OTHER_FORMULA, type Sighting } from "../habit.ts";
import type { Part } from "../message-parts.ts";
import { isUnmatched } from "../outline.ts";
import { type Pair, repeated } from "../pair.ts";

const LONGEST_FORMULA = 4;

const signatureOf = (part: Part | undefined): string => foldedWords(part?.name ?? "").join(" ");

/**
 * Each greeting and sign-off that people change to: from whatever was there, from one formula in particular, and as a
 * whole block where they also change the signature.
 */
export function proposeFormulas(pairs: Pair[]): Habit[] {
  return repeated(pairs, MIN_OCCURRENCES, ({ outline: { draft, final } }) =>
    (["greeting", "sign_off"] as const).flatMap((kind) => {
      const [from, to] = [draft[kind]?.formula ?? "", final[kind]?.formula ?? ""];
      const signature = kind === "sign_off" ? signatureOf(final[kind]) : "";
      const habits: Habit[] = [
        ...(from === to
          ? []
          : [
              { kind, to },
              { kind, from, to },
            ]),
        ...(signature && signature !== signatureOf(draft[kind]) ? [{ kind, to, signature }] : []),
      ];
      return habits.map((habit): [string, Habit] => [JSON.stringify(habit), habit]);
    }),
  ).map(([habit]) => habit as Habit);
}

export function sightFormula(habit: HabitOf<"greeting" | "sign_off">, { outline }: Pair): Sighting | undefined {
  const [was, is] = [outline.draft[habit.kind], outline.final[habit.kind]];
  const [from, to] = [was?.formula ?? "", is?.formula ?? ""];
  const isWanted = (part: Part | undefined): boolean =>
    (part?.formula ?? "") === habit.to && (!habit.signature || signatureOf(part) === habit.signature);
  if (habit.from === undefined ? isWanted(was) : from !== habit.from) return undefined;
  if (habit.to === OTHER_FORMULA ? to === from : !isWanted(is)) return ignored();
  // A few new words in its place are a formula that is not on the list.
  const edge = outline.final.sentences.at(habit.kind === "greeting" ? 0 : -1);
  if (!is && edge && isUnmatched(edge) && edge.words <= LONGEST_FORMULA) return ignored();
  const shown = (part: Part | undefined): string => (habit.signature ? part?.text : part?.wording) ?? "";
  return followed({ clean: true, edit: { before: shown(was), after: shown(is) } });
}
