// A label is a named pointer to one version of a skill. Only a person moves it, so an app that asks for a label is
// unaffected by automatic changes and trials.

import { and, eq, getTableColumns, ne, type SQL, sql } from "drizzle-orm";
import { Problem } from "../lib/errors.ts";
import { randomId } from "../lib/text/hash.ts";
import { timestamp } from "../lib/time.ts";
import type { Services } from "../platform/config/env.ts";
import { clearCaches, TtlCache } from "../platform/db/cache.ts";
import { commit, type Db, type Write } from "../platform/db/client.ts";
import { filterBy, type Page, type PageQuery, readPage } from "../platform/db/page.ts";
import { labelMoves, labels, versions } from "../platform/db/schema/skills.ts";
import type { SaveOptions } from "./publish.ts";
import { promptOf } from "./skill-file.ts";
import { requireKnownSkill, requireLiveVersion, requireVersion } from "./versions.ts";

/** Means the live version, as it does in Langfuse, whose client libraries can fetch prompts from Whetstone. */
export const LATEST_LABEL = "latest";

export type Label = typeof labels.$inferSelect & {
  live_version: number;
  /**
   * Whether the label's version has a different text from the live version. Version numbers would not show this, since
   * a rollback creates a new version with an old text.
   */
  behind: boolean;
};
export type LabelMove = typeof labelMoves.$inferSelect;
type AuditFields = Pick<SaveOptions, "author" | "reason">;

function selectLabels(db: Db, skill: string, label?: string): Promise<Label[]> {
  const liveVersion = sql<number>`(select max(version) from ${versions} where skill = ${skill})`;
  const textOf = (version: SQL): SQL =>
    sql`(select content from ${versions} where skill = ${skill} and version = ${version})`;
  return db
    .select({
      ...getTableColumns(labels),
      live_version: liveVersion,
      behind: sql`${textOf(sql`labels.version`)} != ${textOf(liveVersion)}`.mapWith(Boolean),
    })
    .from(labels)
    .where(and(eq(labels.skill, skill), filterBy(labels.label, label)))
    .orderBy(labels.label);
}

/** In alphabetical order. */
export async function listLabels(services: Services, skill: string): Promise<Label[]> {
  const found = await selectLabels(services.db, skill);
  if (found.length === 0) await requireKnownSkill(services, skill);
  return found;
}

export async function requireLabel(services: Services, skill: string, label: string): Promise<Label> {
  const [found] = await selectLabels(services.db, skill, label);
  if (found) return found;
  await requireLiveVersion(services, skill);
  throw noSuchLabel(skill, label);
}

function noSuchLabel(skill: string, label: string): Problem {
  return new Problem("not_found", `The skill "${skill}" has no label "${label}".`, {
    apiAdvice: `GET /v1/skills/${skill}/labels lists them.`,
  });
}

/**
 * The write that adds a move to the label's history. `to` is null for a removal. The label's current version is read
 * inside the D1 batch, so that the history is right even if two moves race.
 */
function recordMove(db: Db, skill: string, label: string, to: number | null, { author, reason }: AuditFields): Write {
  const from = sql`(select version from ${labels} where skill = ${skill} and label = ${label})`;
  return db
    .insert(labelMoves)
    .select(
      sql`select ${randomId("move")}, ${skill}, ${label}, ${from}, ${to}, ${author}, ${reason ?? null}, ${timestamp()} where ${from} is not ${to}`,
    );
}

/** Creates or moves a label. Setting it to the version that it already has changes nothing. */
export async function setLabel(
  services: Services,
  skill: string,
  label: string,
  version: number,
  { author, reason = null }: AuditFields,
): Promise<Label> {
  if (label === LATEST_LABEL) {
    throw new Problem("invalid_input", `"${LATEST_LABEL}" is reserved for the live version. Choose another label.`);
  }
  await requireVersion(services, skill, version);
  const { db } = services;
  const values = { version, author, reason, updated_at: timestamp() };
  await commit(db, [
    recordMove(db, skill, label, version, { author, reason }),
    db
      .insert(labels)
      .values({ skill, label, ...values })
      .onConflictDoUpdate({
        target: [labels.skill, labels.label],
        set: values,
        setWhere: ne(labels.version, version),
      }),
  ]);
  clearCaches();
  return requireLabel(services, skill, label);
}

/** Returns the removed label. Its history is kept. */
export async function removeLabel(
  services: Services,
  skill: string,
  label: string,
  audit: AuditFields,
): Promise<Label> {
  const removed = await requireLabel(services, skill, label);
  const { db } = services;
  await commit(db, [
    recordMove(db, skill, label, null, audit),
    db.delete(labels).where(and(eq(labels.skill, skill), eq(labels.label, label))),
  ]);
  clearCaches();
  return removed;
}

/** Newest first. */
export async function listLabelMoves(
  services: Services,
  skill: string,
  query: PageQuery & { label?: string },
): Promise<Page<LabelMove>> {
  await requireKnownSkill(services, skill);
  return readPage(services.db, query, {
    from: labelMoves,
    columns: getTableColumns(labelMoves),
    where: [eq(labelMoves.skill, skill), filterBy(labelMoves.label, query.label)],
  });
}

/**
 * The version that an app has pinned, by label or by number. If neither field is set, the app gets the live version.
 */
export interface Pin {
  label?: string | null;
  version?: number | null;
}

export interface PinnedPrompt extends Pick<Label, "version" | "live_version" | "behind"> {
  prompt: string;
  /** Why the version was made. */
  reason: string | null;
  /** The version that each of the skill's labels points to. */
  labels: Map<string, number>;
}

const cache = new TtlCache<PinnedPrompt>();

/** The prompt of the pinned version, even while a trial is running. It is cached for a few seconds. */
export async function requirePinnedPrompt(
  services: Services,
  skill: string,
  { label, version }: Pin,
): Promise<PinnedPrompt> {
  if (label && version) throw new Problem("invalid_input", "Ask for a label or a version, but not both.");
  const found = await cache.get(JSON.stringify([skill, label, version]), async () => {
    const labelRows = await services.db.select().from(labels).where(eq(labels.skill, skill));
    const live = await requireLiveVersion(services, skill);
    const versionByLabel = new Map(labelRows.map((row) => [row.label, row.version]));
    const pinnedVersion =
      label && label !== LATEST_LABEL ? versionByLabel.get(label.normalize()) : (version ?? live.version);
    if (pinnedVersion === undefined) throw noSuchLabel(skill, label as string);
    const { content, reason } =
      pinnedVersion === live.version ? live : await requireVersion(services, skill, pinnedVersion);
    return {
      prompt: promptOf(content),
      version: pinnedVersion,
      live_version: live.version,
      behind: content !== live.content,
      reason,
      labels: versionByLabel,
    };
  });
  return found as PinnedPrompt;
}
