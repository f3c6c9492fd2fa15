// `whetstone export` writes a backup of all of the server's data, and `whetstone restore` loads one.

import { createReadStream, createWriteStream, existsSync, renameSync, rmSync, statSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { type BackupPage, readBatches, serializeBackup, validateBackup } from "../../features/backup/file.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { displayPath } from "../files/text-file.ts";
import { CliError, type CommandResult, print, printWarning, showProgress } from "../output.ts";
import type { Session } from "../session.ts";

const NO_SNAPSHOT_WARNING =
  "Storage is too full for a snapshot, so the export reads live data. Do not delete anything until it has finished.";

export async function runExport(
  session: Session,
  { file, force }: { file: string; force?: boolean },
): Promise<CommandResult> {
  if (existsSync(file) && !force)
    throw new CliError(`${displayPath(file)} exists. Give another name, or --force to replace it.`);
  const { api } = await session.server({ callsModel: false });
  let recordCount = 0;
  const chunks = serializeBackup(async (cursor) => {
    const page = (await api("GET /backup", { query: { cursor } })) as BackupPage;
    if (page.items.some((record) => record.type === "begin" && record.snapshot === false))
      printWarning(NO_SNAPSHOT_WARNING);
    recordCount += page.items.length;
    showProgress(`Exported ${pluralize(recordCount, "record")}`);
    return page;
  });

  // Write to a temporary name first, so that an interrupted export never replaces a complete backup.
  const partialFile = `${file}.partial`;
  try {
    await pipeline(chunks, createWriteStream(partialFile, { mode: 0o600, flush: true }));
    renameSync(partialFile, file);
  } finally {
    rmSync(partialFile, { force: true });
  }
  print(
    `Wrote ${pluralize(recordCount, "record")} to ${displayPath(file)}. It contains people's texts, so keep it private.`,
  );
  return { json: { file, records: recordCount } };
}

export async function runRestore(session: Session, { file }: { file: string }): Promise<CommandResult> {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile())
    throw new CliError(`There is no file ${displayPath(file)}.`);
  const backup = { name: displayPath(file), open: () => createReadStream(file, { highWaterMark: 2 ** 20 }) };
  const { backup_id, total } = await validateBackup(backup);
  const { api, isEmbedded } = await session.server({ callsModel: false });

  let restoredCount = 0;
  for await (const records of readBatches(backup)) {
    // `wake_jobs` resumes the backup's unfinished jobs. An embedded server should not resume them, because it exits
    // when this command ends.
    await api("POST /backup", { body: { backup_id, records, wake_jobs: !isEmbedded } });
    restoredCount += records.length;
    showProgress(`Restored ${restoredCount.toLocaleString("en")} of ${pluralize(total, "record")}`);
  }
  print(`Restored ${pluralize(total, "record")} from ${displayPath(file)}.`);
  return { json: { file, records: total } };
}
