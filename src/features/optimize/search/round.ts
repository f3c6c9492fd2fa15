// A round of the optimiser's search: one suggested change, its measurements and its verdict.

import type { Usage } from "../../../platform/llm/request.ts";
import { describeEffect, type RoundEffect } from "./effect.ts";

export const CHANGE_KINDS = ["add_rule", "add_example", "ban_phrases", "reword", "restructure", "delete_rule"] as const;

/** A change as the editor suggests it. */
export interface SuggestedChange {
  kind: (typeof CHANGE_KINDS)[number];
  description: string;
  /** The check that the change is meant to fix. */
  check_id: string | null;
  /** Words with which the judge describes the failure that this change addresses. The editor may omit them. */
  keywords?: string[];
  old_text: string;
  new_text: string;
}

/** A change as it was read from the editor's reply. `old_text` is null if the editor left it out. */
export type UnvalidatedChange = Omit<SuggestedChange, "old_text"> & { old_text: string | null };

export function isCompleteChange(change: UnvalidatedChange | null): change is SuggestedChange {
  return change !== null && change.old_text !== null;
}

/**
 * Each verdict on a round, with the status and the explanation that the run's log shows for it. The status `crash`
 * means that the change was invalid.
 */
const VERDICTS = {
  pending: ["pending", "The change is still being evaluated."],
  helps: ["keep", "The change probably improves the score."],
  shorter: ["keep", "The change scores the same and makes the skill shorter."],
  no_help: ["discard", "The change did not show a clear gain."],
  breaks_guard: ["discard", "The change improves the score, but makes a guard worse."],
  not_confirmed: ["discard", "A second measurement did not confirm the first."],
  addresses_evaluation: [
    "discard",
    "The change was refused, because it tries to influence the judge instead of improving the output.",
  ],
  repeated: ["discard", "The change was tried before."],
  superseded: ["discard", "The change no longer applies to the best text."],
  unfinished: ["discard", "The run stopped before the change had shown a gain."],
  pruned: ["discard", "The change was kept at first, and removed after further measurements."],
  unusable: ["crash", "The change could not be used."],
  missing_data: ["skipped", "Model calls failed, so the change could not be measured."],
  not_a_number: ["metric-error", "The metric was not a number."],
} as const;
export type RoundVerdict = keyof typeof VERDICTS;
export type RoundStatus = (typeof VERDICTS)[RoundVerdict][0];

/**
 * One check's pass rate without (`before`) and with (`after`) a round's change. `result` and `reason` are the check's
 * outcome on one example, `output`.
 */
export interface CheckDetail {
  id: string;
  guard: boolean;
  before: number;
  after: number;
  result: "PASS" | "FAIL" | null;
  reason: string | null;
  output: string | null;
}

/** One suggested change and its evaluation. */
export interface SearchRound {
  number: number;
  /** Null if the editor suggested none. */
  change: UnvalidatedChange | null;
  /** The best text at the time, with this change applied. */
  candidate: string | null;
  verdict: RoundVerdict;
  /** Extra detail on the verdict. */
  detail: string;
  /** The editor's explanation of the failures that it was shown. */
  diagnosis: string;
  /** The approach that the editor was told to try, if any. */
  strategy: string | null;
  /** How many times the editor rewrote the change because the change was invalid. */
  repairs: number;
  /** How many times the editor rewrote the change because the change made a guard worse. */
  reworks: number;
  /** The score without and with the change, or null if the change has not been measured. */
  before: number | null;
  after: number | null;
  effect: RoundEffect | null;
  /** Whether the change passed the guards, or null if they were not measured. */
  guard: "pass" | "fail" | null;
  /** In a run with an external metric, the measured value of a second metric that acts as the guard, if any. */
  guardMetric: number | null;
  checks: CheckDetail[];
  tokens: number;
  costUsd: number;
}

/** A round whose change is complete enough to apply. */
export type RoundWithChange = Omit<SearchRound, "change"> & { change: SuggestedChange };

export function hasChange(round: SearchRound): round is RoundWithChange {
  return isCompleteChange(round.change);
}

export function roundStatus({ verdict }: Pick<SearchRound, "verdict">): RoundStatus {
  return VERDICTS[verdict][0];
}

export function roundReason({ verdict, effect, detail }: SearchRound): string {
  return [VERDICTS[verdict][1], effect && describeEffect(effect), detail].filter(Boolean).join(" ");
}

/**
 * Identifies the current revision of a round's change, called its patch. The id changes each time the editor reworks
 * the change, because the earlier samples do not apply to the new text.
 */
export function patchId({ number, reworks }: SearchRound): string {
  return `${number}.${reworks}`;
}

export function earlierPatchIds(round: SearchRound): string[] {
  return Array.from({ length: round.reworks }, (_, reworks) => patchId({ ...round, reworks }));
}

export function shortensSkill({ old_text, new_text }: SuggestedChange): boolean {
  return new_text.length < old_text.length;
}

export function totalTokens(usage: Usage): number {
  return usage.input_tokens + usage.cache_read_tokens + usage.cache_write_tokens + usage.output_tokens;
}

/** Splits the cost of a call evenly among the rounds for which it was made. */
export function chargeUsage(rounds: SearchRound[], usage: Usage): void {
  for (const round of rounds) {
    round.tokens += totalTokens(usage) / rounds.length;
    round.costUsd += usage.cost_usd / rounds.length;
  }
}
