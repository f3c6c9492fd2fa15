// Whetstone's first release automatically applied any rule in which it found no risk. This module checks each such
// rule once against the current gate, and proposes removing the ones that would now need approval.

import { and, eq, isNull, ne, sql } from "drizzle-orm";
import { stableId } from "../../../lib/text/hash.ts";
import type { Services } from "../../../platform/config/env.ts";
import { isAmong } from "../../../platform/db/client.ts";
import { proposals } from "../../../platform/db/schema/skills.ts";
import { classifyRisks, classifyRule, GATE_VERSION, type Risk } from "../../../skills/gate.ts";
import { conflictRisk, findConflicts, parseStance } from "../../../skills/guidelines/conflicts.ts";
import { removeLearnedRule, splitCondition } from "../../../skills/learned-rules.ts";
import type { Proposal } from "../../../skills/proposals/proposal.ts";
import { scopeRisks } from "../evolve.ts";
import { basisOf } from "../miner/classify.ts";
import { stanceOf } from "../miner/stance.ts";
import type { Pattern } from "../pattern.ts";
import { readSkillState, type SkillState, servedText } from "../skill-state.ts";
import { proposeRemoval } from "./review.ts";
import { type ActiveRule, activeRules } from "./verdict.ts";

/**
 * Each rule takes about ten queries, and a cron run shares D1's limit of 1,000 queries per invocation with its other
 * work.
 */
const MAX_RULES_PER_CALL = 25;
/** Matches the proposals that the first release's analyses made, which have no `gate_version`. */
const NEEDS_RECHECK = and(
  isNull(proposals.gate_version),
  sql`${proposals.source} = 'learn'`,
  ne(proposals.status, "held"),
);

/** Rechecks a limited number of old proposals, from one skill or all. Returns the ids of the new removal proposals. */
export async function recheckLegacyRules(services: Services, skillName?: string): Promise<string[]> {
  const { db } = services;
  const rows = (await db
    .select()
    .from(proposals)
    .where(and(NEEDS_RECHECK, skillName ? eq(proposals.skill, skillName) : undefined))
    .orderBy(proposals.skill)
    .limit(MAX_RULES_PER_CALL)) as Proposal[];
  const createdIds: string[] = [];
  for (const [name, skillProposals] of Map.groupBy(rows, ({ skill }) => skill)) {
    // "applied" means applied automatically. A rule that a person approved is not rechecked.
    const appliedProposals = skillProposals.filter(({ status }) => status === "applied");
    const skill = appliedProposals.length > 0 ? await readSkillState(services, name) : undefined;
    for (const rule of activeRules(skill?.rules ?? [])) {
      const proposal = appliedProposals.find(({ id }) => id === rule.origin.proposal_id);
      const reasons = proposal && skill ? currentRisks(rule, proposal, skill) : [];
      if (!skill || reasons.length === 0) continue;
      const removal = await proposeRemoval(services, skill, rule, {
        id: await stableId("prop", rule.origin.proposal_id, "first gate"),
        summary: `Remove a rule that would now need your approval: ${rule.text}`,
        reasons,
        evidence: {
          // `figures` is the stored name of the sentences that summarise the evidence.
          figures:
            `An earlier release applied it without review. ${rule.origin.figures} ` +
            "Reject this proposal to keep the rule.",
        },
        job_id: null,
      });
      if (removal) createdIds.push(removal.id);
    }
    await db
      .update(proposals)
      .set({ gate_version: GATE_VERSION })
      .where(
        isAmong(
          proposals.id,
          skillProposals.map(({ id }) => id),
        ),
      );
  }
  return createdIds;
}

/** The risks that the current gate finds in a rule. */
function currentRisks({ text, layer, condition }: ActiveRule, { evidence }: Proposal, skill: SkillState): Risk[] {
  const pattern = evidence as unknown as Pattern;
  // `habit` is the miner's description of the edit as data, so it is absent if a model found the pattern.
  const { habit, examples: edits = [] } = pattern;
  const rule = splitCondition(text).unconditionalText;
  const textWithoutRule = removeLearnedRule(servedText(skill, layer), text);
  // `basis` is what is known about the rule's effect on meaning, and `stance` is the rule in structured form.
  const basis = habit ? basisOf(habit, edits.length > 0 ? edits : editsOf(habit)) : "model_unchecked";
  const stance = habit ? stanceOf(habit, edits) : parseStance(rule);
  return classifyRisks([
    ...classifyRule({ ...pattern, rule, basis, edits }, { content: textWithoutRule, sources: [] }).reasons,
    ...findConflicts(textWithoutRule, stance, { condition }).map(conflictRisk),
    ...scopeRisks({ ...pattern, condition }, skill),
  ]).reasons;
}

/** Rebuilds a rule's edits from its habit, since retention may have deleted the original ones. */
function editsOf(habit: NonNullable<Pattern["habit"]>): { before: string; after: string }[] {
  if (habit.kind === "replace") return [{ before: habit.from, after: habit.to }];
  // A `drop` habit deletes a phrase.
  return habit.kind === "drop" ? [{ before: habit.phrase, after: "" }] : [];
}
