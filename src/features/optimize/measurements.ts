import { z } from "zod";
import { Problem } from "../../lib/errors.ts";
import { median } from "../../lib/stats/summary.ts";
import { sha256 } from "../../lib/text/hash.ts";
import { truncate } from "../../lib/text/strings.ts";
import type { Services } from "../../platform/config/env.ts";
import { labelField, textField } from "../../platform/config/fields.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { answerJob, findJob, type JobView } from "../../platform/jobs/jobs.ts";
import { metricGuardHolds, parseMetricValue } from "./decision.ts";
import type { MetricOptions } from "./options.ts";

const OUTPUT_KEPT = 4000;

/** What a run that is scored from outside waits for. It is the job's `waiting_for`. */
export interface MeasurementRequest {
  /** Goes back with the answer, so that a late or repeated one cannot count for another text. */
  key: string;
  /** `guard` is a pass or a fail, and the other two are numbers. */
  wants: "metric" | "guard" | "guard_metric";
  /** 0 for the baseline, and null outside the rounds. */
  round: number | null;
  commit: string;
  content: string;
}

export const measurementSchema = z.strictObject({
  key: labelField,
  /** Anything but a number is taken too, and reverts the round. */
  value: z.union([z.number(), z.boolean(), textField(), z.null()]),
  /** What the command printed. The editor sees its end. */
  output: textField().nullish(),
});
export type Measurement = Omit<z.output<typeof measurementSchema>, "key">;

export async function findMeasurementRequest(services: Services, id: string): Promise<MeasurementRequest> {
  const job = await findJob(services, id);
  if (job.kind === "optimize" && job.status === "waiting") return job.waiting_for as MeasurementRequest;
  throw new Problem("invalid_state", `The job is ${job.status} and waits for no measurement.`, {
    apiAdvice: `Wait with GET /v1/jobs/${id}?wait=60.`,
  });
}

export async function postMeasurement(
  services: Services,
  id: string,
  { key, value, output }: z.output<typeof measurementSchema>,
): Promise<JobView> {
  const candidate = await findMeasurementRequest(services, id);
  const isForGuard = candidate.key === key && candidate.wants === "guard";
  if (isForGuard && ![true, false, "pass", "fail"].includes(value as string)) {
    throw new Problem("invalid_input", 'value: this guard takes "pass" or "fail", or true or false.');
  }
  const answer: Measurement = {
    value: typeof value === "string" ? truncate(value.trim(), 200) : value,
    output: output?.slice(-OUTPUT_KEPT).toWellFormed(),
  };
  return answerJob(services, id, answer, key);
}

/** `value` is null where what came back was not a number, and `output` then shows it. */
export interface MetricReading {
  value: number | null;
  output: string;
}

/** `guard` is null where there is none, or its value was not a number. */
export interface GuardReading extends MetricReading {
  guard: "pass" | "fail" | null;
  holds: boolean;
}

/** Has the outside commands measure a text. */
export class MetricReader {
  /** A numeric guard's value for the original. */
  guardBaseline: number | null = null;
  /** The values that the original got. Their spread is the metric's noise. */
  repeats: number[] = [];
  #questions = 0;
  readonly #job: Pick<Job, "waitFor">;
  readonly #options: MetricOptions;

  constructor(job: Pick<Job, "waitFor">, options: MetricOptions) {
    this.#job = job;
    this.#options = options;
  }

  async read(content: string, round: number | null, count = this.#options.samples): Promise<MetricReading> {
    const values: number[] = [];
    let output = "";
    while (values.length < count) {
      const reading = toReading(await this.#ask("metric", content, round));
      if (reading.value === null) return reading;
      values.push(reading.value);
      output = reading.output;
    }
    if (round === 0) this.repeats = values;
    return { value: median(values), output };
  }

  async readGuard(content: string, round: number | null): Promise<GuardReading> {
    const { guard } = this.#options;
    if (guard === false) return { value: null, output: "", guard: null, holds: true };
    const answer = await this.#ask(guard === true ? "guard" : "guard_metric", content, round);
    if (guard === true) {
      const holds = answer.value === true || answer.value === "pass";
      return { value: null, output: answer.output ?? "", guard: holds ? "pass" : "fail", holds };
    }
    const reading = toReading(answer);
    if (reading.value === null) return { ...reading, guard: null, holds: false };
    this.guardBaseline ??= reading.value;
    const holds = metricGuardHolds(reading.value, this.guardBaseline, guard);
    return { ...reading, guard: holds ? "pass" : "fail", holds };
  }

  async #ask(wants: MeasurementRequest["wants"], content: string, round: number | null): Promise<Measurement> {
    const key = `measure:${++this.#questions}`;
    const candidate: MeasurementRequest = { key, wants, round, commit: await sha256(content), content };
    return this.#job.waitFor<Measurement>(key, candidate);
  }
}

function toReading(answer: Measurement): MetricReading {
  const value = parseMetricValue(answer.value);
  return { value, output: value === null ? `Got ${JSON.stringify(answer.value)}.` : (answer.output ?? "") };
}
