import { extname } from "node:path";
import { count } from "../../text/count.ts";
import { skillNameOf } from "../files/find-skills.ts";
import { readWith, shown } from "../files/text-file.ts";
import type { DateOrder } from "../import/dates.ts";
import { draftsOf } from "../import/drafts.ts";
import { readRows } from "../import/rows.ts";
import { batchesOf, storeBatch } from "../import/store.ts";
import { Failure, type Outcome } from "../outcome.ts";
import type { Session } from "../session.ts";
import { note, say, showLive } from "../terminal/output.ts";
import { learnAll } from "./learn.ts";

const MAX_FILE_BYTES = 100 * 2 ** 20;

interface Options {
  files: string[];
  skill?: string;
  dateOrder?: DateOrder;
  dryRun?: boolean;
  learn?: boolean;
}

export async function run(session: Session, { files, skill, dateOrder, dryRun, learn }: Options): Promise<Outcome> {
  const reading = { skill: skill && skillNameOf(skill), dateOrder };
  // Every file is read to its end before anything is sent.
  const read = files.map((path) => {
    const extension = extname(path).toLowerCase();
    if (/^\.(?:xlsx?|ods|numbers)$/.test(extension)) throw new Failure(`${shown(path)}: save it as "CSV UTF-8" first.`);
    return {
      file: shown(path),
      ...readWith(path, MAX_FILE_BYTES, (text) => draftsOf(readRows(text, extension), reading)),
    };
  });

  const items = [];
  for (const { file, drafts, ignored } of read) {
    if (ignored.length > 0) note(`${file}: left out the columns ${ignored.join(", ")}.`);
    const finals = drafts.filter(({ human_final }) => human_final).length;
    let [added, sent] = [0, 0];
    for (const batch of dryRun ? [] : batchesOf(drafts)) {
      showLive(`${file}: ${sent} of ${drafts.length}`);
      added += await storeBatch((await session.server()).api, batch);
      sent += batch.length;
    }
    const stored = dryRun ? "A dry run stores nothing." : `Added ${added}; ${sent - added} there already.`;
    say(`${file}: ${count(drafts.length, "draft")} and ${count(finals, "final")}. ${stored}`);
    const head = { file, drafts: drafts.length, finals, ignored_columns: ignored };
    items.push(dryRun ? { ...head, items: drafts } : { ...head, added, already_there: sent - added });
  }
  if (!learn) return { json: { files: items } };
  const names = new Set(read.flatMap(({ drafts }) => drafts.map((draft) => draft.skill)));
  return { json: { files: items, learned: await learnAll(await session.server(), [...names], {}) } };
}
