// Badges and notices, and the label and colour with which each status from the API is shown.

import type { FC, PropsWithChildren } from "hono/jsx";
import { humanize } from "../format.ts";

/** The visual style of a badge or notice. Each tone has an icon, so that colour is never the only cue. */
export type Tone =
  | "good"
  | "worse" // A valid result that is bad, such as a regression.
  | "failed" // An error.
  | "unscored" // There is no result.
  | "unproven" // The result is inconclusive, or the work stopped early.
  | "risky" // A warning.
  | "busy" // In progress.
  | "waiting" // Waiting for a person, or for a trial to end.
  | "plain"; // Neutral.

const STATUSES_BY_TONE: Record<Tone, string[]> = {
  // `met`: a task's result passed every acceptance criterion. `keep`: an optimiser round's change was kept.
  good: [
    "done",
    "applied",
    "approved",
    "safe",
    "improved",
    "keep",
    "kept",
    "met",
    "PASS",
    "passed",
    "stable",
    "live",
    "converged",
    "restored",
    "new_champion",
  ],
  // `short`: a task's result failed an acceptance criterion. `unstable`: a skill's champions keep losing their matches.
  worse: ["short", "FAIL", "rolled_back", "regression", "below_min_score", "unstable", "revoked"],
  // For an optimiser round, `crash` means that the editor gave no usable change.
  failed: ["failed", "crash", "metric-error", "runs_failed"],
  unscored: ["unscored", "incomplete", "skipped", "interrupted", "no_final"],
  unproven: [
    "inconclusive",
    "unproven",
    "undecided",
    "budget",
    "spend_cap",
    "oscillation",
    "round_limit",
    "size_limit",
    "model_failed",
    "partly_analysed",
  ],
  // `still_quoted`: an erasure finished, but changes that went live still quote the erased drafts.
  risky: ["risky", "still_quoted"],
  busy: ["queued", "running", "working", "testing"],
  waiting: ["waiting", "pending", "proposed", "held", "needs_answer", "manual_intervention_required"],
  plain: [],
};

/** A status that is not listed here is shown under its own name, in sentence case. */
const LABELS_BY_STATUS = new Map([
  ["inconclusive", "Unproven"],
  // The API calls a rule "standing" if it is in the live version.
  ["standing", "Active"],
  // The next three statuses say what became of a proposal's changes after they were applied.
  ["removed", "No longer in the text"],
  ["partly_removed", "Partly removed or reworded"],
  ["restored", "Undone, then restored"],
  ["budget", "Stopped by its budget"],
  ["spend_cap", "Stopped by the monthly cap"],
  // A batch in which at least one optimiser run failed.
  ["runs_failed", "Runs failed"],
  // A debate in which the lead kept changing.
  ["oscillation", "No stable winner"],
  ["round_limit", "Stopped at the round limit"],
  ["size_limit", "Stopped at the size limit"],
  ["model_failed", "Done, but the model failed"],
  ["keep", "Kept"],
  ["discard", "Discarded"],
  ["crash", "Failed"],
  ["pending", "Needs review"],
  ["proposed", "Sent for review"],
  ["held", "Held until the trial ends"],
  ["short", "Falls short"],
  ["below_min_score", "Below the minimum"],
  ["PASS", "Pass"],
  ["FAIL", "Fail"],
  ["no_final", "No final yet"],
  ["manual_intervention_required", "Needs attention"],
]);

export function statusTone(status: string): Tone {
  return (Object.keys(STATUSES_BY_TONE) as Tone[]).find((tone) => STATUSES_BY_TONE[tone].includes(status)) ?? "plain";
}

export function statusLabel(status: string): string {
  return LABELS_BY_STATUS.get(status) ?? humanize(status);
}

/** Shows any status or verdict from the API, with the same label and colour on every page. */
export const Badge: FC<{ status: string; label?: string }> = ({ status, label }) => (
  <span class={`badge ${statusTone(status)}`}>{label ?? statusLabel(status)}</span>
);

export const Notice: FC<PropsWithChildren<{ tone: Tone; role?: "alert" | "status" }>> = ({ tone, role, children }) => (
  <div class={`notice ${tone}`} role={role}>
    <div>{children}</div>
  </div>
);

export const Warnings: FC<{ messages: string[] }> = ({ messages }) => (
  <>
    {messages.map((warning) => (
      <Notice tone="risky">{warning}</Notice>
    ))}
  </>
);
