import { lettersAndDigits } from "../../../lib/text/phrases.ts";
import { findPlaceholders } from "../../../lib/text/prompt.ts";
import { splitWords } from "../../../lib/text/words.ts";
import { byteLength, fitsIn, MAX_TEXT_BYTES } from "../../../platform/config/fields.ts";
import { applyPatch, type PatchResult } from "../../../skills/change.ts";
import { scanLines } from "../../../skills/markdown-lines.ts";
import { sharesNgram } from "../../../skills/risks/copying.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import type { SuggestedChange } from "./round.ts";

const MAX_GROWTH = 2000;
const COPIED_INPUT_WORDS = 8;
const COPIED_CHECKLIST_WORDS = 10;
/** A shorter input, such as "hello", turns up in a rule by chance. */
const SHORTEST_INPUT_BYTES = 12;
/** Placeholders that Whetstone does not fill, but a host may: those of agents, template engines and format strings. */
const HOST_PLACEHOLDER =
  /\$ARGUMENTS\b(?:\[\d\])?|\$[0-3](?![\d.,]?\d)|%(?:\(\w+\)|\d\$)?[sd]\b|\{\{[^{}\n]{1,120}\}\}|\{%[^{}\n]{1,120}%\}|\$?\{[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,63}\}/gu;
const FENCE_LINE = /^[ \t]{0,40}(?:```|~~~)/gm;

/** The texts that a skill must not learn by heart, reduced to their letters and digits. */
export interface ProtectedTexts {
  inputs: string[];
  questions: string[];
}

export function indexProtectedTexts(inputs: string[], questions: string[]): ProtectedTexts {
  return { inputs: inputs.map(lettersAndDigits), questions: [...new Set(questions)].map(lettersAndDigits) };
}

/** The text with the change made, or why code refuses it. */
export function validateChange(content: string, idea: SuggestedChange, offLimits: ProtectedTexts): PatchResult {
  if (idea.new_text.length - idea.old_text.length > MAX_GROWTH) {
    return { ok: false, reason: `The change adds more than ${MAX_GROWTH} characters.` };
  }
  const patched = applyPatch(content, idea);
  if (!patched.ok) return patched;
  const reason = findDamage(content, patched.content) ?? findCopying(idea.new_text, content, offLimits);
  return reason ? { ok: false, reason } : patched;
}

/** What is broken in `after` that was whole in `before`. */
export function findDamage(before: string, after: string): string | null {
  const [was, now] = [promptOf(before), promptOf(after)];
  if (was === now) return "The change leaves the text as it is.";
  if (now.trim() === "") return "The change leaves the skill empty.";
  if (!after.isWellFormed()) return "The change is not valid Unicode.";
  if (!fitsIn(after, MAX_TEXT_BYTES)) return `The change makes the skill larger than ${MAX_TEXT_BYTES / 1024} KB.`;

  const [had, has] = [findPlaceholders(was), findPlaceholders(now)];
  const isLost = (whole: string): boolean => findPlaceholders(whole).length === 0 && !now.includes(whole);
  const lost = had.find((name) => !has.includes(name)) ?? was.match(HOST_PLACEHOLDER)?.find(isLost);
  if (lost) return `The change loses the placeholder ${lost}.`;
  const invented = has.find((name) => !had.includes(name));
  if (invented) return `The change adds the placeholder ${invented}, which nothing fills.`;

  const fences = (body: string): number => body.match(FENCE_LINE)?.length ?? 0;
  const isLeftOpen = /```|~~~|<!--/.test(now) && scanLines(now).unclosed && !scanLines(was).unclosed;
  return isLeftOpen || fences(was) % 2 < fences(now) % 2 ? "The change breaks a code fence or a comment." : null;
}

/** Words that the skill has already are no copy, so a line that holds some can still be reworded. */
function findCopying(added: string, content: string, { inputs, questions }: ProtectedTexts): string | null {
  const known = lettersAndDigits(content);
  const words = splitWords(added).map(lettersAndDigits).filter(Boolean);
  const hasRunOf = (length: number, sources: string[]): boolean =>
    sharesNgram(words, length, sources, (ngram) => !known.includes(ngram.join("")));
  const letters = words.join("");
  const isWholeIn = (input: string): boolean =>
    letters.includes(input) && byteLength(input) >= SHORTEST_INPUT_BYTES && !known.includes(input);

  if (inputs.some(isWholeIn) || hasRunOf(COPIED_INPUT_WORDS, inputs)) return "The change copies the input of a case.";
  return hasRunOf(COPIED_CHECKLIST_WORDS, questions) ? "The change copies a long stretch of the checklist." : null;
}
