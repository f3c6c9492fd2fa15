import { diffArrays } from "diff";
import { describeNeeds, type SkillNeeds } from "../../evals/needs.ts";
import { Problem } from "../../lib/errors.ts";
import { stableId } from "../../lib/text/hash.ts";
import { splitLines } from "../../lib/text/strings.ts";
import type { Job } from "../../platform/jobs/job.ts";
import type { Change } from "../../skills/change.ts";
import { classifyRisks, collectRisks, type GateVerdict, textRisks } from "../../skills/gate.ts";
import { rejectProposal } from "../../skills/proposals/decide.ts";
import { requireProposal } from "../../skills/proposals/proposal.ts";
import { submitProposals } from "../../skills/proposals/submit.ts";
import { promptOf } from "../../skills/skill-file.ts";
import { SYSTEM_AUTHOR } from "../../skills/versions.ts";
import type { FinalTest, OptimizeResult, RunVerdict } from "./result.ts";
import type { SuggestedChange } from "./search/round.ts";
import type { SkillSnapshot } from "./start.ts";

/** What the gate weighs of a run. */
export interface RunOutcome {
  original: string;
  content: string;
  verdict: RunVerdict;
  test: FinalTest | null;
  isScheduled: boolean;
  needs: SkillNeeds;
  /** The inputs of the cases. */
  sources: string[];
}

/** The rule for whether a run's result may go live unasked. */
export function gateRun({ original, content, verdict, test, isScheduled, needs, sources }: RunOutcome): GateVerdict {
  const linesOf = (text: string): string[] => splitLines(text.trimEnd());
  const parts = diffArrays(linesOf(original), linesOf(content), { maxEditLength: 1000 });
  const added = (parts ?? []).flatMap((part) => (part.added ? part.value : [])).join("\n");
  return classifyRisks([
    ...collectRisks([
      [verdict !== "improved", "not_improved", "The final test did not show a gain."],
      [test?.basis !== "held_out", "not_held_out", "It was not tested on held-out cases."],
      [Boolean(test?.worse_guards.length), "guard", "A guard was worse in the final test."],
      [Boolean(test?.lost_samples), "lost_samples", "More calls failed with this text than with the original."],
      [parts?.some((part) => part.removed) ?? true, "alters_lines", "It rewords or removes lines."],
      [!isScheduled, "not_scheduled", "It comes from a run that a person started or resumed."],
      [describeNeeds(needs).length > 0, "needs", "The skill counts on files, scripts or tools that the run lacked."],
    ]),
    ...textRisks(added, { content: original, sources }),
  ]);
}

/** What was proposed before a run was resumed. */
export interface Offer {
  id: string;
  content: string;
  ideas: SuggestedChange[];
}

/**
 * Submits as one proposal the kept changes that no earlier offer has made live, in place of an offer that is still
 * open. Null if they no longer fit the skill.
 */
export async function propose(
  job: Job,
  subject: SkillSnapshot,
  offer: Omit<Offer, "id"> & { verdict: GateVerdict; result: OptimizeResult },
  earlier: Offer[],
): Promise<OptimizeResult["proposal"]> {
  const { content, ideas, verdict, result } = offer;
  const id = await stableId("prop", job.id, content);
  const offered = await Promise.all(earlier.map(async (one) => ({ ...(await requireProposal(job, one.id)), ...one })));
  const live = offered.findLast(({ status }) => status === "approved" || status === "applied");
  const open = offered.find(({ status }) => status === "pending" || status === "held");
  const changes = live ? changesSince(live, offer) : ideas.map(changeOf);
  const summary = ideas.map(({ description }) => description).join(" ");
  const origin = {
    skill: subject.skill,
    source: "optimize",
    job_id: job.id,
    base_version: live ? live.version : subject.version,
  };
  const evidence = { figures: result.summary, verdict: result.verdict, test: result.test };
  try {
    const [made] = await submitProposals(job, origin, [{ id, summary, changes, verdict, evidence }]);
    if (open && open.id !== id) {
      await rejectProposal(job, open.id, { author: SYSTEM_AUTHOR, reason: "The resumed run replaced it." });
    }
    return made ? { id, status: made.status, classification: made.classification } : null;
  } catch (error) {
    if (error instanceof Problem && error.status === 409) return null;
    throw error;
  }
}

function changeOf({ kind, description, old_text, new_text }: SuggestedChange): Change {
  return { kind, description, old_text, new_text };
}

function changesSince(earlier: Offer, { content, ideas }: Omit<Offer, "id">): Change[] {
  if (earlier.ideas.every((idea, index) => idea === ideas[index]))
    return ideas.slice(earlier.ideas.length).map(changeOf);
  const description = "Take the best text of the resumed run.";
  return [{ kind: "restructure", description, old_text: promptOf(earlier.content), new_text: promptOf(content) }];
}
