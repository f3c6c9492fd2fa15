// Undoes or rewords one learned rule, and leaves the rest of the skill as it is.

import { eq } from "drizzle-orm";
import { Problem } from "../lib/errors.ts";
import { oneLine } from "../lib/text/strings.ts";
import { timestamp } from "../lib/time.ts";
import type { Services } from "../platform/config/env.ts";
import { proposals } from "../platform/db/schema/skills.ts";
import { applyPatch } from "./change.ts";
import { splitLayerName } from "./layers.ts";
import { learnedRules, removeLearnedRule, rewordLearnedRule, stripRuleMarkup } from "./learned-rules.ts";
import { currentSummary } from "./proposals/current-state.ts";
import type { DecisionOptions } from "./proposals/decide.ts";
import { type Proposal, requireProposal } from "./proposals/proposal.ts";
import { textBeforeVersion } from "./proposals/undo.ts";
import { type PublishPlan, publish } from "./publish.ts";
import { revertChanges } from "./revert.ts";
import { listRules, type Rule } from "./rules.ts";
import type { Version } from "./versions.ts";

export const MAX_RULE_BYTES = 4096;

/**
 * The rules that are in effect (status `standing`) and whose wording appears in `content`. This excludes a rule that
 * was merged into another rule, although it is still in effect.
 */
export function rulesInText(rules: Rule[], layer: string | null, content: string): Rule[] {
  const ruleTexts = new Set(learnedRules(content).map(({ text }) => text));
  const textWithoutLearnedRules = oneLine(
    [...ruleTexts].reduce((rest, rule) => removeLearnedRule(rest, rule), content),
  );
  const present = rules.filter(
    (rule) =>
      rule.layer === layer &&
      rule.status === "standing" &&
      rule.text !== "" &&
      (ruleTexts.has(rule.text) || textWithoutLearnedRules.includes(rule.text)),
  );
  // Two habits can have the same rule text, which is listed only once.
  return [...new Map(present.map((rule) => [rule.text, rule])).values()];
}

/**
 * Finds the rule whose wording is `text` in the skill or layer `name`, and publishes what `plan` returns. `plan` gets
 * the live text and the rule's proposal, if it has one.
 */
async function editRule(
  services: Services,
  name: string,
  text: string,
  plan: (content: string, proposal: Proposal | undefined) => PublishPlan | Promise<PublishPlan>,
): Promise<Version> {
  const { skill, layer } = splitLayerName(name);
  const published = await publish(services, name, async (live) => {
    const content = live?.content ?? "";
    const rule = rulesInText(await listRules(services, skill), layer, content).find(
      (candidate) => candidate.text === text,
    );
    if (!rule)
      throw new Problem("edit_conflict", "Nothing was changed, because the live text has no line for this rule.", {
        apiAdvice: `GET /v1/skills/${skill}/rules lists the rules with their exact text and layer.`,
      });
    const proposal = rule.origin ? await requireProposal(services, rule.origin.proposal_id) : undefined;
    // Ignore a proposal that was never applied: a person may have typed the same rule into the skill by hand.
    return plan(content, proposal?.version ? proposal : undefined);
  });
  return published as Version;
}

/** Removes a rule, and restores the lines that it replaced. The rule is not proposed again. */
export function undoRule(services: Services, name: string, text: string, options: DecisionOptions): Promise<Version> {
  return editRule(services, name, text, async (liveText, proposal) => {
    const content = proposal?.version
      ? revertChanges(liveText, proposal.changes, await textBeforeVersion(services, name, proposal.version))
      : removeLearnedRule(liveText, text);
    const { author, reason = null } = options;
    // This is a function so that `decided_at` is taken after the new version's `created_at`. Otherwise
    // `wasRestoredByRollback` would mistake this undo for a later rollback.
    const decision = () =>
      ({ status: "undone", decided_by: author, decided_at: timestamp(), decision_reason: reason }) as const;
    return {
      next: { content, source: "rollback", author, reason: reason ?? "Undid one rule" },
      writesAfter: () =>
        proposal ? [services.db.update(proposals).set(decision()).where(eq(proposals.id, proposal.id))] : [],
    };
  });
}

function replaceWording(content: string, text: string, wording: string): string {
  if (learnedRules(content).some((rule) => rule.text === text)) return rewordLearnedRule(content, text, wording);
  const result = applyPatch(content, { old_text: text, new_text: wording });
  if (result.ok) return result.content;
  throw new Problem("edit_conflict", `This line cannot be reworded by itself. ${result.reason} Edit the text instead.`);
}

/**
 * Rewords a rule in the skill and in the rule's proposal. Updating the proposal lets the rule keep its evidence, and
 * still be undone.
 */
export function rewordRule(
  services: Services,
  name: string,
  text: string,
  rawWording: string,
  { author, reason }: DecisionOptions,
): Promise<Version> {
  const wording = stripRuleMarkup(rawWording);
  if (wording === "") throw new Problem("invalid_input", "The rule would be empty. To remove it, undo it.");
  return editRule(services, name, text, (liveText, proposal) => {
    const next = {
      content: replaceWording(liveText, text, wording),
      source: "manual",
      author,
      reason: reason ?? "Reworded one rule",
    } as const;
    if (!proposal) return { next };
    const changes = proposal.changes.map((change, index) =>
      index === 0 ? { ...change, new_text: change.new_text.replace(text, () => wording) } : change,
    );
    const update = { changes, summary: currentSummary({ ...proposal, changes }) };
    return {
      next,
      writesAfter: () => [services.db.update(proposals).set(update).where(eq(proposals.id, proposal.id))],
    };
  });
}
