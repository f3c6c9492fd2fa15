// Tracks whether a skill name is in use or free, and whether the skill that once had it was renamed or deleted.

import { and, eq, exists, inArray, not, notExists, or, type SQL, sql } from "drizzle-orm";
import { Problem } from "../lib/errors.ts";
import { stableId } from "../lib/text/hash.ts";
import type { Services } from "../platform/config/env.ts";
import { type Db, isAmong, unindexed, type Write } from "../platform/db/client.ts";
import { skillAxes } from "../platform/db/schema/arena.ts";
import { drafts, trend, trials } from "../platform/db/schema/drafts.ts";
import { cases, checklists, skillFiles } from "../platform/db/schema/evals.ts";
import { jobs } from "../platform/db/schema/jobs.ts";
import { formerNames, labels, proposals, skills, versions } from "../platform/db/schema/skills.ts";
import { UNFINISHED_JOB_STATUSES } from "../platform/jobs/jobs.ts";
import { isSkillOrLayer, layerName, splitLayerName } from "./layers.ts";

export type FormerName = typeof formerNames.$inferSelect;

/**
 * A deterministic id for something that belongs to a skill or layer. It survives a rename, and differs from the ids of
 * an earlier skill with the same name.
 */
export async function stableIdInSkill(
  { db }: Services,
  prefix: string,
  name: string,
  ...parts: (string | number)[]
): Promise<string> {
  const { skill, layer } = splitLayerName(name);
  const [row] = await db.select({ uid: skills.uid }).from(skills).where(eq(skills.name, skill));
  return stableId(prefix, layerName(row?.uid ?? skill, layer), ...parts);
}

/** Whether this name has no checklist, cases, attached files, axes or settings. */
function hasNoConfiguration(name: string): SQL {
  const hasNoRows = [checklists, cases, skillFiles, skillAxes].map(
    (table) => sql`not exists (select 1 from ${table} where ${isSkillOrLayer(table.skill, name)})`,
  );
  return sql`${and(...hasNoRows)} and not exists (select 1 from ${skills} where name = ${name} and settings != '{}')`;
}

function hasNoVersion(name: string, where: SQL = sql`true`): SQL {
  return sql`not exists (select 1 from ${versions} where ${isSkillOrLayer(versions.skill, name)} and ${where})`;
}

/**
 * Whether this name has only drafts and data derived from them, in which case it is probably a misspelling of another
 * skill's name. An automatically learned version (`auto_evolve`) counts as derived data, unless the skill has a label
 * or a trial, or a draft that was written with one of its versions has a final.
 */
export async function hasOnlyDrafts({ db }: Services, name: string): Promise<boolean> {
  const hasOnlyDerivedData = and(
    hasNoConfiguration(name),
    hasNoVersion(name, sql`source != 'auto_evolve'`),
    ...[labels, trials].map((table) => sql`not exists (select 1 from ${table} where skill = ${name})`),
    sql`not exists (select 1 from ${trend} where skill = ${name} and version > 0 and finals > 0)`,
  );
  return Boolean((await db.get<{ derived: number }>(sql`select ${hasOnlyDerivedData} as derived`)).derived);
}

/**
 * The write that deletes a name's row in `skills` if nothing uses the name, as when it had only drafts and those have
 * been deleted. Call `clearCaches` after committing it.
 */
export function unregisterNameIfUnused(db: Db, name: string): Write {
  const isUnused = and(
    hasNoConfiguration(name),
    hasNoVersion(name),
    notExists(db.select({ id: drafts.id }).from(drafts).where(eq(drafts.skill, name))),
    notExists(db.select({ id: proposals.id }).from(proposals).where(eq(proposals.skill, name))),
    notExists(
      db
        .select({ id: jobs.id })
        .from(jobs)
        .where(and(eq(jobs.skill, name), inArray(jobs.status, UNFINISHED_JOB_STATUSES))),
    ),
  );
  return db.delete(skills).where(and(eq(skills.name, name), isUnused));
}

/** Matches a rename or deletion that involves one of these names, and is queued (`requested`) or running (`moving`). */
export function isRenameOrDeletionOf(names: string[]): SQL | undefined {
  return and(
    inArray(formerNames.status, ["requested", "moving"]),
    or(inArray(unindexed(formerNames.name), names), inArray(unindexed(formerNames.renamed_to), names)),
  );
}

export function renameOrDeletionError({ name, renamed_to, job_id }: FormerName): Problem {
  const action = renamed_to ? `renamed to "${renamed_to}"` : "deleted";
  return new Problem(
    "invalid_state",
    `The skill "${name}" is being ${action}. Wait for the job ${job_id}, or resume it if it has stopped.`,
  );
}

export async function requireNoRenameOrDeletion({ db }: Services, name: string): Promise<void> {
  const [inProgress] = await db
    .select()
    .from(formerNames)
    .where(isRenameOrDeletionOf([name]));
  if (inProgress) throw renameOrDeletionError(inProgress);
}

/** Finds which of these names belonged to a renamed or deleted skill, and have not been reused for a new version. */
function findFormerNames({ db }: Services, names: string[]): Promise<FormerName[]> {
  const isReused = exists(
    db.select({ version: versions.version }).from(versions).where(eq(versions.skill, formerNames.name)),
  );
  return db
    .select()
    .from(formerNames)
    .where(and(isAmong(formerNames.name, names), eq(unindexed(formerNames.status), "done"), not(isReused)));
}

export async function findFormerName(services: Services, name: string): Promise<FormerName | undefined> {
  return (await findFormerNames(services, [name]))[0];
}

/** The current name of each of these skills that has been renamed. */
export async function findRenames(services: Services, names: string[]): Promise<Map<string, string>> {
  const found = names.length > 0 ? await findFormerNames(services, names) : [];
  return new Map(found.flatMap(({ name, renamed_to }) => (renamed_to ? [[name, renamed_to] as const] : [])));
}

/** A 404 that says what happened to the skill, if it was renamed or deleted. Otherwise returns `fallback`. */
export async function missingSkillError(services: Services, name: string, fallback: Problem): Promise<Problem> {
  const former = await findFormerName(services, name);
  if (!former) return fallback;
  const outcome = former.renamed_to ? `renamed to "${former.renamed_to}"` : "deleted";
  return new Problem("not_found", `The skill "${name}" has been ${outcome}.`);
}
