// Finds and tests habits of changing a salutation, which here means either the greeting or the sign-off. A salutation's
// `wording` is its words apart from the name, `phrase` is those words in lower case, and `text` is all of it.

import { foldedWords } from "../../../../lib/text/phrases.ts";
import { MIN_OCCURRENCES } from "../../../../skills/gate.ts";
import {
  ANY_OTHER_PHRASE,
  followedMatch,
  type Habit,
  type HabitMatch,
  type HabitOf,
  notFollowedMatch,
} from "../habit.ts";
import type { Salutation } from "../message-parts.ts";
import { isUnmatched } from "../outline.ts";
import { type AlignedPair, groupsRecurringAcrossPairs } from "../pair.ts";

/** A sentence of up to this many words could be a salutation that the parser does not recognise. */
const MAX_SALUTATION_WORDS = 4;

const signatureOf = (salutation: Salutation | undefined): string => foldedWords(salutation?.name ?? "").join(" ");

/**
 * Up to three candidate habits for each salutation that people write in their finals: using it instead of any other
 * salutation, using it instead of one particular salutation and, for a sign-off, using it with a new signature.
 */
export function salutationCandidates(pairs: AlignedPair[]): Habit[] {
  return groupsRecurringAcrossPairs(pairs, MIN_OCCURRENCES, ({ outline: { draft, final } }) =>
    (["greeting", "sign_off"] as const).flatMap((kind) => {
      const [from, to] = [draft[kind]?.phrase ?? "", final[kind]?.phrase ?? ""];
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

/**
 * Tests whether the person made the habit's edit ("followed" the habit). Undefined if the habit does not apply to the
 * draft.
 */
export function matchSalutation(
  habit: HabitOf<"greeting" | "sign_off">,
  { outline }: AlignedPair,
): HabitMatch | undefined {
  const [before, after] = [outline.draft[habit.kind], outline.final[habit.kind]];
  const [from, to] = [before?.phrase ?? "", after?.phrase ?? ""];
  const isTargetSalutation = (salutation: Salutation | undefined): boolean =>
    (salutation?.phrase ?? "") === habit.to && (!habit.signature || signatureOf(salutation) === habit.signature);
  // A habit without `from` applies to every draft that does not already have the target salutation.
  if (habit.from === undefined ? isTargetSalutation(before) : from !== habit.from) return undefined;
  if (habit.to === ANY_OTHER_PHRASE ? to === from : !isTargetSalutation(after)) return notFollowedMatch();
  // If a short new sentence took the salutation's place, it is probably a salutation that the parser does not
  // recognise. So the edit does not count as removing the salutation.
  const firstOrLastSentence = outline.final.sentences.at(habit.kind === "greeting" ? 0 : -1);
  if (
    !after &&
    firstOrLastSentence &&
    isUnmatched(firstOrLastSentence) &&
    firstOrLastSentence.words <= MAX_SALUTATION_WORDS
  )
    return notFollowedMatch();
  const textOf = (salutation: Salutation | undefined): string =>
    (habit.signature ? salutation?.text : salutation?.wording) ?? "";
  return followedMatch({ isStandaloneEdit: true, edit: { before: textOf(before), after: textOf(after) } });
}
