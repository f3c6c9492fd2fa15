// Manages the finals that matched no draft. Until such a final expires, a person can pair it with a draft or delete it.

import { eq, inArray, lt, sql } from "drizzle-orm";
import { Problem } from "../../lib/errors.ts";
import { DAY, timestamp } from "../../lib/time.ts";
import type { Env, Services } from "../../platform/config/env.ts";
import { type Page, type PageQuery, readPage } from "../../platform/db/page.ts";
import { finals } from "../../platform/db/schema/finals.ts";
import { compactLocalDatabaseFiles } from "../../platform/db/storage.ts";
import { requireDraftRow } from "../read.ts";
import { findCandidates, type StoredCandidate } from "./candidates.ts";
import {
  attachFinal,
  CLEARED_CONTENT_COLUMNS,
  isUnmatchedFinal,
  toUnmatchedFinal,
  type UnmatchedFinal,
} from "./receive.ts";

const MAX_RETENTION_DAYS = 7;
const PREVIEW_LENGTH = 2000;
const MAX_SUGGESTIONS = 5;
const DELETIONS_PER_QUERY = 1000;
const MAX_DELETE_QUERIES_PER_CALL = 20;

export type UnmatchedFinalSummary = Pick<
  typeof finals.$inferSelect,
  "id" | "skill" | "author" | "format" | "received_at"
> & {
  preview: string;
};

/** How many days an unmatched final is kept. The `RETENTION_DAYS` setting can only shorten that period. */
export function unmatchedRetentionDays({ RETENTION_DAYS }: Env): number {
  return Number(RETENTION_DAYS) >= 1 ? Math.min(MAX_RETENTION_DAYS, Number(RETENTION_DAYS)) : MAX_RETENTION_DAYS;
}

/** Newest first, with the start of each text. */
export function listUnmatchedFinals({ db }: Services, query: PageQuery): Promise<Page<UnmatchedFinalSummary>> {
  const { id, skill, author, format, received_at } = finals;
  const preview = sql<string>`substr(${finals.human_final}, 1, ${PREVIEW_LENGTH})`;
  return readPage(db, query, {
    from: finals,
    columns: { id, skill, author, format, received_at, preview },
    where: [isUnmatchedFinal],
  });
}

export async function requireUnmatchedFinal({ db }: Services, id: string): Promise<UnmatchedFinal> {
  const [row] = await db.select().from(finals).where(eq(finals.id, id));
  const final = toUnmatchedFinal(row);
  if (final) return final;
  throw new Problem(
    "not_found",
    `There is no unmatched final "${id}". It may have expired, or been paired with a draft or deleted.`,
  );
}

/** The open drafts that are most like the final. */
export async function suggestDrafts({ db }: Services, final: UnmatchedFinal): Promise<StoredCandidate[]> {
  return (await findCandidates(db, final)).filter(({ isOpen }) => isOpen).slice(0, MAX_SUGGESTIONS);
}

export async function pairFinal(services: Services, id: string, draftId: string): Promise<{ draft_id: string }> {
  const [final, draft] = await Promise.all([requireUnmatchedFinal(services, id), requireDraftRow(services, draftId)]);
  if (draft.text_dropped_at)
    throw new Problem("expired", "That draft is older than the retention period, so its text has been deleted.");
  if ((await attachFinal(services, final, draft)) === draftId) return { draft_id: draftId };
  // Pairing failed. If another request has paired or deleted the final, the next line throws. Otherwise, the cause is
  // that the draft already has a final.
  await requireUnmatchedFinal(services, id);
  throw new Problem("invalid_state", `The draft "${draftId}" already has a final. Choose another draft.`);
}

/** Deletes the final's content. Its row stays until it expires, so that a retried request does not store it again. */
export async function deleteUnmatchedFinal(services: Services, id: string): Promise<void> {
  await requireUnmatchedFinal(services, id);
  await services.db.update(finals).set(CLEARED_CONTENT_COLUMNS).where(eq(finals.id, id));
}

export async function deleteExpiredFinals(services: Services, now: number): Promise<void> {
  const { db, env } = services;
  const isExpired = lt(finals.received_at, timestamp(now - unmatchedRetentionDays(env) * DAY));
  let hasDeletedText = false;
  for (let query = 0; query < MAX_DELETE_QUERIES_PER_CALL; query++) {
    const expiredIds = db.select({ id: finals.id }).from(finals).where(isExpired).limit(DELETIONS_PER_QUERY);
    const deleted = await db
      .delete(finals)
      .where(inArray(finals.id, expiredIds))
      .returning({ draft_id: finals.draft_id });
    // Only a row without a draft can still hold text, because pairing a final clears its text from this table.
    hasDeletedText ||= deleted.some(({ draft_id }) => draft_id === null);
    if (deleted.length < DELETIONS_PER_QUERY) break;
  }
  // In local mode, deleted text stays readable in SQLite's files until compaction, which would defeat retention.
  if (hasDeletedText && env.RETENTION_DAYS) await compactLocalDatabaseFiles(services);
}
