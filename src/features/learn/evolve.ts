// The Evolve stage: compares each finding with the skill and its known rules, and passes the new ones through the gate.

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
  linesStateRule,
  parseStance,
  type Stance,
  skillStatesRule,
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
  /** Habits that are not proposed, because their rule is already active ("standing"), pending or rejected. */
  known: (Pattern & { status: Rule["status"] })[];
  near_misses: NearMiss[];
  /**
   * Pending proposals that a new rule makes obsolete: proposals of the same rule that were suggested because other
   * skills had learned it, and proposals that contradict the new rule (`isOpposed`).
   */
  withdrawn: { id: string; isOpposed: boolean }[];
}

/** The fields of an active, pending or rejected rule that a new finding is compared with. */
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
 * Decides what to do with each finding. A skill holds a limited number of rules, so team-wide findings go first, and
 * then those seen in the most drafts.
 */
export function planEvolution(
  findings: ScopedFinding[],
  skill: SkillState,
  draftPairs: DraftPair[],
  language: string,
): EvolutionPlan {
  const plan: EvolutionPlan = { newPatterns: [], known: [], near_misses: [], withdrawn: [] };
  const plannedTextByLayer = new Map<string | null, string>();
  const currentText = (layer: string | null): string => plannedTextByLayer.get(layer) ?? layerText(skill, layer);
  const draftAndFinalTexts = draftPairs.flatMap(({ draft, final }) => [draft, final]);
  const rulesFromOtherSkills = skill.rules.filter((rule) => skill.suggestedIds.includes(proposalIdOf(rule)));
  const ownRules = skill.rules.filter((rule) => !rulesFromOtherSkills.includes(rule));
  const proposedInThisRun: KnownRule[] = [];

  for (const scopedFinding of findings
    .map(resolveLineEditScope)
    .sort((a, b) => Number(Boolean(a.layer)) - Number(Boolean(b.layer)) || b.followed - a.followed)) {
    const stance = scopedFinding.habit
      ? stanceOf(scopedFinding.habit, scopedFinding.edits)
      : parseStance(scopedFinding.rule);
    const finding = asConflictingLineEdit(scopedFinding, stance, skill) ?? scopedFinding;
    const { layer, condition } = finding;
    const pattern = patternOf(finding, stance, language);
    const servedText = layer ? `${currentText(null)}\n${currentText(layer)}` : currentText(null);
    const applicableText = resolveForCondition(servedText, condition);
    const statusAmong = (rules: KnownRule[]): Rule["status"] | undefined =>
      knownStatus(finding, stance, rules, draftPairs);
    const opposesFinding = (rule: KnownRule): boolean =>
      isSameScope(rule, finding) && stancesConflict(stance, stanceOfRule(rule));

    if (statusAmong(proposedInThisRun)) continue;
    // Ignore a rule of a wider scope that is pending because of its low frequency, since the habit may be frequent in
    // this finding's narrower scope.
    const rules = ownRules.filter(
      (rule) => coversScope(finding, rule) || !skill.lowFrequencyIds.includes(proposalIdOf(rule)),
    );
    // Check whether the skill already states the rule. The model's patterns have been checked already, and corrections
    // are exempt because they always resemble the line that they correct.
    const isAlreadyStated =
      finding.found_by !== "model" && !finding.line_edit && skillStatesRule(applicableText, finding.rule, stance);
    const status = statusAmong(rules) ?? (isAlreadyStated ? "standing" : undefined);
    if (status) {
      plan.known.push({ ...pattern, status });
      continue;
    }

    const stanceByRuleText = new Map(
      [...skill.rules, ...proposedInThisRun].flatMap((rule) => (rule.habit ? [[rule.text, stanceOfRule(rule)]] : [])),
    );
    const conflictsIn = (text: string): Conflict[] =>
      finding.line_edit ? [] : findConflicts(text, stance, { condition, known: stanceByRuleText });
    const conflicts = conflictsIn(currentText(layer));
    const teamConflicts = layer ? conflictsIn(currentText(null)) : [];
    const lineEdits = finding.line_edit
      ? [finding.line_edit]
      : lineEditsFor(pattern, conflicts, layerText(skill, layer));
    const plannedLineEdits = plan.newPatterns.flatMap((other) => (other.layer === layer ? other.line_edits : []));
    const canEditLines = lineEdits.every(
      (edit) => canApply(edit, layerText(skill, layer)) && !plannedLineEdits.some((other) => editsOverlap(edit, other)),
    );
    if (proposedInThisRun.some(opposesFinding) || (finding.line_edit && !canEditLines)) {
      plan.near_misses.push(nearMissOf(pattern, CONFLICT_REASON));
      continue;
    }
    pattern.line_edits = canEditLines ? lineEdits : [];
    if (layer) pattern.stance = { ...stance, overrides: teamConflicts.map(({ text }) => text) };

    const verdict = classifyRisks([
      ...(pattern.line_edits.length > 0 ? [LINE_EDIT_RISK] : ruleLimitRisks(servedText)),
      ...(skill.settings.auto_apply ? [] : [AUTO_APPLY_OFF]),
      ...conflicts.map(conflictRisk),
      ...teamConflicts.map((conflict) => overrideRisk(conflict, condition)),
      ...classifyRule(finding, { content: applicableText, sources: draftAndFinalTexts }).reasons,
      ...scopeRisks(finding, skill),
    ]);
    if (verdict.classification === "risky" && statusAmong(rulesFromOtherSkills)) {
      plan.known.push({ ...pattern, status: "pending" });
      continue;
    }
    plan.newPatterns.push({ ...pattern, ...verdict });
    proposedInThisRun.push({
      ...pattern,
      merged_keys: finding.merged_keys ?? [],
      habit: finding.habit,
      text: pattern.rule,
      status: "pending",
    });
    if (finding.found_by !== "other_skills") {
      const opposingRules = skill.rules.filter((rule) => rule.status === "pending" && opposesFinding(rule));
      plan.withdrawn.push(...opposingRules.map((rule) => ({ id: proposalIdOf(rule), isOpposed: true })));
    }
    if (verdict.classification === "risky") continue;
    plannedTextByLayer.set(layer, applyChangesOrThrow(currentText(layer), changesFor(pattern), skill.settings));
    const supersededRules = rulesFromOtherSkills.filter(
      (rule) => rule.key === finding.key && coversScope(finding, rule),
    );
    plan.withdrawn.push(...supersededRules.map((rule) => ({ id: proposalIdOf(rule), isOpposed: false })));
  }
  return plan;
}

/**
 * A line of the skill applies to everyone. So a corrected fact is widened to the global scope, while a style preference
 * of one author or context becomes a separate rule and leaves the line alone.
 */
function resolveLineEditScope(finding: ScopedFinding): ScopedFinding {
  if (!finding.line_edit || isSameScope(finding, GLOBAL_SCOPE)) return finding;
  return finding.category === "content" ? { ...finding, ...GLOBAL_SCOPE } : { ...finding, line_edit: undefined };
}

/**
 * If a habit's rule is already active but a hand-written line contradicts it, the model may follow that line, so
 * people keep making the same edit. In that case, returns the finding as an edit to that line.
 */
function asConflictingLineEdit(finding: ScopedFinding, stance: Stance, skill: SkillState): ScopedFinding | undefined {
  const isActive = skill.rules.some(
    (rule) => rule.key === finding.key && rule.status === "standing" && isSameScope(rule, finding),
  );
  if (!isActive || !isSameScope(finding, GLOBAL_SCOPE)) return undefined;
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
 * The edits that resolve conflicting lines of the same scope. One of those lines is rewritten to state the rule. If no
 * line can be rewritten, the rule is added as a new line.
 */
function lineEditsFor({ rule, condition }: Pattern, conflicts: Conflict[], content: string): Edit[] {
  const hasSameCondition = (other: Condition | null): boolean =>
    isSameScope({ layer: null, condition }, { layer: null, condition: other });
  const resolutions = conflicts.flatMap(({ resolution, ...conflict }) =>
    resolution && hasSameCondition(conflict.condition) && canApply(resolution, content)
      ? [{ ...conflict, ...resolution }]
      : [],
  );
  const primary =
    resolutions.find(({ kind }) => kind === "swap") ?? resolutions.find(({ kind }) => kind === "sentence");
  const others = resolutions.filter((other) => other !== primary).map(({ before, after }) => ({ before, after }));
  if (!primary) return others.length > 0 ? [{ before: "", after: rule }, ...others] : [];
  const ruleLine = primary.isLearned ? withDateStamp(rule, dateOf()) : splitCondition(rule).unconditionalText;
  return [{ before: primary.before, after: primary.kind === "swap" ? primary.after : ruleLine }, ...others];
}

function overrideRisk(conflict: Conflict, condition: Condition | null): Risk {
  const risk = conflictRisk(conflict);
  return conflict.resolution && !condition
    ? { ...risk, detail: `For this author it overrides the team's line: ${conflict.text}` }
    : risk;
}

/** The status of an existing rule that covers this habit in its scope, if there is one. */
function knownStatus(
  finding: ScopedFinding,
  stance: Stance,
  rules: KnownRule[],
  draftPairs: DraftPair[],
): Rule["status"] | undefined {
  const keys = [finding.key, ...(finding.merged_keys ?? [])];
  const isSameHabit = (rule: KnownRule): boolean => {
    if (keys.every((key) => key === rule.key || rule.merged_keys.includes(key)) || rule.key === finding.key)
      return true;
    // Two mined habits are compared by key alone. If either side has no `habit`, the wording is compared too.
    return (
      !(rule.habit && finding.habit) &&
      !finding.line_edit &&
      linesStateRule([splitCondition(rule.text).unconditionalText], finding.rule, stance)
    );
  };
  const sameHabitRules = rules.map((rule) => restoreErasedKeys(rule, finding)).filter(isSameHabit);
  // A rule with a narrower scope counts too, unless enough drafts show the habit outside that scope.
  const narrowerRules = sameHabitRules.filter((rule) => coversScope(finding, rule));
  const uncoveredPairs = draftPairs.filter(
    (draftPair) =>
      finding.draft_ids.includes(draftPair.id) && !narrowerRules.some((rule) => isInScope(draftPair, rule)),
  );
  const rejectedRuleInLayer = narrowerRules.find(
    ({ status, layer }) => status === "rejected" && layer === finding.layer,
  );
  return (
    sameHabitRules.find((rule) => coversScope(rule, finding)) ??
    rejectedRuleInLayer ??
    (uncoveredPairs.length < MIN_OCCURRENCES ? narrowerRules[0] : undefined)
  )?.status;
}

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
