// Describes the outcome of a match, for the dashboard and the command line. The descriptions are in the past tense,
// because a later match can replace the champion.

import { candidatesWereIdentical } from "../../../evals/ballot.ts";
import { pluralize } from "../../../lib/text/strings.ts";

/** What a job's result and a row of the match history have in common. `bouts` and `seated` are stored names. */
export interface MatchOutcome {
  kind: "challenge" | "initialisation";
  /**
   * In a challenge: `champion`, `challenger` or `undecided`. In an initialisation: `a` or `b` (the two outputs that it
   * compares), `improved` (a model's rewrite of the better one), or `champion` (the existing champion).
   */
  winner: string;
  /**
   * The panel's pairwise comparisons. In a challenge, all but the first involve a rewritten challenger. A comparison's
   * `winner` is null if the judges could not decide, or if the two outputs were identical.
   */
  bouts: { winner: string | null; ballots: unknown[] }[];
  /** False if an initialisation's best output did not become the champion. */
  seated?: boolean;
  /** The winner of the re-initialisation (an automatic initialisation) that preceded a challenge, if there was one. */
  reinitialisationWinner?: string;
}

/** Extracts the outcome from a `match` job's result. The result is a challenge's if it has `retries`. */
export function matchOutcomeOf(
  result: Pick<MatchOutcome, "winner" | "bouts" | "seated"> & { retries?: number; initialisation?: object | null },
): MatchOutcome {
  const { winner, bouts, seated, retries, initialisation } = result;
  const reinitialisationWinner =
    initialisation && "winner" in initialisation ? String(initialisation.winner) : undefined;
  return {
    kind: retries === undefined ? "initialisation" : "challenge",
    winner,
    bouts,
    seated,
    reinitialisationWinner,
  };
}

/** The outcome as a machine-readable code. */
export function matchOutcomeCode({
  kind,
  winner,
  bouts: comparisons,
  seated: championWasSet,
}: MatchOutcome): "undecided" | "champion_stays" | "new_champion" {
  const isUndecidedInitialisation =
    kind === "initialisation" && winner === "champion" && comparisons.at(-1)?.winner === null;
  if (winner === "undecided" || isUndecidedInitialisation) return "undecided";
  return winner === "champion" || championWasSet === false ? "champion_stays" : "new_champion";
}

function describeInitialisation({ winner, bouts: comparisons, seated: championWasSet }: MatchOutcome): string {
  if (winner === "champion") {
    const lastComparison = comparisons.at(-1);
    if (lastComparison?.winner !== null) return "No new output became champion";
    const cause = candidatesWereIdentical(lastComparison)
      ? "the best one was identical to the champion"
      : "the judges could not decide";
    return `No new output became champion, because ${cause}`;
  }
  if (championWasSet === false) return "No new output became champion";
  return winner === "improved"
    ? "A model's improved version of the better output became champion"
    : `Output ${winner.toUpperCase()} became champion`;
}

function describeChallenge({ winner, bouts: comparisons }: MatchOutcome): string {
  const rewritesPhrase = comparisons.length > 1 && pluralize(comparisons.length - 1, "rewrite");
  if (winner === "undecided") {
    return comparisons.every(candidatesWereIdentical)
      ? "The challenger was identical to the champion, so nothing changed"
      : "The judges could not decide, so the champion stayed";
  }
  if (winner === "champion")
    return `The champion won${rewritesPhrase ? `, even after ${rewritesPhrase} of the challenger by a model` : ""}`;
  return rewritesPhrase
    ? `The submitted text lost. After ${rewritesPhrase} by a model, the rewritten text won and became champion`
    : "The challenger won, and became champion";
}

export function describeMatch(outcome: MatchOutcome): string {
  if (outcome.kind === "initialisation") return `${describeInitialisation(outcome)}.`;
  const wasReplaced = outcome.reinitialisationWinner !== undefined && outcome.reinitialisationWinner !== "champion";
  const prefix = wasReplaced ? "A newly generated output replaced the old champion before this match. " : "";
  return `${prefix}${describeChallenge(outcome)}.`;
}
