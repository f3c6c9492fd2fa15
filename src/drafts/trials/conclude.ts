// Ends the trials that have a verdict, and acts on each verdict. A trial's two versions are its control and its
// candidate. The status `kept` means that the candidate won, and `rolled_back` that the control won.

import { and, eq, sql } from "drizzle-orm";
import { logError, Problem } from "../../lib/errors.ts";
import { stableId } from "../../lib/text/hash.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { isAmong, unindexed } from "../../platform/db/client.ts";
import { trials } from "../../platform/db/schema/drafts.ts";
import { classifyRisks } from "../../skills/gate.ts";
import { reviewRequestWrites } from "../../skills/proposals/messages.ts";
import { proposalRow, proposalWrite, releaseHeldProposals } from "../../skills/proposals/submit.ts";
import { planUndo } from "../../skills/proposals/undo.ts";
import { type PublishPlan, publish } from "../../skills/publish.ts";
import { readSettings } from "../../skills/settings.ts";
import { splitSkill } from "../../skills/skill-file.ts";
import { computeTrialVerdict } from "../../skills/trial-results.ts";
import type { Trial } from "../../skills/trial-state.ts";
import { describeTrialEffect, estimateEffect } from "../../skills/trial-verdict.ts";
import { requireVersion, SYSTEM_AUTHOR, type Version } from "../../skills/versions.ts";

/** Keeps a request or a cron tick within D1's query limit. Later requests and ticks handle the remaining trials. */
const MAX_TRIALS_PER_CALL = 20;
// The two reasons why restoring the version that won a trial can need a person's review.
const MANUAL_VERSION_RISK = {
  code: "persons_version",
  detail: "Whetstone never automatically reverts a version that a person chose.",
};
const SEVERAL_CHANGES_RISK = {
  code: "several_changes",
  detail: "The two versions differ by more than one automatic change.",
};

/**
 * Called after finals are stored, with their drafts' trial ids. Ends each trial that now has a verdict. Errors are only
 * logged, since the trial is evaluated again on the next final or cron tick.
 */
export async function concludeDecidedTrials(services: Services, ids: (string | null | undefined)[]): Promise<void> {
  const trialIds = [...new Set(ids)].flatMap((id) => id || []);
  if (trialIds.length === 0) return;
  try {
    const running = await services.db
      .select()
      .from(trials)
      // The primary key is more selective than the status index.
      .where(and(isAmong(trials.id, trialIds), eq(unindexed(trials.status), "running")))
      .limit(MAX_TRIALS_PER_CALL);
    const hasEnded = await Promise.all(running.map((trial) => concludeIfDecided(services, trial, Date.now())));
    const skillsWithEndedTrial = running.filter((_, index) => hasEnded[index]).map(({ skill }) => skill);
    if (skillsWithEndedTrial.length > 0) await releaseHeldProposals(services, skillsWithEndedTrial);
  } catch (error) {
    logError(`The trials ${trialIds.slice(0, MAX_TRIALS_PER_CALL)} could not be evaluated yet`, error);
  }
}

/**
 * Called on each cron tick. Ends overdue trials, re-evaluates a few random running trials in case
 * `concludeDecidedTrials` missed a verdict, and applies the proposals that were held until a trial ended.
 */
export async function concludeTrialsOnCronTick(services: Services, now: number): Promise<void> {
  const trialsToEvaluate = await services.db
    .select()
    .from(trials)
    .where(eq(trials.status, "running"))
    .orderBy(sql`${trials.ends_at} > ${timestamp(now)}`, sql`random()`)
    .limit(MAX_TRIALS_PER_CALL);
  const results = await Promise.allSettled(trialsToEvaluate.map((trial) => concludeIfDecided(services, trial, now)));
  await releaseHeldProposals(services);
  for (const result of results) if (result.status === "rejected") throw result.reason;
}

/** Ends the trial if it has a verdict, and returns whether it did. */
async function concludeIfDecided(services: Services, trial: Trial, now: number): Promise<boolean> {
  const { status, reason, pairs: pairedFinals } = await computeTrialVerdict(services, trial, now);
  if (status === "running") return false;
  const effectSummary = describeTrialEffect(estimateEffect(pairedFinals));

  await publish(services, trial.skill, async (live, runningTrial) => {
    if (runningTrial?.id !== trial.id || !live) return {};
    const { plan, note } =
      status === "inconclusive"
        ? { plan: {}, note: describeLiveVersionUnchanged(live) }
        : await planForVerdict(services, trial, status, live, effectSummary);
    return { ...plan, endTrial: { status, reason: `${reason} ${effectSummary} ${note}` } };
  });
  return true;
}

/**
 * Decides what to publish after a verdict, and returns a `note` about it for the trial's stored reason. Whetstone
 * automatically undoes only a single change of its own. If a person's version lost, or the two versions differ by more
 * than one change, it proposes restoring the winner instead.
 */
async function planForVerdict(
  services: Services,
  trial: Trial,
  status: "kept" | "rolled_back",
  live: Version,
  effectSummary: string,
): Promise<{ plan: PublishPlan; note: string }> {
  const { skill, control, candidate } = trial;
  const [winner, loser] = (await Promise.all(
    (status === "kept" ? [candidate, control] : [control, candidate]).map((version) =>
      requireVersion(services, skill, version),
    ),
  )) as [Version, Version];

  // The loss can be attributed to the automatic change only if that is the only difference between the arms.
  const isLoserAutomatic = loser.author === SYSTEM_AUTHOR && loser.source !== "rollback";
  if (isLoserAutomatic && loser.version === winner.version + 1) {
    const options = { author: SYSTEM_AUTHOR, reason: `Version ${loser.version} lost its trial. ${effectSummary}` };
    const plan = await planUndo(services, live, loser.version, options).catch((error: unknown) => {
      if (error instanceof Problem) return null;
      throw error;
    });
    const outcome = plan?.next
      ? `was undone, and its rules will not be proposed again. ${plan.warning}`
      : "could not be undone, because later edits had changed the same lines. If its change is still in the text, remove it manually.";
    return { plan: plan ?? {}, note: `Version ${loser.version} ${outcome}`.trim() };
  }

  const [liveBody, loserBody, winnerBody] = [live, loser, winner].map(({ content }) => splitSkill(content).body);
  // Restoring the winner is proposed only if the losing text is still live, and differs from the winning text.
  if (liveBody !== loserBody || liveBody === winnerBody) return { plan: {}, note: describeLiveVersionUnchanged(live) };
  const settings = await readSettings(services, skill);
  const summary = `Go back to the text of version ${winner.version}, which people edit less.`;
  const proposal = proposalRow(
    {
      id: await stableId("prop", trial.id),
      summary,
      changes: [{ kind: "restructure", description: summary, old_text: liveBody ?? "", new_text: winnerBody ?? "" }],
      // This is the gate's classification of the proposal (risky), not the trial's verdict.
      verdict: classifyRisks([isLoserAutomatic ? SEVERAL_CHANGES_RISK : MANUAL_VERSION_RISK]),
      // `figures` is the stored name of the sentence that summarises the evidence.
      evidence: { figures: effectSummary, trial_id: trial.id },
    },
    { skill, source: "trial", job_id: null, base_version: live.version },
    live.content,
    settings,
  );
  return {
    plan: {
      writesAfter: () => [
        proposalWrite(services.db, proposal),
        ...reviewRequestWrites(services, proposal, { settings }),
      ],
    },
    note: `Version ${live.version} stayed live, and going back to version ${winner.version} was proposed for review.`,
  };
}

/** Uses the past tense, because the message is stored and the live version can change. */
function describeLiveVersionUnchanged({ version }: Version): string {
  return `Version ${version} stayed live.`;
}
