import { seededRandom, sortedBy } from "../../lib/stats/random.ts";

/** Analyze reaches back past its window until it has this many finals. */
const WANTED_FINALS = 30;
const MAX_FINALS = 200;
const MAX_CHARACTERS = 2_000_000;

/** An author or a situation with fewer finals than this is topped up to twice as many. */
const FEW_FINALS = 10;
const MAX_TOPPED_UP = 60;

export interface StoredFinal {
  id: string;
  author: string | null;
  context: Record<string, string> | null;
  finalized_at: string;
  length: number;
}

/**
 * The window's finals, and those of `newest` that it needs besides. A rare author or situation never has enough in
 * one window, so without older finals its habits would never be learned.
 */
export function reachBack(inWindow: StoredFinal[], newest: StoredFinal[]): StoredFinal[] {
  const chosen = new Map([...newest.slice(0, WANTED_FINALS), ...inWindow].map((final) => [final.id, final]));
  const groupsOf = ({ author, context }: StoredFinal): string[] => [
    ...(author ? [JSON.stringify([author])] : []),
    ...Object.entries(context ?? {}).map((tag) => JSON.stringify(tag)),
  ];
  const sizes = Map.groupBy([...chosen.values()].flatMap(groupsOf), (group) => group);
  const wanted = new Map(
    [...sizes].flatMap(([group, { length }]) => (length < FEW_FINALS ? [[group, 2 * FEW_FINALS - length]] : [])),
  );
  const older: StoredFinal[] = [];
  for (const final of newest) {
    const helped = chosen.has(final.id) ? [] : groupsOf(final).filter((group) => wanted.get(group));
    for (const group of helped) wanted.set(group, (wanted.get(group) ?? 0) - 1);
    if (helped.length > 0) older.push(final);
  }
  return [...chosen.values(), ...older.slice(0, MAX_TOPPED_UP)];
}

/** The finals to analyse, oldest first: all candidates, or past the bounds a random part of them. */
export function sample(all: StoredFinal[]): string[] {
  // Ids are hashed so that the choice repeats, and follows no rhythm in the data.
  const shuffled = sortedBy(all, ({ id }) => seededRandom(id)());
  // Authors take turns, so that a busy one cannot crowd the others out.
  const inTurns = [...Map.groupBy(shuffled, ({ author }) => author).values()]
    .flatMap((own) => own.map((candidate, turn) => ({ ...candidate, turn })))
    .sort((a, b) => a.turn - b.turn);
  let room = MAX_CHARACTERS;
  const chosen = inTurns.filter(({ length }) => {
    if (length > room) return false;
    room -= length;
    return true;
  });
  const kept = new Set(chosen.slice(0, MAX_FINALS).map(({ id }) => id));
  return all
    .filter(({ id }) => kept.has(id))
    .reverse()
    .sort((a, b) => a.finalized_at.localeCompare(b.finalized_at))
    .map(({ id }) => id);
}
