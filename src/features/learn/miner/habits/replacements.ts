import { MIN_OCCURRENCES } from "../../finding.ts";
import type { Habit } from "../habit.ts";
import { frequencyOf, tally } from "../observe.ts";
import { type Change, type Pair, repeated, toChange } from "../pair.ts";
import { isMark, isParticle, isWord, keysOf } from "../tokens.ts";
import { LONGEST_PHRASE } from "./runs.ts";

import { pairsIn, shortlist } from "./shortlist.ts";

interface Made {
  pair: Pair;
  change: Change;
}

/** A neighbouring word belongs to a habit only if nearly every instance has it, so that none is picked for its luck. */
const SHARED = 0.8;
/** How much more often a habit must hold with a neighbouring word for that word to go into the rule. */
const WORTH_A_WORD = 0.2;
const MOST_JOINED = 6;

/** Changes that repeat, each with as much of its context as it needs: "30 days" for "30", "in order to" for "in order". */
export function proposeReplacements(pairs: Pair[]): Habit[] {
  const groups = repeated(pairs, MIN_OCCURRENCES, (pair) =>
    [...pair.changes, ...joinedChanges(pair)]
      .filter((change) => Math.max(change.to - change.from, change.newTo - change.newFrom) <= LONGEST_PHRASE)
      .map((change): [string, Made] => [`${change.before}\n${change.after}`, { pair, change }]),
  );
  const candidates = groups.map((group) => ({ group, phrase: group[0]?.change.before ?? "", support: pairsIn(group) }));
  return shortlist(candidates, pairs).flatMap(({ group }) => {
    const { before, after } = (group[0] as Made).change;
    if (before === after || isParticle(before.split(" ")[0] as string)) return [];
    const isPunctuation = [before, after].flatMap(keysOf).every(isMark);
    const [left, right] = isPunctuation ? [] : [neighbour(group, -1), neighbour(group, 1)];
    const within = (lead = "", trail = ""): Habit => {
      const [from = "", to = ""] = [before, after].map((phrase) => [lead, phrase, trail].filter(Boolean).join(" "));
      return to === "" ? { kind: "drop", phrase: from } : { kind: "replace", from, to };
    };
    const wider = [right && within("", right), left && within(left), left && right && within(left, right)];
    const choices = wider.filter((habit) => typeof habit === "object");
    if (before === "") return isFixedInsertion(after) ? bestOf(choices, pairs) : [];
    const isFigure = /^\d\S*$/.test(before);
    const endsOpen = after === "" && keysOf(before).length === 2 && (right === "to" || right === "of");
    if (endsOpen) return [within("", right)];
    if (isFigure && /^(?:business|working|calendar)$/.test(right ?? ""))
      return [within("", `${right} ${neighbour(group, 2) ?? ""}`.trim())];
    return bestOf(isFigure && choices.length > 0 ? choices : [within(), ...choices], pairs);
  });
}

/** A word or two slipped in beside a certain word, such as "not". More than that is an addition. */
const isFixedInsertion = (after: string): boolean => keysOf(after).length <= 2;

function bestOf(choices: Habit[], pairs: Pair[]): Habit[] {
  if (choices.length < 2) return choices;
  const frequencies = choices.map((habit) => frequencyOf(tally(habit, pairs)));
  const best = Math.max(...frequencies);
  return choices.filter((_, index) => (frequencies[index] as number) >= best - WORTH_A_WORD).slice(0, 1);
}

/** The kept word that nearly always stands so many places from a change, within its sentence. */
function neighbour(group: Made[], side: -1 | 1 | 2): string | undefined {
  const words = group.map(({ pair: { draft, removedBy }, change }) => {
    const at = side < 0 ? change.from - 1 : change.to + side - 1;
    const key = draft.keys[at] ?? "";
    return isWord(key) && !removedBy[at] && !draft.opens[side < 0 ? change.from : at] ? key : undefined;
  });
  return [...Map.groupBy(words, (word) => word)].find(([, same]) => same.length >= SHARED * group.length)?.[0];
}

/** Changes a word or two apart may be one: "make use of" for "use", "thank you for reaching out" for "thanks for writing". */
function joinedChanges(pair: Pair): Change[] {
  const isOneForOne = (change: Change): boolean => change.to - change.from === 1 && change.newTo - change.newFrom === 1;
  const isWorded = ({ before, after }: Change): boolean => !isMark(before || after);
  const joined: Change[] = [];
  pair.changes.forEach((first, index) => {
    let previous = first;
    for (const next of pair.changes.slice(index + 1, index + MOST_JOINED)) {
      const isNear = next.from - previous.to <= 2 && !pair.draft.opens.slice(previous.to, next.from + 1).includes(true);
      if (!isNear || !isWorded(previous) || !isWorded(next) || (isOneForOne(previous) && isOneForOne(next))) break;
      joined.push(toChange(pair, { from: first.from, to: next.to, newFrom: first.newFrom, newTo: next.newTo }));
      previous = next;
    }
  });
  return joined;
}
