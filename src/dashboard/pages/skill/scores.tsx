// A skill's Scores tab, the report of one eval, and the page that lists an eval's samples. On screen and in the API,
// an eval's samples are called "runs", which are unrelated to optimiser runs.

import type { Child, FC } from "hono/jsx";
import { POOLED_CHECKS_ID } from "../../../evals/check-ids.ts";
import { transcriptOf } from "../../../evals/execution.ts";
import { listScores, type ScoreEntry, startEval } from "../../../features/eval/eval.ts";
import { DEFAULT_EVAL_BUDGET_USD, evalOptions } from "../../../features/eval/options.ts";
import { comparisonTargetName, type EvalResult, evalStatusCode, formatScore } from "../../../features/eval/result.ts";
import { type EvalSample, listEvalSamples } from "../../../features/eval/samples.ts";
import { pluralize, truncate } from "../../../lib/text/strings.ts";
import type { Services } from "../../../platform/config/env.ts";
import { type JobView, requireJob } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { Card, Collapsible, EmptyState, Heading, Stat, Stats, Table, TableRow } from "../../components/blocks.tsx";
import { Checkbox, FieldRow, Form, Input } from "../../components/forms.tsx";
import { Filter, NextPageLink, Row, Rows } from "../../components/lists.tsx";
import { Badge, Notice, Warnings } from "../../components/status.tsx";
import { Text, Timestamp } from "../../components/text.tsx";
import { nonceField, parseInput, submissionId } from "../../form-input.ts";
import { formatSigned, humanize, NO_VALUE, percent } from "../../format.ts";
import { type DashboardPage, paths } from "../../page.ts";
import { DeletedOutputsNotice } from "../run/outputs.tsx";
import { skillPage } from "./tabs.tsx";

const SAMPLES_PER_PAGE = 10;
const MAX_CHANGED_CASES_SHOWN = 20;
const CASE_ID_PREVIEW_LENGTH = 64;

const formatInterval = (interval: EvalResult["interval"]): string =>
  interval ? `${formatScore(interval.low)} to ${formatScore(interval.high)}` : NO_VALUE;
const versionLabel = (version: number | null): string => (version ? `Version ${version}` : "Not a stored version");

const ScoreRow: FC<{ entry: ScoreEntry }> = ({ entry }) => (
  <TableRow
    header={<a href={paths.job(entry.job_id)}>{versionLabel(entry.version)}</a>}
    cells={[
      ...(entry.verdict === "incomplete"
        ? [NO_VALUE, NO_VALUE]
        : [formatScore(entry.score), formatInterval(entry.interval)]),
      <Badge status={evalStatusCode(entry)} />,
      entry.cases,
      entry.executor,
      formatUsd(entry.cost_usd),
      <Timestamp at={entry.created_at} />,
    ]}
  />
);

export const scoresPage = skillPage({
  tab: "scores",
  async view({ services, name, live, pagination }) {
    const { items, next_cursor } = await listScores(services, name, pagination);
    return (
      <>
        <Card
          title="Score history"
          hint="Scores are comparable while the cases, the checks and the models stay the same."
        >
          {items.length === 0 ? (
            <EmptyState title="No scores yet">Score a version here, or run whetstone eval.</EmptyState>
          ) : (
            <Table
              label="Score history"
              columns={["Text", "Score", "95% interval", "Result", "Cases", "Run by", "Cost", "When"]}
            >
              {items.map((entry) => (
                <ScoreRow entry={entry} />
              ))}
            </Table>
          )}
          <NextPageLink cursor={next_cursor} />
        </Card>
        {live && (
          <Card
            title="Score a version"
            hint="Runs every case and changes nothing. Earlier results are reused at no cost."
          >
            <Form intent="eval" submitLabel="Start the eval" kind="primary" hiddenFields={nonceField()} needsModel>
              <FieldRow>
                <Input name="version" label="Version" type="number" value={live.version} />
                <Input name="against" label="Compare with version (optional)" type="number" />
                <Input name="budget_usd" label="Budget in dollars" type="number" value={DEFAULT_EVAL_BUDGET_USD} />
              </FieldRow>
              <Checkbox name="without_skill" label="Also compare with no skill" />
            </Form>
          </Card>
        )}
      </>
    );
  },
  actions: {
    async eval({ services, name }, form) {
      const baselineVersion = form.number("against");
      const options = parseInput(evalOptions, {
        version: form.number("version"),
        against: baselineVersion == null ? null : { version: baselineVersion },
        without_skill: form.has("without_skill"),
        budget_usd: form.number("budget_usd"),
      });
      return { redirect: paths.job((await startEval(services, name, options, await submissionId("job", form))).id) };
    },
  },
});

/** An eval's variants are the texts that it runs: the text being scored, and the baselines to compare it with. */
const VARIANT_LABELS = { candidate: "The skill", against: "The text it is compared with", without_skill: "No skill" };

const SampleCard: FC<{ sample: EvalSample }> = ({ sample }) => (
  <Card
    title={`Case ${sample.case_id}`}
    hint={`${VARIANT_LABELS[sample.variant]}, run ${sample.repeat}${sample.is_cached ? ", from the cache" : ""}`}
    aside={
      sample.score === null ? (
        <Badge status="unscored" />
      ) : (
        <Badge status="scored" label={`Score ${formatScore(sample.score)}`} />
      )
    }
  >
    {sample.input && <p class="muted">Input: {sample.input}</p>}
    {sample.failure && <Notice tone="unscored">{sample.failure}</Notice>}
    <Rows>
      {sample.results.map(({ id, question, result, reason }) => (
        <Row title={question ?? id} meta={[reason]} aside={<Badge status={result} />} />
      ))}
    </Rows>
    {sample.execution && (
      <Collapsible summary="Output">
        <Text>{transcriptOf(sample.execution)}</Text>
      </Collapsible>
    )}
  </Card>
);

const PassRatesTable: FC<{ result: EvalResult }> = ({ result }) => (
  <Table
    label="Pass rates"
    columns={[
      "Check",
      "The skill",
      ...result.comparisons.map((comparison) => humanize(comparisonTargetName(comparison))),
    ]}
  >
    {result.checks.map(({ id, guard }) => (
      <TableRow
        header={id === POOLED_CHECKS_ID ? "Case-specific checks" : `${id}${guard ? " (guard)" : ""}`}
        cells={[result, ...result.comparisons].map(({ checks }) => {
          const check = checks.find((item) => item.id === id);
          // `of` is the total number of results for the check.
          return check?.of ? `${percent(check.passed / check.of)} (${check.passed} of ${check.of})` : NO_VALUE;
        })}
      />
    ))}
  </Table>
);

/** Each of the result's `comparisons` compares the skill with one baseline: another text, or no skill. */
export async function evalReport(result: EvalResult, job: JobView, services: Services): Promise<Child> {
  const { runs, comparisons } = result;
  const isDone = job.status === "done";
  const failingSamples = await listEvalSamples(services, job.id, {
    limit: SAMPLES_PER_PAGE,
    variant: "candidate",
    failing: true,
  });
  return (
    <>
      {job.status === "waiting" && (
        <Notice tone="waiting">The eval is waiting for the command line to run its agent.</Notice>
      )}
      <Warnings messages={result.warnings} />
      <DeletedOutputsNotice job={job} />
      <Card title={versionLabel(result.version)} hint={isDone && result.summary}>
        <Stats>
          <Stat
            label={isDone && result.verdict !== "incomplete" ? "Score" : "Score so far"}
            value={formatScore(result.score)}
          >
            95% interval {formatInterval(result.interval)}
          </Stat>
          {comparisons.map(({ change, change_interval, ...comparison }) => (
            <Stat
              label={`Against ${comparisonTargetName(comparison)}`}
              value={change === null ? NO_VALUE : formatSigned(Number(change.toFixed(2)))}
            >
              95% interval {formatInterval(change_interval)}
            </Stat>
          ))}
          <Stat label="Runs" value={`${runs.done} of ${runs.planned}`}>
            {runs.cached} from the cache, {runs.failed} without a score, run by {result.executor}
          </Stat>
        </Stats>
        <PassRatesTable result={result} />
        <div class="buttons">
          <a class="button" href={paths.grid(job.id)}>
            Cases by checks
          </a>
          <a class="button" href={paths.evalRuns(job.id)}>
            All runs and outputs
          </a>
        </div>
      </Card>
      {comparisons
        .filter(({ changed_cases }) => changed_cases.length > 0)
        .map((comparison) => (
          <Card
            title={`${pluralize(comparison.changed_cases.length, "case")} changed from ${comparisonTargetName(comparison)}`}
            hint="The largest drops come first."
          >
            <Table label={`Cases against ${comparisonTargetName(comparison)}`} columns={["Case", "Before", "After"]}>
              {comparison.changed_cases.slice(0, MAX_CHANGED_CASES_SHOWN).map(({ case_id, before, after }) => (
                <TableRow
                  header={
                    <a href={paths.evalRuns(job.id, { case: case_id })}>{truncate(case_id, CASE_ID_PREVIEW_LENGTH)}</a>
                  }
                  cells={[formatScore(before), formatScore(after)]}
                />
              ))}
            </Table>
          </Card>
        ))}
      <div class="halves">
        {failingSamples.items.map((sample) => (
          <SampleCard sample={sample} />
        ))}
      </div>
      {failingSamples.next_cursor && (
        <p>
          <a href={paths.evalRuns(job.id, { show: "failing" })}>All runs that failed a check</a>
        </p>
      )}
    </>
  );
}

export const evalRunsPage: DashboardPage = {
  path: "/jobs/:id/runs",
  async view({ services, id, query, pagination }) {
    const job = await requireJob(services, id);
    const filters = { case_id: query.case, failing: query.show === "failing" };
    const { items, next_cursor } = await listEvalSamples(services, id, {
      ...pagination,
      limit: SAMPLES_PER_PAGE,
      ...filters,
    });
    return {
      title: "Runs",
      section: "jobs",
      body: (
        <>
          <Heading title="Runs" breadcrumb={<a href={paths.job(id)}>{job.skill} / Eval</a>} />
          <DeletedOutputsNotice job={job} />
          <Filter
            name="show"
            current={query.show}
            options={[
              [null, "All"],
              ["failing", "Failing"],
            ]}
          />
          {items.length === 0 && (
            <EmptyState title="No runs here">The eval has no runs that match this filter.</EmptyState>
          )}
          <div class="halves">
            {items.map((sample) => (
              <SampleCard sample={sample} />
            ))}
          </div>
          <NextPageLink cursor={next_cursor} />
        </>
      ),
    };
  },
};
