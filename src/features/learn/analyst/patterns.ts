import { lettersAndDigits } from "../../../lib/text/phrases.ts";
import { oneLine, splitLines, truncate } from "../../../lib/text/strings.ts";
import { applyPatch } from "../../../skills/change.ts";
import { alreadySays, type Edit } from "../../../skills/gate.ts";
import type { Rule } from "../../../skills/rules.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import type { Finding, NearMiss } from "../finding.ts";
import type { ProposedPattern } from "./propose.ts";
import { maskedLine } from "./render.ts";

const LINE_LENGTH = 500;
const MASK = /\[(?:email|link|address|number)\]/;
const PSEUDONYM = /\bauthor \d/i;
const SAID_BY = {
  standing: "A learned rule already says it.",
  pending: "A rule that waits for review already says it.",
  rejected: "A rule that was rejected says the same.",
};

/** A pattern that the model suspects. It is worth nothing until it has been counted. */
export interface SuspectedPattern
  extends Pick<Finding, "key" | "name" | "change" | "reason" | "rule" | "category" | "line_edit"> {
  applies_when: string;
  isFact: boolean;
  /** It goes to a person however often people follow it. */
  alwaysAsks: boolean;
  /** The drafts in which the model saw it. */
  cited: string[];
}

export function ruleLine(rule: string): string {
  return truncate(oneLine(rule), LINE_LENGTH);
}

export function keyOfRule(rule: string): string {
  return `model:${lettersAndDigits(rule).slice(0, 200).toWellFormed()}`;
}

/** Whether a text holds what stood in for a contact detail or an author, which means nothing in a skill. */
export function hasMask(text: string): boolean {
  return MASK.test(text) || PSEUDONYM.test(text);
}

export function nearMissOf(pattern: Pick<Finding, "rule"> & Partial<Finding>, reason: string): NearMiss {
  const { rule, found_by = "model", applies = 0, followed = 0, draft_ids = [] } = pattern;
  return { rule, found_by, applies, followed, draft_ids, reason };
}

export interface Said {
  /** The skill's whole file. */
  content: string;
  knownRules: Pick<Rule, "text" | "status">[];
  findings: Pick<Finding, "rule">[];
}

/** Keeps the patterns that are worth counting: those that no rule, guideline, finding or earlier pattern says. */
export function vetPatterns(proposed: ProposedPattern[], said: Said): { kept: SuspectedPattern[]; missed: NearMiss[] } {
  const kept: SuspectedPattern[] = [];
  const missed: NearMiss[] = [];
  for (const pattern of proposed.map((one) => suspect(one, said.content))) {
    const reason = reasonToDrop(pattern, said, kept);
    if (reason) missed.push(nearMissOf(pattern, reason));
    else kept.push(pattern);
  }
  return { kept, missed };
}

function suspect(pattern: ProposedPattern, content: string): SuspectedPattern {
  const rule = ruleLine(pattern.rule);
  const category = pattern.category === "fact" ? "content" : pattern.category;
  const edit = { before: pattern.old_text.trim(), after: oneLine(pattern.new_text) };
  const claimsConflict =
    lettersAndDigits(edit.before) !== "" && lettersAndDigits(edit.after) !== "" && edit.before !== edit.after;
  const line_edit = claimsConflict && fits(edit, content) ? withMarkerOf(edit) : undefined;
  return {
    key: keyOfRule(line_edit ? `${line_edit.after} ${line_edit.before}` : rule),
    name: maskedLine(pattern.name || rule, 80),
    change: maskedLine(pattern.change || rule, 300),
    reason: maskedLine(pattern.reason, 300),
    rule,
    category,
    ...(line_edit && { line_edit }),
    applies_when: maskedLine(pattern.applies_when || "the draft breaks this rule", 300),
    isFact: pattern.category === "fact",
    // A conflict that the model saw and misquoted is a conflict all the same.
    alwaysAsks: claimsConflict || category === "content" || category === "structure",
    cited: pattern.cited,
  };
}

/** The model saw the skill masked and clipped, so its text is looked for in the real one. */
function fits({ before, after }: Edit, content: string): boolean {
  const isOneLine = splitLines(before).length === 1 && after.length <= before.length + LINE_LENGTH;
  return isOneLine && !hasMask(after) && applyPatch(content, { old_text: before, new_text: after }).ok;
}

/** A model often copies a list marker on one side only. The line keeps the one that it has. */
function withMarkerOf({ before, after }: Edit): Edit {
  const marker = /^(?:[-*+]|\d+[.)]) +/;
  return { before, after: (marker.exec(before)?.[0] ?? "") + after.replace(marker, "") };
}

function reasonToDrop(pattern: SuspectedPattern, said: Said, earlier: SuspectedPattern[]): string | null {
  const { rule, key, line_edit, isFact } = pattern;
  if (hasMask(rule)) return "It names an author or a contact detail that the model saw masked.";
  const saysIt = (line: string): boolean => alreadySays([line], rule);
  const isTwin = (other: SuspectedPattern): boolean =>
    other.key === key || (line_edit ? other.line_edit?.before === line_edit.before : saysIt(other.rule));
  if (earlier.some(isTwin)) return "Another of the model's patterns says the same.";

  // A correction reads almost like the line that it corrects, so only the same words count as saying it.
  const corrects = isFact || line_edit !== undefined;
  const holdsIt = (line: string): boolean => !line_edit && lettersAndDigits(line).includes(lettersAndDigits(rule));
  const known = said.knownRules.find(({ text, status }) =>
    corrects
      ? status === "standing"
        ? holdsIt(text)
        : lettersAndDigits(text) === lettersAndDigits(rule)
      : saysIt(text),
  );
  if (known) return SAID_BY[known.status];
  const lines = splitLines(promptOf(said.content));
  if (corrects ? lines.some(holdsIt) : alreadySays(lines, rule)) return "The skill already says it.";
  const found = !corrects && said.findings.find((finding) => saysIt(finding.rule));
  return found ? duplicateOf(found) : null;
}

export function duplicateOf({ rule }: Pick<Finding, "rule">): string {
  return `Code found the same habit: ${rule}`;
}
