import type { Limits } from "../options.ts";

export const PLATEAU_ROUNDS = 15;
const UNDOING_ROUNDS = 4;
const METRIC_ERRORS = 2;
const SKIPPED_ROUNDS = 10;

/** Why a search can stop, as said to a person. */
export const STOP_REASONS = {
  target_reached: "the target score was reached",
  max_rounds: "all rounds were used",
  budget: "the budget was used up",
  plateau: `${PLATEAU_ROUNDS} rounds brought no new best`,
  oscillation: "the changes only undid each other",
  metric_error: `${METRIC_ERRORS} values in a row were not numbers`,
  missing_data: `the calls of ${SKIPPED_ROUNDS} rounds in a row failed`,
  dry_run: "a dry run does one round",
};
export type StopReason = keyof typeof STOP_REASONS;

/** What has happened how often in a row. */
export interface Streaks {
  /** Fresh measurements of the best text that reached the target. */
  atTarget: number;
  /** Rounds begun since a change was last kept, the skipped ones left out. */
  sinceBest: number;
  discards: number;
  /** Rounds whose change led back to a text that was once the best. */
  undoing: number;
  metricErrors: number;
  skipped: number;
}

export interface Progress {
  rounds: number;
  pending: number;
  streaks: Streaks;
  canAfford: boolean;
}

/** Null means go on. The limits on rounds let the changes that are pending get their verdicts first. */
export function stopReasonOf({ rounds, pending, streaks, canAfford }: Progress, limits: Limits): StopReason | null {
  if (streaks.metricErrors >= METRIC_ERRORS) return "metric_error";
  if (streaks.atTarget >= limits.consecutive) return "target_reached";
  const isSettled = pending === 0 && streaks.atTarget === 0;
  if (isSettled && streaks.undoing >= UNDOING_ROUNDS) return "oscillation";
  if (isSettled && streaks.skipped >= SKIPPED_ROUNDS) return "missing_data";
  if (isSettled && rounds >= limits.rounds) return limits.dry_run ? "dry_run" : "max_rounds";
  if (isSettled && streaks.sinceBest >= PLATEAU_ROUNDS) return "plateau";
  return canAfford ? null : "budget";
}

/** How many more changes may be put on trial now. */
export function roomForChanges({ rounds, pending, streaks }: Progress, limits: Limits): number {
  if (streaks.atTarget > 0 || streaks.undoing >= UNDOING_ROUNDS) return 0;
  return Math.min(limits.changes_at_once - pending, limits.rounds - rounds, PLATEAU_ROUNDS - streaks.sinceBest);
}
