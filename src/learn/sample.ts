/** Analyze reaches back past its window until it has this many finals. */
export const WANTED_FINALS = 30;
const MAX_FINALS = 200;
const MAX_CHARACTERS = 2_000_000;

export interface Candidate {
  id: string;
  author: string | null;
  finalized_at: string;
  length: number;
}

/** The finals to analyse, oldest first: all candidates, or past the bounds a random part of them. */
export function sample(candidates: Candidate[]): string[] {
  const all = [...new Map(candidates.map((candidate) => [candidate.id, candidate])).values()];
  // Ids are hashed so that the choice repeats, and follows no rhythm in the data.
  const shuffled = all.map((candidate) => ({ ...candidate, lot: lotOf(candidate.id) })).sort((a, b) => a.lot - b.lot);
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

function lotOf(id: string): number {
  let hash = 0;
  for (let index = 0; index < id.length; index++) {
    hash = Math.imul(hash ^ id.charCodeAt(index), 0x9e3779b1);
    hash ^= hash >>> 15;
  }
  return hash;
}
