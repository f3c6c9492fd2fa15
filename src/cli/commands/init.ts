// `whetstone init` has a model generate a checklist and cases for each skill that lacks them.

import { needsAgent } from "../../evals/dependencies.ts";
import type { AdoptionResult } from "../../features/tasks/adopt/save.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { casesFile, checklistFile, evalsPath } from "../files/evals.ts";
import { requireSkills, type SkillFolder } from "../files/skill-folder.ts";
import { followJob, requireResult } from "../jobs.ts";
import { type CommandResult, print, printInfo } from "../output.ts";
import type { Server, Session } from "../session.ts";
import { findSkillDependencies } from "../sync/companions.ts";
import { pushBeforeJob, pushNeedsConfirmation } from "../sync/push-before-job.ts";
import { forEachSkill, planSync } from "../sync/sync.ts";

interface Options {
  skill: string[];
  /** The number of cases to generate. */
  count: number;
  budget?: number;
  agent?: string | true;
}

interface InitReport {
  skill: string;
  /** `drafted` means that a model generated the missing files. */
  state: "drafted" | "unchanged";
  written: string[];
  cost_usd: number;
}

export function runInit(session: Session, options: Options): Promise<CommandResult> {
  return forEachSkill(requireSkills(options.skill), async (skill): Promise<InitReport> => {
    if ([checklistFile, casesFile].every((file) => skill.hasFile(evalsPath(skill, file)))) {
      print(`${skill.name}: already has a checklist and cases`);
      return { skill: skill.name, state: "unchanged", written: [], cost_usd: 0 };
    }
    const server = await session.server();
    if (pushNeedsConfirmation(server, await planSync(server, skill)))
      printInfo(`${skill.name}: generating the checklist and cases from the live version, without your local edits.`);
    else await pushBeforeJob(server, skill);
    if (!options.agent && needsAgent(findSkillDependencies(skill, skill.read())))
      printInfo(
        `${skill.name} needs tools, but the checklist and cases will assume a run without tools. ` +
          "For runs with tools, add --agent.",
      );
    // The `adopt` route generates a checklist and cases for an existing skill. With `dry_run`, the server does not save
    // them, so that the user can review the files before pushing them.
    const body = {
      count: options.count,
      budget_usd: options.budget,
      dry_run: true,
      for_agent: options.agent ? true : undefined,
    };
    return followEvalSuiteGeneration(server, skill, () =>
      server.api("POST /skills/{name}/adopt", { params: { name: skill.name }, body }),
    );
  });
}

/** Waits for the job that generates a checklist and cases, and writes whichever of the two files the skill lacks. */
export async function followEvalSuiteGeneration(
  server: Server,
  skill: SkillFolder,
  start: () => Promise<{ id: string }>,
): Promise<InitReport> {
  const job = await followJob(server, start, { stage: () => `generating a checklist and cases for ${skill.name}` });
  const { checklist, cases } = requireResult<AdoptionResult>(job);
  const generatedFiles = [
    [
      evalsPath(skill, checklistFile),
      checklistFile.serialise(checklist, skill.name),
      pluralize(checklist.items.length, "check"),
    ],
    [evalsPath(skill, casesFile), casesFile.serialise(cases, skill.name), pluralize(cases.length, "case")],
  ] as const;
  const missingFiles = generatedFiles.filter(([path]) => !skill.hasFile(path));
  for (const [path, text, countLabel] of missingFiles) {
    skill.write(path, text);
    print(`${skill.name}: wrote ${countLabel} to ${skill.displayPath(path)}`);
  }
  print(`A model wrote these, for ${formatUsd(job.cost_usd)}. Review and correct them before you optimise.`);
  return {
    skill: skill.name,
    state: "drafted",
    written: missingFiles.map(([path]) => skill.displayPath(path)),
    cost_usd: job.cost_usd,
  };
}
