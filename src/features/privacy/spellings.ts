// An author or a tag is stored as each app spelt it. SQLite can fold neither case nor normal form beyond
// ASCII, so the stored values are read and compared here.
import { and, type Column, type SQL, sql } from "drizzle-orm";
import { type Db, isAmong } from "../../platform/db/client.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import { proposals, versions } from "../../platform/db/schema/skills.ts";
import type { Job } from "../../platform/jobs/job.ts";

const AUTHORS_A_STEP = 5000;

/** Through upper case, so that "ß" meets "SS" and "ς" meets "σ". The dot is what "İ" leaves behind. */
function fold(name: string): string {
  return name
    .normalize("NFKD")
    .toLowerCase()
    .toUpperCase()
    .toLowerCase()
    .normalize("NFKD")
    .replaceAll("i\u0307", "i")
    .trim();
}

/** The ones among these that are `name`, in any case or Unicode normal form. */
export function spellingsAmong(stored: { value: unknown }[], name: string): string[] {
  const wanted = fold(name);
  return stored.flatMap(({ value }) => (typeof value === "string" && fold(value) === wanted ? [value] : []));
}

/** A test of `context` for the tag, in each spelling of its key and its value that these rows have. */
export async function hasTag(
  db: Db,
  { from, where, context }: { from: SQL; where: SQL | undefined; context: Column | SQL },
  [key, value]: [string, string],
): Promise<SQL> {
  const tags = sql`json_each(${context}) as tag`;
  const tests: SQL[] = [];
  for (const [part, name] of [
    [sql`tag.key`, key],
    [sql`tag.value`, value],
  ] as const) {
    const stored = await db.all<{ value: unknown }>(
      sql`select distinct ${part} as value from ${from} cross join ${tags} where ${and(where, ...tests) ?? sql`true`}`,
    );
    const spellings = spellingsAmong(stored, name);
    if (spellings.length === 0) return sql`false`;
    tests.push(isAmong(part, spellings));
  }
  return sql`exists (select 1 from ${tags} where ${and(...tests)})`;
}

/** It seeks from one author to the next in their index, so it reads a row an author and not a row a draft. */
function authorsAfter(after: string): SQL {
  return sql`with recursive authors(value) as (
      select (select min(author) from ${drafts} where author > ${after})
      union all
      select (select min(author) from ${drafts} where author > authors.value) from authors where value is not null
      limit ${AUTHORS_A_STEP})
    select value from authors where value is not null`;
}

export async function findDraftAuthors(job: Job, author: string): Promise<string[]> {
  const found: string[] = [];
  for (let page = 0, after: string | null = ""; after !== null; page++) {
    const from: string = after;
    const { spellings, last } = await job.step(`authors:${page}`, async () => {
      const stored = await job.db.all<{ value: string }>(authorsAfter(from));
      return { spellings: spellingsAmong(stored, author), last: stored[AUTHORS_A_STEP - 1]?.value ?? null };
    });
    found.push(...spellings);
    after = last;
  }
  return found;
}

/** A layer can outlast its author's drafts. */
export async function findLayerAuthors({ db }: Job, author: string): Promise<string[]> {
  const stored = await db.all<{ value: string }>(
    sql`select substr(skill, instr(skill, '@') + 1) as value from ${versions} where instr(skill, '@') > 0
      union select layer from ${proposals} where layer is not null`,
  );
  return [...new Set([author, ...spellingsAmong(stored, author)])];
}
