// What a file and a server last agreed on. It is kept beside the file, so that git carries both to the same commit.

import { createHash } from "node:crypto";
import { z } from "zod";
import type { SkillView } from "../../client/index.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { readWith } from "../files/text-file.ts";
import { type Server, unlessMissing } from "../session.ts";
import { isRule, isSameText, linesOf, type Merged, merge, type Side } from "./merge.ts";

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

/** How far back a file without a base is looked for. */
const VERSIONS_SEARCHED = 40;

/** How a skill's file stands to the server. */
export interface Comparison extends Merged {
  file: string | null;
  live: SkillView | null;
  /** The last version that the file held in full. */
  baseVersion: number;
  /** The hashes that were last agreed on. */
  companions: BaseRecord["companions"];
}

export async function compare(server: Server, skill: SkillFolder, prefer?: Side): Promise<Comparison> {
  const file = skill.has() ? skill.read() : null;
  const live = await unlessMissing(server.api("GET /skills/{name}", { params: { name: skill.name } }));
  if (file === null || !live) {
    return { file, live, text: file ?? live?.content ?? "", conflicts: [], baseVersion: 0, companions: {} };
  }

  const fetchVersion = async (version: number): Promise<SkillView> =>
    version === live.version
      ? live
      : server.api("GET /skills/{name}/versions/{version}", { params: { name: skill.name, version } });
  const record = readRecord(skill, server.name);
  const recorded = record && record.version <= live.version ? await fetchVersion(record.version) : null;
  const known = recorded && hashOf(recorded.content) === record?.hash ? record : undefined;
  const companions = known?.companions ?? {};
  if (isSameText(file, live.content))
    return { file, live, text: file, conflicts: [], baseVersion: live.version, companions };

  let base = known && recorded && (known.behind ?? { version: known.version, text: recorded.content });
  if (!base) {
    const later = Array.from(
      { length: Math.min(VERSIONS_SEARCHED, live.version - 1) },
      (_, back) => live.version - back,
    );
    base = guessBase(file, await Promise.all([fetchVersion(1), ...later.reverse().map(fetchVersion)]));
  }
  return { file, live, ...merge(base.text, file, live.content, prefer), baseVersion: base.version, companions };
}

/** The record for a file whose edits are all in `live`. */
export function recordOf(
  file: string,
  live: SkillView,
  { baseVersion, companions }: Pick<Comparison, "baseVersion" | "companions">,
): BaseRecord {
  const behind = isSameText(file, live.content) ? undefined : { text: file, version: baseVersion };
  return { version: live.version, hash: hashOf(live.content), behind, companions };
}

interface Version {
  version: number;
  content: string;
}

/**
 * A base for a file that was never pushed or pulled, from the server's versions, oldest first. It is the version
 * most like the file, less whatever was added since the first one and is not in the file. So the merge takes those
 * lines for news from the server, and never for lines that a person removed.
 */
export function guessBase(file: string, versions: [Version, ...Version[]]): { version: number; text: string } {
  const twin = versions.findLast(({ content }) => isSameText(content, file));
  if (twin) return { version: twin.version, text: twin.content };

  const held = new Set(linesOf(file));
  const distanceTo = ({ content }: Version): number => new Set(linesOf(content)).symmetricDifference(held).size;
  const nearest = versions.reduce((best, next) => (distanceTo(next) < distanceTo(best) ? next : best));
  const original = new Set(linesOf(versions[0].content).filter((line) => !isRule(line)));

  const lines = linesOf(nearest.content);
  const kept: string[] = [];
  const dropBlanks = (): void => {
    while (lines.at(-1)?.trim() === "") lines.pop();
  };
  for (let line = lines.pop(); line !== undefined; line = lines.pop()) {
    if (line.trim() === "" || held.has(line) || original.has(line)) {
      kept.push(line);
      continue;
    }
    // The blank lines and the heading that came with a dropped rule go with it.
    dropBlanks();
    const above = lines.at(-1) ?? "";
    if (isRule(line) && above.startsWith("#") && !held.has(above)) lines.pop();
    dropBlanks();
  }
  const text = `${kept.reverse().join("\n")}\n`;
  return { version: isSameText(text, nearest.content) ? nearest.version : nearest.version - 1, text };
}
