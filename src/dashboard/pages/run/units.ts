import type { Services } from "../../../platform/config/env.ts";
import { figure, percent, points, signed } from "../../format.ts";
import { askedOf } from "../../queries/jobs.ts";

/** How a run's scores are written. A checklist's are shares, and an outside metric's are any numbers. */
export interface Units {
  isMetric: boolean;
  score(value: number | null | undefined): string;
  change(difference: number): string;
}

export async function unitsOf(services: Services, jobId: string): Promise<Units> {
  return (await askedOf(services, jobId, "$.metric"))
    ? { isMetric: true, score: figure, change: signed }
    : { isMetric: false, score: percent, change: (difference) => `${points(difference)} pts` };
}

/** The id under which a run counts all the cases' own expectations. */
export function checkName(id: string): string {
  return id.replace(/#$/, "");
}
