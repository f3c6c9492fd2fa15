import type { FC } from "hono/jsx";
import { clip } from "../../lib/text/clip.ts";
import type { JobView } from "../../platform/jobs/jobs.ts";
import { formatUsd } from "../../platform/llm/cost.ts";
import { withoutCalls, words } from "../format.ts";
import { paths } from "../paths.ts";
import { Badge } from "./badge.tsx";
import { Row } from "./lists.tsx";
import { When } from "./text.tsx";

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
      job.error && clip(withoutCalls(job.error), 120),
    ]}
    end={<Badge of={job.status} />}
  />
);
