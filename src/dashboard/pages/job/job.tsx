import type { Child } from "hono/jsx";
import { z } from "zod";
import type { Services } from "../../../platform/config/env.ts";
import { findJob, isBusy, JOB_STATUSES, type JobView, listJobs } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { Card, Empty, Facts, Heading } from "../../components/blocks.tsx";
import { Filter, JobRow, Older, Rows, titleOfJob } from "../../components/lists.tsx";
import { Badge, labelOf } from "../../components/status.tsx";
import { When } from "../../components/text.tsx";
import { read } from "../../form-input.ts";
import { paths, type Screen } from "../../page.ts";
import { debateReport } from "../debates.tsx";
import { runReport } from "../run/report.tsx";
import { matchReport } from "../skill/champion.tsx";
import { task } from "../tasks.tsx";
import { Cancel, jobActions, Stopped } from "./controls.tsx";
import { learnReport } from "./learn-report.tsx";
import {
  adoptReport,
  agreementReport,
  batchReport,
  casesReport,
  countsReport,
  erasureReport,
  plainReport,
  weeklyReport,
} from "./reports.tsx";

export const jobList: Screen = {
  path: "/jobs",
  async view({ services, query, page }) {
    const status = read(z.enum(JOB_STATUSES).optional(), query.status, "status");
    const { items, next_cursor } = await listJobs(services, { ...page, status });
    return {
      title: "Jobs",
      section: "jobs",
      live: items.some(isBusy),
      body: (
        <>
          <Heading
            title="Jobs"
            below="Learning, optimiser runs, matches, debates and tasks, with what each one cost."
          />
          <Filter
            name="status"
            current={status}
            options={[[null, "All"], ...JOB_STATUSES.map((one): [string, string] => [one, labelOf(one)])]}
          />
          <Card title="Newest first">
            <Rows empty={<Empty title="No jobs here">Start one under a skill's Improve tab.</Empty>}>
              {items.map((job) => (
                <JobRow job={job} />
              ))}
            </Rows>
            <Older cursor={next_cursor} />
          </Card>
        </>
      ),
    };
  },
};

/** Shows a kind of job's result, which may be the state so far. */
type Report = (result: never, job: JobView, services: Services) => Child | Promise<Child>;

const REPORTS: Record<string, Report> = {
  adopt: adoptReport,
  agreement: agreementReport,
  batch: batchReport,
  debate: debateReport,
  draft_cases: casesReport,
  erase: erasureReport,
  retention: countsReport,
  learn: learnReport,
  match: matchReport,
  optimize: runReport,
  weekly: weeklyReport,
};

export const job: Screen = {
  path: "/jobs/:id",
  async view(visit) {
    const job = await findJob(visit.services, visit.id);
    if (job.kind === "task") return task.view(visit);
    const { skill, status, cost_usd, budget_usd, parent_id } = job;
    const report = job.result
      ? await (REPORTS[job.kind] ?? plainReport)(job.result as never, job, visit.services)
      : null;
    const cost = `${formatUsd(cost_usd)}${budget_usd ? ` of ${formatUsd(budget_usd)}` : ""} spent`;
    return {
      title: titleOfJob(job),
      section: job.kind === "debate" ? "debates" : "jobs",
      live: isBusy(job) || status === "waiting",
      body: (
        <>
          <Heading
            title={titleOfJob(job)}
            above={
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
                <Badge of={status} />
              </span>
            }
            below={
              <Facts
                of={[
                  <When at={job.created_at} />,
                  cost,
                  parent_id && <a href={paths.job(parent_id)}>The job that started it</a>,
                ]}
              />
            }
          >
            <Cancel job={job} />
          </Heading>
          <Stopped job={job} />
          <div id="report" class="stack">
            {report ??
              (isBusy(job) && (
                <Empty title={status === "queued" ? "Waiting for its turn" : "Working on it"}>
                  This page updates by itself. You can also leave and come back.
                </Empty>
              ))}
          </div>
        </>
      ),
    };
  },
  actions: { ...task.actions, ...jobActions },
};
