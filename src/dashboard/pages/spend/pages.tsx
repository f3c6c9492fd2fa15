// The totals, and the jobs and calls behind them. Every link keeps the current filters and adds one.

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
import { FILTER_DISPLAY, type SpendPageRequest, spendPage, totalOf } from "./frame.tsx";
import { type Dimension, listJobSpend, listSpendCalls, type SpendFilters, type SpendTotal } from "./queries.ts";

const VISIBLE_ROWS = 12;

const callsPath = (filters: SpendFilters): string => withQuery("/spend/calls", filters);

const Breakdown: FC<Pick<SpendPageRequest, "filters" | "groups"> & { by: Dimension }> = ({ filters, groups, by }) => {
  const { label, name } = FILTER_DISPLAY[by];
  const total = totalOf(groups).cost_usd;
  const rows = Array.from(
    Map.groupBy(groups, (group) => group[by]),
    ([value, members]) => ({ value, ...totalOf(members) }),
  ).sort((a, b) => (by === "month" ? b.value.localeCompare(a.value) : b.cost_usd - a.cost_usd || b.calls - a.calls));
  const title = `By ${label.toLowerCase()}`;
  const table = (tableLabel: string, shown: (SpendTotal & { value: string })[]) => (
    <Table label={tableLabel} columns={[label, "Share", "Calls", "Cost"]}>
      {shown.map(({ value, calls, cost_usd }) => (
        <TableRow
          header={<a href={paths.spend({ ...filters, [by]: value })}>{name(value)}</a>}
          cells={[
            total > 0 && <meter value={cost_usd} max={total} aria-label={percent(cost_usd / total)} />,
            <a href={callsPath({ ...filters, [by]: value })}>{calls.toLocaleString("en")}</a>,
            formatUsd(cost_usd),
          ]}
        />
      ))}
    </Table>
  );
  const rest = rows.slice(VISIBLE_ROWS);
  return (
    <Card title={title}>
      {table(title, rows.slice(0, VISIBLE_ROWS))}
      {rest.length > 0 && (
        <Collapsible summary={`${rest.length} more, which cost ${formatUsd(totalOf(rest).cost_usd)}`}>
          {table(`${title}, continued`, rest)}
        </Collapsible>
      )}
    </Card>
  );
};

export const spendTotalsPage = spendPage("/spend", async ({ filters, groups }) => (
  <div class="halves spend">
    {(["month", "skill", "model", "purpose"] as const).map((by) => (
      <Breakdown {...{ filters, groups, by }} />
    ))}
  </div>
));

export const spendJobsPage = spendPage("/spend/jobs", async ({ services, filters, pagination }) => {
  const page = await listJobSpend(services, filters, pagination);
  const { items, next_cursor } = await withOutcomes(services, {
    ...page,
    items: page.items.map((item) => ({ ...item, status: "deleted" })),
  });
  return (
    <Card title="Most expensive first" hint="Each cost counts only the calls that match the period and the filters.">
      <Rows empty={<EmptyState title="No jobs here">These calls were not made by a job.</EmptyState>}>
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
  const { purpose, model, skill, job_id, outcome, cache_read_tokens: cached, output_tokens, cost_usd } = call;
  const input = call.input_tokens + call.cache_write_tokens + cached;
  const tokens = `${pluralize(input, "token")} in${cached > 0 ? ` (${cached.toLocaleString("en")} cached)` : ""}, ${output_tokens.toLocaleString("en")} out`;
  return (
    <Row
      title={FILTER_DISPLAY.purpose.name(purpose)}
      meta={[
        model,
        skill,
        outcome === "abandoned" ? "charged at its maximum possible cost" : tokens,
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
