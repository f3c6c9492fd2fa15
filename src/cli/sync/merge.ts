// Line-based three-way merge (diff3) of a skill's local file and the server's text, and helpers for comparing texts.

import { diff3Merge } from "node-diff3";
import { unifiedDiff } from "../../lib/diff/line-diff.ts";
import { stripBom } from "../../lib/text/strings.ts";
import { detectScript } from "../../lib/text/writing-system.ts";
import { addLearnedRule, isLearnedRule, learnedRules } from "../../skills/learned-rules.ts";

export type SyncSide = "file" | "server";

export interface MergeConflict {
  /** The line number in the local file. */
  line: number;
  /** `file` and `server` hold each side's conflicting lines. */
  file: string[];
  server: string[];
}

export interface MergeResult {
  /** The merged text. It must not be used if there are conflicts. */
  text: string;
  conflicts: MergeConflict[];
}

export function linesOf(text: string): string[] {
  const content = stripBom(text).replace(/\r?\n$/, "");
  return content === "" ? [] : content.split(/\r?\n/);
}

/** Ignores what text editors and git may change: line endings, a trailing newline and a byte order mark. */
export function isSameText(a: string, b: string): boolean {
  return linesOf(a).join("\n") === linesOf(b).join("\n");
}

/** Joins lines with the same line endings and byte order mark as `original`. */
export function joinLinesLike(original: string, lines: string[]): string {
  const lineEnding = original.includes("\r\n") ? "\r\n" : "\n";
  return (original.startsWith("\uFEFF") ? "\uFEFF" : "") + lines.map((line) => line + lineEnding).join("");
}

/** A unified diff that ignores line endings. */
export function diffIgnoringLineEndings(before: string, after: string, names: [string, string]): string {
  return unifiedDiff(joinLinesLike("", linesOf(before)), joinLinesLike("", linesOf(after)), names);
}

/** A three-way merge of the file and the server's text. If `prefer` is given, that side wins every conflict. */
export function merge(base: string, file: string, server: string, prefer?: SyncSide): MergeResult {
  if (isSameText(base, server) || isSameText(file, server)) return { text: file, conflicts: [] };
  if (base === file) return { text: server, conflicts: [] };
  if (isSameText(base, file)) return { text: joinLinesLike(file, linesOf(server)), conflicts: [] };

  const conflicts: MergeConflict[] = [];
  const lines = diff3Merge(linesOf(file), linesOf(base), linesOf(server)).flatMap(({ ok, conflict }) => {
    if (ok) return ok;
    const { a: ours, o: baseLines, b: theirs, aIndex } = conflict;
    const merged = mergeAdjacent(baseLines, ours, theirs);
    if (!merged && !prefer) conflicts.push({ line: aIndex + 1, file: ours, server: theirs });
    return merged ?? (prefer === "server" ? theirs : ours);
  });
  return { text: restoreNewServerRules(joinLinesLike(file, lines), base, server), conflicts };
}

/**
 * diff3 reports a conflict if one side inserts lines next to lines that the other side edited. That is common for
 * learned rules, so this function keeps both the insertion and the edit. Returns null for a real conflict.
 */
function mergeAdjacent(baseLines: string[], ours: string[], theirs: string[]): string[] | null {
  // Try each side as `extended`, the side that only inserted lines before or after the base lines.
  for (const [edited, extended] of [
    [ours, theirs],
    [theirs, ours],
  ] as const) {
    const addedCount = extended.length - baseLines.length;
    const containsBaseAt = (start: number): boolean =>
      addedCount > 0 && baseLines.every((line, offset) => extended[start + offset] === line);
    if (containsBaseAt(0)) return [...edited, ...withoutDuplicates(edited, extended.slice(baseLines.length))];
    if (containsBaseAt(addedCount)) return [...withoutDuplicates(edited, extended.slice(0, addedCount)), ...edited];
  }
  return null;
}

/**
 * Removes from `added` the lines that are already in `edited`. Both sides can add the same lines, for example when a
 * colleague has pulled new rules from the server and shared them through git.
 */
function withoutDuplicates(edited: string[], added: string[]): string[] {
  // Find the consecutive lines that both sides have in common, starting at the first non-blank line of `added`.
  const addedStart = added.findIndex((line) => line.trim() !== "");
  const editedStart = edited.indexOf(added[addedStart] ?? "");
  let length = 0;
  while (
    editedStart >= 0 &&
    addedStart + length < added.length &&
    added[addedStart + length] === edited[editedStart + length]
  )
    length++;
  const reachesEnd = addedStart + length === added.length || editedStart + length === edited.length;
  const commonLines = added.slice(addedStart, addedStart + length);
  const splitsCodeBlock = commonLines.filter((line) => /^\s*(?:```|~~~)/.test(line)).length % 2 === 1;
  // The common lines are a duplicate if they reach the end of either side or include a learned rule, unless they split
  // a code block. Otherwise two passages, such as two examples, merely start alike, and both are kept whole.
  const isDuplicate = length > 0 && (reachesEnd || commonLines.some(isLearnedRule)) && !splitsCodeBlock;
  const rest = isDuplicate
    ? added.slice(addedStart + commonLines.findLastIndex((line) => line.trim() !== "") + 1)
    : added;
  return rest.filter((line) => !isLearnedRule(line) || !edited.includes(line));
}

/**
 * Adds back any of the server's new rules that the merge dropped. The server treats a rule that is missing from a push
 * as rejected, which would be wrong for a rule that the file never contained.
 */
function restoreNewServerRules(merged: string, base: string, server: string): string {
  const knownRules = new Set([base, merged].flatMap(learnedRules).map(({ text }) => text));
  return learnedRules(server)
    .filter(({ text }) => !knownRules.has(text))
    .reduce(
      (content, { text, date }) => addLearnedRule(content, text, { date, language: detectScript(text).language }),
      merged,
    );
}
