// Works out what importing a file would change on the server.

import { inputText } from "../../drafts/conversation.ts";
import type { DraftFingerprint } from "../../drafts/fingerprint.ts";
import type { FinalInput } from "../../drafts/input.ts";
import type { DraftCorrection } from "../../drafts/reimport.ts";
import type { FileDraft, ImportedDraft } from "./drafts.ts";
import { fingerprintHash, isNullText, matchRows, wasOriginalFinal, withSequenceNumber } from "./match.ts";

const NULLABLE_FIELDS = ["human_final", "input", "author", "feedback_comment"] as const;

export interface ImportPlan {
  added: ImportedDraft[];
  /** The finals to save on drafts that are already stored. */
  finals: { id: string; final: FinalInput }[];
  /** Updates to stored drafts' fields other than the final, such as the author or the date. */
  corrections: DraftCorrection[];
  /** The number of rows that get a new id, because the id in the file already belongs to a different draft. */
  newIdCount: number;
  /**
   * The number of rows that are skipped because they cannot be compared with the stored draft that has their id: that
   * draft's texts were deleted at the end of the retention period.
   */
  skippedCount: number;
}

/** `stored` holds the stored drafts by id, with their texts hashed. `replaceFinals` lets the file overwrite finals. */
export function planImport(
  rows: FileDraft[],
  stored: Map<string, DraftFingerprint>,
  replaceFinals: boolean,
): ImportPlan {
  const plan: ImportPlan = { added: [], finals: [], corrections: [], newIdCount: 0, skippedCount: 0 };
  const matches = matchRows(rows, stored, replaceFinals);
  const allocateId = createIdAllocator(rows, stored);
  for (const row of rows) {
    const [{ draft, fileId }, match] = [row, matches.get(row)];
    if (!match) {
      const isIdTaken = stored.has(draft.id);
      plan.added.push(isIdTaken ? { ...draft, id: allocateId(row) } : draft);
      if (isIdTaken && fileId) plan.newIdCount += 1;
    } else if (match.ai_draft === null) {
      // The stored draft's texts were deleted at the end of the retention period.
      if (match.id === fileId) plan.skippedCount += 1;
    } else {
      // Keep a final or feedback that arrived after the file was first imported.
      const keepsStoredFeedback = !replaceFinals && (wasOriginalFinal(draft, match) || hasDifferentFinal(draft, match));
      const incomingDraft = keepsStoredFeedback ? { ...draft, feedback_rating: null, feedback_comment: null } : draft;
      const final = !replaceFinals && hasDifferentFinal(draft, match) ? null : finalToSave(draft, match);
      if (final) plan.finals.push({ id: match.id, final });
      const correction = buildCorrection({ ...row, draft: incomingDraft }, match, Boolean(final));
      if (Object.keys(correction).length > 0) plan.corrections.push({ id: match.id, ...correction });
    }
  }
  return plan;
}

/**
 * Returns a function that finds an unused id for a row whose id belongs to a different stored draft. A row's `baseId`
 * is derived from its content and date. Its `derivedId` adds a sequence number if an identical row came earlier.
 */
function createIdAllocator(rows: FileDraft[], stored: Map<string, DraftFingerprint>): (row: FileDraft) => string {
  const reservedIds = new Set(rows.map(({ derivedId }) => derivedId));
  const lastNumbers = new Map<string, number>();
  return ({ derivedId, baseId }) => {
    if (!stored.has(derivedId)) return derivedId;
    for (let nth = (lastNumbers.get(baseId) ?? 1) + 1; ; nth++) {
      const id = withSequenceNumber(baseId, nth);
      if (stored.has(id) || reservedIds.has(id)) continue;
      lastNumbers.set(baseId, nth);
      return id;
    }
  };
}

function hasDifferentFinal({ human_final }: ImportedDraft, match: DraftFingerprint): boolean {
  return (
    match.human_final !== null && !isNullText(match.human_final) && match.human_final !== fingerprintHash(human_final)
  );
}

/**
 * Returns null if the row has no final, or the same final as the stored draft. A final is saved again even if only its
 * format (text or HTML) has changed, because the format decides what counts as an edit.
 */
function finalToSave({ human_final, format }: ImportedDraft, match: DraftFingerprint): FinalInput | null {
  if (human_final == null) return null;
  const isSame = fingerprintHash(human_final) === match.human_final && (format ?? match.format) === match.format;
  return isSame ? null : { human_final, format };
}

/**
 * The fields in which the row differs from the stored draft. An empty cell or a missing column never clears a field
 * that has a real value.
 */
function buildCorrection(
  { draft, hasNulls }: FileDraft,
  match: DraftFingerprint,
  hasNewFinal: boolean,
): Omit<DraftCorrection, "id"> {
  const { author, input, feedback_comment, feedback_rating } = draft;
  const context = { ...match.context, ...draft.context };
  // Saving a final sets `finalized_at` to now, so the correction restores the file's date or the stored one.
  const finalized_at = hasNewFinal
    ? (draft.finalized_at ?? match.finalized_at)
    : !match.finalized_at && draft.finalized_at;
  // Whetstone's first release stored a file's null cells as literal text, such as "NULL". If the row has null cells,
  // clear each such stored text for which the row has no value.
  const nullsStoredAsText = NULLABLE_FIELDS.filter((field) => hasNulls && !draft[field] && isNullText(match[field]));
  return {
    ...(author && author !== match.author && { author }),
    ...(input && fingerprintHash(inputText(input)) !== match.input && { input }),
    ...(feedback_comment && fingerprintHash(feedback_comment) !== match.feedback_comment && { feedback_comment }),
    ...(feedback_rating && feedback_rating !== match.feedback_rating && { feedback_rating }),
    ...(JSON.stringify(context) !== JSON.stringify(match.context ?? {}) && { context }),
    ...(finalized_at && { finalized_at }),
    ...Object.fromEntries(nullsStoredAsText.map((field) => [field, null])),
  };
}
