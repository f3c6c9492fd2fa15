// Estimates an optimiser run's minimum budget: enough to measure the baseline, try one change and run the final test.

import { AGENT_MODEL } from "../../evals/agent.ts";
import type { Case } from "../../evals/cases.ts";
import { checksFor, isJudged } from "../../evals/checklist.ts";
import { buildSystemPrompt } from "../../evals/runnable.ts";
import type { EvalSuite } from "../../evals/store.ts";
import { mean, sum } from "../../lib/stats/summary.ts";
import { commonLinePrefix } from "../../lib/text/prompt.ts";
import type { Env } from "../../platform/config/env.ts";
import { byteLength } from "../../platform/config/fields.ts";
import { capabilitiesOf, findModel, type Model, type ModelRoles } from "../../platform/llm/catalog.ts";
import { costOf, formatUsd } from "../../platform/llm/cost.ts";
import { prepareCall } from "../../platform/llm/gateway.ts";
import { NO_USAGE, type TokenCounts, type Usage } from "../../platform/llm/request.ts";
import { CENT_TOLERANCE, MINIBATCH_SIZE, roundUpToCent } from "./checklist/budget.ts";

export const BYTES_PER_TOKEN = 4;
/** The token counts that estimates use in place of measured ones. */
export const ASSUMED_TOKENS = {
  output: 400,
  thinking: 400,
  judgeOutputPerCheck: 60,
  judgeInstructions: 300,
  /** The editor's prompt, not counting the skill's text. */
  editorPromptOverhead: 1500,
  /** The output limit from which a call's worst-case cost is calculated. */
  outputLimit: 1500,
  minCacheablePrompt: 1024,
};
/** The number of minibatches (groups of `MINIBATCH_SIZE` samples) that each stage needs. */
const MINIBATCHES = { baseline: 1, oneChange: 2, finalTest: 2 };

export interface RunCosts {
  /** The mean cost of a baseline sample, counting the first sample's cache write. It is 0 with an external metric. */
  sampleUsd: number;
  /** The cost of one call to the editor. */
  editorCallUsd: number;
  /** A call starts only if the budget covers its worst-case cost, so this much stays unspent. */
  worstCaseCallUsd: number;
}

const estimateTokens = (text: string): number => byteLength(text) / BYTES_PER_TOKEN;

function priceOf(model: Model, tokens: Partial<TokenCounts>): number {
  return costOf(model, { ...NO_USAGE, ...tokens });
}

function assumedReplyTokens(model: Model): number {
  return ASSUMED_TOKENS.output + (capabilitiesOf(model).thinking ? ASSUMED_TOKENS.thinking : 0);
}

/** Estimates a run's costs from the lengths of the texts and the models' prices, without calling a model. */
export function estimateCosts(env: Env, content: string, evals: EvalSuite, roles: ModelRoles): RunCosts {
  // An agent has no price list, so its cost is unknown until the first sample.
  if (roles.write === AGENT_MODEL) return { sampleUsd: 0, editorCallUsd: 0, worstCaseCallUsd: 0 };
  const worstCaseUsd = (model: string, prompt: string): number =>
    prepareCall(env, { purpose: "estimate", model, user: prompt, maxTokens: ASSUMED_TOKENS.outputLimit }).worstCaseUsd;
  const editor = findModel(env, roles.analyse);
  const editorCallUsd = priceOf(editor, {
    cache_write_tokens: estimateTokens(content),
    input_tokens: ASSUMED_TOKENS.editorPromptOverhead,
    output_tokens: assumedReplyTokens(editor),
  });
  // The spaces stand in for the rest of the editor's prompt.
  const editorWorstCaseUsd = worstCaseUsd(
    roles.analyse,
    content + " ".repeat(ASSUMED_TOKENS.editorPromptOverhead * BYTES_PER_TOKEN),
  );
  if (evals.cases.length === 0) return { sampleUsd: 0, editorCallUsd, worstCaseCallUsd: editorWorstCaseUsd };

  const skillModel = findModel(env, roles.write);
  const prompts = evals.cases
    .slice(0, MINIBATCH_SIZE)
    .map((testCase) => buildSystemPrompt(content, testCase, evals.files));
  const sharedPrefixTokens = capabilitiesOf(skillModel).promptCaching
    ? estimateTokens(commonLinePrefix(prompts.map((text) => `${text}\n`)))
    : 0;
  const cachedTokens = sharedPrefixTokens < ASSUMED_TOKENS.minCacheablePrompt ? 0 : sharedPrefixTokens;
  const caseInputTokens = mean(evals.cases.map((testCase) => estimateTokens(testCase.input)));
  const skillCallUsd = priceOf(skillModel, {
    cache_write_tokens: cachedTokens / MINIBATCH_SIZE,
    cache_read_tokens: cachedTokens - cachedTokens / MINIBATCH_SIZE,
    input_tokens: mean(prompts.map(estimateTokens)) - cachedTokens + caseInputTokens,
    output_tokens: assumedReplyTokens(skillModel),
  });

  const countJudgedChecks = (testCase: Case): number => checksFor(evals.checklist, testCase).filter(isJudged).length;
  const judgedChecksPerSample = mean(evals.cases.map(countJudgedChecks));
  const judgeTokens = {
    input_tokens: ASSUMED_TOKENS.judgeInstructions + caseInputTokens + ASSUMED_TOKENS.output,
    output_tokens: judgedChecksPerSample * ASSUMED_TOKENS.judgeOutputPerCheck,
  };
  return {
    sampleUsd: skillCallUsd + (judgedChecksPerSample > 0 ? priceOf(findModel(env, roles.judge), judgeTokens) : 0),
    editorCallUsd,
    worstCaseCallUsd: Math.max(editorWorstCaseUsd, worstCaseUsd(roles.write, `${prompts[0]}${evals.cases[0]?.input}`)),
  };
}

/**
 * Estimates the mean cost of a baseline sample from the first one. Later samples read the prompt cache that the first
 * sample wrote. `usages` holds the first sample's model calls: the one that ran the skill, then the judge's, if any.
 */
export function estimateSampleUsdFromFirst(env: Env, model: string, usages: Usage[]): number {
  const paidUsd = sum(usages.map(({ cost_usd }) => cost_usd));
  if (model === AGENT_MODEL) return paidUsd;
  const skillModel = findModel(env, model);
  const cacheWriteTokens = usages[0]?.cache_write_tokens ?? 0;
  const cacheSavingUsd =
    priceOf(skillModel, { cache_write_tokens: cacheWriteTokens }) -
    priceOf(skillModel, { cache_read_tokens: cacheWriteTokens });
  return paidUsd - cacheSavingUsd * (1 - 1 / MINIBATCH_SIZE);
}

export function minimumBudgetUsd({ sampleUsd, editorCallUsd, worstCaseCallUsd }: RunCosts, isDryRun: boolean): number {
  const minibatches = MINIBATCHES.baseline + MINIBATCHES.oneChange + (isDryRun ? 0 : MINIBATCHES.finalTest);
  return roundUpToCent(minibatches * MINIBATCH_SIZE * sampleUsd + editorCallUsd + worstCaseCallUsd);
}

/** The budget that a resumed run needs beyond what it has spent. The baseline is not measured again. */
export function minimumToContinueUsd(costs: RunCosts, isDryRun: boolean): number {
  return minimumBudgetUsd(costs, isDryRun) - MINIBATCHES.baseline * MINIBATCH_SIZE * costs.sampleUsd;
}

export function describeShortfall(budgetUsd: number, neededUsd: number): string {
  // Rounding to the nearest cent could show the two amounts as equal.
  const displayedUsd = budgetUsd < 0.1 ? budgetUsd : Math.floor(budgetUsd * 100 + CENT_TOLERANCE) / 100;
  return `The budget of ${formatUsd(displayedUsd)} is too small to test a change to this skill. It needs at least ${formatUsd(neededUsd)}.`;
}
