// Reads stored drafts, and converts their rows to the form that the API and the dashboard show.

import { eq, isNotNull, isNull, type SQL, sql } from "drizzle-orm";
import { type DiffSegment, measureEdit, toSegments } from "../lib/diff/word-diff.ts";
import { Problem } from "../lib/errors.ts";
import { cleanPair } from "../lib/mail/clean.ts";
import type { Services } from "../platform/config/env.ts";
import { unindexed } from "../platform/db/client.ts";
import { filterBy, type Page, type PageQuery, readPage } from "../platform/db/page.ts";
import { drafts } from "../platform/db/schema/drafts.ts";

const PREVIEW_LENGTH = 200;

export type DraftRow = typeof drafts.$inferSelect;
/** A draft without its internal columns, and with the word diff from the draft to its final. */
export type DraftView = Omit<
  DraftRow,
  "edit_runs" | "pair_length" | "sent_final_hash" | "final_stored_at" | "feedback_stored_at" | "stored_at" | "owner"
> & {
  diff: DiffSegment[] | null;
};
export type DraftSummary = Pick<
  DraftRow,
  "id" | "skill" | "version" | "author" | "context" | "created_at" | "finalized_at" | "edit_ratio" | "feedback_rating"
> & { preview: string };

export function toDraftView(row: DraftRow): DraftView {
  const {
    edit_runs,
    pair_length: _length,
    sent_final_hash: _hash,
    final_stored_at: _final,
    feedback_stored_at: _feedback,
    stored_at: _stored,
    owner: _owner,
    ...draft
  } = row;
  return { ...draft, diff: edit_runs && expandDiff(row, edit_runs) };
}

/**
 * Expands the stored diff (`edit_runs`), which is run-length encoded. The run lengths refer to the texts after
 * `cleanPair` has removed markup, signatures and quoted threads. An earlier release cleaned texts differently, so its
 * run lengths may not match today's cleaned texts. The diff is then recomputed.
 */
function expandDiff({ ai_draft, human_final, format }: DraftRow, runLengths: number[]): DiffSegment[] {
  const { draft, final } = cleanPair(ai_draft, human_final ?? "", format);
  const segments = toSegments(draft, final, runLengths);
  const textWithout = (omitted: DiffSegment["op"]): string =>
    segments.map(({ op, text }) => (op === omitted ? "" : text)).join("");
  const isStoredDiffValid = draft !== final && textWithout("add") === draft && textWithout("remove") === final;
  return isStoredDiffValid ? segments : toSegments(draft, final, measureEdit(draft, final).runs);
}

export async function findDraftRow({ db }: Services, id: string): Promise<DraftRow | undefined> {
  const [draft] = await db.select().from(drafts).where(eq(drafts.id, id));
  return draft;
}

export async function requireDraftRow(services: Services, id: string): Promise<DraftRow> {
  const draft = await findDraftRow(services, id);
  if (!draft)
    throw new Problem("not_found", `There is no draft "${id}".`, {
      apiAdvice: "Store the draft first with POST /v1/drafts.",
    });
  return draft;
}

function finalizedFilter({ author, finalized }: { author?: string; finalized?: boolean }): SQL | undefined {
  if (finalized === undefined) return undefined;
  // When filtering by author, the index on `author` is more selective than the one on `finalized_at`.
  const finalizedAt = author ? unindexed(drafts.finalized_at) : drafts.finalized_at;
  return finalized ? isNotNull(finalizedAt) : isNull(finalizedAt);
}

/** Newest first, with a preview of each text. */
export async function listDrafts(
  { db }: Services,
  query: PageQuery & { skill?: string; author?: string; finalized?: boolean },
): Promise<Page<DraftSummary>> {
  const { id, skill, version, author, context, created_at, finalized_at, edit_ratio, feedback_rating } = drafts;
  const preview = sql<string>`substr(${drafts.ai_draft}, 1, ${PREVIEW_LENGTH})`;
  return readPage(db, query, {
    from: drafts,
    columns: { id, skill, version, author, context, created_at, finalized_at, edit_ratio, feedback_rating, preview },
    where: [filterBy(skill, query.skill), filterBy(author, query.author), finalizedFilter(query)],
  });
}
