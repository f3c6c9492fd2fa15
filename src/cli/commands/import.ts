import { extname } from "node:path";
import type { Api } from "../../client/index.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { skillNameOf } from "../files/skill-folder.ts";
import { faultIn, readChunks, shown } from "../files/text-file.ts";
import type { DateOrder } from "../import/dates.ts";
import { draftsOf, type FileDraft, type ImportOptions } from "../import/drafts.ts";
import { applyPlan, findStored, planImport } from "../import/plan.ts";
import { readRows } from "../import/rows.ts";
import { Failure, note, type Outcome, say, showLive, warn } from "../output.ts";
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

export async function runImport(session: Session, options: Options): Promise<Outcome> {
  const { files, skill, dateOrder, dryRun, learn = false, replaceFinals = false } = options;
  const reading = { skill: skill && skillNameOf(skill), dateOrder };
  // Every file is read to its end before anything is sent.
  const read = [];
  for (const path of files) read.push({ file: shown(path), ...(await readDrafts(path, reading)) });

  const server = (): Promise<Server> => session.server({ callsModel: learn });
  const items = [];
  for (const { file, drafts, ignored } of read) {
    if (ignored.length > 0) note(`${file}: left out the columns ${ignored.join(", ")}.`);
    const finals = drafts.filter(({ draft }) => draft.human_final).length;
    const counts = dryRun ? null : await store((await server()).api, file, drafts, replaceFinals);
    const stored = counts
      ? `Added ${counts.added}; ${counts.updated > 0 ? `updated ${counts.updated}; ` : ""}${counts.already_there} there already.`
      : "A dry run stores nothing.";
    say(`${file}: ${pluralize(drafts.length, "draft")} and ${pluralize(finals, "final")}. ${stored}`);
    const head = { file, drafts: drafts.length, finals, ignored_columns: ignored };
    items.push({ ...head, ...(counts ?? { items: drafts.map(({ draft }) => draft) }) });
  }
  if (!learn) return { json: { files: items } };
  const names = new Set(read.flatMap(({ drafts }) => drafts.map(({ draft }) => draft.skill)));
  return { json: { files: items, learned: await learnAll(await server(), [...names], {}) } };
}

async function readDrafts(path: string, options: ImportOptions): Promise<ReturnType<typeof draftsOf>> {
  const extension = extname(path).toLowerCase();
  if (/^\.(?:xlsx?|ods|numbers)$/.test(extension)) throw new Failure(`${shown(path)}: save it as "CSV UTF-8" first.`);
  try {
    return draftsOf(await readRows(readChunks(path, MAX_FILE_BYTES), extension), options);
  } catch (error) {
    throw faultIn(path, error);
  }
}

async function store(
  api: Api,
  file: string,
  rows: FileDraft[],
  replaceFinals: boolean,
): Promise<{ added: number; updated: number; already_there: number; renumbered: number }> {
  showLive(`${file}: comparing with what is stored`);
  const plan = planImport(rows, await findStored(api, rows), replaceFinals);
  const added = await applyPlan(api, plan, (sent) => showLive(`${file}: ${sent} of ${plan.added.length}`));
  const { renumbered, uncompared } = plan;
  if (renumbered > 0) {
    const hint = replaceFinals ? "" : " To correct stored finals by id instead, use --replace-finals.";
    note(
      `${file}: ${pluralize(renumbered, "row")} got a new id, because a different draft has the one in the file.${hint}`,
    );
  }
  if (uncompared > 0) {
    const fix = "If this is another sheet, import it without its id column";
    warn(
      `${file}: skipped ${pluralize(uncompared, "row")} with the id of a draft whose texts retention dropped. ${fix}.`,
    );
  }
  const updated = new Set([...plan.finals, ...plan.corrections].map(({ id }) => id)).size;
  return { added, updated, already_there: rows.length - added - updated, renumbered };
}
