// Keeps the model calls of one analysis under a spend cap, and splits their input into requests of limited size.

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
  key: string;
  request: Omit<ModelRequest<Value>, "model">;
}

export function capUsdOf(model: Model): number {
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
   * Throws a `ModelError` if the model has no price. The price is stored in the job's journal under `key`, since it
   * decides which calls are made and so must not change after a restart.
   */
  static async open(job: Job, key: string, modelName: string, spentUsd = 0): Promise<AnalysisCalls> {
    return new AnalysisCalls(job, modelName, await job.step(key, () => findModel(job.env, modelName)), spentUsd);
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
      let remainingUsd = capUsdOf(this.#model) * (1 - reservedShare) - this.#spentUsd;
      const batch: AnalysisCall<Value>[] = [];
      for (const call of calls.slice(results.length)) {
        remainingUsd -= worstCaseCostOf(this.#model, prepareCall(this.#job.env, this.#requestOf(call)));
        if (remainingUsd < 0) break;
        batch.push(call);
      }
      const finished =
        batch.length > 0 ? await this.#job.all(batch.map((call) => this.#ask(call))) : [failed(OVER_CAP_FAILURE)];
      for (const { usage } of finished) this.#spentUsd += usage.cost_usd;
      results.push(...finished);
    }
    return results;
  }

  /** If the provider is down or the monthly cap is reached, only this call fails, so paid-for results are kept. */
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

/** Packs items, in order, into groups of bounded count and size. An item that is too large has a group to itself. */
export function packIntoGroups<Item extends { text: string }>(
  items: Item[],
  limits: { count: number; bytes: number },
): Item[][] {
  const groups: Item[][] = [];
  let groupBytes = 0;
  for (const item of items) {
    const group = groups.at(-1);
    const bytes = byteLength(item.text);
    const fits = group && group.length < limits.count && groupBytes + bytes <= limits.bytes;
    if (fits) group.push(item);
    else groups.push([item]);
    groupBytes = (fits ? groupBytes : 0) + bytes;
  }
  return groups;
}

/** The first items that together fit within `bytes` and `count`. */
export function firstThatFit<Item extends { text: string }>(
  items: Item[],
  bytes: number,
  count = Number.POSITIVE_INFINITY,
): Item[] {
  return packIntoGroups(items, { count, bytes })[0] ?? [];
}
