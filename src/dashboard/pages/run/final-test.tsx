// The card for an optimiser run's final test: the gain, its confidence interval, and scores by check and by case.

import type { Child, FC } from "hono/jsx";
import { confidenceLevel, type FinalTest } from "../../../features/optimize/result.ts";
import { pluralize, truncate } from "../../../lib/text/strings.ts";
import type { Services } from "../../../platform/config/env.ts";
import type { JobView } from "../../../platform/jobs/jobs.ts";
import { IntervalChart } from "../../charts/plot.tsx";
import { Card, Table, TableRow } from "../../components/blocks.tsx";
import { Badge, Notice } from "../../components/status.tsx";
import { formatNumber, formatSigned, percent, percentagePoints } from "../../format.ts";
import { paths } from "../../page.ts";
import { loadCaseInputs, loadFinalTestScores, readJobInputField, type ScoreChange } from "../../queries.ts";

/** How a run's scores are formatted: as percentages for a checklist, and as plain numbers for an external metric. */
export interface ScoreFormat {
  isMetric: boolean;
  score(value: number | null | undefined): string;
  change(difference: number): string;
}

export async function loadScoreFormat(services: Services, jobId: string): Promise<ScoreFormat> {
  return (await readJobInputField(services, jobId, "$.metric"))
    ? { isMetric: true, score: formatNumber, change: formatSigned }
    : { isMetric: false, score: percent, change: (difference) => `${percentagePoints(difference)} pts` };
}

/** A check's display name: its id without a final "#". Runs report all expectations as one check, "expectations#". */
export function checkName(id: string): string {
  return id.replace(/#$/, "");
}

const MAX_CASES_SHOWN = 40;

const scoreDifference = ({ before, after }: ScoreChange): number | null =>
  before === null || after === null ? null : after - before;

/** Sorts an unscored row after every regression and before every unchanged row. */
const UNSCORED_SORT_KEY = -1e-9;

function sortWorstFirst(rows: ScoreChange[]): ScoreChange[] {
  return rows.toSorted((a, b) => (scoreDifference(a) ?? UNSCORED_SORT_KEY) - (scoreDifference(b) ?? UNSCORED_SORT_KEY));
}

const ScoreChangeTable: FC<{ rowKind: string; rows: ScoreChange[]; renderName(id: string): Child }> = ({
  rowKind,
  rows,
  renderName,
}) => (
  <Table label={`Final test by ${rowKind.toLowerCase()}`} columns={[rowKind, "Before", "After", "Change (points)"]}>
    {rows.map((row) => {
      const change = scoreDifference(row);
      const changeCell =
        change === null ? (
          <Badge status="unscored" />
        ) : (
          <strong class={change < 0 ? "negative" : change > 0 ? "positive" : "muted"}>
            {percentagePoints(change)}
          </strong>
        );
      return <TableRow header={renderName(row.id)} cells={[percent(row.before), percent(row.after), changeCell]} />;
    })}
  </Table>
);

export async function finalTestCard(
  services: Services,
  job: JobView,
  test: FinalTest,
  options: { summary?: string; showCaseScores: boolean },
): Promise<Child> {
  const { gain, interval, pairs, basis, worse_guards, lost_samples: extraFailedCalls } = test;
  const [format, testedCases] = await Promise.all([
    loadScoreFormat(services, job.id),
    options.showCaseScores ? loadFinalTestScores(services, job.id) : [],
  ]);
  const shownCases = sortWorstFirst(testedCases).slice(0, MAX_CASES_SHOWN);
  const inputs = await loadCaseInputs(
    services,
    job,
    shownCases.map(({ id }) => id),
  );
  const sampleDescription =
    basis === "held_out"
      ? `${pluralize(pairs, "held-out case")} that the search never saw`
      : `${pluralize(pairs, "pair")} of new samples`;
  return (
    <Card
      id="final-test"
      title="Final test"
      hint={
        options.summary ??
        `Compares the best text with the original on ${sampleDescription}.${test.checks.length > 0 ? " Regressions come first." : ""}`
      }
    >
      {worse_guards.length > 0 && (
        <Notice tone="worse">These guard checks regressed: {worse_guards.join(", ")}.</Notice>
      )}
      {extraFailedCalls > 0 && (
        <Notice tone="unscored">
          More calls failed with the best text than with the original: {extraFailedCalls} more.
        </Notice>
      )}
      {interval && gain !== null ? (
        <IntervalChart
          label={`A gain of ${format.change(gain)}, with a ${100 * confidenceLevel(test)}% confidence interval from ${format.change(interval.low)} to ${format.change(interval.high)}.`}
          value={gain}
          {...interval}
          noDifferenceValue={0}
          better="higher"
          format={format.change}
        />
      ) : (
        <Notice tone="unproven">The test has too little data for a confidence interval.</Notice>
      )}
      <div class="auto-columns">
        {test.checks.length > 0 && (
          <ScoreChangeTable rowKind="Check" rows={sortWorstFirst(test.checks)} renderName={checkName} />
        )}
        {shownCases.length > 0 && (
          <ScoreChangeTable
            rowKind="Case"
            rows={shownCases}
            renderName={(id) => <a href={paths.outputs(job.id, { case: id })}>{truncate(inputs.get(id) ?? id, 80)}</a>}
          />
        )}
      </div>
      {testedCases.length > shownCases.length && (
        <p class="hint">
          The {pluralize(testedCases.length - shownCases.length, "other case")} did at least as well as these.
        </p>
      )}
    </Card>
  );
}
