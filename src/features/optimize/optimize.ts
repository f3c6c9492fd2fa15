import { commit } from "../../platform/db/client.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { MetricScorer } from "./metric/scorer.ts";
import { limitsOf } from "./options.ts";
import { gateRun, type Offer, propose } from "./proposal.ts";
import { type FinalTest, type OptimizeResult, verdictOfRun } from "./result.ts";
import { type ResumeOptions, strategyAfter, tellOfPlateau } from "./resume.ts";
import { openRun, type Run } from "./run.ts";
import { statusOf } from "./search/round.ts";
import { search } from "./search/search.ts";
import type { StopReason } from "./search/stop.ts";
import type { OptimizeInput } from "./start.ts";
import { summaryOf } from "./summary.ts";

/** The optimize job: baseline, search, final test, proposal. After a plateau it rests, and may do another leg. */
export async function runOptimize(job: Job, input: OptimizeInput): Promise<OptimizeResult> {
  const run = await openRun(job, input);
  const { ledger, editor, scorer, limits, log } = run;
  let turn = 0;
  const checkpoint = async (): Promise<void> => {
    turn += 1;
    if (await log.save(ledger.rounds, run.samples)) await job.report(`report:${turn}`, resultOf(run, null, null));
    // A resume can change the budget, and a replay must see the one that held at the time.
    run.purse.budgetUsd = await job.step(`budget:${turn}`, () => job.budgetUsd ?? run.purse.budgetUsd);
  };

  await job.report("report:0", resultOf(run, null, null));
  await scorer.measureBaseline();
  const guardMetric = scorer instanceof MetricScorer ? scorer.baselineGuard : null;
  await log.saveBaseline(ledger.original, scorer.baseline, guardMetric, run.samples);

  const tests = new Map<string, FinalTest>();
  const offers: Offer[] = [];
  let proposal: OptimizeResult["proposal"] = null;
  for (let leg = 1; ; leg++) {
    await checkpoint();
    const reason = await search(run, checkpoint);
    await checkpoint();
    const { original, best } = ledger;
    // No text is tested twice: a second try would be a second chance for noise.
    const isTestDue = best !== original && !tests.has(best) && !limits.dry_run && reason !== "metric_error";
    if (isTestDue) tests.set(best, await scorer.finalTest());
    await log.save(ledger.rounds, run.samples);

    const result = resultOf(run, reason, tests.get(best) ?? null);
    if (limits.dry_run) return { ...result, estimate: scorer.forecast(limitsOf({ ...input, dry_run: false })) };
    if (result.verdict !== "no_gain" && offers.at(-1)?.content !== best) {
      const isScheduled = Boolean(input.scheduled) && leg === 1;
      const ideas = ledger.kept.map(({ idea }) => idea);
      proposal = await job.step(`propose:${leg}`, () => {
        const verdict = gateRun({ ...result, original, isScheduled, sources: run.inputs });
        return propose(job, run.subject, { content: best, ideas, verdict, result }, offers);
      });
      if (proposal) offers.push({ id: proposal.id, content: best, ideas });
      else result.warnings = [...result.warnings, "The skill has changed too much for these changes to be proposed."];
    }
    result.proposal = proposal;
    if (reason !== "plateau") return result;

    // A batch sends one digest for all of its runs.
    if (!input.scheduled || leg > 1)
      await job.step(`tell:${leg}`, () => commit(job.db, tellOfPlateau(job, result.summary)));
    const { strategy } = await job.restUntilResumed<ResumeOptions>(`plateau:${leg}`, result);
    editor.choose(strategyAfter(ledger.rounds.findLast((round) => round.strategy)?.strategy ?? null, strategy));
    editor.isOutOfBudget = false;
    ledger.streaks.sinceBest = 0;
    await job.report(`resumed:${leg}`, { ...resultOf(run, null, null), proposal });
  }
}

function resultOf(run: Run, stop_reason: StopReason | null, test: FinalTest | null): OptimizeResult {
  const { ledger, scorer, limits, subject, needs, warnings } = run;
  const verdict = verdictOfRun(ledger.best !== ledger.original, test?.interval ?? null, limits.min_delta);
  const baseline_score = test?.before ?? scorer.baseline;
  const total_rounds = ledger.rounds.length - ledger.pending.length;
  const result = {
    verdict,
    content: verdict === "no_gain" ? ledger.original : ledger.best,
    stop_reason,
    base_version: subject.version,
    baseline_score,
    final_score: verdict === "no_gain" ? baseline_score : (test?.after ?? ledger.kept.at(-1)?.after ?? null),
    gain: test?.gain ?? null,
    interval: test?.interval ?? null,
    test,
    total_rounds,
    kept: ledger.kept.length,
    reverted: total_rounds - ledger.kept.length,
    skipped: ledger.rounds.filter((round) => statusOf(round) === "skipped").length,
    needs,
    warnings,
    dry_run: limits.dry_run,
    estimate: null,
    proposal: null,
  };
  return { ...result, summary: summaryOf(result) };
}
