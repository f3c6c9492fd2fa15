import type { OptimizeResult } from "../../features/optimize/result.ts";
import { BACKUP_FILE } from "../files/evals.ts";
import type { SkillFolder } from "../files/skill-folder.ts";
import { EXIT, Failure } from "../outcome.ts";
import type { Server } from "../session.ts";
import { hashOf, readRecord, saveRecord } from "../sync/base-record.ts";
import { recordOf } from "../sync/compare.ts";
import { isSameText, linesOf, savedLike } from "../sync/merge.ts";

/** The file's text, if it is still what the run started from. */
export function unchangedText(server: Server, skill: SkillFolder, result: OptimizeResult): string | null {
  const record = readRecord(skill, server.name);
  if (record?.version !== result.base_version || !skill.has()) return null;
  const text = skill.read();
  return (record.behind ? isSameText(record.behind.text, text) : hashOf(text) === record.hash) ? text : null;
}

/** Makes a run's result the person's text, in the file and on the server alike. Gives the backup's path. */
export async function adopt(
  server: Server,
  skill: SkillFolder,
  result: OptimizeResult,
  original: string | null,
): Promise<string> {
  const { api } = server;
  const params = { name: skill.name };
  if (original === null || !skill.has() || skill.read() !== original) {
    const mend = "To take the result all the same, approve it with whetstone review, and pull to merge it in.";
    throw new Failure(
      `${skill.shown()} has changed since the run began, and was left as it is. ${mend}`,
      EXIT.needsPerson,
    );
  }
  const backup = skill.evalsFile(BACKUP_FILE);
  skill.pathOf(backup);
  // Before the writes, since a proposal that someone has rejected meanwhile must change neither file.
  if (result.proposal?.status === "pending")
    await api("POST /proposals/{id}/approve", { params: { id: result.proposal.id } });
  const text =
    original.includes("\r\n") === result.content.includes("\r\n")
      ? result.content
      : savedLike(original, linesOf(result.content));
  skill.write(backup, original);
  skill.replace(original, text);

  // Without a proposal the server lacks the result, which is then an edit of the run's version like any other.
  const live = await (result.proposal
    ? api("GET /skills/{name}", { params })
    : api("GET /skills/{name}/versions/{version}", { params: { ...params, version: result.base_version } }));
  const companions = readRecord(skill, server.name)?.companions ?? {};
  const record = recordOf(result.proposal ? text : live.content, live, {
    baseVersion: result.base_version,
    companions,
  });
  saveRecord(skill, server.name, record);
  return skill.shown(backup);
}
