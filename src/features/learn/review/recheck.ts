// The first release applied any rule in which it found no risk. Those that today's gate would ask about are listed once.

import { and, eq, isNull, ne, sql } from "drizzle-orm";
import { stableId } from "../../../lib/text/hash.ts";
import type { Services } from "../../../platform/config/env.ts";
import { isAmong } from "../../../platform/db/client.ts";
import { proposals } from "../../../platform/db/schema/skills.ts";
import { classifyRisks, GATE_VERSION, gateRule, type Risk } from "../../../skills/gate.ts";
import { conflictRisk, findConflicts, parseStance } from "../../../skills/guidelines/conflicts.ts";
import { removeLearnedRule, splitCondition } from "../../../skills/learned-rules.ts";
import type { Proposal } from "../../../skills/proposals/proposal.ts";
import { scopeRisks } from "../evolve.ts";
import { basisOf } from "../miner/classify.ts";
import { stanceOf } from "../miner/stance.ts";
import type { Pattern } from "../pattern.ts";
import { readSkill, type SkillState, textOf } from "../skill-state.ts";
import { proposeRemoval } from "./review.ts";
import { type StandingRule, standingRules } from "./verdict.ts";

/** A skill has at most 20 rules at about ten queries each, and the sweep shares D1's 1,000 with other duties. */
const RULES_A_SWEEP = 25;
const IS_UNCHECKED = and(
  isNull(proposals.gate_version),
  sql`${proposals.source} = 'learn'`,
  ne(proposals.status, "held"),
);

/** Checks some of the first gate's proposals: those of one skill, or of any. Gives the ids of the removals proposed. */
export async function recheckFirstGate(services: Services, only?: string): Promise<string[]> {
  const { db } = services;
  const rows = (await db
    .select()
    .from(proposals)
    .where(and(IS_UNCHECKED, only ? eq(proposals.skill, only) : undefined))
    .orderBy(proposals.skill)
    .limit(RULES_A_SWEEP)) as Proposal[];
  const made: string[] = [];
  for (const [name, own] of Map.groupBy(rows, ({ skill }) => skill)) {
    // A rule that a person approved needs no second look.
    const applied = own.filter(({ status }) => status === "applied");
    const skill = applied.length > 0 ? await readSkill(services, name) : undefined;
    for (const rule of standingRules(skill?.rules ?? [])) {
      const proposal = applied.find(({ id }) => id === rule.origin.proposal_id);
      const reasons = proposal && skill ? risksToday(rule, proposal, skill) : [];
      if (!skill || reasons.length === 0) continue;
      const removal = await proposeRemoval(services, skill, rule, {
        id: await stableId("prop", rule.origin.proposal_id, "first gate"),
        summary: `Remove a rule that would now need your approval: ${rule.text}`,
        reasons,
        evidence: {
          figures: `An earlier release applied it unasked. ${rule.origin.figures} Reject this to keep the rule.`,
        },
        job_id: null,
      });
      if (removal) made.push(removal.id);
    }
    await db
      .update(proposals)
      .set({ gate_version: GATE_VERSION })
      .where(
        isAmong(
          proposals.id,
          own.map(({ id }) => id),
        ),
      );
  }
  return made;
}

function risksToday({ text, layer, condition }: StandingRule, { evidence }: Proposal, skill: SkillState): Risk[] {
  const pattern = evidence as unknown as Pattern;
  const { habit, examples: edits = [] } = pattern;
  const rule = splitCondition(text).bare;
  const others = removeLearnedRule(
    layer ? `${textOf(skill, null)}\n${textOf(skill, layer)}` : textOf(skill, null),
    text,
  );
  const basis = habit ? basisOf(habit, edits.length > 0 ? edits : editsOf(habit)) : "model_unchecked";
  const stance = habit ? stanceOf(habit, edits) : parseStance(rule);
  return classifyRisks([
    ...gateRule({ ...pattern, rule, basis, edits }, { content: others, sources: [] }).reasons,
    ...findConflicts(others, stance, { condition }).map(conflictRisk),
    ...scopeRisks({ ...pattern, condition }, skill),
  ]).reasons;
}

/** Retention may have dropped the edits behind a rule. Its habit still has the words. */
function editsOf(habit: NonNullable<Pattern["habit"]>): { before: string; after: string }[] {
  if (habit.kind === "replace") return [{ before: habit.from, after: habit.to }];
  return habit.kind === "drop" ? [{ before: habit.phrase, after: "" }] : [];
}
