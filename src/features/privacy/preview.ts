// Counts what an erasure would delete, with the conditions that the erasure itself uses.

import { and, count, gt, lte, sql } from "drizzle-orm";
import type { Services } from "../../platform/config/env.ts";
import { isAmong } from "../../platform/db/client.ts";
import { maxRowid, rowidOf } from "../../platform/db/page.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import { finals } from "../../platform/db/schema/finals.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { versions } from "../../platform/db/schema/skills.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { draftFilter, requestFilter, type Selection } from "./erasure.ts";
import { unmatchedFinalsFilter } from "./finals.ts";
import { findDraftAuthors, matchingSpellings } from "./spellings.ts";

/** Tags are not indexed, so a preview by tag alone reads only the newest drafts. */
export const MAX_DRAFTS_PREVIEWED = 200_000;
const DRAFTS_PER_QUERY = 20_000;

export interface ErasurePreview {
  drafts: { skill: string; count: number }[];
  /** False if older drafts were not searched. The erasure searches all of them. */
  isComplete: boolean;
  /** How the author's name is spelt in the stored drafts. */
  spellings: string[];
  tasks: number;
  /** Those found by their sender or tag. The erasure also finds some by their text. */
  unmatchedFinals: number;
  /** The skills in which the author has a layer. */
  layers: string[];
}

async function countDrafts(
  { db }: Services,
  selection: Selection,
  spellings: string[],
): Promise<Pick<ErasurePreview, "drafts" | "isComplete">> {
  const position = rowidOf(drafts);
  const last = await maxRowid(db, drafts);
  const first = selection.author ? 0 : Math.max(0, last - MAX_DRAFTS_PREVIEWED);
  const counts = new Map<string, number>();
  for (let after = first; after < last; after = selection.author ? last : after + DRAFTS_PER_QUERY) {
    const range = selection.author
      ? isAmong(drafts.author, spellings)
      : and(gt(position, after), lte(position, after + DRAFTS_PER_QUERY));
    const rows = await db
      .select({ skill: drafts.skill, count: count() })
      .from(drafts)
      .where(await draftFilter(db, selection, range))
      .groupBy(sql`+${drafts.skill}`);
    for (const { skill, count } of rows) counts.set(skill, (counts.get(skill) ?? 0) + count);
  }
  return { drafts: [...counts].map(([skill, count]) => ({ skill, count })), isComplete: first === 0 };
}

async function findLayers({ db }: Services, { author, context, skill }: Selection): Promise<string[]> {
  if (!author || context) return [];
  const layers = await db.all<{ value: string; name: string }>(
    sql`select substr(skill, instr(skill, '@') + 1) as value, substr(skill, 1, instr(skill, '@') - 1) as name
      from ${versions} where instr(skill, '@') > 0 group by skill`,
  );
  const spellings = matchingSpellings(layers, author);
  const names = layers
    .filter(({ value, name }) => spellings.includes(value) && (!skill || name === skill))
    .map(({ name }) => name);
  return [...new Set(names)];
}

export async function previewErasure(
  services: Services,
  kinds: Job["kinds"],
  selection: Selection,
): Promise<ErasurePreview> {
  const { db } = services;
  const unjournalled = { db, step: async <Value>(_key: string, run: () => Value | Promise<Value>) => run() };
  const spellings = selection.author ? await findDraftAuthors(unjournalled, selection.author) : [];
  const [counted, tasks, unmatchedFinals, layers] = await Promise.all([
    countDrafts(services, selection, spellings),
    requestFilter({ db, kinds }, selection).then((filter) => db.$count(jobs, filter)),
    unmatchedFinalsFilter(db, selection).then((filter) => db.$count(finals, filter)),
    findLayers(services, selection),
  ]);
  return { ...counted, spellings, tasks, unmatchedFinals, layers };
}
