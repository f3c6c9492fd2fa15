// Which models exist, what they cost and what they can do. The CLI imports this file, so it must not load an SDK.
// An error of kind `denied` is a configuration error, which a person must fix.

import { z } from "zod";
import { MINUTE } from "../../lib/time.ts";
import type { Env } from "../config/env.ts";
import { configuredProviders, type Endpoint, endpointOf, PROVIDERS, requireEndpoint } from "./endpoints.ts";
import { findListedPrices, inferModelFeatures } from "./price-list.ts";
import { ModelError } from "./request.ts";

/**
 * A model's entry in the catalogue or in `MODEL_PRICES`. Prices are in dollars per million tokens. Job journals store
 * this type, so its field names must not change. Outside this file, read the flags through `capabilitiesOf`.
 */
export interface Model {
  input: number;
  output: number;
  cache_read: number;
  /**
   * For a prompt of more than `over` tokens, every price is multiplied by `factor`. If `output_factor` is set, the
   * output price is multiplied by that instead.
   */
  long_prompt?: { over: number; factor: number; output_factor?: number };
  /** The model reasons before it answers. */
  thinks: boolean;
  /** The model accepts a reasoning effort parameter. */
  takesEffort: boolean;
  /** The model is in the catalogue, `BUILT_IN_MODELS`. */
  builtIn: boolean;
  /** The model is self-hosted. If this is not set, a model whose price is 0 counts as self-hosted. */
  local?: boolean;
  /** The model is called through Chat Completions, rather than Anthropic's Messages API. */
  chat?: boolean;
  /** The price is from `MODEL_PRICES`, and overrides a cost that the provider reports. */
  fixedPrice?: boolean;
  /** The price is an upper bound on what the provider may charge, not the model's list price. */
  isCeiling?: boolean;
  /** The model's maximum output tokens, if that is below `DEFAULT_MAX_OUTPUT_TOKENS`. */
  maxOutput?: number;
}

export interface Capabilities {
  /** The endpoint enforces a reply's schema. Otherwise the prompt has to describe the schema. */
  structuredOutput: boolean;
  /** The model reasons before it answers, and the reasoning counts towards the output limit. */
  thinking: boolean;
  /** The reasoning may arrive inside the reply's text, in a `<think>` block. */
  inlineThinking: boolean;
  /** The model accepts a reasoning effort parameter, which other models reject. */
  effort: boolean;
  promptCaching: boolean;
  webSearch: boolean;
  maxOutputTokens: number;
  /** How long a call may go without receiving anything, and how long it may take in all. */
  timeouts: { idleMs: number; totalMs: number };
  /** The calls of one skill, task or debate must run one at a time. */
  serialCalls: boolean;
  /** The model is too slow or too small for full-size prompts, so callers send it less in each call. */
  shortPrompts: boolean;
  /** How many times to retry after a reply that cannot be parsed. */
  unreadableRetries: number;
}

const DEFAULT_MAX_OUTPUT_TOKENS = 64_000;

/** The one place that decides what a model can do. */
export function capabilitiesOf(model: Model): Capabilities {
  const isLocal = model.local ?? (model.input === 0 && model.output === 0);
  return {
    structuredOutput: model.builtIn,
    thinking: model.thinks,
    inlineThinking: !model.builtIn,
    effort: model.takesEffort,
    // A Messages API model gets prompt caching and web search even if it is not in the catalogue, because it may be
    // Claude behind a proxy.
    promptCaching: !model.chat,
    webSearch: !model.chat,
    maxOutputTokens: model.maxOutput ?? DEFAULT_MAX_OUTPUT_TOKENS,
    timeouts: { idleMs: 5 * MINUTE, totalMs: 10 * MINUTE },
    // On one machine, concurrent calls time out waiting for each other or overflow their shared context window.
    serialCalls: isLocal,
    shortPrompts: isLocal,
    // A small model often gets the format right on a later attempt.
    unreadableRetries: isLocal ? 2 : 1,
  };
}

const thinkingModel = (input: number, output: number, cache_read = input / 10): Model => ({
  input,
  output,
  cache_read,
  thinks: true,
  takesEffort: true,
  builtIn: true,
});
const nonThinkingModel = (input: number, output: number): Model => ({ ...thinkingModel(input, output), thinks: false });
const HAIKU_4_5: Model = { ...nonThinkingModel(1, 5), takesEffort: false };

const BUILT_IN_MODELS: Record<string, Model> = {
  "claude-fable-5-2": thinkingModel(8, 40),
  "claude-opus-5-6": thinkingModel(4, 20, 0.2),
  "claude-sonnet-5-6": thinkingModel(2, 10, 0.1),
  "claude-haiku-5-5": { ...thinkingModel(0.1, 0.5), long_prompt: { over: 100_000, factor: 5 } },
  "claude-fable-5-1": thinkingModel(10, 50, 0.25),
  "claude-fable-5": thinkingModel(10, 50),
  "claude-opus-5-5": thinkingModel(4, 20, 0.2),
  "claude-opus-5": thinkingModel(5, 25),
  "claude-sonnet-5-5": thinkingModel(2, 10),
  "claude-sonnet-5": thinkingModel(2, 10),
  "claude-opus-4-8": nonThinkingModel(5, 25),
  "claude-opus-4-7": nonThinkingModel(5, 25),
  "claude-opus-4-6": nonThinkingModel(5, 25),
  "claude-sonnet-4-6": nonThinkingModel(3, 15),
  "claude-haiku-4-5": HAIKU_4_5,
  "claude-haiku-4-5-20251001": HAIKU_4_5,
};

const price = z.number().min(0);
const flag = z.boolean().optional();
const modelPricesSchema = z.record(
  z.string(),
  z.strictObject({ input: price, output: price, cache_read: price.optional(), thinks: flag, local: flag }),
);
const PRICES_EXAMPLE = '{"my-model": {"input": 3, "output": 15}}, in dollars per million tokens';

function readModelPricesSetting(env: Env): z.infer<typeof modelPricesSchema> {
  try {
    return modelPricesSchema.parse(JSON.parse(env.MODEL_PRICES || "{}"));
  } catch {
    throw new ModelError({ kind: "denied", message: `MODEL_PRICES must be JSON such as ${PRICES_EXAMPLE}.` });
  }
}

type ModelPricesEntry = z.infer<typeof modelPricesSchema>[string];

/**
 * OpenRouter's upstream providers charge different prices for one model, but OpenRouter enforces a price ceiling that
 * the request sets, and reports each call's cost. Spend is reserved at that ceiling: twice the list price, or a default
 * for a model that has no list price.
 */
function openRouterCeiling(
  listPrices: ReturnType<typeof findListedPrices>,
): NonNullable<typeof listPrices> & { isCeiling: true } {
  const [input, output] = listPrices ? [2 * listPrices.input, 2 * listPrices.output] : [5, 25];
  return { ...listPrices, input, output, cache_read: input, isCeiling: true };
}

const LOCAL_PRICING = { input: 0, output: 0, cache_read: 0, local: true };

function messagesApiModel(name: string, priceEntry?: ModelPricesEntry): Model | undefined {
  const catalogEntry = getOwn(BUILT_IN_MODELS, name);
  if (!priceEntry) return catalogEntry;
  const { thinks = false, takesEffort = false, builtIn = false } = catalogEntry ?? {};
  return { cache_read: priceEntry.input / 10, thinks, takesEffort, builtIn, ...priceEntry };
}

function chatCompletionsModel(endpoint: Endpoint, priceEntry?: ModelPricesEntry): Model | undefined {
  const features = { ...inferModelFeatures(endpoint.model), builtIn: false, chat: true };
  if (priceEntry) return { ...features, cache_read: priceEntry.input / 10, ...priceEntry, fixedPrice: true };
  if (endpoint.vendor === "local") return { ...features, ...LOCAL_PRICING };
  const listPrices = findListedPrices(endpoint);
  const prices =
    endpoint.vendor === "openrouter"
      ? openRouterCeiling(listPrices)
      : (listPrices ?? getOwn(BUILT_IN_MODELS, endpoint.model));
  // `local` is set explicitly, because a free hosted model would otherwise be treated as self-hosted.
  return prices && { ...prices, ...features, local: false };
}

function getOwn<Value>(record: Record<string, Value>, name: string): Value | undefined {
  return Object.hasOwn(record, name) ? record[name] : undefined;
}

export function findEndpoint(env: Env, name: string): Endpoint {
  return endpointOf(env, name, Object.hasOwn(readModelPricesSetting(env), name));
}

/** Throws for a model without a price, because no spend cap could limit its calls. */
export function findModel(env: Env, name: string): Model {
  const [endpoint, modelPrices] = [findEndpoint(env, name), readModelPricesSetting(env)];
  const priceEntry = getOwn(modelPrices, name) ?? getOwn(modelPrices, endpoint.model);
  const model =
    endpoint.provider === "anthropic" ? messagesApiModel(name, priceEntry) : chatCompletionsModel(endpoint, priceEntry);
  if (model) return model;
  const message = `The model "${name}" has no known price. Set MODEL_PRICES to JSON such as ${PRICES_EXAMPLE}.`;
  // A name that is not in the deployment's settings came from the request, so it is the client's error.
  throw new ModelError(
    { kind: "denied", message },
    Object.values(modelsFor(env)).includes(name) ? "model_denied" : "unknown_model",
  );
}

/** The built-in models, those in `MODEL_PRICES` and each role's model, as suggestions for a misspelt name. */
export function knownModelNames(env: Env): string[] {
  return [
    ...Object.values(modelsFor(env)),
    ...Object.keys(readModelPricesSetting(env)),
    ...Object.keys(BUILT_IN_MODELS),
  ];
}

/** Looks up a model for a call. Throws unless its endpoint is set up and it has a price. */
export function resolveModel(env: Env, name: string): { endpoint: Endpoint; model: Model } {
  const endpoint = findEndpoint(env, name);
  requireEndpoint(env, name, endpoint);
  return { endpoint, model: findModel(env, name) };
}

export interface ModelRoles {
  write: string;
  analyse: string;
  judge: string;
}

/**
 * The models for roles that have no model configured. `main` is for the `write` and `analyse` roles. Without an
 * Anthropic key, they use a model that is configured for another role, because that model is known to exist at the
 * endpoint. If there is none, they use the defaults of the first provider that is set up.
 */
function defaultModels(env: Env): { main: string; judge: string } {
  const [provider = "anthropic"] = configuredProviders(env);
  if (provider === "anthropic") return PROVIDERS.anthropic.defaults;
  const configuredName = env.MODEL_ANALYSE || env.MODEL_WRITE || env.MODEL_JUDGE;
  if (configuredName) return { main: configuredName, judge: configuredName };
  const { vendor } = endpointOf(env, `${provider}/`);
  const { main, judge } = PROVIDERS[vendor].defaults;
  const withProviderPrefix = (name: string): string => `${provider}/${name.replace(`${vendor}/`, "")}`;
  return { main: withProviderPrefix(main), judge: withProviderPrefix(judge) };
}

/** The model for each role: a skill's own choice, then the deployment's, then the default. */
export function modelsFor(env: Env, skillModels: Partial<ModelRoles> = {}): ModelRoles {
  const { main, judge } = defaultModels(env);
  return {
    write: skillModels.write || env.MODEL_WRITE || main,
    analyse: skillModels.analyse || env.MODEL_ANALYSE || main,
    judge: skillModels.judge || env.MODEL_JUDGE || judge,
  };
}
