// A debate improves an answer in rounds. In each round, models criticise the best answer so far (the leader, or A),
// write a revision (B), and merge the two (AB). A panel then compares A, B and AB blind, and picks the next leader.

import { z } from "zod";
import { askPanel, decisionSchema } from "../../evals/panel.ts";
import { seededRandom, shuffled } from "../../lib/stats/random.ts";
import { pluralize } from "../../lib/text/strings.ts";
import type { Services } from "../../platform/config/env.ts";
import { fitsInBytes, modelsField, nonEmptyTextField } from "../../platform/config/fields.ts";
import { defineJob, type Job } from "../../platform/jobs/job.ts";
import { type JobView, requireJob, startJob } from "../../platform/jobs/jobs.ts";
import { modelsFor } from "../../platform/llm/catalog.ts";
import { requireModels } from "../../platform/llm/gateway.ts";
import { ModelError } from "../../platform/llm/request.ts";
import {
  criticRequest,
  DEBATE_AXES,
  hasQuote,
  initialAnswerRequest,
  MIN_WEAKNESSES,
  revisionRequest,
  synthesisRequest,
  verifyCritiqueQuotes,
  type Weakness,
  weaknessSchema,
} from "./debate-prompts.ts";
import { axesField, judgingJobOptions, orDefault } from "./options.ts";

const WINS_TO_CONVERGE = 3;
const MAX_LEAD_CHANGES = 5;

const debateCandidateSchema = z.enum(["A", "B", "AB"]);
export type DebateCandidate = z.infer<typeof debateCandidateSchema>;
const debateStopReasonSchema = z.enum(["converged", "oscillation", "round_limit", "budget", "size_limit"]);
export type DebateStopReason = z.infer<typeof debateStopReasonSchema>;

const debateProgressSchema = z.object({
  consecutive_wins: z
    .int()
    .describe("The leading text's winning streak, including the round in which it took the lead."),
  lead_changes: z.int().describe("How many times the lead has changed since A (the leading text) last won a round."),
});
export type DebateProgress = z.infer<typeof debateProgressSchema>;

/** `winners` has one entry for each round: null where the judges had no majority. */
function debateProgress(winners: (DebateCandidate | null)[]): DebateProgress {
  let progress: DebateProgress = { consecutive_wins: 0, lead_changes: 0 };
  for (const winner of winners) {
    if (winner === null) progress = { ...progress, consecutive_wins: 0 };
    else if (winner === "A") progress = { consecutive_wins: progress.consecutive_wins + 1, lead_changes: 0 };
    else progress = { consecutive_wins: 1, lead_changes: progress.lead_changes + 1 };
  }
  return progress;
}

export function stopReason(winners: (DebateCandidate | null)[], roundLimit: number): DebateStopReason | null {
  const { consecutive_wins, lead_changes } = debateProgress(winners);
  if (consecutive_wins >= WINS_TO_CONVERGE) return "converged";
  if (lead_changes >= MAX_LEAD_CHANGES) return "oscillation";
  return winners.length >= roundLimit ? "round_limit" : null;
}

const STOP_MESSAGES: Record<DebateStopReason, string> = {
  converged: `One text won ${WINS_TO_CONVERGE} rounds in a row.`,
  oscillation: `The lead changed ${MAX_LEAD_CHANGES} times without any text winning twice in a row. The task may be ambiguous: state more precisely what a good answer must do.`,
  round_limit: "The round limit was reached before the debate converged.",
  budget: "The budget does not cover the next call. Resume the job with a higher budget to continue.",
  size_limit: "The debate's history reached the size limit for a job result.",
};

const DEFAULT_ROUNDS = 10;
/** Leaves room in D1's 2 MB row for the task and one more round of maximum-length texts. */
const MAX_RESULT_BYTES = 1000 * 1024;

export const debateOptions = z.strictObject({
  task: nonEmptyTextField(),
  rounds: orDefault(z.int().min(1).max(50), DEFAULT_ROUNDS),
  axes: axesField.nullish(),
  models: modelsField.nullish(),
  ...judgingJobOptions,
});
const debateInput = debateOptions.extend({ models: modelsField.required() });
type DebateInput = z.infer<typeof debateInput>;

/**
 * One round of a debate. `candidates` and `leader` hold text ids. An id, such as `2-AB`, names the round in which the
 * text was written, and which candidate it was in that round.
 */
const debateRoundSchema = decisionSchema(debateCandidateSchema).extend({
  round: z.int(),
  candidates: z.object({ A: z.string(), B: z.string(), AB: z.string() }),
  critique: z.array(weaknessSchema),
  leader: z.string().describe("The id of the leading text after this round, which is the next round's A."),
  note: z.string().nullable(),
});
export type DebateRound = z.infer<typeof debateRoundSchema>;

const debateResultSchema = debateProgressSchema.extend({
  stop_reason: debateStopReasonSchema.nullable().describe("Null while the debate is running."),
  message: z.string().nullable(),
  output: z.string().describe("The leading text."),
  /** The id of the leading text. */
  leader: z.string(),
  /** Every round so far, in order. */
  lineage: z.array(debateRoundSchema),
  texts: z.record(z.string(), z.string()).describe("Every text, by id."),
});
export type DebateResult = z.infer<typeof debateResultSchema>;

export const debateJob = defineJob({
  kind: "debate",
  title: "Debate",
  input: debateInput,
  result: debateResultSchema,
  needsModel: true,
  personalData: { holds: [] },
  outcome: {
    fields: ["stop_reason", "message"],
    describe: ({ stop_reason, message }) => ({ code: stop_reason ?? undefined, text: message }),
  },
  run: runDebate,
});

export async function startDebate(
  services: Services,
  options: z.infer<typeof debateOptions>,
  id?: string,
): Promise<JobView> {
  const models = modelsFor(services.env, options.models ?? {});
  requireModels(services.env, models.write, models.analyse, models.judge);
  const input: DebateInput = { ...options, models };
  return startJob(services, debateJob, { id, skill: null, input, budget_usd: options.budget_usd });
}

async function runDebate(job: Job, input: DebateInput): Promise<DebateResult> {
  if (job.resumes > 0) await clearStopReason(job);
  const writerOptions = { model: input.models.write, maxTokens: input.max_tokens };
  const texts: Record<string, string> = {
    "1-A": await job.ask("1-A", initialAnswerRequest(writerOptions, input.task)),
  };
  const rounds: DebateRound[] = [];
  const winners = (): (DebateCandidate | null)[] => rounds.map(({ winner }) => winner);
  const buildResult = (stop_reason: DebateStopReason | null): DebateResult => {
    const leader = rounds.at(-1)?.leader ?? "1-A";
    const message = stop_reason && STOP_MESSAGES[stop_reason];
    return {
      stop_reason,
      message,
      output: texts[leader] as string,
      leader,
      ...debateProgress(winners()),
      lineage: rounds,
      texts,
    };
  };

  for (;;) {
    const partialResult = buildResult(null);
    const isTooLarge = !fitsInBytes(JSON.stringify(partialResult), MAX_RESULT_BYTES);
    const reason = stopReason(winners(), input.rounds) ?? (isTooLarge ? "size_limit" : null);
    if (reason) return buildResult(reason);
    await job.report(`report:${rounds.length}`, partialResult);
    try {
      const { round, newTexts } = await runRound(job, input, partialResult);
      rounds.push(round);
      Object.assign(texts, newTexts);
    } catch (error) {
      if (!(error instanceof ModelError && error.kind === "over_budget")) throw error;
      // A resumed job retries the call that exceeded the budget and may suspend again, so the step key must differ
      // after each resume.
      return job.suspendUntilResumed(`budget:${job.resumes}`, buildResult("budget"));
    }
  }
}

/** Replaying a resumed job does not rewrite its stored partial result, so the old stop reason must be cleared here. */
function clearStopReason(job: Job): Promise<void> {
  const key = `resumed:${job.resumes}`;
  return job.step(key, async () => {
    const { result } = await requireJob(job, job.id);
    if (result) await job.report(`${key}:report`, { ...result, stop_reason: null, message: null });
  });
}

async function runRound(
  job: Job,
  { task, models, judges, axes, max_tokens }: DebateInput,
  { output: a, leader, lineage: earlierRounds }: DebateResult,
): Promise<{ round: DebateRound; newTexts: Record<string, string> }> {
  const round = earlierRounds.length + 1;
  const ids = { A: leader, B: `${round}-B`, AB: `${round}-AB` };
  const writerOptions = { model: models.write, maxTokens: max_tokens };

  const critique = await criticise(job, `${round}:critic`, models.analyse, a);
  const b = await job.ask(ids.B, revisionRequest(writerOptions, task, a, critique));
  const ab = await job.ask(
    ids.AB,
    synthesisRequest(writerOptions, task, shuffled([a, b], seededRandom(job.id + ids.AB))),
  );
  const decision = await askPanel<DebateCandidate>(job, `${round}:panel`, {
    model: models.judge,
    axes: axes ?? DEBATE_AXES,
    judges,
    rule: "majority",
    candidates: [
      { name: "A", text: a, input: task },
      { name: "B", text: b, input: task },
      { name: "AB", text: ab, input: task },
    ],
  });
  const withQuoteCount = countWithQuote(critique);
  const note =
    withQuoteCount < MIN_WEAKNESSES
      ? `After two attempts, the critic supported only ${pluralize(withQuoteCount, "weakness", "weaknesses")} with an exact quote.`
      : null;
  return {
    round: { round, candidates: ids, critique, ...decision, leader: ids[decision.winner ?? "A"], note },
    newTexts: { [ids.B]: b, [ids.AB]: ab },
  };
}

function countWithQuote(critique: Weakness[]): number {
  return critique.filter(hasQuote).length;
}

/**
 * Asks for a critique, and asks again if too few weaknesses have an exact quote. Of two critiques, it returns the one
 * with more exact quotes or, on a tie, more weaknesses.
 */
async function criticise(job: Job, key: string, model: string, leadingText: string): Promise<Weakness[]> {
  const ask = async (isRetry: boolean): Promise<Weakness[]> => {
    const { weaknesses } = await job.ask(`${key}:${isRetry ? 2 : 1}`, criticRequest(model, leadingText, isRetry));
    return verifyCritiqueQuotes(leadingText, weaknesses);
  };
  const first = await ask(false);
  if (countWithQuote(first) >= MIN_WEAKNESSES) return first;
  const second = await ask(true);
  return (countWithQuote(second) - countWithQuote(first) || second.length - first.length) > 0 ? second : first;
}
