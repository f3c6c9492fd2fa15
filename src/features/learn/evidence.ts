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
import type { Example } from "./finding.ts";

/** The window is read in parts, so that a busy skill's sample covers all of it and costs no more than this. */
const WINDOW_PARTS = 7;
const CANDIDATES_A_PART = 1000;
const HISTORY_CANDIDATES = 2000;
const FURTHEST_BACK = 500;
/** The sample is bounded by its cleaned texts. With markup and quoted threads, the stored ones may be 100 MB. */
const BYTES_A_READ = 4_000_000;
const MAX_WITHOUT_FINAL = 60;
/** In characters. A draft without a final is only shown to a model, which reads no more of it. */
export const LONGEST = { input: 4000, comment: 1000, draftWithoutFinal: 8000 };

/** True for a row of `skills` that has a final or feedback which Analyze has not seen. */
export const hasNewFinals: SQL<boolean> = sql`(exists (
  select 1 from ${drafts} where drafts.skill = skills.name and drafts.final_stored_at > skills.analysed_through
) or exists (
  select 1 from ${drafts} where drafts.skill = skills.name and drafts.feedback_stored_at > skills.analysed_through
))`.mapWith(Boolean);

export interface Selection {
  ids: string[];
  /** How many of them have a final. The others have only feedback. */
  finals: number;
  /** How many finals those were drawn from. */
  candidates: number;
  hasNew: boolean;
  /** When the newest final or feedback was stored. */
  through: string;
  hasSeveralAuthors: boolean;
}

type Rows<Row> = RunnableQuery<Row[], "sqlite">;

const finalColumns = {
  id: drafts.id,
  author: drafts.author,
  context: drafts.context,
  finalized_at: sql<string>`${drafts.finalized_at}`.as("finalized_at"),
  length: sql<number>`${drafts.pair_length}`.as("length"),
};

function newestFinals(
  db: Db,
  skill: string,
  limit: number,
  period: SQL | undefined = isNotNull(drafts.finalized_at),
): Rows<StoredFinal> {
  return db
    .select(finalColumns)
    .from(drafts)
    .where(and(eq(drafts.skill, skill), period, isNotNull(drafts.pair_length)))
    .orderBy(desc(drafts.finalized_at))
    .limit(limit);
}

/** The finals from before the window that no analysis has seen, as after an import. */
function unreadHistory(db: Db, skill: string, before: string): Rows<StoredFinal> {
  const analysed = db.select({ through: skills.analysed_through }).from(skills).where(eq(skills.name, skill));
  const unread = db
    .select(finalColumns)
    .from(drafts)
    .where(and(eq(drafts.skill, skill), gt(drafts.final_stored_at, analysed)))
    .orderBy(desc(drafts.final_stored_at))
    .limit(HISTORY_CANDIDATES)
    .as("unread");
  return db
    .select()
    .from(unread)
    .where(and(lte(unread.finalized_at, before), isNotNull(unread.length)));
}

type StoredFeedback = Omit<StoredFinal, "length"> & { length: number | null; stored_at: string; hasText: boolean };

/** The drafts that were last given feedback apart from a final, newest first. */
function newestFeedback(db: Db, skill: string): Rows<StoredFeedback> {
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
    .limit(FURTHEST_BACK);
}

function withoutFinal(feedback: StoredFeedback[]): StoredFeedback[] {
  return feedback.filter(({ length, hasText }) => hasText && length === null).slice(0, MAX_WITHOUT_FINAL);
}

/** Feedback on an old final brings it back into the window. */
function finalsJudgedSince(feedback: StoredFeedback[], from: string): StoredFinal[] {
  return feedback.flatMap(({ length, ...final }) =>
    length !== null && final.stored_at > from ? [{ ...final, length }] : [],
  );
}

function newnessOf(db: Db, skill: string): Rows<{ hasNew: boolean }> {
  return db
    .select({ hasNew: hasNewFinals.as("has_new") })
    .from(skills)
    .where(eq(skills.name, skill));
}

/** How many finals an analysis would read now. The newest are enough to tell, since they can fill a sample. */
export async function forecastEvidence(
  { db }: Services,
  skill: string,
  windowDays: number,
): Promise<{ finals: number; withoutFinal: number; hasNew: boolean }> {
  const from = timestamp(Date.now() - windowDays * DAY);
  const [[state], history, latest, feedback] = await db.batch([
    newnessOf(db, skill),
    unreadHistory(db, skill, from),
    newestFinals(db, skill, FURTHEST_BACK),
    newestFeedback(db, skill),
  ]);
  const inWindow = latest.filter(({ finalized_at }) => finalized_at > from);
  const finals = sample(reachBack([...inWindow, ...history, ...finalsJudgedSince(feedback, from)], latest)).length;
  return { finals, withoutFinal: withoutFinal(feedback).length, hasNew: state?.hasNew ?? false };
}

export async function selectEvidence({ db }: Services, skill: string, windowDays: number): Promise<Selection> {
  const ago = (parts: number): string => timestamp(Date.now() - (parts * windowDays * DAY) / WINDOW_PARTS);
  const bounds = Array.from({ length: WINDOW_PARTS + 1 }, (_, parts) => ago(parts));

  const authorAt = (end: typeof max) =>
    db
      .select({ author: end(drafts.author) })
      .from(drafts)
      .where(and(eq(drafts.skill, skill), isNotNull(drafts.author)));

  const [[first], [last], [state], [stored], feedback, latest, ...parts] = await db.batch([
    authorAt(min),
    authorAt(max),
    newnessOf(db, skill),
    db
      .select({ through: max(drafts.final_stored_at) })
      .from(drafts)
      .where(eq(drafts.skill, skill)),
    newestFeedback(db, skill),
    newestFinals(db, skill, FURTHEST_BACK),
    unreadHistory(db, skill, ago(WINDOW_PARTS)),
    ...bounds
      .slice(1)
      .map((from, part) =>
        newestFinals(
          db,
          skill,
          CANDIDATES_A_PART,
          and(gt(drafts.finalized_at, from), lte(drafts.finalized_at, bounds[part] ?? from)),
        ),
      ),
  ]);
  const candidates = reachBack([...parts.flat(), ...finalsJudgedSince(feedback, ago(WINDOW_PARTS))], latest);
  const hasSeveralAuthors = first?.author !== last?.author || new Set(candidates.map(({ author }) => author)).size > 1;
  const finals = sample(candidates);
  const ids = [
    ...finals,
    ...withoutFinal(feedback)
      .map(({ id }) => id)
      .reverse(),
  ];
  const through = [stored?.through ?? "", feedback[0]?.stored_at ?? ""].sort().at(-1) ?? "";
  return {
    ids,
    finals: finals.length,
    candidates: candidates.length,
    hasSeveralAuthors,
    hasNew: state?.hasNew ?? false,
    through,
  };
}

export type DatedExample = Example & { version: number | null; created_at: string };

export interface LoadedFinals {
  examples: DatedExample[];
  /** The drafts that have feedback, and no final or an empty one. They say nothing of what people edit or leave alone. */
  feedback: Omit<Example, "final">[];
}

/** In the order of `ids`. A draft that has been deleted since is left out, and a discarded one is no example. */
export async function loadEvidence({ db }: Services, ids: string[]): Promise<LoadedFinals> {
  const { id, version, author, context, created_at, format, ai_draft, human_final, feedback_comment } = drafts;
  const bytes = sql`octet_length(${ai_draft}) + coalesce(octet_length(${human_final}), 0)`;
  const placed = await db
    .select({ id, read: sql<number>`sum(${bytes}) over (order by ${id}) / ${sql.raw(String(BYTES_A_READ))}` })
    .from(drafts)
    .where(isAmong(id, ids));

  const evidence: LoadedFinals = { examples: [], feedback: [] };
  for (const part of Map.groupBy(placed, ({ read }) => read).values()) {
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
        input: sql<string | null>`substr(${drafts.input}, 1, ${LONGEST.input + 1})`,
      })
      .from(drafts)
      .where(
        isAmong(
          id,
          part.map((row) => row.id),
        ),
      );
    const examples = rows.map((row) => ({
      id: row.id,
      version: row.version,
      created_at: row.created_at,
      author: row.author ?? undefined,
      context: row.context ?? undefined,
      ...cleanPair(row.ai_draft, row.human_final ?? "", row.format),
      input: row.input ? truncate(row.input, LONGEST.input) : undefined,
      comment: row.feedback_comment ? truncate(row.feedback_comment, LONGEST.comment) : undefined,
      rating: row.rating ?? undefined,
    }));
    const open = new Set(rows.flatMap((row) => (row.pair_length === null ? [row.id] : [])));
    const feedback = examples
      .filter((example) => open.has(example.id) && example.draft !== "")
      .map(({ final: _, ...example }) => ({ ...example, draft: truncate(example.draft, LONGEST.draftWithoutFinal) }));
    // A copy, since a piece of a string keeps the whole of it in memory.
    evidence.examples.push(...structuredClone(examples.filter((example) => !open.has(example.id))));
    evidence.feedback.push(...structuredClone(feedback));
  }
  for (const list of [evidence.examples, evidence.feedback]) list.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
  return { ...evidence, examples: stripRepeatedFooters(evidence.examples).filter((pair) => !isDiscarded(pair)) };
}

export async function markAnalysed({ db }: Services, skill: string, through: string): Promise<void> {
  await db.update(skills).set({ analysed_through: through }).where(eq(skills.name, skill));
}

/** Analyze reaches back past its window until it has this many finals. */
const WANTED_FINALS = 30;
const MAX_FINALS = 200;
const MAX_CHARACTERS = 2_000_000;

/** An author or a situation with fewer finals than this is topped up to twice as many. */
const FEW_FINALS = 10;
const MAX_TOPPED_UP = 60;

export interface StoredFinal {
  id: string;
  author: string | null;
  context: Record<string, string> | null;
  finalized_at: string;
  length: number;
}

/**
 * The window's finals, and those of `newest` that it needs besides. A rare author or situation never has enough in
 * one window, so without older finals its habits would never be learned.
 */
export function reachBack(inWindow: StoredFinal[], newest: StoredFinal[]): StoredFinal[] {
  const chosen = new Map([...newest.slice(0, WANTED_FINALS), ...inWindow].map((final) => [final.id, final]));
  const groupsOf = ({ author, context }: StoredFinal): string[] => [
    ...(author ? [JSON.stringify([author])] : []),
    ...Object.entries(context ?? {}).map((tag) => JSON.stringify(tag)),
  ];
  const sizes = Map.groupBy([...chosen.values()].flatMap(groupsOf), (group) => group);
  const wanted = new Map(
    [...sizes].flatMap(([group, { length }]) => (length < FEW_FINALS ? [[group, 2 * FEW_FINALS - length]] : [])),
  );
  const older: StoredFinal[] = [];
  for (const final of newest) {
    const helped = chosen.has(final.id) ? [] : groupsOf(final).filter((group) => wanted.get(group));
    for (const group of helped) wanted.set(group, (wanted.get(group) ?? 0) - 1);
    if (helped.length > 0) older.push(final);
  }
  return [...chosen.values(), ...older.slice(0, MAX_TOPPED_UP)];
}

/** The finals to analyse, oldest first: all candidates, or past the bounds a random part of them. */
export function sample(all: StoredFinal[]): string[] {
  // Ids are hashed so that the choice repeats, and follows no rhythm in the data.
  const shuffled = sortedBy(all, ({ id }) => seededRandom(id)());
  // Authors take turns, so that a busy one cannot crowd the others out.
  const inTurns = [...Map.groupBy(shuffled, ({ author }) => author).values()]
    .flatMap((own) => own.map((candidate, turn) => ({ ...candidate, turn })))
    .sort((a, b) => a.turn - b.turn);
  let room = MAX_CHARACTERS;
  const chosen = inTurns.filter(({ length }) => {
    if (length > room) return false;
    room -= length;
    return true;
  });
  const kept = new Set(chosen.slice(0, MAX_FINALS).map(({ id }) => id));
  return all
    .filter(({ id }) => kept.has(id))
    .reverse()
    .sort((a, b) => a.finalized_at.localeCompare(b.finalized_at))
    .map(({ id }) => id);
}
