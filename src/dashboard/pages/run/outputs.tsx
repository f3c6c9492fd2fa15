// The page that lists an optimiser run's outputs, or compares one case's outputs in the final test.

import type { Child, FC } from "hono/jsx";
import type { CheckResult } from "../../../evals/checklist.ts";
import { listSamples, requireOptimizeJob, type SampleRow, sampleFilters } from "../../../features/optimize/log.ts";
import { truncate } from "../../../lib/text/strings.ts";
import type { JobView } from "../../../platform/jobs/jobs.ts";
import { Card, EmptyState, Heading } from "../../components/blocks.tsx";
import { Filter, NextPageLink, Row, Rows } from "../../components/lists.tsx";
import { Badge, Notice } from "../../components/status.tsx";
import { Text } from "../../components/text.tsx";
import { parseInput } from "../../form-input.ts";
import { percent } from "../../format.ts";
import { type DashboardPage, type PageRequest, paths } from "../../page.ts";
import { loadCaseInputs, loadFinalTestOutputs } from "../../queries.ts";

/** `dropped_at` is the time at which a job's outputs were deleted. */
export const DeletedOutputsNotice: FC<{ job: JobView }> = ({ job }) =>
  job.dropped_at ? (
    <Notice tone="plain">
      Retention or an erasure has deleted this run's outputs and the judge's reasons. The scores are kept.
    </Notice>
  ) : null;

const PHASE_LABELS: Record<SampleRow["phase"], string> = {
  baseline: "Baseline",
  search: "Search",
  test_original: "Final test, original text",
  test_best: "Final test, best text",
};

/** A sample's `rounds` lists the rounds whose changes were in the skill's text when the output was written. */
const OutputCard: FC<{ sample: SampleRow; input?: string }> = ({
  sample: { phase, rounds, score, failure, output, results },
  input,
}) => (
  <Card
    title={PHASE_LABELS[phase]}
    hint={
      rounds.length > 0 ? `With the changes ${rounds.map((round) => `#${round}`).join(", ")}` : "With the original text"
    }
    aside={score === null ? <Badge status="unscored" /> : <Badge status="scored" label={`Score ${percent(score)}`} />}
  >
    {input && <p class="muted">Input: {truncate(input, 400)}</p>}
    {failure && <Notice tone="unscored">{failure}</Notice>}
    {output !== null && <Text>{output}</Text>}
    <Rows>
      {(results as CheckResult[]).map(({ id, result, reason }) => (
        <Row title={id} meta={[reason]} aside={<Badge status={result} />} />
      ))}
    </Rows>
  </Card>
);

/** One case of the final test: the outputs of the original text beside those of the best text. */
async function caseComparison({ services }: PageRequest, job: JobView, caseId: string): Promise<Child> {
  const [samples, inputs] = await Promise.all([
    loadFinalTestOutputs(services, job.id, caseId),
    loadCaseInputs(services, job, [caseId]),
  ]);
  return (
    <>
      <Card title="Input">
        <Text>{inputs.get(caseId) ?? `The input that the case ${caseId} had in this run is no longer stored.`}</Text>
      </Card>
      <div class="halves">
        {["test_original", "test_best"].map((phase) => (
          <div class="stack">
            {samples
              .filter((sample) => sample.phase === phase)
              .map((sample) => (
                <OutputCard sample={sample} />
              ))}
          </div>
        ))}
      </div>
    </>
  );
}

const OUTPUTS_PER_PAGE = 12;

async function outputList({ services, query, pagination }: PageRequest, job: JobView): Promise<Child> {
  const { items, next_cursor } = await listSamples(services, job.id, {
    ...pagination,
    limit: OUTPUTS_PER_PAGE,
    ...parseInput(sampleFilters, query),
  });
  const inputs = await loadCaseInputs(
    services,
    job,
    items.map(({ case_id }) => case_id),
  );
  return (
    <>
      <Filter name="phase" current={query.phase} options={[[null, "All"], ...Object.entries(PHASE_LABELS)]} />
      {items.length === 0 && (
        <EmptyState title="No outputs here">The run has no outputs that match this filter.</EmptyState>
      )}
      <div class="halves">
        {items.map((sample) => (
          <OutputCard sample={sample} input={inputs.get(sample.case_id)} />
        ))}
      </div>
      <NextPageLink cursor={next_cursor} />
    </>
  );
}

export const outputsPage: DashboardPage = {
  path: "/jobs/:id/outputs",
  async view(request) {
    const { services, id, query } = request;
    const job = await requireOptimizeJob(services, id);
    // `?case=` shows one case of the final test side by side. `?case_id=` only filters the list of outputs.
    const title = query.case
      ? "One case, before and after"
      : query.round
        ? `Outputs of round ${query.round}`
        : query.case_id
          ? "Outputs of one case"
          : "Outputs";
    return {
      title,
      section: "jobs",
      body: (
        <>
          <Heading title={title} breadcrumb={<a href={paths.job(id)}>{job.skill} / Optimiser run</a>} />
          <DeletedOutputsNotice job={job} />
          {await (query.case ? caseComparison(request, job, query.case) : outputList(request, job))}
        </>
      ),
    };
  },
};
