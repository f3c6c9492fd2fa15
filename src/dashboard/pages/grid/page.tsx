// The results grid of an optimiser run or an eval: a row for each case and a column for each check, with the outputs
// and the judge's reasons under each row. It can compare two texts of the skill, called the `before` and `after` sides.
// A "view" is one choice of the texts to show, such as the final test, or the outputs with and without one change.

import type { Child, FC } from "hono/jsx";
import { z } from "zod";
import { POOLED_CHECKS_ID, pooledCheckId } from "../../../evals/check-ids.ts";
import { Problem } from "../../../lib/errors.ts";
import { oneLine, pluralize, truncate } from "../../../lib/text/strings.ts";
import { pageOf } from "../../../platform/db/page.ts";
import { isQueuedOrRunning, requireJob } from "../../../platform/jobs/jobs.ts";
import { Card, Collapsible, EmptyState, Heading, Table } from "../../components/blocks.tsx";
import { Filter, jobTitle, NextPageLink, Row, Rows } from "../../components/lists.tsx";
import { Badge, Notice } from "../../components/status.tsx";
import { langOf, Text } from "../../components/text.tsx";
import { parseInput } from "../../form-input.ts";
import { NO_VALUE, percent } from "../../format.ts";
import { type DashboardPage, paths } from "../../page.ts";
import { loadCaseInputs } from "../../queries.ts";
import { DeletedOutputsNotice } from "../run/outputs.tsx";
import {
  buildRows,
  countPasses,
  type GridRow,
  type PassCount,
  ROW_FILTERS,
  type Side,
  type SideSummary,
} from "./rows.ts";
import {
  type GridView,
  loadGridSource,
  loadSampleDetails,
  loadSamples,
  MAX_OUTPUT_CHARS,
  type SampleDetail,
} from "./sources.ts";

const gridParams = z
  .object({ view: z.string(), show: z.enum(["failures", "differences", "unscored"]), outputs: z.literal("open") })
  .partial();

const FILTER_LABELS = { failures: "Failures", differences: "Differences", unscored: "Unscored" };
const EMPTY_MESSAGES = {
  failures: "No scored output failed a check.",
  differences: "The two texts did equally well on every case that has a score for both.",
  unscored: "Every output has a score.",
};

type CaseRow = GridRow & { input: string | undefined; details: Record<Side, SampleDetail | undefined> };

const checkIdsOf = ({ details: { before, after } }: CaseRow): string[] => [
  ...new Set([...(after?.results ?? []), ...(before?.results ?? [])].map(({ id }) => id)),
];

/** Shown instead of a score if the case has no scored sample for this side. */
const MissingScore: FC<{ summary: SideSummary }> = ({ summary }) =>
  summary.unscoredCount > 0 ? (
    <span class="no-score" role="img" aria-label="unscored">
      {NO_VALUE}
    </span>
  ) : (
    <span class="hint">not run</span>
  );

const PassCountMark: FC<PassCount> = ({ passed, total }) => (
  <span class={passed === total ? "positive" : "negative"} role="img" aria-label={`passed ${passed} of ${total}`}>
    {total > 1 ? `${passed}/${total}` : passed ? "✓" : "✕"}
  </span>
);

interface CellProps {
  row: GridRow;
  sides: Side[];
  /** The score or pass rate by which the sides are compared. Null if the side has no scored sample. */
  comparedValue(summary: SideSummary): number | null;
  renderValue(summary: SideSummary): Child;
}

const ComparisonCell: FC<CellProps> = ({ row, sides, comparedValue, renderValue }) => {
  const [before, after] = [comparedValue(row.before), comparedValue(row.after)];
  // Rounding to millionths keeps floating-point error from showing as a change.
  const change = before === null || after === null ? 0 : Math.round((after - before) * 1e6);
  return (
    <td class={change > 0 ? "up" : change < 0 ? "down" : undefined}>
      {sides.map((side, index) => (
        <>
          {index > 0 && " → "}
          {row[side].scoredCount > 0 ? renderValue(row[side]) : <MissingScore summary={row[side]} />}
        </>
      ))}
    </td>
  );
};

/**
 * `column` is a check's id, or `POOLED_CHECKS_ID` for the one column that combines all of the checks and expectations
 * that belong to a single case.
 */
const CheckCell: FC<{ row: CaseRow; sides: Side[]; column: string }> = ({ row, sides, column }) => {
  const checkIds = checkIdsOf(row).filter((id) => pooledCheckId(id) === column);
  if (checkIds.length === 0 && sides.some((side) => row[side].scoredCount > 0)) return <td class="none" />;
  const passRate = (summary: SideSummary): number | null => {
    const { passed, total } = countPasses(summary, checkIds);
    return total > 0 ? passed / total : null;
  };
  return (
    <ComparisonCell
      {...{ row, sides }}
      comparedValue={passRate}
      renderValue={(summary) => <PassCountMark {...countPasses(summary, checkIds)} />}
    />
  );
};

const SampleOutput: FC<{ textName: string; summary: SideSummary; detail: SampleDetail | undefined }> = ({
  textName,
  summary,
  detail,
}) => {
  const { scoredCount, unscoredCount } = summary;
  return (
    <div class="stack tight">
      <h3>
        {textName}
        {scoredCount > 1 && `: the worst of ${scoredCount} outputs`}
      </h3>
      {!detail && <p class="muted">The case was not run with this text.</p>}
      {unscoredCount > 0 && (
        <Notice tone="unscored">
          {pluralize(unscoredCount, "sample")} got no score, which does not count as a failure. {detail?.unscoredReason}
        </Notice>
      )}
      {detail?.output != null && <Text>{truncate(detail.output, MAX_OUTPUT_CHARS)}</Text>}
      <Rows>
        {detail?.results.map(({ id, question, result, reason }) => (
          <Row title={question ?? id} meta={[reason]} aside={<Badge status={result} />} />
        ))}
      </Rows>
    </div>
  );
};

type CaseProps = { row: CaseRow; view: GridView; columns: string[]; showOutputs: boolean };

/** A case's two table rows: its scores, and below them its outputs. */
const CaseRows: FC<CaseProps> = ({ row, view, columns, showOutputs }) => {
  const sides: Side[] = view.before ? ["before", "after"] : ["after"];
  const title = truncate(oneLine(row.input ?? "") || row.case_id, 120);
  const output = oneLine(row.details.after?.output ?? "");
  return (
    <>
      <tr>
        <th scope="row">
          <a class="name" href={view.casePath(row.case_id)} lang={langOf(title)}>
            {title}
          </a>
        </th>
        <ComparisonCell
          {...{ row, sides }}
          comparedValue={({ score }) => score}
          renderValue={({ score }) => <strong>{percent(score)}</strong>}
        />
        {columns.map((column) => (
          <CheckCell {...{ row, sides, column }} />
        ))}
      </tr>
      <tr class="outputs">
        <td colspan={columns.length + 2}>
          <Collapsible summary={output ? `Output: ${truncate(output, 200)}` : "Details"} open={showOutputs}>
            <div class={sides.length > 1 ? "halves" : undefined}>
              {sides.map((side) => (
                <SampleOutput textName={view[side]?.name ?? ""} summary={row[side]} detail={row.details[side]} />
              ))}
            </div>
          </Collapsible>
        </td>
      </tr>
    </>
  );
};

const Grid: FC<{ rows: CaseRow[]; view: GridView; showOutputs: boolean }> = ({ rows, view, showOutputs }) => {
  const columns = [...new Set(rows.flatMap(checkIdsOf).map(pooledCheckId))].sort(
    (a, b) => Number(a === POOLED_CHECKS_ID) - Number(b === POOLED_CHECKS_ID),
  );
  const headers = columns.map((column) => (column === POOLED_CHECKS_ID ? "The case's own checks" : column));
  return (
    <div class="checks case-grid">
      <Table label="Cases by checks" columns={["Case", "Score", ...headers]}>
        {rows.map((row) => (
          <CaseRows {...{ row, view, columns, showOutputs }} />
        ))}
      </Table>
    </div>
  );
};

export const gridPage: DashboardPage = {
  path: "/jobs/:id/grid",
  async view({ services, id, query, pagination }) {
    const params = parseInput(gridParams, query);
    const job = await requireJob(services, id);
    const source = await loadGridSource(services, job, params.view);
    const view = source.views.find(({ key }) => !params.view || key === params.view);
    if (!view) throw new Problem("not_found", `This job has no outputs for the view "${params.view}".`);

    const allRows = buildRows(await loadSamples(services, id, source, view));
    const filters = (["failures", "differences", "unscored"] as const).filter(
      (name) => view.before || name !== "differences",
    );
    const activeFilter = filters.find((name) => name === params.show);
    const page = pageOf(activeFilter ? allRows.filter(ROW_FILTERS[activeFilter]) : allRows, pagination);
    const representativeSamples = page.items.flatMap(({ before, after }) =>
      [before.representativeSample ?? [], after.representativeSample ?? []].flat(),
    );
    // An optimiser run does not store the case's input with every sample, so the inputs are also loaded separately.
    const [details, fallbackInputs] = await Promise.all([
      loadSampleDetails(services, source, representativeSamples),
      job.kind === "optimize"
        ? loadCaseInputs(
            services,
            job,
            page.items.map(({ case_id }) => case_id),
          )
        : undefined,
    ]);
    const rows = page.items.map((row): CaseRow => {
      const [before, after] = [row.before, row.after].map(
        ({ representativeSample }) => representativeSample && details.get(representativeSample.rowid),
      );
      const input = (after ?? before)?.input ?? fallbackInputs?.get(row.case_id);
      return { ...row, input, details: { before, after } };
    });
    const legend = `${view.before ? `Each cell shows ${view.before.name.toLowerCase()} → ${view.after.name.toLowerCase()}. ` : ""}A fraction shows how many samples passed. A dash means that no sample got a score. The worst cases come first. ${view.caveat ?? ""}`;
    return {
      title: "Cases by checks",
      section: "jobs",
      body: (
        <>
          <Heading
            title="Cases by checks"
            breadcrumb={
              <a href={paths.job(id)}>
                {job.skill} / {jobTitle(job)}
              </a>
            }
            subtitle={view.description}
          />
          {(isQueuedOrRunning(job) || job.status === "waiting") && (
            <Notice tone="busy">The job is still running. Reload the page to see newer outputs.</Notice>
          )}
          <DeletedOutputsNotice job={job} />
          {source.views.length > 1 && (
            <div class="views">
              <Filter name="view" current={view.key} options={source.views.map(({ key, title }) => [key, title])} />
            </div>
          )}
          <Card title={view.title} hint={legend}>
            <div class="row filters">
              <Filter
                name="show"
                current={activeFilter}
                options={[
                  [null, `All (${allRows.length})`],
                  ...filters.map((name): [string, string] => [
                    name,
                    `${FILTER_LABELS[name]} (${allRows.filter(ROW_FILTERS[name]).length})`,
                  ]),
                ]}
              />
              <Filter
                name="outputs"
                current={params.outputs}
                options={[
                  [null, "Compact"],
                  ["open", "With outputs"],
                ]}
              />
            </div>
            {rows.length > 0 ? (
              <Grid rows={rows} view={view} showOutputs={params.outputs === "open"} />
            ) : (
              <EmptyState title="No cases here">
                {activeFilter && allRows.length > 0
                  ? EMPTY_MESSAGES[activeFilter]
                  : "No outputs are stored for this view."}
              </EmptyState>
            )}
            <NextPageLink cursor={page.next_cursor} label="Show more" />
          </Card>
        </>
      ),
    };
  },
};
