import type { SearchLimits } from "../options.ts";
import type { FinalTest, RunForecast } from "../result.ts";
import { CHANGES_PER_CALL, type Editor } from "./editor.ts";
import type { RoundWithChange } from "./round.ts";
import type { SearchState } from "./state.ts";

/** A change that helps but makes a guard worse, and how. */
export interface GuardViolation {
  round: RoundWithChange;
  complaint: string;
}

/** What the search needs of a way to score texts: a checklist with cases, or outside commands. */
export interface Scorer {
  /** Tells the editor what is measured. */
  readonly goal: string;
  readonly baseline: number | null;
  measureBaseline(): Promise<void>;
  /** What the editor should mend now, as named texts, or null if there is nothing to show. */
  failures(): Record<string, string> | null;
  /** Whether the budget covers more measuring, beside the final test. */
  canAfford(what: "measuring" | "new_changes"): boolean;
  /** Measures once more, and decides the pending rounds that it can. Guard breaks are left for a rework. */
  advance(): Promise<GuardViolation[]>;
  /** Decides what is still pending, and prunes. */
  close(reason: SearchStopReason): Promise<void>;
  finalTest(): Promise<FinalTest>;
  /** What a run with these limits would cost and could show. */
  forecast(full: SearchLimits): RunForecast;
}

/** The budget as it stands now. A resume can change it. */
export interface RunBudget {
  budgetUsd: number;
}

const EDITOR_CALLS_PER_TURN = 2;

export interface SearchContext {
  ledger: SearchState;
  editor: Editor;
  scorer: Scorer;
  limits: SearchLimits;
}

/** Suggests, measures and decides until a stop rule holds. `checkpoint` is called whenever there is news. */
export async function search(parts: SearchContext, checkpoint: () => Promise<void>): Promise<SearchStopReason> {
  const { ledger, editor, scorer, limits } = parts;
  for (;;) {
    const reason = checkStopConditions(progressOf(parts), limits);
    if (reason) {
      await scorer.close(reason);
      return reason;
    }
    const before = ledger.rounds.length;
    await topUp(parts);
    const isRefused = ledger.pending.length === 0 && (ledger.rounds.length > before || editor.isOutOfBudget);
    if (!isRefused) {
      for (const broken of await scorer.advance()) if (broken.round.verdict === "pending") await editor.rework(broken);
    }
    await checkpoint();
  }
}

function progressOf({ ledger, editor, scorer }: SearchContext): SearchProgress {
  const pending = ledger.pending.length;
  const needsChanges = pending === 0 && ledger.streaks.atTarget === 0;
  const canAfford = needsChanges
    ? !editor.isOutOfBudget && scorer.canAfford("new_changes")
    : scorer.canAfford("measuring");
  return { rounds: ledger.rounds.length, pending, streaks: ledger.streaks, canAfford };
}

/** Each call to the editor pays for the whole skill, so it waits until there is room for a full reply. */
async function topUp(parts: SearchContext): Promise<void> {
  const { ledger, editor, scorer, limits } = parts;
  for (let call = 0; call < EDITOR_CALLS_PER_TURN; call++) {
    const count = Math.min(CHANGES_PER_CALL, availableChangeSlots(progressOf(parts), limits));
    const wanted = ledger.pending.length === 0 ? 1 : Math.min(CHANGES_PER_CALL, limits.changes_at_once / 2);
    const failures = count >= wanted && !editor.isOutOfBudget && scorer.canAfford("new_changes") && scorer.failures();
    if (!failures || (await editor.propose(failures, count)) < CHANGES_PER_CALL) return;
  }
}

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
export type SearchStopReason = keyof typeof STOP_REASONS;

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

export interface SearchProgress {
  rounds: number;
  pending: number;
  streaks: Streaks;
  canAfford: boolean;
}

/** Null means go on. The limits on rounds let the changes that are pending get their verdicts first. */
export function checkStopConditions(
  { rounds, pending, streaks, canAfford }: SearchProgress,
  limits: SearchLimits,
): SearchStopReason | null {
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
export function availableChangeSlots({ rounds, pending, streaks }: SearchProgress, limits: SearchLimits): number {
  if (streaks.atTarget > 0 || streaks.undoing >= UNDOING_ROUNDS) return 0;
  return Math.min(limits.changes_at_once - pending, limits.rounds - rounds, PLATEAU_ROUNDS - streaks.sinceBest);
}
