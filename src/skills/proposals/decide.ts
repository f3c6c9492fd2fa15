import { eq } from "drizzle-orm";
import { unifiedDiff } from "../../lib/diff/line-diff.ts";
import { Problem } from "../../lib/errors.ts";
import { timestamp } from "../../lib/time.ts";
import type { Services } from "../../platform/config/env.ts";
import type { Db, Write } from "../../platform/db/client.ts";
import { proposals } from "../../platform/db/schema/skills.ts";
import { type Change, rewordable } from "../change.ts";
import { layerName } from "../layers.ts";
import { decideOnce, type Plan, publish } from "../publish.ts";
import { bareRule, learnedRules } from "../rule-lines.ts";
import { readSettings } from "../settings.ts";
import type { Version } from "../versions.ts";
import { mustApply, startingText, versionSourceOf } from "./apply.ts";
import { type Proposal, requireProposal } from "./proposal.ts";

export interface Decider {
  author: string;
  reason?: string | null;
}

/** Applies the change to the version that is live now, in the person's own words if `new_text` gives them. */
export async function approveProposal(
  services: Services,
  id: string,
  decider: Decider & { new_text?: string | null },
): Promise<Proposal> {
  return decide(services, id, "approved", async (proposal, live) => {
    const changes = decider.new_text ? reworded(proposal.changes, decider.new_text) : proposal.changes;
    const before = startingText(layerName(proposal.skill, proposal.layer), live);
    const standing = learnedRules(before).map(({ text }) => text);
    const missing = changes.filter((change) => change.kind !== "learned_rule" || !standing.includes(change.new_text));
    const content = mustApply(before, missing, await readSettings(services, proposal.skill));
    const reason = decider.reason ?? proposal.summary;
    return {
      next: {
        content,
        reason,
        author: decider.author,
        source: versionSourceOf(proposal.source, true),
        job_id: proposal.job_id,
      },
      also: (version) =>
        decisionWrites(services.db, id, decider, {
          status: "approved",
          version,
          changes,
          diff: unifiedDiff(before, content),
        }),
    };
  });
}

export function rejectProposal(services: Services, id: string, decider: Decider): Promise<Proposal> {
  return decide(services, id, "rejected", () => ({
    also: () => decisionWrites(services.db, id, decider, { status: "rejected" }),
  }));
}

/** The same decision again changes nothing, and the opposite one is refused. */
async function decide(
  services: Services,
  id: string,
  status: Proposal["status"],
  plan: (proposal: Proposal, live: Version | undefined) => Plan | Promise<Plan>,
): Promise<Proposal> {
  const { skill, layer } = await requireProposal(services, id);
  await publish(services, layerName(skill, layer), async (live) => {
    const proposal = await requireProposal(services, id);
    if (proposal.status === "pending") return plan(proposal, live);
    if (proposal.status === "held") return alsoTakingHeld(services.db, id, await plan(proposal, live));
    if (proposal.status === status) return {};
    throw new Problem(409, `This proposal was already ${proposal.status} by ${proposal.decided_by}.`);
  });
  return requireProposal(services, id);
}

/** A person and the end of a trial can reach a held proposal at the same moment. One of them gets it. */
export function alsoTakingHeld(db: Db, id: string, plan: Plan): Plan {
  return { ...plan, also: (version) => [decideOnce(db, `held:${id}`), ...(plan.also?.(version) ?? [])] };
}

function reworded(changes: Change[], newText: string): Change[] {
  const change = rewordable(changes);
  if (!change) {
    throw new Problem(
      422,
      `new_text rewords a single change, and this proposal has ${changes.length}. Approve it, then edit the skill.`,
    );
  }
  const new_text = change.kind === "learned_rule" ? bareRule(newText) : newText;
  return changes.map((other) => (other === change ? { ...change, new_text } : other));
}

function decisionWrites(db: Db, id: string, decider: Decider, outcome: Partial<Proposal>): Write[] {
  const decision = { decided_by: decider.author, decided_at: timestamp(), decision_reason: decider.reason ?? null };
  return [
    decideOnce(db, `proposal:${id}`),
    db
      .update(proposals)
      .set({ ...outcome, ...decision })
      .where(eq(proposals.id, id)),
  ];
}
