// Measures an optimiser run's texts with the user's own metric. The job suspends with a request, and a client runs the
// metric's command and posts back the measurement.

import { z } from "zod";
import { Problem } from "../../lib/errors.ts";
import { median } from "../../lib/stats/summary.ts";
import { sha256 } from "../../lib/text/hash.ts";
import { truncate } from "../../lib/text/strings.ts";
import type { Services } from "../../platform/config/env.ts";
import { shortTextField, textField } from "../../platform/config/fields.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { answerJob, type JobView, requireJob } from "../../platform/jobs/jobs.ts";
import { passesMetricGuard } from "./decision.ts";
import type { MetricOptions } from "./options.ts";

const MAX_OUTPUT_LENGTH = 4000;
const MAX_VALUE_LENGTH = 200;

/** The measurement that a run is waiting for. It is exposed as the job's `waiting_for`. */
export interface MeasurementRequest {
  /** Sent back with the measurement, so that a late or repeated measurement is not attributed to another text. */
  key: string;
  /** What to measure: the metric, a pass/fail guard (`guard`) or a numeric guard (`guard_metric`). */
  wants: "metric" | "guard" | "guard_metric";
  /** The round's number. It is 0 for the baseline, and null outside any round, such as in the final test. */
  round: number | null;
  /** The SHA-256 hash of `content`. */
  commit: string;
  /** The text of the skill to measure. */
  content: string;
}

export const measurementSchema = z.strictObject({
  key: shortTextField,
  /** A non-numeric value is accepted, and causes the round's change to be reverted. */
  value: z.union([z.number(), z.boolean(), textField(), z.null()]),
  /** The command's output. The editor is shown the end of it. */
  output: textField().nullish(),
});
export type Measurement = Omit<z.output<typeof measurementSchema>, "key">;

export async function requireMeasurementRequest(services: Services, id: string): Promise<MeasurementRequest> {
  const job = await requireJob(services, id);
  if (job.kind === "optimize" && job.status === "waiting" && "wants" in Object(job.waiting_for))
    return job.waiting_for as MeasurementRequest;
  throw new Problem("invalid_state", `The job is ${job.status} and is not waiting for a measurement.`, {
    apiAdvice: `Wait with GET /v1/jobs/${id}?wait=60.`,
  });
}

export async function postMeasurement(
  services: Services,
  id: string,
  { key, value, output }: z.output<typeof measurementSchema>,
): Promise<JobView> {
  const request = await requireMeasurementRequest(services, id);
  const isForPassFailGuard = request.key === key && request.wants === "guard";
  if (isForPassFailGuard && ![true, false, "pass", "fail"].includes(value as string)) {
    throw new Problem("invalid_input", 'value: this guard takes "pass" or "fail", or true or false.');
  }
  const measurement: Measurement = {
    value: typeof value === "string" ? truncate(value.trim(), MAX_VALUE_LENGTH) : value,
    output: output?.slice(-MAX_OUTPUT_LENGTH).toWellFormed(),
  };
  return answerJob(services, id, measurement, key);
}

/** If the posted value was not a number, `value` is null and `output` shows what was posted. */
export interface ParsedMeasurement {
  value: number | null;
  output: string;
}

/** A guard is a second command, such as a test suite. A change is kept only if the guard passes. */
export interface GuardMeasurement extends ParsedMeasurement {
  /** Null if the run has no guard, or if the guard's value was not a number. */
  result: "pass" | "fail" | null;
  /** True if the guard passed, or if the run has no guard. */
  isSatisfied: boolean;
}

/** Requests measurements of a text and waits for them. */
export class MetricMeasurer {
  /** The numeric guard's value for the original text. */
  guardBaseline: number | null = null;
  /** The original text's repeated measurements, whose variance estimates the metric's noise. */
  baselineValues: number[] = [];
  #requestCount = 0;
  readonly #job: Pick<Job, "waitFor">;
  readonly #options: MetricOptions;

  constructor(job: Pick<Job, "waitFor">, options: MetricOptions) {
    this.#job = job;
    this.#options = options;
  }

  /** Returns the median of `count` measurements. `round` is 0 for the baseline, and null outside any round. */
  async measure(content: string, round: number | null, count = this.#options.samples): Promise<ParsedMeasurement> {
    const values: number[] = [];
    let output = "";
    while (values.length < count) {
      const parsed = parseMeasurement(await this.#requestMeasurement("metric", content, round));
      if (parsed.value === null) return parsed;
      values.push(parsed.value);
      output = parsed.output;
    }
    if (round === 0) this.baselineValues = values;
    return { value: median(values), output };
  }

  async measureGuard(content: string, round: number | null): Promise<GuardMeasurement> {
    const { guard } = this.#options;
    if (guard === false) return { value: null, output: "", result: null, isSatisfied: true };
    const measurement = await this.#requestMeasurement(guard === true ? "guard" : "guard_metric", content, round);
    if (guard === true) {
      const isSatisfied = measurement.value === true || measurement.value === "pass";
      return { value: null, output: measurement.output ?? "", result: isSatisfied ? "pass" : "fail", isSatisfied };
    }
    const parsed = parseMeasurement(measurement);
    if (parsed.value === null) return { ...parsed, result: null, isSatisfied: false };
    this.guardBaseline ??= parsed.value;
    const isSatisfied = passesMetricGuard(parsed.value, this.guardBaseline, guard);
    return { ...parsed, result: isSatisfied ? "pass" : "fail", isSatisfied };
  }

  async #requestMeasurement(
    wants: MeasurementRequest["wants"],
    content: string,
    round: number | null,
  ): Promise<Measurement> {
    const key = `measure:${++this.#requestCount}`;
    const request: MeasurementRequest = { key, wants, round, commit: await sha256(content), content };
    return this.#job.waitFor<Measurement>(key, request);
  }
}

function parseMeasurement(measurement: Measurement): ParsedMeasurement {
  const value = parseMetricValue(measurement.value);
  return { value, output: value === null ? `Got ${JSON.stringify(measurement.value)}.` : (measurement.output ?? "") };
}

/** Accepts a finite number, or a string that contains only a decimal number. */
export function parseMetricValue(value: unknown): number | null {
  const isNumeral = typeof value === "string" && /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i.test(value.trim());
  const number = isNumeral ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : null;
}
