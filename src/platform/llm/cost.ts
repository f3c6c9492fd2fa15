// Computes a model call's actual cost from its token counts, and its worst-case cost before it is sent.

import { byteLength } from "../config/fields.ts";
import type { Model } from "./catalog.ts";
import type { TokenCounts } from "./request.ts";

/** The price of a cache write, as a multiple of the input price. */
const CACHE_WRITE_FACTOR = 1.25;
/** An allowance for the text that the provider adds to a prompt, such as its instructions for structured output. */
const HIDDEN_PROMPT_TOKENS = 500;
export const USD_PER_SEARCH = 0.01;
/** The provider states no limit on the size of one web search's results, so this is a generous estimate. */
const TOKENS_PER_SEARCH = 25_000;

export function costOf(model: Model, tokens: TokenCounts): number {
  const promptTokens = tokens.input_tokens + tokens.cache_write_tokens + tokens.cache_read_tokens;
  const longPromptTier = model.long_prompt && promptTokens > model.long_prompt.over ? model.long_prompt : undefined;
  const { factor = 1, output_factor = factor } = longPromptTier ?? {};
  const promptCost =
    (tokens.input_tokens + tokens.cache_write_tokens * CACHE_WRITE_FACTOR) * model.input +
    tokens.cache_read_tokens * model.cache_read;
  return (promptCost * factor + tokens.output_tokens * model.output * output_factor) / 1e6;
}

/** An upper bound on a request body's token count, since no token is shorter than a byte. */
export function maxPromptTokensOf(body: object): number {
  return byteLength(JSON.stringify(body)) + HIDDEN_PROMPT_TOKENS;
}

/**
 * The most that a call can cost, assuming a cache miss. After each web search the model runs again, and reads the whole
 * prompt, the search results and its own output so far.
 */
export function worstCaseCostOf(
  model: Model,
  { maxPromptTokens, maxTokens }: { maxPromptTokens: number; maxTokens: number },
  searches = 0,
): number {
  const modelRuns = searches + 1;
  // Each run also reads the search results and output of every earlier run: on average, `searches / 2` of them.
  const tokenCost = costOf(model, {
    input_tokens: 0,
    cache_write_tokens: modelRuns * (maxPromptTokens + (searches / 2) * (TOKENS_PER_SEARCH + maxTokens)),
    cache_read_tokens: 0,
    output_tokens: modelRuns * maxTokens,
  });
  return tokenCost + searches * USD_PER_SEARCH;
}

export function formatUsd(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}
