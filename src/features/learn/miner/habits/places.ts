import type { Gap } from "../../../../lib/diff/align.ts";
import type { Sighting } from "../habit.ts";
import { memo } from "../memo.ts";
import { type Change, occurrences, type Pair } from "../pair.ts";
import { isSentence, type Span, spanAt, type Tokens } from "../tokens.ts";

/** The places of a phrase, without those where it is already part of its replacement. */
export function standalone(tokens: Tokens, from: string[], to: string[]): number[] {
  const places = occurrences(tokens, from);
  if (places.length === 0 || to.length <= from.length) return places;
  const offsets = [...to.keys()].filter((offset) => from.every((key, k) => to[offset + k] === key));
  const inside = new Set(occurrences(tokens, to).flatMap((at) => offsets.map((offset) => at + offset)));
  return places.filter((at) => !inside.has(at));
}

/** For each place between two tokens of the draft, the change that only inserts there. */
const insertionsIn = memo(
  ({ changes }: Pair) =>
    new Map(changes.filter((change) => change.before === "").map((change) => [change.from, change])),
);

/** Tokens `from` up to `to` of the draft, widened to the ends of the changes in them, and what became of them. */
export function surroundingGap(pair: Pair, from: number, to: number): Gap | undefined {
  const inside = pair.removedBy.slice(from, to).filter((change) => change !== undefined);
  const insertions = insertionsIn(pair);
  const changes = [...inside];
  for (let at = from; at <= to; at++) {
    const insertion = insertions.get(at);
    const touchesPhrase = (at > from && at < to) || !pair.removedBy[at === from ? from : to - 1];
    if (insertion && touchesPhrase) changes.push(insertion);
  }
  changes.sort((a, b) => a.from - b.from);
  const [first, last] = [changes[0], changes.at(-1)];
  if (!first || !last) return undefined;
  const [lead, trail] = [Math.max(0, first.from - from), Math.max(0, to - last.to)];
  return { from: first.from - lead, to: last.to + trail, newFrom: first.newFrom - lead, newTo: last.newTo + trail };
}

/** The tokens of a phrase that changed. Those that only give it context are not the habit's to take. */
export function changedSpans(tokens: Tokens, changeOf: (Change | undefined)[], at: number, length: number): Span[] {
  return changeOf.slice(at, at + length).flatMap((change, k) => (change ? [spanAt(tokens, at + k, at + k + 1)] : []));
}

export function changesAt(changeOf: (Change | undefined)[], places: number[], length: number): Change[] {
  return [...new Set(places.flatMap((at) => changeOf.slice(at, at + length)))].filter((change) => change !== undefined);
}

export function positionOf(tokens: Tokens, at: number, length: number): Sighting["position"] {
  if (isSentence(tokens, at, at + length)) return "sentence";
  return tokens.opens[at] ? "opening" : undefined;
}
