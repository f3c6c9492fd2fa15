import { skillNameOf } from "../files/find-skills.ts";
import { Failure, type Outcome } from "../outcome.ts";
import { liveVersionOf, type Session } from "../session.ts";
import { say, sayDiff } from "../terminal/output.ts";

interface Options {
  skill?: string;
  to?: number;
  reason?: string;
}

export async function run(session: Session, { skill, to, reason }: Options): Promise<Outcome> {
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
