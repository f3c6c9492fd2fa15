// Finds the part of a file that the agent wrote. For example, the draft of a new changelog entry is only that entry,
// because including the older entries would make the person's edits look smaller.

import { diffArrays } from "diff";
import { foldedWords } from "../../lib/text/phrases.ts";

/** Unchanged text that is shorter than this, such as a title, counts as context and stays in the draft. */
const MIN_UNCHANGED_LENGTH = 1000;
/** Limits the running time of the line diff. */
const MAX_CHANGED_LINES = 2000;

interface WrittenFile {
  text: string;
  before?: string;
}

const linesWithEndings = (text: string): string[] => text.split(/(?<=\n)/);

/**
 * The range of lines that the agent changed. Returns null, meaning that the whole file is the draft, if the agent
 * changed most of the file or left only a short part unchanged.
 */
function changedRange({ text, before = "" }: WrittenFile): [start: number, end: number] | null {
  const [lines, old] = [linesWithEndings(text), linesWithEndings(before)];
  const shortest = Math.min(lines.length, old.length);
  let [start, sameAtEnd] = [0, 0];
  while (start < shortest && lines[start] === old[start]) start++;
  while (start + sameAtEnd < shortest && lines.at(-1 - sameAtEnd) === old.at(-1 - sameAtEnd)) sameAtEnd++;
  const end = lines.length - sameAtEnd;
  const unchanged = text.length - lines.slice(start, end).join("").length;
  return unchanged > Math.max(MIN_UNCHANGED_LENGTH, text.length / 2) ? [start, end] : null;
}

/** The draft's text, which is empty if the agent added nothing. */
export function draftOf(file: WrittenFile): string {
  if (file.text === file.before) return "";
  const range = changedRange(file) ?? [0];
  return linesWithEndings(file.text)
    .slice(...range)
    .join("");
}

/** The draft as it appears in the committed file, or null if the committed file contains no version of the draft. */
export function finalOf(file: WrittenFile, committed: string): string | null {
  const wordsOf = (text: string): Set<string> => new Set(foldedWords(text));
  const [words, oldWords] = [wordsOf(committed), wordsOf(file.before ?? "")];
  // The draft was discarded if the file is mostly as it was before, and few of the agent's new words remain.
  const [addedWords, keptOldWords] = [wordsOf(file.text).difference(oldWords), oldWords.intersection(words)];
  const isMostlyOld = keptOldWords.size > Math.max(oldWords.size, words.size) / 2;
  const isDiscarded = isMostlyOld && addedWords.intersection(words).size < addedWords.size / 5;
  if (committed === file.before || isDiscarded) return null;
  const range = changedRange(file);
  if (!range) return committed;

  // The final lies between the last kept line before the draft and the first kept line after it.
  const lines = linesWithEndings(committed);
  const changes = diffArrays(linesWithEndings(file.text), lines, { maxEditLength: MAX_CHANGED_LINES });
  if (!changes) return null;
  let [from, to, writtenLine, committedLine] = [0, lines.length, 0, 0];
  for (const { added, removed, count } of changes) {
    if (!added && !removed && writtenLine < range[0]) from = committedLine + Math.min(count, range[0] - writtenLine);
    if (!added && !removed && writtenLine + count > range[1])
      to = Math.min(to, committedLine + Math.max(0, range[1] - writtenLine));
    writtenLine += added ? 0 : count;
    committedLine += removed ? 0 : count;
  }
  return lines.slice(from, to).join("");
}
