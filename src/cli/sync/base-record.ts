// What a file and a server last agreed on. It is kept beside the file, so that git carries both to the same commit.
import { createHash } from "node:crypto";
import { z } from "zod";
import type { SkillFolder } from "../files/skill-folder.ts";
import { readWith } from "../files/text-file.ts";
import { linesOf } from "./merge.ts";

const RECORDS_FILE = ".whetstone.json";

const baseRecord = z.object({
  /** The live version at the last push or pull, and its hash, which shows whether this is still the same server. */
  version: z.int(),
  hash: z.string(),
  /** Set where a push was merged with changes that the file still lacks: its text then, and its last whole version. */
  behind: z.object({ text: z.string(), version: z.int() }).optional(),
  /** The hashes of the attached files, the checklist and the cases. */
  companions: z.record(z.string(), z.string()),
});
export type BaseRecord = z.output<typeof baseRecord>;

/** By file name, then by server. */
const records = z.record(z.string(), z.record(z.string(), baseRecord));

export function hashOf(text: string): string {
  return createHash("sha256").update(linesOf(text).join("\n")).digest("hex").slice(0, 32);
}

function readAll(skill: SkillFolder): z.output<typeof records> {
  if (!skill.has(RECORDS_FILE)) return {};
  return readWith(skill.pathOf(RECORDS_FILE), 64 * 2 ** 20, (text) => {
    try {
      return records.parse(JSON.parse(text.trim()));
    } catch {
      throw new Error("it is damaged, perhaps by a git conflict. Delete it, and the next push or pull makes it anew.");
    }
  });
}

export function readRecord(skill: SkillFolder, server: string): BaseRecord | undefined {
  return readAll(skill)[skill.file]?.[server];
}

export function saveRecord(skill: SkillFolder, server: string, record: BaseRecord): void {
  const all = readAll(skill);
  const text = JSON.stringify({ ...all, [skill.file]: { ...all[skill.file], [server]: record } }, null, 2);
  if (text !== JSON.stringify(all, null, 2)) skill.write(RECORDS_FILE, `${text}\n`);
}
