import { type Child, type FC, type PropsWithChildren, useContext } from "hono/jsx";
import { pluralize, truncate } from "../../lib/text/strings.ts";
import type { JobView } from "../../platform/jobs/jobs.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { layerTitle } from "../../skills/layers.ts";
import type { Proposal } from "../../skills/proposals/proposal.ts";
import { withoutCalls, words } from "../format.ts";
import { paths, SceneContext, withQuery } from "../page.ts";
import { Facts } from "./blocks.tsx";
import { Badge } from "./status.tsx";
import { When } from "./text.tsx";

export const Rows: FC<PropsWithChildren<{ empty?: Child }>> = ({ children, empty }) =>
  [children ?? []].flat().length > 0 ? <ul class="rows">{children}</ul> : empty ? <div>{empty}</div> : null;

type RowProps = PropsWithChildren<{ title: Child; href?: string; facts?: Child[]; end?: Child }>;

export const Row: FC<RowProps> = ({ title, href, facts, end, children }) => (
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
        {end && <div class="buttons">{end}</div>}
      </div>
      {facts && <Facts of={facts} />}
    </div>
    {children}
  </li>
);

/** This page's address with one value changed, back at the top of its list. */
function useAddressWith(): (name: string, value: string | null) => string {
  const { url } = useContext(SceneContext);
  return (name, value) =>
    withQuery(url.pathname, { ...Object.fromEntries(url.searchParams), cursor: null, [name]: value });
}

export const Older: FC<{ cursor: string | null; name?: string }> = ({ cursor, name = "cursor" }) => {
  const addressWith = useAddressWith();
  return cursor ? (
    <p>
      <a class="button" href={addressWith(name, cursor)}>
        Show older
      </a>
    </p>
  ) : null;
};

type FilterProps = {
  name: string;
  current: string | null | undefined;
  options: [value: string | null, label: string][];
};

/** A filter lives in the address, so it can be linked to. */
export const Filter: FC<FilterProps> = ({ name, current, options }) => {
  const addressWith = useAddressWith();
  return (
    <nav class="filter" aria-label={`Filter by ${name}`}>
      {options.map(([value, label]) => (
        <a href={addressWith(name, value)} aria-current={value === (current ?? null) ? "true" : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
};

const TITLES = new Map([
  ["learn", "Learning from edits"],
  ["optimize", "Optimiser run"],
  ["match", "Champion match"],
  ["agreement", "Judge against people"],
  ["draft_cases", "Drafting cases"],
  ["adopt", "Drafting a checklist and cases"],
  ["batch", "Scheduled runs"],
  ["erase", "Erasing drafts"],
  ["retention", "Dropping old texts"],
  ["weekly", "Weekly learning"],
]);

export function titleOfJob({ kind }: { kind: string }): string {
  return TITLES.get(kind) ?? words(kind);
}

export const JobRow: FC<{ job: Omit<JobView, "result">; ofSkill?: boolean }> = ({ job, ofSkill }) => (
  <Row
    title={titleOfJob(job)}
    href={job.kind === "task" ? paths.task(job.id) : paths.job(job.id)}
    facts={[
      !ofSkill && job.skill,
      job.cost_usd > 0 && formatUsd(job.cost_usd),
      <When at={job.created_at} />,
      job.error && truncate(withoutCalls(job.error), 120),
    ]}
    end={<Badge of={job.status} />}
  />
);

const LONGEST_TITLE = 200;

/** A run's summary strings all its changes together, which makes no title. */
export function titleOfProposal({ summary, changes, skill, source }: Proposal): string {
  return (changes.length > 1 && source === "optimize") || summary.length > LONGEST_TITLE
    ? `${pluralize(changes.length, "change")} to ${skill}`
    : summary;
}

export const ProposalRow: FC<{ proposal: Proposal; brief?: boolean }> = ({ proposal, brief }) => (
  <Row
    title={titleOfProposal(proposal)}
    href={paths.proposal(proposal.id)}
    facts={[layerTitle(proposal), !brief && proposal.evidence.figures, <When at={proposal.created_at} />]}
  />
);
