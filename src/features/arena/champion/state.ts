import type { Decision } from "../../../evals/panel.ts";
import { DAY, monthOf, timestamp } from "../../../lib/time.ts";
import type { archivedChampions, matches } from "../../../platform/db/schema/arena.ts";
import type { Learning } from "../../../skills/learnings.ts";
import type { Axes } from "../options.ts";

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

export type BenchmarkSource = "online_expert" | "cross_model" | "graceful_degradation";
export type ArchivedChampion = typeof archivedChampions.$inferSelect;
export type Match = typeof matches.$inferSelect;
export type Lesson = Pick<Learning, "text" | "lesson" | "urls">;

export interface Champion {
  id: string;
  output: string;
  input: string | null;
  init_method: "full_benchmark" | "challenge" | "manual";
  benchmark_source: BenchmarkSource | null;
  eval_axes_used: string[];
  created_at: string;
  /** In all, not in a row. */
  defenses: number;
}

/** A skill's champion state, as its Durable Object holds it. */
export interface Title {
  champion: Champion;
  standing: Standing;
  /** Counts seatings by hand, so that an initialisation can tell that one came after it was asked for. */
  hand_seatings: number;
}

/** Something that happens to a title, once for each `id`. */
export interface TitleChange {
  id: string;
  skill: string;
  event: TitleEvent;
  successor?: Omit<Champion, "created_at" | "defenses">;
  /** What the skill is judged on from now on. */
  axes?: Axes;
  match?: Pick<Match, "job_id" | "kind" | "winner"> & { bouts: Decision[]; lessons: Lesson[] };
}

/** What D1 must learn of a change. */
export interface Entry {
  id: string;
  skill: string;
  match?: Match;
  archived?: ArchivedChampion;
  axes?: Axes;
  learnings: Learning[];
  /** The change put the title on hold, so a person must be told. */
  needsPerson: boolean;
}

export function applyChange(
  before: Title | undefined,
  change: TitleChange,
  now: number,
): { title: Title; entry: Entry } {
  const { id, skill, event, successor, match, axes } = change;
  const created_at = timestamp(now);
  const champion = successor
    ? { ...successor, created_at, defenses: 0 }
    : before && {
        ...before.champion,
        eval_axes_used: axes?.axes ?? before.champion.eval_axes_used,
        defenses: before.champion.defenses + (event === "defended" ? 1 : 0),
      };
  if (!champion) throw new Error(`The skill "${skill}" has no champion to be ${event}.`);
  const standing = standingAfter(before?.standing, event, now);
  const hand_seatings = (before?.hand_seatings ?? 0) + (successor?.init_method === "manual" ? 1 : 0);

  const { status, consecutive_defenses, consecutive_losses } = standing;
  const entry: Entry = {
    id,
    skill,
    match: match && {
      id,
      skill,
      job_id: match.job_id,
      kind: match.kind,
      winner: match.winner,
      champion_before: before?.champion.id ?? null,
      champion_after: champion.id,
      status,
      consecutive_defenses,
      consecutive_losses,
      created_at,
      bouts: match.bouts,
    },
    archived: before && successor && archiveOf(before, change, champion, now),
    axes,
    learnings: learningsOf(change, created_at),
    needsPerson: status === "manual_intervention_required" && before?.standing.status !== status,
  };
  return { title: { champion, standing, hand_seatings }, entry };
}

function archiveOf(before: Title, { skill, event }: TitleChange, successor: Champion, now: number): ArchivedChampion {
  const byPerson = successor.init_method === "manual" ? "seated_by_hand" : "initialised";
  const due = event === "reinitialised" ? dueReason(before.standing, now) : null;
  return {
    ...before.champion,
    skill,
    last_used: event === "beaten" ? timestamp(now) : before.standing.last_used,
    archived_at: timestamp(now),
    archived_because: event === "beaten" ? event : (due ?? byPerson),
    replaced_by: successor.id,
  };
}

function learningsOf({ id, skill, match }: TitleChange, created_at: string): Learning[] {
  if (!match) return [];
  const source = match.kind === "challenge" ? "champion-battle" : "champion-init";
  return match.lessons.map((lesson, at) => ({
    ...lesson,
    id: `${id}.${at + 1}`,
    skill,
    source,
    job_id: match.job_id,
    created_at,
  }));
}

export interface ChampionView extends Omit<Champion, "id" | "output" | "input">, Omit<Standing, "reinits"> {
  skill: string;
  champion_id: string;
  champion_output: string;
  champion_input: string | null;
  reinit_count_this_month: number;
  reinit_due: DueReason | null;
}

export function viewOf(skill: string, title: Title, now: number): ChampionView {
  const { id, output, input, ...champion } = title.champion;
  const { reinits: _, ...standing } = title.standing;
  return {
    skill,
    champion_id: id,
    champion_output: output,
    champion_input: input,
    ...standing,
    reinit_count_this_month: reinitsThisMonth(title.standing, now),
    reinit_due: dueReason(title.standing, now),
    ...champion,
  };
}
