// Derives ids for imported rows, and finds the rows that are already stored. A stored draft matches at most one row,
// so each of several identical rows becomes a draft of its own.

import { createHash } from "node:crypto";
import { inputText } from "../../drafts/conversation.ts";
import {
  type DraftFingerprint,
  FINGERPRINT_LENGTH,
  normalizeForHash,
  serializeFinalAndFeedback,
} from "../../drafts/fingerprint.ts";
import type { DraftInput } from "../../drafts/input.ts";
import { DAY, MINUTE } from "../../lib/time.ts";
import type { FileDraft } from "./drafts.ts";

const DERIVED_ID_PREFIX = "import_";

const truncatedSha256 = (text: string): string =>
  createHash("sha256")
    .update(text)
    .digest()
    .toString("hex", 0, FINGERPRINT_LENGTH / 2);

/** Hashes a text as the server does for a `DraftFingerprint`: a stored draft with its texts replaced by hashes. */
export function fingerprintHash(text: string | null | undefined): string | null {
  return text == null ? null : truncatedSha256(normalizeForHash(text));
}

/** Whether the stored draft first arrived with the final and feedback of `draft`, even if they were later replaced. */
export function wasOriginalFinal(draft: DraftInput, { sent_final_hash }: DraftFingerprint): boolean {
  return sent_final_hash?.startsWith(truncatedSha256(serializeFinalAndFeedback(draft))) ?? false;
}

/** An id that depends only on the draft's content. Stored data has these ids, so the formula must not change. */
export function contentId({ skill, ai_draft, human_final, input, author }: DraftInput): string {
  return (
    DERIVED_ID_PREFIX +
    truncatedSha256(JSON.stringify([skill, ai_draft, human_final, inputText(input), author].map(normalizeForHash)))
  );
}

/** Distinguishes rows with the same content, such as a canned reply that was sent on many days. */
export function withDateSuffix(id: string, wallClock: string | undefined): string {
  return wallClock ? `${id}_${truncatedSha256(wallClock).slice(0, 8)}` : id;
}

/** The id of the `nth` of several identical rows. */
export function withSequenceNumber(id: string, nth: number): string {
  return nth > 1 ? `${id}_${nth}` : id;
}

function isDerivedId(id: string): boolean {
  return id.startsWith(DERIVED_ID_PREFIX);
}

/**
 * The fields that distinguish drafts that have the same `ai_draft`. A row or a stored draft may lack any of these
 * fields, for example if a column was not recognised.
 */
const IDENTITY_FIELDS = ["human_final", "input", "author", "finalized_at", "id"] as const;
type IdentityField = (typeof IDENTITY_FIELDS)[number];
/** The fields by which a row is compared with a stored draft. The texts are hashed. */
type Identity = Pick<DraftFingerprint, "skill" | "ai_draft"> & Record<IdentityField, string | null>;

/** Whetstone's first release stored a file's null cells as these literal strings. The set also has their hashes. */
const NULL_TEXTS = new Set(["NULL", "Null", "null", "~", "\\N"].flatMap((text) => [text, fingerprintHash(text)]));

export function isNullText(textOrHash: unknown): boolean {
  return NULL_TEXTS.has(textOrHash as string);
}

/** Normalises a numeric id, because spreadsheets save 007 as 7, and libraries such as pandas save 7 as 7.0. */
function comparableId(id: string): string {
  return id.replace(/^0*(\d+?)(?:\.0+)?$/, "$1");
}

function identityOf(draft: Identity): Identity {
  const orNull = (value: string | null): string | null => (isNullText(value) ? null : value);
  return {
    skill: draft.skill,
    ai_draft: draft.ai_draft,
    human_final: orNull(draft.human_final),
    input: orNull(draft.input),
    author: orNull(draft.author),
    finalized_at: draft.finalized_at,
    id: draft.id && !isDerivedId(draft.id) ? comparableId(draft.id) : null,
  };
}

function identityOfRow({ draft, fileId }: FileDraft): Identity {
  return identityOf({
    skill: draft.skill,
    ai_draft: fingerprintHash(draft.ai_draft),
    human_final: fingerprintHash(draft.human_final),
    input: fingerprintHash(inputText(draft.input)),
    author: draft.author ?? null,
    finalized_at: draft.finalized_at ?? null,
    id: fileId ?? null,
  });
}

/**
 * Whether these could be the same wall-clock time, parsed in two different time zones. Every time zone's offset is a
 * multiple of 15 minutes.
 */
function couldBeSameWallClockTime(a: string, b: string): boolean {
  const gap = Math.abs(Date.parse(a) - Date.parse(b));
  return gap < DAY && gap % (15 * MINUTE) === 0;
}

/**
 * Matches rows to stored drafts. `stored` must include every draft that has one of the rows' ids. `replaceFinals` means
 * that the file's finals overwrite the stored ones, so a row can match a draft whose final is different.
 *
 * A row has up to three ids: `fileId` from the file's id column, `derivedId` from the row's content and date, and
 * `legacyId`, which Whetstone's first release derived from the content alone.
 */
export function matchRows(
  rows: FileDraft[],
  stored: Map<string, DraftFingerprint>,
  replaceFinals: boolean,
): Map<FileDraft, DraftFingerprint> {
  const matches = new Map<FileDraft, DraftFingerprint>();
  if (stored.size === 0) return matches;
  const unmatchedDrafts = new Map(stored);
  const unmatchedRows = new Map(rows.map((row) => [row, identityOfRow(row)]));
  const recordMatch = (row: FileDraft, draft: DraftFingerprint): void => {
    matches.set(row, draft);
    unmatchedRows.delete(row);
    unmatchedDrafts.delete(draft.id);
  };
  const rowCountByDraftHash = new Map<string | null, number>();
  for (const { ai_draft } of unmatchedRows.values())
    rowCountByDraftHash.set(ai_draft, (rowCountByDraftHash.get(ai_draft) ?? 0) + 1);

  const matchById = (idOf: (row: FileDraft) => string | undefined, fieldsToCompare: IdentityField[]): void => {
    for (const [row, fromFile] of unmatchedRows) {
      const draft = unmatchedDrafts.get(idOf(row) ?? "");
      if (draft?.skill !== fromFile.skill) continue;
      const fromStore = identityOf(draft);
      if (fromStore.human_final !== fromFile.human_final && wasOriginalFinal(row.draft, draft))
        fromStore.human_final = fromFile.human_final;
      const isCompatible = (field: IdentityField | "ai_draft"): boolean =>
        !fromFile[field] || !fromStore[field] || fromFile[field] === fromStore[field];
      // When the import replaces finals, a row whose draft text is unique in the file matches even if the dates
      // differ.
      const canIgnoreDates =
        replaceFinals && fromStore.ai_draft !== null && rowCountByDraftHash.get(fromFile.ai_draft) === 1;
      const isTimeCompatible =
        canIgnoreDates ||
        isCompatible("finalized_at") ||
        couldBeSameWallClockTime(fromFile.finalized_at ?? "", fromStore.finalized_at ?? "");
      if (isCompatible("ai_draft") && fieldsToCompare.every(isCompatible) && isTimeCompatible) recordMatch(row, draft);
    }
  };
  const matchByFileId = (fieldsToCompare: IdentityField[]): void => matchById(({ fileId }) => fileId, fieldsToCompare);

  // Apply the strictest matches first, so that a looser match cannot take a draft from the row that it belongs to.
  // A row is stored under its `derivedId` if it has no `fileId`, or if another draft already had that id.
  matchById(({ derivedId, fileId }) => (fileId && !stored.has(fileId) ? undefined : derivedId), []);
  matchByFileId(["human_final", "input", "author"]);
  matchByContent(unmatchedRows, unmatchedDrafts, recordMatch);
  matchById(({ legacyId }) => legacyId, []);
  if (replaceFinals) matchByFileId(["input"]);
  return matches;
}

/** A bit mask of the `IDENTITY_FIELDS` that have a value. */
function fieldMask(identity: Identity): number {
  return IDENTITY_FIELDS.reduce((mask, field, bit) => (identity[field] ? mask | (1 << bit) : mask), 0);
}

/**
 * Pairs rows and drafts that agree on every field that both have, starting with the pairs that differ least in
 * which fields they have. It uses a hash join for each pair of field masks, because comparing every row with every
 * draft of the same text would take quadratic time, and a whole file can consist of one canned reply.
 */
function matchByContent(
  unmatchedRows: Map<FileDraft, Identity>,
  unmatchedDrafts: Map<string, DraftFingerprint>,
  recordMatch: (row: FileDraft, draft: DraftFingerprint) => void,
): void {
  if (unmatchedRows.size === 0) return;
  const rowsByMask = Map.groupBy(unmatchedRows, ([, identity]) => fieldMask(identity));
  // A draft whose final is a literal text such as "NULL" is corrected only if a row matches it, so it should be matched
  // first. Such drafts are sorted last, because candidates are popped from the end.
  const sortedDrafts = [...unmatchedDrafts.values()].sort(
    (a, b) => Number(isNullText(a.human_final)) - Number(isNullText(b.human_final)),
  );
  const draftsByMask = Map.groupBy(sortedDrafts, (draft) => fieldMask(identityOf(draft)));
  const joins = [...rowsByMask].flatMap(([rowMask, rows]) =>
    Array.from(draftsByMask, ([draftMask, drafts]) => {
      const fieldsIn = (mask: number): IdentityField[] => IDENTITY_FIELDS.filter((_, bit) => mask & (1 << bit));
      return { rows, drafts, shared: fieldsIn(rowMask & draftMask), unshared: fieldsIn(rowMask ^ draftMask) };
    }),
  );
  joins.sort((a, b) => a.unshared.length - b.unshared.length || b.shared.length - a.shared.length);
  for (const { rows, drafts, shared } of joins) {
    const keyOf = (identity: Identity): string =>
      [identity.skill, identity.ai_draft, ...shared.map((field) => identity[field])].join("\n");
    const candidates = Map.groupBy(
      drafts.filter(({ id }) => unmatchedDrafts.has(id)),
      (draft) => keyOf(identityOf(draft)),
    );
    for (const [row, identity] of rows) {
      const draft = unmatchedRows.has(row) && candidates.get(keyOf(identity))?.pop();
      if (draft) recordMatch(row, draft);
    }
  }
}
