/** With less than this, a run's baseline and final test leave next to nothing for its rounds. */
const LEAST_SHARE_USD = 0.5;

/** What is known of a skill when its turn comes. */
export interface Standing {
  pendingProposals: number;
  isBeingOptimized: boolean;
  /** A finished run had the same text, checklist, cases and files. */
  wasTried: boolean;
}

export const SKIP_REASONS = {
  pending_proposal: "a proposal is waiting for you",
  already_running: "another run is at work on it",
  unchanged: "nothing has changed since its last run",
  no_budget_left: "the budget is spent, so it goes first next time",
};
export type SkipReason = keyof typeof SKIP_REASONS;

/** Each try at the same thing is one more chance for noise to pass as a gain, so there is only one. */
export function skipReasonOf({ pendingProposals, isBeingOptimized, wasTried }: Standing): SkipReason | null {
  if (pendingProposals > 0) return "pending_proposal";
  if (isBeingOptimized) return "already_running";
  return wasTried ? "unchanged" : null;
}

/** The next run's budget: an equal part of what is left, among as many of the waiting skills as it can serve. */
export function shareOf(budgetUsd: number, spentUsd: number, waiting: number): number {
  const left = budgetUsd - spentUsd;
  if (left < Math.min(LEAST_SHARE_USD, budgetUsd)) return 0;
  const served = Math.min(waiting, Math.max(1, Math.floor(left / LEAST_SHARE_USD)));
  return Math.floor((left / served) * 1e6) / 1e6;
}
