// Finds every stored spelling of an author or a tag, since apps may send the same name in different cases and Unicode
// normal forms. SQLite cannot fold case beyond ASCII or normalise Unicode, so the stored values are compared in
// JavaScript.

import { and, type Column, type SQL, sql } from "drizzle-orm";
import { type Db, isAmong } from "../../platform/db/client.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import { proposals, versions } from "../../platform/db/schema/skills.ts";
import type { Job } from "../../platform/jobs/job.ts";

const AUTHORS_PER_STEP = 5000;

/** Case-folds via upper case, so that "ß" matches "SS" and "ς" matches "σ". "İ" becomes a plain "i". */
export function caseFold(name: string): string {
  return name
    .normalize("NFKD")
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .normalize("NFKD")
    .replaceAll("i\u0307", "i")
    .trim();
}

/** The stored values that equal `name`, ignoring case and Unicode normal form. */
export function matchingSpellings(stored: { value: unknown }[], name: string): string[] {
  const wanted = caseFold(name);
  return stored.flatMap(({ value }) => (typeof value === "string" && caseFold(value) === wanted ? [value] : []));
}

/**
 * A cheap substring prefilter, so that SQLite parses the tags of only a few rows. JSON with non-ASCII characters or
 * escapes always passes, because SQLite cannot compare it reliably.
 */
function mayContain(json: Column | SQL, name: string): SQL {
  return sql`(instr(lower(${json}), ${caseFold(name)}) or length(${json}) < octet_length(${json}) or instr(${json}, '\\'))`;
}

/**
 * Builds a SQL condition that is true if the JSON column `context` has the tag, in any spelling. It first reads the
 * stored spellings from the rows that `from` and `where` select.
 */
export async function buildTagFilter(
  db: Db,
  { from, where, context }: { from: SQL; where: SQL | undefined; context: Column | SQL },
  [key, value]: [string, string],
): Promise<SQL> {
  const tags = sql`json_each(${context}) as tag`;
  const isCandidate = sql`${context} is not null and ${mayContain(context, value)}`;
  const conditions: SQL[] = [];
  for (const [part, name] of [
    [sql`tag.key`, key],
    [sql`tag.value`, value],
  ] as const) {
    const stored = await db.all<{ value: unknown }>(
      sql`select distinct ${part} as value from ${from} cross join ${tags} where ${and(where, isCandidate, ...conditions)}`,
    );
    const spellings = matchingSpellings(stored, name);
    if (spellings.length === 0) return sql`false`;
    conditions.push(isAmong(part, spellings));
  }
  return sql`(${isCandidate} and exists (select 1 from ${tags} where ${and(...conditions)}))`;
}

/**
 * The next page of distinct authors. It is a loose index scan, which reads one row per author instead of one per draft.
 */
function distinctAuthorsAfter(after: string): SQL {
  return sql`with recursive authors(value) as (
      select (select min(author) from ${drafts} where author > ${after})
      union all
      select (select min(author) from ${drafts} where author > authors.value) from authors where value is not null
      limit ${AUTHORS_PER_STEP})
    select value from authors where value is not null`;
}

export async function findAuthorSpellingsInDrafts(job: Pick<Job, "db" | "step">, author: string): Promise<string[]> {
  const found: string[] = [];
  for (let page = 0, after: string | null = ""; after !== null; page++) {
    const cursor: string = after;
    const { spellings, last } = await job.step(`authors:${page}`, async () => {
      const stored = await job.db.all<{ value: string }>(distinctAuthorsAfter(cursor));
      return { spellings: matchingSpellings(stored, author), last: stored[AUTHORS_PER_STEP - 1]?.value ?? null };
    });
    found.push(...spellings);
    after = last;
  }
  return found;
}

// A layer is stored under the name "SKILL@AUTHOR".
export const isLayerName = (name: Column | SQL): SQL => sql`instr(${name}, '@') > 0`;
export const authorOfLayer = (name: Column | SQL): SQL => sql`substr(${name}, instr(${name}, '@') + 1)`;

/**
 * Layers are searched separately because a layer can still exist after its author's drafts are gone. A proposal's
 * `layer` column holds the name of the layer's author.
 */
export async function findAuthorSpellingsInLayers({ db }: Job, author: string): Promise<string[]> {
  const stored = await db.all<{ value: string }>(
    sql`select ${authorOfLayer(versions.skill)} as value from ${versions} where ${isLayerName(versions.skill)}
      union select layer from ${proposals} where layer is not null`,
  );
  return [...new Set([author, ...matchingSpellings(stored, author)])];
}
