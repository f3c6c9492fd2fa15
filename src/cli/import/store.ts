import pLimit from "p-limit";
import type { Api } from "../../client/index.ts";
import type { Fingerprint } from "../../drafts/fingerprint.ts";
import { MAX_BATCH_DRAFTS, MAX_REQUEST_BYTES } from "../../platform/config/fields.ts";
import { allOf } from "../session.ts";
import type { FileDraft } from "./drafts.ts";
import type { ImportPlan } from "./plan.ts";

/** The server compares each draft with its final as it stores them, so a batch stays well below the limit. */
const BATCH_BYTES = MAX_REQUEST_BYTES / 8;
const FINALS_AT_ONCE = 8;
const retries = 2;

export function* batchesOf<Item>(items: Iterable<Item>): Generator<Item[]> {
  let [batch, bytes] = [[] as Item[], 0];
  for (const item of items) {
    const size = Buffer.byteLength(JSON.stringify(item)) + 1;
    if (batch.length === MAX_BATCH_DRAFTS || (batch.length > 0 && bytes + size > BATCH_BYTES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(item);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}

/** By id: what earlier imports stored for the rows' skills, and any other draft that has one of their ids. */
export async function findStored(api: Api, rows: FileDraft[]): Promise<Map<string, Fingerprint>> {
  const stored = new Map<string, Fingerprint>();
  const read = async (body: { skill: string } | { ids: string[] }): Promise<void> => {
    const found = await allOf(({ cursor }) =>
      api("POST /drafts/fingerprints", { body: { ...body, cursor: cursor ?? undefined }, retries }),
    );
    for (const draft of found) stored.set(draft.id, draft);
  };
  for (const skill of new Set(rows.map(({ draft }) => draft.skill))) await read({ skill });
  const unknown = rows.map(({ draft }) => draft.id).filter((id) => !stored.has(id));
  for (const ids of batchesOf(unknown)) await read({ ids });
  return stored;
}

/** Gives how many drafts were new. Each step can be repeated, so an import that was cut off can be too. */
export async function applyPlan(api: Api, plan: ImportPlan, onProgress: (sent: number) => void): Promise<number> {
  let [created, sent] = [0, 0];
  for (const drafts of batchesOf(plan.added)) {
    onProgress(sent);
    const { items } = await api("POST /drafts/batch", { body: { drafts }, retries });
    created += items.filter((item) => item.created).length;
    sent += drafts.length;
  }
  await pLimit(FINALS_AT_ONCE).map(plan.finals, async ({ id, final }) => {
    await api("POST /drafts/{id}/final", { params: { id }, body: final, retries });
  });
  for (const drafts of batchesOf(plan.corrections)) await api("PATCH /drafts", { body: { drafts }, retries });
  return created;
}
