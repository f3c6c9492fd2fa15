// Reverts one earlier edit, even if the text has been edited again since then.

import { diffArrays } from "diff";
import { diff3Merge } from "node-diff3";

/** Diffing is quadratic, so a text that has changed more than this is treated as a conflict. */
const MAX_CHANGED_LINES = 2000;
const MAX_MERGED_TOKENS = 4000;

/** For each line of `from`, its index in `to` if it is still there. */
function matchLines(from: string[], to: string[]): (number | undefined)[] | undefined {
  let next = 0;
  return diffArrays(from, to, { maxEditLength: MAX_CHANGED_LINES })?.flatMap(({ added, removed, value }) => {
    const indexes = value.map(() => (removed ? undefined : next++));
    return added ? [] : indexes;
  });
}

/**
 * A word-level three-way merge of the changes from `base` to `current` and from `base` to `wanted`. Undefined on a
 * conflict.
 */
function mergeWords(current: string[], base: string[], wanted: string[]): string[] | undefined {
  const tokensOf = (lines: string[]): string[] => lines.join("\n").match(/[\p{L}\p{M}\p{N}]+|./gsu) ?? [];
  const [currentTokens, baseTokens, wantedTokens] = [tokensOf(current), tokensOf(base), tokensOf(wanted)];
  if (Math.max(currentTokens.length, baseTokens.length) > MAX_MERGED_TOKENS) return undefined;
  const regions = diff3Merge(currentTokens, baseTokens, wantedTokens, { excludeFalseConflicts: true });
  if (regions.some(({ conflict }) => conflict)) return undefined;
  return regions
    .flatMap(({ ok = [] }) => ok)
    .join("")
    .split("\n");
}

/** Replaces the lines from `start` up to `end`. */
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
  const shorter = Math.min(before.length, after.length);
  let [prefix, suffix] = [0, 0];
  while (prefix < shorter && before[prefix] === after[prefix]) prefix++;
  while (prefix + suffix < shorter && before.at(-1 - suffix) === after.at(-1 - suffix)) suffix++;
  const matches = matchLines(after, current);
  if (!matches) return undefined;

  // The edit lies between the nearest lines that have not changed since.
  const editEnd = after.length - suffix;
  const from = matches.slice(0, prefix).findLastIndex((match) => match !== undefined) + 1;
  const below = matches.findIndex((match, index) => index >= editEnd && match !== undefined);
  const to = below < 0 ? after.length : below;
  const [start, end] = [(matches[from - 1] ?? -1) + 1, matches[to] ?? current.length];

  if (editEnd === prefix) {
    const isAboveKeptLine = from < prefix && to === prefix && Boolean(after[to]?.trim());
    const at = isAboveKeptLine ? end : Math.min(start + prefix - from, end);
    return { start: at, end: at, lines: before.slice(prefix, before.length - suffix) };
  }
  const original = before.slice(from, to + before.length - after.length);
  const lines = mergeWords(current.slice(start, end), after.slice(from, to), original);
  return lines && { start, end, lines };
}
