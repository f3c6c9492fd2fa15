// The Evolve stage: compares each finding with the skill's text and its known rules, and has the gate classify the
// findings that are new. Conflicts are detected by comparing stances. A `Stance` is a rule in structured form: the
// claims that it makes and the words that it replaces. A "line edit" changes an existing line of the skill.

import { dateOf } from "../../lib/time.ts";
import { applyPatch } from "../../skills/change.ts";
import {
  AUTO_APPLY_OFF,
  classifyRisks,
  classifyRule,
  collectRisks,
  type Edit,
  type GateVerdict,
  MIN_OCCURRENCES,
  type Risk,
  ruleLimitRisks,
} from "../../skills/gate.ts";
import {
  type Conflict,
  conflictRisk,
  findConflicts,
  isRuleStatedInLines,
  isRuleStatedInSkill,
  parseStance,
  type Stance,
  stancesConflict,
} from "../../skills/guidelines/conflicts.ts";
import { type Condition, resolveForCondition, splitCondition, withDateStamp } from "../../skills/learned-rules.ts";
import { applyChangesOrThrow } from "../../skills/proposals/proposal.ts";
import { restoreErasedKeys } from "../../skills/proposals/quoting.ts";
import type { Rule } from "../../skills/rules.ts";
import { type DraftPair, type NearMiss, nearMissOf } from "./finding.ts";
import type { Habit } from "./miner/habit.ts";
import { stanceOf } from "./miner/stance.ts";
import { changesFor, type Pattern, patternOf } from "./pattern.ts";
import { coversScope, GLOBAL_SCOPE, isInScope, isSameScope } from "./scope.ts";
import type { ScopedFinding } from "./scoped-findings.ts";
import { layerText, type SkillState } from "./skill-state.ts";

/** A pattern with the gate's verdict on it. */
export type GatedPattern = Pattern & GateVerdict;

/** What the Evolve stage decided. It is stored in the job's journal, so its property names must not change. */
export interface EvolutionPlan {
  /** The new patterns to apply or propose. */
  newPatterns: GatedPattern[];
  /** Habits that are not proposed, because their rule is already in the skill ("standing"), pending or rejected. */
  known: (Pattern & { status: Rule["status"] })[];
  near_misses: NearMiss[];
  /**
   * The pending proposals to withdraw because of a new rule. Each either contradicts the new rule, or is now redundant:
   * it suggested the same rule, on the weaker evidence that other skills had learned it.
   */
  proposalsToWithdraw: { id: string; isContradicted: boolean }[];
}

/**
 * A rule that is in the skill, pending or rejected, with only the fields needed to compare it with a new finding. As in
 * a finding, `key` identifies the habit, `merged_keys` identifies the mined habits that a model merged into this one,
 * and `habit` is set only if the miner found it.
 */
type KnownRule = Pick<Rule, "key" | "merged_keys" | "text" | "status" | "layer" | "condition" | "habit">;

const LINE_EDIT_RISK: Risk = {
  code: "changes_line",
  detail: "It changes a line of the skill, which only a person may do.",
};

const CONFLICT_REASON = "It conflicts with a change that more drafts support, or with the current text of the skill.";

const proposalIdOf = (rule: Rule): string => rule.origin?.proposal_id ?? "";
const stanceOfRule = ({ habit, text }: KnownRule): Stance =>
  habit ? stanceOf(habit as Habit) : parseStance(splitCondition(text).unconditionalText);

/**
 * Divides the findings into new patterns, known habits and near misses. A skill holds a limited number of rules, so
 * the order matters: team-wide findings come before personal ones, and then those with the highest `followed` (the
 * number of drafts in which people made the edit) come first.
 */
export function planEvolution(
  findings: ScopedFinding[],
  skill: SkillState,
  draftPairs: DraftPair[],
  language: string,
): EvolutionPlan {
  const plan: EvolutionPlan = { newPatterns: [], known: [], near_misses: [], proposalsToWithdraw: [] };
  // The text of each layer after the safe changes planned so far. The layer `null` is the team's skill.
  const plannedTextByLayer = new Map<string | null, string>();
  const plannedText = (layer: string | null): string => plannedTextByLayer.get(layer) ?? layerText(skill, layer);
  const draftAndFinalTexts = draftPairs.flatMap(({ draft, final }) => [draft, final]);
  const rulesSuggestedByOtherSkills = skill.rules.filter((rule) =>
    skill.sharedHabitProposalIds.includes(proposalIdOf(rule)),
  );
  const ownRules = skill.rules.filter((rule) => !rulesSuggestedByOtherSkills.includes(rule));
  const plannedRules: KnownRule[] = [];

  for (const scopedFinding of findings
    .map(resolveLineEditScope)
    .sort((a, b) => Number(Boolean(a.layer)) - Number(Boolean(b.layer)) || b.followed - a.followed)) {
    const stance = scopedFinding.habit
      ? stanceOf(scopedFinding.habit, scopedFinding.edits)
      : parseStance(scopedFinding.rule);
    const finding = asEditToConflictingLine(scopedFinding, stance, skill) ?? scopedFinding;
    const { layer, condition } = finding;
    const pattern = patternOf(finding, stance, language);
    const servedText = layer ? `${plannedText(null)}\n${plannedText(layer)}` : plannedText(null);
    const applicableText = resolveForCondition(servedText, condition);
    const statusOfMatchIn = (rules: KnownRule[]): Rule["status"] | undefined =>
      statusOfMatchingRule(finding, stance, rules, draftPairs);
    const contradictsFinding = (rule: KnownRule): boolean =>
      isSameScope(rule, finding) && stancesConflict(stance, stanceOfRule(rule));

    if (statusOfMatchIn(plannedRules)) continue;
    // Ignore a rule with a wider scope that is pending because of its low frequency. The edit may still be frequent in
    // this finding's narrower scope.
    const rulesToCompare = ownRules.filter(
      (rule) => coversScope(finding, rule) || !skill.lowFrequencyProposalIds.includes(proposalIdOf(rule)),
    );
    // Two kinds of finding skip this test: those from model analysis, which has already compared them with the skill,
    // and line edits, which always resemble the line that they correct.
    const isAlreadyStated =
      finding.found_by !== "model" && !finding.line_edit && isRuleStatedInSkill(applicableText, finding.rule, stance);
    const status = statusOfMatchIn(rulesToCompare) ?? (isAlreadyStated ? "standing" : undefined);
    if (status) {
      plan.known.push({ ...pattern, status });
      continue;
    }

    const stanceByRuleText = new Map(
      [...skill.rules, ...plannedRules].flatMap((rule) => (rule.habit ? [[rule.text, stanceOfRule(rule)]] : [])),
    );
    const conflictsIn = (text: string): Conflict[] =>
      finding.line_edit ? [] : findConflicts(text, stance, { condition, storedStances: stanceByRuleText });
    const conflicts = conflictsIn(plannedText(layer));
    const teamConflicts = layer ? conflictsIn(plannedText(null)) : [];
    const lineEdits = finding.line_edit
      ? [finding.line_edit]
      : lineEditsFor(pattern, conflicts, layerText(skill, layer));
    const plannedLineEdits = plan.newPatterns.flatMap((other) => (other.layer === layer ? other.line_edits : []));
    const canEditLines = lineEdits.every(
      (edit) => canApply(edit, layerText(skill, layer)) && !plannedLineEdits.some((other) => editsOverlap(edit, other)),
    );
    if (plannedRules.some(contradictsFinding) || (finding.line_edit && !canEditLines)) {
      plan.near_misses.push(nearMissOf(pattern, CONFLICT_REASON));
      continue;
    }
    pattern.line_edits = canEditLines ? lineEdits : [];
    // An author's rule leaves the team's conflicting lines in place, and records that it overrides them.
    if (layer) pattern.stance = { ...stance, overrides: teamConflicts.map(({ text }) => text) };

    const verdict = classifyRisks([
      ...(pattern.line_edits.length > 0 ? [LINE_EDIT_RISK] : ruleLimitRisks(servedText)),
      ...(skill.settings.auto_apply ? [] : [AUTO_APPLY_OFF]),
      ...conflicts.map(conflictRisk),
      ...teamConflicts.map((conflict) => overrideRisk(conflict, condition)),
      ...classifyRule(finding, { content: applicableText, sources: draftAndFinalTexts }).reasons,
      ...scopeRisks(finding, skill),
    ]);
    // Do not ask for a second review of a rule that is already pending because other skills learned it.
    if (verdict.classification === "risky" && statusOfMatchIn(rulesSuggestedByOtherSkills)) {
      plan.known.push({ ...pattern, status: "pending" });
      continue;
    }
    plan.newPatterns.push({ ...pattern, ...verdict });
    plannedRules.push({
      ...pattern,
      merged_keys: finding.merged_keys ?? [],
      habit: finding.habit,
      text: pattern.rule,
      status: "pending",
    });
    if (finding.found_by !== "other_skills") {
      const contradictingRules = skill.rules.filter((rule) => rule.status === "pending" && contradictsFinding(rule));
      plan.proposalsToWithdraw.push(
        ...contradictingRules.map((rule) => ({ id: proposalIdOf(rule), isContradicted: true })),
      );
    }
    if (verdict.classification === "risky") continue;
    plannedTextByLayer.set(layer, applyChangesOrThrow(plannedText(layer), changesFor(pattern), skill.settings));
    const supersededRules = rulesSuggestedByOtherSkills.filter(
      (rule) => rule.key === finding.key && coversScope(finding, rule),
    );
    plan.proposalsToWithdraw.push(
      ...supersededRules.map((rule) => ({ id: proposalIdOf(rule), isContradicted: false })),
    );
  }
  return plan;
}

/**
 * A line of the skill applies to everyone, so a line edit cannot have a narrower scope. A corrected fact is widened to
 * the global scope. A style preference of one author or context becomes a separate rule, and the line is left alone.
 */
function resolveLineEditScope(finding: ScopedFinding): ScopedFinding {
  if (!finding.line_edit || isSameScope(finding, GLOBAL_SCOPE)) return finding;
  return finding.category === "content" ? { ...finding, ...GLOBAL_SCOPE } : { ...finding, line_edit: undefined };
}

/**
 * People may keep making an edit although its rule is in the skill, because the model follows a hand-written line that
 * contradicts the rule. In that case, this function returns the finding as an edit to the hand-written line.
 */
function asEditToConflictingLine(finding: ScopedFinding, stance: Stance, skill: SkillState): ScopedFinding | undefined {
  const isRuleInSkill = skill.rules.some(
    (rule) => rule.key === finding.key && rule.status === "standing" && isSameScope(rule, finding),
  );
  if (!isRuleInSkill || !isSameScope(finding, GLOBAL_SCOPE)) return undefined;
  const line_edit = findConflicts(layerText(skill, null), stance).find(
    ({ isLearned, resolution, condition }) => resolution && !isLearned && !condition,
  )?.resolution;
  return (
    line_edit && {
      ...finding,
      key: `line:${finding.key}`,
      line_edit: { before: line_edit.before, after: line_edit.after },
    }
  );
}

function editsOverlap(one: Edit, other: Edit): boolean {
  return (
    one.before !== "" && other.before !== "" && (one.before.includes(other.before) || other.before.includes(one.before))
  );
}

function canApply({ before, after }: Edit, content: string): boolean {
  return applyPatch(content, { old_text: before, new_text: after }).ok;
}

/**
 * The edits that resolve the rule's conflicts with the skill's lines. Only lines with the same condition (context tag)
 * as the rule are edited. One line is rewritten to state the rule, by swapping words in it (`swap`) or replacing a
 * whole sentence (`sentence`). If no line can be rewritten, the rule is added as a new line.
 */
function lineEditsFor({ rule, condition }: Pattern, conflicts: Conflict[], content: string): Edit[] {
  const hasSameCondition = (other: Condition | null): boolean =>
    isSameScope({ layer: null, condition }, { layer: null, condition: other });
  const resolutions = conflicts.flatMap(({ resolution, ...conflict }) =>
    resolution && hasSameCondition(conflict.condition) && canApply(resolution, content)
      ? [{ ...conflict, ...resolution }]
      : [],
  );
  const rewrittenLine =
    resolutions.find(({ kind }) => kind === "swap") ?? resolutions.find(({ kind }) => kind === "sentence");
  const otherEdits = resolutions
    .filter((other) => other !== rewrittenLine)
    .map(({ before, after }) => ({ before, after }));
  if (!rewrittenLine) return otherEdits.length > 0 ? [{ before: "", after: rule }, ...otherEdits] : [];
  const ruleLine = rewrittenLine.isLearned ? withDateStamp(rule, dateOf()) : splitCondition(rule).unconditionalText;
  return [
    { before: rewrittenLine.before, after: rewrittenLine.kind === "swap" ? rewrittenLine.after : ruleLine },
    ...otherEdits,
  ];
}

/** The risk to report when an author's rule conflicts with a line of the team's skill. */
function overrideRisk(conflict: Conflict, condition: Condition | null): Risk {
  const risk = conflictRisk(conflict);
  return conflict.resolution && !condition
    ? { ...risk, detail: `For this author it overrides the team's line: ${conflict.text}` }
    : risk;
}

/** The status of an existing rule that covers this habit in its scope, if there is one. */
function statusOfMatchingRule(
  finding: ScopedFinding,
  stance: Stance,
  rules: KnownRule[],
  draftPairs: DraftPair[],
): Rule["status"] | undefined {
  const keys = [finding.key, ...(finding.merged_keys ?? [])];
  const isSameHabit = (rule: KnownRule): boolean => {
    if (keys.every((key) => key === rule.key || rule.merged_keys.includes(key)) || rule.key === finding.key)
      return true;
    // If the miner found both (so both have a `habit`), only their keys count. Otherwise their wording is compared too.
    return (
      !(rule.habit && finding.habit) &&
      !finding.line_edit &&
      isRuleStatedInLines([splitCondition(rule.text).unconditionalText], finding.rule, stance)
    );
  };
  // An erasure replaces a rule's keys with hashes, so the keys must be restored before they can be compared.
  const sameHabitRules = rules.map((rule) => restoreErasedKeys(rule, finding)).filter(isSameHabit);
  // A rule with a narrower scope counts too, unless enough drafts show the habit outside that scope.
  const narrowerRules = sameHabitRules.filter((rule) => coversScope(finding, rule));
  const pairsOutsideNarrowerScopes = draftPairs.filter(
    (draftPair) =>
      finding.draft_ids.includes(draftPair.id) && !narrowerRules.some((rule) => isInScope(draftPair, rule)),
  );
  const rejectedRuleInSameLayer = narrowerRules.find(
    ({ status, layer }) => status === "rejected" && layer === finding.layer,
  );
  return (
    sameHabitRules.find((rule) => coversScope(rule, finding)) ??
    rejectedRuleInSameLayer ??
    (pairsOutsideNarrowerScopes.length < MIN_OCCURRENCES ? narrowerRules[0] : undefined)
  )?.status;
}

/** The risks of a rule that is limited to an unapproved context tag, or that comes from other skills. */
export function scopeRisks(
  { condition, found_by }: Pick<ScopedFinding, "condition" | "found_by">,
  { approvedTags }: SkillState,
): Risk[] {
  const isNewTag =
    condition && !approvedTags.some(({ key, value }) => key === condition.key && value === condition.value);
  return collectRisks([
    [Boolean(isNewTag), "context_tag", "It names a value of a context tag that you have not approved before."],
    [
      found_by === "other_skills",
      "other_skills",
      "Other skills learned this rule, but only a few of this skill's drafts support it.",
    ],
  ]);
}
