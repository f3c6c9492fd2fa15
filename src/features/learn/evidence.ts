// Selects and loads an analysis's evidence: a sample of the finals from the last `windowDays` days (the window), some
// older finals, and the drafts that have feedback but no final.

import { and, desc, eq, gt, isNotNull, lte, max, min, type SQL, sql } from "drizzle-orm";
import type { RunnableQuery } from "drizzle-orm/runnable-query";
import { cleanPair, isDiscarded } from "../../lib/mail/clean.ts";
import { stripRepeatedFooters } from "../../lib/mail/signature.ts";
import { seededRandom, sortedBy } from "../../lib/stats/random.ts";
import { truncate } from "../../lib/text/strings.ts";
import { DAY, timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { type Db, isAmong } from "../../platform/db/client.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import { skills } from "../../platform/db/schema/skills.ts";
import type { DraftPair } from "./finding.ts";

/**
 * The time window is divided into this many equal periods, which are queried separately, each with a row limit, so that
 * a busy skill's sample spans the whole window.
 */
const WINDOW_PERIODS = 7;
const MAX_CANDIDATES_PER_PERIOD = 1000;
const MAX_UNANALYSED_OLD_FINALS = 2000;
/** The row limit for the queries of the newest finals and the newest feedback, which ignore the window. */
const MAX_NEWEST_ROWS = 500;
/**
 * Drafts are read about this many bytes at a time. As stored, with their markup and quoted email threads, a sample's
 * texts can total 100 MB. `MAX_SAMPLE_CHARACTERS` limits only what is left once those are removed.
 */
const MAX_BYTES_PER_READ = 4_000_000;
const MAX_DRAFTS_WITHOUT_FINAL = 60;
/**
 * Length limits, in characters. A draft without a final can be truncated, since it has no edits to count and a model
 * sees only its beginning.
 */
export const MAX_LOADED_LENGTH = { input: 4000, comment: 1000, draftWithoutFinal: 8000 };

/** If the window has fewer finals than this, older ones are added. */
const TARGET_FINALS = 30;
const MAX_FINALS = 200;
const MAX_SAMPLE_CHARACTERS = 2_000_000;

/**
 * A group is the finals of one author or one context tag. If a group is smaller than this, older finals are added to it
 * until it has twice this number.
 */
const MIN_FINALS_PER_GROUP = 10;
const MAX_FINALS_ADDED_FOR_SMALL_GROUPS = 60;

/** True for a row of `skills` that has a final or feedback which no analysis has read. */
export const hasNewEvidence: SQL<boolean> = sql`(exists (
  select 1 from ${drafts} where drafts.skill = skills.name and drafts.final_stored_at > skills.analysed_through
) or exists (
  select 1 from ${drafts} where drafts.skill = skills.name and drafts.feedback_stored_at > skills.analysed_through
))`.mapWith(Boolean);

export interface EvidenceSelection {
  ids: string[];
  /** How many of the selected drafts have a final. The others have only feedback. */
  finals: number;
  /** How many finals the sample was drawn from. */
  candidates: number;
  /** Whether any final or feedback has arrived since the last analysis. */
  hasNew: boolean;
  /** When the newest final or feedback was stored. `markAnalysed` saves it, and anything stored later counts as new. */
  watermark: string;
  hasSeveralAuthors: boolean;
}

type RowsQuery<Row> = RunnableQuery<Row[], "sqlite">;

const finalColumns = {
  id: drafts.id,
  author: drafts.author,
  context: drafts.context,
  finalized_at: sql<string>`${drafts.finalized_at}`.as("finalized_at"),
  length: sql<number>`${drafts.pair_length}`.as("length"),
};

/**
 * `pair_length` is the combined length of a draft and its final. It is null if there is no edit to learn from: the
 * draft has no final, its author discarded it, or its texts have been deleted.
 */
function newestFinals(
  db: Db,
  skill: string,
  limit: number,
  dateFilter: SQL | undefined = isNotNull(drafts.finalized_at),
): RowsQuery<StoredFinal> {
  return db
    .select(finalColumns)
    .from(drafts)
    .where(and(eq(drafts.skill, skill), dateFilter, isNotNull(drafts.pair_length)))
    .orderBy(desc(drafts.finalized_at))
    .limit(limit);
}

/** The finals from before the window that no analysis has read, such as old finals that were just imported. */
function unanalysedOldFinals(db: Db, skill: string, windowStart: string): RowsQuery<StoredFinal> {
  const watermark = db.select({ watermark: skills.analysed_through }).from(skills).where(eq(skills.name, skill));
  const unanalysed = db
    .select(finalColumns)
    .from(drafts)
    .where(and(eq(drafts.skill, skill), gt(drafts.final_stored_at, watermark)))
    .orderBy(desc(drafts.final_stored_at))
    .limit(MAX_UNANALYSED_OLD_FINALS)
    .as("unread");
  return db
    .select()
    .from(unanalysed)
    .where(and(lte(unanalysed.finalized_at, windowStart), isNotNull(unanalysed.length)));
}

type StoredFeedback = Omit<StoredFinal, "length"> & { length: number | null; stored_at: string; hasText: boolean };

/**
 * The drafts whose feedback arrived on its own (or with an empty final), most recent feedback first. Such a draft may
 * also have a final that was sent separately.
 */
function newestFeedback(db: Db, skill: string): RowsQuery<StoredFeedback> {
  return db
    .select({
      id: drafts.id,
      author: drafts.author,
      context: drafts.context,
      finalized_at: sql<string>`${drafts.finalized_at}`,
      length: drafts.pair_length,
      stored_at: sql<string>`${drafts.feedback_stored_at}`,
      hasText: sql`${drafts.text_dropped_at} is null`.mapWith(Boolean).as("has_text"),
    })
    .from(drafts)
    .where(and(eq(drafts.skill, skill), isNotNull(drafts.feedback_stored_at)))
    .orderBy(desc(drafts.feedback_stored_at))
    .limit(MAX_NEWEST_ROWS);
}

function feedbackWithoutFinal(feedback: StoredFeedback[]): StoredFeedback[] {
  return feedback.filter(({ length, hasText }) => hasText && length === null).slice(0, MAX_DRAFTS_WITHOUT_FINAL);
}

/** A final with recent feedback is treated as inside the window, however old the final is. */
function finalsWithFeedbackSince(feedback: StoredFeedback[], windowStart: string): StoredFinal[] {
  return feedback.flatMap(({ length, ...final }) =>
    length !== null && final.stored_at > windowStart ? [{ ...final, length }] : [],
  );
}

function hasNewEvidenceQuery(db: Db, skill: string): RowsQuery<{ hasNew: boolean }> {
  return db
    .select({ hasNew: hasNewEvidence.as("has_new") })
    .from(skills)
    .where(eq(skills.name, skill));
}

/**
 * Estimates how many finals an analysis would read now. It queries only the newest finals, which are enough to fill a
 * sample.
 */
export async function estimateEvidenceCounts(
  { db }: Services,
  skill: string,
  windowDays: number,
): Promise<{ finals: number; withoutFinal: number; hasNew: boolean }> {
  const windowStart = timestamp(Date.now() - windowDays * DAY);
  const [[skillRow], unanalysedFinals, recentFinals, feedback] = await db.batch([
    hasNewEvidenceQuery(db, skill),
    unanalysedOldFinals(db, skill, windowStart),
    newestFinals(db, skill, MAX_NEWEST_ROWS),
    newestFeedback(db, skill),
  ]);
  const inWindow = recentFinals.filter(({ finalized_at }) => finalized_at > windowStart);
  const finals = sampleFinalIds(
    addOlderFinals([...inWindow, ...unanalysedFinals, ...finalsWithFeedbackSince(feedback, windowStart)], recentFinals),
  ).length;
  return { finals, withoutFinal: feedbackWithoutFinal(feedback).length, hasNew: skillRow?.hasNew ?? false };
}

export async function selectEvidence({ db }: Services, skill: string, windowDays: number): Promise<EvidenceSelection> {
  const periodsAgo = (periods: number): string => timestamp(Date.now() - (periods * windowDays * DAY) / WINDOW_PERIODS);
  const periodBounds = Array.from({ length: WINDOW_PERIODS + 1 }, (_, periods) => periodsAgo(periods));

  // The skill has several authors if `min(author)` and `max(author)` differ.
  const authorQuery = (aggregate: typeof max) =>
    db
      .select({ author: aggregate(drafts.author) })
      .from(drafts)
      .where(and(eq(drafts.skill, skill), isNotNull(drafts.author)));

  const [
    [minAuthor],
    [maxAuthor],
    [skillRow],
    [newestFinal],
    feedback,
    recentFinals,
    unanalysedFinals,
    ...finalsByPeriod
  ] = await db.batch([
    authorQuery(min),
    authorQuery(max),
    hasNewEvidenceQuery(db, skill),
    db
      .select({ watermark: max(drafts.final_stored_at) })
      .from(drafts)
      .where(eq(drafts.skill, skill)),
    newestFeedback(db, skill),
    newestFinals(db, skill, MAX_NEWEST_ROWS),
    unanalysedOldFinals(db, skill, periodsAgo(WINDOW_PERIODS)),
    ...periodBounds
      .slice(1)
      .map((from, period) =>
        newestFinals(
          db,
          skill,
          MAX_CANDIDATES_PER_PERIOD,
          and(gt(drafts.finalized_at, from), lte(drafts.finalized_at, periodBounds[period] ?? from)),
        ),
      ),
  ]);
  const candidates = addOlderFinals(
    [...unanalysedFinals, ...finalsByPeriod.flat(), ...finalsWithFeedbackSince(feedback, periodsAgo(WINDOW_PERIODS))],
    recentFinals,
  );
  const hasSeveralAuthors =
    minAuthor?.author !== maxAuthor?.author || new Set(candidates.map(({ author }) => author)).size > 1;
  const finalIds = sampleFinalIds(candidates);
  const ids = [
    ...finalIds,
    ...feedbackWithoutFinal(feedback)
      .map(({ id }) => id)
      .reverse(),
  ];
  const watermark = [newestFinal?.watermark ?? "", feedback[0]?.stored_at ?? ""].sort().at(-1) ?? "";
  return {
    ids,
    finals: finalIds.length,
    candidates: candidates.length,
    hasSeveralAuthors,
    hasNew: skillRow?.hasNew ?? false,
    watermark,
  };
}

/** A draft pair with the time at which the draft was created, and the version of the skill that it was written with. */
export type DatedDraftPair = DraftPair & { version: number | null; created_at: string };

export interface LoadedEvidence {
  draftPairs: DatedDraftPair[];
  /** The drafts that have feedback but whose final is missing or empty. They do not count towards edit frequencies. */
  feedback: Omit<DraftPair, "final">[];
}

/** Loads the drafts in the order of `ids`, skipping those that have been deleted or that their author discarded. */
export async function loadEvidence({ db }: Services, ids: string[]): Promise<LoadedEvidence> {
  const { id, version, author, context, created_at, format, ai_draft, human_final, feedback_comment } = drafts;
  const bytes = sql`octet_length(${ai_draft}) + coalesce(octet_length(${human_final}), 0)`;
  const idsWithBatch = await db
    .select({ id, batch: sql<number>`sum(${bytes}) over (order by ${id}) / ${sql.raw(String(MAX_BYTES_PER_READ))}` })
    .from(drafts)
    .where(isAmong(id, ids));

  const evidence: LoadedEvidence = { draftPairs: [], feedback: [] };
  for (const batchRows of Map.groupBy(idsWithBatch, ({ batch }) => batch).values()) {
    const rows = await db
      .select({
        id,
        version,
        author,
        context,
        created_at,
        format,
        ai_draft,
        human_final,
        feedback_comment,
        rating: drafts.feedback_rating,
        pair_length: drafts.pair_length,
        // Truncate a long input. Keep the end of a conversation, since the draft replies to its last messages, and the
        // beginning of any other input.
        input: sql<
          string | null
        >`iif(length(${drafts.input}) > ${MAX_LOADED_LENGTH.input} and json_array_length(${drafts.messages}) > 2,
          '…' || substr(${drafts.input}, ${1 - MAX_LOADED_LENGTH.input}), substr(${drafts.input}, 1, ${MAX_LOADED_LENGTH.input + 1}))`,
      })
      .from(drafts)
      .where(
        isAmong(
          id,
          batchRows.map((row) => row.id),
        ),
      );
    const draftPairs = rows.map((row) => ({
      id: row.id,
      version: row.version,
      created_at: row.created_at,
      author: row.author ?? undefined,
      context: row.context ?? undefined,
      ...cleanPair(row.ai_draft, row.human_final ?? "", row.format),
      input: row.input ? truncate(row.input, MAX_LOADED_LENGTH.input) : undefined,
      comment: row.feedback_comment ? truncate(row.feedback_comment, MAX_LOADED_LENGTH.comment) : undefined,
      rating: row.rating ?? undefined,
    }));
    const idsWithoutFinal = new Set(rows.flatMap((row) => (row.pair_length === null ? [row.id] : [])));
    const feedback = draftPairs
      .filter((draftPair) => idsWithoutFinal.has(draftPair.id) && draftPair.draft !== "")
      .map(({ final: _, ...draftPair }) => ({
        ...draftPair,
        draft: truncate(draftPair.draft, MAX_LOADED_LENGTH.draftWithoutFinal),
      }));
    // Clone, because a V8 substring keeps the whole original string in memory.
    evidence.draftPairs.push(...structuredClone(draftPairs.filter((draftPair) => !idsWithoutFinal.has(draftPair.id))));
    evidence.feedback.push(...structuredClone(feedback));
  }
  for (const list of [evidence.draftPairs, evidence.feedback])
    list.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
  return { ...evidence, draftPairs: stripRepeatedFooters(evidence.draftPairs).filter((pair) => !isDiscarded(pair)) };
}

export async function markAnalysed({ db }: Services, skill: string, watermark: string): Promise<void> {
  await db.update(skills).set({ analysed_through: watermark }).where(eq(skills.name, skill));
}

interface StoredFinal {
  id: string;
  author: string | null;
  context: Record<string, string> | null;
  finalized_at: string;
  /** The combined length of the cleaned draft and final, in characters. */
  length: number;
}

/**
 * Adds older finals to those in the window, to reach `TARGET_FINALS` and to enlarge small groups. Otherwise no habits
 * could be learned for an occasional author or a rare context tag, which never has enough finals in one window.
 */
function addOlderFinals(inWindow: StoredFinal[], newest: StoredFinal[]): StoredFinal[] {
  const chosen = new Map([...newest.slice(0, TARGET_FINALS), ...inWindow].map((final) => [final.id, final]));
  const groupsOf = ({ author, context }: StoredFinal): string[] => [
    ...(author ? [JSON.stringify([author])] : []),
    ...Object.entries(context ?? {}).map((tag) => JSON.stringify(tag)),
  ];
  const groups = Map.groupBy([...chosen.values()].flatMap(groupsOf), (group) => group);
  const finalsNeededByGroup = new Map(
    [...groups].flatMap(([group, { length }]) =>
      length < MIN_FINALS_PER_GROUP ? [[group, 2 * MIN_FINALS_PER_GROUP - length]] : [],
    ),
  );
  const older: StoredFinal[] = [];
  for (const final of newest) {
    const smallGroups = chosen.has(final.id) ? [] : groupsOf(final).filter((group) => finalsNeededByGroup.get(group));
    for (const group of smallGroups) finalsNeededByGroup.set(group, (finalsNeededByGroup.get(group) ?? 0) - 1);
    if (smallGroups.length > 0) older.push(final);
  }
  return [...chosen.values(), ...older.slice(0, MAX_FINALS_ADDED_FOR_SMALL_GROUPS)];
}

/** The ids of the finals to analyse, oldest first: all candidates, or a random sample if they exceed the limits. */
function sampleFinalIds(candidates: StoredFinal[]): string[] {
  // Sorting by a hash of the id makes the sample reproducible and independent of the order of the data.
  const shuffled = sortedBy(candidates, ({ id }) => seededRandom(id)());
  // Round-robin over authors, so that a prolific author cannot crowd out the others.
  const interleaved = [...Map.groupBy(shuffled, ({ author }) => author).values()]
    .flatMap((group) => group.map((candidate, position) => ({ ...candidate, position })))
    .sort((a, b) => a.position - b.position);
  let remainingCharacters = MAX_SAMPLE_CHARACTERS;
  const withinSizeLimit = interleaved.filter(({ length }) => {
    if (length > remainingCharacters) return false;
    remainingCharacters -= length;
    return true;
  });
  const sampledIds = new Set(withinSizeLimit.slice(0, MAX_FINALS).map(({ id }) => id));
  return candidates
    .filter(({ id }) => sampledIds.has(id))
    .reverse()
    .sort((a, b) => a.finalized_at.localeCompare(b.finalized_at))
    .map(({ id }) => id);
}
