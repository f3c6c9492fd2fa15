import { placeFor, requireSkill } from "../files/find-skills.ts";
import type { Outcome } from "../outcome.ts";
import { liveVersionOf, type Session } from "../session.ts";
import { diffOfLines } from "../sync/merge.ts";
import { note, sayDiff } from "../terminal/output.ts";

interface Options {
  skill?: string;
  from?: number;
  to?: number;
}

/** Without a file and without versions, it shows the last change. */
export async function run(session: Session, { from, to, ...options }: Options): Promise<Outcome> {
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
