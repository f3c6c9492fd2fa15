import { byteLength } from "../../../platform/config/fields.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { capabilitiesOf, findModel, type Model } from "../../../platform/llm/catalog.ts";
import { costOf, worstCostOf } from "../../../platform/llm/cost.ts";
import { prepareCall } from "../../../platform/llm/gateway.ts";
import {
  failed,
  ModelError,
  type ModelFailure,
  type ModelRequest,
  type ModelResult,
} from "../../../platform/llm/request.ts";

/** An analysis may cost as much as these tokens do, which is $0.40 with the default model. */
const CAP = { input_tokens: 50_000, output_tokens: 30_000, cache_read_tokens: 0, cache_write_tokens: 0 };
/** A free model runs on someone's own machine, which may not get through a full call before its deadline. */
const SHARE_IF_FREE = 1 / 5;

export const OVER_CAP: ModelFailure = {
  kind: "over_budget",
  message: "A call was not made, since it could have cost more than is left for one analysis.",
};

export interface Call<Value> {
  key: string;
  request: Omit<ModelRequest<Value>, "model">;
}

export function capUsdOf(model: Model): number {
  return costOf(model, CAP);
}

/** Makes the calls of one analysis. None starts unless its worst case, thinking included, fits under the cap. */
export class AnalysisCalls {
  readonly #job: Job;
  readonly #name: string;
  readonly #model: Model;
  #spentUsd: number;

  private constructor(job: Job, name: string, model: Model, spentUsd: number) {
    this.#job = job;
    this.#name = name;
    this.#model = model;
    this.#spentUsd = spentUsd;
  }

  /** Throws a `ModelError` if the model has no price. The price is journalled, since it decides which calls are made. */
  static async open(job: Job, key: string, name: string, spentUsd = 0): Promise<AnalysisCalls> {
    return new AnalysisCalls(job, name, await job.step(key, () => findModel(job.env, name)), spentUsd);
  }

  get spentUsd(): number {
    return this.#spentUsd;
  }

  get isSmall(): boolean {
    return capabilitiesOf(this.#model).shortPrompts;
  }

  /** How much of a full call's text this model is sent. */
  get share(): number {
    return this.isSmall ? SHARE_IF_FREE : 1;
  }

  /** The outcomes in order. As many calls run at once as fit, and `keptBack` is a share of the cap for later ones. */
  async askAll<Value>(calls: Call<Value>[], keptBack = 0): Promise<ModelResult<Value>[]> {
    const outcomes: ModelResult<Value>[] = [];
    while (outcomes.length < calls.length) {
      let leftUsd = capUsdOf(this.#model) * (1 - keptBack) - this.#spentUsd;
      const wave: Call<Value>[] = [];
      for (const call of calls.slice(outcomes.length)) {
        leftUsd -= worstCostOf(this.#model, prepareCall(this.#job.env, this.#requestOf(call)));
        if (leftUsd < 0) break;
        wave.push(call);
      }
      const ended = wave.length > 0 ? await this.#job.all(wave.map((call) => this.#ask(call))) : [failed(OVER_CAP)];
      for (const { usage } of ended) this.#spentUsd += usage.cost_usd;
      outcomes.push(...ended);
    }
    return outcomes;
  }

  /** A dead provider or the monthly cap is one more failed call here, so that what was paid for still counts. */
  async #ask<Value>(call: Call<Value>): Promise<ModelResult<Value>> {
    try {
      return await this.#job.tryAsk(call.key, this.#requestOf(call));
    } catch (error) {
      if (error instanceof ModelError) return failed({ kind: error.kind, message: error.message });
      throw error;
    }
  }

  #requestOf<Value>({ request }: Call<Value>): ModelRequest<Value> {
    return { ...request, model: this.#name };
  }
}

/** Packs items, in order, into groups of bounded count and size. An item that is too large has a group to itself. */
export function inGroups<Item extends { text: string }>(
  items: Item[],
  most: { count: number; bytes: number },
): Item[][] {
  const groups: Item[][] = [];
  let size = 0;
  for (const item of items) {
    const group = groups.at(-1);
    const bytes = byteLength(item.text);
    const fits = group && group.length < most.count && size + bytes <= most.bytes;
    if (fits) group.push(item);
    else groups.push([item]);
    size = (fits ? size : 0) + bytes;
  }
  return groups;
}

/** The first items that fit into one call. */
export function firstThatFit<Item extends { text: string }>(
  items: Item[],
  bytes: number,
  count = Number.POSITIVE_INFINITY,
): Item[] {
  return inGroups(items, { count, bytes })[0] ?? [];
}
