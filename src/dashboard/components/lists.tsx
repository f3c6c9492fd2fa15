// Components for lists: generic rows, pagination and filters, and the rows that show a job or a proposal.

import { type Child, type FC, type PropsWithChildren, useContext } from "hono/jsx";
import { findJobKind } from "../../features/jobs.ts";
import { pluralize, truncate } from "../../lib/text/strings.ts";
import type { JobOutcome } from "../../platform/jobs/job.ts";
import type { JobView } from "../../platform/jobs/jobs.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { layerTitle } from "../../skills/layers.ts";
import type { CurrentState } from "../../skills/proposals/current-state.ts";
import type { Proposal } from "../../skills/proposals/proposal.ts";
import { humanize } from "../format.ts";
import { paths, RenderContext, withQuery } from "../page.ts";
import { Metadata } from "./blocks.tsx";
import { Badge } from "./status.tsx";
import { langOf, Timestamp } from "./text.tsx";

export const Rows: FC<PropsWithChildren<{ empty?: Child }>> = ({ children, empty }) =>
  [children ?? []].flat().length > 0 ? <ul class="rows">{children}</ul> : empty ? <div>{empty}</div> : null;

type RowProps = PropsWithChildren<{ title: Child; href?: string; meta?: Child[]; aside?: Child }>;

export const Row: FC<RowProps> = ({ title, href, meta, aside, children }) => (
  <li>
    <div>
      <div class="row">
        {href ? (
          <a class="name" href={href}>
            {title}
          </a>
        ) : (
          <span class="name">{title}</span>
        )}
        {aside && <div class="buttons">{aside}</div>}
      </div>
      {meta && <Metadata items={meta} />}
    </div>
    {children}
  </li>
);

/** Returns a function that builds the current URL with one query parameter changed and the pagination cursor reset. */
export function useUrlWithParam(): (name: string, value: string | null) => string {
  const { url } = useContext(RenderContext);
  return (name, value) =>
    withQuery(url.pathname, { ...Object.fromEntries(url.searchParams), cursor: null, [name]: value });
}

/** Renders nothing on the last page, where `cursor` is null. `name` is the query parameter that holds the cursor. */
export const NextPageLink: FC<{ cursor: string | null; name?: string; label?: string }> = ({
  cursor,
  name = "cursor",
  label = "Show older",
}) => {
  const urlWithParam = useUrlWithParam();
  return cursor ? (
    <p>
      <a class="button" href={urlWithParam(name, cursor)}>
        {label}
      </a>
    </p>
  ) : null;
};

type FilterProps = {
  name: string;
  current: string | null | undefined;
  options: [value: string | null, label: string][];
  /** The id of the element to scroll to. */
  anchor?: string;
};

/** A row of links that each set the query parameter `name`. The filter is in the URL, so that it can be linked to. */
export const Filter: FC<FilterProps> = ({ name, current, options, anchor }) => {
  const urlWithParam = useUrlWithParam();
  return (
    <nav class="filter" aria-label={`Filter by ${name}`}>
      {options.map(([value, label]) => (
        <a
          href={urlWithParam(name, value) + (anchor ? `#${anchor}` : "")}
          aria-current={value === (current ?? null) ? "true" : undefined}
        >
          {label}
        </a>
      ))}
    </nav>
  );
};

interface FilterFormProps {
  submitLabel: string;
  /** The names of the current URL's query parameters that the form preserves. */
  preservedParams?: string[];
}

/** A form that submits its fields as query parameters. */
export const FilterForm: FC<PropsWithChildren<FilterFormProps>> = ({ submitLabel, preservedParams = [], children }) => {
  const { url } = useContext(RenderContext);
  return (
    <form method="get" class="fields filter-form">
      {[...url.searchParams].map(
        ([name, value]) => preservedParams.includes(name) && <input type="hidden" name={name} value={value} />,
      )}
      {children}
      <button type="submit">{submitLabel}</button>
    </form>
  );
};

export function jobTitle({ kind }: { kind: string }): string {
  return findJobKind(kind)?.title ?? humanize(kind);
}

const MAX_OUTCOME_CHARS = 240;

type JobRowProps = { job: Omit<JobView, "result"> & { outcome?: JobOutcome }; hideSkill?: boolean };

export const JobRow: FC<JobRowProps> = ({ job: { outcome, ...job }, hideSkill }) => (
  <Row
    title={jobTitle(job)}
    href={job.kind === "task" ? paths.task(job.id) : paths.job(job.id)}
    meta={[!hideSkill && job.skill, job.cost_usd > 0 && formatUsd(job.cost_usd), <Timestamp at={job.created_at} />]}
    aside={<Badge status={outcome?.code ?? job.status} />}
  >
    {outcome?.text && (
      <p class="outcome" lang={langOf(outcome.text)}>
        {truncate(outcome.text, MAX_OUTCOME_CHARS)}
      </p>
    )}
  </Row>
);

const MAX_TITLE_CHARS = 200;

/** The proposal's summary, or a count of its changes if the summary is long or lists several optimiser changes. */
export function proposalTitle({ summary, changes, skill, source }: Proposal): string {
  return (changes.length > 1 && source === "optimize") || summary.length > MAX_TITLE_CHARS
    ? `${pluralize(changes.length, "change")} to ${skill}`
    : summary;
}

/**
 * Unless it is `compact`, the row shows `evidence.figures`: a sentence with the key numbers behind the proposal.
 * `state` differs from the stored `status` if the proposal's changes have since been removed from the live text, or
 * restored to it.
 */
export const ProposalRow: FC<{ proposal: Proposal & { state?: CurrentState }; compact?: boolean }> = ({
  proposal,
  compact,
}) => (
  <Row
    title={proposalTitle(proposal)}
    href={paths.proposal(proposal.id)}
    meta={[layerTitle(proposal), !compact && proposal.evidence.figures, <Timestamp at={proposal.created_at} />]}
    aside={proposal.state && proposal.state !== proposal.status && <Badge status={proposal.state} />}
  />
);
