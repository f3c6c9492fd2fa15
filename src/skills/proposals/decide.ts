// Approves, rejects or reopens one proposal.

import { and, eq, exists, inArray, ne } from "drizzle-orm";
import { unifiedDiff } from "../../lib/diff/line-diff.ts";
import { Problem } from "../../lib/errors.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import { commit, type Db, type Write } from "../../platform/db/client.ts";
import { decisions, proposals } from "../../platform/db/schema/skills.ts";
import { type Change, findRewordableChange } from "../change.ts";
import { layerName } from "../layers.ts";
import { learnedRules, stripRuleMarkup } from "../learned-rules.ts";
import { idempotencyKeyWrite, type PublishPlan, publish } from "../publish.ts";
import { readSettings } from "../settings.ts";
import { SYSTEM_AUTHOR, type Version } from "../versions.ts";
import { currentSummary } from "./current-state.ts";
import { applyChangesOrThrow, baseContent, type Proposal, requireProposal, versionSourceOf } from "./proposal.ts";
import { withStalenessWarnings } from "./staleness.ts";

export interface DecisionOptions {
  author: string;
  reason?: string | null;
}

/**
 * Applies a proposal to the live version. `new_text` replaces the proposed wording. An optimiser run's proposal needs
 * `force` if another run has changed the skill in the meantime, because the two runs' changes were not tested together.
 */
export async function approveProposal(
  services: Services,
  id: string,
  options: DecisionOptions & { new_text?: string | null; force?: boolean | null },
): Promise<Proposal> {
  return decide(services, id, "approved", async (proposal, live) => {
    const { needs_force, warnings } = await withStalenessWarnings(services, proposal);
    if (needs_force && !options.force) {
      throw new Problem("version_conflict", warnings.join(" "), {
        apiAdvice: `To approve it anyway, send "force": true, or run whetstone review --approve ${id} --force.`,
      });
    }
    const before = baseContent(layerName(proposal.skill, proposal.layer), live);
    const { content, summary, writes } = await planApproval(services, proposal, before, options);
    const { author, reason } = options;
    const source = versionSourceOf(proposal.source, /* wasReviewed */ true);
    return {
      next: { content, reason: reason ?? summary, author, source, job_id: proposal.job_id },
      writesAfter: writes,
    };
  });
}

/** The text after a proposal is applied to `before`, and the writes that record its approval. */
export async function planApproval(
  services: Services,
  proposal: Proposal,
  before: string,
  options: DecisionOptions & { new_text?: string | null },
): Promise<{ content: string; summary: string; writes: (version: number) => Write[] }> {
  const changes = options.new_text ? applyRewording(proposal.changes, options.new_text) : proposal.changes;
  const existingRules = learnedRules(before).map(({ text }) => text);
  const changesToApply = changes.filter(
    (change) => change.kind !== "learned_rule" || !existingRules.includes(change.new_text),
  );
  const content = applyChangesOrThrow(before, changesToApply, await readSettings(services, proposal.skill));
  const summary = currentSummary({ ...proposal, changes });
  const outcome = { status: "approved", summary, changes, diff: unifiedDiff(before, content) } as const;
  return {
    content,
    summary,
    writes: (version) => decisionWrites(services.db, proposal.id, options, { ...outcome, version }),
  };
}

export function rejectionWrites(db: Db, id: string, options: DecisionOptions): Write[] {
  return decisionWrites(db, id, options, { status: "rejected" });
}

export function rejectProposal(services: Services, id: string, options: DecisionOptions): Promise<Proposal> {
  return decide(services, id, "rejected", () => ({ writesAfter: () => rejectionWrites(services.db, id, options) }));
}

/** A proposal cannot be reopened if Whetstone rejected it (as obsolete) or if its text was erased (it has no diff). */
export function canReopen({ status, decided_by, diff }: Proposal): boolean {
  return status === "rejected" && decided_by !== SYSTEM_AUTHOR && diff !== "";
}

/** Puts a rejected proposal back in the review queue. Reopening a pending one has no effect. */
export async function reopenProposal(services: Services, id: string): Promise<Proposal> {
  const { db } = services;
  const proposal = await requireProposal(services, id);
  if (proposal.status === "pending") return proposal;
  if (!canReopen(proposal))
    throw new Problem(
      "invalid_state",
      "A proposal can be reopened only if a person rejected it and its text has not been erased.",
    );
  // The writes check these conditions again, since another reviewer or an erasure may change the proposal first.
  const isRejected = and(eq(proposals.id, id), eq(proposals.status, "rejected"), ne(proposals.diff, ""));
  // These `decisions` rows stop the proposal from being decided twice, so reopening must delete them.
  const isDecisionLock = inArray(decisions.id, [`proposal:${id}`, `held:${id}`]);
  await commit(db, [
    db
      .delete(decisions)
      .where(and(isDecisionLock, exists(db.select({ id: proposals.id }).from(proposals).where(isRejected)))),
    db
      .update(proposals)
      .set({ status: "pending", decided_by: null, decided_at: null, decision_reason: null })
      .where(isRejected),
  ]);
  return requireProposal(services, id);
}

/** Repeating a decision has no effect, and contradicting an earlier decision is an error. */
async function decide(
  services: Services,
  id: string,
  status: Proposal["status"],
  planDecision: (proposal: Proposal, live: Version | undefined) => PublishPlan | Promise<PublishPlan>,
): Promise<Proposal> {
  const { skill, layer } = await requireProposal(services, id);
  await publish(services, layerName(skill, layer), async (live) => {
    const proposal = await requireProposal(services, id);
    if (proposal.status === "pending") return planDecision(proposal, live);
    if (proposal.status === "held") return withHeldDecisionLock(services.db, id, await planDecision(proposal, live));
    if (proposal.status === status) return {};
    throw new Problem("invalid_state", `This proposal was already ${proposal.status} by ${proposal.decided_by}.`);
  });
  return requireProposal(services, id);
}

/**
 * A `held` proposal is applied automatically when the running trial ends, and a reviewer may decide it at the same
 * moment. This adds a write to the plan that lets only one of the two decisions commit.
 */
export function withHeldDecisionLock(db: Db, id: string, plan: PublishPlan): PublishPlan {
  return {
    ...plan,
    writesAfter: (version) => [idempotencyKeyWrite(db, `held:${id}`), ...(plan.writesAfter?.(version) ?? [])],
  };
}

function applyRewording(changes: Change[], newText: string): Change[] {
  const change = findRewordableChange(changes);
  if (!change) {
    throw new Problem(
      "invalid_input",
      `new_text can only reword a single change, and this proposal has ${changes.length}. Approve it, then edit the skill.`,
    );
  }
  const new_text = change.kind === "learned_rule" ? stripRuleMarkup(newText) : newText;
  return changes.map((other) => (other === change ? { ...change, new_text } : other));
}

function decisionWrites(db: Db, id: string, options: DecisionOptions, outcome: Partial<Proposal>): Write[] {
  const decision = { decided_by: options.author, decided_at: timestamp(), decision_reason: options.reason ?? null };
  return [
    idempotencyKeyWrite(db, `proposal:${id}`),
    db
      .update(proposals)
      .set({ ...outcome, ...decision })
      .where(eq(proposals.id, id)),
  ];
}
