// Takes an optimiser run's samples: runs a text of the skill on a case, and scores the output against the checklist.

import { type AgentDelegate, runLimitFailure } from "../../../evals/agent.ts";
import type { Case } from "../../../evals/cases.ts";
import { checksFor, scoreOf } from "../../../evals/checklist.ts";
import { type Execution, transcriptOf } from "../../../evals/execution.ts";
import { judgeExecution } from "../../../evals/judge.ts";
import { buildSystemPrompt } from "../../../evals/runnable.ts";
import type { EvalSuite } from "../../../evals/store.ts";
import { mean, sum } from "../../../lib/stats/summary.ts";
import { commonLinePrefix } from "../../../lib/text/prompt.ts";
import { MAX_REPLY_TOKENS } from "../../../platform/config/fields.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import type { ModelRoles } from "../../../platform/llm/catalog.ts";
import { prepareCall } from "../../../platform/llm/gateway.ts";
import type { ModelRequest, ModelResult, TextBlock } from "../../../platform/llm/request.ts";
import type { SearchState } from "../search/state.ts";
import type { BudgetState } from "./budget.ts";
import type { SampleRecovery } from "./recovery.ts";
import { type Sample, type SamplePhase, wasAttempted } from "./samples.ts";

const OUTPUT_TOKEN_LIMIT = { initial: 2048, min: 1024, max: MAX_REPLY_TOKENS };
/** Models do not cache prompts much shorter than this many characters. */
const MIN_CACHEABLE_LENGTH = 2000;
const SAMPLES_IN_COST_AVERAGE = 24;
/** The cost assumed for a sample from a free model, to avoid division by zero. */
const FREE_SAMPLE_USD = 1e-9;

export interface SampleRequest {
  phase: SamplePhase;
  testCase: Case;
  content: string;
  /** The ids of the patches (revisions of changes) that were applied to the original text to produce `content`. */
  patchIds: string[];
}

/** A system prompt, split into blocks at its cache breakpoints. */
interface CachedPrompt {
  blocks: TextBlock[];
  /** The longest prefix of the prompt that stays the same when changes append lines. */
  stablePrefix: string;
}

export type SamplerJob = Pick<Job, "env" | "tryAsk" | "all">;

/** The agent that runs the skill in place of a model. */
export interface SamplerAgent {
  delegate: AgentDelegate;
  maxRuns?: number | null;
}

/** The budget cannot limit an agent that reports no cost, so by default such an agent is limited to this many runs. */
const DEFAULT_MAX_AGENT_RUNS = 200;

/** Takes samples in minibatches (groups of concurrent samples), and tracks what they cost. */
export class Sampler {
  readonly samples: Sample[] = [];
  #longestOutputTokens = 0;
  #raisedAgentRunLimit = 0;
  #cachedPrefixes = new Set<string>();
  #lastRequest: ModelRequest | null = null;
  /** The outputs for which the call to the judge failed, by sample number. A retry reuses them. */
  readonly #unjudgedExecutions = new Map<number, ModelResult<Execution>>();
  readonly #job: SamplerJob;
  readonly #state: SearchState;
  readonly #evalSuite: EvalSuite;
  readonly #models: ModelRoles;
  readonly #agent: SamplerAgent | undefined;
  readonly #recovery: SampleRecovery | undefined;

  constructor(
    job: SamplerJob,
    state: SearchState,
    evalSuite: EvalSuite,
    models: ModelRoles,
    recovery?: SampleRecovery,
    agent?: SamplerAgent,
  ) {
    this.#recovery = recovery;
    this.#job = job;
    this.#state = state;
    this.#evalSuite = evalSuite;
    this.#models = models;
    this.#agent = agent;
  }

  /** The mean cost of recent samples. */
  get sampleUsd(): number {
    const recent = this.samples.filter(wasAttempted).slice(-SAMPLES_IN_COST_AVERAGE);
    return Math.max(FREE_SAMPLE_USD, mean(recent.map(({ usages }) => sum(usages.map((usage) => usage.cost_usd)))) || 0);
  }

  /**
   * The worst-case cost of one call. A call starts only if the budget covers that cost, so this much of the budget can
   * never be spent.
   */
  get worstCaseCallUsd(): number {
    const request = this.#lastRequest && { ...this.#lastRequest, maxTokens: this.maxTokens };
    return request ? prepareCall(this.#job.env, request).worstCaseUsd : 0;
  }

  /** The output token limit: twice the longest output so far, so the limit grows after an output is truncated. */
  get maxTokens(): number {
    if (this.#longestOutputTokens === 0) return OUTPUT_TOKEN_LIMIT.initial;
    return Math.min(OUTPUT_TOKEN_LIMIT.max, Math.max(OUTPUT_TOKEN_LIMIT.min, 2 * this.#longestOutputTokens));
  }

  /**
   * Returns `budget` unchanged, unless the agent would reach its run limit before the money runs out. In that case the
   * `Usd` fields of the result count agent runs instead of dollars.
   */
  applyAgentRunLimit(budget: BudgetState): BudgetState {
    const runsLeft = this.#agentRunLimit - this.samples.length;
    return runsLeft < budget.remainingUsd / budget.sampleUsd
      ? { budgetUsd: this.#agentRunLimit, remainingUsd: runsLeft, sampleUsd: 1 }
      : budget;
  }

  get isFree(): boolean {
    return this.sampleUsd <= FREE_SAMPLE_USD;
  }

  /** False for a free model, and for an agent that has a run limit. */
  get isLimitedByCost(): boolean {
    return !this.isFree && this.#agentRunLimit === Number.POSITIVE_INFINITY;
  }

  /** Raises an agent's run limit enough to allow `count` more samples. */
  allowMoreAgentRuns(count: number): void {
    this.#raisedAgentRunLimit = this.samples.length + count;
  }

  get #agentRunLimit(): number {
    const agent = this.#agent;
    const limit =
      agent?.maxRuns ?? (agent && !agent.delegate.reportsCost ? DEFAULT_MAX_AGENT_RUNS : Number.POSITIVE_INFINITY);
    return Math.max(limit, this.#raisedAgentRunLimit);
  }

  async take(requests: SampleRequest[]): Promise<Sample[]> {
    const firstNumber = this.samples.length + 1;
    const prompts = this.#buildCachedPrompts(requests);
    // A prompt cache entry is readable only after a response has started. So the calls that write a new entry are made
    // first, and the other calls wait for them. The run's first sample also goes first, and the length of its output
    // sets the token limit for the others.
    const plannedSamples = requests.map((request, index) => {
      const { blocks, stablePrefix } = prompts[index] as CachedPrompt;
      const needsCacheWrite = stablePrefix.length >= MIN_CACHEABLE_LENGTH && !this.#cachedPrefixes.has(stablePrefix);
      this.#cachedPrefixes.add(stablePrefix);
      return {
        goesFirst: needsCacheWrite || firstNumber + index === 1,
        run: () => this.#takeOne(firstNumber + index, request, blocks),
      };
    });

    const minibatch: Sample[] = [];
    for (const group of [
      plannedSamples.filter(({ goesFirst }) => goesFirst),
      plannedSamples.filter(({ goesFirst }) => !goesFirst),
    ]) {
      const samples = await this.#job.all(group.map(({ run }) => run()));
      this.#longestOutputTokens = Math.max(
        this.#longestOutputTokens,
        ...samples.map(({ usages }) => usages[0]?.output_tokens ?? 0),
      );
      minibatch.push(...samples);
    }
    this.samples.push(...minibatch.sort((a, b) => a.number - b.number));
    await this.#recovery?.finishMinibatch(minibatch);
    return minibatch;
  }

  /**
   * Builds each request's system prompt. It gets a cache breakpoint after the prefix that all the requests share, and
   * after each prefix that later samples are likely to share (`SearchState.cachePrefixes`).
   */
  #buildCachedPrompts(requests: SampleRequest[]): CachedPrompt[] {
    const systemPromptFor = (content: string, { testCase }: SampleRequest): string =>
      buildSystemPrompt(content, testCase, this.#evalSuite.files);
    const prompts = requests.map((request) => systemPromptFor(request.content, request));
    const memoizedPrefixes = new Map<string, string>();
    // Placeholders are filled for each case, so a prefix ends at the first line that differs between cases.
    const caseIndependentPrefixOf = (text: string): string => {
      if (!memoizedPrefixes.has(text))
        memoizedPrefixes.set(text, commonLinePrefix(requests.map((request) => systemPromptFor(text, request))));
      return memoizedPrefixes.get(text) as string;
    };
    const commonPrefix = commonLinePrefix([caseIndependentPrefixOf(this.#state.original), ...prompts]);
    return requests.map(({ patchIds }, index) => {
      const prompt = prompts[index] as string;
      const reusablePrefixes = this.#state
        .cachePrefixes(patchIds)
        .map((text) => commonLinePrefix([caseIndependentPrefixOf(text), prompt]));
      return {
        blocks: splitAtCacheBreakpoints(prompt, [commonPrefix, ...reusablePrefixes]),
        stablePrefix: reusablePrefixes[0] as string,
      };
    });
  }

  async #takeOne(number: number, request: SampleRequest, system: TextBlock[]): Promise<Sample> {
    const sample = await this.#executeAndJudge(number, request, system);
    this.#recovery?.recordIfFailed({
      sample,
      retry: (retryKeySuffix) => this.#executeAndJudge(number, request, system, retryKeySuffix),
    });
    return sample;
  }

  async #execute(
    number: number,
    { testCase, content }: SampleRequest,
    system: TextBlock[],
    retryKeySuffix: string,
  ): Promise<ModelResult<Execution>> {
    const key = `execute:${number}${retryKeySuffix}`;
    if (number > this.#agentRunLimit) return runLimitFailure(this.#agentRunLimit);
    if (this.#agent)
      return this.#agent.delegate.execute(
        key,
        { variant: "candidate", content },
        testCase,
        checksFor(this.#evalSuite.checklist, testCase),
      );
    const request = {
      purpose: "execute",
      model: this.#models.write,
      system,
      user: testCase.input,
      maxTokens: this.maxTokens,
    };
    this.#lastRequest = request;
    const reply = await this.#job.tryAsk(key, request);
    return reply.ok ? { ...reply, value: { output: reply.value } } : reply;
  }

  /** A retry has its own step keys, and reuses the earlier output if only the judge call failed. */
  async #executeAndJudge(
    number: number,
    request: SampleRequest,
    system: TextBlock[],
    retryKeySuffix = "",
  ): Promise<Sample> {
    const { phase, testCase, patchIds } = request;
    const sample = {
      number,
      phase,
      caseId: testCase.id,
      input: testCase.input,
      patchIds,
      output: null,
      results: [],
      score: null,
      failure: null,
    };
    const execution =
      this.#unjudgedExecutions.get(number) ?? (await this.#execute(number, request, system, retryKeySuffix));
    if (!execution.ok) return { ...sample, failure: execution.failure, usages: [execution.usage] };

    const output = transcriptOf(execution.value);
    const checks = checksFor(this.#evalSuite.checklist, testCase);
    const judgeOptions = { model: this.#models.judge, checks, input: testCase.input };
    const judgement = await judgeExecution(
      this.#job,
      `judge:${number}${retryKeySuffix}`,
      judgeOptions,
      execution.value,
    );
    const usages = [execution.usage, judgement.usage];
    if (!judgement.ok) {
      this.#unjudgedExecutions.set(number, execution);
      return { ...sample, output, failure: judgement.failure, usages };
    }

    const totalWeight = sum(checks.map(({ guard, weight }) => (guard ? 0 : weight)));
    const results = judgement.value.map((result, index) => {
      const { guard = false, weight = 0 } = checks[index] ?? {};
      return { ...result, guard, share: guard ? 0 : weight / totalWeight };
    });
    return { ...sample, output, results, score: scoreOf(checks, judgement.value), usages };
  }
}

/** Splits a prompt into blocks, with a cache breakpoint after each of the prefixes that the prompt starts with. */
export function splitAtCacheBreakpoints(system: string, prefixes: string[]): TextBlock[] {
  const blocks: TextBlock[] = [];
  let offset = 0;
  for (const prefix of prefixes) {
    // The model's API rejects a block that is only white space, and dropping such a block would change the prompt.
    const isValidSplit = system.slice(offset, prefix.length).trim() !== "" && /^$|\S/.test(system.slice(prefix.length));
    if (!isValidSplit || system.slice(0, prefix.length) !== prefix) continue;
    blocks.push({ text: system.slice(offset, prefix.length), cache: true });
    offset = prefix.length;
  }
  return [...blocks, { text: system.slice(offset) }];
}
