// No model can make a replacement of people's words safe, so code looks for one behind each rule that a model wrote.

import { FUNCTION_WORDS, fold, squash } from "../../skills/risks/phrases.ts";
import { measureEdit, toSegments } from "../../text/edit.ts";
import { oneLine } from "../../text/lines.ts";
import type { Finding } from "../finding.ts";
import { wordsOf, wordsOnlyIn } from "./words.ts";

/** A change of up to this many words on each side swaps words. A longer one rewrites. */
const SWAP_LENGTH = 2;
/** Bounds the pairs of words that one rewritten passage gives. */
const WORDS_PAIRED = 30;
/** In these scripts a word takes endings or has no clear edge, so it is matched by its first characters. */
const COMPACT_SCRIPT = /[\p{sc=Hangul}\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

/** What one draft's edits did, in forms that can be compared between drafts. */
interface Changes {
  /** Each changed run of words. */
  runs: Set<string>;
  /** Each word that a swap took out or put in, and each pair of a word that went and a word that came. */
  words: Set<string>;
  swapped: string[];
  added: string[];
}

/** Whether a rule stands for people's own words: its edits repeat one change, or it names words that they put in. */
export function isLiteral({ rule, edits }: Pick<Finding, "rule" | "edits">): boolean {
  const drafts = [...Map.groupBy(edits, ({ draft_id }) => draft_id).values()].map(changesIn);
  const isCommon = (times: number): boolean => times > 1 && times * 2 >= drafts.length;

  const runs = tally(drafts.map((draft) => draft.runs));
  const repeating = drafts.filter((draft) => [...draft.runs].some((run) => (runs.get(run) ?? 0) > 1));
  if (isCommon(repeating.length) || [...tally(drafts.map(({ words }) => words)).values()].some(isCommon)) return true;

  // One rewritten sentence shares a word with the rule by chance.
  const oftenAdded = [...tally(drafts.map(({ added }) => new Set(added)))].filter(([, times]) => times > 1);
  const peoples = [...drafts.flatMap(({ swapped }) => swapped), ...oftenAdded.map(([stem]) => stem)];
  const inRule = new Set(stemsOf(wordsOf(rule)));
  return peoples.some((stem) => inRule.has(stem) || (COMPACT_SCRIPT.test(stem) && squash(rule).includes(stem)));
}

function changesIn(edits: Finding["edits"]): Changes {
  const changes: Changes = { runs: new Set(), words: new Set(), swapped: [], added: [] };
  for (const { before, after } of edits) {
    const [went, came] = [stemsOf([...wordsOnlyIn(before, after)]), stemsOf([...wordsOnlyIn(after, before)])];
    changes.added.push(...came);
    for (const old of went.slice(0, WORDS_PAIRED)) {
      for (const fresh of came.slice(0, WORDS_PAIRED)) changes.words.add(`${old}>${fresh}`);
    }
    for (const [removed, added] of runsOf(before, after)) {
      changes.runs.add(withoutCommonEnds(removed, added).join(">"));
      const [out, put] = [wordsOf(removed), wordsOf(added)];
      if (out.length > SWAP_LENGTH || put.length > SWAP_LENGTH) continue;
      for (const word of stemsOf(out)) changes.words.add(`-${word}`);
      for (const word of stemsOf(put)) changes.words.add(`+${word}`);
      changes.swapped.push(...stemsOf([...out, ...put]));
    }
  }
  return changes;
}

/** The removed and the added text of each change, folded and without the punctuation at its end. */
function runsOf(before: string, after: string): [removed: string, added: string][] {
  const runs: [string, string][] = [["", ""]];
  for (const { op, text } of toSegments(before, after, measureEdit(before, after).runs)) {
    const run = runs.at(-1) as [string, string];
    if (op === "keep") runs.push(["", ""]);
    else run[op === "remove" ? 0 : 1] = oneLine(fold(text)).replace(/\p{P}{1,4}$/u, "");
  }
  return runs.filter(([removed, added]) => removed !== added);
}

/** "refunds" to "credits" is the same change as "refund" to "credit", and "$40" to "€40" as "$5" to "€5". */
function withoutCommonEnds(a: string, b: string): [string, string] {
  const shortest = Math.min(a.length, b.length);
  let start = 0;
  let end = 0;
  while (start < shortest && a[start] === b[start]) start++;
  while (start + end < shortest && a.at(-1 - end) === b.at(-1 - end)) end++;
  return [a.slice(start, a.length - end), b.slice(start, b.length - end)];
}

/** The starts of the words that carry meaning, so that an ending cannot hide a match. */
function stemsOf(words: string[]): string[] {
  return words
    .filter((word) => !FUNCTION_WORDS.has(word) && (word.length > 1 || /\d/.test(word)))
    .map((word) => word.slice(0, COMPACT_SCRIPT.test(word) ? 2 : 5));
}

/** In how many of the sets each item is. */
function tally(sets: Set<string>[]): Map<string, number> {
  const times = new Map<string, number>();
  for (const item of sets.flatMap((set) => [...set])) times.set(item, (times.get(item) ?? 0) + 1);
  return times;
}
