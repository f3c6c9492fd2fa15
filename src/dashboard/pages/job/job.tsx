import type { Child } from "hono/jsx";
import { z } from "zod";
import { type JobResults, withCurrentResult } from "../../../features/jobs.ts";
import type { Services } from "../../../platform/config/env.ts";
import { findJob, isBusy, JOB_STATUSES, type JobView, listJobs } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { Card, EmptyState, Heading, Metadata } from "../../components/blocks.tsx";
import { Filter, JobRow, jobTitle, NextPageLink, Rows } from "../../components/lists.tsx";
import { Badge, statusLabel } from "../../components/status.tsx";
import { Timestamp } from "../../components/text.tsx";
import { parseInput } from "../../form-input.ts";
import { type DashboardPage, paths } from "../../page.ts";
import { jobOutcomes, withOutcomes } from "../../queries.ts";
import { erasureReport } from "../admin/erasure.tsx";
import { debateReport } from "../debates.tsx";
import { runReport } from "../run/report.tsx";
import { matchReport } from "../skill/champion.tsx";
import { evalReport } from "../skill/scores.tsx";
import { taskPage } from "../tasks.tsx";
import { CancelButton, jobActions, MoreSamplesCard, ResumeCard } from "./controls.tsx";
import { jobInputCards } from "./input.tsx";
import { learnReport } from "./learn-report.tsx";
import {
  adoptReport,
  agreementReport,
  batchReport,
  casesReport,
  countsReport,
  jsonReport,
  weeklyReport,
} from "./reports.tsx";

export const jobListPage: DashboardPage = {
  path: "/jobs",
  async view({ services, query, pagination }) {
    const status = parseInput(z.enum(JOB_STATUSES).optional(), query.status, "status");
    const { items, next_cursor } = await withOutcomes(services, await listJobs(services, { ...pagination, status }));
    return {
      title: "Jobs",
      section: "jobs",
      autoRefresh: items.some(isBusy),
      body: (
        <>
          <Heading
            title="Jobs"
            subtitle="Learning, optimiser runs, matches, debates and tasks, with what each one cost."
          />
          <Filter
            name="status"
            current={status}
            options={[[null, "All"], ...JOB_STATUSES.map((value): [string, string] => [value, statusLabel(value)])]}
          />
          <Card title="Newest first">
            <Rows empty={<EmptyState title="No jobs here">Start one under a skill's Improve tab.</EmptyState>}>
              {items.map((job) => (
                <JobRow job={job} />
              ))}
            </Rows>
            <NextPageLink cursor={next_cursor} />
          </Card>
        </>
      ),
    };
  },
};

/** Renders the result of one job kind. While the job is running, the result may be partial. */
type Report<Result = never> = (result: Result, job: JobView, services: Services) => Child | Promise<Child>;

/** A kind that is not listed gets the generic report. */
const REPORTS: Record<string, Report> = {
  adopt: adoptReport,
  agreement: agreementReport,
  batch: batchReport,
  debate: debateReport,
  draft_cases: casesReport,
  erase: erasureReport,
  eval: evalReport,
  retention: countsReport,
  learn: learnReport,
  match: matchReport,
  optimize: runReport,
  weekly: weeklyReport,
} satisfies { [Kind in keyof JobResults]?: Report<JobResults[Kind]> };

export const jobPage: DashboardPage = {
  path: "/jobs/:id",
  async view(request) {
    const job = await withCurrentResult(request.services, await findJob(request.services, request.id));
    if (job.kind === "task") return taskPage.view(request);
    const { skill, status, cost_usd, budget_usd, parent_id } = job;
    const report = job.result
      ? await (REPORTS[job.kind] ?? jsonReport)(job.result as never, job, request.services)
      : null;
    const outcome = (await jobOutcomes(request.services, [job.id])).get(job.id) ?? status;
    const cost = `${formatUsd(cost_usd)}${budget_usd ? ` of ${formatUsd(budget_usd)}` : ""} spent`;
    return {
      title: jobTitle(job),
      section: job.kind === "debate" ? "debates" : "jobs",
      autoRefresh: isBusy(job) || status === "waiting",
      body: (
        <>
          <Heading
            title={jobTitle(job)}
            breadcrumb={
              <>
                <a href="/jobs">Jobs</a>
                {skill && (
                  <>
                    {" "}
                    / <a href={paths.skill(skill)}>{skill}</a>
                  </>
                )}
              </>
            }
            badge={
              <span role="status">
                <Badge status={outcome} />
              </span>
            }
            subtitle={
              <Metadata
                items={[
                  <Timestamp at={job.created_at} />,
                  cost,
                  parent_id && <a href={paths.job(parent_id)}>Parent job</a>,
                ]}
              />
            }
          >
            <CancelButton job={job} />
          </Heading>
          <ResumeCard job={job} />
          <MoreSamplesCard job={job} />
          <div id="report" class="stack">
            {report ??
              (isBusy(job) && (
                <EmptyState title={status === "queued" ? "Queued" : "In progress"}>
                  This page updates automatically. You can also leave and come back.
                </EmptyState>
              ))}
          </div>
          {await jobInputCards(request.services, job)}
        </>
      ),
    };
  },
  actions: { ...taskPage.actions, ...jobActions },
};
