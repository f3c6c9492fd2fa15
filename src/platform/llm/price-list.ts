// Looks up the models of Chat Completions endpoints in the price list that `@pydantic/genai-prices` bundles.

import { calcPrice, findProvider, type ModelPrice } from "@pydantic/genai-prices";
import type { Model } from "./catalog.ts";
import { type Endpoint, PROVIDERS, type ProviderId } from "./endpoints.ts";

type Prices = Pick<Model, "input" | "output" | "cache_read" | "long_prompt">;

const PRICE_LIST_IDS: Partial<Record<ProviderId, string>> = {
  anthropic: "anthropic",
  openai: "openai",
  gemini: "google",
  openrouter: "openrouter",
  "workers-ai": "cloudflare",
};
/**
 * Proprietary models cost the same through a proxy. An open-weight model's price depends on who hosts it, but `@cf/`
 * names are included because they identify the host, Workers AI.
 */
const PROPRIETARY_MODEL = /^(?:(?:openai|google|anthropic)\/)?(?:gpt-(?!oss)|chatgpt-|o\d|gemini-|claude-)|^@cf\//;

function priceListIdOf({ vendor, url, model }: Endpoint): string | undefined {
  // The vendor "openai" also covers any unrecognised host at `OPENAI_BASE_URL`, so it does not determine the prices.
  if (vendor !== "openai") return PRICE_LIST_IDS[vendor];
  const listedProvider = findProvider({ providerApiUrl: url });
  if (listedProvider || !PROPRIETARY_MODEL.test(model)) return listedProvider?.id;
  const impliedProvider = Object.entries(PROVIDERS).find(([, { models }]) => models?.test(model))?.[0];
  return PRICE_LIST_IDS[(impliedProvider ?? "openrouter") as ProviderId];
}

/** The base price and the highest price. They differ if prompts of more than `over` tokens cost more. */
function priceRangeOf(price: ModelPrice[string] = 0): { base: number; highest: number; over?: number } {
  if (typeof price === "number") return { base: price, highest: price };
  const { base, tiers } = price;
  return { base, highest: Math.max(base, ...tiers.map((tier) => tier.price)), over: tiers[0]?.start };
}

/** The current prices of a model at this endpoint, if they are listed. */
export function findListedPrices(endpoint: Endpoint): Prices | undefined {
  const providerId = priceListIdOf(endpoint);
  const listed = providerId && calcPrice({}, endpoint.model.replace(/^models\//, ""), { providerId })?.model_price;
  if (!listed) return undefined;
  const [input, output] = [priceRangeOf(listed.input_mtok), priceRangeOf(listed.output_mtok)];
  const cache_read = priceRangeOf(listed.cache_read_mtok ?? listed.input_mtok).base;
  const longPromptFactorOf = ({ base, highest }: typeof input): number => (base > 0 ? highest / base : 1);
  const long_prompt = input.over && {
    over: input.over,
    factor: longPromptFactorOf(input),
    output_factor: longPromptFactorOf(output),
  };
  return { input: input.base, output: output.base, cache_read, ...(long_prompt && { long_prompt }) };
}

/** The price list does not say which models reason or take a reasoning effort, so this is inferred from the name. */
const TAKES_EFFORT = /(?:^|[/:])(?:gpt-(?:[5-9]|oss)|o[1-9]|gemini-(?:2\.5|[3-9]))(?!.*-chat)/i;
const THINKS_WITHOUT_EFFORT_OPTION =
  /claude-\w+-[5-9]|deepseek-(?:r|v[4-9])|qwen-?[3-9]|qwq|glm-|kimi-k[2-9]\.|grok-[4-9]|think|reason/i;
const OUTPUT_LIMITS: [family: RegExp, tokens: number][] = [
  [/gpt-4o/, 16_384],
  [/gpt-4\.1/, 32_768],
  [/gpt-(?:4|3\.5)/, 4096],
  [/gemini-(?:1\.5|2\.0)/, 8192],
];

export function inferModelFeatures(name: string): Pick<Model, "thinks" | "takesEffort" | "maxOutput"> {
  const takesEffort = TAKES_EFFORT.test(name);
  const maxOutput = OUTPUT_LIMITS.find(([family]) => family.test(name))?.[1];
  return {
    thinks: takesEffort || THINKS_WITHOUT_EFFORT_OPTION.test(name),
    takesEffort,
    ...(maxOutput && { maxOutput }),
  };
}
