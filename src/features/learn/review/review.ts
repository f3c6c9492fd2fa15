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
import type { DatedExample } from "../evidence.ts";
import type { Habit } from "../miner/habit.ts";
import { type SkillState, textOf, versionOf } from "../skill-state.ts";
import { describeReview, isWrittenWith, quarterOf, reviewRule, type StandingRule, standingRules } from "./verdict.ts";

const SOURCE = "review";
const REMOVES = { code: "removes_rule", detail: "Only a person removes a rule." };

type Reviewed = StandingRule & { review: RuleReview };

/**
 * Notes how each standing rule fares. A stale or undone one is proposed for removal, at most once a quarter:
 * from the quarter after it came, or at once when the skill has no room left or a person asks. Gives the proposals' ids.
 */
export async function reviewRules(
  job: Job,
  skill: SkillState,
  examples: DatedExample[],
  { isAsked, marked }: { isAsked: boolean; marked: Record<string, RuleReview> },
): Promise<string[]> {
  const now = timestamp();
  const reviewed = standingRules(skill.rules).flatMap((rule): Reviewed[] => {
    const since = examples.filter((example) => isWrittenWith(example, rule));
    const review = rule.habit ? reviewRule(rule.habit as Habit, since, now) : marked[rule.origin.proposal_id];
    return review ? [{ ...rule, review }] : [];
  });
  await commit(
    job.db,
    reviewed.map(({ origin, review }) =>
      job.db.update(proposals).set({ review }).where(eq(proposals.id, origin.proposal_id)),
    ),
  );

  const waiting = await job.db
    .select({ rule: sql<string>`${proposals.evidence} ->> 'rule_proposal_id'` })
    .from(proposals)
    .where(and(eq(proposals.skill, skill.name), eq(proposals.status, "pending"), eq(proposals.source, SOURCE)));
  const made: string[] = [];
  for (const rule of reviewed) {
    const { layer, origin, review } = rule;
    const isFull =
      ruleLimitRisks(layer ? `${textOf(skill, null)}\n${textOf(skill, layer)}` : textOf(skill, null)).length > 0;
    const isDue = isAsked || isFull || quarterOf(origin.at ?? now) < quarterOf(now);
    const isSpent = review.verdict === "stale" || review.verdict === "undone";
    if (!isDue || !isSpent || waiting.some((other) => other.rule === origin.proposal_id)) continue;

    const removal = await proposeRemoval(job, skill, rule, {
      id: await stableId("prop", origin.proposal_id, quarterOf(review.at)),
      summary: `Remove a rule that is ${review.verdict === "undone" ? "being undone" : "stale"}: ${rule.text}`,
      reasons: [],
      evidence: { figures: describeReview(review), review },
      job_id: job.id,
    });
    if (removal?.job_id === job.id) made.push(removal.id);
  }
  return made;
}

/** Asks a person about taking a rule out, unless it has no line of its own any more. */
export async function proposeRemoval(
  services: Services,
  skill: SkillState,
  { text, layer, origin }: StandingRule,
  { id, summary, reasons, evidence, job_id }: Pick<Proposal, "id" | "summary" | "reasons" | "evidence" | "job_id">,
): Promise<Proposal | undefined> {
  const content = textOf(skill, layer);
  const date = learnedRules(content).find((rule) => rule.text === text)?.date ?? "";
  const changes: Change[] = [
    { kind: "delete_rule", description: summary, old_text: withDateStamp(text, date), new_text: "" },
  ];
  if (!tryApplyChanges(content, changes, skill.settings).ok) return undefined;
  const [stored] = await submitProposals(
    services,
    { skill: skill.name, layer, source: SOURCE, job_id, base_version: versionOf(skill, layer) },
    [
      {
        id,
        summary,
        changes,
        verdict: classifyRisks([...reasons, REMOVES]),
        evidence: { ...evidence, rule_proposal_id: origin.proposal_id },
      },
    ],
  );
  return stored;
}
