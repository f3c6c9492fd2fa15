import { placeFor, requireSkill, skillNameOf } from "../files/skill-folder.ts";
import { Failure, note, type Outcome, say, sayDiff } from "../output.ts";
import { liveVersionOf, type Session } from "../session.ts";
import { diffOfLines } from "../sync/merge.ts";

interface DiffOptions {
  skill?: string;
  from?: number;
  to?: number;
}

/** Without a file and without versions, it shows the last change. */
export async function runDiff(session: Session, { from, to, ...options }: DiffOptions): Promise<Outcome> {
  const skill = requireSkill(options.skill, placeFor);
  const { api } = await session.server({ callsModel: false });
  const params = { name: skill.name };
  const { version, content } = await liveVersionOf(api, skill.name);

  function withFile(): { from: number; to: string; diff: string } {
    const diff = diffOfLines(content, skill.read(), [`v${version}`, skill.shown()]);
    return { from: version, to: skill.shown(), diff };
  }
  const isOfFile = skill.has() && from === undefined && to === undefined;
  const compared = await (isOfFile ? withFile() : api("GET /skills/{name}/diff", { params, query: { from, to } }));
  if (compared.diff) sayDiff(compared.diff);
  else note("There is no difference.");
  return { json: { skill: skill.name, ...compared } };
}

interface RollbackOptions {
  skill?: string;
  to?: number;
  reason?: string;
}

export async function runRollback(session: Session, { skill, to, reason }: RollbackOptions): Promise<Outcome> {
  const params = { name: skillNameOf(skill) };
  const { api } = await session.server({ callsModel: false });
  const before = await liveVersionOf(api, params.name);
  const version = to ?? before.version - 1;
  if (version < 1) throw new Failure(`${params.name} has only one version.`);

  const body = { version, reason, base_version: before.version };
  const live = await api("POST /skills/{name}/rollback", { params, body });
  if (live.version === before.version) say(`The text of version ${version} is live already.`);
  else {
    sayDiff((await api("GET /skills/{name}/diff", { params, query: { to: live.version } })).diff);
    say(`The text of version ${version} is live again, as version ${live.version}. Pull to update your file.`);
  }
  return { json: live };
}
