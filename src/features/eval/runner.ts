// Runs the cases of an eval, reusing the outputs and check results of earlier evals where possible. A variant is one of
// the skill texts that the eval compares, and a run is one execution of a variant on one case.

import { AGENT_MODEL, AgentDelegate, runLimitFailure } from "../../evals/agent.ts";
import type { Case } from "../../evals/cases.ts";
import { isCaseCheck } from "../../evals/check-ids.ts";
import { checksFor, needsWorkspace, scoreOf } from "../../evals/checklist.ts";
import { toAttachmentPaths } from "../../evals/dependencies.ts";
import type { Execution } from "../../evals/execution.ts";
import { judgeExecution } from "../../evals/judge.ts";
import { buildSystemPrompt } from "../../evals/runnable.ts";
import { sha256 } from "../../lib/text/hash.ts";
import { truncate } from "../../lib/text/strings.ts";
import { DEFAULT_REPLY_TOKENS } from "../../platform/config/fields.ts";
import { commit } from "../../platform/db/client.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { findEndpoint } from "../../platform/llm/catalog.ts";
import { type ModelResult, NO_USAGE } from "../../platform/llm/request.ts";
import type { EvalOptions } from "./options.ts";
import type { ScoredRun } from "./result.ts";
import { type CachedSample, findCachedSamples, type NewSample, sampleWrite } from "./samples.ts";
import type { EvalSetup, SkillText } from "./setup.ts";

/**
 * The number of runs that are started together and then saved together. It can be larger for an agent, because the
 * command line limits how many of an agent's runs execute at once.
 */
const BATCH_SIZE = { model: 12, agent: 24 };
/**
 * A budget cannot limit an agent that reports no cost, so such an agent is limited to this many runs. The limit is
 * raised if it is too low to run every case the minimum number of times.
 */
const DEFAULT_MAX_RUNS = 400;
/** A sample stores a case's input only for display, truncated to this length. */
const MAX_STORED_INPUT_LENGTH = 500;

interface CacheLookup {
  /** The cache key of the output. */
  run_key: string;
  /** The cache key of the check results. */
  judge_key: string;
  cached: CachedSample | null;
}

export class EvalRunner {
  readonly runs: ScoredRun[] = [];
  isOverBudget = false;
  /** Set once the budget is used up, or a whole batch has failed. Further runs would fail too. */
  isStopped = false;
  #agentRunCount = 0;
  readonly #job: Job;
  readonly #setup: EvalSetup;
  readonly #options: EvalOptions;
  readonly #agent: AgentDelegate | null;

  constructor(job: Job, setup: EvalSetup, options: EvalOptions) {
    this.#job = job;
    this.#setup = setup;
    this.#options = options;
    this.#agent = options.agent ? new AgentDelegate(job, options.agent) : null;
  }

  /**
   * Runs every case once. `repeat` numbers these passes over the cases, from 1. Calls `onBatch` after each batch of
   * cases, with a key that is unique to that batch.
   */
  async runCases(text: SkillText, repeat: number, onBatch: (key: string) => Promise<void>): Promise<void> {
    const job = this.#job;
    const { cases } = this.#setup;
    const batchSize = BATCH_SIZE[this.#agent ? "agent" : "model"];
    for (let start = 0; start < cases.length && !this.isStopped; start += batchSize) {
      const batch = cases.slice(start, start + batchSize);
      const stepKeyOf = (offset: number): string => `${text.variant}:${repeat}:${start + offset}`;
      const lookups = await job.step(`cache:${stepKeyOf(0)}`, () => this.#lookUpCache(text, batch, repeat));
      const samples = await job.all(
        batch.map((testCase, index) =>
          this.#runCase(stepKeyOf(index), text, testCase, repeat, lookups[index] as CacheLookup),
        ),
      );
      await job.step(`save:${stepKeyOf(0)}`, () =>
        commit(
          job.db,
          samples.map((sample) => sampleWrite(job.db, job.id, sample)),
        ),
      );
      for (const { variant, case_id, is_cached, score, results } of samples) {
        const checkResults = results.map(({ id, result, guard }) => ({ id, result, guard }));
        this.runs.push({ variant, case_id, repeat, is_cached, score, results: checkResults });
      }
      this.isStopped ||= this.isOverBudget || samples.every(({ score }) => score === null);
      await onBatch(stepKeyOf(0));
    }
  }

  /**
   * Outputs and check results have separate cache keys, so if only the checklist has changed, the outputs are reused
   * and only the judge is called again.
   */
  async #lookUpCache(text: SkillText, cases: Case[], repeat: number): Promise<CacheLookup[]> {
    const { checklist, models } = this.#setup;
    const { agent, file_digests, cache } = this.#options;
    const keys = await Promise.all(
      cases.map(async (testCase) => {
        const checks = checksFor(checklist, testCase);
        const { input, variables, files = [] } = testCase;
        const runConfig = agent
          ? [
              agent,
              text.content,
              text.folderDigest,
              variables,
              files.map((path) => [path, file_digests?.[path]]),
              checks.filter(needsWorkspace),
            ]
          : [this.#modelIdentity(models.execute), this.#systemPrompt(text, testCase)];
        return {
          run_key: await sha256(JSON.stringify([runConfig, input, testCase.id, repeat])),
          judge_key: await sha256(JSON.stringify([this.#modelIdentity(models.judge), checks])),
        };
      }),
    );
    const cachedSamples =
      cache === false
        ? []
        : await findCachedSamples(
            this.#job.db,
            keys.map(({ run_key }) => run_key),
          );
    return keys.map((key) => ({
      ...key,
      cached: cachedSamples.find(({ run_key }) => run_key === key.run_key) ?? null,
    }));
  }

  /**
   * Identifies a model in cache keys, since one name can mean different models at different URLs. The name "default"
   * means whichever model the server has loaded, so its results are never reused by another job.
   */
  #modelIdentity(name: string | null): unknown {
    if (name === null || name === AGENT_MODEL) return name;
    const { url, model } = findEndpoint(this.#job.env, name);
    return [url, model, model === "default" && this.#job.id];
  }

  async #runCase(
    key: string,
    text: SkillText,
    testCase: Case,
    repeat: number,
    lookup: CacheLookup,
  ): Promise<NewSample> {
    const { cached, run_key, judge_key } = lookup;
    const { checklist, models } = this.#setup;
    const checks = checksFor(checklist, testCase);
    const input = truncate(testCase.input, MAX_STORED_INPUT_LENGTH);
    const sample = { variant: text.variant, case_id: testCase.id, repeat, input, is_cached: false, failure: null };
    const unscoredSample = { ...sample, run_key: null, judge_key: null, score: null, results: [], execution: null };
    if (cached?.judge_key === judge_key)
      return { ...sample, ...cached, is_cached: true, score: scoreOf(checks, cached.results), cost_usd: 0 };

    const executionResult: ModelResult<Execution> = cached?.execution
      ? { ok: true, value: cached.execution, usage: NO_USAGE }
      : await this.#execute(`execute:${key}`, text, testCase);
    const execution = executionResult.ok ? executionResult.value : null;
    const judgeOptions = { model: models.judge ?? "", checks, input: testCase.input };
    const judgeResult =
      execution && (await judgeExecution(this.#agent?.job ?? this.#job, `judge:${key}`, judgeOptions, execution));
    const cost_usd = executionResult.usage.cost_usd + (judgeResult?.usage.cost_usd ?? 0);
    const executionFields = { cost_usd, ...(execution && { run_key, execution }) };
    if (!judgeResult?.ok) {
      const failure = judgeResult?.failure ?? (executionResult.ok ? null : executionResult.failure);
      this.isOverBudget ||= failure?.kind === "over_budget";
      return { ...unscoredSample, ...executionFields, failure: failure?.message ?? null };
    }
    const results = judgeResult.value.map((result, index) => {
      const { guard = false, question } = checks[index] ?? {};
      return { ...result, guard, ...(isCaseCheck(result.id) && { question }) };
    });
    return { ...unscoredSample, ...executionFields, judge_key, results, score: scoreOf(checks, results) };
  }

  /** The number of runs that the eval makes if no comparison needs extra repeats. */
  get minimumRuns(): number {
    // `baselines` are the variants that the evaluated text is compared with.
    const { cases, baselines } = this.#setup;
    return cases.length * (1 + baselines.length) * (this.#options.repeats ?? 1);
  }

  async #execute(key: string, text: SkillText, testCase: Case): Promise<ModelResult<Execution>> {
    const { checklist, models } = this.#setup;
    if (this.#agent) {
      const defaultLimit = this.#agent.reportsCost
        ? Number.POSITIVE_INFINITY
        : Math.max(DEFAULT_MAX_RUNS, this.minimumRuns);
      const limit = this.#options.max_runs ?? defaultLimit;
      if (++this.#agentRunCount > limit) return runLimitFailure(limit);
      const skill = { variant: text.variant, content: text.content, folder_digest: text.folderDigest };
      return this.#agent.execute(key, skill, testCase, checksFor(checklist, testCase));
    }
    const system = this.#systemPrompt(text, testCase);
    const reply = await this.#job.tryAsk(key, {
      purpose: "execute",
      model: models.execute,
      system: system.trim() ? [{ text: system, cache: true }] : undefined,
      user: testCase.input,
      maxTokens: DEFAULT_REPLY_TOKENS,
    });
    return reply.ok ? { ...reply, value: { output: reply.value } } : reply;
  }

  /** The `without_skill` variant gets only those of the skill's attached files that the case itself lists. */
  #systemPrompt({ variant, content, files }: SkillText, testCase: Case): string {
    const caseFiles = toAttachmentPaths(testCase.files);
    const filesToSend = variant === "without_skill" ? files.filter(({ path }) => caseFiles.includes(path)) : files;
    return buildSystemPrompt(content, testCase, filesToSend);
  }
}
