import { createHash } from "node:crypto";
import { comparable, FINGERPRINT_LENGTH, type Fingerprint, sentFinal } from "../../drafts/fingerprint.ts";
import type { DraftInput } from "../../drafts/input.ts";
import { DAY, MINUTE } from "../../lib/time.ts";
import type { FileDraft } from "./drafts.ts";

const PREFIX = "import_";

const sha256 = (text: string): string =>
  createHash("sha256")
    .update(text)
    .digest()
    .toString("hex", 0, FINGERPRINT_LENGTH / 2);

/** As the server's fingerprints hold a text. */
export function hashOf(text: string | null | undefined): string | null {
  return text == null ? null : sha256(comparable(text));
}

/** Whether the stored draft came with this very final, though it may have got a later one since. */
export function wasSent(draft: DraftInput, { sent_final_hash }: Fingerprint): boolean {
  return sent_final_hash?.startsWith(sha256(sentFinal(draft))) ?? false;
}

/** Comes from the content alone. Stored data has these ids, so the formula must not change. */
export function contentId({ skill, ai_draft, human_final, input, author }: DraftInput): string {
  return PREFIX + sha256(JSON.stringify([skill, ai_draft, human_final, input, author].map(comparable)));
}

/** Tells apart the rows of one content, such as a canned reply that was sent on many days. */
export function datedId(id: string, clock: string | undefined): string {
  return clock ? `${id}_${sha256(clock).slice(0, 8)}` : id;
}

/** The id of the `nth` of several rows that are alike in everything. */
export function numberedId(id: string, nth: number): string {
  return nth > 1 ? `${id}_${nth}` : id;
}

export function isDerivedId(id: string): boolean {
  return id.startsWith(PREFIX);
}

// Decides which rows of a file are stored already. A stored draft stands for at most one row, so repeats are counted.

/** What tells drafts with one text apart. Either side may lack any of them, as when a column had another name. */
const DETAILS = ["human_final", "input", "author", "finalized_at", "id"] as const;
type Detail = (typeof DETAILS)[number];
type Identity = Pick<Fingerprint, "skill" | "ai_draft"> & Record<Detail, string | null>;

/** Release 0.1.0 stored a file's nulls as these texts. */
const NULL_TEXTS = new Set(["NULL", "Null", "null", "~", "\\N"].flatMap((text) => [text, hashOf(text)]));

export function isNullText(textOrHash: unknown): boolean {
  return NULL_TEXTS.has(textOrHash as string);
}

/** Spreadsheets save the id 007 as 7, and data frames save 7 as 7.0. */
function comparableId(id: string): string {
  return id.replace(/^0*(\d+?)(?:\.0+)?$/, "$1");
}

function identityOf(draft: Identity): Identity {
  const known = (value: string | null): string | null => (isNullText(value) ? null : value);
  return {
    skill: draft.skill,
    ai_draft: draft.ai_draft,
    human_final: known(draft.human_final),
    input: known(draft.input),
    author: known(draft.author),
    finalized_at: draft.finalized_at,
    id: draft.id && !isDerivedId(draft.id) ? comparableId(draft.id) : null,
  };
}

function identityOfRow({ draft, ownId }: FileDraft): Identity {
  return identityOf({
    skill: draft.skill,
    ai_draft: hashOf(draft.ai_draft),
    human_final: hashOf(draft.human_final),
    input: hashOf(draft.input),
    author: draft.author ?? null,
    finalized_at: draft.finalized_at ?? null,
    id: ownId ?? null,
  });
}

/** One time without a zone, as two machines in different zones read it. */
function isSameClockTime(a: string, b: string): boolean {
  const gap = Math.abs(Date.parse(a) - Date.parse(b));
  return gap < DAY && gap % (15 * MINUTE) === 0;
}

/** The stored draft of each row that has one. `stored` must hold every draft that has one of the rows' ids. */
export function matchRows(
  rows: FileDraft[],
  stored: Map<string, Fingerprint>,
  replaceFinals: boolean,
): Map<FileDraft, Fingerprint> {
  const matches = new Map<FileDraft, Fingerprint>();
  if (stored.size === 0) return matches;
  const free = new Map(stored);
  const open = new Map(rows.map((row) => [row, identityOfRow(row)]));
  const claim = (row: FileDraft, draft: Fingerprint): void => {
    matches.set(row, draft);
    open.delete(row);
    free.delete(draft.id);
  };
  const uses = new Map<string | null, number>();
  for (const { ai_draft } of open.values()) uses.set(ai_draft, (uses.get(ai_draft) ?? 0) + 1);

  const byId = (idOf: (row: FileDraft) => string | undefined, details: Detail[]): void => {
    for (const [row, own] of open) {
      const draft = free.get(idOf(row) ?? "");
      if (draft?.skill !== own.skill) continue;
      const other = identityOf(draft);
      if (other.human_final !== own.human_final && wasSent(row.draft, draft)) other.human_final = own.human_final;
      const agrees = (field: Detail | "ai_draft"): boolean =>
        !own[field] || !other[field] || own[field] === other[field];
      // In a file of corrections, a text that occurs once needs no date to identify it.
      const isUnique = replaceFinals && other.ai_draft !== null && uses.get(own.ai_draft) === 1;
      const isSameTime =
        isUnique || agrees("finalized_at") || isSameClockTime(own.finalized_at ?? "", other.finalized_at ?? "");
      if (agrees("ai_draft") && details.every(agrees) && isSameTime) claim(row, draft);
    }
  };
  const byOwnId = (details: Detail[]): void => byId(({ ownId }) => ownId, details);

  // The surest evidence goes first, so that a looser match cannot take a draft from the row that it belongs to.
  byId(({ derivedId, ownId }) => (ownId && !stored.has(ownId) ? undefined : derivedId), []);
  byOwnId(["human_final", "input", "author"]);
  matchByContent(open, free, claim);
  byId(({ earlierId }) => earlierId, []);
  if (replaceFinals) byOwnId(["input"]);
  return matches;
}

/** A bit for each detail that is known. */
function shapeOf(identity: Identity): number {
  return DETAILS.reduce((shape, detail, bit) => (identity[detail] ? shape | (1 << bit) : shape), 0);
}

/**
 * Pairs rows and drafts that agree on every detail that both have, those with the most in common first.
 * It is a hash join for each pair of shapes, since a canned reply can fill a whole file.
 */
function matchByContent(
  open: Map<FileDraft, Identity>,
  free: Map<string, Fingerprint>,
  claim: (row: FileDraft, draft: Fingerprint) => void,
): void {
  if (open.size === 0) return;
  const rowsByShape = Map.groupBy(open, ([, identity]) => shapeOf(identity));
  // Candidates are taken from the end, so those that need correcting go first.
  const inOrder = [...free.values()].sort(
    (a, b) => Number(isNullText(a.human_final)) - Number(isNullText(b.human_final)),
  );
  const draftsByShape = Map.groupBy(inOrder, (draft) => shapeOf(identityOf(draft)));
  const joins = [...rowsByShape].flatMap(([rowShape, rows]) =>
    Array.from(draftsByShape, ([draftShape, drafts]) => {
      const detailsIn = (shape: number): Detail[] => DETAILS.filter((_, bit) => shape & (1 << bit));
      return { rows, drafts, shared: detailsIn(rowShape & draftShape), unshared: detailsIn(rowShape ^ draftShape) };
    }),
  );
  joins.sort((a, b) => a.unshared.length - b.unshared.length || b.shared.length - a.shared.length);
  for (const { rows, drafts, shared } of joins) {
    const keyOf = (one: Identity): string => [one.skill, one.ai_draft, ...shared.map((name) => one[name])].join("\n");
    const candidates = Map.groupBy(
      drafts.filter(({ id }) => free.has(id)),
      (draft) => keyOf(identityOf(draft)),
    );
    for (const [row, identity] of rows) {
      const draft = open.has(row) && candidates.get(keyOf(identity))?.pop();
      if (draft) claim(row, draft);
    }
  }
}
