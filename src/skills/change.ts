import { LINE_END, normalizeNewlines } from "../lib/text/strings.ts";
import { addLearnedRule } from "./learned-rules.ts";
import { lineEndOf, scanLines } from "./markdown-lines.ts";
import { splitSkill } from "./skill-file.ts";

/** One patch to a skill's body. A `learned_rule` has only `new_text`: the rule, without list marker or date. */
export interface Change {
  kind: "learned_rule" | "add_rule" | "add_example" | "ban_phrases" | "reword" | "restructure" | "delete_rule";
  description: string;
  old_text: string;
  new_text: string;
}

/** The change that a reviewer's rewording applies to: the only change, or the first if the others just support it. */
export function findRewordableChange<One extends Change>(changes: One[]): One | undefined {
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
 * Replaces the single occurrence of `old_text` in the body, or appends if it is empty. All other bytes are preserved.
 */
export function applyPatch(content: string, patch: { old_text: string; new_text: string }): PatchResult {
  const { head, body } = splitSkill(content);
  const eol = lineEndOf(content);
  const text = patch.new_text.replace(LINE_END, eol);
  if (patch.old_text === "" && text.trim() === "") return { ok: false, reason: "The change is empty." };
  const result = patch.old_text === "" ? append(content, text, eol) : replace(head, body, patch.old_text, text);
  if (result.ok && splitSkill(result.content).head.trimEnd() !== head.trimEnd()) {
    return { ok: false, reason: "The change would alter the front matter." };
  }
  return result;
}

function append(content: string, addition: string, eol: string): PatchResult {
  // Close any unclosed code fence first, or the addition would become part of the code.
  const { unclosed } = scanLines(splitSkill(content).body);
  const text = unclosed && addition.trim() !== unclosed.trim() ? unclosed + eol + addition : addition;
  const ended = /[\r\n]$/.test(content);
  const before = ended || content === "" || content === "\uFEFF" || text.startsWith(eol) ? "" : eol;
  return { ok: true, content: content + before + text + (ended && !text.endsWith(eol) ? eol : "") };
}

function replace(head: string, body: string, oldText: string, text: string): PatchResult {
  const plain = normalizeNewlines(body);
  const wanted = normalizeNewlines(oldText);
  const at = plain.indexOf(wanted);
  if (at < 0) return { ok: false, reason: "The text to replace is not in the skill's body." };
  if (plain.includes(wanted, at + 1)) return { ok: false, reason: "The text to replace occurs more than once." };
  const [start, end] = text === "" ? withEmptiedLine(plain, at, at + wanted.length) : [at, at + wanted.length];
  return { ok: true, content: head + body.slice(0, offsetIn(body, start)) + text + body.slice(offsetIn(body, end)) };
}

/** Expands a deletion to the whole line if only indentation and a list marker would remain. */
function withEmptiedLine(plain: string, start: number, end: number): [number, number] {
  if (plain[start] === "\n" || plain[end - 1] === "\n") return [start, end];
  const lineStart = plain.lastIndexOf("\n", start) + 1;
  const lineEnd = `${plain}\n`.indexOf("\n", end);
  const left = (plain.slice(lineStart, start) + plain.slice(end, lineEnd)).trim();
  if (!/^(?:[-*+]|\d+[.)])?$/.test(left)) return [start, end];
  return lineEnd < plain.length ? [lineStart, lineEnd + 1] : [Math.max(lineStart - 1, 0), lineEnd];
}

/** Converts an offset in the text with normalised newlines to an offset in the original, which may contain CRLF. */
function offsetIn(body: string, plainOffset: number): number {
  let offset = 0;
  for (let seen = 0; seen < plainOffset; seen++) offset += body.startsWith("\r\n", offset) ? 2 : 1;
  return offset;
}
