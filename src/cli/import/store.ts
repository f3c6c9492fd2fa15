import pLimit from "p-limit";
import { type Api, WhetstoneError } from "../../client/index.ts";
import { MAX_BATCH_DRAFTS, MAX_REQUEST_BYTES } from "../../limits.ts";
import { unlessMissing } from "../session.ts";
import { type Draft, derivedId, plain } from "./drafts.ts";

/** The server compares each draft with its final as it stores them, so a batch stays well below the limit. */
const BATCH_BYTES = MAX_REQUEST_BYTES / 8;
const LOOKUPS_AT_ONCE = 8;

export function* batchesOf(drafts: Draft[]): Generator<Draft[]> {
  let [batch, bytes] = [[] as Draft[], 0];
  for (const draft of drafts) {
    const size = Buffer.byteLength(JSON.stringify(draft)) + 1;
    if (batch.length === MAX_BATCH_DRAFTS || (batch.length > 0 && bytes + size > BATCH_BYTES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(draft);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}

/** Stores a batch, and gives how many of its drafts were new. */
export async function storeBatch(api: Api, batch: Draft[]): Promise<number> {
  const send = async (drafts: Draft[]): Promise<number> => {
    if (drafts.length === 0) return 0;
    const { items } = await api("POST /drafts/batch", { body: { drafts }, retries: 2 });
    return items.filter(({ created }) => created).length;
  };
  try {
    return await send(batch);
  } catch (error) {
    if (!(error instanceof WhetstoneError && error.status === 409)) throw error;
    return send((await pLimit(LOOKUPS_AT_ONCE).map(batch, (draft) => withFreeId(api, draft))).flat());
  }
}

/** Every sheet numbers its rows from 1, so an id that another draft has gives way to one from the content. */
async function withFreeId(api: Api, draft: Draft): Promise<Draft[]> {
  for (const id of new Set([draft.id, derivedId(draft)])) {
    const stored = await unlessMissing(api("GET /drafts/{id}", { params: { id } }));
    if (!stored) return [{ ...draft, id }];
    const isSame = stored.skill === draft.skill && plain(stored.ai_draft) === plain(draft.ai_draft);
    // In the server's own spelling, so that a final that is new still reaches it.
    if (isSame) return [{ ...draft, id, ai_draft: stored.ai_draft }];
  }
  return [draft];
}
