const WINS_TO_CONVERGE = 3;
const CHANGES_TO_OSCILLATE = 5;

export type Contender = "A" | "B" | "AB";
export type StopReason = "converged" | "oscillation" | "round_limit" | "budget" | "size_limit";

export interface Course {
  /** Rounds in a row that the text now in the lead has won, including the one in which it took the lead. */
  consecutive_wins: number;
  /** Since the last round that a text won while it led. */
  lead_changes: number;
}

/** `winners` has one entry for each round: null where the judges had no majority. */
export function courseOf(winners: (Contender | null)[]): Course {
  let course: Course = { consecutive_wins: 0, lead_changes: 0 };
  for (const winner of winners) {
    if (winner === null) course = { ...course, consecutive_wins: 0 };
    else if (winner === "A") course = { consecutive_wins: course.consecutive_wins + 1, lead_changes: 0 };
    else course = { consecutive_wins: 1, lead_changes: course.lead_changes + 1 };
  }
  return course;
}

export function stopReason(winners: (Contender | null)[], roundLimit: number): StopReason | null {
  const { consecutive_wins, lead_changes } = courseOf(winners);
  if (consecutive_wins >= WINS_TO_CONVERGE) return "converged";
  if (lead_changes >= CHANGES_TO_OSCILLATE) return "oscillation";
  return winners.length >= roundLimit ? "round_limit" : null;
}

export const STOP_MESSAGES: Record<StopReason, string> = {
  converged: `One text won ${WINS_TO_CONVERGE} rounds in a row.`,
  oscillation: `The lead changed ${CHANGES_TO_OSCILLATE} times with no repeat win. The task may be ambiguous: say more exactly what a good answer must do.`,
  round_limit: "The round limit was reached before one text held the lead.",
  budget: "The budget does not cover the next call. Resume the job with a higher budget_usd to go on.",
  size_limit: "The lineage is as large as a job's result may be.",
};
