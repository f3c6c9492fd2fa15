// Approves or rejects several proposals at once. The approved changes of each skill or layer become one version.

import { and, eq } from "drizzle-orm";
import { Problem } from "../../lib/errors.ts";
import { pluralize } from "../../lib/text/strings.ts";
import type { Services } from "../../platform/config/env.ts";
import { isAmong, unindexed, type Write } from "../../platform/db/client.ts";
import { rowidOf } from "../../platform/db/page.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import { layerName, layerTitle } from "../layers.ts";
import { type PublishPlan, publish } from "../publish.ts";
import type { Version } from "../versions.ts";
import { type DecisionOptions, planApproval, rejectionWrites } from "./decide.ts";
import { baseContent, noSuchProposal, type Proposal, versionSourceOf } from "./proposal.ts";
import { withStalenessWarnings } from "./staleness.ts";

/** Keeps a request within D1's query limit, even if each proposal belongs to a different skill. */
export const MAX_DECISIONS = 50;

/** The outcome for one skill or layer. */
export interface SkillOutcome {
  skill: string;
  layer: string | null;
  /** The proposals that were decided. */
  ids: string[];
  /** The version that the approved changes are in. Null for a rejection. */
  version: number | null;
}

export interface BulkDecisionResult {
  items: SkillOutcome[];
  /**
   * The proposals that were not pending, or that must be reviewed individually because of a warning or because the
   * skill's text has changed.
   */
  skipped: string[];
}

/**
 * The pending proposals among `ids`, oldest first, except that the optimiser's proposals come before the rest. The
 * optimiser tested its changes on a text without the other proposals' changes, so they must be applied first.
 */
export async function findPendingProposals({ db }: Services, ids: string[]): Promise<Proposal[]> {
  const rows = (await db
    .select()
    .from(proposals)
    .where(and(isAmong(proposals.id, ids), eq(unindexed(proposals.status), "pending")))
    .orderBy(rowidOf(proposals))) as Proposal[];
  return rows.toSorted((a, b) => Number(b.source === "optimize") - Number(a.source === "optimize"));
}

type BulkDecisionPlan = PublishPlan & { ids: string[] };

/**
 * Plans one version that contains the proposals' changes. A proposal stays pending if it conflicts with one that was
 * approved before it, or if it has a warning that the reviewer must read. An optimiser's proposal also stays pending if
 * any other was approved before it, because the optimiser did not test that combination.
 */
async function planApprovals(
  services: Services,
  pending: Proposal[],
  live: Version | undefined,
  options: DecisionOptions,
): Promise<BulkDecisionPlan> {
  const approved: { proposal: Proposal; writes: (version: number) => Write[] }[] = [];
  let content: string | undefined;
  for (const proposal of pending) {
    const isUntestedCombination = proposal.source === "optimize" && approved.length > 0;
    if (isUntestedCombination || (await withStalenessWarnings(services, proposal)).warnings.length > 0) continue;
    try {
      const before = content ?? baseContent(layerName(proposal.skill, proposal.layer), live);
      const approval = await planApproval(services, proposal, before, options);
      content = approval.content;
      approved.push({ proposal, writes: approval.writes });
    } catch (error) {
      if (!(error instanceof Problem && error.code === "edit_conflict")) throw error;
    }
  }
  const first = approved[0]?.proposal;
  if (!first || content === undefined) return { ids: [] };
  // If the proposals' sources differ, the version gets `review_suggestion`, which means that a reviewer approved it.
  const source = approved.every(({ proposal }) => proposal.source === first.source)
    ? versionSourceOf(first.source, /* wasReviewed */ true)
    : "review_suggestion";
  const job_id = approved.every(({ proposal }) => proposal.job_id === first.job_id) ? first.job_id : null;
  const reason = options.reason ?? approved.map(({ proposal }) => proposal.summary).join(" ");
  return {
    ids: approved.map(({ proposal }) => proposal.id),
    next: { content, source, job_id, reason, author: options.author },
    writesAfter: (version) => approved.flatMap(({ writes }) => writes(version)),
  };
}

/** Approves or rejects each of these proposals that is still pending. */
export async function decideProposals(
  services: Services,
  ids: string[],
  status: "approved" | "rejected",
  options: DecisionOptions,
): Promise<BulkDecisionResult> {
  const outcomes: SkillOutcome[] = [];
  const groups = Map.groupBy(await findPendingProposals(services, ids), ({ skill, layer }) => layerName(skill, layer));
  for (const [name, group] of groups) {
    const { skill, layer } = group[0] as Proposal;
    let decidedIds: string[] = [];
    const published = await publish(services, name, async (live) => {
      const pending = await findPendingProposals(
        services,
        group.map(({ id }) => id),
      );
      const plan: BulkDecisionPlan =
        status === "approved"
          ? await planApprovals(services, pending, live, options)
          : {
              ids: pending.map(({ id }) => id),
              writesAfter: () => pending.flatMap(({ id }) => rejectionWrites(services.db, id, options)),
            };
      decidedIds = plan.ids;
      return plan;
    });
    const version = (status === "approved" && published?.version) || null;
    if (decidedIds.length > 0) outcomes.push({ skill, layer, ids: decidedIds, version });
  }
  const skipped = [...new Set(ids)].filter((id) => !outcomes.some((outcome) => outcome.ids.includes(id)));
  return { items: outcomes, skipped };
}

/** Throws if any of the proposals does not exist. */
export async function requireProposals({ db }: Services, ids: string[]): Promise<void> {
  const found = await db.select({ id: proposals.id }).from(proposals).where(isAmong(proposals.id, ids));
  const missing = ids.find((id) => !found.some((row) => row.id === id));
  if (missing !== undefined) throw noSuchProposal(missing);
}

export function describeBulkDecision({ items, skipped }: BulkDecisionResult): string {
  const sentences = items.map(({ skill, layer, ids, version }) => {
    const [changes, title] = [pluralize(ids.length, "change"), layerTitle({ skill, layer })];
    return version ? `Approved ${changes} as version ${version} of ${title}.` : `Rejected ${changes} to ${title}.`;
  });
  const skippedNotice = `Skipped ${pluralize(skipped.length, "change")} that had been decided already, or must be reviewed individually because of a warning or because the skill's text has changed.`;
  return [...sentences, ...(skipped.length > 0 ? [skippedNotice] : [])].join(" ");
}
