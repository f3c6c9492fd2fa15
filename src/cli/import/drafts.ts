import { createHash } from "node:crypto";
import { type DraftInput, draftInput } from "../../drafts/input.ts";
import { withLineFeeds } from "../../text/lines.ts";
import { type Meaning, meaningsOf } from "./columns.ts";
import { type DateOrder, isoTimeOf } from "./dates.ts";
import type { Row } from "./rows.ts";

const MOST_FAULTS_NAMED = 5;
const TEXTS: Meaning[] = ["ai_draft", "human_final", "input", "feedback_comment"];

export type Draft = DraftInput & { id: string };

export interface ImportOptions {
  skill?: string;
  dateOrder?: DateOrder;
}

/** Equal for texts that differ only as two saves of one file do. */
export function plain(text: string | null | undefined): string {
  return withLineFeeds(text ?? "")
    .trim()
    .normalize();
}

/** Comes from the content alone, so it is the same in every copy of the file, in any order and format. */
export function derivedId({ skill, ai_draft, human_final, input, author }: DraftInput): string {
  const content = JSON.stringify([skill, ai_draft, human_final, input, author].map(plain));
  return `import_${createHash("sha256").update(content).digest("hex").slice(0, 32)}`;
}

function valueFor(meaning: Meaning, value: unknown, { dateOrder }: ImportOptions): unknown {
  if (typeof value !== "string")
    return typeof value === "number" && meaning !== "feedback_rating" ? String(value) : value;
  if (TEXTS.includes(meaning)) return withLineFeeds(value);
  const text = value.trim();
  if (meaning === "feedback_rating") return /^\d(?:[.,]0+)?$/.test(text) ? Number.parseInt(text, 10) : text;
  if (meaning === "finalized_at") return isoTimeOf(text, dateOrder);
  if (meaning === "context" && text.startsWith("{")) return JSON.parse(text);
  return meaning === "format" ? text.toLowerCase() : text;
}

function draftOf({ names, values }: Row, meanings: Meaning[], options: ImportOptions): Draft {
  const fields: Record<string, unknown> = {};
  const tags: Record<string, unknown> = {};
  for (const [column, meaning] of meanings.entries()) {
    const value = values[column];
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
  if (fields.human_final === undefined) delete fields.finalized_at;

  const { data, error } = draftInput.safeParse({ skill: options.skill, ...fields });
  if (data) return { ...data, id: data.id ?? derivedId(data) };
  const [
    {
      path: [field],
      message,
    },
  ] = error.issues as [(typeof error.issues)[number]];
  const cause = field === "feedback_rating" ? "must be a whole number from 1 to 5" : message;
  throw new Error(`${names[meanings.indexOf(field as Meaning)] ?? String(field)}: ${cause}`);
}

/** The drafts of one file, each once, and the columns that were left out. Throws if any row is bad. */
export function draftsOf(rows: Row[], options: ImportOptions): { drafts: Draft[]; ignored: string[] } {
  const meaningsByNames = new Map<string, Meaning[]>();
  const ignored = new Set<string>();
  const byId = new Map<string, { draft: Draft; place: string }>();
  const faults: string[] = [];
  for (const row of rows) {
    const key = row.names.join("\0");
    const meanings = meaningsByNames.get(key) ?? meaningsOf(row.names);
    meaningsByNames.set(key, meanings);
    for (const [column, name] of row.names.entries()) if (name && !meanings[column]) ignored.add(name);
    try {
      const draft = draftOf(row, meanings, options);
      const earlier = byId.get(draft.id);
      if (earlier && derivedId(earlier.draft) !== derivedId(draft)) {
        throw new Error(`the id "${draft.id}" belongs to another draft (${earlier.place})`);
      }
      if (!earlier) byId.set(draft.id, { draft, place: row.place });
    } catch (error) {
      faults.push(`${row.place}: ${(error as Error).message}.`);
    }
  }

  if (![...meaningsByNames.values()].some((meanings) => meanings.includes("human_final"))) {
    throw new Error(`No column is named "human_final" or "final". There are: ${rows[0]?.names.join(", ")}.`);
  }
  const more = faults.length > MOST_FAULTS_NAMED ? `\n${faults.length} rows are bad in all.` : "";
  if (faults.length > 0) throw new Error(`${faults.slice(0, MOST_FAULTS_NAMED).join("\n")}${more} Nothing was stored.`);
  return { drafts: [...byId.values()].map(({ draft }) => draft), ignored: [...ignored] };
}
