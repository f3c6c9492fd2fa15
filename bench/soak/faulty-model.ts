// A simulated model that fails in every way that a real one does, and keeps its own bill.
import { setTimeout as sleep } from "node:timers/promises";
import type { Random } from "../../src/stats/random.ts";
import { createWorld } from "../model-sim.mjs";
import type { Json } from "../server.ts";

export const MODELS = {
  MODEL_WRITE: "claude-sonnet-4-6",
  MODEL_ANALYSE: "claude-sonnet-4-6",
  MODEL_JUDGE: "claude-haiku-4-5-20251001",
};
const FAULTS = ["429", "529", "cut", "cut unsaid", "refusal", "silence"] as const;
const FAULT_RATE = 0.15;

export interface BilledCall {
  usd: number;
  answeredAt: number;
  askedAt: number;
}

/** The least value that a JSON schema allows. */
function fill(schema: Json): unknown {
  if (schema.enum) return schema.enum[0];
  if (schema.anyOf) return fill(schema.anyOf[0]);
  if (schema.type === "object")
    return Object.fromEntries(Object.entries(schema.properties).map(([name, inner]) => [name, fill(inner)]));
  if (schema.type === "array") return [fill(schema.items)];
  return { boolean: true, number: 1, integer: 1 }[schema.type as string] ?? "Say it plainly.";
}

export class FaultyModel {
  readonly world = createWorld({ seed: 1 });
  readonly bill: BilledCall[] = [];
  readonly faults = new Map<string, number>();
  isFaulty = true;
  readonly #random: Random;

  constructor(random: Random) {
    this.#random = random;
  }

  async answer(body: Json): Promise<Response> {
    const askedAt = Date.now();
    const fault =
      this.isFaulty && this.#random() < FAULT_RATE ? FAULTS[Math.floor(this.#random() * FAULTS.length)] : undefined;
    if (fault) this.faults.set(fault, (this.faults.get(fault) ?? 0) + 1);
    if (fault === "silence") return new Promise(() => {});
    if (fault === "429" || fault === "529") {
      return Response.json(
        { type: "error", error: { type: "error", message: "Busy" } },
        { status: Number(fault), headers: { "retry-after": "0.2" } },
      );
    }
    await sleep(this.#random() * 60);
    const whole = this.#reply(body);
    const text = fault?.startsWith("cut") ? whole.slice(0, whole.length >> 1) : fault === "refusal" ? "" : whole;
    const usage = {
      input_tokens: Math.ceil(JSON.stringify(body).length / 4),
      output_tokens: Math.ceil(text.length / 4),
    };
    const [input, output] = body.model.includes("haiku") ? [1, 5] : [3, 15];
    this.bill.push({
      askedAt,
      answeredAt: Date.now(),
      usd: (usage.input_tokens * input + usage.output_tokens * output) / 1e6,
    });
    const stop_reason = fault === "cut" ? "max_tokens" : fault === "refusal" ? fault : "end_turn";
    return Response.json({ type: "message", role: "assistant", content: [{ type: "text", text }], stop_reason, usage });
  }

  #reply(body: Json): string {
    const schema = body.output_config?.format.schema;
    const asked = body.messages
      .flatMap(({ content }: Json) => content)
      .map((block: Json) => block.text ?? block)
      .join("\n");
    if (schema?.properties.winner) {
      const candidates = [...asked.matchAll(/<candidate label="(.+?)">\s*(.*?)\s*<\/candidate>/gs)];
      const [, winner, quote] = candidates.sort((a, b) => b[2].localeCompare(a[2]))[0];
      return JSON.stringify({ quote, reason: "It says more.", winner });
    }
    try {
      return this.world.answer(body).text;
    } catch {
      // Not one of the optimiser's calls.
      if (schema?.properties.items)
        return JSON.stringify({
          items: [...asked.matchAll(/^(\S+): /gm)].map(([, id]) => ({ id, reason: "Fine.", result: "PASS" })),
        });
      return schema ? JSON.stringify(fill(schema)) : `A text numbered ${this.bill.length}.`;
    }
  }
}
