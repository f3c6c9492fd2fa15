// Imports a spreadsheet that was uploaded to the dashboard.

import { captureDrafts } from "../../drafts/capture.ts";
import { saveFinal } from "../../drafts/final.ts";
import type { DraftFingerprint } from "../../drafts/fingerprint.ts";
import { requireDraftRow } from "../../drafts/read.ts";
import { correctDrafts, listFingerprints } from "../../drafts/reimport.ts";
import { Problem } from "../../lib/errors.ts";
import { createDecoder, normalizeNewlines, pluralize, stripBom } from "../../lib/text/strings.ts";
import type { Services } from "../../platform/config/env.ts";
import { applyPlan, countChanges, type DraftStore, findStoredDrafts, type ImportCounts } from "./apply.ts";
import { type FileDraft, type ImportOptions, rowsToDrafts } from "./drafts.ts";
import { type ImportPlan, planImport } from "./plan.ts";
import { type FileRow, readCsv } from "./table.ts";
import { RESAVE_ADVICE, readWorkbook, UNSUPPORTED_SPREADSHEET_EXTENSION } from "./workbook.ts";

const MAX_ROWS = 5000;
const MAX_UNPACKED_BYTES = 12 * 2 ** 20;
/** These two limits keep an upload within a Worker's limits on database queries and CPU time per request. */
const MAX_FINALS_ADDED_TO_STORED_DRAFTS = 150;
const MAX_STORED_DRAFTS_COMPARED = 20_000;
const USE_CLI_ADVICE = "Use whetstone import, which has no such limit.";
/**
 * The app name that imported drafts are stored under. The command line uses the same name, so a file that was imported
 * there is recognised in the dashboard, and vice versa.
 */
const IMPORT_APP_NAME = "admin";

export interface UploadedTable {
  rows: FileRow[];
  skippedSheets: string[];
}

export interface UploadPlan extends ImportCounts {
  drafts: FileDraft[];
  plan: ImportPlan;
}

/** The file parsers throw ordinary `Error`s with messages meant for the user. This rethrows them as `invalid_input`. */
async function asInvalidInput<Value>(read: () => Value | Promise<Value>): Promise<Value> {
  try {
    return await read();
  } catch (error) {
    throw new Problem("invalid_input", (error as Error).message);
  }
}

function decode(bytes: Uint8Array): string {
  try {
    const text = createDecoder(bytes).decode(bytes);
    if (!text.includes("\0")) return normalizeNewlines(stripBom(text));
  } catch {}
  throw new Error(`It is not UTF-8 text. ${RESAVE_ADVICE}`);
}

export async function readUpload(fileName: string, bytes: Uint8Array): Promise<UploadedTable> {
  const table = await asInvalidInput(() => {
    if (UNSUPPORTED_SPREADSHEET_EXTENSION.test(fileName)) throw new Error(RESAVE_ADVICE);
    if (/\.(?:jsonl?|ndjson|ya?ml|eml|mbox)$/i.test(fileName))
      throw new Error("Use whetstone import for this kind of file.");
    if (/\.xls[xm]$/i.test(fileName)) return readWorkbook(bytes, MAX_UNPACKED_BYTES);
    return { rows: readCsv(decode(bytes)), skippedSheets: [] };
  });
  if (table.rows.length === 0) throw new Problem("invalid_input", "The file has no rows below its header.");
  if (table.rows.length > MAX_ROWS)
    throw new Problem(
      "too_large",
      `The file has more than ${pluralize(MAX_ROWS, "row")}. Split it, or use whetstone import.`,
    );
  return table;
}

function draftStoreOf(services: Services): DraftStore {
  return {
    // A fingerprint is a stored draft with hashes in place of its texts, for comparison with the file's rows.
    async fingerprints(query) {
      const found: DraftFingerprint[] = [];
      for (let cursor: number | undefined; ; ) {
        const { items, next_cursor } = await listFingerprints(services, { ...query, cursor }, IMPORT_APP_NAME);
        found.push(...items);
        if (!next_cursor) return found;
        if (found.length >= MAX_STORED_DRAFTS_COMPARED)
          throw new Problem(
            "too_large",
            `The skill has over ${pluralize(MAX_STORED_DRAFTS_COMPARED, "imported draft")}. ${USE_CLI_ADVICE}`,
          );
        cursor = Number(next_cursor);
      }
    },
    capture: (drafts) => captureDrafts(services, drafts, { app: IMPORT_APP_NAME }),
    saveFinal: async (id, final) => saveFinal(services, await requireDraftRow(services, id), final),
    updateMetadata: (corrections) => correctDrafts(services, corrections),
  };
}

/** Works out what the import would do, and stores nothing. */
export async function planUpload(
  services: Services,
  { rows }: UploadedTable,
  options: ImportOptions,
): Promise<UploadPlan> {
  const optionNames = { skill: "this page's skill", dateOrder: "the date order" };
  const { drafts } = await asInvalidInput(() => rowsToDrafts(rows, { ...options, optionNames }));
  const replaceFinals = false;
  const plan = planImport(drafts, await findStoredDrafts(draftStoreOf(services), drafts), replaceFinals);
  if (plan.finals.length > MAX_FINALS_ADDED_TO_STORED_DRAFTS)
    throw new Problem(
      "too_large",
      `The file adds finals to more than ${MAX_FINALS_ADDED_TO_STORED_DRAFTS} stored drafts. ${USE_CLI_ADVICE}`,
    );
  return { drafts, plan, ...countChanges(drafts, plan) };
}

export async function applyUpload(services: Services, { drafts, plan }: UploadPlan): Promise<ImportCounts> {
  return countChanges(drafts, plan, await applyPlan(draftStoreOf(services), plan));
}
