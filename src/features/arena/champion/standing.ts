import { DAY, monthOf, timestamp } from "../../../lib/time.ts";

export const DEFENCES_TO_STABLE = 5;
export const LOSSES_TO_UNSTABLE = 3;
export const MOST_REINITS_A_MONTH = 2;
const UNUSED_AFTER = 30 * DAY;

export type Status = "active" | "stable" | "unstable" | "manual_intervention_required";

/** How a skill's title stands. It outlives each champion. */
export interface Standing {
  status: Status;
  consecutive_defenses: number;
  consecutive_losses: number;
  /** The automatic re-initialisations in the month of the last event. */
  reinits: { month: string; count: number };
  last_used: string;
}

export type TitleEvent =
  | "defended"
  | "beaten"
  | "undecided"
  /** Automatically, because it was due. */
  | "reinitialised"
  /** A person seated a champion, asked for an initialisation or released the hold. */
  | "person_acted";

export type DueReason = "unstable" | "unused";

export function reinitsThisMonth(standing: Standing | undefined, now: number): number {
  return standing?.reinits.month === monthOf(now) ? standing.reinits.count : 0;
}

/** Why the next challenge must first initialise again, if it must. */
export function dueReason({ status, last_used }: Standing, now: number): DueReason | null {
  if (status === "manual_intervention_required") return null;
  if (status === "unstable") return "unstable";
  return now - Date.parse(last_used) >= UNUSED_AFTER ? "unused" : null;
}

function streaksAfter(before: Standing | undefined, event: TitleEvent): [defences: number, losses: number] {
  const [defences, losses] = [before?.consecutive_defenses ?? 0, before?.consecutive_losses ?? 0];
  if (event === "defended") return [defences + 1, 0];
  if (event === "beaten") return [0, losses + 1];
  return event === "undecided" ? [defences, losses] : [0, 0];
}

export function standingAfter(before: Standing | undefined, event: TitleEvent, now: number): Standing {
  const [defences, losses] = streaksAfter(before, event);
  const count = reinitsThisMonth(before, now) + (event === "reinitialised" ? 1 : 0);
  // Only a person ends the hold. A new month resets the count, but says nothing about the cause.
  const isHeld =
    (before?.status === "manual_intervention_required" && event !== "person_acted") ||
    (event === "reinitialised" && count >= MOST_REINITS_A_MONTH);
  let status: Status = "active";
  if (isHeld) status = "manual_intervention_required";
  else if (losses >= LOSSES_TO_UNSTABLE) status = "unstable";
  else if (defences >= DEFENCES_TO_STABLE) status = "stable";
  return {
    status,
    consecutive_defenses: defences,
    consecutive_losses: losses,
    reinits: { month: monthOf(now), count },
    last_used: timestamp(now),
  };
}
