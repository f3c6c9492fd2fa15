// Detects full storage, for error messages and the health check. Also compacts the database files in local mode.

import { sql } from "drizzle-orm";
import { Problem, problemOf } from "../../lib/errors.ts";
import type { Env, Services } from "../config/env.ts";
import { TtlCache } from "./cache.ts";
import { writeProbes } from "./schema/system.ts";

/**
 * The size of the health check's test write (the probe). It is too large for the free space in partly filled SQLite
 * pages, so it forces the database to grow.
 */
const PROBE_BYTES = 64 * 1024;
const DISK_FULL_MESSAGE =
  "The disk that holds Whetstone's data is full, so nothing can be stored. Free some space and try again.";

/** D1 and Durable Objects have no error code for full storage, so these are the messages that Cloudflare documents. */
const FULL_STORAGE_ERRORS: [cloudflareMessage: string, userMessage: string][] = [
  [
    "Exceeded maximum DB size",
    "The D1 database is full, so nothing can be stored. Export a backup, then erase old drafts or set RETENTION_DAYS. On the Free plan, upgrading raises the limit.",
  ],
  [
    "maximum account storage limit",
    "The Cloudflare account's D1 storage is full, so nothing can be stored. Delete a database that you do not need, or have the limit raised.",
  ],
  ["SQLITE_FULL", DISK_FULL_MESSAGE],
];

/** Local workerd reports a failed commit only as "internal error", so local mode checks the disk itself. */
async function isDiskFull({ DISK }: Env): Promise<boolean> {
  return (await DISK?.fetch("http://disk/"))?.status === 507;
}

/**
 * Skips Drizzle's wrapper error, whose message includes the query's parameters. `redactedRootCause` is not used,
 * because it truncates the message at the apostrophe in "D1's".
 */
function innermostMessage(error: unknown): string {
  if (!(error instanceof Error)) return "";
  return error.cause instanceof Error ? innermostMessage(error.cause) : error.message;
}

/** A `storage_full` problem if an unexpected error was caused by full storage, otherwise undefined. */
export async function fullStorageProblem(env: Env, error: unknown): Promise<Problem | undefined> {
  if (error instanceof Problem) return undefined;
  const cause = innermostMessage(error);
  const [, userMessage] = FULL_STORAGE_ERRORS.find(([message]) => cause.includes(message)) ?? [];
  if (userMessage) return new Problem("storage_full", userMessage);
  return (await isDiskFull(env)) ? new Problem("storage_full", DISK_FULL_MESSAGE) : undefined;
}

/** The `Problem` (API error) to report for a failed request. */
export async function errorToProblem(env: Env, error: unknown): Promise<Problem> {
  const problem = problemOf(error);
  return (await fullStorageProblem(env, error)) ?? problem;
}

async function probeStorage({ env, db }: Services): Promise<Problem | null> {
  if (await isDiskFull(env)) return new Problem("storage_full", DISK_FULL_MESSAGE);
  try {
    await db.insert(writeProbes).values({ filler: sql`zeroblob(${PROBE_BYTES})` });
    await db.delete(writeProbes);
    return null;
  } catch (error) {
    const problem = await errorToProblem(env, error);
    return problem.code === "storage_full"
      ? problem
      : new Problem("storage_unavailable", "The database does not accept writes. Whetstone's log has the cause.");
  }
}

/** Anyone can call the health check without a key, so the probe's result is cached to avoid a write on every call. */
const lastProbe = new TtlCache<Problem | null>();

export async function requireWritableStorage(services: Services): Promise<void> {
  const problem = await lastProbe.get("", () => probeStorage(services));
  if (problem) throw problem;
}

/** In local mode, rewrites the database files so that deleted text cannot be recovered from them. */
export async function compactLocalDatabaseFiles({ env }: Services): Promise<void> {
  const response = await env.COMPACTOR?.fetch("http://compactor/", { method: "POST" });
  if (!response || response.ok) return;
  throw new Problem(
    "storage_unavailable",
    `The records are deleted, but the data folder's files could not be compacted to remove the last copies: ${await response.text()} Fix that, and resume this job.`,
  );
}
