import { diff3Merge } from "node-diff3";
import { unifiedDiff } from "../../lib/diff/line-diff.ts";
import { detectLanguage } from "../../lib/text/language.ts";
import { stripBom } from "../../lib/text/strings.ts";
import { addLearnedRule, learnedRules } from "../../skills/learned-rules.ts";

export type SyncSide = "file" | "server";

export interface MergeConflict {
  /** The line number in the local file. */
  line: number;
  file: string[];
  server: string[];
}

export interface MergeResult {
  /** The merged text. It must not be used if there are conflicts. */
  text: string;
  conflicts: MergeConflict[];
}

export function linesOf(text: string): string[] {
  const bare = stripBom(text).replace(/\r?\n$/, "");
  return bare === "" ? [] : bare.split(/\r?\n/);
}

/** Ignores what editors and git change automatically: line endings, a trailing newline and a byte order mark. */
export function isSameText(one: string, other: string): boolean {
  return linesOf(one).join("\n") === linesOf(other).join("\n");
}

/** Joins lines with the same line endings and byte order mark as `original`. */
export function formatLike(original: string, lines: string[]): string {
  const end = original.includes("\r\n") ? "\r\n" : "\n";
  return (original.startsWith("\uFEFF") ? "\uFEFF" : "") + lines.map((line) => line + end).join("");
}

/** A unified diff that ignores line endings. */
export function diffIgnoringLineEndings(before: string, after: string, names: [string, string]): string {
  return unifiedDiff(formatLike("", linesOf(before)), formatLike("", linesOf(after)), names);
}

/** A three-way merge of the file and the server's text. `prefer` resolves conflicts. */
export function merge(base: string, file: string, server: string, prefer?: SyncSide): MergeResult {
  if (isSameText(base, server) || isSameText(file, server)) return { text: file, conflicts: [] };
  if (base === file) return { text: server, conflicts: [] };
  if (isSameText(base, file)) return { text: formatLike(file, linesOf(server)), conflicts: [] };

  const conflicts: MergeConflict[] = [];
  const lines = diff3Merge(linesOf(file), linesOf(base), linesOf(server)).flatMap(({ ok, conflict }) => {
    if (ok) return ok;
    const { a: ours, o: old, b: theirs, aIndex } = conflict;
    const merged = mergeAdjacent(old, ours, theirs);
    if (!merged && !prefer) conflicts.push({ line: aIndex + 1, file: ours, server: theirs });
    return merged ?? (prefer === "server" ? theirs : ours);
  });
  return { text: withNewRules(formatLike(file, lines), base, server), conflicts };
}

/**
 * diff3 reports lines inserted next to the other side's edit as a conflict, but this function keeps both the insertion
 * and the edit. Learned rules are often inserted next to an edited line.
 */
function mergeAdjacent(old: string[], ours: string[], theirs: string[]): string[] | null {
  for (const [edited, extended] of [
    [ours, theirs],
    [theirs, ours],
  ] as const) {
    const added = extended.length - old.length;
    const containsOldAt = (start: number): boolean =>
      added > 0 && old.every((line, at) => extended[start + at] === line);
    if (containsOldAt(0)) return [...edited, ...withoutDuplicates(edited, extended.slice(old.length))];
    if (containsOldAt(added)) return [...withoutDuplicates(edited, extended.slice(0, added)), ...edited];
  }
  return null;
}

/**
 * Removes from `added` the lines that are already in `edited`. Both sides can add the same lines, for example when git
 * brings in a file that a colleague has already pulled.
 */
function withoutDuplicates(edited: string[], added: string[]): string[] {
  const first = added.findIndex((line) => line.trim() !== "");
  const start = edited.indexOf(added[first] ?? "");
  let length = 0;
  while (start >= 0 && first + length < added.length && added[first + length] === edited[start + length]) length++;
  const reachesEnd = first + length === added.length || start + length === edited.length;
  const shared = added.slice(first, first + length);
  // Two passages that merely start with the same lines, such as two examples or code blocks, are both kept whole.
  const splitsCodeBlock = shared.filter((line) => /^\s*(?:```|~~~)/.test(line)).length % 2 === 1;
  const isShared = length > 0 && (reachesEnd || shared.some(isRule)) && !splitsCodeBlock;
  const rest = isShared ? added.slice(first + shared.findLastIndex((line) => line.trim() !== "") + 1) : added;
  return rest.filter((line) => !isRule(line) || !edited.includes(line));
}

export function isRule(line: string): boolean {
  return line.includes("(auto: ") && learnedRules(line).length > 0;
}

/**
 * Adds back any of the server's new rules that the merge dropped. The server treats a rule that is missing from a push
 * as rejected, which would be wrong for a rule that the file never contained.
 */
function withNewRules(merged: string, base: string, server: string): string {
  const known = new Set([base, merged].flatMap(learnedRules).map(({ text }) => text));
  return learnedRules(server)
    .filter(({ text }) => !known.has(text))
    .reduce((all, { text, date }) => addLearnedRule(all, text, { date, language: detectLanguage(text) }), merged);
}
