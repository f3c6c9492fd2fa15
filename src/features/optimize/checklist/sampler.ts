import type { Case } from "../../../evals/cases.ts";
import { checksFor, scoreOf } from "../../../evals/checklist.ts";
import { judgeOutput } from "../../../evals/judge.ts";
import type { Evals } from "../../../evals/store.ts";
import { mean, sum } from "../../../lib/stats/summary.ts";
import { commonLinePrefix, fillPlaceholders } from "../../../lib/text/prompt.ts";
import { MAX_REPLY_TOKENS } from "../../../platform/config/fields.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { prepareCall } from "../../../platform/llm/gateway.ts";
import type { ModelRequest, TextBlock } from "../../../platform/llm/request.ts";
import { type AttachedFile, withFiles } from "../../../skills/files.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import type { SearchState } from "../search/state.ts";
import type { SkillSnapshot } from "../start.ts";
import type { Phase, Sample } from "./samples.ts";

const OUTPUT_TOKENS = { first: 2048, least: 1024, most: MAX_REPLY_TOKENS };
/** No model caches much less than this many characters. */
const SHORTEST_CACHED = 2000;
const RECENT = 24;

export interface Order {
  phase: Phase;
  testCase: Case;
  content: string;
  attempts: string[];
}

export type SamplerJob = Pick<Job, "env" | "tryAsk" | "all">;

/** Executes texts on cases and has the outputs judged. */
export class Sampler {
  readonly samples: Sample[] = [];
  #longestOutput = 0;
  #cached = new Set<string>();
  #lastRequest: ModelRequest | null = null;
  readonly #job: SamplerJob;
  readonly #ledger: SearchState;
  readonly #evals: Evals;
  readonly #models: SkillSnapshot["models"];

  constructor(job: SamplerJob, ledger: SearchState, evals: Evals, models: SkillSnapshot["models"]) {
    this.#job = job;
    this.#ledger = ledger;
    this.#evals = evals;
    this.#models = models;
  }

  /** What a sample has cost of late. */
  get sampleUsd(): number {
    const paid = this.samples.filter(({ failure }) => failure?.kind !== "over_budget").slice(-RECENT);
    return Math.max(1e-9, mean(paid.map(({ usages }) => sum(usages.map((usage) => usage.cost_usd)))) || 0);
  }

  /** A call starts only if its worst case fits the budget, so this much of the budget can never be spent. */
  get headroomUsd(): number {
    const request = this.#lastRequest && { ...this.#lastRequest, maxTokens: this.maxTokens };
    return request ? prepareCall(this.#job.env, request).worstUsd : 0;
  }

  /** Twice the longest output so far, so it grows when one is cut. */
  get maxTokens(): number {
    if (this.#longestOutput === 0) return OUTPUT_TOKENS.first;
    return Math.min(OUTPUT_TOKENS.most, Math.max(OUTPUT_TOKENS.least, 2 * this.#longestOutput));
  }

  async take(orders: Order[]): Promise<Sample[]> {
    const { original, best } = this.#ledger;
    const system = (content: string, { testCase }: Order): string => systemOf(content, testCase, this.#evals.files);
    const shared = commonLinePrefix(orders.flatMap((order) => [system(original, order), system(order.content, order)]));
    const settled = commonLinePrefix(orders.map((order) => system(best, order)));
    const first = this.samples.length + 1;
    const tasks = orders.map((order, index) => () => {
      return this.#takeOne(first + index, order, cachedBlocks(system(order.content, order), [shared, settled]));
    });

    // A cache entry can be read only once a response has started, so one call goes ahead to write it.
    const isCold = shared.length >= SHORTEST_CACHED && !this.#cached.has(shared);
    this.#cached.add(shared);
    const ahead = isCold || first === 1 ? 1 : 0;
    const taken: Sample[] = [];
    for (const group of [tasks.slice(0, ahead), tasks.slice(ahead)]) {
      const samples = await this.#job.all(group.map((task) => task()));
      this.#longestOutput = Math.max(
        this.#longestOutput,
        ...samples.map(({ usages }) => usages[0]?.output_tokens ?? 0),
      );
      taken.push(...samples);
    }
    this.samples.push(...taken);
    return taken;
  }

  async #takeOne(number: number, { phase, testCase, attempts }: Order, system: TextBlock[]): Promise<Sample> {
    const { input } = testCase;
    const request = {
      purpose: "execute",
      model: this.#models.execute,
      system,
      user: input,
      maxTokens: this.maxTokens,
    };
    this.#lastRequest = request;
    const sample = {
      number,
      phase,
      caseId: testCase.id,
      attempts,
      output: null,
      marks: [],
      score: null,
      failure: null,
    };
    const written = await this.#job.tryAsk(`execute:${number}`, request);
    if (!written.ok) return { ...sample, failure: written.failure, usages: [written.usage] };

    const output = written.value;
    const checks = checksFor(this.#evals.checklist, testCase);
    const judged = await judgeOutput(this.#job, `judge:${number}`, {
      model: this.#models.judge,
      checks,
      input,
      output,
    });
    const usages = [written.usage, judged.usage];
    if (!judged.ok) return { ...sample, output, failure: judged.failure, usages };

    const total = sum(checks.map(({ guard, weight }) => (guard ? 0 : weight)));
    const marks = judged.value.map((result, index) => {
      const { guard = false, weight = 0 } = checks[index] ?? {};
      return { ...result, guard, share: guard ? 0 : weight / total };
    });
    return { ...sample, output, marks, score: scoreOf(checks, judged.value), usages };
  }
}

/** What the model is given for a case: the attached files as they are, then the skill's body, filled in. */
export function systemOf(content: string, testCase: Case, files: AttachedFile[]): string {
  return withFiles(fillPlaceholders(promptOf(content), testCase.variables ?? {}).text, files);
}

/** Cuts a prompt after each of the prefixes that it starts with, and caches it up to there. */
export function cachedBlocks(system: string, prefixes: string[]): TextBlock[] {
  const blocks: TextBlock[] = [];
  let done = 0;
  for (const prefix of prefixes) {
    // The API takes no block of white space alone, and dropping one would change the text.
    const isClean = system.slice(done, prefix.length).trim() !== "" && /^$|\S/.test(system.slice(prefix.length));
    if (!isClean || !system.startsWith(prefix)) continue;
    blocks.push({ text: system.slice(done, prefix.length), cache: true });
    done = prefix.length;
  }
  return [...blocks, { text: system.slice(done) }];
}
