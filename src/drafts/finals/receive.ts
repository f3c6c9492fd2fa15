// Stores a final that was sent without its draft's id, and pairs it with its draft if one matches. Pairing moves the
// text from the `finals` table to the draft's row.

import { and, eq, exists, isNotNull, isNull, notExists, sql } from "drizzle-orm";
import type { TextFormat } from "../../lib/mail/clean.ts";
import { stableId } from "../../lib/text/hash.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { retryTransient } from "../../platform/db/client.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import { finals } from "../../platform/db/schema/finals.ts";
import { finalColumns } from "../final.ts";
import { type DraftRow, findDraftRow } from "../read.ts";
import { concludeDecidedTrials } from "../trials/conclude.ts";
import { type DraftFilter, findCandidates } from "./candidates.ts";
import type { FinalWithoutIdInput } from "./input.ts";
import { chooseDraft, type FinalToMatch } from "./match.ts";

type FinalRow = typeof finals.$inferSelect;
export type UnmatchedFinal = FinalRow & FinalToMatch;

/** The columns that are cleared once a final is paired or deleted. The row stays, so that a retry is recognised. */
export const CLEARED_CONTENT_COLUMNS = {
  ...{ skill: null, allowed_skills: null, author: null, context: null },
  ...{ format: null, finalized_at: null, human_final: null },
};

/** Returns undefined if the final has been paired or deleted, in which case its row has no text. */
export function toUnmatchedFinal(row: FinalRow | undefined): UnmatchedFinal | undefined {
  if (!row?.human_final) return undefined;
  const { human_final, format, finalized_at, received_at } = row;
  return { ...row, human_final, format: format ?? "text", sent_at: finalized_at ?? received_at };
}

/** Idempotent. A retry of an unmatched final is matched again, because its draft may have arrived in the meantime. */
export async function receiveFinal(
  services: Services,
  input: FinalWithoutIdInput,
  { owner, allowed_skills }: Omit<DraftFilter, "skill">,
): Promise<{ draft_id: string | null }> {
  const { db } = services;
  const { message_id, human_final, author = null, context = null, finalized_at = null } = input;
  const skill = input.skill ?? (allowed_skills?.length === 1 ? (allowed_skills[0] as string) : null);
  // The id is a hash of the request. It leaves out `finalized_at`, because a time in the future is clamped to now, and
  // would therefore differ in a retry.
  const requestKey = JSON.stringify([owner, skill, allowed_skills, author, context, message_id]);
  const id = await stableId("final", requestKey, human_final);
  const row = { id, owner, skill, allowed_skills, author, context, finalized_at, human_final, format: input.format };
  const isThisFinal = eq(finals.id, id);
  const matchedDraft = db.select({ id: drafts.id }).from(drafts).where(eq(drafts.id, finals.draft_id));
  const [, , [stored]] = await retryTransient(() =>
    db.batch([
      // If an earlier request paired this final with a draft that has since been deleted, start again with a new row.
      db.delete(finals).where(and(isThisFinal, isNotNull(finals.draft_id), notExists(matchedDraft))),
      db
        .insert(finals)
        .values({ ...row, received_at: timestamp() })
        .onConflictDoNothing(),
      db.select().from(finals).where(isThisFinal),
    ]),
  );
  const final = toUnmatchedFinal(stored);
  return { draft_id: final ? await findDraftAndAttach(services, final) : (stored?.draft_id ?? null) };
}

async function findDraftAndAttach(services: Services, final: UnmatchedFinal): Promise<string | null> {
  const { db } = services;
  const candidates = await findCandidates(db, final);
  // A draft may already have this message as its final, from an earlier import or from another request that arrived
  // while this final was unmatched.
  const draftWithSameFinal = candidates.find(
    ({ isSameFinal, finalized_at }) =>
      isSameFinal &&
      (final.finalized_at ? finalized_at === final.finalized_at : (finalized_at ?? "") >= final.received_at),
  );
  if (draftWithSameFinal) {
    await db
      .update(finals)
      .set({ ...CLEARED_CONTENT_COLUMNS, draft_id: draftWithSameFinal.id })
      .where(and(eq(finals.id, final.id), isNull(finals.draft_id)));
    return draftWithSameFinal.id;
  }
  const chosen = chooseDraft(final, candidates);
  const draft = chosen && (await findDraftRow(services, chosen.id));
  return draft ? attachFinal(services, final, draft) : null;
}

/** A draft and its final share one stored format. It is HTML if either is, since plain text parses safely as HTML. */
export function combinedFormat(draft: { format: TextFormat }, final: FinalToMatch): TextFormat {
  return draft.format === "html" ? "html" : final.format;
}

/**
 * Pairs the final with the draft in one transaction, unless either has been paired in the meantime or retention has
 * deleted the draft's texts (`text_dropped_at`). Returns the id of the draft that the final is now paired with, if any.
 */
export async function attachFinal(services: Services, final: UnmatchedFinal, draft: DraftRow): Promise<string | null> {
  const { db } = services;
  const columns = finalColumns(draft.ai_draft, combinedFormat(draft, final), {
    human_final: final.human_final,
    finalized_at: final.finalized_at,
  });
  const { feedback_rating: _rating, feedback_comment: _comment, feedback_stored_at: _time, ...editColumns } = columns;
  const isThisFinal = eq(finals.id, final.id);
  const isDraftOpen = and(eq(drafts.id, draft.id), isNull(drafts.finalized_at), isNull(drafts.text_dropped_at));
  const isPairedWithDraft = and(isThisFinal, eq(finals.draft_id, draft.id));
  const [, , [stored]] = await retryTransient(() =>
    db.batch([
      db
        .update(finals)
        .set({ ...CLEARED_CONTENT_COLUMNS, draft_id: draft.id })
        .where(
          and(
            isThisFinal,
            isNotNull(finals.human_final),
            exists(db.select({ id: drafts.id }).from(drafts).where(isDraftOpen)),
          ),
        ),
      db
        .update(drafts)
        .set({
          ...editColumns,
          stored_at: editColumns.final_stored_at,
          author: sql`coalesce(${drafts.author}, ${final.author})`,
        })
        .where(and(isDraftOpen, exists(db.select({ id: finals.id }).from(finals).where(isPairedWithDraft)))),
      db.select({ draft_id: finals.draft_id }).from(finals).where(isThisFinal),
    ]),
  );
  await concludeDecidedTrials(services, [draft.trial_id]);
  return stored?.draft_id ?? null;
}

/** Selects the finals that still have their text and no draft. */
export const isUnmatchedFinal = and(isNull(finals.draft_id), isNotNull(finals.human_final));
