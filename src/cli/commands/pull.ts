import { join } from "node:path";
import { skillNameField } from "../../platform/config/fields.ts";
import { findSkills, newPlaceFor, placeFor } from "../files/find-skills.ts";
import { SKILL_FILE, SkillFolder } from "../files/skill-folder.ts";
import { Failure, type Outcome } from "../outcome.ts";
import { allOf, type Server, type Session } from "../session.ts";
import type { Side } from "../sync/merge.ts";
import { forEachSkill, sayReport } from "../sync/report.ts";
import { planSync, pull } from "../sync/sync.ts";

interface Options {
  skill: string[];
  prefer?: Side;
  all?: boolean;
}

export async function run(session: Session, options: Options): Promise<Outcome> {
  if (options.all && options.skill.length > 1) throw new Failure("With --all, give at most one folder to pull into.");
  const found = findSkills(options.skill, placeFor);
  const server = await session.server({ callsModel: false });
  const skills = options.all || found.length === 0 ? await withAllOthers(server, found, options.skill[0]) : found;
  if (skills.length === 0) throw new Failure("There is no skill here, and none on the server.");

  return forEachSkill(skills, async (skill) => {
    const plan = await planSync(server, skill, options.prefer);
    if (!plan.live && plan.file === null) throw new Failure(`"${skill.name}" has neither a file nor a version.`);
    const report = pull(server, skill, plan);
    sayReport(report, "pull");
    return report;
  });
}

async function withAllOthers(server: Server, found: SkillFolder[], folder?: string): Promise<SkillFolder[]> {
  const here = found.filter((skill) => skill.has());
  const others = (await allOf((query) => server.api("GET /skills", { query })))
    .filter(({ name, version }) => version !== null && !here.some((skill) => skill.name === name))
    // A name becomes a folder, so it is not taken on the server's word.
    .map(({ name }) => skillNameField.parse(name))
    .map((name) => (folder ? new SkillFolder(join(folder, name, SKILL_FILE)) : newPlaceFor(name)));
  return [...here, ...others];
}
