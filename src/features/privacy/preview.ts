// Counts what an erasure would delete, with the same SQL filters as the erasure itself.

import { count, sql } from "drizzle-orm";
import type { Services } from "../../platform/config/env.ts";
import { isAmong, unindexed } from "../../platform/db/client.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import { finals } from "../../platform/db/schema/finals.ts";
import { jobs } from "../../platform/db/schema/jobs.ts";
import { versions } from "../../platform/db/schema/skills.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { draftFilter, type ErasureSelection, taskFilter } from "./erasure.ts";
import { unmatchedFinalsFilter } from "./finals.ts";
import { authorOfLayer, findAuthorSpellingsInDrafts, isLayerName, matchingSpellings } from "./spellings.ts";

export interface ErasurePreview {
  drafts: { skill: string; count: number }[];
  /** How the author's name is spelt in the stored drafts. */
  spellings: string[];
  tasks: number;
  /**
   * Counts only the finals that have the author or tag. The erasure also deletes those whose text mentions the tag's
   * value.
   */
  unmatchedFinals: number;
  /** The skills in which the author has a layer (personal rules). */
  skillsWithLayer: string[];
}

async function countDrafts(
  { db }: Services,
  selection: ErasureSelection,
  spellings: string[],
): Promise<ErasurePreview["drafts"]> {
  const belongsToAuthor = selection.author ? isAmong(drafts.author, spellings) : undefined;
  return db
    .select({ skill: drafts.skill, count: count() })
    .from(drafts)
    .where(await draftFilter(db, selection, belongsToAuthor))
    .groupBy(unindexed(drafts.skill));
}

async function findSkillsWithAuthorLayer(
  { db }: Services,
  { author, context, skill }: ErasureSelection,
): Promise<string[]> {
  if (!author || context) return [];
  // A layer is stored under the name "SKILL@AUTHOR". Here `name` is the skill and `value` is the author.
  const layers = await db.all<{ value: string; name: string }>(
    sql`select ${authorOfLayer(versions.skill)} as value, substr(skill, 1, instr(skill, '@') - 1) as name
      from ${versions} where ${isLayerName(versions.skill)} group by skill`,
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
  selection: ErasureSelection,
): Promise<ErasurePreview> {
  const { db } = services;
  const jobWithoutJournal = { db, step: async <Value>(_key: string, run: () => Value | Promise<Value>) => run() };
  const spellings = selection.author ? await findAuthorSpellingsInDrafts(jobWithoutJournal, selection.author) : [];
  const [draftCounts, tasks, unmatchedFinals, skillsWithLayer] = await Promise.all([
    countDrafts(services, selection, spellings),
    taskFilter({ db, kinds }, selection).then((filter) => db.$count(jobs, filter)),
    unmatchedFinalsFilter(db, selection).then((filter) => db.$count(finals, filter)),
    findSkillsWithAuthorLayer(services, selection),
  ]);
  return { drafts: draftCounts, spellings, tasks, unmatchedFinals, skillsWithLayer };
}
