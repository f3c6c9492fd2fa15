import type { Limits } from "../options.ts";
import type { FinalTest, Forecast } from "../result.ts";
import type { RoundWithIdea } from "./round.ts";
import type { StopReason } from "./stop.ts";

/** A change that helps but makes a guard worse, and how. */
export interface GuardBreak {
  round: RoundWithIdea;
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
  advance(): Promise<GuardBreak[]>;
  /** Decides what is still pending, and prunes. */
  close(reason: StopReason): Promise<void>;
  finalTest(): Promise<FinalTest>;
  /** What a run with these limits would cost and could show. */
  forecast(full: Limits): Forecast;
}

/** The budget as it stands now. A resume can change it. */
export interface Purse {
  budgetUsd: number;
}
