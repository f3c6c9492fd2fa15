// The page of one job: its status, its controls, and a report of its result that depends on the job's kind.

import type { Child } from "hono/jsx";
import { type JobResults, withCurrentResult } from "../../../features/jobs.ts";
import type { Services } from "../../../platform/config/env.ts";
import { isQueuedOrRunning, type JobView, requireJob } from "../../../platform/jobs/jobs.ts";
import { formatUsd } from "../../../platform/llm/cost.ts";
import { EmptyState, Heading, Metadata } from "../../components/blocks.tsx";
import { jobTitle } from "../../components/lists.tsx";
import { Badge } from "../../components/status.tsx";
import { Timestamp } from "../../components/text.tsx";
import { loadOutcomes } from "../../job-outcomes.ts";
import { type DashboardPage, paths } from "../../page.ts";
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
  adoptionReport,
  batchReport,
  countsReport,
  draftedCasesReport,
  jsonReport,
  judgeAgreementReport,
  weeklyLearningReport,
} from "./reports.tsx";

/** Renders the result of one job kind. While the job is running, the result may be partial. */
type Report<Result = never> = (result: Result, job: JobView, services: Services) => Child | Promise<Child>;

/** The report for each job kind. A kind that is not listed gets `jsonReport`. */
const REPORTS: Record<string, Report> = {
  adopt: adoptionReport,
  agreement: judgeAgreementReport,
  batch: batchReport,
  debate: debateReport,
  draft_cases: draftedCasesReport,
  erase: erasureReport,
  eval: evalReport,
  retention: countsReport,
  learn: learnReport,
  match: matchReport,
  optimize: runReport,
  weekly: weeklyLearningReport,
} satisfies { [Kind in keyof JobResults]?: Report<JobResults[Kind]> };

export const jobPage: DashboardPage = {
  path: "/jobs/:id",
  async view(request) {
    const job = await withCurrentResult(request.services, await requireJob(request.services, request.id));
    if (job.kind === "task") return taskPage.view(request);
    const { skill, status, cost_usd, budget_usd, parent_id } = job;
    const report = job.result
      ? await (REPORTS[job.kind] ?? jsonReport)(job.result as never, job, request.services)
      : null;
    // A finished job's badge shows its outcome, such as "improved", if it has one.
    const badgeStatus = (await loadOutcomes(request.services, [job.id])).get(job.id)?.code ?? status;
    // A batch makes no model calls itself. Its result has the total cost of the optimiser runs that it started.
    const spentUsd = job.kind === "batch" ? ((job.result as JobResults["batch"] | null)?.cost_usd ?? 0) : cost_usd;
    const spendLabel = `${formatUsd(spentUsd)}${budget_usd ? ` of ${formatUsd(budget_usd)}` : ""} spent`;
    return {
      title: jobTitle(job),
      section: job.kind === "debate" ? "debates" : "jobs",
      autoRefresh: isQueuedOrRunning(job) || status === "waiting",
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
                <Badge status={badgeStatus} />
              </span>
            }
            subtitle={
              <Metadata
                items={[
                  <Timestamp at={job.created_at} />,
                  spendLabel,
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
              (isQueuedOrRunning(job) && (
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
