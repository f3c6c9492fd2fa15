// Decides several proposals at once. The approved changes of each skill or layer become one version.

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
import { baseContent, type Proposal, versionSourceOf } from "./proposal.ts";
import { withStaleness } from "./staleness.ts";

export interface BatchOutcome {
  skill: string;
  layer: string | null;
  decided: number;
  /** The version that the approved changes are in. */
  version?: number;
}

/** Oldest first, with an optimiser's result at the front because it was tested on the unchanged text. */
async function findPending({ db }: Services, ids: string[]): Promise<Proposal[]> {
  const rows = (await db
    .select()
    .from(proposals)
    .where(and(isAmong(proposals.id, ids), eq(unindexed(proposals.status), "pending")))
    .orderBy(rowidOf(proposals))) as Proposal[];
  return rows.toSorted((a, b) => Number(b.source === "optimize") - Number(a.source === "optimize"));
}

type BatchPlan = PublishPlan & { decided: number };

/** A proposal that conflicts with the text so far, or that has a warning for the reviewer, is left pending. */
async function planApprovals(
  services: Services,
  pending: Proposal[],
  live: Version | undefined,
  options: DecisionOptions,
): Promise<BatchPlan> {
  const approved: { proposal: Proposal; writes: (version: number) => Write[] }[] = [];
  let content: string | undefined;
  for (const proposal of pending) {
    const isUntestedCombination = proposal.source === "optimize" && approved.length > 0;
    if (isUntestedCombination || (await withStaleness(services, proposal)).warnings.length > 0) continue;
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
  if (!first || content === undefined) return { decided: 0 };
  const source = approved.every(({ proposal }) => proposal.source === first.source)
    ? versionSourceOf(first.source, true)
    : "review_suggestion";
  const job_id = approved.every(({ proposal }) => proposal.job_id === first.job_id) ? first.job_id : null;
  const reason = approved.map(({ proposal }) => proposal.summary).join(" ");
  return {
    decided: approved.length,
    next: { content, source, job_id, reason, author: options.author },
    writesAfter: (version) => approved.flatMap(({ writes }) => writes(version)),
  };
}

/** Decides those of the proposals that are still pending. */
export async function decideProposals(
  services: Services,
  ids: string[],
  status: "approved" | "rejected",
  options: DecisionOptions,
): Promise<BatchOutcome[]> {
  const outcomes: BatchOutcome[] = [];
  const groups = Map.groupBy(await findPending(services, ids), ({ skill, layer }) => layerName(skill, layer));
  for (const [name, group] of groups) {
    const { skill, layer } = group[0] as Proposal;
    let decided = 0;
    const published = await publish(services, name, async (live) => {
      const pending = await findPending(
        services,
        group.map(({ id }) => id),
      );
      const plan: BatchPlan =
        status === "approved"
          ? await planApprovals(services, pending, live, options)
          : {
              decided: pending.length,
              writesAfter: () => pending.flatMap(({ id }) => rejectionWrites(services.db, id, options)),
            };
      decided = plan.decided;
      return plan;
    });
    if (decided > 0)
      outcomes.push({ skill, layer, decided, version: status === "approved" ? published?.version : undefined });
  }
  return outcomes;
}

export function describeBatch(outcomes: BatchOutcome[], requested: number): string {
  const sentences = outcomes.map(({ decided, version, ...target }) =>
    version
      ? `Approved ${pluralize(decided, "change")} as version ${version} of ${layerTitle(target)}.`
      : `Rejected ${pluralize(decided, "change")} to ${layerTitle(target)}.`,
  );
  const left = requested - outcomes.reduce((sum, { decided }) => sum + decided, 0);
  const skipped = `Skipped ${pluralize(left, "change")} that had been decided already, or must be opened because the text has changed.`;
  return [...sentences, ...(left > 0 ? [skipped] : [])].join(" ");
}
