// Reads skills and their versions. New versions are created in publish.ts.

import { and, desc, eq, getTableColumns, sql } from "drizzle-orm";
import { z } from "zod";
import { unifiedDiff } from "../lib/diff/line-diff.ts";
import { Problem } from "../lib/errors.ts";
import type { Services } from "../platform/config/env.ts";
import { isAmong } from "../platform/db/client.ts";
import { type Page, type PageQuery, readPage } from "../platform/db/page.ts";
import { skills, versions } from "../platform/db/schema/skills.ts";
import { splitLayerName } from "./layers.ts";
import { missingSkillError } from "./names.ts";

export type Version = typeof versions.$inferSelect;

/** The author of automatic versions and decisions. */
export const SYSTEM_AUTHOR = "whetstone";

/** The newest version, which is the live one. */
export async function findLiveVersion({ db }: Services, skill: string): Promise<Version | undefined> {
  const [live] = await db
    .select()
    .from(versions)
    .where(eq(versions.skill, skill))
    .orderBy(desc(versions.version))
    .limit(1);
  return live;
}

/** The number of each skill's live version, or null for a skill that has no version. */
export async function findLiveVersionNumbers({ db }: Services, names: string[]): Promise<Map<string, number | null>> {
  const rows = await db.all<{ name: string; live: number | null }>(sql`
    select value as name, (select max(version) from ${versions} where skill = value) as live
    from json_each(${JSON.stringify(names)})`);
  return new Map(rows.map(({ name, live }) => [name, live]));
}

export function noVersionYetProblem(name: string): Problem {
  const { skill, layer } = splitLayerName(name);
  if (layer)
    return new Problem("not_found", `The skill "${skill}" has no layer for the author "${layer}".`, {
      apiAdvice: `GET /v1/skills/${skill}/layers lists its layers.`,
    });
  return new Problem("not_found", `The skill "${skill}" has no version yet.`, {
    apiAdvice: `Store one with PUT /v1/skills/${skill}.`,
  });
}

export async function requireLiveVersion(services: Services, skill: string): Promise<Version> {
  const live = await findLiveVersion(services, skill);
  if (!live) throw await missingSkillError(services, skill, noVersionYetProblem(skill));
  return live;
}

export async function requireVersion(services: Services, skill: string, version: number): Promise<Version> {
  const [found] = await services.db
    .select()
    .from(versions)
    .where(and(eq(versions.skill, skill), eq(versions.version, version)));
  if (found) return found;
  const live = await requireLiveVersion(services, skill);
  throw new Problem(
    "not_found",
    `The skill "${skill}" has no version ${version}. Its versions are 1 to ${live.version}.`,
  );
}

/** Lists a skill's versions, newest first, without their texts. */
export async function listVersions(
  services: Services,
  skill: string,
  query: PageQuery,
): Promise<Page<Omit<Version, "content">>> {
  const { content: _, ...columns } = getTableColumns(versions);
  const page = await readPage(services.db, query, {
    from: versions,
    columns,
    where: [eq(versions.skill, skill)],
    sortKey: sql`${versions.version}`,
  });
  if (page.items.length === 0) await requireLiveVersion(services, skill);
  return page;
}

export const versionRangeSchema = z.object({
  from: z.coerce.number().int().min(0).optional(),
  to: z.coerce.number().int().min(1).optional(),
});

/**
 * The diff between two versions: by default, the live version and the one before it. Version 0 stands for the empty
 * text before version 1.
 */
export async function diffVersions(
  services: Services,
  skill: string,
  range: z.infer<typeof versionRangeSchema>,
): Promise<{ from: number; to: number; diff: string }> {
  const to = await (range.to ? requireVersion(services, skill, range.to) : requireLiveVersion(services, skill));
  const from = range.from ?? to.version - 1;
  const before = from === 0 ? "" : (await requireVersion(services, skill, from)).content;
  return { from, to: to.version, diff: unifiedDiff(before, to.content, [`v${from}`, `v${to.version}`]) };
}

/** Lists all skills. `version` is null for a skill that only has drafts so far. */
export async function listSkills(
  { db }: Services,
  query: PageQuery,
): Promise<Page<{ name: string; version: number | null; updated_at: string | null }>> {
  const newest = sql`(select max(version) from ${versions} as own where own.skill = ${skills.name})`;
  return readPage(db, query, {
    from: skills,
    leftJoin: [versions, and(eq(versions.skill, skills.name), eq(versions.version, newest))],
    columns: { name: skills.name, version: versions.version, updated_at: versions.created_at },
  });
}

/** Throws for a name that has no version, draft or settings, since it is probably a typo. */
export async function requireKnownSkill(services: Services, name: string): Promise<void> {
  if (await isKnownSkill(services, name)) return;
  const notFound = new Problem("not_found", `There is no skill "${name}", and no draft refers to it.`, {
    apiAdvice: "GET /v1/skills lists them.",
  });
  throw await missingSkillError(services, name, notFound);
}

/** The names that have no version, draft or settings. */
export async function findUnknownSkills({ db }: Services, names: string[]): Promise<string[]> {
  const known = await db.select({ name: skills.name }).from(skills).where(isAmong(skills.name, names));
  return names.filter((name) => !known.some((row) => row.name === name));
}

/** Whether the name has a version, a draft or settings. */
export async function isKnownSkill({ db }: Services, name: string): Promise<boolean> {
  return (await db.$count(skills, eq(skills.name, name))) > 0;
}
