// A skill's champion state and its transitions, as pure functions. A defence is a challenge that the champion won. A
// re-initialisation (reinit) generates new outputs that may replace the champion. It runs automatically when champions
// keep losing (`unstable`) or have not been challenged for a long time (`unused`).

import { z } from "zod";
import type { PanelDecision } from "../../../evals/panel.ts";
import { DAY, monthOf, timestamp } from "../../../lib/time.ts";
import type { archivedChampions, matches } from "../../../platform/db/schema/arena.ts";
import type { Learning } from "../../../skills/learnings.ts";
import type { Axes } from "../options.ts";

export const DEFENCES_UNTIL_STABLE = 5;
export const LOSSES_UNTIL_UNSTABLE = 3;
export const MAX_REINITIALISATIONS_PER_MONTH = 2;
export const UNUSED_AFTER_MS = 30 * DAY;

const championStatusSchema = z.enum(["active", "stable", "unstable", "manual_intervention_required"]);
export type ChampionStatus = z.infer<typeof championStatusSchema>;

/** A champion's status and streaks. They belong to the skill, so they carry over from one champion to the next. */
const championStatsSchema = z.object({
  status: championStatusSchema,
  consecutive_defenses: z.int(),
  consecutive_losses: z.int(),
  /** The number of automatic re-initialisations in `month`, which is the month in which the stats last changed. */
  reinits: z.object({ month: z.string(), count: z.int() }),
  /** When the last `ChampionEvent` happened. */
  last_used: z.string(),
});
export type ChampionStats = z.infer<typeof championStatsSchema>;

export type ChampionEvent =
  /** The champion won a challenge. */
  | "defended"
  /** The champion lost a challenge. */
  | "beaten"
  /** A challenge had no winner. */
  | "undecided"
  /** An automatic re-initialisation. */
  | "reinitialised"
  /** A person set a champion, requested an initialisation or re-enabled automatic re-initialisation. */
  | "manual_action";

export const reinitReasonSchema = z.enum(["unstable", "unused"]);
export type ReinitReason = z.infer<typeof reinitReasonSchema>;

export function reinitsThisMonth(stats: ChampionStats | undefined, now: number): number {
  return stats?.reinits.month === monthOf(now) ? stats.reinits.count : 0;
}

/** Why the next challenge must re-initialise the champion first, or null if it need not. */
export function reinitReason({ status, last_used }: ChampionStats, now: number): ReinitReason | null {
  if (status === "manual_intervention_required") return null;
  if (status === "unstable") return "unstable";
  return now - Date.parse(last_used) >= UNUSED_AFTER_MS ? "unused" : null;
}

function nextStreaks(before: ChampionStats | undefined, event: ChampionEvent): [defences: number, losses: number] {
  const [defences, losses] = [before?.consecutive_defenses ?? 0, before?.consecutive_losses ?? 0];
  if (event === "defended") return [defences + 1, 0];
  if (event === "beaten") return [0, losses + 1];
  return event === "undecided" ? [defences, losses] : [0, 0];
}

export function nextStats(before: ChampionStats | undefined, event: ChampionEvent, now: number): ChampionStats {
  const [defences, losses] = nextStreaks(before, event);
  const reinitCount = reinitsThisMonth(before, now) + (event === "reinitialised" ? 1 : 0);
  // Too many re-initialisations in a month put further ones on hold, and only a person can end that hold. A new month
  // resets the count but keeps the hold, because the cause of the re-initialisations remains.
  const isOnHold =
    (before?.status === "manual_intervention_required" && event !== "manual_action") ||
    (event === "reinitialised" && reinitCount >= MAX_REINITIALISATIONS_PER_MONTH);
  let status: ChampionStatus = "active";
  if (isOnHold) status = "manual_intervention_required";
  else if (losses >= LOSSES_UNTIL_UNSTABLE) status = "unstable";
  else if (defences >= DEFENCES_UNTIL_STABLE) status = "stable";
  return {
    status,
    consecutive_defenses: defences,
    consecutive_losses: losses,
    reinits: { month: monthOf(now), count: reinitCount },
    last_used: timestamp(now),
  };
}

/**
 * An initialisation reviews an output for gaps (weaknesses), and rewrites it to fix them. The API field
 * `benchmark_source` says how the gaps were found: by web search (`online_expert`) or by a second model
 * (`cross_model`). `graceful_degradation` means that the review or the rewrite failed or was skipped, or that the web
 * search found nothing useful.
 */
export const gapSourceSchema = z.enum(["online_expert", "cross_model", "graceful_degradation"]);
export type GapSource = z.infer<typeof gapSourceSchema>;
export type ArchivedChampion = typeof archivedChampions.$inferSelect;
export type MatchRow = typeof matches.$inferSelect;
/**
 * The content of a learning. `text` is a judge's reason, or a weakness that a model found in an output. `lesson`
 * restates `text` as a general instruction, and `urls` are the web pages that `text` cites.
 */
export const learningContentSchema = z.object({
  text: z.string(),
  lesson: z.string().nullable(),
  urls: z.array(z.string()),
});
export type LearningContent = z.infer<typeof learningContentSchema>;

const championSchema = z.object({
  id: z.string(),
  output: z.string(),
  input: z.string().nullable(),
  /** How the output became champion. `full_benchmark` means that it won an initialisation. */
  init_method: z.enum(["full_benchmark", "challenge", "manual"]),
  benchmark_source: gapSourceSchema.nullable(),
  eval_axes_used: z.array(z.string()),
  created_at: z.string(),
  defenses: z.int().describe("How many challenges the champion has won in total, not its current streak."),
});
export type Champion = z.infer<typeof championSchema>;

/** A skill's champion state. It is stored in the Durable Object, so its field names must not change. */
export interface ChampionState {
  champion: Champion;
  /** The champion's status and streaks. */
  standing: ChampionStats;
  /**
   * How many times a champion was set manually. An initialisation uses this to detect that a person set a champion
   * after the initialisation was requested.
   */
  hand_seatings: number;
}

/** How many times a champion was set manually, according to a stored state or job input. */
export function timesSetManually(stored: Pick<ChampionState, "hand_seatings"> | undefined): number {
  return stored?.hand_seatings ?? 0;
}

/** A change to the champion state. A change with a given `id` is applied only once. */
export interface ChampionChange {
  id: string;
  skill: string;
  event: ChampionEvent;
  /** Absent if the current champion stays. */
  newChampion?: Omit<Champion, "created_at" | "defenses">;
  /** The skill's new axes. */
  axes?: Axes;
  /** The match that caused the change. `bouts` holds its pairwise comparisons. */
  match?: Pick<MatchRow, "job_id" | "kind" | "winner"> & { bouts: PanelDecision[]; learnings: LearningContent[] };
}

/** The rows that a change adds to D1. The entry is kept in the Durable Object until those rows are written. */
export interface HistoryEntry {
  id: string;
  skill: string;
  match?: MatchRow;
  archived?: ArchivedChampion;
  axes?: Axes;
  learnings: Learning[];
  /** True if the change put automatic re-initialisation on hold, in which case a person must be notified. */
  needsPerson: boolean;
}

export function applyChange(
  before: ChampionState | undefined,
  change: ChampionChange,
  now: number,
): { state: ChampionState; entry: HistoryEntry } {
  const { id, skill, event, newChampion, match, axes } = change;
  const created_at = timestamp(now);
  const champion = newChampion
    ? { ...newChampion, created_at, defenses: 0 }
    : before && {
        ...before.champion,
        eval_axes_used: axes?.axes ?? before.champion.eval_axes_used,
        defenses: before.champion.defenses + (event === "defended" ? 1 : 0),
      };
  if (!champion) throw new Error(`The skill "${skill}" has no champion, so the event "${event}" cannot be applied.`);
  const stats = nextStats(before?.standing, event, now);
  const manualSetCount = timesSetManually(before) + (newChampion?.init_method === "manual" ? 1 : 0);

  const { status, consecutive_defenses, consecutive_losses } = stats;
  const entry: HistoryEntry = {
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
    archived: before && newChampion && toArchivedChampion(before, change, champion, now),
    axes,
    learnings: toLearnings(change, created_at),
    needsPerson: status === "manual_intervention_required" && before?.standing.status !== status,
  };
  return { state: { champion, standing: stats, hand_seatings: manualSetCount }, entry };
}

function toArchivedChampion(
  before: ChampionState,
  { skill, event }: ChampionChange,
  newChampion: Champion,
  now: number,
): ArchivedChampion {
  // `seated_by_hand` is the stored value for "a person set another champion".
  const manualReason = newChampion.init_method === "manual" ? "seated_by_hand" : "initialised";
  const automaticReason = event === "reinitialised" ? reinitReason(before.standing, now) : null;
  return {
    ...before.champion,
    skill,
    last_used: event === "beaten" ? timestamp(now) : before.standing.last_used,
    archived_at: timestamp(now),
    archived_because: event === "beaten" ? event : (automaticReason ?? manualReason),
    replaced_by: newChampion.id,
  };
}

function toLearnings({ id, skill, match }: ChampionChange, created_at: string): Learning[] {
  if (!match) return [];
  // These values are stored and returned by the API, so they cannot change.
  const source = match.kind === "challenge" ? "champion-battle" : "champion-init";
  return match.learnings.map((content, index) => ({
    ...content,
    id: `${id}.${index + 1}`,
    skill,
    source,
    job_id: match.job_id,
    created_at,
  }));
}

export const championViewSchema = championSchema
  .omit({ id: true, output: true, input: true })
  .extend(championStatsSchema.omit({ reinits: true }).shape)
  .extend({
    skill: z.string(),
    champion_id: z.string(),
    champion_output: z.string(),
    champion_input: z.string().nullable(),
    reinit_count_this_month: z.int(),
    reinit_due: reinitReasonSchema.nullable().describe("Why the next challenge first re-initialises the champion."),
  })
  .meta({ id: "Champion", description: "A skill's best output so far." });
export type ChampionView = z.infer<typeof championViewSchema>;

export function toChampionView(skill: string, state: ChampionState, now: number): ChampionView {
  const { id, output, input, ...champion } = state.champion;
  const { reinits: _, ...stats } = state.standing;
  return {
    skill,
    champion_id: id,
    champion_output: output,
    champion_input: input,
    ...stats,
    reinit_count_this_month: reinitsThisMonth(state.standing, now),
    reinit_due: reinitReason(state.standing, now),
    ...champion,
  };
}
