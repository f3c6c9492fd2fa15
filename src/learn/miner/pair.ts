import type { Gap } from "../../text/align.ts";
import type { Example } from "../finding.ts";
import { findChanges } from "./changes.ts";
import { memo } from "./memo.ts";
import { phraseAt, type Tokens, tokenize } from "./tokens.ts";

export interface Change extends Gap {
  /** The phrases on each side, either of which may be empty. */
  before: string;
  after: string;
}

/** An example with its texts cut into tokens and compared. */
export interface Pair {
  id: string;
  draft: Tokens;
  final: Tokens;
  changes: Change[];
  /** For each token of the draft and of the final, the change that it is part of. */
  removedBy: (Change | undefined)[];
  addedBy: (Change | undefined)[];
}

export const toPair = memo((example: Example): Pair => {
  const draft = tokenize(example.draft);
  const final = example.final === example.draft ? draft : tokenize(example.final);
  const changes = findChanges(draft, final).map((gap) => toChange({ draft, final }, gap));
  const removedBy = new Array<Change | undefined>(draft.keys.length).fill(undefined);
  const addedBy = new Array<Change | undefined>(final.keys.length).fill(undefined);
  for (const change of changes) {
    removedBy.fill(change, change.from, change.to);
    addedBy.fill(change, change.newFrom, change.newTo);
  }
  return { id: example.id, draft, final, changes, removedBy, addedBy };
});

export function toChange({ draft, final }: Pick<Pair, "draft" | "final">, { from, to, newFrom, newTo }: Gap): Change {
  return { from, to, newFrom, newTo, before: phraseAt(draft, from, to), after: phraseAt(final, newFrom, newTo) };
}

/** Where each different token stands. */
export const positionsIn = memo(
  ({ keys }: Tokens): Map<string, number[]> => Map.groupBy(keys.keys(), (i) => keys[i] as string),
);

/** Where a phrase starts in a text. */
export function occurrences(tokens: Tokens, keys: string[]): number[] {
  const positions = positionsIn(tokens);
  let rarest: number[] | undefined;
  let offset = 0;
  for (const [index, key] of keys.entries()) {
    const found = positions.get(key);
    if (!found) return [];
    if (!rarest || found.length < rarest.length) [rarest, offset] = [found, index];
  }
  if (keys.length < 2) return rarest ?? [];
  return (rarest ?? []).map((at) => at - offset).filter((at) => keys.every((key, k) => tokens.keys[at + k] === key));
}

/** Groups what the pairs yield by name, and keeps the groups that come from enough different pairs. */
export function repeated<Item>(pairs: Pair[], least: number, itemsOf: (pair: Pair) => [string, Item][]): Item[][] {
  const groups = new Map<string, { items: Item[]; pairs: number; last?: Pair }>();
  for (const pair of pairs) {
    for (const [name, item] of itemsOf(pair)) {
      const group = groups.get(name) ?? { items: [], pairs: 0 };
      groups.set(name, group);
      group.items.push(item);
      if (group.last !== pair) group.pairs++;
      group.last = pair;
    }
  }
  return [...groups.values()].filter((group) => group.pairs >= least).map((group) => group.items);
}
