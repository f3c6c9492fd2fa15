// `whetstone diff` compares two texts of a skill, and `whetstone rollback` makes an earlier version's text live again.

import { requireSkill, resolveSkillName, skillFolderFor } from "../files/skill-folder.ts";
import { CliError, type CommandResult, print, printDiff, printInfo } from "../output.ts";
import { requireServerSkill, type Session } from "../session.ts";
import { diffIgnoringLineEndings } from "../sync/merge.ts";
import { requireConsentToEndTrial } from "../trials.ts";

interface DiffOptions {
  skill?: string;
  from?: number;
  to?: number;
}

/**
 * Compares the versions given as --from and --to. Without those flags, it compares the live version with the local
 * file or, if there is no file, with the previous version.
 */
export async function runDiff(session: Session, { from, to, ...options }: DiffOptions): Promise<CommandResult> {
  const skill = requireSkill(options.skill, skillFolderFor);
  const { api } = await session.server({ callsModel: false });
  const params = { name: skill.name };
  const { version, content } = await requireServerSkill(api, skill.name);

  function diffWithFile(): { from: number; to: string; diff: string } {
    const diff = diffIgnoringLineEndings(content, skill.read(), [`v${version}`, skill.displayPath()]);
    return { from: version, to: skill.displayPath(), diff };
  }
  const shouldCompareFile = skill.hasFile() && from === undefined && to === undefined;
  const comparison = await (shouldCompareFile
    ? diffWithFile()
    : api("GET /skills/{name}/diff", { params, query: { from, to } }));
  if (comparison.diff) printDiff(comparison.diff);
  else printInfo("There is no difference.");
  return { json: { skill: skill.name, ...comparison } };
}

interface RollbackOptions {
  skill?: string;
  to?: number;
  reason?: string;
  yes?: boolean;
}

export async function runRollback(
  session: Session,
  { skill, to, reason, yes }: RollbackOptions,
): Promise<CommandResult> {
  const params = { name: resolveSkillName(skill) };
  const { api } = await session.server({ callsModel: false });
  const previousLive = await requireServerSkill(api, params.name);
  const version = to ?? previousLive.version - 1;
  if (version < 1) throw new CliError(`${params.name} has only one version.`);
  if (version <= previousLive.version) await requireConsentToEndTrial(api, params.name, "Rolling back", yes);

  const body = { version, reason, base_version: previousLive.version };
  const live = await api("POST /skills/{name}/rollback", { params, body });
  if (live.version === previousLive.version) print(`The text of version ${version} is already live.`);
  else {
    printDiff((await api("GET /skills/{name}/diff", { params, query: { to: live.version } })).diff);
    print(`The text of version ${version} is live again, as version ${live.version}. Pull to update your file.`);
  }
  return { json: live };
}
