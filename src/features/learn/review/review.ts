// Rule review: measures whether each learned rule still works, and proposes removing those that do not. This is
// automatic, and unrelated to a person's review of a proposal.

import { and, eq, sql } from "drizzle-orm";
import { stableId } from "../../../lib/text/hash.ts";
import { timestamp } from "../../../lib/time.ts";
import type { Services } from "../../../platform/config/env.ts";
import { commit } from "../../../platform/db/client.ts";
import { proposals } from "../../../platform/db/schema/skills.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import type { Change } from "../../../skills/change.ts";
import { classifyRisks, ruleLimitRisks } from "../../../skills/gate.ts";
import { learnedRules, withDateStamp } from "../../../skills/learned-rules.ts";
import { type Proposal, tryApplyChanges } from "../../../skills/proposals/proposal.ts";
import { submitProposals } from "../../../skills/proposals/submit.ts";
import type { RuleReview } from "../../../skills/rules.ts";
import type { DatedDraftPair } from "../evidence.ts";
import type { Habit } from "../miner/habit.ts";
import { layerText, liveVersionNumberOf, type SkillState, servedText } from "../skill-state.ts";
import {
  type ActiveRule,
  activeRules,
  describeReview,
  quarterOf,
  reviewMinedRule,
  wasWrittenWithRule,
} from "./verdict.ts";

const PROPOSAL_SOURCE = "review";
const REMOVAL_RISK = { code: "removes_rule", detail: "Removing a rule always needs a person's approval." };

type ReviewedRule = ActiveRule & { review: RuleReview };

/**
 * Stores a review for each active rule, and proposes removing those whose verdict is `stale` (people no longer fix
 * violations, or the rule is unused) or `undone` (people keep reversing the rule). Returns the proposals' ids.
 *
 * A rule's removal is proposed at most once a quarter. It is not proposed in the quarter in which the rule was added,
 * unless the skill has reached its maximum number of rules or a person requests a review.
 */
export async function reviewRules(
  job: Job,
  skill: SkillState,
  draftPairs: DatedDraftPair[],
  { isReviewRequested, modelReviews }: { isReviewRequested: boolean; modelReviews: Record<string, RuleReview> },
): Promise<string[]> {
  const now = timestamp();
  const reviewedRules = activeRules(skill.rules).flatMap((rule): ReviewedRule[] => {
    const writtenWithRule = draftPairs.filter((draftPair) => wasWrittenWithRule(draftPair, rule));
    // A rule from the miner has a `habit` that code can test. model-review.ts reviews the other rules.
    const review = rule.habit
      ? reviewMinedRule(rule.habit as Habit, writtenWithRule, now)
      : modelReviews[rule.origin.proposal_id];
    return review ? [{ ...rule, review }] : [];
  });
  await commit(
    job.db,
    reviewedRules.map(({ origin, review }) =>
      job.db.update(proposals).set({ review }).where(eq(proposals.id, origin.proposal_id)),
    ),
  );

  const pendingRemovals = await job.db
    .select({ ruleProposalId: sql<string>`${proposals.evidence} ->> 'rule_proposal_id'` })
    .from(proposals)
    .where(
      and(eq(proposals.skill, skill.name), eq(proposals.status, "pending"), eq(proposals.source, PROPOSAL_SOURCE)),
    );
  const createdIds: string[] = [];
  for (const rule of reviewedRules) {
    const { layer, origin, review } = rule;
    const isAtRuleLimit = ruleLimitRisks(servedText(skill, layer)).length > 0;
    const isDue = isReviewRequested || isAtRuleLimit || quarterOf(origin.at ?? now) < quarterOf(now);
    const isIneffective = review.verdict === "stale" || review.verdict === "undone";
    const hasPendingRemoval = pendingRemovals.some(({ ruleProposalId }) => ruleProposalId === origin.proposal_id);
    if (!isDue || !isIneffective || hasPendingRemoval) continue;

    const removal = await proposeRemoval(job, skill, rule, {
      id: await stableId("prop", origin.proposal_id, quarterOf(review.at)),
      summary: `Remove a rule that ${review.verdict === "undone" ? "people keep reversing" : "is stale"}: ${rule.text}`,
      reasons: [],
      // `figures` is the stored name of the sentence that summarises the evidence.
      evidence: { figures: describeReview(review), review },
      job_id: job.id,
    });
    if (removal?.job_id === job.id) createdIds.push(removal.id);
  }
  return createdIds;
}

/**
 * Proposes removing a rule. Does nothing if the rule is no longer a separate line of the skill. `reasons` are the
 * gate's risks to list on the proposal, in addition to `REMOVAL_RISK`.
 */
export async function proposeRemoval(
  services: Services,
  skill: SkillState,
  { text, layer, origin }: ActiveRule,
  { id, summary, reasons, evidence, job_id }: Pick<Proposal, "id" | "summary" | "reasons" | "evidence" | "job_id">,
): Promise<Proposal | undefined> {
  const content = layerText(skill, layer);
  const date = learnedRules(content).find((rule) => rule.text === text)?.date ?? "";
  const changes: Change[] = [
    { kind: "delete_rule", description: summary, old_text: withDateStamp(text, date), new_text: "" },
  ];
  if (!tryApplyChanges(content, changes, skill.settings).ok) return undefined;
  const [proposal] = await submitProposals(
    services,
    { skill: skill.name, layer, source: PROPOSAL_SOURCE, job_id, base_version: liveVersionNumberOf(skill, layer) },
    [
      {
        id,
        summary,
        changes,
        verdict: classifyRisks([...reasons, REMOVAL_RISK]),
        evidence: { ...evidence, rule_proposal_id: origin.proposal_id },
      },
    ],
  );
  return proposal;
}
