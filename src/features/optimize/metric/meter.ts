import { median } from "../../../lib/stats/summary.ts";
import { sha256 } from "../../../lib/text/hash.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import type { MetricOptions } from "../options.ts";
import type { Candidate, Measurement } from "./exchange.ts";
import { guardHolds, numberIn } from "./verdicts.ts";

/** `value` is null where what came back was not a number, and `output` then shows it. */
export interface Reading {
  value: number | null;
  output: string;
}

/** `guard` is null where there is none, or its value was not a number. */
export interface GuardReading extends Reading {
  guard: "pass" | "fail" | null;
  holds: boolean;
}

/** Has the outside commands measure a text. */
export class Meter {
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

  async read(content: string, round: number | null, count = this.#options.samples): Promise<Reading> {
    const values: number[] = [];
    let output = "";
    while (values.length < count) {
      const reading = readingOf(await this.#ask("metric", content, round));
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
    const reading = readingOf(answer);
    if (reading.value === null) return { ...reading, guard: null, holds: false };
    this.guardBaseline ??= reading.value;
    const holds = guardHolds(reading.value, this.guardBaseline, guard);
    return { ...reading, guard: holds ? "pass" : "fail", holds };
  }

  async #ask(wants: Candidate["wants"], content: string, round: number | null): Promise<Measurement> {
    const key = `measure:${++this.#questions}`;
    const candidate: Candidate = { key, wants, round, commit: await sha256(content), content };
    return this.#job.waitFor<Measurement>(key, candidate);
  }
}

function readingOf(answer: Measurement): Reading {
  const value = numberIn(answer.value);
  return { value, output: value === null ? `Got ${JSON.stringify(answer.value)}.` : (answer.output ?? "") };
}
