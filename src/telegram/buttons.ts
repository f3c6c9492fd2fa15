import { resumeByButton } from "../features/optimize/resume.ts";
import type { Services } from "../platform/config/env.ts";
import { layerName, titleOf } from "../skills/layers.ts";
import { approveProposal, rejectProposal } from "../skills/proposals/decide.ts";
import { requireProposal } from "../skills/proposals/proposal.ts";
import { undoVersion } from "../skills/proposals/undo.ts";

/** Does what a button says, and tells what came of it. Pressing it twice must act once. */
type ButtonHandler = (services: Services, target: string, author: string) => Promise<string>;

/** By the `action` of a button in the outbox. */
export const buttons: Record<string, ButtonHandler> = {
  async approve(services, id, author) {
    const proposal = await approveProposal(services, id, { author });
    return `Approved by ${proposal.decided_by}. It is in version ${proposal.version} of ${titleOf(proposal)}.`;
  },
  async reject(services, id, author) {
    const { decided_by } = await rejectProposal(services, id, { author });
    return `Rejected by ${decided_by}. It will not be raised again.`;
  },
  resume: (services, target) => resumeByButton(services, target, "same"),
  rethink: (services, target) => resumeByButton(services, target, "new"),
  async undo(services, id, author) {
    const { skill, layer, version } = await requireProposal(services, id);
    const live = await undoVersion(services, layerName(skill, layer), version ?? 0, { author });
    return `Undone. Version ${live.version} of ${titleOf({ skill, layer })} is live, and this will not be raised again.`;
  },
};
