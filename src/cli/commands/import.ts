import { extname } from "node:path";
import type { Api } from "../../client/index.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { resolveSkillName } from "../files/skill-folder.ts";
import { displayPath, fileError, readChunks } from "../files/text-file.ts";
import type { DateOrder } from "../import/dates.ts";
import { type FileDraft, type ImportOptions, rowsToDrafts } from "../import/drafts.ts";
import { applyPlan, findStored, planImport } from "../import/plan.ts";
import { readRows } from "../import/rows.ts";
import { CliError, type CommandResult, print, printInfo, printWarning, showProgress } from "../output.ts";
import type { Server, Session } from "../session.ts";
import { learnAll } from "./learn.ts";

const MAX_FILE_BYTES = 100 * 2 ** 20;

interface Options {
  files: string[];
  skill?: string;
  dateOrder?: DateOrder;
  dryRun?: boolean;
  learn?: boolean;
  replaceFinals?: boolean;
}

export async function runImport(session: Session, options: Options): Promise<CommandResult> {
  const { files, skill, dateOrder, dryRun, learn = false, replaceFinals = false } = options;
  const parseOptions = { skill: skill && resolveSkillName(skill), dateOrder };
  // Parse every file before sending anything.
  const parsed = [];
  for (const path of files) parsed.push({ file: displayPath(path), ...(await readDrafts(path, parseOptions)) });

  const server = (): Promise<Server> => session.server({ callsModel: learn });
  const items = [];
  for (const { file, drafts, ignored } of parsed) {
    if (ignored.length > 0) printInfo(`${file}: ignored the columns ${ignored.join(", ")}.`);
    const finals = drafts.filter(({ draft }) => draft.human_final).length;
    const counts = dryRun ? null : await importDrafts((await server()).api, file, drafts, replaceFinals);
    const stored = counts
      ? `Added ${counts.added}; ${counts.updated > 0 ? `updated ${counts.updated}; ` : ""}${counts.already_there} already stored.`
      : "A dry run stores nothing.";
    print(`${file}: ${pluralize(drafts.length, "draft")} and ${pluralize(finals, "final")}. ${stored}`);
    const summary = { file, drafts: drafts.length, finals, ignored_columns: ignored };
    items.push({ ...summary, ...(counts ?? { items: drafts.map(({ draft }) => draft) }) });
  }
  if (!learn) return { json: { files: items } };
  const names = new Set(parsed.flatMap(({ drafts }) => drafts.map(({ draft }) => draft.skill)));
  return { json: { files: items, learned: await learnAll(await server(), [...names], {}) } };
}

async function readDrafts(path: string, options: ImportOptions): Promise<ReturnType<typeof rowsToDrafts>> {
  const extension = extname(path).toLowerCase();
  if (/^\.(?:xlsx?|ods|numbers)$/.test(extension))
    throw new CliError(`${displayPath(path)}: save it as "CSV UTF-8" first.`);
  try {
    return rowsToDrafts(await readRows(readChunks(path, MAX_FILE_BYTES), extension), options);
  } catch (error) {
    throw fileError(path, error);
  }
}

async function importDrafts(
  api: Api,
  file: string,
  rows: FileDraft[],
  replaceFinals: boolean,
): Promise<{ added: number; updated: number; already_there: number; renumbered: number }> {
  showProgress(`${file}: comparing with what is stored`);
  const plan = planImport(rows, await findStored(api, rows), replaceFinals);
  const added = await applyPlan(api, plan, (sent) => showProgress(`${file}: ${sent} of ${plan.added.length}`));
  const { renumbered, uncompared } = plan;
  if (renumbered > 0) {
    const hint = replaceFinals ? "" : " To correct stored finals by id instead, use --replace-finals.";
    printInfo(
      `${file}: ${pluralize(renumbered, "row")} got a new id, because a different draft has the one in the file.${hint}`,
    );
  }
  if (uncompared > 0) {
    const fix = "If this is another sheet, import it without its id column";
    printWarning(
      `${file}: skipped ${pluralize(uncompared, "row")} whose id belongs to a draft that retention has cleared. ${fix}.`,
    );
  }
  const updated = new Set([...plan.finals, ...plan.corrections].map(({ id }) => id)).size;
  return { added, updated, already_there: rows.length - added - updated, renumbered };
}
