import { dateOf } from "../../lib/time.ts";
import { applyPatch } from "../../skills/change.ts";
import {
  AUTO_APPLY_OFF,
  classifyRisks,
  collectRisks,
  type Edit,
  type GateVerdict,
  gateRule,
  type Risk,
  ruleLimitRisks,
} from "../../skills/gate.ts";
import {
  type Conflict,
  conflictRisk,
  findConflicts,
  isOpposed,
  linesStateRule,
  parseStance,
  type Stance,
  skillStatesRule,
} from "../../skills/guidelines/conflicts.ts";
import { type Condition, resolveForCondition, splitCondition, withDateStamp } from "../../skills/learned-rules.ts";
import { applyChangesOrThrow } from "../../skills/proposals/proposal.ts";
import { restoreErasedKeys } from "../../skills/proposals/quoting.ts";
import type { Rule } from "../../skills/rules.ts";
import { type Example, MIN_OCCURRENCES, type NearMiss } from "./finding.ts";
import type { Habit } from "./miner/habit.ts";
import { stanceOf } from "./miner/stance.ts";
import { changesFor, type Pattern, patternOf } from "./pattern.ts";
import { covers, EVERYWHERE, isSame, isWithin } from "./scope.ts";
import type { Fitted } from "./scoped-findings.ts";
import { type SkillState, textOf } from "./skill-state.ts";

export type Raised = Pattern & GateVerdict;

export interface Evolution {
  raised: Raised[];
  /** Habits that are not raised, because their rule already stands, waits or was rejected. */
  known: (Pattern & { status: Rule["status"] })[];
  near_misses: NearMiss[];
  /** The waiting proposals that a raised rule makes pointless: suggestions of the same rule, and rules against it. */
  withdrawn: { id: string; isOpposed: boolean }[];
}

/** A rule that stands, waits or was rejected, as far as a new finding is compared with it. */
type Earlier = Pick<Rule, "key" | "merged_keys" | "text" | "status" | "layer" | "condition" | "habit">;

const CHANGES_LINE: Risk = {
  code: "changes_line",
  detail: "It changes a line of the skill, which only a person may do.",
};

const idOf = (rule: Rule): string => rule.origin?.proposal_id ?? "";
const stanceOfRule = ({ habit, text }: Earlier): Stance =>
  habit ? stanceOf(habit as Habit) : parseStance(splitCondition(text).bare);

/** Decides what becomes of each finding. The team's go first and then the best supported, since room is limited. */
export function planEvolution(findings: Fitted[], skill: SkillState, examples: Example[], language: string): Evolution {
  const evolution: Evolution = { raised: [], known: [], near_misses: [], withdrawn: [] };
  const texts = new Map<string | null, string>();
  const textNow = (layer: string | null): string => texts.get(layer) ?? textOf(skill, layer);
  const sources = examples.flatMap(({ draft, final }) => [draft, final]);
  const suggested = skill.rules.filter((rule) => skill.suggestedIds.includes(idOf(rule)));
  const own = skill.rules.filter((rule) => !suggested.includes(rule));
  const raisedNow: Earlier[] = [];

  for (const found of findings
    .map(withTeamLine)
    .sort((a, b) => Number(Boolean(a.layer)) - Number(Boolean(b.layer)) || b.followed - a.followed)) {
    const stance = found.habit ? stanceOf(found.habit, found.edits) : parseStance(found.rule);
    const finding = asLeftoverLine(found, stance, skill) ?? found;
    const { layer, condition } = finding;
    const pattern = patternOf(finding, stance, language);
    const whole = layer ? `${textNow(null)}\n${textNow(layer)}` : textNow(null);
    const content = resolveForCondition(whole, condition);
    const knownAmong = (rules: Earlier[]): Rule["status"] | undefined => knownAs(finding, stance, rules, examples);
    const isRival = (rule: Earlier): boolean => isSame(rule, finding) && isOpposed(stance, stanceOfRule(rule));

    if (knownAmong(raisedNow)) continue;
    // A habit that looked weak in a wider scope may turn out to be firm in this one.
    const rules = own.filter((rule) => covers(finding, rule) || !skill.weakIds.includes(idOf(rule)));
    // The model's patterns were compared with the skill already, and a correction reads like the line that it corrects.
    const isSaid = finding.found_by !== "model" && !finding.line_edit && skillStatesRule(content, finding.rule, stance);
    const status = knownAmong(rules) ?? (isSaid ? "standing" : undefined);
    if (status) {
      evolution.known.push({ ...pattern, status });
      continue;
    }

    const known = new Map(
      [...skill.rules, ...raisedNow].flatMap((rule) => (rule.habit ? [[rule.text, stanceOfRule(rule)]] : [])),
    );
    const conflictsIn = (text: string): Conflict[] =>
      finding.line_edit ? [] : findConflicts(text, stance, { condition, known });
    const conflicts = conflictsIn(textNow(layer));
    const overridden = layer ? conflictsIn(textNow(null)) : [];
    const wanted = finding.line_edit ? [finding.line_edit] : lineEditsFor(pattern, conflicts, textOf(skill, layer));
    const taken = evolution.raised.flatMap((other) => (other.layer === layer ? other.line_edits : []));
    const isFree = wanted.every(
      (edit) => fits(edit, textOf(skill, layer)) && !taken.some((other) => overlap(edit, other)),
    );
    if (raisedNow.some(isRival) || (finding.line_edit && !isFree)) {
      evolution.near_misses.push(nearMissOf(pattern));
      continue;
    }
    pattern.line_edits = isFree ? wanted : [];
    if (layer) pattern.stance = { ...stance, overrides: overridden.map(({ text }) => text) };

    const verdict = classifyRisks([
      ...(pattern.line_edits.length > 0 ? [CHANGES_LINE] : ruleLimitRisks(whole)),
      ...(skill.settings.auto_apply ? [] : [AUTO_APPLY_OFF]),
      ...conflicts.map(conflictRisk),
      ...overridden.map((conflict) => overrideRisk(conflict, condition)),
      ...gateRule(finding, { content, sources }).reasons,
      ...scopeRisks(finding, skill),
    ]);
    if (verdict.classification === "risky" && knownAmong(suggested)) {
      evolution.known.push({ ...pattern, status: "pending" });
      continue;
    }
    evolution.raised.push({ ...pattern, ...verdict });
    raisedNow.push({
      ...pattern,
      merged_keys: finding.merged_keys ?? [],
      habit: finding.habit,
      text: pattern.rule,
      status: "pending",
    });
    if (finding.found_by !== "other_skills") {
      const rivals = skill.rules.filter((rule) => rule.status === "pending" && isRival(rule));
      evolution.withdrawn.push(...rivals.map((rule) => ({ id: idOf(rule), isOpposed: true })));
    }
    if (verdict.classification === "risky") continue;
    texts.set(layer, applyChangesOrThrow(textNow(layer), changesFor(pattern), skill.settings));
    const overtaken = suggested.filter((rule) => rule.key === finding.key && covers(finding, rule));
    evolution.withdrawn.push(...overtaken.map((rule) => ({ id: idOf(rule), isOpposed: false })));
  }
  return evolution;
}

/** A line holds for everyone. So a fact is corrected for all, and one author's or situation's style is a rule beside it. */
function withTeamLine(finding: Fitted): Fitted {
  if (!finding.line_edit || isSame(finding, EVERYWHERE)) return finding;
  return finding.category === "content" ? { ...finding, ...EVERYWHERE } : { ...finding, line_edit: undefined };
}

/** A rule may stand beside a line that goes against it, which people then go on undoing. That line is the finding. */
function asLeftoverLine(finding: Fitted, stance: Stance, skill: SkillState): Fitted | undefined {
  const stands = skill.rules.some(
    (rule) => rule.key === finding.key && rule.status === "standing" && isSame(rule, finding),
  );
  if (!stands || !isSame(finding, EVERYWHERE)) return undefined;
  const line_edit = findConflicts(textOf(skill, null), stance).find(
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

function nearMissOf({ rule, found_by, applies, followed, draft_ids }: Pattern): NearMiss {
  const reason = "It does not go together with a better supported change, or with the skill as it now is.";
  return { rule, found_by, applies, followed, draft_ids, reason };
}

function overlap(one: Edit, other: Edit): boolean {
  return (
    one.before !== "" && other.before !== "" && (one.before.includes(other.before) || other.before.includes(one.before))
  );
}

function fits({ before, after }: Edit, content: string): boolean {
  return applyPatch(content, { old_text: before, new_text: after }).ok;
}

/** Changes the lines that ask for the opposite in the rule's own scope. One of them comes to state the rule, or else it is added. */
function lineEditsFor({ rule, condition }: Pattern, conflicts: Conflict[], content: string): Edit[] {
  const isSameScope = (other: Condition | null): boolean =>
    isSame({ layer: null, condition }, { layer: null, condition: other });
  const resolved = conflicts.flatMap(({ resolution, ...conflict }) =>
    resolution && isSameScope(conflict.condition) && fits(resolution, content) ? [{ ...conflict, ...resolution }] : [],
  );
  const lead = resolved.find(({ kind }) => kind === "swap") ?? resolved.find(({ kind }) => kind === "sentence");
  const others = resolved.filter((other) => other !== lead).map(({ before, after }) => ({ before, after }));
  if (!lead) return others.length > 0 ? [{ before: "", after: rule }, ...others] : [];
  const stated = lead.isLearned ? withDateStamp(rule, dateOf()) : splitCondition(rule).bare;
  return [{ before: lead.before, after: lead.kind === "swap" ? lead.after : stated }, ...others];
}

function overrideRisk(conflict: Conflict, condition: Condition | null): Risk {
  const risk = conflictRisk(conflict);
  return conflict.resolution && !condition
    ? { ...risk, detail: `For this author it overrides the team's line: ${conflict.text}` }
    : risk;
}

/** The status of the rule that has dealt with this habit in its scope, if one has. */
function knownAs(finding: Fitted, stance: Stance, rules: Earlier[], examples: Example[]): Rule["status"] | undefined {
  const keys = [finding.key, ...(finding.merged_keys ?? [])];
  const isSameHabit = (rule: Earlier): boolean => {
    if (keys.every((key) => key === rule.key || rule.merged_keys.includes(key)) || rule.key === finding.key)
      return true;
    // Two mined habits are told apart by their keys. Only a rule without data has to be read.
    return (
      !(rule.habit && finding.habit) &&
      !finding.line_edit &&
      linesStateRule([splitCondition(rule.text).bare], finding.rule, stance)
    );
  };
  const same = rules.map((rule) => restoreErasedKeys(rule, finding)).filter(isSameHabit);
  // A narrower rule settles it too, unless enough drafts show the habit outside that rule's scope.
  const narrower = same.filter((rule) => covers(finding, rule));
  const beyond = examples.filter(
    (example) => finding.draft_ids.includes(example.id) && !narrower.some((rule) => isWithin(example, rule)),
  );
  const refusedHere = narrower.find(({ status, layer }) => status === "rejected" && layer === finding.layer);
  return (
    same.find((rule) => covers(rule, finding)) ??
    refusedHere ??
    (beyond.length < MIN_OCCURRENCES ? narrower[0] : undefined)
  )?.status;
}

export function scopeRisks(
  { condition, found_by }: Pick<Fitted, "condition" | "found_by">,
  { approvedTags }: SkillState,
): Risk[] {
  const isNewTag =
    condition && !approvedTags.some(({ key, value }) => key === condition.key && value === condition.value);
  return collectRisks([
    [Boolean(isNewTag), "context_tag", "It names a value of a context tag that you have not approved before."],
    [found_by === "other_skills", "other_skills", "Other skills learned it. This one's drafts only show signs of it."],
  ]);
}
