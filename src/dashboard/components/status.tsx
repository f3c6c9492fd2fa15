import type { FC, PropsWithChildren } from "hono/jsx";
import { withoutCalls, words } from "../format.ts";

/** Each tone has a mark of its own as well as a colour. */
export type Tone = "good" | "worse" | "failed" | "unscored" | "unproven" | "risky" | "busy" | "waiting" | "plain";

const STATES: Record<Tone, string[]> = {
  good: ["done", "applied", "approved", "safe", "improved", "keep", "kept", "met", "PASS", "stable", "live"],
  worse: ["short", "FAIL", "rolled_back", "unstable", "revoked"],
  failed: ["failed", "crash", "metric-error"],
  unscored: ["unscored", "skipped", "no_final"],
  unproven: ["inconclusive", "unproven", "undecided"],
  risky: ["risky"],
  busy: ["queued", "running", "working", "trying"],
  waiting: ["waiting", "pending", "proposed", "held", "needs_answer", "manual_intervention_required"],
  plain: [],
};

const LABELS = new Map([
  ["inconclusive", "Unproven"],
  ["keep", "Kept"],
  ["discard", "Discarded"],
  ["crash", "Failed"],
  ["pending", "Waits for you"],
  ["proposed", "Asked you"],
  ["held", "Held for the trial"],
  ["short", "Falls short"],
  ["PASS", "Pass"],
  ["FAIL", "Fail"],
  ["no_final", "No final yet"],
  ["manual_intervention_required", "Needs you"],
]);

export function toneOf(state: string): Tone {
  return (Object.keys(STATES) as Tone[]).find((tone) => STATES[tone].includes(state)) ?? "plain";
}

export function labelOf(state: string): string {
  return LABELS.get(state) ?? words(state);
}

/** Any status or verdict of the API, in the same words and colours everywhere. */
export const Badge: FC<{ of: string; label?: string }> = ({ of, label }) => (
  <span class={`badge ${toneOf(of)}`}>{label ?? labelOf(of)}</span>
);

export const Notice: FC<PropsWithChildren<{ tone: Tone; role?: "alert" | "status" }>> = ({ tone, role, children }) => (
  <div class={`notice ${tone}`} role={role}>
    <div>{children}</div>
  </div>
);

export const Warnings: FC<{ of: string[] }> = ({ of }) => (
  <>
    {of.map((warning) => (
      <Notice tone="risky">{withoutCalls(warning)}</Notice>
    ))}
  </>
);
