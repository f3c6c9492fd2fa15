// `whetstone schedule` shows or sets which skills the server optimises each day, and at which hours.

import type { ApiResponse } from "../../client/index.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { findSkills, skillFolderFor } from "../files/skill-folder.ts";
import { confirmIfSkillNeedsTools } from "../optimize/text-only.ts";
import { CliError, type CommandResult, commandHint, print, printInfo, printWarning } from "../output.ts";
import { nullIfNotFound, type Session } from "../session.ts";
import { pushBeforeJob } from "../sync/push-before-job.ts";

interface Options {
  skill: string[];
  hours?: number[];
  timeZone?: string;
  rounds?: number;
  budget?: number;
  off?: boolean;
  /** `--as-text`: schedule a skill even if it needs tools. It will be optimised without them. */
  asText?: boolean;
}

/** Options that are not given keep their current values. */
export async function runSchedule(
  session: Session,
  { skill: skillArgs, hours, timeZone, rounds, budget, off, asText }: Options,
): Promise<CommandResult> {
  if (off && skillArgs.length > 0)
    throw new CliError("--off deletes the whole schedule. To remove one skill, list the skills to keep.");
  const server = await session.server({ callsModel: false });
  const { api } = server;
  if (off) await api("DELETE /schedule");
  const currentSchedule = await nullIfNotFound(api("GET /schedule"));
  if (skillArgs.length === 0 && [hours, timeZone, rounds, budget].every((value) => value === undefined))
    return printSchedule(currentSchedule);

  const skills = skillArgs.length > 0 || !currentSchedule ? findSkills(skillArgs, skillFolderFor) : [];
  const names = skills.length > 0 ? skills.map(({ name }) => name) : currentSchedule?.skills;
  const batchHours = hours ?? currentSchedule?.hours;
  if (!names || !batchHours)
    throw new CliError(`A new schedule needs skills and --hours, as in: ${commandHint("schedule email --hours 3")}`);
  for (const skill of skills) {
    if (skill.hasFile() && !currentSchedule?.skills.includes(skill.name))
      await confirmIfSkillNeedsTools(skill, asText, "A scheduled run has no agent. Leave the skill out");
  }
  for (const skill of skills) {
    if (skill.hasFile()) await pushBeforeJob(server, skill);
    const cases = await api("GET /skills/{name}/cases", { params: { name: skill.name } });
    if (cases.items.length === 0) printInfo(`To generate cases for ${skill.name}, run ${commandHint("init")}.`);
  }
  const time_zone = timeZone ?? currentSchedule?.time_zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  const body = {
    skills: names,
    hours: batchHours,
    time_zone,
    rounds: rounds ?? currentSchedule?.rounds,
    budget_usd: budget ?? currentSchedule?.budget_usd,
  };
  // A server that runs an earlier release omits `warnings`.
  const { warnings = [], ...schedule } = await api("PUT /schedule", { body });
  for (const warning of warnings) printWarning(warning);
  if (!session.url) printInfo(`In local mode, scheduled runs happen only while ${commandHint("serve")} is running.`);
  return printSchedule(schedule);
}

function printSchedule(schedule: ApiResponse<"GET /schedule"> | null): CommandResult {
  if (!schedule) print("There is no schedule.");
  else {
    const { skills, hours, time_zone, rounds, budget_usd } = schedule;
    const times = hours.map((hour) => `${String(hour).padStart(2, "0")}:00`).join(", ");
    print(`${skills.join(", ")}: every day at ${times} (${time_zone})`);
    print(`Up to ${pluralize(rounds, "round")} for each skill, and ${formatUsd(budget_usd)} for a whole batch.`);
  }
  return { json: { schedule } };
}
