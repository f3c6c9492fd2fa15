// Validates the patterns that the model proposes, and drops those that duplicate something already known.

import { lettersAndDigits } from "../../../lib/text/phrases.ts";
import { oneLine, splitLines, truncate } from "../../../lib/text/strings.ts";
import { applyPatch } from "../../../skills/change.ts";
import { alreadySays, type Edit } from "../../../skills/gate.ts";
import type { Rule } from "../../../skills/rules.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import { type Finding, type NearMiss, nearMissOf } from "../finding.ts";
import type { ProposedPattern } from "./propose.ts";
import { maskedLine } from "./render.ts";

const MAX_LINE_LENGTH = 500;
const MAX_NAME_LENGTH = 80;
const MAX_DESCRIPTION_LENGTH = 300;
/** Stored keys identify the habits that were already proposed. If this length changed, they could be proposed again. */
const MAX_KEY_LENGTH = 200;
const MASK_MARKER = /\[(?:email|link|address|number)\]/;
const PSEUDONYM = /\bauthor \d/i;
/** Why a pattern is dropped, by the status of the rule that it duplicates. A `standing` rule is in the skill. */
const DUPLICATE_REASONS = {
  standing: "A learned rule already covers this pattern.",
  pending: "A pending rule already covers this pattern.",
  rejected: "An equivalent rule was rejected earlier.",
};

/**
 * A pattern that the model has proposed and that code has not yet counted. `change` describes the edit that people
 * make, and `reason` is their likely reason for making it.
 */
export interface CandidatePattern
  extends Pick<Finding, "key" | "name" | "change" | "reason" | "rule" | "category" | "line_edit"> {
  /** The model's description of the drafts that the rule is relevant to. */
  applies_when: string;
  /** Whether the pattern is a fact that people keep correcting. */
  isFact: boolean;
  /** Whether it needs a person's approval, however frequent it is. */
  needsApproval: boolean;
  /** The ids of the drafts that the model cited as showing the pattern. */
  citedDraftIds: string[];
}

export function normaliseRuleText(rule: string): string {
  return truncate(oneLine(rule), MAX_LINE_LENGTH);
}

export function keyOfRule(rule: string): string {
  return `model:${lettersAndDigits(rule).slice(0, MAX_KEY_LENGTH).toWellFormed()}`;
}

/** Whether a text contains a masking marker ("[email]") or a pseudonym ("author 2"), which a skill cannot use. */
export function hasMaskOrPseudonym(text: string): boolean {
  return MASK_MARKER.test(text) || PSEUDONYM.test(text);
}

/** Everything that a new pattern could duplicate. */
export interface ExistingGuidance {
  /** The skill's whole file. */
  content: string;
  /** The rules that are in the skill, are awaiting review or were rejected. */
  knownRules: Pick<Rule, "text" | "status">[];
  /** This analysis's findings from the miner and from repeated comments. */
  findings: Pick<Finding, "rule">[];
}

/** Keeps the patterns that do not duplicate a known rule, a line of the skill, a finding or an earlier pattern. */
export function filterPatterns(
  proposed: ProposedPattern[],
  existing: ExistingGuidance,
): { kept: CandidatePattern[]; dropped: NearMiss[] } {
  const kept: CandidatePattern[] = [];
  const dropped: NearMiss[] = [];
  for (const pattern of proposed.map((proposedPattern) => toCandidate(proposedPattern, existing.content))) {
    const reason = reasonToDrop(pattern, existing, kept);
    if (reason) dropped.push(nearMissOf(pattern, reason));
    else kept.push(pattern);
  }
  return { kept, dropped };
}

function toCandidate(pattern: ProposedPattern, content: string): CandidatePattern {
  const rule = normaliseRuleText(pattern.rule);
  const category = pattern.category === "fact" ? "content" : pattern.category;
  const edit = { before: pattern.old_text.trim(), after: oneLine(pattern.new_text) };
  // The model fills in `old_text` and `new_text` if people's edits contradict a line of the skill. The pattern then
  // gets a `line_edit`, which changes that line instead of adding a rule.
  const contradictsSkill =
    lettersAndDigits(edit.before) !== "" && lettersAndDigits(edit.after) !== "" && edit.before !== edit.after;
  const line_edit = contradictsSkill && canApply(edit, content) ? keepListMarker(edit) : undefined;
  return {
    key: keyOfRule(line_edit ? `${line_edit.after} ${line_edit.before}` : rule),
    name: maskedLine(pattern.name || rule, MAX_NAME_LENGTH),
    change: maskedLine(pattern.change || rule, MAX_DESCRIPTION_LENGTH),
    reason: maskedLine(pattern.reason, MAX_DESCRIPTION_LENGTH),
    rule,
    category,
    ...(line_edit && { line_edit }),
    applies_when: maskedLine(pattern.applies_when || "the draft breaks this rule", MAX_DESCRIPTION_LENGTH),
    isFact: pattern.category === "fact",
    // If the model misquoted the skill's line, there is no `line_edit`, but the pattern still needs approval.
    needsApproval: contradictsSkill || category === "content" || category === "structure",
    citedDraftIds: pattern.citedDraftIds,
  };
}

/** The model saw a masked and truncated skill, so check that its edit applies to the real text. */
function canApply({ before, after }: Edit, content: string): boolean {
  const isOneShortLine = splitLines(before).length === 1 && after.length <= before.length + MAX_LINE_LENGTH;
  return isOneShortLine && !hasMaskOrPseudonym(after) && applyPatch(content, { old_text: before, new_text: after }).ok;
}

/** A model often includes the list marker on only one side of an edit. This keeps the original line's marker. */
function keepListMarker({ before, after }: Edit): Edit {
  const marker = /^(?:[-*+]|\d+[.)]) +/;
  return { before, after: (marker.exec(before)?.[0] ?? "") + after.replace(marker, "") };
}

function reasonToDrop(
  pattern: CandidatePattern,
  existing: ExistingGuidance,
  earlier: CandidatePattern[],
): string | null {
  const { rule, key, line_edit, isFact } = pattern;
  if (hasMaskOrPseudonym(rule)) return "It contains an author's pseudonym or a masked contact detail.";
  const paraphrasesRule = (line: string): boolean => alreadySays([line], rule);
  const isDuplicate = (other: CandidatePattern): boolean =>
    other.key === key || (line_edit ? other.line_edit?.before === line_edit.before : paraphrasesRule(other.rule));
  if (earlier.some(isDuplicate)) return "It duplicates another of the model's patterns.";

  // A correction, whether of a fact or of a line of the skill, closely resembles the text that it corrects. So it
  // counts as a duplicate only if a pending or rejected rule has exactly the same words. A correction without a
  // `line_edit` is also a duplicate if the skill already contains its rule word for word.
  const isCorrection = isFact || line_edit !== undefined;
  const containsRuleVerbatim = (line: string): boolean =>
    !line_edit && lettersAndDigits(line).includes(lettersAndDigits(rule));
  const knownRule = existing.knownRules.find(({ text, status }) =>
    isCorrection
      ? status === "standing"
        ? containsRuleVerbatim(text)
        : lettersAndDigits(text) === lettersAndDigits(rule)
      : paraphrasesRule(text),
  );
  if (knownRule) return DUPLICATE_REASONS[knownRule.status];
  const lines = splitLines(promptOf(existing.content));
  if (isCorrection ? lines.some(containsRuleVerbatim) : alreadySays(lines, rule))
    return "The skill's text already covers this pattern.";
  const duplicateFinding = !isCorrection && existing.findings.find((finding) => paraphrasesRule(finding.rule));
  return duplicateFinding ? duplicateReason(duplicateFinding) : null;
}

export function duplicateReason({ rule }: Pick<Finding, "rule">): string {
  return `The same habit was already found: ${rule}`;
}
