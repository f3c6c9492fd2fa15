import type { Child } from "hono/jsx";
import { MIN_FINALS } from "../../../features/learn/analysis.ts";
import { forecastEvidence } from "../../../features/learn/evidence.ts";
import { count } from "../../../lib/text/count.ts";
import { findModel, modelsFor } from "../../../platform/llm/catalog.ts";
import { hasModel } from "../../../platform/llm/gateway.ts";
import type { SkillSettings } from "../../../skills/settings.ts";
import { Card } from "../../components/blocks.tsx";
import { Check } from "../../components/fields.tsx";
import { Form } from "../../components/form.tsx";
import { ASSUMED_TOKENS, learningUsd } from "../../estimates.ts";
import { roughUsd } from "../../format.ts";
import type { Visit } from "../../screen.ts";
import { Estimate, pastCosts, unlessUnpriced } from "./estimate.tsx";

export async function learnCard(visit: Visit, settings: SkillSettings): Promise<Child> {
  const { services, name } = visit;
  const [{ finals, withoutFinal, hasNew }, past] = await Promise.all([
    forecastEvidence(services, name, settings.window_days),
    pastCosts(visit, "learn"),
  ]);
  const model = modelsFor(services.env, settings.models).analyse;
  const drafts = finals + withoutFinal;
  const counted = withoutFinal > 0 ? `${count(drafts, "draft")} with a final or feedback` : count(finals, "final");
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
