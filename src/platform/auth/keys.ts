// Creates, looks up, lists and revokes app keys.

import { and, eq, getTableColumns, isNull } from "drizzle-orm";
import { z } from "zod";
import { logError, Problem } from "../../lib/errors.ts";
import { randomId, sha256 } from "../../lib/text/hash.ts";
import { MINUTE, timestamp } from "../../lib/time.ts";
import type { Services } from "../config/env.ts";
import { shortTextField, skillNameField } from "../config/fields.ts";
import { TtlCache } from "../db/cache.ts";
import { type Page, type PageQuery, readPage } from "../db/page.ts";
import { appKeys } from "../db/schema/system.ts";
import { insertSecretRow } from "./secret-row.ts";

export type AppKey = Omit<typeof appKeys.$inferSelect, "hash">;

const { hash: _hash, ...publicColumns } = getTableColumns(appKeys);
/** About the write throughput of one D1 database, so the default limit stops only a runaway loop. */
const DEFAULT_CALLS_PER_MINUTE = 60_000;
/**
 * A key's first characters are stored, so that people can recognise it: "wsk_" and six of its 48 hexadecimal digits.
 */
const PREFIX_LENGTH = 10;
/** A key's last use is recorded at most this often, to avoid a write on every call. */
const LAST_USE_WRITE_INTERVAL = 5 * MINUTE;
const cache = new TtlCache<AppKey>();

export const keyInput = z.strictObject({
  name: shortTextField,
  skills: z.array(skillNameField).min(1).max(200).nullish(),
  calls_a_minute: z.int().min(1).max(10_000_000).nullish(),
});

/**
 * Creates an app key and returns it with its secret. The secret cannot be read again, because the database stores only
 * its hash. Throws if `id` already exists, as it does when a form is submitted twice.
 */
export async function createKey(
  { db }: Services,
  { name, skills, calls_a_minute }: z.infer<typeof keyInput>,
  id: string = randomId("key"),
): Promise<AppKey & { key: string }> {
  const key = randomId("wsk", 24);
  const row = {
    id,
    name,
    skills: skills ?? null,
    calls_a_minute: calls_a_minute ?? DEFAULT_CALLS_PER_MINUTE,
    created_at: timestamp(),
    revoked_at: null,
    prefix: key.slice(0, PREFIX_LENGTH),
    last_used_at: null,
  };
  await insertSecretRow(db, db.insert(appKeys).values({ ...row, hash: await sha256(key) }), `The key for ${name}`);
  return { ...row, key };
}

export function findKey({ db }: Services, key: string): Promise<AppKey | undefined> {
  return cache.get(key, async () => {
    const [found] = await db
      .select(publicColumns)
      .from(appKeys)
      .where(and(eq(appKeys.hash, await sha256(key)), isNull(appKeys.revoked_at)));
    if (found && (found.last_used_at ?? "") < timestamp(Date.now() - LAST_USE_WRITE_INTERVAL)) {
      // This also fills in the prefix of a key that was created before prefixes were stored. A failed write is only
      // logged, because prompts must still be served when the database is full.
      await db
        .update(appKeys)
        .set({ last_used_at: timestamp(), prefix: key.slice(0, PREFIX_LENGTH) })
        .where(eq(appKeys.id, found.id))
        .catch((error: unknown) => logError("A key's last use could not be recorded", error));
    }
    return found;
  });
}

export async function listKeys({ db }: Services, query: PageQuery): Promise<Page<AppKey>> {
  return readPage(db, query, { from: appKeys, columns: publicColumns });
}

export async function revokeKey({ db }: Services, id: string): Promise<AppKey> {
  const [, [key]] = await db.batch([
    db
      .update(appKeys)
      .set({ revoked_at: timestamp() })
      .where(and(eq(appKeys.id, id), isNull(appKeys.revoked_at))),
    db.select(publicColumns).from(appKeys).where(eq(appKeys.id, id)),
  ]);
  if (!key) throw new Problem("not_found", `There is no key "${id}".`, { apiAdvice: "GET /v1/keys lists their ids." });
  cache.clear();
  return key;
}
