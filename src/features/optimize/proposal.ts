// Submits an optimiser run's result as a proposal, and withdraws such a proposal.

import { Problem } from "../../lib/errors.ts";
import { stableId } from "../../lib/text/hash.ts";
import { pagePaths } from "../../platform/config/pages.ts";
import { commit } from "../../platform/db/client.ts";
import type { Job } from "../../platform/jobs/job.ts";
import { enqueue, html, lines } from "../../platform/notify/outbox.ts";
import type { Change } from "../../skills/change.ts";
import type { GateVerdict } from "../../skills/gate.ts";
import { type ProposalWithState, withCurrentState } from "../../skills/proposals/current-state.ts";
import { rejectProposal } from "../../skills/proposals/decide.ts";
import { requireProposal } from "../../skills/proposals/proposal.ts";
import { isUndecided } from "../../skills/proposals/status.ts";
import { submitProposals } from "../../skills/proposals/submit.ts";
import { promptOf } from "../../skills/skill-file.ts";
import { SYSTEM_AUTHOR } from "../../skills/versions.ts";
import type { OptimizeResult } from "./result.ts";
import type { SuggestedChange } from "./search/round.ts";
import type { SkillSnapshot } from "./start.ts";

/** A proposal that a run has submitted. A resumed run may submit several. */
export interface RunProposal {
  id: string;
  content: string;
  keptChanges: SuggestedChange[];
}

/**
 * Submits the kept changes that are not live yet as one proposal. It replaces any earlier proposal from this run that
 * still awaits a decision. Returns null if the changes no longer apply to the skill.
 */
export async function proposeResult(
  job: Job,
  snapshot: SkillSnapshot,
  submission: Omit<RunProposal, "id"> & { verdict: GateVerdict; result: OptimizeResult },
  earlierSubmissions: RunProposal[],
): Promise<OptimizeResult["proposal"]> {
  const { content, keptChanges, verdict: gateVerdict, result } = submission;
  const id = await stableId("prop", job.id, content, ...(result.test?.extensions ? [result.test.extensions] : []));
  const earlierProposals = await Promise.all(
    earlierSubmissions.map(async (proposal) => ({ ...(await requireProposal(job, proposal.id)), ...proposal })),
  );
  const liveProposal = earlierProposals.findLast(({ status }) => status === "approved" || status === "applied");
  const undecidedProposal = earlierProposals.find(isUndecided);
  if (liveProposal?.content === content)
    return { id: liveProposal.id, status: liveProposal.status, classification: liveProposal.classification };
  const changes = liveProposal ? changesSince(liveProposal, submission) : keptChanges.map(toChange);
  const summary = keptChanges.map(({ description }) => description).join(" ");
  const origin = {
    skill: job.skill as string,
    source: "optimize",
    job_id: job.id,
    base_version: liveProposal ? liveProposal.version : snapshot.version,
  };
  // The stored field `figures` holds the sentences that report a proposal's measurements.
  const evidence = {
    figures: [result.summary, ...result.warnings].join(" "),
    verdict: result.verdict,
    test: result.test,
  };
  try {
    const [submitted] = await submitProposals(job, origin, [{ id, summary, changes, verdict: gateVerdict, evidence }]);
    if (undecidedProposal && undecidedProposal.id !== id) {
      await rejectProposal(job, undecidedProposal.id, {
        author: SYSTEM_AUTHOR,
        reason: "The resumed run replaced it.",
      });
    }
    return submitted ? { id, status: submitted.status, classification: submitted.classification } : null;
  } catch (error) {
    if (error instanceof Problem && error.status === 409) return null;
    throw error;
  }
}

/** Rejects a proposal if it still awaits a decision. If its change is already live, sends a warning instead. */
export async function withdrawProposal(job: Job, id: string, reason: string): Promise<void> {
  const [{ state, skill, version }] = (await withCurrentState(job, [await requireProposal(job, id)])) as [
    ProposalWithState,
  ];
  if (state === "pending" || state === "held") await rejectProposal(job, id, { author: SYSTEM_AUTHOR, reason });
  // In these states, at least part of the change is live. `restored` means that it was undone but is back in the text.
  if (!["approved", "applied", "restored", "partly_removed"].includes(state)) return;
  const message = lines(
    html`<b>${skill}: check the optimiser's change in version ${String(version)}</b>`,
    `${reason} You can undo that version on the skill's Versions page.`,
  );
  await commit(job.db, enqueue(job, `withdrawn:${id}`, message, [], pagePaths.job(job.id)));
}

function toChange({ kind, description, old_text, new_text }: SuggestedChange): Change {
  return { kind, description, old_text, new_text };
}

/**
 * The changes that turn an earlier proposal's text into `content`. If all of that proposal's changes are still kept,
 * returns the changes that were kept after them. Otherwise returns one change that replaces the whole text.
 */
function changesSince(earlier: RunProposal, { content, keptChanges }: Omit<RunProposal, "id">): Change[] {
  if (earlier.keptChanges.every((change, index) => change === keptChanges[index]))
    return keptChanges.slice(earlier.keptChanges.length).map(toChange);
  const description = "Replace the text with the best text that the resumed run found.";
  return [{ kind: "restructure", description, old_text: promptOf(earlier.content), new_text: promptOf(content) }];
}
