// Works out whether a proposal's changes are in the skill's live text. The stored `status` records only the decision,
// and later edits and rollbacks can remove or restore the changes.

import { oneLine } from "../../lib/text/strings.ts";
import type { Services } from "../../platform/config/env.ts";
import { PUBLISHED_STATUSES } from "../../platform/db/schema/skills.ts";
import type { Change } from "../change.ts";
import { layerName } from "../layers.ts";
import { learnedRules, stripRuleMarkup } from "../learned-rules.ts";
import { findLiveVersion } from "../versions.ts";
import type { Proposal } from "./proposal.ts";

/**
 * A proposal's state is its stored status, unless the live text disagrees with that status. `removed` means that the
 * changes went live but are now all gone, and `partly_removed` that some are gone. `restored` means that the proposal
 * was undone, but its changes are back.
 */
export type CurrentState = Proposal["status"] | "removed" | "partly_removed" | "restored";
export type ProposalWithState = Proposal & { state: CurrentState };

const wasPublished = ({ status }: Proposal): boolean => PUBLISHED_STATUSES.some((published) => published === status);

/** Returns a function that tells whether a change is present in `content`. */
export function presencePredicate(content: string): (change: Change) => boolean {
  const [text, rules] = [oneLine(content), learnedRules(content).map((rule) => oneLine(rule.text))];
  return ({ kind, old_text, new_text }) => {
    const [before, after] = [oneLine(old_text).trim(), oneLine(new_text).trim()];
    if (kind === "learned_rule") return rules.includes(after);
    // If the change only deleted words, the old text contains the new text. Such a change is present only if the old
    // text is absent.
    return text.includes(after) && !(before.includes(after) && text.includes(before));
  };
}

/** Leaves out any change that a later change in the proposal edits again, since a text search would not find it. */
function checkableChangesOf(changes: Change[]): Change[] {
  return changes.filter(
    ({ new_text }, index) =>
      !changes
        .slice(index + 1)
        .some(({ old_text }) => old_text && new_text && (new_text.includes(old_text) || old_text.includes(new_text))),
  );
}

/**
 * The changes of an undone proposal that are back in `content`. If all the changes that can be checked are back, the
 * others are assumed to be too. `base` is the text that the changes were originally applied to.
 */
export function restoredChanges(changes: Change[], content: string, base: string): Change[] {
  const [isPresent, wasAlreadyPresent] = [presencePredicate(content), presencePredicate(base)];
  const checkableChanges = checkableChangesOf(changes);
  // If `base` already contained `new_text` elsewhere, finding it proves nothing, so `old_text` must also be gone.
  const restored = checkableChanges.filter(
    (change) =>
      isPresent(change) && !(wasAlreadyPresent(change) && oneLine(content).includes(oneLine(change.old_text))),
  );
  return restored.length === checkableChanges.length ? changes : restored;
}

function stateOf({ status, changes }: Proposal, isPresent: (change: Change) => boolean): CurrentState {
  const checkableChanges = checkableChangesOf(changes);
  const presentCount = checkableChanges.filter(isPresent).length;
  if (presentCount === checkableChanges.length) return status === "undone" ? "restored" : status;
  return status === "undone" ? status : presentCount > 0 ? "partly_removed" : "removed";
}

/** The summary of a proposed rule is the rule's text. If a reviewer reworded the rule, this returns the new wording. */
export function currentSummary({
  source,
  summary,
  changes: [first],
}: Pick<Proposal, "source" | "summary" | "changes">): string {
  const wording = first && (source === "learn" || first.kind === "learned_rule") ? stripRuleMarkup(first.new_text) : "";
  return oneLine(summary).includes(wording) ? summary : wording;
}

/**
 * Adds each proposal's current state. It also corrects the summary, which earlier releases did not update when a rule
 * was reworded.
 */
export async function withCurrentState(services: Services, proposals: Proposal[]): Promise<ProposalWithState[]> {
  const nameOf = ({ skill, layer }: Proposal): string => layerName(skill, layer);
  const names = [...new Set(proposals.filter(wasPublished).map(nameOf))];
  const versions = await Promise.all(names.map((name) => findLiveVersion(services, name)));
  const isPresentByName = new Map(
    names.map((name, index) => [name, presencePredicate(versions[index]?.content ?? "")]),
  );
  return proposals.map((proposal) => {
    const isPresent = wasPublished(proposal) && isPresentByName.get(nameOf(proposal));
    return isPresent
      ? { ...proposal, summary: currentSummary(proposal), state: stateOf(proposal, isPresent) }
      : { ...proposal, state: proposal.status };
  });
}
