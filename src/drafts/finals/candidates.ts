// Finds the drafts that a final may have come from. Only the newest drafts are considered, so that the cost does not
// grow with the number of stored drafts, and storing a draft does not have to update a full-text index. Drafts are
// ranked by their sketches. A sketch is the set of shingles (hashed pairs of adjacent tokens) at the start of a text.

import { and, eq, isNull, type SQL, type SQLWrapper, sql } from "drizzle-orm";
import type { Shingles } from "../../lib/text/shingles.ts";
import { type Db, isAmong, unindexed } from "../../platform/db/client.ts";
import { rowidOf } from "../../platform/db/page.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import { ADMIN_OWNER, accessibleTo } from "../ownership.ts";
import { INTERNAL_APP } from "../serve.ts";
import {
  type Candidate,
  type CandidateMetadata,
  COMPARED_PREFIX_CHARS,
  type FinalToMatch,
  SKETCH_PREFIX_CHARS,
  shortlist,
  sketchOf,
} from "./match.ts";

/** How many of the newest drafts a search covers, not counting drafts that already have a final. */
export const DRAFT_SEARCH_LIMIT = 1000;
/**
 * The search also covers this many of the author's newest drafts, and this many recently updated drafts. If the skill
 * is known, the latter are its drafts that most recently received a final.
 */
const EXTRA_DRAFT_SEARCH_LIMIT = 200;
/** HTML can be many times longer than the text that it contains. */
const HTML_LENGTH_FACTOR = 8;
const DRAFTS_PER_READ = 500;
/** At 4 bytes per shingle, this is 20 MB. */
const MAX_CACHED_SHINGLES = 5_000_000;
/** A cache entry's fixed overhead, as the number of shingles that would take the same memory. */
const ENTRY_OVERHEAD_SHINGLES = 200;

/** Limits which drafts a final may be matched to. */
export interface DraftFilter {
  /** The name of the app key that sent the final, or `ADMIN_OWNER`. */
  owner: string;
  skill: string | null;
  /** The skills that the key may use, or null for all. */
  allowed_skills: string[] | null;
}

/** `isSameFinal` is true if the draft already has exactly this text as its final. */
export type StoredCandidate = Candidate & { finalized_at: string | null; isSameFinal: boolean };
type SketchedDraft = CandidateMetadata & { sketch: Shingles };

const rowid = rowidOf(drafts);
/** The key changes whenever the draft is updated, so that a cached sketch is never stale. */
const cacheKey = sql<string>`${rowid} || ' ' || ${drafts.stored_at}`;
const metadataColumns = {
  ...{ id: drafts.id, author: drafts.author, context: drafts.context, created_at: drafts.created_at },
  isOpen: sql`${drafts.finalized_at} is null`.mapWith(Boolean),
  // Whether Whetstone generated the draft. `app` alone does not tell, because `INTERNAL_APP` is also its default.
  isGenerated: sql`${drafts.app} = ${INTERNAL_APP} and ${drafts.assignment} is not null`.mapWith(Boolean),
};

let cache = { sketches: new Map<string, SketchedDraft>(), shingleCount: 0 };

/** SQL for a prefix of the draft that has about `length` characters after any HTML markup is removed. */
export function draftPrefix(length: number, text: SQLWrapper = drafts.ai_draft): SQL<string> {
  return sql`substr(${text}, 1, ${length} * iif(${drafts.format} = 'html', ${HTML_LENGTH_FACTOR}, 1))`;
}

function matchesFilter({ owner, skill, allowed_skills }: DraftFilter): SQL | undefined {
  return and(
    accessibleTo(owner),
    skill ? eq(unindexed(drafts.skill), skill) : undefined,
    allowed_skills ? isAmong(unindexed(drafts.skill), allowed_skills) : undefined,
    // Excludes drafts whose texts retention has deleted.
    isNull(unindexed(drafts.text_dropped_at)),
  );
}

/**
 * Selects the rowids of the drafts to search. Each subquery reads a bounded range of one index. The rest of the filter
 * is applied afterwards, because a subquery with more conditions could scan any number of rows.
 */
function newestRowids({ owner, skill }: DraftFilter, author: string | null): SQL {
  const newest = (where: SQL, limit: number, order: SQL = sql`rowid`): SQL =>
    sql`select * from (select rowid from ${drafts} where ${where} order by ${order} desc limit ${limit})`;
  const newestOpen = (where: SQL): SQL => newest(sql`${where} and finalized_at is null`, DRAFT_SEARCH_LIMIT);
  const isFromApp = owner !== ADMIN_OWNER;
  const queries = [
    // `owner` is null for drafts that were stored before that column was added.
    newestOpen(skill ? sql`skill = ${skill}` : isFromApp ? sql`owner is null` : sql`true`),
    isFromApp && newestOpen(sql`owner = ${owner}`),
    author && newest(sql`author = ${author}`, EXTRA_DRAFT_SEARCH_LIMIT),
    // `> ''` excludes nulls, and is a range that an index can serve.
    skill
      ? newest(sql`skill = ${skill} and final_stored_at > ''`, EXTRA_DRAFT_SEARCH_LIMIT, sql`final_stored_at`)
      : newest(sql`text_dropped_at is null and stored_at > ''`, EXTRA_DRAFT_SEARCH_LIMIT, sql`stored_at`),
  ];
  return sql.join(
    queries.flatMap((query) => query || []),
    sql` union all `,
  );
}

/** The sketches of the drafts that pass the filter, newest first. Only uncached drafts are read from D1. */
async function readSketches(db: Db, filter: DraftFilter, author: string | null): Promise<SketchedDraft[]> {
  // The keys are concatenated, because one row is much cheaper to return than a thousand.
  const [aggregate] = await db
    .select({ cacheKeys: sql<string | null>`group_concat(${cacheKey})` })
    .from(drafts)
    .where(and(sql`${rowid} in (${newestRowids(filter, author)})`, matchesFilter(filter)));
  const cacheKeys = aggregate?.cacheKeys?.split(",").reverse() ?? [];
  if (cache.shingleCount > MAX_CACHED_SHINGLES) cache = { sketches: new Map(), shingleCount: 0 };
  // A concurrent request may replace `cache` while this one waits for D1.
  const cacheInUse = cache;
  const uncachedRowids = cacheKeys
    .filter((key) => !cacheInUse.sketches.has(key))
    .map((key) => Number.parseInt(key, 10));
  for (let from = 0; from < uncachedRowids.length; from += DRAFTS_PER_READ) {
    const rows = await db
      .select({ ...metadataColumns, key: cacheKey, format: drafts.format, text: draftPrefix(SKETCH_PREFIX_CHARS) })
      .from(drafts)
      .where(isAmong(rowid, uncachedRowids.slice(from, from + DRAFTS_PER_READ)));
    for (const { key, format, text, ...metadata } of rows) {
      if (cacheInUse.sketches.has(key)) continue;
      const sketch = sketchOf(text, format);
      cacheInUse.sketches.set(key, { ...metadata, sketch });
      cacheInUse.shingleCount += sketch.length + ENTRY_OVERHEAD_SHINGLES;
    }
  }
  return cacheKeys.flatMap((key) => cacheInUse.sketches.get(key) ?? []);
}

/** The drafts that pass the filter and are most like the final, the most similar first. */
export async function findCandidates(db: Db, final: FinalToMatch & DraftFilter): Promise<StoredCandidate[]> {
  const ids = shortlist(final, await readSketches(db, final, final.author)).map(({ id }) => id);
  if (ids.length === 0) return [];
  const rows = await db
    .select({
      ...metadataColumns,
      format: drafts.format,
      finalized_at: drafts.finalized_at,
      ai_draft: draftPrefix(COMPARED_PREFIX_CHARS),
      input: sql<string | null>`substr(${drafts.input}, 1, ${COMPARED_PREFIX_CHARS})`,
      isSameFinal: sql`${drafts.human_final} is ${final.human_final}`.mapWith(Boolean),
    })
    .from(drafts)
    .where(and(isAmong(drafts.id, ids), matchesFilter(final)));
  return rows.sort((a, b) => ids.indexOf(a.id) - ids.indexOf(b.id));
}
