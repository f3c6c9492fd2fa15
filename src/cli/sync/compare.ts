import type { SkillView } from "../../client/index.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { type Server, unlessMissing } from "../session.ts";
import { type BaseRecord, hashOf, readRecord } from "./base-record.ts";
import { guessBase } from "./guess-base.ts";
import { isSameText, type Merged, merge, type Side } from "./merge.ts";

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
