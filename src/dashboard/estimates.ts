import { isJudged } from "../evals/checklist.ts";
import type { Evals } from "../evals/store.ts";
import { capUsdOf } from "../features/learn/analyst/calls.ts";
import { mean } from "../lib/stats/summary.ts";
import { byteLength } from "../platform/config/limits.ts";
import type { Model } from "../platform/llm/catalog.ts";
import { costOf } from "../platform/llm/cost.ts";

// Rough costs, to show before a job starts. The pages state each assumption, and no cap relies on them.

export const BYTES_A_TOKEN = 4;
export const ASSUMED_TOKENS = { readOfFinal: 600, writtenOfFinal: 200, output: 300, verdict: 60, instructions: 300 };

function priceOf(model: Model, input_tokens: number, output_tokens: number): number {
  return costOf(model, { input_tokens, output_tokens, cache_read_tokens: 0, cache_write_tokens: 0 });
}

export function learningUsd(model: Model, finals: number): number {
  return Math.min(finals * priceOf(model, ASSUMED_TOKENS.readOfFinal, ASSUMED_TOKENS.writtenOfFinal), capUsdOf(model));
}

/** Writing one output with the skill, and judging it. */
export function outputUsd(
  models: Record<"write" | "judge", Model>,
  prompt: string,
  { checklist, cases, files }: Evals,
): number {
  const tokensOf = (text: string): number => byteLength(text) / BYTES_A_TOKEN;
  const input = mean(cases.map((one) => tokensOf(one.input)));
  const questions =
    (checklist?.items.filter(isJudged).length ?? 0) + mean(cases.map((one) => one.expectations?.length ?? 0));
  const { output, verdict, instructions } = ASSUMED_TOKENS;
  const judging = questions > 0 ? priceOf(models.judge, instructions + input + output, questions * verdict) : 0;
  return (
    priceOf(models.write, tokensOf(prompt + files.map(({ content }) => content).join("")) + input, output) + judging
  );
}
