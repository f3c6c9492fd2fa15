// Creates new versions of a skill or layer, atomically with any related writes.

import { sql } from "drizzle-orm";
import { Problem } from "../lib/errors.ts";
import { timestamp } from "../lib/time.ts";
import type { Services } from "../platform/config/env.ts";
import { fitsInBytes, MAX_TEXT_BYTES } from "../platform/config/fields.ts";
import { clearCaches } from "../platform/db/cache.ts";
import { commitUnlessDuplicate, type Db, type Write } from "../platform/db/client.ts";
import { decisions, removedRules, skills, versions } from "../platform/db/schema/skills.ts";
import { wakeOutboxRelay } from "../platform/notify/outbox.ts";
import { splitLayerName } from "./layers.ts";
import { learnedRules } from "./learned-rules.ts";
import { requireNoRenameOrDeletion } from "./names.ts";
import { registerSkill } from "./settings.ts";
import { endTrialWrites, findRunningTrial, type Trial, type TrialEnding } from "./trial-state.ts";
import { findLiveVersion, requireVersion, type Version } from "./versions.ts";

const MAX_ATTEMPTS = 25;

export type NextVersion = Pick<Version, "content" | "source" | "author"> & Partial<Pick<Version, "reason" | "job_id">>;

/** The writes to make, planned against the current state of a skill. */
export interface PublishPlan {
  /** No version is created if the content equals the live version's. */
  next?: NextVersion;
  /** Writes that precede the new version's insert in the D1 batch. */
  writesBefore?: Write[];
  /** Builds the writes that follow that insert, given the resulting live version number. */
  writesAfter?: (version: number) => Write[];
  /** Ends the running trial in this way. If omitted, a new version or a rollback ends the trial as inconclusive. */
  endTrial?: TrialEnding;
}

/**
 * The only way to change a skill or layer. It uses optimistic concurrency: `plan` sees the live version, and its writes
 * are committed as one D1 batch. If another writer commits first, the whole batch fails and `plan` runs again.
 */
export async function publish(
  services: Services,
  skill: string,
  plan: (live: Version | undefined, trial: Trial | undefined) => PublishPlan | Promise<PublishPlan>,
): Promise<Version | undefined> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const live = await findLiveVersion(services, skill);
    if (!live) await requireNoRenameOrDeletion(services, skill);
    const trial = await findRunningTrial(services, skill);
    const { next, writesBefore = [], writesAfter, endTrial } = await plan(live, trial);
    const created = next && next.content !== live?.content ? buildVersion(skill, next, live) : undefined;
    const trialEnding =
      trial && (endTrial ?? (next && (created || next.source === "rollback") && inconclusiveEnding(next)));
    const writes = [
      ...writesBefore,
      ...(trialEnding
        ? [
            idempotencyKeyWrite(services.db, `trial:${trial.id}`),
            ...(await endTrialWrites(services, trial, trialEnding)),
          ]
        : []),
      ...(created ? versionWrites(services.db, created, live) : []),
      ...(writesAfter?.((created ?? live)?.version ?? 0) ?? []),
    ];
    if (await commitUnlessDuplicate(services.db, writes)) {
      clearCaches();
      if (trialEnding) await wakeOutboxRelay(services);
      return created ?? live;
    }
  }
  throw new Problem("write_conflict", `The skill "${skill}" is being changed by too many requests at once. Try again.`);
}

/** A write that makes its D1 batch commit at most once per `id`: a second batch fails with a unique-key violation. */
export function idempotencyKeyWrite(db: Db, id: string): Write {
  return db.insert(decisions).values({ id, created_at: timestamp() });
}

function inconclusiveEnding({ author, source }: NextVersion): TrialEnding {
  const action = source === "rollback" ? "rolled the skill back" : "changed the skill";
  return {
    status: "inconclusive",
    reason: `The trial ended because ${author} ${action}. Apps then got the live version by default.`,
  };
}

function buildVersion(skill: string, next: NextVersion, live: Version | undefined): Version {
  if (!fitsInBytes(next.content, MAX_TEXT_BYTES)) {
    throw new Problem(
      "invalid_state",
      `This change would take the skill past ${MAX_TEXT_BYTES / 1024} KB. Shorten the skill first.`,
    );
  }
  const { reason = null, job_id = null } = next;
  return { ...next, skill, version: (live?.version ?? 0) + 1, reason, job_id, created_at: timestamp() };
}

/**
 * A write that fails its D1 batch if this version no longer exists, which happens if the skill was renamed or deleted
 * after the version was read. It causes the failure by inserting a duplicate of the skill's row.
 */
function failIfVersionMissing(db: Db, { skill, version }: Version): Write {
  const isMissing = sql`not exists (select 1 from ${versions} where skill = ${skill} and version = ${version})`;
  return db
    .insert(skills)
    .select(sql`select * from ${skills} where name = ${splitLayerName(skill).skill} and ${isMissing}`);
}

function versionWrites(db: Db, created: Version, live: Version | undefined): Write[] {
  const currentRules = new Set(learnedRules(created.content).map(({ text }) => text));
  const removed = learnedRules(live?.content ?? "").flatMap(({ text }) => (currentRules.has(text) ? [] : [text]));
  // SQLite needs `where true` to parse an `on conflict` clause after `insert ... select`.
  const recordRemoved = db
    .insert(removedRules)
    .select(sql`select ${created.skill}, value from json_each(${JSON.stringify(removed)}) where true`)
    .onConflictDoNothing();
  return [
    registerSkill(db, splitLayerName(created.skill).skill),
    ...(live ? [failIfVersionMissing(db, live)] : []),
    db.insert(versions).values(created),
    ...(removed.length > 0 ? [recordRemoved] : []),
  ];
}

/** Who changes a skill, and why. If `base_version` is given and is no longer live, the change is refused. */
export interface SaveOptions {
  author: string;
  reason?: string | null;
  base_version?: number | null;
}

/** Stores a text that a person supplied as the live version. */
export async function saveSkill(
  services: Services,
  skill: string,
  content: string,
  { base_version, author, reason }: SaveOptions,
  source: Version["source"] = "manual",
): Promise<Version> {
  const saved = await publish(services, skill, (live) => {
    const liveVersion = live?.version ?? 0;
    // Saving the live text again is a retry, not a conflict.
    if ((base_version ?? liveVersion) !== liveVersion && content !== live?.content) {
      const detail = `base_version is ${base_version}, but version ${liveVersion} is live. Fetch it, merge your edit and send that.`;
      throw new Problem("version_conflict", detail);
    }
    return { next: { author, reason, content, source } };
  });
  return saved as Version;
}

export async function rollBack(
  services: Services,
  skill: string,
  version: number,
  options: SaveOptions,
): Promise<Version> {
  const { content } = await requireVersion(services, skill, version);
  const reason = options.reason ?? `Back to version ${version}`;
  return saveSkill(services, skill, content, { ...options, reason }, "rollback");
}
