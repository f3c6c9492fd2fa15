// Finds the base for a three-way merge of a skill's file and the server's live version. Each sync (a push or a pull)
// records that base in `.whetstone.json` beside the file, so that the file and its base are committed to git together.

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { z } from "zod";
import type { SkillView } from "../../client/index.ts";
import { isLearnedRule } from "../../skills/learned-rules.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { parseFile } from "../files/text-file.ts";
import { nullIfNotFound, type Server } from "../session.ts";
import { isSameText, linesOf, type MergeResult, merge, type SyncSide } from "./merge.ts";

const RECORDS_FILE = ".whetstone.json";
const MAX_RECORDS_FILE_BYTES = 64 * 2 ** 20;

/** What `.whetstone.json` stores for one skill file and one server. */
const syncRecordSchema = z.object({
  /**
   * The number and content hash of the live version at the last sync. If that version now has another hash, the
   * server's data has been replaced, and this record is ignored.
   */
  version: z.int(),
  hash: z.string(),
  /**
   * Set if the last push merged the file's edits with changes on the server that have not been pulled yet.
   * `text` is the file's text at that push, and `version` is the last server version that the file fully contained.
   */
  behind: z.object({ text: z.string(), version: z.int() }).optional(),
  /** The hashes of the companion files (attached files, checklist and cases), by path. */
  companions: z.record(z.string(), z.string()),
  /** The skill's name at the last sync. If the folder now has another name, it was renamed or copied by hand. */
  name: z.string().optional(),
  /** The folder's previous name, if it was renamed by hand. */
  renamed_from: z.string().optional(),
});
export type SyncRecord = z.output<typeof syncRecordSchema>;

/** The records, keyed by file name and then by server. */
const recordsFileSchema = z.record(z.string(), z.record(z.string(), syncRecordSchema));

export function contentHash(text: string): string {
  return createHash("sha256").update(linesOf(text).join("\n")).digest("hex").slice(0, 32);
}

function readRecords(skill: SkillFolder): z.output<typeof recordsFileSchema> {
  if (!skill.hasFile(RECORDS_FILE)) return {};
  return parseFile(skill.resolvePath(RECORDS_FILE), MAX_RECORDS_FILE_BYTES, (text) => {
    try {
      return recordsFileSchema.parse(JSON.parse(text.trim()));
    } catch {
      throw new Error(
        "it is damaged, perhaps by a git conflict. Delete it, and the next push or pull will recreate it.",
      );
    }
  });
}

export function readSyncRecord(skill: SkillFolder, server: string): SyncRecord | undefined {
  return readRecords(skill)[skill.mainFileName]?.[server];
}

export function saveSyncRecord(skill: SkillFolder, server: string, record: SyncRecord): void {
  const records = readRecords(skill);
  const namedRecord = { ...record, name: skill.name, renamed_from: previousName(skill, server) };
  writeRecords(skill, { ...records, [skill.mainFileName]: { ...records[skill.mainFileName], [server]: namedRecord } });
}

function writeRecords(skill: SkillFolder, records: z.output<typeof recordsFileSchema>): void {
  const text = JSON.stringify(records, null, 2);
  if (text !== JSON.stringify(readRecords(skill), null, 2)) skill.write(RECORDS_FILE, `${text}\n`);
}

export function deleteSyncRecord(skill: SkillFolder, server: string): void {
  const records = readRecords(skill);
  delete records[skill.mainFileName]?.[server];
  writeRecords(skill, records);
}

/** Records that a skill now has the same new name in its files and on this server. */
export function recordRename(skill: SkillFolder, server: string, oldFileName = skill.mainFileName): void {
  const { [oldFileName]: fileRecords, ...others } = readRecords(skill);
  if (fileRecords?.[server])
    fileRecords[server] = { ...fileRecords[server], name: skill.name, renamed_from: undefined };
  if (fileRecords) writeRecords(skill, { ...others, [skill.mainFileName]: fileRecords });
}

/**
 * The skill's old name, if its folder was renamed by hand after a sync. Undefined if a folder with the old name still
 * exists, which means that the folder was copied rather than renamed.
 */
export function previousName(skill: SkillFolder, server: string): string | undefined {
  const { name, renamed_from } = readSyncRecord(skill, server) ?? {};
  const previous = name && name !== skill.name ? name : renamed_from;
  return previous && !existsSync(skill.pathWithName(previous)) ? previous : undefined;
}

/** How many recent versions are searched for the base of a file that has no record. */
const MAX_VERSIONS_SEARCHED = 40;

/** The result of merging a skill's file with the server's live version. */
export interface SyncComparison extends MergeResult {
  /** The text of the local file, or null if there is no such file. */
  fileText: string | null;
  live: SkillView | null;
  /** The last server version whose changes were all in the file. */
  baseVersion: number;
  /** The hashes of the companion files at the last sync, by path. */
  companionHashes: SyncRecord["companions"];
}

export async function compareWithServer(
  server: Server,
  skill: SkillFolder,
  prefer?: SyncSide,
): Promise<SyncComparison> {
  const fileText = skill.hasFile() ? skill.read() : null;
  const live = await nullIfNotFound(server.api("GET /skills/{name}", { params: { name: skill.name } }));
  if (fileText === null || !live) {
    return {
      fileText,
      live,
      text: fileText ?? live?.content ?? "",
      conflicts: [],
      baseVersion: 0,
      companionHashes: {},
    };
  }

  const fetchVersion = async (version: number): Promise<SkillView> =>
    version === live.version
      ? live
      : server.api("GET /skills/{name}/versions/{version}", { params: { name: skill.name, version } });
  const record = readSyncRecord(skill, server.name);
  const recordedVersion = record && record.version <= live.version ? await fetchVersion(record.version) : null;
  const validRecord = recordedVersion && contentHash(recordedVersion.content) === record?.hash ? record : undefined;
  const companions = validRecord?.companions ?? {};
  if (isSameText(fileText, live.content))
    return { fileText, live, text: fileText, conflicts: [], baseVersion: live.version, companionHashes: companions };

  let base =
    validRecord &&
    recordedVersion &&
    (validRecord.behind ?? { version: validRecord.version, text: recordedVersion.content });
  if (!base) {
    const recentVersionNumbers = Array.from(
      { length: Math.min(MAX_VERSIONS_SEARCHED, live.version - 1) },
      (_, offset) => live.version - offset,
    );
    base = guessBase(
      fileText,
      await Promise.all([fetchVersion(1), ...recentVersionNumbers.reverse().map(fetchVersion)]),
    );
  }
  return {
    fileText,
    live,
    ...merge(base.text, fileText, live.content, prefer),
    baseVersion: base.version,
    companionHashes: companions,
  };
}

/** Builds the record of a sync. `live` must already contain all of the file's edits. */
export function buildSyncRecord(
  fileText: string,
  live: SkillView,
  { baseVersion, companionHashes }: Pick<SyncComparison, "baseVersion" | "companionHashes">,
): SyncRecord {
  const behind = isSameText(fileText, live.content) ? undefined : { text: fileText, version: baseVersion };
  return { version: live.version, hash: contentHash(live.content), behind, companions: companionHashes };
}

interface Version {
  version: number;
  content: string;
}

/**
 * Guesses a merge base for a file that has no sync record. `versions` holds the server's versions, oldest first. The
 * guess starts from the version most similar to the file. Learned rules, and lines added after version 1, are removed
 * from it if the file lacks them. The merge then treats those lines as additions on the server, not as local deletions.
 */
export function guessBase(fileText: string, versions: [Version, ...Version[]]): { version: number; text: string } {
  const identical = versions.findLast(({ content }) => isSameText(content, fileText));
  if (identical) return { version: identical.version, text: identical.content };

  const fileLines = new Set(linesOf(fileText));
  const distanceTo = ({ content }: Version): number => new Set(linesOf(content)).symmetricDifference(fileLines).size;
  const nearest = versions.reduce((best, next) => (distanceTo(next) < distanceTo(best) ? next : best));
  const originalLines = new Set(linesOf(versions[0].content).filter((line) => !isLearnedRule(line)));

  const lines = linesOf(nearest.content);
  const keptLines: string[] = [];
  const dropTrailingBlankLines = (): void => {
    while (lines.at(-1)?.trim() === "") lines.pop();
  };
  // Walks from the last line to the first, so `lines` holds the lines above the current one.
  for (let line = lines.pop(); line !== undefined; line = lines.pop()) {
    if (line.trim() === "" || fileLines.has(line) || originalLines.has(line)) {
      keptLines.push(line);
      continue;
    }
    // When a rule is dropped, also drop the blank lines and the heading that were added with it.
    dropTrailingBlankLines();
    const lineAbove = lines.at(-1) ?? "";
    if (isLearnedRule(line) && lineAbove.startsWith("#") && !fileLines.has(lineAbove)) lines.pop();
    dropTrailingBlankLines();
  }
  const text = `${keptLines.reverse().join("\n")}\n`;
  // If lines were dropped, the file lacks part of the nearest version, so the version before it counts as the base.
  return { version: isSameText(text, nearest.content) ? nearest.version : nearest.version - 1, text };
}
