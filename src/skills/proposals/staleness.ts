// Warns a reviewer when an optimiser run's proposal is stale. A run tests one exact text, so if the skill has changed
// since the run, approving the proposal produces an untested text.

import { and, eq, gt, inArray } from "drizzle-orm";
import type { Services } from "../../platform/config/env.ts";
import { PUBLISHED_STATUSES, proposals } from "../../platform/db/schema/skills.ts";
import { requireLiveVersion, requireVersion } from "../versions.ts";
import { withCurrentState } from "./current-state.ts";
import type { Proposal } from "./proposal.ts";
import { isUndecided } from "./status.ts";

export interface Staleness {
  warnings: string[];
  /**
   * Whether approval requires `force`, because another optimiser run's result went live after the version that this
   * run started from. Two runs often fix the same problems in different words, so combining them can repeat advice.
   */
  needs_force: boolean;
}

/**
 * Warnings for proposals from Whetstone's first release, which have no `gate_version`. That release did not screen the
 * optimiser's changes for attempts to game the judge. It also proposed texts that scored worse than the original, or
 * that had no final test.
 */
function firstReleaseWarnings({ gate_version, evidence }: Proposal): string[] {
  if (gate_version !== null) return [];
  const gain = (evidence.test as { gain: number | null } | null | undefined)?.gain ?? 0;
  return [
    ...(gain > 0 ? [] : ["No final test measured a gain for this text."]),
    "An earlier release proposed this, and did not check for lines that are aimed at the judge. Read it first.",
  ];
}

export async function withStalenessWarnings(services: Services, proposal: Proposal): Promise<Proposal & Staleness> {
  const { skill, source, base_version } = proposal;
  if (source !== "optimize" || base_version === null || !isUndecided(proposal))
    return { ...proposal, warnings: [], needs_force: false };
  const notStale = { ...proposal, warnings: firstReleaseWarnings(proposal), needs_force: false };
  const live = await requireLiveVersion(services, skill);
  if (live.version === base_version || live.content === (await requireVersion(services, skill, base_version)).content)
    return notStale;

  const laterProposals = (await services.db
    .select()
    .from(proposals)
    .where(
      and(
        eq(proposals.skill, skill),
        inArray(proposals.status, PUBLISHED_STATUSES),
        eq(proposals.source, "optimize"),
        gt(proposals.version, base_version),
      ),
    )) as Proposal[];
  const otherRunProposal = (await withCurrentState(services, laterProposals)).find(({ state }) => state !== "undone");
  const warning = otherRunProposal
    ? `This was tested on version ${base_version}, and another run's result has since become version ${otherRunProposal.version}. Nobody has tested the two together. Run the optimiser again on the live version.`
    : `This was tested on version ${base_version}, and version ${live.version} is now live. The combined text has not been tested.`;
  return { ...proposal, warnings: [warning, ...notStale.warnings], needs_force: Boolean(otherRunProposal) };
}
