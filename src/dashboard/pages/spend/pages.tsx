// The spend pages: totals, spend by job, and individual model calls. A link that drills down keeps the current filters
// and adds one more.

import type { FC } from "hono/jsx";
import { pluralize } from "../../../lib/text/strings.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import type { ModelCall } from "../../../platform/llm/spend.ts";
import { Card, Collapsible, EmptyState, Table, TableRow } from "../../components/blocks.tsx";
import { jobTitle, NextPageLink, Row, Rows } from "../../components/lists.tsx";
import { Badge } from "../../components/status.tsx";
import { Timestamp } from "../../components/text.tsx";
import { humanize, percent } from "../../format.ts";
import { withOutcomes } from "../../job-outcomes.ts";
import { paths, withQuery } from "../../page.ts";
import { FILTER_DISPLAY, type SpendPageRequest, spendPage, sumSpend } from "./layout.tsx";
import { type Dimension, listJobSpend, listSpendCalls, type SpendFilters, type SpendTotal } from "./queries.ts";

const VISIBLE_ROWS = 12;

const callsPath = (filters: SpendFilters): string => withQuery("/spend/calls", filters);

/** A table of spend by one dimension, such as the model. `groups` holds the subtotals that are summed into its rows. */
const Breakdown: FC<Pick<SpendPageRequest, "filters" | "groups"> & { dimension: Dimension }> = ({
  filters,
  groups,
  dimension,
}) => {
  const { label, format } = FILTER_DISPLAY[dimension];
  const totalCost = sumSpend(groups).cost_usd;
  const rows = Array.from(
    Map.groupBy(groups, (group) => group[dimension]),
    ([value, subtotals]) => ({ value, ...sumSpend(subtotals) }),
  ).sort((a, b) =>
    dimension === "month" ? b.value.localeCompare(a.value) : b.cost_usd - a.cost_usd || b.calls - a.calls,
  );
  const title = `By ${label.toLowerCase()}`;
  const renderTable = (tableLabel: string, tableRows: (SpendTotal & { value: string })[]) => (
    <Table label={tableLabel} columns={[label, "Share", "Calls", "Cost"]}>
      {tableRows.map(({ value, calls, cost_usd }) => (
        <TableRow
          header={<a href={paths.spend({ ...filters, [dimension]: value })}>{format(value)}</a>}
          cells={[
            totalCost > 0 && <meter value={cost_usd} max={totalCost} aria-label={percent(cost_usd / totalCost)} />,
            <a href={callsPath({ ...filters, [dimension]: value })}>{calls.toLocaleString("en")}</a>,
            formatUsd(cost_usd),
          ]}
        />
      ))}
    </Table>
  );
  const collapsedRows = rows.slice(VISIBLE_ROWS);
  return (
    <Card title={title}>
      {renderTable(title, rows.slice(0, VISIBLE_ROWS))}
      {collapsedRows.length > 0 && (
        <Collapsible
          summary={`${collapsedRows.length} more, which cost ${formatUsd(sumSpend(collapsedRows).cost_usd)}`}
        >
          {renderTable(`${title}, continued`, collapsedRows)}
        </Collapsible>
      )}
    </Card>
  );
};

export const spendTotalsPage = spendPage("/spend", async ({ filters, groups }) => (
  <div class="halves spend">
    {(["month", "skill", "model", "purpose"] as const).map((dimension) => (
      <Breakdown {...{ filters, groups, dimension }} />
    ))}
  </div>
));

export const spendJobsPage = spendPage("/spend/jobs", async ({ services, filters, pagination }) => {
  const page = await listJobSpend(services, filters, pagination);
  const { items, next_cursor } = await withOutcomes(services, {
    ...page,
    // `withOutcomes` looks up how each job ended. It falls back to this status only if the job no longer exists.
    items: page.items.map((item) => ({ ...item, status: "deleted" })),
  });
  return (
    <Card title="Most expensive first" hint="Each cost counts only the calls that match the period and the filters.">
      <Rows empty={<EmptyState title="No jobs here">None of the matching model calls was made by a job.</EmptyState>}>
        {items.map(({ id, job, outcome, calls, cost_usd }) => (
          <Row
            title={job ? jobTitle(job) : "A deleted job"}
            href={job && paths.job(id)}
            meta={[
              job?.skill,
              job && <Timestamp at={job.created_at} />,
              <a href={callsPath({ ...filters, job: id })}>{pluralize(calls, "call")}</a>,
            ]}
            aside={
              <>
                {job && <Badge status={outcome.code} />}
                <strong>{formatUsd(cost_usd)}</strong>
              </>
            }
          />
        ))}
      </Rows>
      <NextPageLink cursor={next_cursor} label="Show more" />
    </Card>
  );
});

const CallRow: FC<{ call: ModelCall }> = ({ call }) => {
  const { purpose, model, skill, job_id, outcome, cache_read_tokens, output_tokens, cost_usd } = call;
  const promptTokens = call.input_tokens + call.cache_write_tokens + cache_read_tokens;
  const cacheNote = cache_read_tokens > 0 ? ` (${cache_read_tokens.toLocaleString("en")} cached)` : "";
  const tokenUsage = `${pluralize(promptTokens, "token")} in${cacheNote}, ${output_tokens.toLocaleString("en")} out`;
  // A call is "abandoned" if its result was never recorded, so its actual cost is unknown.
  const usageNote = outcome === "abandoned" ? "charged at its maximum possible cost" : tokenUsage;
  return (
    <Row
      title={FILTER_DISPLAY.purpose.format(purpose)}
      meta={[
        model,
        skill,
        usageNote,
        <Timestamp at={call.created_at} />,
        job_id && <a href={paths.job(job_id)}>Job</a>,
      ]}
      aside={
        <>
          {outcome !== "ok" && <Badge status="failed" label={humanize(outcome)} />}
          <strong>{formatUsd(cost_usd)}</strong>
        </>
      }
    />
  );
};

export const spendCallsPage = spendPage("/spend/calls", async ({ services, filters, pagination }) => {
  const { items, next_cursor } = await listSpendCalls(services, filters, pagination);
  return (
    <Card title="Newest first">
      <Rows>
        {items.map((call) => (
          <CallRow call={call} />
        ))}
      </Rows>
      <NextPageLink cursor={next_cursor} />
    </Card>
  );
});
