// The server's side of running `whetstone import` on a file that was imported before. The CLI fetches fingerprints
// (drafts with hashes in place of their texts) to see which rows are already stored. It then sends corrections for the
// rows that have changed.

import { and, eq, isNotNull, isNull, type SQL, sql } from "drizzle-orm";
import { z } from "zod";
import { sha256 } from "../lib/text/hash.ts";
import { timestamp } from "../lib/time.ts";
import type { Services } from "../platform/config/env.ts";
import { MAX_DRAFTS_PER_REQUEST, MAX_REQUEST_BYTES, skillNameField } from "../platform/config/fields.ts";
import { commit, type Db, isAmong } from "../platform/db/client.ts";
import { type Page, pageQuery, readPage } from "../platform/db/page.ts";
import { drafts } from "../platform/db/schema/drafts.ts";
import { inputColumns } from "./conversation.ts";
import { type DraftFingerprint, FINGERPRINT_LENGTH, normalizeForHash } from "./fingerprint.ts";
import { batchSizeLimit, draftIdField, draftInput, hasFeedback } from "./input.ts";

export const fingerprintsInput = z
  .strictObject({
    ids: z.array(draftIdField).check(batchSizeLimit).meta({ maxItems: MAX_DRAFTS_PER_REQUEST }).optional(),
    skill: skillNameField.optional(),
    cursor: pageQuery.shape.cursor,
  })
  .refine(({ ids, skill }) => !ids !== !skill, "give either ids or skill");

const { author, input, context, feedback_rating, feedback_comment, finalized_at } = draftInput.shape;
const correction = z.strictObject({
  id: draftIdField,
  author,
  input,
  context,
  feedback_rating,
  feedback_comment,
  finalized_at: finalized_at.unwrap().unwrap().optional(),
  human_final: z.null("must be null, which removes the final. To send one, use POST /v1/drafts/{id}/final").optional(),
});
export type DraftCorrection = z.infer<typeof correction>;
export const correctionsInput = z.strictObject({
  drafts: z.array(correction).min(1).check(batchSizeLimit).meta({ maxItems: MAX_DRAFTS_PER_REQUEST }),
});

const TEXT_COLUMNS = [
  drafts.ai_draft,
  drafts.human_final,
  drafts.input,
  drafts.feedback_comment,
  drafts.messages,
  drafts.variables,
  drafts.metadata,
];
const textBytes = sql<number>`${sql.join(
  TEXT_COLUMNS.map((column) => sql`coalesce(octet_length(${column}), 0)`),
  sql` + `,
)}`;
/** If a final is sent without a date, `finalized_at` defaults to the time at which it was stored. */
const wasSentWithoutDate = sql`${drafts.finalized_at} = ${drafts.final_stored_at}`;

/** Lists the drafts with these ids, or else those that `app` stored for this skill. */
export async function listFingerprints(
  { db }: Services,
  { ids, skill = "", cursor }: z.infer<typeof fingerprintsInput>,
  app: string,
): Promise<Page<DraftFingerprint>> {
  const { items, next_cursor } = await readPage(
    db,
    { limit: MAX_DRAFTS_PER_REQUEST, cursor },
    {
      from: drafts,
      columns: { id: drafts.id, bytes: textBytes.as("bytes") },
      where: ids ? [isAmong(drafts.id, ids)] : [eq(drafts.skill, skill), eq(drafts.app, app)],
    },
  );
  // One page's texts could exceed the Worker's memory, so they are read in chunks.
  const chunks = new Map<number, string[]>();
  let totalBytes = 0;
  for (const { id, bytes } of items) {
    totalBytes += bytes;
    const chunkIndex = Math.floor(totalBytes / MAX_REQUEST_BYTES);
    chunks.set(chunkIndex, [...(chunks.get(chunkIndex) ?? []), id]);
  }
  const fingerprints: DraftFingerprint[] = [];
  for (const chunk of chunks.values()) fingerprints.push(...(await fingerprintsOf(db, chunk)));
  return { items: fingerprints, next_cursor };
}

async function fingerprintsOf(db: Db, ids: string[]): Promise<DraftFingerprint[]> {
  const hash = async (text: string | null): Promise<string | null> =>
    text === null ? null : (await sha256(normalizeForHash(text))).slice(0, FINGERPRINT_LENGTH);
  const rows = await db.select().from(drafts).where(isAmong(drafts.id, ids));
  return Promise.all(
    rows.map(async (row) => ({
      id: row.id,
      skill: row.skill,
      ai_draft: await hash(row.text_dropped_at ? null : row.ai_draft),
      human_final: await hash(row.human_final),
      input: await hash(row.input),
      feedback_comment: await hash(row.feedback_comment),
      author: row.author,
      context: row.context,
      format: row.format,
      // The hash of the final or feedback that was sent together with the draft, even if it has since been replaced.
      sent_final_hash: row.sent_final_hash,
      feedback_rating: row.feedback_rating,
      finalized_at: row.finalized_at === row.final_stored_at ? null : row.finalized_at,
    })),
  );
}

const CLEARED_FINAL_COLUMNS = {
  human_final: null,
  finalized_at: null,
  final_stored_at: null,
  sent_final_hash: null,
  edit_ratio: null,
  edit_ratio_exact: null,
  edit_runs: null,
  edit_summary: null,
  pair_length: null,
};

/**
 * Sets the fields that are given, unless retention has deleted the draft's texts (`text_dropped_at`). If the draft has
 * a final, it gets a new `final_stored_at`, so that the next analysis reads it again.
 */
export async function correctDrafts({ db }: Services, corrections: DraftCorrection[]): Promise<void> {
  const now = timestamp();
  const writes = corrections.flatMap(({ id, author, input, context, human_final, finalized_at, ...feedback }) => {
    const update = (values: object, condition?: SQL) =>
      db
        .update(drafts)
        .set(values)
        .where(and(eq(drafts.id, id), isNull(drafts.text_dropped_at), condition));
    const finalChanges = {
      finalized_at: finalized_at ?? sql`iif(${wasSentWithoutDate}, ${now}, ${drafts.finalized_at})`,
      final_stored_at: now,
      edit_summary: null,
    };
    // `pair_length` is null if the draft has no final or a blank one. Analyses find such a draft by
    // `feedback_stored_at` instead of `final_stored_at`.
    const feedback_stored_at = hasFeedback(feedback)
      ? sql`iif(${drafts.pair_length} is null, ${now}, ${drafts.feedback_stored_at})`
      : undefined;
    return [
      update(human_final === null ? CLEARED_FINAL_COLUMNS : finalChanges, isNotNull(drafts.finalized_at)),
      update({ author, ...inputColumns(input), context, ...feedback, feedback_stored_at, stored_at: now }),
    ];
  });
  await commit(db, writes);
}
