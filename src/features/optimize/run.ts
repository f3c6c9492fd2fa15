import { isJudged } from "../../evals/checklist.ts";
import { type Evals, loadEvals } from "../../evals/store.ts";
import { timestamp } from "../../lib/time.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { recentLearnings } from "../../skills/learnings.ts";
import { listRules } from "../../skills/rules.ts";
import type { Sample } from "./checklist/sample.ts";
import { ChecklistScorer } from "./checklist/scorer.ts";
import { RunLog } from "./log/write.ts";
import { MetricScorer } from "./metric/scorer.ts";
import { DEFAULT_BUDGET_USD, limitsOf } from "./options.ts";
import type { OptimizeResult } from "./result.ts";
import { withRuleGuards } from "./rule-guards.ts";
import { Editor } from "./search/editor.ts";
import { Ledger } from "./search/ledger.ts";
import { offLimitsOf } from "./search/refusals.ts";
import type { Purse } from "./search/scorer.ts";
import type { Search } from "./search/search.ts";
import { checkPreconditions, evalsFor, readSubject, type Subject } from "./setup.ts";
import type { OptimizeInput } from "./start.ts";

/** Everything that one run works with. */
export interface Run extends Search, Pick<OptimizeResult, "needs" | "warnings"> {
  subject: Subject;
  /** The texts of the cases, which a change must not copy. */
  inputs: string[];
  samples: Sample[];
  purse: Purse;
  log: RunLog;
}

/** Reads the skill, its checks and its cases once. Nothing that happens to them later reaches the run. */
export async function openRun(job: Job, input: OptimizeInput): Promise<Run> {
  const skill = job.skill as string;
  const { subject, learnings, startedAt, budgetUsd } = await job.step("subject", async () => ({
    subject: await readSubject(job, skill, input),
    learnings: await recentLearnings(job, skill),
    startedAt: timestamp(),
    budgetUsd: job.budgetUsd ?? DEFAULT_BUDGET_USD,
  }));
  // Checked inside the step too, so that a resume reads what a person has mended.
  const evals = await job.step("evals", async () => {
    const found = evalsFor(input, await loadEvals(job.db, skill));
    const checked = { ...found, ...checkPreconditions(subject, found, input) };
    return input.metric
      ? checked
      : { ...checked, checklist: withRuleGuards(found.checklist, await listRules(job, skill)) };
  });

  const inputs = evals.cases.flatMap((testCase) => [testCase.input, ...Object.values(testCase.variables ?? {})]);
  const ledger = new Ledger(subject.content, offLimitsOf(inputs, questionsOf(evals)));
  const shared = { job, ledger, limits: limitsOf(input), purse: { budgetUsd } };
  const scorer = input.metric
    ? new MetricScorer({ ...shared, options: input.metric })
    : new ChecklistScorer({ ...shared, evals, models: subject.models, seed: String(input.seed ?? job.id) });
  const background = { [input.metric ? "goal" : "checklist"]: scorer.goal, learnings: learnings.join("\n") };
  return {
    ...shared,
    subject,
    inputs,
    scorer,
    samples: scorer instanceof ChecklistScorer ? scorer.sampler.samples : [],
    editor: new Editor(job, ledger, subject.models.mutate, background),
    log: new RunLog(job, startedAt),
    needs: evals.needs,
    warnings: evals.warnings,
  };
}

/** A mechanical check is left out: a skill must be free to name the phrase that it demands. */
function questionsOf({ checklist, cases }: Evals): string[] {
  const judged = (checklist?.items ?? []).filter(isJudged).map(({ question = "" }) => question);
  return [...judged, ...cases.flatMap(({ expectations = [] }) => expectations)];
}
