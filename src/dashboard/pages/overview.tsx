// The dashboard's home page, and the page that creates a skill. With no skills yet, the home page shows how to start.

import type { FC } from "hono/jsx";
import { z } from "zod";
import { Problem } from "../../lib/errors.ts";
import { pluralize } from "../../lib/text/strings.ts";
import { skillNameField, skillTextField } from "../../platform/config/fields.ts";
import { findSettingErrors } from "../../platform/config/settings.ts";
import { isQueuedOrRunning, listJobs, UNFINISHED_JOB_STATUSES } from "../../platform/jobs/jobs.ts";
import { hasModel } from "../../platform/llm/gateway.ts";
import { readMonthlySpend } from "../../platform/llm/spend.ts";
import { countPending, listProposals } from "../../skills/proposals/proposal.ts";
import { saveSkill } from "../../skills/publish.ts";
import type { Trial } from "../../skills/trial-state.ts";
import { findLiveVersion, listSkills } from "../../skills/versions.ts";
import { EditRatioChange, Sparkline, weeksWithEditRatio } from "../charts/edit-ratio.tsx";
import { Card, Columns, EmptyState, Heading, Metadata, Stat, Stats } from "../components/blocks.tsx";
import { Form, Input, TextArea } from "../components/forms.tsx";
import { JobRow, NextPageLink, ProposalRow, Rows } from "../components/lists.tsx";
import { describeServedVersions } from "../components/serving.tsx";
import { Badge, Warnings } from "../components/status.tsx";
import { Snippet, Timestamp } from "../components/text.tsx";
import { parseInput } from "../form-input.ts";
import { percent } from "../format.ts";
import { DASHBOARD_AUTHOR, type DashboardPage, paths } from "../page.ts";
import { loadRunningTrials, loadSkillOverviews, type SkillOverview } from "../queries.ts";
import { MonthlySpendStat } from "./spend/layout.tsx";

const FIRST_STEPS = [
  {
    title: "1. Store a skill",
    hint: "A SKILL.md, or plain guidelines for one kind of writing. Set WHETSTONE_KEY to your admin key first.",
    endpoint: "PUT /v1/skills/email",
    body: { content: "Write short, friendly emails." },
  },
  {
    title: "2. Send drafts with their edited finals",
    hint: "Whetstone compares each draft with its final.",
    endpoint: "POST /v1/drafts",
    body: { skill: "email", ai_draft: "Dear Mina, it ships today.", human_final: "Hi Mina, it ships today." },
  },
  {
    title: "3. Learn from the edits",
    hint: "Recurring edits become rules. Safe rules go live, and risky ones wait for your review. This needs no model key.",
    endpoint: "POST /v1/skills/email/learn",
    body: {},
  },
];

const FirstSteps: FC<{ origin: string }> = ({ origin }) => (
  <>
    <Heading
      title="Begin with one skill"
      subtitle={
        <>
          You can do everything in the dashboard, or from an app with the API calls below. To look around first, run{" "}
          <code>npm start -- --example</code>.
        </>
      }
    >
      <a class="button primary" href="/new-skill">
        Write your first skill
      </a>
    </Heading>
    {FIRST_STEPS.map(({ title, hint, endpoint, body }) => (
      <Card title={title} hint={hint}>
        <Snippet>
          {[
            `curl -X ${endpoint.replace(" ", ` ${origin}`)}`,
            '-H "Authorization: Bearer $WHETSTONE_KEY"',
            `-d '${JSON.stringify(body)}'`,
          ].join(" \\\n  ")}
        </Snippet>
      </Card>
    ))}
  </>
);

type SkillRowProps = SkillOverview & { name: string; version: number | null; updated_at: string | null; trial?: Trial };

const SkillRow: FC<SkillRowProps> = ({ name, version, updated_at, trial, pendingCount, weeks: allWeeks }) => {
  const weeks = weeksWithEditRatio(allWeeks);
  const finalCount = weeks.reduce((sum, week) => sum + week.finals, 0);
  return (
    <li>
      <div>
        <div class="title">
          <a class="name" href={paths.skill(name)}>
            {name}
          </a>
          {pendingCount > 0 && <Badge status="pending" label={`${pendingCount} to review`} />}
        </div>
        <Metadata
          items={[
            version ? describeServedVersions(version, trial) : "No text yet",
            updated_at && <Timestamp at={updated_at} />,
            finalCount > 0 && pluralize(finalCount, "final"),
          ]}
        />
      </div>
      <div>{weeks.length > 1 && <Sparkline weeks={weeks} />}</div>
      <div class="edit-ratio">
        {weeks.length > 0 && (
          <div class="value">
            {percent(weeks.at(-1)?.edit_ratio)} <small>edited</small>
          </div>
        )}
        <div class="hint">
          <EditRatioChange weeks={weeks} />
        </div>
      </div>
    </li>
  );
};

/** How many proposals, and how many jobs of each status, the sidebar lists. */
const SIDEBAR_PAGINATION = { limit: 5 };

export const overviewPage: DashboardPage = {
  path: "/",
  async view({ services, pagination, url }) {
    const [skills, pendingCount, pendingProposals, jobSpend, generatedDraftSpend, ...activeJobPages] =
      await Promise.all([
        listSkills(services, pagination),
        countPending(services),
        listProposals(services, { ...SIDEBAR_PAGINATION, status: "pending" }),
        readMonthlySpend(services, "jobs"),
        readMonthlySpend(services, "generate"),
        ...UNFINISHED_JOB_STATUSES.map((status) => listJobs(services, { ...SIDEBAR_PAGINATION, status })),
      ]);
    const activeJobs = activeJobPages.flatMap(({ items }) => items);
    const titleAndSection = { title: "Overview", section: "overview" } as const;
    if (skills.items.length + activeJobs.length === 0)
      return { ...titleAndSection, body: <FirstSteps origin={url.origin} /> };

    const names = skills.items.map(({ name }) => name);
    const [overviewOf, trials] = await Promise.all([
      loadSkillOverviews(services, names),
      loadRunningTrials(services, names),
    ]);
    const sidebar = (
      <>
        <Card
          title="Waiting for review"
          aside={pendingCount > SIDEBAR_PAGINATION.limit && <a href="/proposals">All {pendingCount}</a>}
        >
          <Rows empty={<EmptyState title="Nothing to review">Risky changes wait here for your approval.</EmptyState>}>
            {pendingProposals.items.map((proposal) => (
              <ProposalRow proposal={proposal} compact />
            ))}
          </Rows>
        </Card>
        <Card title="Active jobs" aside={<a href="/jobs">All jobs</a>}>
          <Rows empty={<p class="muted">None at the moment.</p>}>
            {activeJobs.map((job) => (
              <JobRow job={job} />
            ))}
          </Rows>
        </Card>
      </>
    );
    return {
      ...titleAndSection,
      autoRefresh: activeJobs.some(isQueuedOrRunning),
      body: (
        <>
          <Heading
            title="Overview"
            subtitle={!hasModel(services.env) && "No model key is set. Learning from edits works without one."}
          >
            <a class="button" href="/new-skill">
              New skill
            </a>
          </Heading>
          <Warnings messages={findSettingErrors(services.env)} />
          <Stats>
            <Stat
              label="Waiting for review"
              value={
                <a href="/proposals">
                  {pendingCount} <small>to review</small>
                </a>
              }
            />
            <Stat
              label="Jobs"
              value={
                <a href="/jobs">
                  {activeJobs.length}
                  {activeJobPages.some(({ next_cursor }) => next_cursor) && "+"} <small>active</small>
                </a>
              }
            />
            <MonthlySpendStat pool="jobs" {...jobSpend} />
            <MonthlySpendStat pool="generate" {...generatedDraftSpend} />
          </Stats>
          <Columns side={sidebar}>
            <Card title="Skills" hint="The chart shows the share of words that people edit each week. Lower is better.">
              <ul class="rows skills">
                {skills.items.map((skill) => (
                  <SkillRow {...skill} {...overviewOf(skill.name)} trial={trials.get(skill.name)} />
                ))}
              </ul>
              <NextPageLink cursor={skills.next_cursor} />
            </Card>
          </Columns>
        </>
      ),
    };
  },
};

export const newSkillPage: DashboardPage = {
  path: "/new-skill",
  view: async () => ({
    title: "New skill",
    section: "overview",
    body: (
      <>
        <Heading title="New skill" breadcrumb={<a href="/">Overview</a>} />
        <Card
          title="First version"
          hint="Paste a SKILL.md, or write a few lines of guidelines. Whetstone adds rules as it learns."
        >
          <Form intent="create" submitLabel="Create the skill" kind="primary">
            <Input
              name="name"
              label="Name"
              placeholder="support-email"
              hint="Letters, digits, dots, hyphens and underscores."
              required
            />
            <TextArea name="content" label="Text" rows={16} code required />
          </Form>
        </Card>
      </>
    ),
  }),
  actions: {
    async create({ services }, form) {
      const input = { name: form.text("name").trim(), content: form.text("content") };
      const { name, content } = parseInput(z.object({ name: skillNameField, content: skillTextField }), input);
      if (await findLiveVersion(services, name))
        throw new Problem("already_exists", `A skill named "${name}" already exists. Choose another name.`);
      // `base_version: 0` means that the skill is expected to have no version yet.
      await saveSkill(services, name, content, { author: DASHBOARD_AUTHOR, base_version: 0 });
      return { redirect: paths.skill(name), notice: "Version 1 is live." };
    },
  },
};
