import { z } from "zod";
import { isBusy, JOB_STATUSES, listJobs } from "../../../platform/jobs/jobs.ts";
import { labelOf } from "../../components/badge.tsx";
import { Card, Empty, Heading } from "../../components/blocks.tsx";
import { JobRow } from "../../components/job-row.tsx";
import { Filter, Older, Rows } from "../../components/lists.tsx";
import type { Screen } from "../../screen.ts";
import { read } from "../../typed.ts";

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
