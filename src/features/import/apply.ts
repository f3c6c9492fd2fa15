// Imports a file's drafts. `DraftStore` gives access to the stored drafts: the command line implements it with API
// calls, and the dashboard with direct database calls.

import pLimit from "p-limit";
import type { DraftFingerprint } from "../../drafts/fingerprint.ts";
import type { FinalInput } from "../../drafts/input.ts";
import type { DraftCorrection } from "../../drafts/reimport.ts";
import { byteLength, MAX_DRAFTS_PER_REQUEST, MAX_REQUEST_BYTES } from "../../platform/config/fields.ts";
import type { FileDraft, ImportedDraft } from "./drafts.ts";
import type { ImportPlan } from "./plan.ts";

export interface DraftStore {
  /** A fingerprint is a stored draft with its texts replaced by hashes. */
  fingerprints(query: { skill: string } | { ids: string[] }): Promise<DraftFingerprint[]>;
  /** Stores the drafts. `created` is false for a draft that was already stored. */
  capture(drafts: ImportedDraft[]): Promise<{ created: boolean }[]>;
  saveFinal(id: string, final: FinalInput): Promise<unknown>;
  /** Updates stored drafts' fields other than the final, such as the author or the date. */
  updateMetadata(corrections: DraftCorrection[]): Promise<unknown>;
}

export interface ImportCounts {
  added: number;
  updated: number;
  already_there: number;
}

/** The server diffs each draft against its final while storing it, so a batch is kept far below the size limit. */
const MAX_BATCH_BYTES = MAX_REQUEST_BYTES / 8;
const MAX_CONCURRENT_FINALS = 8;

export function* toBatches<Item>(items: Iterable<Item>): Generator<Item[]> {
  let [batch, bytes] = [[] as Item[], 0];
  for (const item of items) {
    const size = byteLength(JSON.stringify(item)) + 1;
    if (batch.length === MAX_DRAFTS_PER_REQUEST || (batch.length > 0 && bytes + size > MAX_BATCH_BYTES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(item);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}

/**
 * Fetches the drafts that earlier imports stored for the rows' skills, and any other draft that has one of the rows'
 * ids. The result is keyed by id.
 */
export async function findStoredDrafts(store: DraftStore, rows: FileDraft[]): Promise<Map<string, DraftFingerprint>> {
  const stored = new Map<string, DraftFingerprint>();
  const fetchFingerprints = async (query: Parameters<DraftStore["fingerprints"]>[0]): Promise<void> => {
    for (const draft of await store.fingerprints(query)) stored.set(draft.id, draft);
  };
  for (const skill of new Set(rows.map(({ draft }) => draft.skill))) await fetchFingerprints({ skill });
  const remainingIds = rows.map(({ draft }) => draft.id).filter((id) => !stored.has(id));
  for (const ids of toBatches(remainingIds)) await fetchFingerprints({ ids });
  return stored;
}

export function countChanges(rows: FileDraft[], plan: ImportPlan, added: number = plan.added.length): ImportCounts {
  const updated = new Set([...plan.finals, ...plan.corrections].map(({ id }) => id)).size;
  return { added, updated, already_there: rows.length - added - updated };
}

/**
 * Stores the plan's changes, and returns the number of new drafts. Every step is idempotent, so an interrupted import
 * can be run again.
 */
export async function applyPlan(
  store: DraftStore,
  plan: ImportPlan,
  onProgress?: (sentCount: number) => void,
): Promise<number> {
  let [createdCount, sentCount] = [0, 0];
  for (const drafts of toBatches(plan.added)) {
    onProgress?.(sentCount);
    createdCount += (await store.capture(drafts)).filter((item) => item.created).length;
    sentCount += drafts.length;
  }
  await pLimit(MAX_CONCURRENT_FINALS).map(plan.finals, async ({ id, final }) => {
    await store.saveFinal(id, final);
  });
  for (const corrections of toBatches(plan.corrections)) await store.updateMetadata(corrections);
  return createdCount;
}
