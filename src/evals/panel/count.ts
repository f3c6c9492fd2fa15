import { type Random, shuffled } from "../../lib/stats/random.ts";
import type { Candidate, Lineup, Vote } from "./ballot.ts";

export type Ballot<Name extends string = string> = { judge: number; order: Name[] } & (
  | Vote<Name>
  | { dropped: string }
);

/** `first`: the first judge that counts decides. `majority`: more than half of all judges must agree. */
export type CountingRule = "first" | "majority";

export type Verdict<Name extends string> =
  { verdict: "decided"; winner: Name } | { verdict: "undecided" | "too_few_ballots" };

/** Without A and B, which suggest a rank, and I and O, which look like digits. */
const LABELS = [..."CDEFGHJKLMNPQRSTUVWXYZ"];

/**
 * One judge's lineups, in which each candidate stands once in each place. A label stays with its place, so a taste
 * for a letter cancels out as a taste for a place does.
 */
export function rotationsOf<Name extends string>(candidates: Candidate<Name>[], random: Random): Lineup<Name>[] {
  const order = shuffled(candidates, random);
  const labels = shuffled(LABELS, random);
  return order.map((_, start) =>
    [...order.slice(start), ...order.slice(0, start)].map((candidate, place) => ({
      ...candidate,
      label: labels[place] as string,
    })),
  );
}

export function isValid<Name extends string>(ballot: Ballot<Name>): ballot is Ballot<Name> & Vote<Name> {
  return "winner" in ballot;
}

/** The name that more than half of the entries hold. An empty entry counts against every name. */
function majorityOf<Name>(names: (Name | null)[]): Name | null {
  return (
    names.find((name) => name !== null && names.filter((other) => other === name).length * 2 > names.length) ?? null
  );
}

/** What each judge picked, or null for one that does not count. */
export function picksOf<Name extends string>(ballots: Ballot<Name>[]): (Name | null)[] {
  return [...Map.groupBy(ballots, ({ judge }) => judge).values()].map((own) =>
    majorityOf(own.map((ballot) => (isValid(ballot) ? ballot.winner : null))),
  );
}

/** A tie says something only if most ballots were valid. Otherwise it is missing data. */
export function countBallots<Name extends string>(ballots: Ballot<Name>[], rule: CountingRule): Verdict<Name> {
  const picks = picksOf(ballots);
  const winner = rule === "first" ? picks.find((pick) => pick !== null) : majorityOf(picks);
  if (winner) return { verdict: "decided", winner };
  return { verdict: ballots.filter(isValid).length * 2 > ballots.length ? "undecided" : "too_few_ballots" };
}
