// Converts the raw rows of an imported file to validated drafts.

import { type DraftInput, draftInput } from "../../drafts/input.ts";
import { normalizeNewlines } from "../../lib/text/strings.ts";
import { type ColumnMap, type ColumnTarget, mapColumns, requireColumns } from "./columns.ts";
import { type DateOrder, type FileDate, parseDate } from "./dates.ts";
import { contentId, withDateSuffix, withSequenceNumber } from "./match.ts";
import type { FileRow } from "./table.ts";

const MAX_ERRORS_SHOWN = 5;
const OBJECT_FIELDS: ColumnTarget[] = ["context", "variables", "metadata"];
const TEXT_FIELDS: ColumnTarget[] = ["ai_draft", "human_final", "input", "feedback_comment"];

export type ImportedDraft = DraftInput & { id: string };

/** A row of a file, converted to a draft. */
export interface FileDraft {
  /** The draft's id is `fileId` if the row has an id, and otherwise `derivedId`. */
  draft: ImportedDraft;
  /** The id in the row's own id column, if there is one. */
  fileId: string | undefined;
  /** An id derived from the row's content and date. Identical rows share it. */
  baseId: string;
  /** `baseId`, plus a sequence number if an identical row came earlier in the file. */
  derivedId: string;
  /** The id that Whetstone's first release gave such a row, derived from its content without its date. */
  legacyId: string;
  /** Whether any of the row's cells is an explicit null, such as "NULL", rather than empty. */
  hasNulls: boolean;
}

export interface ImportOptions {
  skill?: string;
  dateOrder?: DateOrder;
  map?: ColumnMap;
  /** The names that error messages use for the `skill` and `dateOrder` options. */
  optionNames?: typeof CLI_OPTION_NAMES;
}

const CLI_OPTION_NAMES = { skill: "--skill", dateOrder: "--date-order" };

function parseValue(target: ColumnTarget, value: unknown, { dateOrder, optionNames }: ImportOptions): unknown {
  if (typeof value === "number" && target === "id" && !Number.isSafeInteger(value)) {
    throw new Error("the id would lose digits if it were read as a number. Put it in quotes");
  }
  if (target === "finalized_at") return parseDate(String(value).trim(), dateOrder, optionNames?.dateOrder);
  if (typeof value !== "string")
    return typeof value === "number" && target !== "feedback_rating" ? String(value) : value;
  if (TEXT_FIELDS.includes(target)) return normalizeNewlines(value);
  const text = value.trim();
  if (target === "feedback_rating") return /^\d(?:[.,]0+)?$/.test(text) ? Number.parseInt(text, 10) : text;
  if (OBJECT_FIELDS.includes(target) && text.startsWith("{")) return JSON.parse(text);
  return target === "format" ? text.toLowerCase() : text;
}

/**
 * `targets` gives the draft field that each column fills. `wallClock` is the row's date and time as written, with no
 * time zone conversion.
 */
function rowToDraft(
  { columnNames, values, isNull }: FileRow,
  targets: ColumnTarget[],
  options: ImportOptions,
): { data: DraftInput; wallClock: string | undefined; hasNulls: boolean } {
  const fields: Record<string, unknown> = {};
  const contextTags: Record<string, unknown> = {};
  let hasNulls = false;
  for (const [column, target] of targets.entries()) {
    // The draft is required, so "null" in the draft's column is literal text.
    const value = target !== "ai_draft" && isNull?.(values[column] as string) ? null : values[column];
    hasNulls ||= value === null;
    if (!target || value == null || String(value).trim() === "") continue;
    try {
      if (target.startsWith("context."))
        contextTags[target.slice("context.".length)] = parseValue(target, value, options);
      else fields[target] = parseValue(target, value, options);
    } catch (error) {
      throw new Error(`${columnNames[column]}: ${(error as Error).message}`);
    }
  }
  if (Object.keys(contextTags).length > 0) fields.context = { ...(fields.context as object), ...contextTags };
  if (!fields.ai_draft) throw new Error("the draft is empty");
  const skillOption = (options.optionNames ?? CLI_OPTION_NAMES).skill;
  if (!fields.skill && !options.skill) throw new Error(`the row names no skill. Give ${skillOption}`);
  if (fields.skill && options.skill && String(fields.skill).normalize() !== options.skill) {
    throw new Error(`its skill is "${fields.skill}", and ${skillOption} is "${options.skill}"`);
  }
  // The date says when the final was sent, so it is ignored in a row that has no final.
  const date = fields.human_final === undefined ? undefined : (fields.finalized_at as FileDate | undefined);
  delete fields.finalized_at;

  const { data, error } = draftInput.safeParse({
    skill: options.skill,
    ...fields,
    ...(date && { finalized_at: date.iso }),
  });
  if (data) {
    // Validation clamps a time that is slightly in the future to the current time. Drop a clamped time, because it
    // would not match the file's time in the next import.
    if (data.finalized_at !== date?.iso) delete data.finalized_at;
    return { data, wallClock: date?.wallClock, hasNulls };
  }
  const [
    {
      path: [field],
      message,
    },
  ] = error.issues as [(typeof error.issues)[number]];
  const reason = field === "feedback_rating" ? "must be a whole number from 1 to 5" : message;
  throw new Error(`${columnNames[targets.indexOf(field as ColumnTarget)] ?? String(field)}: ${reason}`);
}

/**
 * Converts a file's rows to drafts, skipping exact duplicates that share an id. `ignored` names the columns that were
 * not imported. Throws if any row is invalid.
 */
export function rowsToDrafts(rows: FileRow[], options: ImportOptions): { drafts: FileDraft[]; ignored: string[] } {
  const targetsByHeader = new Map<string, ColumnTarget[]>();
  const ignored = new Set<string>();
  const drafts: FileDraft[] = [];
  const byFileId = new Map<string, { baseId: string; location: string }>();
  const countByBaseId = new Map<string, number>();
  const errors: string[] = [];
  for (const row of rows) {
    const headerKey = row.columnNames.join("\0");
    const targets = targetsByHeader.get(headerKey) ?? mapColumns(row.columnNames, options.map);
    targetsByHeader.set(headerKey, targets);
    for (const [column, name] of row.columnNames.entries()) if (name && !targets[column]) ignored.add(name);
    try {
      const { data, wallClock, hasNulls } = rowToDraft(row, targets, options);
      const [fileId, legacyId] = [data.id ?? undefined, contentId(data)];
      const baseId = withDateSuffix(legacyId, wallClock);
      const earlierRow = fileId && byFileId.get(fileId);
      if (earlierRow) {
        if (earlierRow.baseId === baseId) continue;
        throw new Error(`the id "${fileId}" belongs to another draft (${earlierRow.location})`);
      }
      if (fileId) byFileId.set(fileId, { baseId, location: row.location });
      countByBaseId.set(baseId, (countByBaseId.get(baseId) ?? 0) + 1);
      const derivedId = withSequenceNumber(baseId, countByBaseId.get(baseId) ?? 1);
      drafts.push({ draft: { ...data, id: fileId ?? derivedId }, fileId, baseId, derivedId, legacyId, hasNulls });
    } catch (error) {
      errors.push(`${row.location}: ${(error as Error).message}.`);
    }
  }

  const columns = [...new Set([...targetsByHeader.keys()].flatMap((headerKey) => headerKey.split("\0")))];
  requireColumns(columns, [...targetsByHeader.values()].flat(), options.map);
  const totalNote = errors.length > MAX_ERRORS_SHOWN ? `\n${errors.length} rows are invalid in total.` : "";
  if (errors.length > 0)
    throw new Error(`${errors.slice(0, MAX_ERRORS_SHOWN).join("\n")}${totalNote} Nothing was stored.`);
  return { drafts, ignored: [...ignored] };
}
