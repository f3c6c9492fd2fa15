// Applies the changes of a proposal to a skill's text.

import { LINE_END, normalizeNewlines } from "../lib/text/strings.ts";
import { addLearnedRule } from "./learned-rules.ts";
import { dominantLineEnding, scanLines } from "./markdown-lines.ts";
import { splitSkill } from "./skill-file.ts";

/**
 * One patch to a skill's body (its text after any front matter). A `learned_rule` uses only `new_text`, which is the
 * rule without a list marker or date.
 */
export interface Change {
  kind: "learned_rule" | "add_rule" | "add_example" | "ban_phrases" | "reword" | "restructure" | "delete_rule";
  description: string;
  old_text: string;
  new_text: string;
}

/**
 * The change whose text a reviewer may reword, which is always the first. Returns undefined if a later change also adds
 * text and the first is not a learned rule, because it would then be unclear which text the reviewer means.
 */
export function findRewordableChange<Item extends Change>(changes: Item[]): Item | undefined {
  const [first, ...others] = changes;
  return others.length === 0 || first?.kind === "learned_rule" || others.every(({ new_text }) => new_text === "")
    ? first
    : undefined;
}

export type PatchResult = { ok: true; content: string } | { ok: false; reason: string };

/** Applies the changes in order. If any of them fails, none is applied. */
export function applyChanges(
  content: string,
  changes: Change[],
  options: { date: string; language: string },
): PatchResult {
  let result: PatchResult = { ok: true, content };
  for (const change of changes) {
    if (!result.ok) break;
    if (change.kind !== "learned_rule") result = applyPatch(result.content, change);
    else if (change.new_text.trim() === "") result = { ok: false, reason: "The rule is empty." };
    else result = { ok: true, content: addLearnedRule(result.content, change.new_text, options) };
  }
  return result;
}

/**
 * Replaces the single occurrence of `old_text` in the body, or appends `new_text` if `old_text` is empty. All other
 * bytes are preserved.
 */
export function applyPatch(content: string, patch: { old_text: string; new_text: string }): PatchResult {
  const { head: frontMatter, body } = splitSkill(content);
  const eol = dominantLineEnding(content);
  const text = patch.new_text.replace(LINE_END, eol);
  if (patch.old_text === "" && text.trim() === "") return { ok: false, reason: "The change is empty." };
  const result = patch.old_text === "" ? append(content, text, eol) : replace(frontMatter, body, patch.old_text, text);
  if (result.ok && splitSkill(result.content).head.trimEnd() !== frontMatter.trimEnd()) {
    return { ok: false, reason: "The change would alter the front matter." };
  }
  return result;
}

function append(content: string, addition: string, eol: string): PatchResult {
  // Close any unclosed code fence or HTML comment first, or the addition would become part of it.
  const closingLine = /```|~~~|<!--/.test(content) && scanLines(splitSkill(content).body).missingCloser;
  const text = closingLine && addition.trim() !== closingLine.trim() ? closingLine + eol + addition : addition;
  const endsWithNewline = /[\r\n]$/.test(content);
  const separator = endsWithNewline || content === "" || content === "\uFEFF" || text.startsWith(eol) ? "" : eol;
  return { ok: true, content: content + separator + text + (endsWithNewline && !text.endsWith(eol) ? eol : "") };
}

function replace(frontMatter: string, body: string, oldText: string, newText: string): PatchResult {
  const normalized = normalizeNewlines(body);
  const target = normalizeNewlines(oldText);
  const at = normalized.indexOf(target);
  if (at < 0) return { ok: false, reason: "The text to replace is not in the skill's body." };
  if (normalized.includes(target, at + 1)) return { ok: false, reason: "The text to replace occurs more than once." };
  const [start, end] =
    newText === "" ? expandToWholeLine(normalized, at, at + target.length) : [at, at + target.length];
  return {
    ok: true,
    content:
      frontMatter + body.slice(0, toOriginalOffset(body, start)) + newText + body.slice(toOriginalOffset(body, end)),
  };
}

/** Expands a deletion to the whole line if only indentation and a list marker would remain. */
function expandToWholeLine(normalized: string, start: number, end: number): [number, number] {
  if (normalized[start] === "\n" || normalized[end - 1] === "\n") return [start, end];
  const lineStart = normalized.lastIndexOf("\n", start) + 1;
  const lineEnd = `${normalized}\n`.indexOf("\n", end);
  const remainder = (normalized.slice(lineStart, start) + normalized.slice(end, lineEnd)).trim();
  if (!/^(?:[-*+]|\d+[.)])?$/.test(remainder)) return [start, end];
  return lineEnd < normalized.length ? [lineStart, lineEnd + 1] : [Math.max(lineStart - 1, 0), lineEnd];
}

/** Converts an offset in the text with normalised newlines to an offset in the original, which may contain CRLF. */
function toOriginalOffset(body: string, normalizedOffset: number): number {
  if (!body.includes("\r\n")) return normalizedOffset;
  let offset = 0;
  for (let seen = 0; seen < normalizedOffset; seen++) offset += body.startsWith("\r\n", offset) ? 2 : 1;
  return offset;
}
