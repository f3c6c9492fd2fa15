import type { FC } from "hono/jsx";
import { settingFaults } from "../../../platform/config/settings.ts";
import { isBusy, listJobs, OPEN_STATUSES } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { hasModel } from "../../../platform/llm/gateway.ts";
import { spendIn } from "../../../platform/llm/spend.ts";
import { countPending, listProposals } from "../../../skills/proposals/proposal.ts";
import { listSkills } from "../../../skills/versions.ts";
import { Card, Columns, Empty, Heading, Stat, Stats } from "../../components/blocks.tsx";
import { JobRow } from "../../components/job-row.tsx";
import { Older, Rows } from "../../components/lists.tsx";
import { Warnings } from "../../components/notice.tsx";
import { ProposalRow } from "../../components/proposal-row.tsx";
import { glanceAt } from "../../queries/overview.ts";
import type { Screen } from "../../screen.ts";
import { FirstSteps } from "./first-steps.tsx";
import { SkillLine } from "./skill-line.tsx";

const FEW = { limit: 5 };

const Spend: FC<{ label: string; spent_usd: number; cap_usd: number }> = ({ label, spent_usd, cap_usd }) => (
  <Stat
    label={label}
    value={
      <>
        {formatUsd(spent_usd)} <small>of {formatUsd(cap_usd)}</small>
      </>
    }
  >
    <meter value={spent_usd} max={cap_usd} aria-label={label} />
  </Stat>
);

export const overview: Screen = {
  path: "/",
  async view({ services, page, url }) {
    const [skills, waiting, pending, jobSpend, generateSpend, ...open] = await Promise.all([
      listSkills(services, page),
      countPending(services),
      listProposals(services, { ...FEW, status: "pending" }),
      spendIn(services, "jobs"),
      spendIn(services, "generate"),
      ...OPEN_STATUSES.map((status) => listJobs(services, { ...FEW, status })),
    ]);
    const jobs = open.flatMap(({ items }) => items);
    const frame = { title: "Overview", section: "overview" } as const;
    if (skills.items.length + jobs.length === 0) return { ...frame, body: <FirstSteps origin={url.origin} /> };

    const glance = await glanceAt(
      services,
      skills.items.map(({ name }) => name),
    );
    const side = (
      <>
        <Card title="Waiting for you" aside={waiting > FEW.limit && <a href="/proposals">All {waiting}</a>}>
          <Rows empty={<Empty title="Nothing to review">A risky change waits here for your yes.</Empty>}>
            {pending.items.map((proposal) => (
              <ProposalRow proposal={proposal} brief />
            ))}
          </Rows>
        </Card>
        <Card title="Jobs under way" aside={<a href="/jobs">All jobs</a>}>
          <Rows empty={<p class="muted">None just now.</p>}>
            {jobs.map((job) => (
              <JobRow job={job} />
            ))}
          </Rows>
        </Card>
      </>
    );
    return {
      ...frame,
      live: jobs.some(isBusy),
      body: (
        <>
          <Heading
            title="Overview"
            below={!hasModel(services.env) && "No model key is set. Learning from edits works without one."}
          >
            <a class="button" href="/new-skill">
              New skill
            </a>
          </Heading>
          <Warnings of={settingFaults(services.env)} />
          <Stats>
            <Stat
              label="Waiting for you"
              value={
                <a href="/proposals">
                  {waiting} <small>to review</small>
                </a>
              }
            />
            <Stat
              label="Jobs"
              value={
                <a href="/jobs">
                  {jobs.length}
                  {open.some(({ next_cursor }) => next_cursor) && "+"} <small>under way</small>
                </a>
              }
            />
            <Spend label="Month's job spend" {...jobSpend} />
            <Spend label="Month's draft spend" {...generateSpend} />
          </Stats>
          <Columns side={side}>
            <Card title="Skills" hint="With the share of words that people edit, week by week. Lower is better.">
              <ul class="rows skills">
                {skills.items.map((skill) => (
                  <SkillLine {...skill} {...glance(skill.name)} />
                ))}
              </ul>
              <Older cursor={skills.next_cursor} />
            </Card>
          </Columns>
        </>
      ),
    };
  },
};
