// Validates a change that the optimiser's editor suggests, before any money is spent on measuring it.

import { lettersAndDigits } from "../../../lib/text/phrases.ts";
import { findPlaceholders } from "../../../lib/text/placeholders.ts";
import { splitWords } from "../../../lib/text/words.ts";
import { byteLength, fitsInBytes, MAX_TEXT_BYTES } from "../../../platform/config/fields.ts";
import { applyPatch, type PatchResult } from "../../../skills/change.ts";
import { scanLines } from "../../../skills/markdown-lines.ts";
import { sharesNgram } from "../../../skills/risks/copying.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import type { SuggestedChange } from "./round.ts";

const MAX_ADDED_CHARS = 2000;
/** A change counts as copying if it shares this many consecutive words with a case's input, or with the checklist. */
const INPUT_NGRAM_LENGTH = 8;
const CHECKLIST_NGRAM_LENGTH = 10;
/**
 * Copying a whole input counts only if the input has at least this many bytes. A shorter one, such as "hello", could
 * appear in a rule by coincidence.
 */
const MIN_COPIED_INPUT_BYTES = 12;
/** Placeholders that Whetstone does not fill, but that an agent, a template engine or a format function may fill. */
const FOREIGN_PLACEHOLDER =
  /\$ARGUMENTS\b(?:\[\d\])?|\$[0-3](?![\d.,]?\d)|%(?:\(\w+\)|\d\$)?[sd]\b|\{\{[^{}\n]{1,120}\}\}|\{%[^{}\n]{1,120}%\}|\$?\{[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,63}\}/gu;
const FENCE_LINE = /^[ \t]{0,40}(?:```|~~~)/gm;

/**
 * The case inputs and checklist questions, which a skill must not copy because that would overfit. Each is reduced to
 * its letters and digits.
 */
export interface ProtectedTexts {
  inputs: string[];
  questions: string[];
}

export function normalizeProtectedTexts(inputs: string[], questions: string[]): ProtectedTexts {
  return { inputs: inputs.map(lettersAndDigits), questions: [...new Set(questions)].map(lettersAndDigits) };
}

/** Returns the text with the change applied, or the reason why the change is invalid. */
export function validateChange(content: string, change: SuggestedChange, protectedTexts: ProtectedTexts): PatchResult {
  if (change.new_text.length - change.old_text.length > MAX_ADDED_CHARS) {
    return { ok: false, reason: `The change adds more than ${MAX_ADDED_CHARS} characters.` };
  }
  const patched = applyPatch(content, change);
  if (!patched.ok) return patched;
  const reason = findTextError(content, patched.content) ?? findCopying(change.new_text, content, protectedTexts);
  return reason ? { ok: false, reason } : patched;
}

/** Returns the reason why the skill's text may not change from `before` to `after`, or null if it may. */
export function findTextError(before: string, after: string): string | null {
  const [oldPrompt, newPrompt] = [promptOf(before), promptOf(after)];
  if (oldPrompt === newPrompt) return "The change leaves the text as it is.";
  if (newPrompt.trim() === "") return "The change leaves the skill empty.";
  if (!after.isWellFormed()) return "The change is not valid Unicode.";
  if (!fitsInBytes(after, MAX_TEXT_BYTES)) return `The change makes the skill larger than ${MAX_TEXT_BYTES / 1024} KB.`;

  const [oldNames, newNames] = [findPlaceholders(oldPrompt), findPlaceholders(newPrompt)];
  const isLostForeignPlaceholder = (placeholder: string): boolean =>
    findPlaceholders(placeholder).length === 0 && !newPrompt.includes(placeholder);
  const lost =
    oldNames.find((name) => !newNames.includes(name)) ??
    oldPrompt.match(FOREIGN_PLACEHOLDER)?.find(isLostForeignPlaceholder);
  if (lost) return `The change loses the placeholder ${lost}.`;
  const added = newNames.find((name) => !oldNames.includes(name));
  if (added) return `The change adds the placeholder ${added}, for which no value is supplied.`;

  const countFences = (body: string): number => body.match(FENCE_LINE)?.length ?? 0;
  const leavesBlockUnclosed =
    /```|~~~|<!--/.test(newPrompt) && scanLines(newPrompt).missingCloser && !scanLines(oldPrompt).missingCloser;
  return leavesBlockUnclosed || countFences(oldPrompt) % 2 < countFences(newPrompt) % 2
    ? "The change breaks a code fence or a comment."
    : null;
}

/** Text that is already in the skill does not count as copied, so a line with such text can still be reworded. */
function findCopying(added: string, content: string, { inputs, questions }: ProtectedTexts): string | null {
  const normalizedSkill = lettersAndDigits(content);
  const words = splitWords(added).map(lettersAndDigits).filter(Boolean);
  const copiesWordsFrom = (length: number, sources: string[]): boolean =>
    sharesNgram(words, length, sources, (ngram) => !normalizedSkill.includes(ngram.join("")));
  const normalizedAddition = words.join("");
  const copiesWholeInput = (input: string): boolean =>
    normalizedAddition.includes(input) &&
    byteLength(input) >= MIN_COPIED_INPUT_BYTES &&
    !normalizedSkill.includes(input);

  if (inputs.some(copiesWholeInput) || copiesWordsFrom(INPUT_NGRAM_LENGTH, inputs))
    return "The change copies the input of a case.";
  return copiesWordsFrom(CHECKLIST_NGRAM_LENGTH, questions)
    ? "The change copies a long passage from the checklist."
    : null;
}
