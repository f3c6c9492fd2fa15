import type { Child } from "hono/jsx";
import { agreementOptions } from "../../../evals/agreement.ts";
import { loadEvals } from "../../../evals/store.ts";
import { DEFAULT_BUDGET_USD, limitsOf } from "../../../features/optimize/options.ts";
import { findModel, modelsFor } from "../../../platform/llm/catalog.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import type { SkillSettings } from "../../../skills/settings.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import { Card } from "../../components/blocks.tsx";
import { Check, Input, SideBySide } from "../../components/fields.tsx";
import { Form } from "../../components/form.tsx";
import { ASSUMED_TOKENS, BYTES_A_TOKEN, outputUsd } from "../../estimates.ts";
import { roughUsd } from "../../format.ts";
import { paths } from "../../paths.ts";
import { Estimate, pastCosts, unlessUnpriced } from "./estimate.tsx";
import type { SkillVisit } from "./frame.tsx";

export async function optimizeCard(visit: SkillVisit, settings: SkillSettings): Promise<Child> {
  const { services, name, live } = visit;
  const [evals, past] = await Promise.all([loadEvals(services.db, name), pastCosts(visit, "optimize")]);
  const isReady = live && evals.cases.length > 0 && (evals.checklist || evals.cases.some((one) => one.expectations));
  const { rounds, target_score } = limitsOf({});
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
