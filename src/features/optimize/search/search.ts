// The optimiser's search loop and its stop conditions.

import type { SearchLimits } from "../options.ts";
import type { ExtensionCost, FinalTest, RunForecast } from "../result.ts";
import { CHANGES_PER_CALL, type Editor } from "./editor.ts";
import type { RoundWithChange } from "./round.ts";
import type { SearchState } from "./state.ts";

/**
 * A change that improves the score but makes a guard worse. `explanation` describes the guard's failure for the editor.
 */
export interface GuardViolation {
  round: RoundWithChange;
  explanation: string;
}

/** A way to score texts: a checklist with cases, or an external metric. */
export interface Scorer {
  /** A description of what is measured, for the editor's prompt. */
  readonly goal: string;
  readonly baseline: number | null;
  measureBaseline(): Promise<void>;
  /** The failures that the editor should fix next, as named prompt sections, or null if there are none. */
  failures(): Record<string, string> | null;
  /** Whether the budget covers more work, after reserving enough for the final test. */
  canAfford(what: "measuring" | "new_changes"): boolean;
  /**
   * Takes more measurements, and gives a verdict to each pending round that has enough evidence. Returns the guard
   * violations, so that the editor can revise those changes.
   */
  measureAndDecide(): Promise<GuardViolation[]>;
  /** Gives every pending round a verdict, and removes any kept change that turns out not to be needed. */
  finalize(reason: SearchStopReason): Promise<void>;
  finalTest(): Promise<FinalTest>;
  /**
   * Adds samples to the best text's final test, spending at most `extraUsd`, and analyses the old and new samples
   * together. `extensionCount` is how many times the test has been extended, including this time.
   */
  extendFinalTest(extraUsd: number, extensionCount: number): Promise<FinalTest>;
  /** The cost of extending the final test, or null if this scorer did not run the test. */
  extensionCost(): ExtensionCost | null;
  /** Estimates the cost and the minimum detectable gain of a run with these limits. */
  forecast(fullRunLimits: SearchLimits): RunForecast;
}

/** The run's current budget. It is a shared mutable object because resuming the run can change the budget. */
export interface RunBudget {
  budgetUsd: number;
}

const MAX_EDITOR_CALLS_PER_ITERATION = 2;

export interface SearchContext {
  state: SearchState;
  editor: Editor;
  scorer: Scorer;
  limits: SearchLimits;
}

/** Requests and tests changes until a stop condition is met. `checkpoint` is called after each iteration. */
export async function search(context: SearchContext, checkpoint: () => Promise<void>): Promise<SearchStopReason> {
  const { state, editor, scorer, limits } = context;
  for (;;) {
    const reason = checkStopConditions(currentProgress(context), limits);
    if (reason) {
      await scorer.finalize(reason);
      return reason;
    }
    const roundCountBefore = state.rounds.length;
    await requestChanges(context);
    // With no pending change, the scorer measures the best text again. That is skipped if the editor's new rounds were
    // all decided without measuring, or if the editor ran out of budget.
    const hasNothingToMeasure =
      state.pending.length === 0 && (state.rounds.length > roundCountBefore || editor.isOutOfBudget);
    if (!hasNothingToMeasure) {
      for (const violation of await scorer.measureAndDecide())
        if (violation.round.verdict === "pending") await editor.rework(violation);
    }
    await checkpoint();
  }
}

function currentProgress({ state, editor, scorer }: SearchContext): SearchProgress {
  const pendingCount = state.pending.length;
  const isConfirmingTarget = state.streaks.atTarget > 0;
  const needsChanges = pendingCount === 0 && !isConfirmingTarget;
  const canAfford = needsChanges
    ? !editor.isOutOfBudget && scorer.canAfford("new_changes")
    : scorer.canAfford("measuring");
  return { roundCount: state.rounds.length, pendingCount, streaks: state.streaks, canAfford };
}

/** Each editor call sends the whole skill as input, so a call is put off until it can request several changes. */
async function requestChanges(context: SearchContext): Promise<void> {
  const { state, editor, scorer, limits } = context;
  for (let call = 0; call < MAX_EDITOR_CALLS_PER_ITERATION; call++) {
    const count = Math.min(CHANGES_PER_CALL, remainingChangeCapacity(currentProgress(context), limits));
    const minCount = state.pending.length === 0 ? 1 : Math.min(CHANGES_PER_CALL, limits.changes_at_once / 2);
    const failures = count >= minCount && !editor.isOutOfBudget && scorer.canAfford("new_changes") && scorer.failures();
    if (!failures || (await editor.suggestChanges(failures, count)) < CHANGES_PER_CALL) return;
  }
}

const PLATEAU_ROUNDS = 15;
const MAX_REVERSIONS = 4;
const MAX_METRIC_ERRORS = 2;
const MAX_SKIPPED_ROUNDS = 10;

/** Each stop reason, with the text that users see. */
export const STOP_REASONS = {
  target_reached: "the target score was reached",
  max_rounds: "all rounds were used",
  budget: "the budget was used up",
  plateau: `${PLATEAU_ROUNDS} rounds in a row brought no improvement`,
  oscillation: "the changes only undid each other",
  metric_error: `${MAX_METRIC_ERRORS} metric values in a row were not numbers`,
  missing_data: `model calls failed in ${MAX_SKIPPED_ROUNDS} rounds in a row`,
  dry_run: "a dry run does one round",
};
export type SearchStopReason = keyof typeof STOP_REASONS;

/** Counts of consecutive events, used by the stop conditions. */
export interface Streaks {
  /** Measurements in which the best text reached the target score. Above 0, the search is confirming that score. */
  atTarget: number;
  /** Rounds started since a change was last kept, excluding skipped rounds. */
  sinceLastKeep: number;
  /** Rounds whose change was discarded or invalid. */
  discards: number;
  /** Rounds whose change would restore an earlier best text. */
  reversions: number;
  /** Values of an external metric that were not numbers. */
  metricErrors: number;
  /** Rounds that were skipped, and measurements of the best text that were lost, because model calls failed. */
  skipped: number;
}

interface SearchProgress {
  roundCount: number;
  pendingCount: number;
  streaks: Streaks;
  canAfford: boolean;
}

/** Returns null to continue. The conditions that count rounds apply only when nothing is still being measured. */
function checkStopConditions(
  { roundCount, pendingCount, streaks, canAfford }: SearchProgress,
  limits: SearchLimits,
): SearchStopReason | null {
  if (streaks.metricErrors >= MAX_METRIC_ERRORS) return "metric_error";
  if (streaks.atTarget >= limits.consecutive) return "target_reached";
  const isConfirmingTarget = streaks.atTarget > 0;
  const isIdle = pendingCount === 0 && !isConfirmingTarget;
  if (isIdle && streaks.reversions >= MAX_REVERSIONS) return "oscillation";
  if (isIdle && streaks.skipped >= MAX_SKIPPED_ROUNDS) return "missing_data";
  if (isIdle && roundCount >= limits.rounds) return limits.dry_run ? "dry_run" : "max_rounds";
  if (isIdle && streaks.sinceLastKeep >= PLATEAU_ROUNDS) return "plateau";
  return canAfford ? null : "budget";
}

/** How many more changes can be evaluated concurrently. */
function remainingChangeCapacity({ roundCount, pendingCount, streaks }: SearchProgress, limits: SearchLimits): number {
  if (streaks.atTarget > 0 || streaks.reversions >= MAX_REVERSIONS) return 0;
  return Math.min(
    limits.changes_at_once - pendingCount,
    limits.rounds - roundCount,
    PLATEAU_ROUNDS - streaks.sinceLastKeep,
  );
}
