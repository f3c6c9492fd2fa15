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
 * Drafts are read in batches of this many bytes. `MAX_SAMPLE_CHARACTERS` limits only the cleaned text, and the stored
 * text, which still has its markup and quoted threads, can reach 100 MB.
 */
const MAX_BYTES_PER_READ = 4_000_000;
const MAX_DRAFTS_WITHOUT_FINAL = 60;
/**
 * Length limits, in characters. A draft without a final can be truncated, since it has no edits to count and a model
 * sees only its beginning.
 */
export const MAX_LENGTH = { input: 4000, comment: 1000, draftWithoutFinal: 8000 };

/** If the window has fewer finals than this, older ones are added. */
const TARGET_FINALS = 30;
const MAX_FINALS = 200;
const MAX_SAMPLE_CHARACTERS = 2_000_000;

/**
 * If an author or context tag has fewer finals than this, older finals are added, up to a total of twice this number.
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
 * A null `pair_length` means that there is no edit to learn from: the draft has no final, its author discarded it, or
 * its texts have been deleted.
 */
function newestFinals(
  db: Db,
  skill: string,
  limit: number,
  period: SQL | undefined = isNotNull(drafts.finalized_at),
): RowsQuery<StoredFinal> {
  return db
    .select(finalColumns)
    .from(drafts)
    .where(and(eq(drafts.skill, skill), period, isNotNull(drafts.pair_length)))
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

/** The drafts that received feedback separately from a final, most recent feedback first. */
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

/** Feedback on an old final brings that final back into the analysis window. */
function finalsWithFeedbackSince(feedback: StoredFeedback[], windowStart: string): StoredFinal[] {
  return feedback.flatMap(({ length, ...final }) =>
    length !== null && final.stored_at > windowStart ? [{ ...final, length }] : [],
  );
}

function hasNewQuery(db: Db, skill: string): RowsQuery<{ hasNew: boolean }> {
  return db
    .select({ hasNew: hasNewEvidence.as("has_new") })
    .from(skills)
    .where(eq(skills.name, skill));
}

/**
 * Estimates how many finals an analysis would read now. It queries only the newest finals, which are enough to fill a
 * sample.
 */
export async function estimateEvidence(
  { db }: Services,
  skill: string,
  windowDays: number,
): Promise<{ finals: number; withoutFinal: number; hasNew: boolean }> {
  const windowStart = timestamp(Date.now() - windowDays * DAY);
  const [[skillRow], unanalysedFinals, recentFinals, feedback] = await db.batch([
    hasNewQuery(db, skill),
    unanalysedOldFinals(db, skill, windowStart),
    newestFinals(db, skill, MAX_NEWEST_ROWS),
    newestFeedback(db, skill),
  ]);
  const inWindow = recentFinals.filter(({ finalized_at }) => finalized_at > windowStart);
  const finals = sampleFinals(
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
    [firstAuthor],
    [lastAuthor],
    [skillRow],
    [newestFinal],
    feedback,
    recentFinals,
    unanalysedFinals,
    ...finalsByPeriod
  ] = await db.batch([
    authorQuery(min),
    authorQuery(max),
    hasNewQuery(db, skill),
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
    firstAuthor?.author !== lastAuthor?.author || new Set(candidates.map(({ author }) => author)).size > 1;
  const finals = sampleFinals(candidates);
  const ids = [
    ...finals,
    ...feedbackWithoutFinal(feedback)
      .map(({ id }) => id)
      .reverse(),
  ];
  const watermark = [newestFinal?.watermark ?? "", feedback[0]?.stored_at ?? ""].sort().at(-1) ?? "";
  return {
    ids,
    finals: finals.length,
    candidates: candidates.length,
    hasSeveralAuthors,
    hasNew: skillRow?.hasNew ?? false,
    watermark,
  };
}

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
        // A draft replies to the last messages of a conversation, so a long conversation keeps its end. Any other input
        // keeps its beginning.
        input: sql<
          string | null
        >`iif(length(${drafts.input}) > ${MAX_LENGTH.input} and json_array_length(${drafts.messages}) > 2,
          '…' || substr(${drafts.input}, ${1 - MAX_LENGTH.input}), substr(${drafts.input}, 1, ${MAX_LENGTH.input + 1}))`,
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
      input: row.input ? truncate(row.input, MAX_LENGTH.input) : undefined,
      comment: row.feedback_comment ? truncate(row.feedback_comment, MAX_LENGTH.comment) : undefined,
      rating: row.rating ?? undefined,
    }));
    const idsWithoutFinal = new Set(rows.flatMap((row) => (row.pair_length === null ? [row.id] : [])));
    const feedback = draftPairs
      .filter((draftPair) => idsWithoutFinal.has(draftPair.id) && draftPair.draft !== "")
      .map(({ final: _, ...draftPair }) => ({
        ...draftPair,
        draft: truncate(draftPair.draft, MAX_LENGTH.draftWithoutFinal),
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
 * Adds older finals to those in the window, to reach `TARGET_FINALS` and to enlarge small groups. A rare author or
 * context tag never has enough finals in one window, so its habits could not be learned otherwise.
 */
function addOlderFinals(inWindow: StoredFinal[], newest: StoredFinal[]): StoredFinal[] {
  const chosen = new Map([...newest.slice(0, TARGET_FINALS), ...inWindow].map((final) => [final.id, final]));
  const groupsOf = ({ author, context }: StoredFinal): string[] => [
    ...(author ? [JSON.stringify([author])] : []),
    ...Object.entries(context ?? {}).map((tag) => JSON.stringify(tag)),
  ];
  const groups = Map.groupBy([...chosen.values()].flatMap(groupsOf), (group) => group);
  const shortfalls = new Map(
    [...groups].flatMap(([group, { length }]) =>
      length < MIN_FINALS_PER_GROUP ? [[group, 2 * MIN_FINALS_PER_GROUP - length]] : [],
    ),
  );
  const older: StoredFinal[] = [];
  for (const final of newest) {
    const smallGroups = chosen.has(final.id) ? [] : groupsOf(final).filter((group) => shortfalls.get(group));
    for (const group of smallGroups) shortfalls.set(group, (shortfalls.get(group) ?? 0) - 1);
    if (smallGroups.length > 0) older.push(final);
  }
  return [...chosen.values(), ...older.slice(0, MAX_FINALS_ADDED_FOR_SMALL_GROUPS)];
}

/** The ids of the finals to analyse, oldest first: all candidates, or a random sample if they exceed the limits. */
function sampleFinals(candidates: StoredFinal[]): string[] {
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
