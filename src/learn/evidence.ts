import { and, desc, eq, gt, isNotNull, lte, max, min, type SQL, sql } from "drizzle-orm";
import type { RunnableQuery } from "drizzle-orm/runnable-query";
import { commit, type Db, isAmong } from "../db/client.ts";
import { drafts } from "../db/schema/drafts.ts";
import { skills } from "../db/schema/skills.ts";
import type { Services } from "../services.ts";
import { cleanPair, isDiscarded } from "../text/clean.ts";
import { withoutRepeatedFooters } from "../text/mail/signature.ts";
import { DAY, timestamp } from "../time.ts";
import type { Example } from "./finding.ts";
import { reachBack, type StoredFinal, sample } from "./sample.ts";

/** The window is read in parts, so that a busy skill's sample covers all of it and costs no more than this. */
const WINDOW_PARTS = 7;
const CANDIDATES_A_PART = 1000;
const FURTHEST_BACK = 500;
/** The sample is bounded by its cleaned texts. With markup and quoted threads, the stored ones may be 100 MB. */
const BYTES_A_READ = 4_000_000;

/** True for a row of `skills` that has a final which Analyze has not seen. */
export const hasNewFinals: SQL<boolean> = sql`exists (
  select 1 from ${drafts} where drafts.skill = skills.name and drafts.final_stored_at > skills.analysed_through)`.mapWith(
  Boolean,
);

export interface Selection {
  ids: string[];
  /** How many of them have a final. The others have only feedback. */
  finals: number;
  hasNew: boolean;
  /** When the newest final was stored. */
  through: string;
  hasSeveralAuthors: boolean;
}

type Rows<Row> = RunnableQuery<Row[], "sqlite">;

function newestFinals(
  db: Db,
  skill: string,
  limit: number,
  period: SQL | undefined = isNotNull(drafts.finalized_at),
): Rows<StoredFinal> {
  return db
    .select({
      id: drafts.id,
      author: drafts.author,
      context: drafts.context,
      finalized_at: sql<string>`${drafts.finalized_at}`,
      length: sql<number>`${drafts.pair_length}`,
    })
    .from(drafts)
    .where(and(eq(drafts.skill, skill), period, isNotNull(drafts.pair_length)))
    .orderBy(desc(drafts.finalized_at))
    .limit(limit);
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
): Promise<{ finals: number; hasNew: boolean }> {
  const [[state], latest] = await db.batch([newnessOf(db, skill), newestFinals(db, skill, FURTHEST_BACK)]);
  const from = timestamp(Date.now() - windowDays * DAY);
  const inWindow = latest.filter(({ finalized_at }) => finalized_at > from);
  return { finals: sample(reachBack(inWindow, latest)).length, hasNew: state?.hasNew ?? false };
}

export async function selectEvidence({ db }: Services, skill: string, windowDays: number): Promise<Selection> {
  const ago = (parts: number): string => timestamp(Date.now() - (parts * windowDays * DAY) / WINDOW_PARTS);
  const bounds = Array.from({ length: WINDOW_PARTS + 1 }, (_, parts) => ago(parts));

  const authorAt = (end: typeof max) =>
    db
      .select({ author: end(drafts.author) })
      .from(drafts)
      .where(and(eq(drafts.skill, skill), isNotNull(drafts.author)));

  const [[first], [last], [state], [stored], latest, ...parts] = await db.batch([
    authorAt(min),
    authorAt(max),
    newnessOf(db, skill),
    db
      .select({ through: max(drafts.final_stored_at) })
      .from(drafts)
      .where(eq(drafts.skill, skill)),
    newestFinals(db, skill, FURTHEST_BACK),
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
  const candidates = reachBack(parts.flat(), latest);
  const hasSeveralAuthors = first?.author !== last?.author || new Set(candidates.map(({ author }) => author)).size > 1;
  const ids = sample(candidates);
  return { ids, finals: ids.length, hasSeveralAuthors, hasNew: state?.hasNew ?? false, through: stored?.through ?? "" };
}

export type DatedExample = Example & { version: number | null; created_at: string };

export interface LoadedFinals {
  examples: DatedExample[];
  /** The model's earlier summaries, by draft. */
  summaries: Record<string, string>;
}

/** In the order of `ids`. A draft that has been deleted since, or was discarded, is left out. */
export async function loadEvidence({ db }: Services, ids: string[]): Promise<LoadedFinals> {
  const { id, version, author, context, created_at, format, ai_draft, human_final, feedback_comment, edit_summary } =
    drafts;
  const bytes = sql`octet_length(${ai_draft}) + coalesce(octet_length(${human_final}), 0)`;
  const placed = await db
    .select({ id, read: sql<number>`sum(${bytes}) over (order by ${id}) / ${sql.raw(String(BYTES_A_READ))}` })
    .from(drafts)
    .where(isAmong(id, ids));

  const evidence: LoadedFinals = { examples: [], summaries: {} };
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
        edit_summary,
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
      comment: row.feedback_comment || undefined,
    }));
    // A copy, since a piece of a string keeps the whole of it in memory.
    evidence.examples.push(...structuredClone(examples));
    const summaries = Object.fromEntries(rows.flatMap((row) => (row.edit_summary ? [[row.id, row.edit_summary]] : [])));
    evidence.summaries = { ...evidence.summaries, ...summaries };
  }
  evidence.examples.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
  return { ...evidence, examples: withoutRepeatedFooters(evidence.examples).filter((pair) => !isDiscarded(pair)) };
}

/** A final that was replaced after `through` keeps no summary of the one before. */
export async function saveSummaries(
  { db }: Services,
  summaries: Record<string, string>,
  through: string,
): Promise<void> {
  await commit(
    db,
    Object.entries(summaries).map(([id, edit_summary]) =>
      db
        .update(drafts)
        .set({ edit_summary })
        .where(and(eq(drafts.id, id), lte(drafts.final_stored_at, through))),
    ),
  );
}

export async function markAnalysed({ db }: Services, skill: string, through: string): Promise<void> {
  await db.update(skills).set({ analysed_through: through }).where(eq(skills.name, skill));
}
