import type { Child } from "hono/jsx";
import type { Services } from "../../../platform/config/env.ts";
import { findJob, isBusy, type JobView } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { Badge } from "../../components/badge.tsx";
import { Empty, Facts, Heading } from "../../components/blocks.tsx";
import { titleOfJob } from "../../components/job-row.tsx";
import { When } from "../../components/text.tsx";
import { paths } from "../../paths.ts";
import type { Screen } from "../../screen.ts";
import { debateReport } from "../arena/debate-report.tsx";
import { matchReport } from "../arena/match-report.tsx";
import { runReport } from "../run/report.tsx";
import { task } from "../tasks/task.tsx";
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
} from "./small-reports.tsx";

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
