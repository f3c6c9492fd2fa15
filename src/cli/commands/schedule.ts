import type { Answer } from "../../client/index.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { findSkills, placeFor } from "../files/skill-folder.ts";
import { Failure, note, type Outcome, say, warn } from "../output.ts";
import { type Session, unlessMissing } from "../session.ts";
import { pushFirst } from "../sync/push-first.ts";

interface Options {
  skill: string[];
  hours?: number[];
  timeZone?: string;
  rounds?: number;
  budget?: number;
  off?: boolean;
}

/** Whatever is not given stays as it is. */
export async function runSchedule(
  session: Session,
  { skill, hours, timeZone, rounds, budget, off }: Options,
): Promise<Outcome> {
  if (off && skill.length > 0)
    throw new Failure("--off ends the whole schedule. To drop a skill, name those that stay.");
  const server = await session.server({ callsModel: false });
  const { api } = server;
  if (off) await api("DELETE /schedule");
  const old = await unlessMissing(api("GET /schedule"));
  if (skill.length === 0 && [hours, timeZone, rounds, budget].every((value) => value === undefined)) return shown(old);

  const skills = skill.length > 0 || !old ? findSkills(skill, placeFor) : [];
  const names = skills.length > 0 ? skills.map(({ name }) => name) : old?.skills;
  const at = hours ?? old?.hours;
  if (!names || !at)
    throw new Failure("A new schedule needs skills and --hours, as in: whetstone schedule email --hours 3");
  for (const one of skills) {
    if (one.has()) await pushFirst(server, one);
    const cases = await api("GET /skills/{name}/cases", { params: { name: one.name } });
    if (cases.items.length === 0) warn(`${one.name} has no cases, so it cannot run. Draft some with whetstone init.`);
  }
  const time_zone = timeZone ?? old?.time_zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
  const body = {
    skills: names,
    hours: at,
    time_zone,
    rounds: rounds ?? old?.rounds,
    budget_usd: budget ?? old?.budget_usd,
  };
  const schedule = await api("PUT /schedule", { body });
  if (!session.url) note("On a local data folder, batches run only while whetstone serve does.");
  return shown(schedule);
}

function shown(schedule: Answer<"GET /schedule"> | null): Outcome {
  if (!schedule) say("There is no schedule.");
  else {
    const { skills, hours, time_zone, rounds, budget_usd } = schedule;
    const times = hours.map((hour) => `${String(hour).padStart(2, "0")}:00`).join(", ");
    say(`${skills.join(", ")}: every day at ${times} (${time_zone})`);
    say(`Up to ${rounds} rounds for each skill, and ${formatUsd(budget_usd)} for a whole batch.`);
  }
  return { json: { schedule } };
}
