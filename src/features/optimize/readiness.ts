// Scheduled optimiser runs start unattended, so this module reports their errors and warnings in advance.

import { Problem } from "../../lib/errors.ts";
import type { Services } from "../../platform/config/env.ts";
import { type Preflight, preflight, requireAffordable } from "./preflight.ts";
import type { Schedule } from "./schedule.ts";

export interface Readiness {
  skill: string;
  /** Why the skill cannot be optimised, or null if it can. */
  error: string | null;
  /** The smallest budget for a run, or 0 if it could not be estimated. */
  minimumUsd: number;
  warnings: string[];
}

export function checkReadiness(services: Services, schedule: Schedule): Promise<Readiness[]> {
  return Promise.all(schedule.skills.map((skill) => checkSkill(services, skill, schedule)));
}

async function checkSkill(services: Services, skill: string, { rounds, budget_usd }: Schedule): Promise<Readiness> {
  let report: Preflight | undefined;
  let error: string | null = null;
  try {
    ({ report } = await preflight(services, skill, { rounds, budget_usd }));
    requireAffordable(report, budget_usd);
  } catch (thrown) {
    if (!(thrown instanceof Problem)) throw thrown;
    error = thrown.message;
  }
  return { skill, error, minimumUsd: report?.minimum_budget_usd ?? 0, warnings: report?.warnings ?? [] };
}

/** Each of a schedule's errors and warnings as a sentence that names its skill. */
export async function scheduleWarnings(services: Services, schedule: Schedule): Promise<string[]> {
  return (await checkReadiness(services, schedule)).flatMap(({ skill, error, warnings }) => [
    ...(error ? [`${skill} cannot run yet. ${error}`] : []),
    ...warnings.map((warning) => `${skill}: ${warning}`),
  ]);
}
