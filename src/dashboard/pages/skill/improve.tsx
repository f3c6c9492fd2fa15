// A skill's Improve tab: the forms that start an analysis or an optimiser run, each with an estimate of its cost.
// The estimates are rough, and are only for display. Budgets and monthly caps do not use them.

import type { Child, FC, PropsWithChildren } from "hono/jsx";
import { agreementOptions, startAgreementMeasurement } from "../../../evals/agreement.ts";
import { findUnmetDependencies, needsAgent } from "../../../evals/dependencies.ts";
import { loadEvalSuite } from "../../../evals/store.ts";
import { MIN_DRAFTS_FOR_ANALYSIS } from "../../../features/learn/analysis.ts";
import { maxAnalysisCostUsd } from "../../../features/learn/analyst/calls.ts";
import { estimateEvidenceCounts } from "../../../features/learn/evidence.ts";
import { learnOptions, startAnalysis } from "../../../features/learn/start.ts";
import { ASSUMED_TOKENS as ASSUMED_OPTIMIZER_TOKENS, BYTES_PER_TOKEN } from "../../../features/optimize/costs.ts";
import { startOptimize } from "../../../features/optimize/optimize.ts";
import { DEFAULT_BUDGET_USD, optimizeOptions, resolveLimits } from "../../../features/optimize/options.ts";
import { preflight } from "../../../features/optimize/preflight.ts";
import { Problem } from "../../../lib/errors.ts";
import { pluralize } from "../../../lib/text/strings.ts";
import { listJobs } from "../../../platform/jobs/jobs.ts";
import { findModel, type Model, modelsFor } from "../../../platform/llm/catalog.ts";
import { costOf, formatUsd } from "../../../platform/llm/cost.ts";
import { hasModel } from "../../../platform/llm/gateway.ts";
import { ModelError } from "../../../platform/llm/request.ts";
import { readSettings, type SkillSettings } from "../../../skills/settings.ts";
import { Card } from "../../components/blocks.tsx";
import { Checkbox, FieldRow, Form, Input } from "../../components/forms.tsx";
import { JobRow, NextPageLink, Rows } from "../../components/lists.tsx";
import { Warnings } from "../../components/status.tsx";
import { nonceField, parseInput, submissionId } from "../../form-input.ts";
import { approximateUsd } from "../../format.ts";
import { withOutcomes } from "../../job-outcomes.ts";
import { type PageRequest, paths } from "../../page.ts";
import { type SkillPageRequest, skillPage } from "./tabs.tsx";

const ASSUMED_ANALYSIS_TOKENS = { inputPerDraft: 600, outputPerDraft: 200 };

function uncachedCostUsd(model: Model, input_tokens: number, output_tokens: number): number {
  return costOf(model, { input_tokens, output_tokens, cache_read_tokens: 0, cache_write_tokens: 0 });
}

function estimateAnalysisUsd(model: Model, draftCount: number): number {
  return Math.min(
    draftCount * uncachedCostUsd(model, ASSUMED_ANALYSIS_TOKENS.inputPerDraft, ASSUMED_ANALYSIS_TOKENS.outputPerDraft),
    maxAnalysisCostUsd(model),
  );
}

/** An estimated cost. The children explain how it was calculated. */
const Estimate: FC<PropsWithChildren<{ cost: string }>> = ({ cost, children }) => (
  <div class="estimate">
    <strong>{cost}</strong>
    <p class="hint">{children}</p>
  </div>
);

/** Renders the estimate, or an explanation if the model has no known price. */
function estimateOrUnknown(renderEstimate: () => Child): Child {
  try {
    return renderEstimate();
  } catch (error) {
    if (error instanceof ModelError) return <Estimate cost="The cost is unknown">{error.message}</Estimate>;
    throw error;
  }
}

/** A sentence with the actual costs of the skill's latest jobs of this kind. */
async function describeRecentCosts({ services, name }: PageRequest, kind: string): Promise<string> {
  const { items } = await listJobs(services, { skill: name, kind, limit: 10 });
  const costs = items
    .flatMap(({ status, cost_usd }) => (status === "done" && cost_usd > 0 ? formatUsd(cost_usd) : []))
    .slice(0, 3);
  return costs.length > 0 ? `Actual cost of recent jobs: ${costs.join(", ")}.` : "";
}

async function learnCard(request: PageRequest, settings: SkillSettings): Promise<Child> {
  const { services, name } = request;
  const [{ finals: finalCount, withoutFinal: feedbackOnlyCount, hasNew: hasNewEvidence }, recentCosts] =
    await Promise.all([
      estimateEvidenceCounts(services, name, settings.window_days),
      describeRecentCosts(request, "learn"),
    ]);
  const model = modelsFor(services.env, settings.models).analyse;
  const draftCount = finalCount + feedbackOnlyCount;
  const draftsDescription =
    feedbackOnlyCount > 0
      ? `${pluralize(draftCount, "draft")} with a final or feedback`
      : pluralize(finalCount, "final");
  const tooFewDraftsMessage =
    draftCount < MIN_DRAFTS_FOR_ANALYSIS &&
    `Learning needs ${MIN_DRAFTS_FOR_ANALYSIS} drafts with a final or feedback, and this skill has ${draftCount}.`;
  const renderEstimate = (): Child =>
    hasModel(services.env) && settings.model_analysis ? (
      <Estimate cost={`About ${approximateUsd(estimateAnalysisUsd(findModel(services.env, model), draftCount))}`}>
        A rough estimate for {draftsDescription} at the prices of {model}, assuming{" "}
        {ASSUMED_ANALYSIS_TOKENS.inputPerDraft} input and {ASSUMED_ANALYSIS_TOKENS.outputPerDraft} output tokens for
        each. The cost never exceeds the spending limit for one analysis. {recentCosts}
      </Estimate>
    ) : (
      <Estimate cost="Free">
        {settings.model_analysis ? "No model key is set" : "Model analysis is off for this skill"}, so Whetstone looks
        for habits in {draftsDescription} without a model.
      </Estimate>
    );
  return (
    <Card
      title="Learn from edits"
      hint="Turns recurring edits into rules. Safe rules go live, and risky ones wait for your review. Learning also runs every Sunday."
    >
      <Form intent="learn" submitLabel="Learn now" kind="primary" disabledReason={tooFewDraftsMessage}>
        {!tooFewDraftsMessage && estimateOrUnknown(renderEstimate)}
        <Checkbox name="dry_run" label="Dry run" hint="Shows what it finds, and changes nothing." />
        {!hasNewEvidence && draftCount > 0 && (
          <Checkbox
            name="force"
            label="Analyse the same finals again"
            hint="No new finals have arrived since the last analysis."
            checked
          />
        )}
      </Form>
    </Card>
  );
}

/** The estimated cost of an optimiser run with the default options, and the warnings that it would start with. */
async function optimizeEstimate({ services, name }: SkillPageRequest, recentCosts: string): Promise<Child> {
  try {
    const { report, snapshot } = await preflight(services, name, {});
    return (
      <>
        <Warnings messages={report.warnings} />
        <Estimate cost={`Up to the budget, at about ${approximateUsd(report.sample_usd)} per output`}>
          The run needs at least {formatUsd(report.minimum_budget_usd)}, and usually uses most of its budget. The
          estimate assumes {BYTES_PER_TOKEN} bytes per token and {ASSUMED_OPTIMIZER_TOKENS.output} tokens per output, at
          the prices of {snapshot.models.execute} and {snapshot.models.judge}. The budget also pays for the model that
          suggests changes. {formatUsd(report.monthly_left_usd)} is left of the monthly cap. {recentCosts}
        </Estimate>
      </>
    );
  } catch (error) {
    if (error instanceof Problem) return <Estimate cost="The cost is unknown">{error.message}</Estimate>;
    throw error;
  }
}

function needsTools(content = ""): boolean {
  return needsAgent(findUnmetDependencies(content, []));
}

async function optimizeCard(request: SkillPageRequest): Promise<Child> {
  const { services, name, live } = request;
  const [evalSuite, recentCosts] = await Promise.all([
    loadEvalSuite(services.db, name),
    describeRecentCosts(request, "optimize"),
  ]);
  const canOptimize =
    live &&
    evalSuite.cases.length > 0 &&
    (evalSuite.checklist || evalSuite.cases.some((testCase) => testCase.expectations ?? testCase.checks));
  const { rounds, target_score } = resolveLimits({});
  const judgeAgreementDefaults = agreementOptions.parse({});
  return (
    <Card
      title="Optimise against the checklist"
      aside={<a href="/schedule">Schedule</a>}
      hint="Tests changes on the cases, keeps the changes that improve the score by more than random variation, and proposes the result for your review."
    >
      <Form
        intent="optimize"
        submitLabel="Start the run"
        hiddenFields={nonceField()}
        kind="primary"
        needsModel
        disabledReason={
          !canOptimize && (
            <>
              Add <a href={paths.skillTab(name, "checks")}>a checklist and cases</a> first.
            </>
          )
        }
      >
        {canOptimize && hasModel(services.env) && (await optimizeEstimate(request, recentCosts))}
        {needsTools(live?.content) && (
          <Checkbox
            name="as_text"
            label="Optimise it as plain text anyway"
            hint="This skill needs tools. To optimise it with its tools, run whetstone optimize --agent instead."
          />
        )}
        <FieldRow>
          <Input name="budget_usd" label="Budget in dollars" type="number" value={DEFAULT_BUDGET_USD} required />
          <Input name="rounds" label="Maximum rounds" type="number" value={rounds} />
          <Input name="target_score" label="Target score (0 to 1)" type="number" value={target_score} />
        </FieldRow>
        <Checkbox name="dry_run" label="Dry run" hint="Runs one round and estimates the cost of a full run from it." />
      </Form>
      {/* An agreement job measures how often the checklist's scores agree with people's preferences. */}
      {evalSuite.checklist && (
        <Form
          intent="agreement"
          submitLabel="Check the judge"
          collapsedLabel="Does the judge agree with your team?"
          needsModel
        >
          <p class="hint">
            Scores up to {judgeAgreementDefaults.count} drafts and their finals, for at most{" "}
            {formatUsd(judgeAgreementDefaults.budget_usd)}.
          </p>
        </Form>
      )}
    </Card>
  );
}

export const improvePage = skillPage({
  tab: "improve",
  async view(request) {
    const { services, name, pagination } = request;
    const settings = await readSettings(services, name);
    const [learn, optimize, jobs] = await Promise.all([
      learnCard(request, settings),
      optimizeCard(request),
      listJobs(services, { ...pagination, skill: name }).then((page) => withOutcomes(services, page)),
    ]);
    return (
      <>
        <div class="halves">
          {learn}
          {optimize}
        </div>
        {jobs.items.length > 0 && (
          <Card title="Earlier jobs" aside={<a href={paths.jobs({ skill: name })}>Filter them</a>}>
            <Rows>
              {jobs.items.map((job) => (
                <JobRow job={job} hideSkill />
              ))}
            </Rows>
            <NextPageLink cursor={jobs.next_cursor} />
          </Card>
        )}
      </>
    );
  },
  actions: {
    async learn({ services, name }, form) {
      const options = parseInput(learnOptions, { dry_run: form.has("dry_run"), force: form.has("force") });
      return { redirect: paths.job((await startAnalysis(services, name, options)).id) };
    },
    async optimize({ services, name, live }, form) {
      if (needsTools(live?.content) && !form.has("as_text")) {
        throw new Problem(
          "invalid_input",
          "This skill needs tools, and a run that starts from the dashboard has none. Run whetstone optimize with --agent, or tick the box to optimise it as plain text.",
        );
      }
      const numberEntries = ["budget_usd", "rounds", "target_score"].map((field) => [field, form.number(field)]);
      const options = parseInput(optimizeOptions, {
        ...Object.fromEntries(numberEntries),
        dry_run: form.has("dry_run"),
      });
      const id = await submissionId("job", form);
      return { redirect: paths.job((await startOptimize(services, name, options, { id })).id) };
    },
    agreement: async ({ services, name }) => ({
      redirect: paths.job((await startAgreementMeasurement(services, name, parseInput(agreementOptions, {}))).id),
    }),
  },
});
