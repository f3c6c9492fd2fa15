import { requireSkills } from "../files/find-skills.ts";
import type { Outcome } from "../outcome.ts";
import type { Session } from "../session.ts";
import type { Side } from "../sync/merge.ts";
import { forEachSkill, sayReport } from "../sync/report.ts";
import { planSync, push } from "../sync/sync.ts";

interface Options {
  skill: string[];
  prefer?: Side;
  reason?: string;
}

export async function run(session: Session, options: Options): Promise<Outcome> {
  const skills = requireSkills(options.skill);
  const server = await session.server({ callsModel: false });
  return forEachSkill(skills, async (skill) => {
    const plan = await planSync(server, skill, options.prefer);
    plan.warnings.push(
      ...plan.missing.map((path) => `${skill.shown()} refers to ${path}, which is not in its folder.`),
    );
    const report = await push(server, skill, plan, options.reason);
    sayReport(report, "push");
    return report;
  });
}
