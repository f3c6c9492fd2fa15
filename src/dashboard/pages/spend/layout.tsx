// The layout that the spend pages share: the heading, the filters and the tabs.

import type { Child, FC } from "hono/jsx";
import { sum } from "../../../lib/stats/summary.ts";
import { pluralize } from "../../../lib/text/strings.ts";
import { monthOf } from "../../../lib/time.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { readMonthlySpend, type SpendPool } from "../../../platform/llm/spend.ts";
import { EmptyState, Heading, Stat, Stats } from "../../components/blocks.tsx";
import { Select } from "../../components/forms.tsx";
import { FilterForm, useUrlWithParam } from "../../components/lists.tsx";
import { parseInput } from "../../form-input.ts";
import { humanize, monthName } from "../../format.ts";
import { type DashboardPage, type PageRequest, paths, withQuery } from "../../page.ts";
import {
  DEFAULT_PERIOD_MONTHS,
  listSpendMonths,
  loadSpendGroups,
  NO_SKILL,
  type SpendFilters,
  type SpendGroup,
  type SpendTotal,
  spendFiltersSchema,
} from "./queries.ts";

/** A pool is the set of model calls that count against one monthly spending cap. */
const POOL_NAMES: Record<string, string> = { jobs: "Jobs", generate: "Generated drafts" } satisfies Record<
  SpendPool,
  string
>;

/** Display names for the `purpose` that each model call is logged with. */
const PURPOSE_NAMES = new Map([
  ["execute", "Run the skill"],
  ["generate", "Generate drafts"],
  ["judge", "Judge outputs"],
  ["mutate", "Propose changes"],
  ["screen", "Screen changes"],
  ["ballot", "Vote in a panel"],
  ["search", "Search the web"],
  ["gaps", "Find an output's weaknesses"],
  ["improve", "Improve an output"],
  ["seed", "Write a task's specification"],
  ["adopt", "Turn a task into a skill"],
  ["author_a", "Debate, first author"],
  ["author_b", "Debate, second author"],
  ["critic", "Debate, critic"],
  ["synthesis", "Debate, synthesis"],
  ["probe", "Test a model's configuration"],
]);

/** Each filter's label, and how its values are shown. */
export const FILTER_DISPLAY: Record<keyof SpendFilters, { label: string; format(value: string): string }> = {
  month: { label: "Month", format: monthName },
  pool: { label: "Cap", format: (pool) => POOL_NAMES[pool] ?? pool },
  skill: { label: "Skill", format: (skill) => (skill === NO_SKILL ? "No skill, or a deleted one" : skill) },
  model: { label: "Model", format: (model) => model },
  purpose: { label: "Purpose", format: (purpose) => PURPOSE_NAMES.get(purpose) ?? humanize(purpose) },
  job: { label: "Job", format: (id) => id },
};

const NON_MONTH_FILTERS = ["pool", "skill", "model", "purpose", "job"] as const;
const TABS = { "/spend": "Totals", "/spend/jobs": "Jobs", "/spend/calls": "Calls" };

export function sumSpend(subtotals: SpendTotal[]): SpendTotal {
  return { calls: sum(subtotals.map(({ calls }) => calls)), cost_usd: sum(subtotals.map(({ cost_usd }) => cost_usd)) };
}

const MONTHLY_SPEND_LABELS: Record<SpendPool, string> = {
  jobs: "Job spend this month",
  generate: "Draft spend this month",
};

export const MonthlySpendStat: FC<{ pool: SpendPool; spent_usd: number; cap_usd: number }> = ({
  pool,
  spent_usd,
  cap_usd,
}) => (
  <Stat
    label={MONTHLY_SPEND_LABELS[pool]}
    value={
      <a href={paths.spend({ month: monthOf(), pool })}>
        {formatUsd(spent_usd)} <small>of {formatUsd(cap_usd)}</small>
      </a>
    }
  >
    <meter value={spent_usd} max={cap_usd} aria-label={MONTHLY_SPEND_LABELS[pool]} />
  </Stat>
);

const ActiveFilters: FC<{ filters: SpendFilters }> = ({ filters }) => {
  const urlWithParam = useUrlWithParam();
  const links = NON_MONTH_FILTERS.flatMap((key) => {
    const value = filters[key];
    if (!value) return [];
    const text = `${FILTER_DISPLAY[key].label}: ${FILTER_DISPLAY[key].format(value)}`;
    return (
      <a href={urlWithParam(key, null)} aria-label={`Remove the filter ${text}`}>
        {text} <span aria-hidden="true">✕</span>
      </a>
    );
  });
  return links.length > 0 ? (
    <nav class="filter active" aria-label="Active filters">
      {links}
    </nav>
  ) : null;
};

/** `groups` holds the filtered subtotals, one for each combination of month, pool, skill, model and purpose. */
export type SpendPageRequest = PageRequest & { filters: SpendFilters; groups: SpendGroup[] };

/** Defines a page that uses the shared layout. `view` is called only if some model calls match the filters. */
export function spendPage(path: keyof typeof TABS, view: (request: SpendPageRequest) => Promise<Child>): DashboardPage {
  return {
    path,
    async view(request) {
      const { services, query } = request;
      const filters = parseInput(spendFiltersSchema, query);
      const [groups, months, jobSpend, draftSpend] = await Promise.all([
        loadSpendGroups(services, filters),
        listSpendMonths(services),
        readMonthlySpend(services, "jobs"),
        readMonthlySpend(services, "generate"),
      ]);
      const { calls, cost_usd } = sumSpend(groups);
      const defaultPeriod = filters.job ? "All months" : `Last ${DEFAULT_PERIOD_MONTHS} months`;
      const period = filters.month ? monthName(filters.month) : defaultPeriod;
      const monthOptions = [...new Set([monthOf(), ...months, filters.month ?? monthOf()])].map(
        (month): [string, string] => [month, monthName(month)],
      );
      const isFiltered = NON_MONTH_FILTERS.some((key) => filters[key]);
      return {
        title: path === "/spend" ? "Spend" : `${TABS[path]} · Spend`,
        section: "spend",
        body: (
          <>
            <Heading
              title="Spend"
              subtitle="What Whetstone's model calls cost, by month in UTC. The cost of agents that run on your own machine is not included."
            />
            <Stats>
              <MonthlySpendStat pool="jobs" {...jobSpend} />
              <MonthlySpendStat pool="generate" {...draftSpend} />
              <Stat label={isFiltered ? `${period}, filtered` : period} value={formatUsd(cost_usd)}>
                {pluralize(calls, "call")}
              </Stat>
            </Stats>
            <FilterForm submitLabel="Show" preservedParams={[...NON_MONTH_FILTERS]}>
              <Select
                name="month"
                label="Period"
                value={filters.month}
                options={[["", defaultPeriod], ...monthOptions]}
              />
            </FilterForm>
            <ActiveFilters filters={filters} />
            <nav class="tabs" aria-label="Spend">
              {Object.entries(TABS).map(([tab, label]) => (
                <a href={withQuery(tab, filters)} aria-current={tab === path ? "page" : undefined}>
                  {label}
                </a>
              ))}
            </nav>
            {calls > 0 ? (
              await view({ ...request, filters, groups })
            ) : (
              <EmptyState title="No model calls">
                No model was called in this period{isFiltered && " with these filters"}.
              </EmptyState>
            )}
          </>
        ),
      };
    },
  };
}
