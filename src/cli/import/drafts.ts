import { type DraftInput, draftInput } from "../../drafts/input.ts";
import { normalizeNewlines } from "../../lib/text/strings.ts";
import { type DateOrder, type FileDate, readDate } from "./dates.ts";
import { contentId, datedId, numberedId } from "./match.ts";
import type { Row } from "./rows.ts";

/** The fields of a draft, with the other names that people give their columns. */
const NAMES = {
  id: ["draft_id"],
  skill: ["skill_name"],
  ai_draft: ["draft", "ai", "original"],
  human_final: ["final", "human", "edited"],
  input: ["prompt"],
  author: [],
  feedback_rating: ["rating"],
  feedback_comment: ["comment"],
  finalized_at: ["finalised_at", "date"],
  format: [],
  context: [],
};
export type Field = keyof typeof NAMES;

const FIELDS = Object.keys(NAMES) as Field[];
const squeezed = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");

/** Shows which line of a table is its header. */
export const DRAFT_COLUMN = /^(?:(?:ai[\s_-]?)?draft|ai|original)$/i;

/** A field, a context tag such as `context.audience`, or null for a column that means nothing here. */
export type Meaning = Field | `context.${string}` | null;

/** What each name means. A field's own name goes before its other names, so "id" beats a "draft_id" beside it. */
export function meaningsOf(names: string[]): Meaning[] {
  const plain = names.map(squeezed);
  const meanings = names.map((name): Meaning => (/^context\../i.test(name) ? `context.${name.slice(8)}` : null));
  for (const field of FIELDS) {
    const name = [field, ...NAMES[field]].map(squeezed).find((one) => plain.includes(one));
    if (name === undefined) continue;
    const column = plain.indexOf(name);
    if (plain.lastIndexOf(name) !== column) throw new Error(`Two columns are named "${names[column]}".`);
    meanings[column] = field;
  }
  return meanings;
}

const MOST_FAULTS_NAMED = 5;
const TEXTS: Meaning[] = ["ai_draft", "human_final", "input", "feedback_comment"];

export type Draft = DraftInput & { id: string };

/** A row of a file. */
export interface FileDraft {
  /** Its id is the file's own, or else the derived one. */
  draft: Draft;
  ownId: string | undefined;
  /** From the content and the date. `derivedId` adds which of the rows with this stem it is. */
  stem: string;
  derivedId: string;
  /** What release 0.1.0 derived, which ignored dates and repeats. */
  earlierId: string;
  hasNulls: boolean;
}

export interface ImportOptions {
  skill?: string;
  dateOrder?: DateOrder;
}

function valueFor(meaning: Meaning, value: unknown, { dateOrder }: ImportOptions): unknown {
  if (typeof value === "number" && meaning === "id" && !Number.isSafeInteger(value)) {
    throw new Error("as a number it would lose digits. Put it in quotes");
  }
  if (meaning === "finalized_at") return readDate(String(value).trim(), dateOrder);
  if (typeof value !== "string")
    return typeof value === "number" && meaning !== "feedback_rating" ? String(value) : value;
  if (TEXTS.includes(meaning)) return normalizeNewlines(value);
  const text = value.trim();
  if (meaning === "feedback_rating") return /^\d(?:[.,]0+)?$/.test(text) ? Number.parseInt(text, 10) : text;
  if (meaning === "context" && text.startsWith("{")) return JSON.parse(text);
  return meaning === "format" ? text.toLowerCase() : text;
}

function draftOf(
  { names, values, isNull }: Row,
  meanings: Meaning[],
  options: ImportOptions,
): { data: DraftInput; clock: string | undefined; hasNulls: boolean } {
  const fields: Record<string, unknown> = {};
  const tags: Record<string, unknown> = {};
  let hasNulls = false;
  for (const [column, meaning] of meanings.entries()) {
    // A model can write "null", and a draft cannot be missing.
    const value = meaning !== "ai_draft" && isNull?.(values[column] as string) ? null : values[column];
    hasNulls ||= value === null;
    if (!meaning || value == null || String(value).trim() === "") continue;
    try {
      if (meaning.startsWith("context.")) tags[meaning.slice(8)] = valueFor(meaning, value, options);
      else fields[meaning] = valueFor(meaning, value, options);
    } catch (error) {
      throw new Error(`${names[column]}: ${(error as Error).message}`);
    }
  }
  if (Object.keys(tags).length > 0) fields.context = { ...(fields.context as object), ...tags };
  if (!fields.ai_draft) throw new Error("the draft is empty");
  if (!fields.skill && !options.skill) throw new Error("it names no skill. Give --skill");
  if (fields.skill && options.skill && String(fields.skill).normalize() !== options.skill) {
    throw new Error(`its skill is "${fields.skill}", and --skill is "${options.skill}"`);
  }
  // Sheets date the drafts that are still open too.
  const date = fields.human_final === undefined ? undefined : (fields.finalized_at as FileDate | undefined);
  delete fields.finalized_at;

  const { data, error } = draftInput.safeParse({
    skill: options.skill,
    ...fields,
    ...(date && { finalized_at: date.iso }),
  });
  if (data) {
    // A time just ahead of this clock is set back to now, which the next import could not recognise.
    if (data.finalized_at !== date?.iso) delete data.finalized_at;
    return { data, clock: date?.clock, hasNulls };
  }
  const [
    {
      path: [field],
      message,
    },
  ] = error.issues as [(typeof error.issues)[number]];
  const cause = field === "feedback_rating" ? "must be a whole number from 1 to 5" : message;
  throw new Error(`${names[meanings.indexOf(field as Meaning)] ?? String(field)}: ${cause}`);
}

/** The drafts of one file, and the columns that were left out. Each row is a draft, unless it repeats an id. Throws if any is bad. */
export function draftsOf(rows: Row[], options: ImportOptions): { drafts: FileDraft[]; ignored: string[] } {
  const meaningsByNames = new Map<string, Meaning[]>();
  const ignored = new Set<string>();
  const drafts: FileDraft[] = [];
  const byOwnId = new Map<string, { stem: string; place: string }>();
  const repeats = new Map<string, number>();
  const faults: string[] = [];
  for (const row of rows) {
    const key = row.names.join("\0");
    const meanings = meaningsByNames.get(key) ?? meaningsOf(row.names);
    meaningsByNames.set(key, meanings);
    for (const [column, name] of row.names.entries()) if (name && !meanings[column]) ignored.add(name);
    try {
      const { data, clock, hasNulls } = draftOf(row, meanings, options);
      const [ownId, earlierId] = [data.id ?? undefined, contentId(data)];
      const stem = datedId(earlierId, clock);
      const earlier = ownId && byOwnId.get(ownId);
      if (earlier) {
        if (earlier.stem === stem) continue;
        throw new Error(`the id "${ownId}" belongs to another draft (${earlier.place})`);
      }
      if (ownId) byOwnId.set(ownId, { stem, place: row.place });
      repeats.set(stem, (repeats.get(stem) ?? 0) + 1);
      const derivedId = numberedId(stem, repeats.get(stem) ?? 1);
      drafts.push({ draft: { ...data, id: ownId ?? derivedId }, ownId, stem, derivedId, earlierId, hasNulls });
    } catch (error) {
      faults.push(`${row.place}: ${(error as Error).message}.`);
    }
  }

  if (![...meaningsByNames.values()].some((meanings) => meanings.includes("human_final"))) {
    throw new Error(`No column is named "human_final" or "final". There are: ${rows[0]?.names.join(", ")}.`);
  }
  const more = faults.length > MOST_FAULTS_NAMED ? `\n${faults.length} rows are bad in all.` : "";
  if (faults.length > 0) throw new Error(`${faults.slice(0, MOST_FAULTS_NAMED).join("\n")}${more} Nothing was stored.`);
  return { drafts, ignored: [...ignored] };
}
