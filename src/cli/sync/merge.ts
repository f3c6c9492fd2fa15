import { diff3Merge } from "node-diff3";
import { unifiedDiff } from "../../lib/diff/line-diff.ts";
import { detectLanguage } from "../../lib/text/language.ts";
import { stripBom } from "../../lib/text/strings.ts";
import { addLearnedRule, learnedRules } from "../../skills/learned-rules.ts";

export type Side = "file" | "server";

export interface Conflict {
  /** In the file. */
  line: number;
  file: string[];
  server: string[];
}

export interface Merged {
  /** Of no use while there are conflicts. */
  text: string;
  conflicts: Conflict[];
}

export function linesOf(text: string): string[] {
  const bare = stripBom(text).replace(/\r?\n$/, "");
  return bare === "" ? [] : bare.split(/\r?\n/);
}

/** Equal but for what editors and git change by themselves: line ends, the last one too, and a byte order mark. */
export function isSameText(one: string, other: string): boolean {
  return linesOf(one).join("\n") === linesOf(other).join("\n");
}

/** Lines as a text in the manner of `model`. */
export function savedLike(model: string, lines: string[]): string {
  const end = model.includes("\r\n") ? "\r\n" : "\n";
  return (model.startsWith("\uFEFF") ? "\uFEFF" : "") + lines.map((line) => line + end).join("");
}

/** A diff that shows no change of line ends. */
export function diffOfLines(before: string, after: string, names: [string, string]): string {
  return unifiedDiff(savedLike("", linesOf(before)), savedLike("", linesOf(after)), names);
}

/** Joins the edits that the file and the server have each made to `base`. `prefer` settles the conflicts. */
export function merge(base: string, file: string, server: string, prefer?: Side): Merged {
  if (isSameText(base, server) || isSameText(file, server)) return { text: file, conflicts: [] };
  if (base === file) return { text: server, conflicts: [] };
  if (isSameText(base, file)) return { text: savedLike(file, linesOf(server)), conflicts: [] };

  const conflicts: Conflict[] = [];
  const lines = diff3Merge(linesOf(file), linesOf(base), linesOf(server)).flatMap(({ ok, conflict }) => {
    if (ok) return ok;
    const { a: ours, o: old, b: theirs, aIndex } = conflict;
    const joined = joinNeighbours(old, ours, theirs);
    if (!joined && !prefer) conflicts.push({ line: aIndex + 1, file: ours, server: theirs });
    return joined ?? (prefer === "server" ? theirs : ours);
  });
  return { text: withNewRules(savedLike(file, lines), base, server), conflicts };
}

/** Lines added next to the other side's edit touch it, but do not contradict it. A learned rule often lands there. */
function joinNeighbours(old: string[], ours: string[], theirs: string[]): string[] | null {
  for (const [edited, extended] of [
    [ours, theirs],
    [theirs, ours],
  ] as const) {
    const added = extended.length - old.length;
    const holdsOldAt = (start: number): boolean => added > 0 && old.every((line, at) => extended[start + at] === line);
    if (holdsOldAt(0)) return [...edited, ...notYetIn(edited, extended.slice(old.length))];
    if (holdsOldAt(added)) return [...notYetIn(edited, extended.slice(0, added)), ...edited];
  }
  return null;
}

/** Both sides may have added the same lines, as when git brings a file that a colleague has pulled. They count once. */
function notYetIn(edited: string[], added: string[]): string[] {
  const first = added.findIndex((line) => line.trim() !== "");
  const start = edited.indexOf(added[first] ?? "");
  let length = 0;
  while (start >= 0 && first + length < added.length && added[first + length] === edited[start + length]) length++;
  const reachesEnd = first + length === added.length || start + length === edited.length;
  const shared = added.slice(first, first + length);
  // Two passages that only begin alike, such as two examples or code blocks, both stay whole.
  const splitsCode = shared.filter((line) => /^\s*(?:```|~~~)/.test(line)).length % 2 === 1;
  const isShared = length > 0 && (reachesEnd || shared.some(isRule)) && !splitsCode;
  const rest = isShared ? added.slice(first + shared.findLastIndex((line) => line.trim() !== "") + 1) : added;
  return rest.filter((line) => !isRule(line) || !edited.includes(line));
}

export function isRule(line: string): boolean {
  return line.includes("(auto: ") && learnedRules(line).length > 0;
}

/** The server takes a missing rule for a rejected one, so a rule that the file never held must survive any merge. */
function withNewRules(merged: string, base: string, server: string): string {
  const known = new Set([base, merged].flatMap(learnedRules).map(({ text }) => text));
  return learnedRules(server)
    .filter(({ text }) => !known.has(text))
    .reduce((all, { text, date }) => addLearnedRule(all, text, { date, language: detectLanguage(text) }), merged);
}
