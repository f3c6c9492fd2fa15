import type { AdoptionResult } from "../../features/tasks/adopt/save.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { casesFile, checklistFile, placeOf } from "../files/evals.ts";
import { requireSkills, type SkillFolder } from "../files/skill-folder.ts";
import { followJob, resultOf } from "../jobs.ts";
import { note, type Outcome, say } from "../output.ts";
import type { Server, Session } from "../session.ts";
import { needsPerson, pushFirst } from "../sync/push-first.ts";
import { forEachSkill, planSync } from "../sync/sync.ts";

interface Options {
  skill: string[];
  count: number;
  budget?: number;
}

interface InitReport {
  skill: string;
  state: "drafted" | "unchanged";
  written: string[];
  cost_usd: number;
}

export function runInit(session: Session, options: Options): Promise<Outcome> {
  return forEachSkill(requireSkills(options.skill), async (skill): Promise<InitReport> => {
    if ([checklistFile, casesFile].every((file) => skill.has(placeOf(skill, file)))) {
      say(`${skill.name}: has a checklist and cases already`);
      return { skill: skill.name, state: "unchanged", written: [], cost_usd: 0 };
    }
    const server = await session.server();
    if (needsPerson(server, await planSync(server, skill)))
      note(`${skill.name}: drafting from the live version, not your edits.`);
    else await pushFirst(server, skill);
    // A dry run, since nothing is to count on the server before a person has read it and pushed.
    const body = { count: options.count, budget_usd: options.budget, dry_run: true };
    return followDrafting(server, skill, () =>
      server.api("POST /skills/{name}/adopt", { params: { name: skill.name }, body }),
    );
  });
}

export async function followDrafting(
  server: Server,
  skill: SkillFolder,
  start: () => Promise<{ id: string }>,
): Promise<InitReport> {
  const job = await followJob(server, start, { stage: () => `drafting the evals of ${skill.name}` });
  const { checklist, cases } = resultOf<AdoptionResult>(job);
  const drafts = [
    [
      placeOf(skill, checklistFile),
      checklistFile.textOf(checklist, skill.name),
      pluralize(checklist.items.length, "check"),
    ],
    [placeOf(skill, casesFile), casesFile.textOf(cases, skill.name), pluralize(cases.length, "case")],
  ] as const;
  const missing = drafts.filter(([path]) => !skill.has(path));
  for (const [path, text, size] of missing) {
    skill.write(path, text);
    say(`${skill.name}: wrote ${size} to ${skill.shown(path)}`);
  }
  say(`A model wrote these, for ${formatUsd(job.cost_usd)}. Read and mend them before you optimise.`);
  return {
    skill: skill.name,
    state: "drafted",
    written: missing.map(([path]) => skill.shown(path)),
    cost_usd: job.cost_usd,
  };
}
