// The report of an optimiser run: its verdict, a chart of its search, its final test and its rounds.

import type { Child } from "hono/jsx";
import { listCurrentRounds } from "../../../features/optimize/current-result.ts";
import { couldNotScoreChanges } from "../../../features/optimize/outcome.ts";
import { type OptimizeResult, RUN_STOP_REASONS } from "../../../features/optimize/result.ts";
import { tCriticalValue } from "../../../lib/stats/hypothesis-tests.ts";
import { sumOfSquaredDeviations } from "../../../lib/stats/summary.ts";
import { pluralize } from "../../../lib/text/strings.ts";
import type { Services } from "../../../platform/config/env.ts";
import type { JobView } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { RunChart } from "../../charts/run.tsx";
import { Card, EmptyState, Stat, Stats } from "../../components/blocks.tsx";
import { Badge, Notice, statusTone, Warnings } from "../../components/status.tsx";
import { paths } from "../../page.ts";
import { loadBaselineScores } from "../../queries.ts";
import { finalTestCard, loadScoreFormat } from "./final-test.tsx";
import { DeletedOutputsNotice } from "./outputs.tsx";
import { RoundsSection } from "./rounds.tsx";

/** Half the width of the 95% confidence interval for the mean (Student's t). */
function marginOfError(scores: number[]): number | null {
  return scores.length < 2
    ? null
    : tCriticalValue(scores.length - 1) *
        Math.sqrt(sumOfSquaredDeviations(scores) / (scores.length - 1) / scores.length);
}

export async function runReport(result: OptimizeResult, job: JobView, services: Services): Promise<Child> {
  const { stop_reason, test, proposal, estimate } = result;
  const [allRounds, baselineScores, format, testCard] = await Promise.all([
    listCurrentRounds(services, job),
    loadBaselineScores(services, job.id),
    loadScoreFormat(services, job.id),
    test && finalTestCard(services, job, test, { showCaseScores: true }),
  ]);
  const [baseline, ...rounds] = allRounds;
  const { before, after } = test ?? { before: result.baseline_score, after: result.final_score };
  // A run that could not score any change is shown as "unscored". "No gain" would imply that changes were measured.
  const hasNoScoredRound = stop_reason !== "target_reached" && rounds.every(({ score_after }) => score_after === null);
  const isCancelledOrFailed = stop_reason === "cancelled" || stop_reason === "failed";
  const verdict =
    hasNoScoredRound || couldNotScoreChanges(result) ? "unscored" : isCancelledOrFailed ? "unproven" : result.verdict;
  const margin = marginOfError(baselineScores);
  const marginNote =
    margin === null
      ? "The chart shows no margin of error, because the baseline is a single measurement."
      : `The band around the line shows the baseline's 95% margin of error, ±${format.change(margin).replace("+", "")}, from ${pluralize(baselineScores.length, "output")}. The optimiser takes more samples before it keeps or discards a change.`;
  return (
    <>
      {job.status === "waiting" && (
        <Notice tone="waiting">
          {"agent" in Object(job.waiting_for)
            ? "The run is waiting for the command line to run its agent."
            : "The run is waiting for your metric command to score the text that is being tested."}
        </Notice>
      )}
      {stop_reason && (
        <Notice tone={result.dry_run ? "plain" : statusTone(verdict)}>
          {result.summary}{" "}
          {proposal && (
            <>
              <a href={paths.proposal(proposal.id)}>See the proposal</a> <Badge status={proposal.status} />
            </>
          )}
          {/* If the estimate has a cost range, the summary already states the cost. */}
          {estimate && !estimate.cost_range_usd && `A full run should cost about ${formatUsd(estimate.cost_usd)}.`}
        </Notice>
      )}
      <Warnings messages={result.warnings} />
      <DeletedOutputsNotice job={job} />
      <Stats>
        <Stat
          label={test ? "Score in the final test" : "Score in the search"}
          value={before === null ? <Badge status="unscored" /> : `${format.score(before)} → ${format.score(after)}`}
        >
          from version {result.base_version}
        </Stat>
        <Stat label="Verdict" value={<Badge status={stop_reason && !result.dry_run ? verdict : "unproven"} />}>
          {stop_reason ? `Stopped because ${RUN_STOP_REASONS[stop_reason]}.` : "The final test has not finished."}
          {isCancelledOrFailed && !test && " The final test was not completed."}
        </Stat>
        <Stat
          label="Changes kept"
          value={
            <>
              {result.kept} <small>of {result.total_rounds}</small>
            </>
          }
        />
        <Stat
          label="Cost"
          value={
            <>
              {formatUsd(job.cost_usd)} <small>of {formatUsd(job.budget_usd ?? 0)}</small>
            </>
          }
        >
          <meter value={job.cost_usd} max={job.budget_usd ?? 0} aria-label="Share of the budget spent" />
        </Stat>
      </Stats>
      {!format.isMetric && baseline && (
        <div class="buttons">
          <a class="button" href={paths.grid(job.id)}>
            Cases by checks
          </a>
          <a class="button" href={paths.outputs(job.id)}>
            All outputs
          </a>
        </div>
      )}
      <Card
        id="chart"
        title="Best so far"
        hint="The line shows the latest score of the best text. Each marker is one change. The markers are ordered by when each change was kept or discarded."
      >
        {baseline?.score_after == null ? (
          <EmptyState title="No baseline">
            {stop_reason
              ? "The run stopped before it could measure the skill."
              : "The run starts by measuring the unchanged skill."}
          </EmptyState>
        ) : (
          <>
            <RunChart
              baseline={baseline.score_after}
              rounds={rounds}
              margin={margin ?? 0}
              format={format.score}
              isZeroToOne={!format.isMetric}
            />
            <p class="hint">
              {marginNote} The chart's scores are estimates and have selection bias, so rely on the final test.
            </p>
          </>
        )}
      </Card>
      {testCard}
      <RoundsSection {...{ baseline, rounds, format }} />
    </>
  );
}
