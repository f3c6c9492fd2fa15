// The list of all jobs, with filters by skill, kind and status.

import { z } from "zod";
import { jobKinds } from "../../../features/jobs.ts";
import { shortTextField, skillNameField } from "../../../platform/config/fields.ts";
import { isQueuedOrRunning, JOB_STATUSES, listJobs } from "../../../platform/jobs/jobs.ts";
import { Card, EmptyState, Heading } from "../../components/blocks.tsx";
import { Select } from "../../components/forms.tsx";
import { Filter, FilterForm, JobRow, jobTitle, NextPageLink, Rows } from "../../components/lists.tsx";
import { renderSkillSelect } from "../../components/skill-select.tsx";
import { statusLabel } from "../../components/status.tsx";
import { parseInput } from "../../form-input.ts";
import { withOutcomes } from "../../job-outcomes.ts";
import type { DashboardPage } from "../../page.ts";

const jobFilters = z.object({ skill: skillNameField, kind: shortTextField, status: z.enum(JOB_STATUSES) }).partial();

function kindOptions(selectedKind: string | undefined): [string, string][] {
  const kinds = new Set([...jobKinds.map(({ kind }) => kind), ...(selectedKind ? [selectedKind] : [])]);
  const options = [...kinds].map((kind): [string, string] => [kind, jobTitle({ kind })]);
  return [["", "All kinds"], ...options.sort(([, a], [, b]) => a.localeCompare(b))];
}

export const jobListPage: DashboardPage = {
  path: "/jobs",
  async view({ services, query, pagination }) {
    const filters = parseInput(jobFilters, query);
    const [{ items, next_cursor }, skillSelect] = await Promise.all([
      listJobs(services, { ...pagination, ...filters }).then((page) => withOutcomes(services, page)),
      renderSkillSelect(services, filters.skill),
    ]);
    const emptyState =
      Object.keys(filters).length > 0 ? (
        <EmptyState title="No jobs match these filters">
          <a href="/jobs">Show all jobs</a>
        </EmptyState>
      ) : (
        <EmptyState title="No jobs here">Start one under a skill's Improve tab.</EmptyState>
      );
    return {
      title: "Jobs",
      section: "jobs",
      autoRefresh: items.some(isQueuedOrRunning),
      body: (
        <>
          <Heading title="Jobs" subtitle="What each job found or decided, and what it cost." />
          <FilterForm submitLabel="Filter" preservedParams={["status"]}>
            {skillSelect}
            <Select name="kind" label="Kind" value={filters.kind} options={kindOptions(filters.kind)} />
          </FilterForm>
          <Filter
            name="status"
            current={filters.status}
            options={[[null, "All"], ...JOB_STATUSES.map((value): [string, string] => [value, statusLabel(value)])]}
          />
          <Card title="Newest first">
            <Rows empty={emptyState}>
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
