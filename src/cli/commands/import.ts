// `whetstone import` loads past drafts and finals from tables (such as CSV or Excel files), and finals from sent mail.

import { readFileSync } from "node:fs";
import { extname } from "node:path";
import type { Api } from "../../client/index.ts";
import {
  applyPlan,
  countChanges,
  type DraftStore,
  findStoredDrafts,
  type ImportCounts,
} from "../../features/import/apply.ts";
import { guessColumns, mapColumns, parseColumnMap } from "../../features/import/columns.ts";
import type { DateOrder } from "../../features/import/dates.ts";
import { type FileDraft, type ImportOptions, rowsToDrafts } from "../../features/import/drafts.ts";
import { planImport } from "../../features/import/plan.ts";
import type { FileRow } from "../../features/import/table.ts";
import { RESAVE_ADVICE, readWorkbook, UNSUPPORTED_SPREADSHEET_EXTENSION } from "../../features/import/workbook.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { resolveSkillName } from "../files/skill-folder.ts";
import { displayPath, fileError, readChunks, requireFile } from "../files/text-file.ts";
import { MAIL_FILE_EXTENSION, type MailFile, readMailFile } from "../import/mail.ts";
import { readRows, requireValidRowCount } from "../import/rows.ts";
import { CliError, type CommandResult, print, printInfo, printWarning, showProgress } from "../output.ts";
import { fetchAll, type Server, type Session } from "../session.ts";
import { analyseSkills } from "./learn.ts";

const MAX_FILE_BYTES = 100 * 2 ** 20;
const DRY_RUN_NOTICE = "A dry run stores nothing.";
const REQUEST_RETRIES = 2;

interface Options {
  files: string[];
  skill?: string;
  map?: string[];
  dateOrder?: DateOrder;
  dryRun?: boolean;
  learn?: boolean;
  replaceFinals?: boolean;
}

/** The drafts that were read from one file, and the names of the columns that were ignored. */
type DraftTable = ReturnType<typeof rowsToDrafts>;

export async function runImport(session: Session, options: Options): Promise<CommandResult> {
  const { files, dateOrder, dryRun, learn = false, replaceFinals = false } = options;
  const skill = options.skill && resolveSkillName(options.skill);
  const parseOptions = { skill, dateOrder, map: readMapOption(options.map ?? []) };
  // Parse every file before sending anything.
  const tables: [string, DraftTable][] = [];
  const mailboxes: [string, MailFile][] = [];
  for (const path of files) {
    try {
      if (MAIL_FILE_EXTENSION.test(path)) mailboxes.push([displayPath(path), await readMailFile(path)]);
      else tables.push([displayPath(path), await readDraftTable(path, parseOptions)]);
    } catch (error) {
      throw fileError(path, error);
    }
  }

  const getServer = (): Promise<Server> => session.server({ callsModel: learn });
  // A null `api` makes the functions below report what they would import, without sending it.
  const api = dryRun ? null : (await getServer()).api;
  const fileReports: object[] = [];
  const skillNames = new Set(tables.flatMap(([, { drafts }]) => drafts.map(({ draft }) => draft.skill)));
  // Import the drafts before the mail, since the mail may contain their finals.
  for (const [file, table] of tables) fileReports.push(await importTable(api, file, table, replaceFinals));
  for (const [file, mail] of mailboxes) {
    const report = await importMail(api, file, mail, skill);
    fileReports.push(report);
    if (!learn || !api) continue;
    for (const id of report.draft_ids)
      skillNames.add(skill ?? (await api("GET /drafts/{id}", { params: { id } })).skill);
  }
  if (!learn || skillNames.size === 0) return { json: { files: fileReports } };
  return { json: { files: fileReports, learned: await analyseSkills(await getServer(), [...skillNames], {}) } };
}

function readMapOption(entries: string[]): ImportOptions["map"] {
  try {
    return parseColumnMap(entries);
  } catch (error) {
    throw new CliError((error as Error).message);
  }
}

async function readFileRows(path: string, { map }: ImportOptions): Promise<FileRow[]> {
  if (UNSUPPORTED_SPREADSHEET_EXTENSION.test(path)) throw new Error(RESAVE_ADVICE);
  const extension = extname(path).toLowerCase();
  if (![".xlsx", ".xlsm"].includes(extension)) return readRows(readChunks(path, MAX_FILE_BYTES), extension, map);
  requireFile(path, MAX_FILE_BYTES);
  const { rows, skippedSheets } = await readWorkbook(readFileSync(path), MAX_FILE_BYTES, map);
  if (skippedSheets.length > 0) {
    const [noun, pronoun] = skippedSheets.length === 1 ? ["sheet", "its"] : ["sheets", "their"];
    const sheetNames = skippedSheets.join(", ");
    printWarning(`${displayPath(path)}: skipped the ${noun} ${sheetNames}, because ${pronoun} columns are different.`);
  }
  return requireValidRowCount(rows);
}

async function readDraftTable(path: string, options: ImportOptions): Promise<DraftTable> {
  const rows = await readFileRows(path, options);
  const headers = rows[0]?.columnNames ?? [];
  const mappedFields = mapColumns(headers, options.map);
  // Guess what the columns hold only if the headers and --map fail to identify the draft column or the final column.
  // Otherwise a guess could import a column that the user does not expect.
  const hasBothColumns = mappedFields.includes("ai_draft") && mappedFields.includes("human_final");
  const guessedMap = hasBothColumns ? {} : guessColumns(headers, options.map);
  const table = rowsToDrafts(rows, { ...options, map: { ...guessedMap, ...options.map } });
  const guesses = Object.entries(guessedMap).map(([field, name]) => `"${name}" as ${field}`);
  if (guesses.length > 0)
    printInfo(`${displayPath(path)}: read ${guesses.join(", ")}. Use --map to choose other columns.`);
  return table;
}

async function importTable(api: Api | null, file: string, table: DraftTable, replaceFinals: boolean): Promise<object> {
  const { drafts, ignored: ignoredColumns } = table;
  if (ignoredColumns.length > 0) printInfo(`${file}: ignored the columns ${ignoredColumns.join(", ")}.`);
  const finalCount = drafts.filter(({ draft }) => draft.human_final).length;
  const counts = api && (await importDrafts(createApiDraftStore(api), file, drafts, replaceFinals));
  const outcome = counts
    ? `Added ${counts.added}; ${counts.updated > 0 ? `updated ${counts.updated}; ` : ""}${counts.already_there} already stored.`
    : DRY_RUN_NOTICE;
  print(`${file}: ${pluralize(drafts.length, "draft")} and ${pluralize(finalCount, "final")}. ${outcome}`);
  const summary = { file, drafts: drafts.length, finals: finalCount, ignored_columns: ignoredColumns };
  return { ...summary, ...(counts ?? { items: drafts.map(({ draft }) => draft) }) };
}

function createApiDraftStore(api: Api): DraftStore {
  return {
    fingerprints: (query) =>
      fetchAll(({ cursor }) =>
        api("POST /drafts/fingerprints", { body: { ...query, cursor: cursor ?? undefined }, retries: REQUEST_RETRIES }),
      ),
    capture: async (drafts) => (await api("POST /drafts/batch", { body: { drafts }, retries: REQUEST_RETRIES })).items,
    saveFinal: (id, body) => api("POST /drafts/{id}/final", { params: { id }, body, retries: REQUEST_RETRIES }),
    updateMetadata: (drafts) => api("PATCH /drafts", { body: { drafts }, retries: REQUEST_RETRIES }),
  };
}

async function importDrafts(
  store: DraftStore,
  file: string,
  rows: FileDraft[],
  replaceFinals: boolean,
): Promise<ImportCounts & { renumbered: number }> {
  showProgress(`${file}: comparing its rows with the stored drafts`);
  const plan = planImport(rows, await findStoredDrafts(store, rows), replaceFinals);
  const addedCount = await applyPlan(store, plan, (sentCount) =>
    showProgress(`${file}: ${sentCount} of ${plan.added.length}`),
  );
  const { newIdCount, skippedCount } = plan;
  if (newIdCount > 0) {
    const hint = replaceFinals ? "" : " To correct stored finals by id instead, use --replace-finals.";
    printInfo(
      `${file}: ${pluralize(newIdCount, "row")} got a new id, ` +
        `because a different draft already has the id given in the file.${hint}`,
    );
  }
  if (skippedCount > 0) {
    const advice = "If these rows are different drafts, import the file without its id column";
    printWarning(
      `${file}: skipped ${pluralize(skippedCount, "row")} whose id belongs to a stored draft ` +
        `whose texts were deleted by retention. ${advice}.`,
    );
  }
  return { ...countChanges(rows, plan, addedCount), renumbered: newIdCount };
}

/**
 * Submits each mail as a final, which the server matches to a draft. The mails are submitted one at a time, because a
 * draft that has been matched to one mail must not be matched to the next.
 */
async function importMail(
  api: Api | null,
  file: string,
  { finals, skipped, errors }: MailFile,
  skill: string | undefined,
): Promise<{ draft_ids: string[] } & Record<string, unknown>> {
  for (const error of errors) printWarning(`${file}: ${error} It was skipped.`);
  if (skipped > 0) printInfo(`${file}: skipped ${pluralize(skipped, "mail")} with no text or no human sender.`);
  const summary = { file, mails: finals.length, skipped: skipped + errors.length };
  const prefix = `${file}: ${pluralize(finals.length, "mail")}.`;
  if (!api) {
    print(`${prefix} ${DRY_RUN_NOTICE}`);
    return { ...summary, draft_ids: [], items: finals };
  }
  const draft_ids: string[] = [];
  for (const [index, final] of finals.entries()) {
    showProgress(`${file}: ${index} of ${finals.length}`);
    const { draft_id } = await api("POST /finals", { body: { ...final, skill }, retries: REQUEST_RETRIES });
    if (draft_id) draft_ids.push(draft_id);
  }
  const unmatched = finals.length - draft_ids.length;
  print(`${prefix} Matched ${draft_ids.length} to their drafts; ${unmatched} unmatched.`);
  if (unmatched > 0) printInfo("Pair or delete unmatched finals in the dashboard, under Drafts.");
  return { ...summary, matched: draft_ids.length, unmatched, draft_ids };
}
