import { sum } from "../../../lib/stats/summary.ts";
import { sha256 } from "../../../lib/text/hash.ts";
import { timestamp } from "../../../lib/time.ts";
import { commit, type Db, type Write } from "../../../platform/db/client.ts";
import { optimizeRounds, optimizeSamples } from "../../../platform/db/schema/jobs.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { baselineChecks } from "../checklist/details.ts";
import { isScored, type Sample } from "../checklist/sample.ts";
import { type Round, reasonOf, statusOf, tokensOf } from "../search/round.ts";

type RoundRow = typeof optimizeRounds.$inferInsert;

/** Keeps one batch of writes to a few megabytes. */
const SAMPLES_AT_ONCE = 48;

/** Copies a run's rounds and samples into D1 as it goes, for the dashboard and the exports. */
export class RunLog {
  #steps = 0;
  #now = "";
  #samplesSaved = 0;
  readonly #saved = new Map<Round, { state: string; started_at: string }>();
  readonly #job: Job;

  constructor(job: Job, startedAt: string) {
    this.#job = job;
    this.#now = startedAt;
  }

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
        description: "The skill as it was.",
        commit: await sha256(content),
        score_after: score,
        guard_metric: guardMetric,
        tokens: sum(usages.map(tokensOf)),
        cost_usd: sum(usages.map(({ cost_usd }) => cost_usd)),
        started_at: this.#now,
        decided_at: now,
        items_detail: baselineChecks(samples.filter(isScored)),
      }),
    ]);
  }

  /** Saves what is new, and says whether any round is. */
  async save(rounds: Round[], samples: Sample[]): Promise<boolean> {
    const stateOf = ({ verdict, reworks }: Round): string => `${verdict}:${reworks}`;
    const changed = rounds.filter((round) => this.#saved.get(round)?.state !== stateOf(round));
    for (const round of changed) {
      this.#saved.set(round, { state: stateOf(round), started_at: this.#saved.get(round)?.started_at ?? this.#now });
    }
    const fresh = samples.slice(this.#samplesSaved);
    this.#samplesSaved = samples.length;

    let due = changed;
    while (due.length > 0 || fresh.length > 0) {
      const part = fresh.splice(0, SAMPLES_AT_ONCE);
      await this.#write(async (now) => [
        ...(await Promise.all(due.map((round) => this.#rowOf(round, now)))).map((row) => this.#upsert(row)),
        ...part.map((sample) => insertSample(this.#job.db, this.#job.id, sample)),
      ]);
      due = [];
    }
    return changed.length > 0;
  }

  async #write(writesAt: (now: string) => Promise<Write[]>): Promise<void> {
    this.#now = await this.#job.step(`log:${++this.#steps}`, async () => {
      const now = timestamp();
      await commit(this.#job.db, await writesAt(now));
      return now;
    });
  }

  #upsert(row: RoundRow): Write {
    const target = [optimizeRounds.job_id, optimizeRounds.round];
    return this.#job.db.insert(optimizeRounds).values(row).onConflictDoUpdate({ target, set: row });
  }

  async #rowOf(round: Round, now: string): Promise<RoundRow> {
    const { idea, candidate, verdict, strategy, repairs, reworks, guard } = round;
    return {
      job_id: this.#job.id,
      round: round.number,
      status: statusOf(round),
      verdict,
      reason: reasonOf(round),
      kind: idea?.kind ?? null,
      description: idea?.description ?? reasonOf(round),
      check_id: idea?.check_id ?? null,
      commit: candidate === null ? null : await sha256(candidate),
      score_before: round.before,
      score_after: round.after,
      guard,
      guard_metric: round.guardMetric,
      strategy,
      repairs,
      reworks,
      tokens: Math.round(round.tokens),
      cost_usd: round.costUsd,
      started_at: this.#saved.get(round)?.started_at ?? now,
      decided_at: verdict === "pending" ? null : now,
      diagnosis: round.diagnosis,
      patch: idea && { old_text: idea.old_text, new_text: idea.new_text },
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
    rounds: sample.attempts.map((attempt) => Number.parseInt(attempt, 10)),
    score: sample.score,
    failure: sample.failure?.message,
    cost_usd: sum(sample.usages.map(({ cost_usd }) => cost_usd)),
    results: sample.marks.map(({ id, result, reason }) => ({ id, result, reason })),
    output: sample.output,
  };
  return db.insert(optimizeSamples).values(row).onConflictDoNothing();
}
