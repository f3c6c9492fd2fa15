import { z } from "zod";
import type { Env } from "../config/env.ts";
import { ModelError } from "./request.ts";

/** Prices are in dollars for a million tokens. */
export interface Model {
  input: number;
  output: number;
  cache_read: number;
  /** It thinks unless told not to, and its thinking uses up `max_tokens`. */
  thinks: boolean;
  /** It takes `output_config.effort`, which others refuse. */
  takesEffort: boolean;
  /** It is in the catalogue below, so its endpoint is known to hold replies to their schema. */
  builtIn: boolean;
  /** Past this many prompt tokens, every price is multiplied. */
  long_prompt?: { over: number; factor: number };
}

const thinking = (input: number, output: number, cache_read = input / 10): Model => ({
  input,
  output,
  cache_read,
  thinks: true,
  takesEffort: true,
  builtIn: true,
});
const plain = (input: number, output: number): Model => ({ ...thinking(input, output), thinks: false });
const HAIKU_4_5: Model = { ...plain(1, 5), takesEffort: false };

const MODELS: Record<string, Model> = {
  "claude-fable-5-2": thinking(8, 40),
  "claude-opus-5-6": thinking(4, 20, 0.2),
  "claude-sonnet-5-6": thinking(2, 10, 0.1),
  "claude-haiku-5-5": { ...thinking(0.1, 0.5), long_prompt: { over: 100_000, factor: 5 } },
  "claude-fable-5-1": thinking(10, 50, 0.25),
  "claude-fable-5": thinking(10, 50),
  "claude-opus-5-5": thinking(4, 20, 0.2),
  "claude-opus-5": thinking(5, 25),
  "claude-sonnet-5-5": thinking(2, 10),
  "claude-sonnet-5": thinking(2, 10),
  "claude-opus-4-8": plain(5, 25),
  "claude-opus-4-7": plain(5, 25),
  "claude-opus-4-6": plain(5, 25),
  "claude-sonnet-4-6": plain(3, 15),
  "claude-haiku-4-5": HAIKU_4_5,
  "claude-haiku-4-5-20251001": HAIKU_4_5,
};

const price = z.number().min(0);
const ownPrices = z.record(
  z.string(),
  z.strictObject({ input: price, output: price, cache_read: price.optional(), thinks: z.boolean().optional() }),
);
const PRICES_EXAMPLE = '{"my-model": {"input": 3, "output": 15}}, in dollars for a million tokens';

function readOwnPrices(env: Env): z.infer<typeof ownPrices> {
  try {
    return ownPrices.parse(JSON.parse(env.MODEL_PRICES || "{}"));
  } catch {
    throw new ModelError({ kind: "denied", message: `MODEL_PRICES must be JSON such as ${PRICES_EXAMPLE}.` });
  }
}

/** Refuses a model without a price, because no cap could hold its calls. */
export function findModel(env: Env, name: string): Model {
  const known = Object.hasOwn(MODELS, name) ? MODELS[name] : undefined;
  const prices = readOwnPrices(env);
  const own = Object.hasOwn(prices, name) ? prices[name] : undefined;
  if (own) {
    const { thinks = false, takesEffort = false, builtIn = false } = known ?? {};
    return { cache_read: own.input / 10, thinks, takesEffort, builtIn, ...own };
  }
  if (known) return known;
  const message = `The model "${name}" has no known price. Set MODEL_PRICES to JSON such as ${PRICES_EXAMPLE}.`;
  // A name that the deployment did not choose came with a request, and asking again would not help.
  throw new ModelError({ kind: "denied", message }, Object.values(modelsFor(env)).includes(name) ? 503 : 422);
}

export function isFree({ input, output }: Model): boolean {
  return input === 0 && output === 0;
}

export interface ModelRoles {
  write: string;
  analyse: string;
  judge: string;
}

/** The model for each role: a skill's own choice, then the deployment's, then the default. */
export function modelsFor(env: Env, chosen: Partial<ModelRoles> = {}): ModelRoles {
  return {
    write: chosen.write || env.MODEL_WRITE || "claude-sonnet-5-6",
    analyse: chosen.analyse || env.MODEL_ANALYSE || "claude-sonnet-5-6",
    judge: chosen.judge || env.MODEL_JUDGE || "claude-haiku-5-5",
  };
}
