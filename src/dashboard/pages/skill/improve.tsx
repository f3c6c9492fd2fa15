import type { Child, FC, PropsWithChildren } from "hono/jsx";
import { agreementOptions, startAgreement } from "../../../evals/agreement.ts";
import { isJudged } from "../../../evals/checklist.ts";
import { type Evals, loadEvals } from "../../../evals/store.ts";
import { MIN_FINALS } from "../../../features/learn/analysis.ts";
import { capUsdOf } from "../../../features/learn/analyst/calls.ts";
import { forecastEvidence } from "../../../features/learn/evidence.ts";
import { learnOptions, startLearn } from "../../../features/learn/start.ts";
import { DEFAULT_BUDGET_USD, optimizeOptions, resolveLimits } from "../../../features/optimize/options.ts";
import { startOptimize } from "../../../features/optimize/start.ts";
import { mean } from "../../../lib/stats/summary.ts";
import { pluralize } from "../../../lib/text/strings.ts";
import { byteLength } from "../../../platform/config/fields.ts";
import { listJobs } from "../../../platform/jobs/jobs.ts";
import { findModel, type Model, modelsFor } from "../../../platform/llm/catalog.ts";
import { costOf, formatUsd } from "../../../platform/llm/cost.ts";
import { hasModel } from "../../../platform/llm/gateway.ts";
import { ModelError } from "../../../platform/llm/request.ts";
import { readSettings, type SkillSettings } from "../../../skills/settings.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import { Card } from "../../components/blocks.tsx";
import { Check, Form, Input, SideBySide } from "../../components/forms.tsx";
import { JobRow, Older, Rows } from "../../components/lists.tsx";
import { read } from "../../form-input.ts";
import { roughUsd } from "../../format.ts";
import { paths, type Visit } from "../../page.ts";
import { type SkillVisit, skillScreen } from "./tabs.tsx";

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

/** A cost before it is spent. Its children say how it was reckoned. */
export const Estimate: FC<PropsWithChildren<{ cost: string }>> = ({ cost, children }) => (
  <div class="estimate">
    <strong>{cost}</strong>
    <p class="hint">{children}</p>
  </div>
);

/** A model without a price has no estimate, and the page says so in its place. */
export function unlessUnpriced(estimate: () => Child): Child {
  try {
    return estimate();
  } catch (error) {
    if (error instanceof ModelError) return <Estimate cost="The cost is unknown">{error.message}</Estimate>;
    throw error;
  }
}

/** What the skill's latest jobs of this kind really cost, as a sentence. */
export async function pastCosts({ services, name }: Visit, kind: string): Promise<string> {
  const { items } = await listJobs(services, { skill: name, kind, limit: 10 });
  const costs = items
    .flatMap(({ status, cost_usd }) => (status === "done" && cost_usd > 0 ? formatUsd(cost_usd) : []))
    .slice(0, 3);
  return costs.length > 0 ? `The latest really cost ${costs.join(", ")}.` : "";
}

export async function learnCard(visit: Visit, settings: SkillSettings): Promise<Child> {
  const { services, name } = visit;
  const [{ finals, withoutFinal, hasNew }, past] = await Promise.all([
    forecastEvidence(services, name, settings.window_days),
    pastCosts(visit, "learn"),
  ]);
  const model = modelsFor(services.env, settings.models).analyse;
  const drafts = finals + withoutFinal;
  const counted =
    withoutFinal > 0 ? `${pluralize(drafts, "draft")} with a final or feedback` : pluralize(finals, "final");
  const tooFew =
    drafts < MIN_FINALS &&
    `Learning needs ${MIN_FINALS} drafts with a final or feedback, and this skill has ${drafts}.`;
  const estimate = (): Child =>
    hasModel(services.env) && settings.model_analysis ? (
      <Estimate cost={`About ${roughUsd(learningUsd(findModel(services.env, model), drafts))}`}>
        A rough guess for {counted}, at {ASSUMED_TOKENS.readOfFinal} tokens read and {ASSUMED_TOKENS.writtenOfFinal}{" "}
        written for each, at the prices of {model}, and up to the cap on one analysis. {past}
      </Estimate>
    ) : (
      <Estimate cost="Free">
        {settings.model_analysis ? "No model key is set" : "Model analysis is off for this skill"}, so code alone looks
        for habits in {counted}.
      </Estimate>
    );
  return (
    <Card
      title="Learn from edits"
      hint="Turns edits that repeat into rules. Safe ones go live, and risky ones wait for you. It also runs each Sunday."
    >
      <Form intent="learn" submit="Learn now" kind="primary" blocked={tooFew}>
        {!tooFew && unlessUnpriced(estimate)}
        <Check name="dry_run" label="Dry run" hint="Shows what it finds, and changes nothing." />
        {!hasNew && drafts > 0 && (
          <Check name="force" label="Read the same finals again" hint="None has come in since the last time." checked />
        )}
      </Form>
    </Card>
  );
}

export async function optimizeCard(visit: SkillVisit, settings: SkillSettings): Promise<Child> {
  const { services, name, live } = visit;
  const [evals, past] = await Promise.all([loadEvals(services.db, name), pastCosts(visit, "optimize")]);
  const isReady = live && evals.cases.length > 0 && (evals.checklist || evals.cases.some((one) => one.expectations));
  const { rounds, target_score } = resolveLimits({});
  const agreement = agreementOptions.parse({});
  const estimate = (): Child => {
    const { write, judge } = modelsFor(services.env, settings.models);
    const usd = outputUsd(
      { write: findModel(services.env, write), judge: findModel(services.env, judge) },
      promptOf(live?.content ?? ""),
      evals,
    );
    return (
      <Estimate cost={`Up to the budget, at about ${roughUsd(usd)} for each output`}>
        Expect it to use most of the budget. The figure takes {BYTES_A_TOKEN} bytes for a token and{" "}
        {ASSUMED_TOKENS.output} tokens for an output, with no caching, at the prices of {write} and {judge}. Suggesting
        the changes comes on top, within the budget. {past}
      </Estimate>
    );
  };
  return (
    <Card
      title="Optimise against the checklist"
      hint="Tries changes on the cases, keeps those that beat the noise, and asks you about the result."
    >
      <Form
        intent="optimize"
        submit="Start the run"
        kind="primary"
        needsModel
        blocked={
          !isReady && (
            <>
              It needs <a href={paths.skillTab(name, "checks")}>a checklist and cases</a> first.
            </>
          )
        }
      >
        {isReady && unlessUnpriced(estimate)}
        <SideBySide>
          <Input name="budget_usd" label="Budget in dollars" type="number" value={DEFAULT_BUDGET_USD} required />
          <Input name="rounds" label="Most rounds" type="number" value={rounds} />
          <Input name="target_score" label="Target, from 0 to 1" type="number" value={target_score} />
        </SideBySide>
        <Check name="dry_run" label="Dry run" hint="Does one round, and forecasts the full cost from its real calls." />
      </Form>
      {evals.checklist && (
        <Form intent="agreement" submit="Check the judge" fold="Does the judge agree with your people?" needsModel>
          <p class="hint">
            Scores up to {agreement.count} drafts and their finals, for at most {formatUsd(agreement.budget_usd)}.
          </p>
        </Form>
      )}
    </Card>
  );
}

export const improve = skillScreen({
  tab: "improve",
  async view(visit) {
    const { services, name, page } = visit;
    const settings = await readSettings(services, name);
    const [learn, optimize, jobs] = await Promise.all([
      learnCard(visit, settings),
      optimizeCard(visit, settings),
      listJobs(services, { ...page, skill: name }),
    ]);
    return (
      <>
        <div class="halves">
          {learn}
          {optimize}
        </div>
        {jobs.items.length > 0 && (
          <Card title="Earlier jobs">
            <Rows>
              {jobs.items.map((job) => (
                <JobRow job={job} ofSkill />
              ))}
            </Rows>
            <Older cursor={jobs.next_cursor} />
          </Card>
        )}
      </>
    );
  },
  actions: {
    async learn({ services, name }, typed) {
      const options = read(learnOptions, { dry_run: typed.flag("dry_run"), force: typed.flag("force") });
      return { to: paths.job((await startLearn(services, name, options)).id) };
    },
    async optimize({ services, name }, typed) {
      const numbers = ["budget_usd", "rounds", "target_score"].map((field) => [field, typed.number(field)]);
      const options = read(optimizeOptions, { ...Object.fromEntries(numbers), dry_run: typed.flag("dry_run") });
      return { to: paths.job((await startOptimize(services, name, options)).id) };
    },
    agreement: async ({ services, name }) => ({
      to: paths.job((await startAgreement(services, name, read(agreementOptions, {}))).id),
    }),
  },
});
