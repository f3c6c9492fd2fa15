import { byteLength } from "../limits.ts";
import type { Model } from "./catalog.ts";
import type { Usage } from "./request.ts";

const CACHE_WRITE_FACTOR = 1.25;
/** What the provider adds to a prompt, such as its instructions for structured output. */
const HIDDEN_PROMPT_TOKENS = 500;

export function costOf(model: Model, tokens: Omit<Usage, "cost_usd">): number {
  const prompt = tokens.input_tokens + tokens.cache_write_tokens + tokens.cache_read_tokens;
  const factor = model.long_prompt && prompt > model.long_prompt.over ? model.long_prompt.factor : 1;
  const perMillion =
    (tokens.input_tokens + tokens.cache_write_tokens * CACHE_WRITE_FACTOR) * model.input +
    tokens.cache_read_tokens * model.cache_read +
    tokens.output_tokens * model.output;
  return (perMillion * factor) / 1e6;
}

/** The most that a call can cost: no token is shorter than a byte, and the cache may miss. */
export function worstCostOf(model: Model, params: { max_tokens: number }): number {
  return costOf(model, {
    input_tokens: 0,
    cache_write_tokens: byteLength(JSON.stringify(params)) + HIDDEN_PROMPT_TOKENS,
    cache_read_tokens: 0,
    output_tokens: params.max_tokens,
  });
}

export function formatUsd(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}
