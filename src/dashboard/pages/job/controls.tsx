// The forms on a job's page: cancel the job, resume it, or extend an optimiser run's final test.

import type { FC } from "hono/jsx";
import { checkBudgetAndResume, findJobKind } from "../../../features/jobs.ts";
import { extendFinalTest, moreSamplesOptions } from "../../../features/optimize/more-samples.ts";
import { MAX_EXTENSIONS, type OptimizeResult } from "../../../features/optimize/result.ts";
import { resumeAfterPlateau, resumeOptions } from "../../../features/optimize/resume.ts";
import { cancelJob, isQueuedOrRunning, type JobView } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { Card } from "../../components/blocks.tsx";
import { FieldRow, Form, Input, Select } from "../../components/forms.tsx";
import { Notice } from "../../components/status.tsx";
import { parseInput } from "../../form-input.ts";
import type { FormAction } from "../../page.ts";

export const CancelButton: FC<{ job: JobView }> = ({ job }) =>
  isQueuedOrRunning(job) || job.status === "waiting" ? (
    <Form intent="cancel" submitLabel="Cancel" kind="danger" />
  ) : null;

/** Explains why a job stopped early, and offers to resume it. */
export const ResumeCard: FC<{ job: JobView }> = ({ job }) => {
  const { kind, status, error, budget_usd, result, dropped_at: journalDeletedAt } = job;
  const stopReason = status === "done" && (result as { stop_reason?: string } | null)?.stop_reason;
  const isAtPlateau = kind === "optimize" && stopReason === "plateau";
  const isDoneButResumable = isAtPlateau || (kind === "debate" && stopReason === "budget");
  if (status !== "failed" && status !== "cancelled" && !isDoneButResumable) return null;
  return (
    <div id="stopped" class="stack">
      {error && <Notice tone="failed">{error}</Notice>}
      <Card
        title={isAtPlateau ? "The run has stopped improving" : "Resume from where it stopped"}
        hint="Completed model calls are not repeated or charged again."
      >
        <Form
          intent={isAtPlateau ? "resumeAfterPlateau" : "resume"}
          submitLabel="Resume"
          needsModel={findJobKind(kind)?.needsModel}
          disabledReason={
            journalDeletedAt && "This job cannot be resumed, because retention or an erasure has deleted its progress."
          }
        >
          {budget_usd !== null && (
            <FieldRow>
              <Input
                name="budget_usd"
                label="Total budget in dollars, including what is already spent"
                type="number"
                value={budget_usd}
              />
              {/* A strategy tells the optimiser's editor model what kind of change to try. */}
              {isAtPlateau && (
                <Select
                  name="strategy"
                  label="Strategy"
                  options={[
                    ["new", "Try a new strategy"],
                    ["same", "Keep the same strategy"],
                  ]}
                />
              )}
            </FieldRow>
          )}
        </Form>
      </Card>
    </div>
  );
};

/** Offers to extend an optimiser run's final test with more samples, if the test was inconclusive. */
export const MoreSamplesCard: FC<{ job: JobView }> = ({ job }) => {
  const { id, kind, skill, status, result, dropped_at: journalDeletedAt } = job;
  const extensionCost =
    kind === "optimize" && status === "done" && !journalDeletedAt && (result as OptimizeResult).more_samples;
  if (!extensionCost) return null;
  // `needs_client` is set if only the CLI can take the samples, because they need a local agent or metric.
  return (
    <Card
      id="more-samples"
      title="Take more test samples"
      hint={`The final test was inconclusive. More samples of the original and the best text may give a verdict. You can take more samples up to ${MAX_EXTENSIONS} times. An extended test uses a 97.5% confidence level instead of 95%.`}
    >
      {extensionCost.needs_client ? (
        <p>
          The {extensionCost.needs_client} that this run uses is on your machine, so take the samples there:{" "}
          <code>
            whetstone optimize {skill} --resume {id} --more-samples{" "}
            {extensionCost.needs_client === "agent" ? "--agent AGENT" : "--verify COMMAND"}
          </code>
        </p>
      ) : (
        <Form intent="moreSamples" submitLabel="Take more samples" needsModel>
          {extensionCost.suggested_usd > 0 && (
            <FieldRow>
              <Input
                name="extra_usd"
                label={`Dollars to spend on the samples, at least ${formatUsd(extensionCost.min_usd)}`}
                type="number"
                value={extensionCost.suggested_usd}
              />
            </FieldRow>
          )}
        </Form>
      )}
    </Card>
  );
};

export const jobActions: Record<string, FormAction> = {
  async cancel({ services, id }) {
    await cancelJob(services, id);
    return {};
  },
  async resume({ services, id }, form) {
    await checkBudgetAndResume(services, id, parseInput(resumeOptions, { budget_usd: form.number("budget_usd") }));
    return {};
  },
  async moreSamples({ services, id }, form) {
    await extendFinalTest(services, id, parseInput(moreSamplesOptions, { extra_usd: form.number("extra_usd") }));
    return {};
  },
  async resumeAfterPlateau({ services, id }, form) {
    await resumeAfterPlateau(
      services,
      id,
      parseInput(resumeOptions, { budget_usd: form.number("budget_usd"), strategy: form.optionalText("strategy") }),
    );
    return {};
  },
};
