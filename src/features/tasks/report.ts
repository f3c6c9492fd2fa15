// The last stage of a task: check the result against the seed's criteria, and build the report.

import { z } from "zod";
import { type Check, type CheckResult, isJudged, scoreOf } from "../../evals/checklist.ts";
import { type JudgeInput, judgeOutput } from "../../evals/judge.ts";
import { checkMechanically, questionOf } from "../../evals/mechanical.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { retryableStep } from "../../platform/jobs/job.ts";
import { ModelError, unwrap } from "../../platform/llm/request.ts";
import type { ExecutionResult } from "./execute.ts";
import { executionResultSchema } from "./execute.ts";
import { distinctNonBlank, type LocalizedTexts } from "./messages.ts";
import type { StoredSeed } from "./seed.ts";

/**
 * Calls each judge once, unless every check is mechanical. If a judge's call fails, its entry is null and `failure`
 * has the error.
 */
export async function runJudges(
  job: Job,
  models: string[],
  judgeInput: Omit<JudgeInput, "model">,
): Promise<{ judgeResults: JudgeResults; failure?: ModelError }> {
  const judgedChecks = judgeInput.checks.filter(isJudged);
  if (judgedChecks.length === 0) return { judgeResults: [] };
  const results = await job.all(
    models.map((model, index) => {
      // Rotate the checks for each judge, so that the judges do not share the same position bias.
      const offset = index % judgedChecks.length;
      const checks = [...judgedChecks.slice(offset), ...judgedChecks.slice(0, offset)];
      return retryableStep(job, `judge:${index}`, async (key) =>
        unwrap(await judgeOutput(job, key, { ...judgeInput, model, checks })),
      ).catch((error: unknown) => {
        if (error instanceof ModelError) return error;
        throw error;
      });
    }),
  );
  return {
    judgeResults: results.map((result) => (result instanceof ModelError ? null : result)),
    failure: results.find((result) => result instanceof ModelError),
  };
}

const criterionVerdictSchema = z.object({
  id: z.string(),
  question: z.string(),
  checked_by: z.enum(["code", "model"]),
  result: z.enum(["PASS", "FAIL"]).nullable().describe("Null while the judges have not decided it."),
  reason: z.string().nullable(),
  votes: z.object({ pass: z.int(), fail: z.int(), missing: z.int() }).optional(),
});
export type CriterionVerdict = z.infer<typeof criterionVerdictSchema>;

/** Each judge's results, or null for a judge that has not answered. */
export type JudgeResults = (CheckResult[] | null)[];

/** Majority vote, in which a tie fails. The result is null while the missing votes could still change it. */
function majorityVote(id: string, judgeResults: JudgeResults): Pick<CriterionVerdict, "result" | "reason" | "votes"> {
  const castVotes = judgeResults.flatMap((results) => results?.find((vote) => vote.id === id) ?? []);
  const pass = castVotes.filter(({ result }) => result === "PASS").length;
  const missing = judgeResults.length - castVotes.length;
  const half = judgeResults.length / 2;
  const result = pass > half ? "PASS" : pass + missing <= half ? "FAIL" : null;
  const reason = castVotes.find((vote) => vote.result === result)?.reason ?? null;
  return { result, reason, votes: { pass, fail: castVotes.length - pass, missing } };
}

export function criterionVerdicts(checks: Check[], output: string, judgeResults: JudgeResults): CriterionVerdict[] {
  return checks.map((check) => {
    const { id, question } = check;
    if (isJudged(check)) return { id, question, checked_by: "model", ...majorityVote(id, judgeResults) };
    const { result, reason } = checkMechanically(check, output);
    // The question that the model wrote may not describe the check exactly. So if the check passes, the reason given is
    // a question built from the check's own constraints, such as its word limit.
    const passReason = `${questionOf({ ...check, question: undefined })} Yes.`;
    return { id, question, checked_by: "code", result, reason: result === "PASS" ? passReason : reason };
  });
}

export const taskReportSchema = executionResultSchema
  .extend({
    /** `met`: every criterion passed. `short`: at least one failed. `conversation`: the request asked for no work. */
    verdict: z.enum(["met", "short", "unscored", "conversation"]),
    score: z.number().nullable().describe("The weighted share of criteria met. Null until every criterion is decided."),
    summary: z.string().nullable(),
    criteria: z.array(criterionVerdictSchema),
    assumptions: z.array(z.string()),
    could_add: z
      .array(z.string())
      .describe("What the user could add in a follow-up, if the result fails some criteria."),
  })
  .meta({ id: "TaskReport", description: "A task's result and its evaluation." });
export type TaskReport = z.infer<typeof taskReportSchema>;

export function criteriaAsChecks({ acceptance_criteria }: StoredSeed): Check[] {
  return acceptance_criteria.map((criterion) => ({
    ...criterion,
    question: criterion.question ?? questionOf(criterion),
  }));
}

export function buildReport(
  execution: ExecutionResult,
  seed: StoredSeed,
  judgeResults: JudgeResults,
  messages: LocalizedTexts,
): TaskReport {
  const checks = criteriaAsChecks(seed);
  const criteria = criterionVerdicts(checks, execution.result, judgeResults);
  const decidedResults = criteria.flatMap(({ id, result, reason }) =>
    result ? { id, result, reason: reason ?? "" } : [],
  );
  const failedCriteria = criteria.filter(({ result }) => result === "FAIL");
  const unjudgedCount = criteria.length - decidedResults.length;
  const verdict = unjudgedCount > 0 ? "unscored" : failedCriteria.length > 0 ? "short" : "met";

  const failures = failedCriteria.map(({ question, reason }) => `${question} ${reason}`);
  const summaries = {
    unscored: messages.unscoredSummary(unjudgedCount, criteria.length),
    short: messages.someFailedSummary(failures, criteria.length),
    met: messages.allPassedSummary(criteria.length),
  };
  const advice = failedCriteria.map(
    ({ id, question }) =>
      seed.acceptance_criteria.find((criterion) => criterion.id === id)?.advice ?? messages.fallbackAdvice(question),
  );
  if (failedCriteria.length > 0 && seed.assumptions.length > 0) advice.push(messages.assumptionsAdvice);
  return {
    ...execution,
    verdict,
    score: scoreOf(checks, decidedResults),
    summary: summaries[verdict],
    criteria,
    assumptions: seed.assumptions,
    could_add: distinctNonBlank(advice),
  };
}

export function conversationReport(result: string): TaskReport {
  const execution = { result, draft_id: null, skill_version: null, warnings: [] };
  return {
    ...execution,
    verdict: "conversation",
    score: null,
    summary: null,
    criteria: [],
    assumptions: [],
    could_add: [],
  };
}
