// A simulated model that fails in every way that a real one does, and keeps its own bill.
import { setTimeout as sleep } from "node:timers/promises";
import type { Random } from "../../src/lib/stats/random.ts";
import { eventsOf, streamOf } from "../event-stream.ts";
import { createWorld } from "../model-sim.mjs";
import type { Json } from "../server.ts";

export const MODELS = {
  MODEL_WRITE: "claude-sonnet-4-6",
  MODEL_ANALYSE: "claude-sonnet-4-6",
  MODEL_JUDGE: "claude-haiku-4-5-20251001",
};
export const FAULTS = [
  "429",
  "529",
  "cut",
  "cut without a stop reason",
  "refusal",
  "silence",
  "drop",
  "early end",
  "error event",
] as const;
type Fault = (typeof FAULTS)[number];
/** The reply never arrives whole, and is billed as if the model had gone on to its `max_tokens`. */
const UNFINISHED: Fault[] = ["silence", "drop", "early end", "error event"];
const BUSY = { type: "error", error: { type: "overloaded_error", message: "Busy" } };
const FAULT_RATE = 0.15;

export interface BilledCall {
  /** The id that Whetstone sends in the x-whetstone-call header. */
  id: string;
  usd: number;
}

/** A minimal value that a JSON schema allows. */
function minimalValue(schema: Json): unknown {
  if (schema.enum) return schema.enum[0];
  if (schema.anyOf) return minimalValue(schema.anyOf[0]);
  if (schema.type === "object")
    return Object.fromEntries(Object.entries(schema.properties).map(([name, inner]) => [name, minimalValue(inner)]));
  if (schema.type === "array") return [minimalValue(schema.items)];
  return { boolean: true, number: 1, integer: 1 }[schema.type as string] ?? "Say it plainly.";
}

export class FaultyModel {
  readonly world = createWorld({ seed: 1 });
  readonly bill: BilledCall[] = [];
  readonly faults = new Map<string, number>();
  /** The faults that it currently injects. */
  possibleFaults: readonly Fault[] = FAULTS;
  readonly #random: Random;

  constructor(random: Random) {
    this.#random = random;
  }

  async respond(body: Json, headers: Headers): Promise<Response> {
    const { possibleFaults } = this;
    const fault =
      this.#random() < FAULT_RATE ? possibleFaults[Math.floor(this.#random() * possibleFaults.length)] : undefined;
    if (fault) this.faults.set(fault, (this.faults.get(fault) ?? 0) + 1);
    if (fault === "429" || fault === "529") {
      return Response.json(BUSY, { status: Number(fault), headers: { "retry-after": "0.2" } });
    }
    const whole = this.#reply(body);
    const text = fault?.startsWith("cut") ? whole.slice(0, whole.length >> 1) : fault === "refusal" ? "" : whole;
    const isUnfinished = fault && UNFINISHED.includes(fault);
    const usage = {
      input_tokens: Math.ceil(JSON.stringify(body).length / 4),
      output_tokens: isUnfinished ? body.max_tokens : Math.min(Math.ceil(text.length / 4), body.max_tokens),
    };
    const [input, output] = body.model.includes("haiku") ? [1, 5] : [3, 15];
    const usd = (usage.input_tokens * input + usage.output_tokens * output) / 1e6;
    this.bill.push({ id: headers.get("x-whetstone-call") ?? "", usd });

    if (fault === "silence") return new Promise(() => {});
    await sleep(this.#random() * 60);
    const stop_reason = fault === "cut" ? "max_tokens" : fault === "refusal" ? fault : "end_turn";
    const events = eventsOf({
      type: "message",
      role: "assistant",
      content: [{ type: "text", text }],
      stop_reason,
      usage,
    });
    if (!isUnfinished) return streamOf(events);
    const start = events.slice(0, -4);
    return fault === "error event" ? streamOf([...start, BUSY]) : streamOf(start, fault === "drop" ? "drop" : "end");
  }

  #reply(body: Json): string {
    const schema = body.output_config?.format.schema;
    const prompt = body.messages
      .flatMap(({ content }: Json) => content)
      .map((block: Json) => block.text ?? block)
      .join("\n");
    if (schema?.properties.winner) {
      const candidates = [...prompt.matchAll(/<candidate label="(.+?)">\s*(.*?)\s*<\/candidate>/gs)];
      const [, winner, quote] = candidates.sort((a, b) => b[2].localeCompare(a[2]))[0];
      return JSON.stringify({ quote, reason: "It says more.", winner });
    }
    try {
      return this.world.answer(body).text;
    } catch {
      // Not one of the optimiser's calls.
      if (schema?.properties.items)
        return JSON.stringify({
          items: [...prompt.matchAll(/^(\S+): /gm)].map(([, id]) => ({ id, reason: "Fine.", result: "PASS" })),
        });
      return schema ? JSON.stringify(minimalValue(schema)) : `A text numbered ${this.bill.length}.`;
    }
  }
}
