// Reverts one earlier edit, even if the text has been edited again since then.

import { diffArrays } from "diff";
import { diff3Merge } from "node-diff3";

/** Diffing takes quadratic time, so a change that exceeds either limit is treated as a conflict. */
const MAX_CHANGED_LINES = 2000;
const MAX_MERGED_TOKENS = 4000;

/** For each line of `from`, its index in `to` if it is still there. Undefined if too many lines changed. */
function matchLines(from: string[], to: string[]): (number | undefined)[] | undefined {
  let nextIndex = 0;
  return diffArrays(from, to, { maxEditLength: MAX_CHANGED_LINES })?.flatMap(({ added, removed, value }) => {
    const indexes = value.map(() => (removed ? undefined : nextIndex++));
    return added ? [] : indexes;
  });
}

/**
 * A word-level three-way merge of the changes from `base` to `current` and from `base` to `target`. Undefined on a
 * conflict.
 */
function mergeWords(current: string[], base: string[], target: string[]): string[] | undefined {
  const tokensOf = (lines: string[]): string[] => lines.join("\n").match(/[\p{L}\p{M}\p{N}]+|./gsu) ?? [];
  const [currentTokens, baseTokens, targetTokens] = [tokensOf(current), tokensOf(base), tokensOf(target)];
  if (Math.max(currentTokens.length, baseTokens.length) > MAX_MERGED_TOKENS) return undefined;
  const regions = diff3Merge(currentTokens, baseTokens, targetTokens, { excludeFalseConflicts: true });
  if (regions.some(({ conflict }) => conflict)) return undefined;
  return regions
    .flatMap(({ ok = [] }) => ok)
    .join("")
    .split("\n");
}

/** A replacement of the lines [start, end) by `lines`. */
export interface LineSplice {
  start: number;
  end: number;
  lines: string[];
}

/**
 * Returns the splice of `current` that undoes the edit from `before` to `after`. Deleted lines are restored next to
 * their original neighbours, even if other lines have changed. Returns undefined if later edits changed the same words.
 */
export function revertEdit(current: string[], before: string[], after: string[]): LineSplice | undefined {
  const shorterLength = Math.min(before.length, after.length);
  let [prefixLength, suffixLength] = [0, 0];
  while (prefixLength < shorterLength && before[prefixLength] === after[prefixLength]) prefixLength++;
  while (prefixLength + suffixLength < shorterLength && before.at(-1 - suffixLength) === after.at(-1 - suffixLength))
    suffixLength++;
  const indexesInCurrent = matchLines(after, current);
  if (!indexesInCurrent) return undefined;

  // Widen the edit to the nearest lines that no later edit has changed. That range is [from, to) in `after`, and
  // [start, end) in `current`.
  const editEnd = after.length - suffixLength;
  const from =
    indexesInCurrent.slice(0, prefixLength).findLastIndex((indexInCurrent) => indexInCurrent !== undefined) + 1;
  const nextUnchangedLine = indexesInCurrent.findIndex(
    (indexInCurrent, index) => index >= editEnd && indexInCurrent !== undefined,
  );
  const to = nextUnchangedLine < 0 ? after.length : nextUnchangedLine;
  const [start, end] = [(indexesInCurrent[from - 1] ?? -1) + 1, indexesInCurrent[to] ?? current.length];

  // If the edit only deleted lines, insert them again without a merge.
  if (editEnd === prefixLength) {
    // If the line above the deletion has since changed, but the line below it is unchanged and not blank, insert
    // directly above that unchanged line. Otherwise keep the original offset from the start of the range.
    const belongsAboveUnchangedLine = from < prefixLength && to === prefixLength && Boolean(after[to]?.trim());
    const insertAt = belongsAboveUnchangedLine ? end : Math.min(start + prefixLength - from, end);
    return { start: insertAt, end: insertAt, lines: before.slice(prefixLength, before.length - suffixLength) };
  }
  const linesBeforeEdit = before.slice(from, to + before.length - after.length);
  const lines = mergeWords(current.slice(start, end), after.slice(from, to), linesBeforeEdit);
  return lines && { start, end, lines };
}
