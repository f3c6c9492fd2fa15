import { createHash } from "node:crypto";
import { createWriteStream, existsSync, renameSync, rmSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { shown } from "../files/text-file.ts";
import { Failure, type Outcome } from "../outcome.ts";
import type { Session } from "../session.ts";
import { say, showLive, warn } from "../terminal/output.ts";

const NO_SNAPSHOT =
  "Storage is too full for a snapshot, so the data is read as it stands. Delete nothing until the export has ended.";

export async function run(session: Session, { file, force }: { file: string; force?: boolean }): Promise<Outcome> {
  if (existsSync(file) && !force)
    throw new Failure(`${shown(file)} exists. Give another name, or --force to replace it.`);
  const { api } = await session.server({ callsModel: false });
  let records = 0;
  async function* lines(): AsyncGenerator<string> {
    const hash = createHash("sha256");
    let cursor: string | null = null;
    do {
      const { items, next_cursor } = await api("GET /backup", { query: { cursor } });
      for (const record of items) {
        if (record.type === "begin" && record.snapshot === false) warn(NO_SNAPSHOT);
        const line = JSON.stringify(record.type === "end" ? { ...record, sha256: hash.copy().digest("hex") } : record);
        hash.update(line);
        yield `${line}\n`;
      }
      records += items.length;
      showLive(`Exported ${records} records`);
      cursor = next_cursor as string | null;
    } while (cursor);
  }

  // It gets its name only once it is whole, so that a cut export never replaces a good one.
  const partial = `${file}.partial`;
  try {
    await pipeline(lines, createWriteStream(partial, { mode: 0o600, flush: true }));
    renameSync(partial, file);
  } finally {
    rmSync(partial, { force: true });
  }
  say(`Wrote ${records} records to ${shown(file)}. It holds people's texts, so keep it private.`);
  return { json: { file, records } };
}
