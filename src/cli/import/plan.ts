// What importing a file would change, given what is stored.
import type { Api } from "../../client/index.ts";
import type { Fingerprint } from "../../drafts/fingerprint.ts";
import type { FinalInput } from "../../drafts/input.ts";
import type { Correction } from "../../drafts/reimport.ts";
import { MAX_BATCH_DRAFTS, MAX_REQUEST_BYTES } from "../../platform/config/fields.ts";
import { allOf } from "../session.ts";
import type { Draft, FileDraft } from "./drafts.ts";
import { hashOf, isNullText, matchRows, numberedId, wasSent } from "./match.ts";

const NULLABLE = ["human_final", "input", "author", "feedback_comment"] as const;

export interface ImportPlan {
  added: Draft[];
  finals: { id: string; final: FinalInput }[];
  corrections: Correction[];
  /** Rows that are added under another id, because a different draft has theirs. */
  renumbered: number;
  /** Rows whose own id belongs to a draft that has lost its texts to retention, so only id, author and date agree. */
  uncompared: number;
}

export function planImport(rows: FileDraft[], stored: Map<string, Fingerprint>, replaceFinals: boolean): ImportPlan {
  const plan: ImportPlan = { added: [], finals: [], corrections: [], renumbered: 0, uncompared: 0 };
  const matches = matchRows(rows, stored, replaceFinals);
  const freeId = idAllocator(rows, stored);
  for (const row of rows) {
    const [{ draft, ownId }, match] = [row, matches.get(row)];
    if (!match) {
      const isTaken = stored.has(draft.id);
      plan.added.push(isTaken ? { ...draft, id: freeId(row) } : draft);
      if (isTaken && ownId) plan.renumbered += 1;
    } else if (match.ai_draft === null) {
      if (match.id === ownId) plan.uncompared += 1;
    } else {
      // A final or feedback that came after the file's is newer, and stays.
      const keepsFeedback = !replaceFinals && (wasSent(draft, match) || hasOtherFinal(draft, match));
      const given = keepsFeedback ? { ...draft, feedback_rating: null, feedback_comment: null } : draft;
      const final = !replaceFinals && hasOtherFinal(draft, match) ? null : newFinal(draft, match);
      if (final) plan.finals.push({ id: match.id, final });
      const correction = correctionOf({ ...row, draft: given }, match, Boolean(final));
      if (Object.keys(correction).length > 0) plan.corrections.push({ id: match.id, ...correction });
    }
  }
  return plan;
}

function idAllocator(rows: FileDraft[], stored: Map<string, Fingerprint>): (row: FileDraft) => string {
  const reserved = new Set(rows.map(({ derivedId }) => derivedId));
  const lastNumbers = new Map<string, number>();
  return ({ derivedId, stem }) => {
    if (!stored.has(derivedId)) return derivedId;
    for (let nth = (lastNumbers.get(stem) ?? 1) + 1; ; nth++) {
      const id = numberedId(stem, nth);
      if (stored.has(id) || reserved.has(id)) continue;
      lastNumbers.set(stem, nth);
      return id;
    }
  };
}

function hasOtherFinal({ human_final }: Draft, match: Fingerprint): boolean {
  return match.human_final !== null && !isNullText(match.human_final) && match.human_final !== hashOf(human_final);
}

/** A new format changes what counts as an edit, so the final is measured again. */
function newFinal({ human_final, format }: Draft, match: Fingerprint): FinalInput | null {
  if (human_final == null) return null;
  const isSame = hashOf(human_final) === match.human_final && (format ?? match.format) === match.format;
  return isSame ? null : { human_final, format };
}

/** What the row says and the stored draft does not. An empty cell or a missing column takes nothing away. */
function correctionOf(
  { draft, hasNulls }: FileDraft,
  match: Fingerprint,
  hasNewFinal: boolean,
): Omit<Correction, "id"> {
  const { author, input, feedback_comment, feedback_rating } = draft;
  const context = { ...match.context, ...draft.context };
  // A final that is sent is dated now, so its date is set again afterwards.
  const finalized_at = hasNewFinal
    ? (draft.finalized_at ?? match.finalized_at)
    : !match.finalized_at && draft.finalized_at;
  const storedAsText = NULLABLE.filter((field) => hasNulls && !draft[field] && isNullText(match[field]));
  return {
    ...(author && author !== match.author && { author }),
    ...(input && hashOf(input) !== match.input && { input }),
    ...(feedback_comment && hashOf(feedback_comment) !== match.feedback_comment && { feedback_comment }),
    ...(feedback_rating && feedback_rating !== match.feedback_rating && { feedback_rating }),
    ...(JSON.stringify(context) !== JSON.stringify(match.context ?? {}) && { context }),
    ...(finalized_at && { finalized_at }),
    ...Object.fromEntries(storedAsText.map((field) => [field, null])),
  };
}

import pLimit from "p-limit";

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
