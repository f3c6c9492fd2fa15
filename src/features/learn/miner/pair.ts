import type { Gap } from "../../../lib/diff/align.ts";
import type { Example } from "../finding.ts";
import { compareOutlines, type Outline } from "./outline.ts";
import { findChanges } from "./token-diff.ts";
import { phraseAt, type Tokens } from "./tokens.ts";

/** Works a value out once for each object, and forgets it with the object. */
export function memo<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const values = new WeakMap<Key, Value>();
  return (key) => {
    const known = values.get(key);
    if (known !== undefined) return known;
    const value = compute(key);
    values.set(key, value);
    return value;
  };
}

export interface Change extends Gap {
  /** The phrases on each side, either of which may be empty. */
  before: string;
  after: string;
}

/**
 * An example, compared at two levels. `outline` has its frame and the sentences that were cut or added. The tokens and
 * their changes cover only the sentences that both texts have, so nothing that went with a sentence passes for a habit.
 */
export interface Pair {
  id: string;
  outline: Outline;
  draft: Tokens;
  final: Tokens;
  changes: Change[];
  /** For each token of the draft and of the final, the change that it is part of. */
  removedBy: (Change | undefined)[];
  addedBy: (Change | undefined)[];
}

export const toPair = memo((example: Example): Pair => {
  const { outline, shared } = compareOutlines(example.draft, example.final);
  const [draft, final] = shared;
  const changes = findChanges(draft, final).map((gap) => toChange({ draft, final }, gap));
  const removedBy = new Array<Change | undefined>(draft.keys.length).fill(undefined);
  const addedBy = new Array<Change | undefined>(final.keys.length).fill(undefined);
  for (const change of changes) {
    removedBy.fill(change, change.from, change.to);
    addedBy.fill(change, change.newFrom, change.newTo);
  }
  return { id: example.id, outline, draft, final, changes, removedBy, addedBy };
});

export function toChange({ draft, final }: Pick<Pair, "draft" | "final">, { from, to, newFrom, newTo }: Gap): Change {
  return { from, to, newFrom, newTo, before: phraseAt(draft, from, to), after: phraseAt(final, newFrom, newTo) };
}

/** Where each different token stands. */
export const positionsIn = memo(
  ({ keys }: Tokens): Map<string, number[]> => Map.groupBy(keys.keys(), (i) => keys[i] as string),
);

/** How many of the drafts hold each token. */
export const holdersIn = memo((pairs: Pair[]): Map<string, number> => {
  const holders = new Map<string, number>();
  for (const { draft } of pairs)
    for (const key of positionsIn(draft).keys()) holders.set(key, (holders.get(key) ?? 0) + 1);
  return holders;
});

/** Where a phrase starts in a text, without overlaps. */
export function occurrences(tokens: Tokens, keys: string[]): number[] {
  const positions = positionsIn(tokens);
  let rarest: number[] | undefined;
  let offset = 0;
  for (let index = 0; index < keys.length; index++) {
    const found = positions.get(keys[index] as string);
    if (!found) return [];
    if (!rarest || found.length < rarest.length) {
      rarest = found;
      offset = index;
    }
  }
  if (!rarest || keys.length < 2) return rarest ?? [];
  const starts: number[] = [];
  let free = 0;
  for (const at of rarest) {
    const start = at - offset;
    if (start < free || !keys.every((key, k) => tokens.keys[start + k] === key)) continue;
    starts.push(start);
    free = start + keys.length;
  }
  return starts;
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

export function pairsIn(group: { pair: Pair }[]): number {
  return new Set(group.map(({ pair }) => pair)).size;
}
