// The log of an optimiser run's rounds and samples in D1: writing, reading and exporting it.

import { eq, getTableColumns, sql } from "drizzle-orm";
import { z } from "zod";
import { Problem } from "../../lib/errors.ts";
import { sum } from "../../lib/stats/summary.ts";
import { sha256 } from "../../lib/text/hash.ts";
import { truncate } from "../../lib/text/strings.ts";
import { SECOND, timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { commit, type Db, type Write } from "../../platform/db/client.ts";
import { filterBy, type Page, type PageQuery, readPage } from "../../platform/db/page.ts";
import { jobs, optimizeRounds, optimizeSamples } from "../../platform/db/schema/jobs.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { isCancelledOrFailed, type JobView, requireJob } from "../../platform/jobs/jobs.ts";
import { baselineChecks } from "./checklist/diagnostics.ts";
import { isScored, type Sample } from "./checklist/samples.ts";
import type { OptimizeOptions } from "./options.ts";
import { markIfCancelledOrFailed, type OptimizeResult } from "./result.ts";
import { isCompleteChange, roundReason, roundStatus, type SearchRound, totalTokens } from "./search/round.ts";

type NewRoundRow = typeof optimizeRounds.$inferInsert;

/** Keeps one batch of writes to a few megabytes. */
const MAX_SAMPLES_PER_WRITE = 48;
export const MAX_LOGGED_INPUT_LENGTH = 4000;

/** A round is saved again whenever this key changes. `reworks` counts the editor's revisions of the round's change. */
const stateKey = ({ verdict, reworks }: SearchRound): string => `${verdict}:${reworks}`;

/** Copies a run's rounds and samples into D1 during the run, for the dashboard and the exports. */
export class RunLog {
  #stepCount = 0;
  #lastWriteAt = "";
  /** Added to each sample's number, so that a continued log does not overwrite its earlier samples. */
  #sampleOffset = 0;
  /** The saved samples, each with its `failure` at the time. If a retry changes it, the sample is saved again. */
  readonly #savedSamples = new Map<Sample, Sample["failure"]>();
  readonly #savedRounds = new Map<SearchRound, { state: string; started_at: string }>();
  readonly #job: Job;

  constructor(job: Job, startedAt: string) {
    this.#job = job;
    this.#lastWriteAt = startedAt;
  }

  /** Continues a log that already holds these rounds and the samples numbered up to `lastSampleNumber`. */
  continueFrom(rounds: SearchRound[], rows: Pick<RoundRow, "round" | "started_at">[], lastSampleNumber: number): void {
    this.#sampleOffset = lastSampleNumber;
    for (const { round: number, started_at } of rows) {
      const round = rounds[number - 1];
      if (round) this.#savedRounds.set(round, { state: stateKey(round), started_at });
    }
  }

  /** `guardMetric` is the number that the user's guard command measured, in a run that optimises a metric. */
  async saveBaseline(
    content: string,
    score: number | null,
    guardMetric: number | null,
    samples: Sample[],
  ): Promise<void> {
    const usages = samples.flatMap((sample) => sample.usages);
    await this.#write(async (now) => [
      this.#upsert({
        job_id: this.#job.id,
        round: 0,
        status: "baseline",
        description: "The original skill.",
        // The column `commit` is a hash of the text, and `items_detail` has the results of each check.
        commit: await sha256(content),
        score_after: score,
        guard_metric: guardMetric,
        tokens: sum(usages.map(totalTokens)),
        cost_usd: sum(usages.map(({ cost_usd }) => cost_usd)),
        started_at: this.#lastWriteAt,
        decided_at: now,
        items_detail: baselineChecks(samples.filter(isScored)),
      }),
    ]);
  }

  /** Saves new samples and new or changed rounds. Returns whether any round changed. */
  async save(rounds: SearchRound[], samples: Sample[]): Promise<boolean> {
    const changedRounds = rounds.filter((round) => this.#savedRounds.get(round)?.state !== stateKey(round));
    for (const round of changedRounds) {
      this.#savedRounds.set(round, {
        state: stateKey(round),
        started_at: this.#savedRounds.get(round)?.started_at ?? this.#lastWriteAt,
      });
    }
    const newSamples = samples.filter((sample) => this.#savedSamples.get(sample) !== sample.failure);
    for (const sample of newSamples) this.#savedSamples.set(sample, sample.failure);

    let unsavedRounds = changedRounds;
    while (unsavedRounds.length > 0 || newSamples.length > 0) {
      const chunk = newSamples.splice(0, MAX_SAMPLES_PER_WRITE);
      await this.#write(async (now) => [
        ...(await Promise.all(unsavedRounds.map((round) => this.#buildRoundRow(round, now)))).map((row) =>
          this.#upsert(row),
        ),
        ...chunk.map((sample) =>
          insertSample(this.#job.db, this.#job.id, { ...sample, number: this.#sampleOffset + sample.number }),
        ),
      ]);
      unsavedRounds = [];
    }
    return changedRounds.length > 0;
  }

  async #write(buildWrites: (now: string) => Promise<Write[]>): Promise<void> {
    this.#lastWriteAt = await this.#job.step(`log:${++this.#stepCount}`, async () => {
      const now = timestamp();
      await commit(this.#job.db, await buildWrites(now));
      return now;
    });
  }

  #upsert(row: NewRoundRow): Write {
    const target = [optimizeRounds.job_id, optimizeRounds.round];
    return this.#job.db.insert(optimizeRounds).values(row).onConflictDoUpdate({ target, set: row });
  }

  async #buildRoundRow(round: SearchRound, now: string): Promise<NewRoundRow> {
    const { change, candidate: changedText, verdict, strategy, repairs, reworks, guard } = round;
    return {
      job_id: this.#job.id,
      round: round.number,
      status: roundStatus(round),
      verdict,
      reason: roundReason(round),
      kind: change?.kind ?? null,
      description: change?.description ?? roundReason(round),
      check_id: change?.check_id ?? null,
      commit: changedText === null ? null : await sha256(changedText),
      score_before: round.before,
      score_after: round.after,
      effect: round.effect,
      guard,
      guard_metric: round.guardMetric,
      strategy,
      // `repairs` counts rewrites of a change that was invalid, and `reworks` of a change that made a guard worse.
      repairs,
      reworks,
      tokens: Math.round(round.tokens),
      cost_usd: round.costUsd,
      started_at: this.#savedRounds.get(round)?.started_at ?? now,
      decided_at: verdict === "pending" ? null : now,
      diagnosis: round.diagnosis,
      patch: isCompleteChange(change) ? { old_text: change.old_text, new_text: change.new_text } : null,
      items_detail: round.checks,
    };
  }
}

function insertSample(db: Db, job_id: string, sample: Sample): Write {
  const row = {
    job_id,
    sample: sample.number,
    phase: sample.phase,
    case_id: sample.caseId,
    input: truncate(sample.input, MAX_LOGGED_INPUT_LENGTH),
    // The rounds whose changes were in the sample's text. Each patch id starts with its round's number.
    rounds: sample.patchIds.map((id) => Number.parseInt(id, 10)),
    score: sample.score,
    failure: sample.failure?.message ?? null,
    cost_usd: sum(sample.usages.map(({ cost_usd }) => cost_usd)),
    results: sample.results.map(({ id, result, reason }) => ({ id, result, reason })),
    output: sample.output,
  };
  const target = [optimizeSamples.job_id, optimizeSamples.sample];
  return db.insert(optimizeSamples).values(row).onConflictDoUpdate({ target, set: row });
}

export type RoundRow = typeof optimizeRounds.$inferSelect;
export type SampleRow = typeof optimizeSamples.$inferSelect;

export async function requireOptimizeJob(services: Services, id: string): Promise<JobView> {
  const job = await requireJob(services, id);
  if (job.kind !== "optimize")
    throw new Problem("not_found", `Only optimize jobs have rounds, and this job's kind is ${job.kind}.`);
  return job;
}

/** The options that a run was started with. */
export async function readRunOptions({ db }: Services, id: string): Promise<OptimizeOptions> {
  const [row] = await db.select({ input: jobs.input }).from(jobs).where(eq(jobs.id, id));
  return (row?.input ?? {}) as OptimizeOptions;
}

/** All of a run's rounds, starting with the baseline. There are at most 200, so they are not paginated. */
export function listRounds({ db }: Services, id: string): Promise<RoundRow[]> {
  return db.select().from(optimizeRounds).where(eq(optimizeRounds.job_id, id)).orderBy(optimizeRounds.round);
}

export const sampleFilters = z.object({
  round: z.coerce.number().int().min(1).optional(),
  phase: z.enum(optimizeSamples.phase.enumValues).optional(),
  case_id: z.string().optional(),
});

/** Lists samples, newest first. The filter `round` selects the samples whose text included that round's change. */
export async function listSamples(
  { db }: Services,
  id: string,
  query: PageQuery & z.infer<typeof sampleFilters>,
): Promise<Page<SampleRow>> {
  return readPage(db, query, {
    from: optimizeSamples,
    columns: getTableColumns(optimizeSamples),
    where: [
      eq(optimizeSamples.job_id, id),
      query.round ? sql`${query.round} in (select value from json_each(${optimizeSamples.rounds}))` : undefined,
      filterBy(optimizeSamples.phase, query.phase),
      filterBy(optimizeSamples.case_id, query.case_id),
    ],
    sortKey: sql`${optimizeSamples.sample}`,
  });
}

const TSV_COLUMNS = ["iteration", "commit", "metric", "delta", "guard", "guard-metric", "status", "description"];

/** The export format calls a round's change a mutation. */
type ExportedRound = Omit<RoundRow, "job_id" | "kind" | "description" | "started_at" | "decided_at"> & {
  mutation_type: string | null;
  mutation_description: string;
  decision: "KEEP" | "REVERT";
  timestamp: string | null;
  seconds: number;
};

interface RunExport {
  skill: string | null;
  started_at: string;
  rounds: ExportedRound[];
  baseline_score: number | null;
  final_score: number | null;
  total_rounds: number;
  kept: number;
  reverted: number;
  verdict: string | null;
  stop_reason: string | null;
  cost_usd: number;
}

/** Exports the rounds that have a verdict, with the run's totals. */
export function exportJson(job: JobView, rows: RoundRow[]): RunExport {
  const storedResult = job.result as OptimizeResult | null;
  const result = storedResult && markIfCancelledOrFailed(storedResult, job.status);
  const rounds: ExportedRound[] = rows
    .filter(({ status }) => status !== "baseline" && status !== "pending")
    .map(({ job_id: _, round, kind, description, started_at, decided_at, ...rest }) => ({
      round,
      mutation_type: kind,
      mutation_description: description,
      decision: rest.status === "keep" ? "KEEP" : "REVERT",
      timestamp: decided_at,
      seconds: (Date.parse(decided_at ?? started_at) - Date.parse(started_at)) / SECOND,
      ...rest,
    }));
  const kept = rounds.filter(({ decision }) => decision === "KEEP").length;
  return {
    skill: job.skill,
    started_at: job.created_at,
    rounds,
    baseline_score: result?.baseline_score ?? null,
    final_score: result?.final_score ?? null,
    total_rounds: rounds.length,
    kept,
    reverted: rounds.length - kept,
    verdict: result?.verdict ?? null,
    stop_reason: isCancelledOrFailed(job) ? job.status : (result?.stop_reason ?? null),
    cost_usd: job.cost_usd,
  };
}

export function exportTsv(rows: RoundRow[]): string {
  const lines = rows
    .filter(({ status }) => status !== "pending")
    .map((row) => {
      const { score_before: before, score_after: after } = row;
      const delta = row.status === "baseline" ? 0 : before === null || after === null ? null : after - before;
      const measurementCells = [numberCell(after), numberCell(delta), row.guard ?? "", numberCell(row.guard_metric)];
      return [row.round, row.commit ?? "", ...measurementCells, statusCell(row), textCell(row.description)];
    });
  return [TSV_COLUMNS, ...lines].map((cells) => `${cells.join("\t")}\n`).join("");
}

/**
 * The TSV format has no "skipped" status. A skipped round is written as "crash" if it produced no change, and as
 * "metric-error" if its change got no score.
 */
function statusCell({ status, commit }: RoundRow): string {
  if (status !== "skipped") return status;
  return commit === null ? "crash" : "metric-error";
}

function numberCell(value: number | null): string {
  return value === null ? "" : String(Number(value.toPrecision(10)));
}

/** A leading apostrophe stops a spreadsheet from interpreting the text as a formula, number, date or quoted field. */
function textCell(text: string): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return /^[-=+@"\d＝＋－＠]/.test(line) ? `'${line}` : line;
}

/** Clears a run's inputs and outputs, the judge's reasons and the editor's diagnoses. Its rounds and scores stay. */
export function clearLoggedOutputs(db: Db, jobId: string): Write[] {
  const checksWithoutOutputs = sql`(select json_group_array(json_set(value, '$.output', null, '$.reason', null)) from json_each(${optimizeRounds.items_detail}))`;
  return [
    db.update(optimizeSamples).set({ input: null, output: null, results: [] }).where(eq(optimizeSamples.job_id, jobId)),
    db
      .update(optimizeRounds)
      .set({ items_detail: checksWithoutOutputs, diagnosis: null })
      .where(eq(optimizeRounds.job_id, jobId)),
  ];
}
