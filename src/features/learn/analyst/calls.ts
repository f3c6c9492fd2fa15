// Keeps the model calls of one analysis under a spend cap, and splits their input into requests of limited size. This
// cap applies to each analysis, and is separate from the job's budget and from the monthly cap.

import { byteLength } from "../../../platform/config/fields.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { capabilitiesOf, findModel, type Model } from "../../../platform/llm/catalog.ts";
import { costOf, worstCaseCostOf } from "../../../platform/llm/cost.ts";
import { prepareCall } from "../../../platform/llm/gateway.ts";
import {
  failed,
  ModelError,
  type ModelFailure,
  type ModelRequest,
  type ModelResult,
} from "../../../platform/llm/request.ts";

/** The spend cap of an analysis is the price of this many tokens, which is $0.40 with the default model. */
const SPEND_CAP_TOKENS = { input_tokens: 50_000, output_tokens: 30_000, cache_read_tokens: 0, cache_write_tokens: 0 };
/**
 * Requests to a small local model are scaled by this factor, because the user's own machine may not finish a full-size
 * call before its deadline.
 */
const SMALL_MODEL_SIZE_FACTOR = 1 / 5;

export const OVER_CAP_FAILURE: ModelFailure = {
  kind: "over_budget",
  message: "A model call was skipped, because it could have exceeded the spend cap for one analysis.",
};

export interface AnalysisCall<Value> {
  /** The key under which the job's journal stores the result. */
  key: string;
  request: Omit<ModelRequest<Value>, "model">;
}

export function maxAnalysisCostUsd(model: Model): number {
  return costOf(model, SPEND_CAP_TOKENS);
}

/**
 * Makes the model calls of one analysis. A call starts only if its worst-case cost, including thinking tokens, fits
 * under the analysis's spend cap.
 */
export class AnalysisCalls {
  readonly #job: Job;
  readonly #modelName: string;
  readonly #model: Model;
  #spentUsd: number;

  private constructor(job: Job, modelName: string, model: Model, spentUsd: number) {
    this.#job = job;
    this.#modelName = modelName;
    this.#model = model;
    this.#spentUsd = spentUsd;
  }

  /**
   * Throws a `ModelError` if the model has no price. The price is stored in the job's journal under `priceKey`, since
   * it decides which calls are made and so must not change after a restart.
   */
  static async open(job: Job, priceKey: string, modelName: string, spentUsd = 0): Promise<AnalysisCalls> {
    return new AnalysisCalls(job, modelName, await job.step(priceKey, () => findModel(job.env, modelName)), spentUsd);
  }

  get spentUsd(): number {
    return this.#spentUsd;
  }

  /** Whether this is a small local model, which is sent shorter prompts. */
  get isSmallModel(): boolean {
    return capabilitiesOf(this.#model).shortPrompts;
  }

  /** The fraction of the usual request size that this model is sent. */
  get sizeFactor(): number {
    return this.isSmallModel ? SMALL_MODEL_SIZE_FACTOR : 1;
  }

  /**
   * Returns the results in order, running as many calls at once as the cap allows. `reservedShare` is the share of the
   * cap to leave for later calls.
   */
  async askAll<Value>(calls: AnalysisCall<Value>[], reservedShare = 0): Promise<ModelResult<Value>[]> {
    const results: ModelResult<Value>[] = [];
    while (results.length < calls.length) {
      let remainingUsd = maxAnalysisCostUsd(this.#model) * (1 - reservedShare) - this.#spentUsd;
      const affordableCalls: AnalysisCall<Value>[] = [];
      for (const call of calls.slice(results.length)) {
        remainingUsd -= worstCaseCostOf(this.#model, prepareCall(this.#job.env, this.#requestOf(call)));
        if (remainingUsd < 0) break;
        affordableCalls.push(call);
      }
      const finished =
        affordableCalls.length > 0
          ? await this.#job.all(affordableCalls.map((call) => this.#ask(call)))
          : [failed(OVER_CAP_FAILURE)];
      for (const { usage } of finished) this.#spentUsd += usage.cost_usd;
      results.push(...finished);
    }
    return results;
  }

  /**
   * Returns a failure instead of throwing if the provider is down or the monthly cap is reached, so that the analysis
   * keeps the results of the calls that it has already paid for.
   */
  async #ask<Value>(call: AnalysisCall<Value>): Promise<ModelResult<Value>> {
    try {
      return await this.#job.tryAsk(call.key, this.#requestOf(call));
    } catch (error) {
      if (error instanceof ModelError) return failed({ kind: error.kind, message: error.message });
      throw error;
    }
  }

  #requestOf<Value>({ request }: AnalysisCall<Value>): ModelRequest<Value> {
    return { ...request, model: this.#modelName };
  }
}

/** Packs items, in order, into batches of bounded count and size. An item that is too large has a batch to itself. */
export function packIntoBatches<Item extends { text: string }>(
  items: Item[],
  limits: { count: number; bytes: number },
): Item[][] {
  const batches: Item[][] = [];
  let batchBytes = 0;
  for (const item of items) {
    const batch = batches.at(-1);
    const bytes = byteLength(item.text);
    const fits = batch && batch.length < limits.count && batchBytes + bytes <= limits.bytes;
    if (fits) batch.push(item);
    else batches.push([item]);
    batchBytes = (fits ? batchBytes : 0) + bytes;
  }
  return batches;
}

/** The longest prefix of `items` that fits within `bytes` and `count`. The first item is included whatever its size. */
export function prefixThatFits<Item extends { text: string }>(
  items: Item[],
  bytes: number,
  count = Number.POSITIVE_INFINITY,
): Item[] {
  return packIntoBatches(items, { count, bytes })[0] ?? [];
}
