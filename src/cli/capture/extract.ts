// Extracts the draft from a file that a coding agent wrote, and the final from that file as the person committed it.
// Both cover only the part that the agent changed. For example, the draft of a new changelog entry is only that entry,
// because including the older entries would make the person's edits look smaller.

import { diffArrays } from "diff";
import { foldedWords } from "../../lib/text/phrases.ts";

/** If the agent left no more than this many characters unchanged, such as a title, the whole file is the draft. */
const MIN_UNCHANGED_LENGTH = 1000;
/** Limits the running time of the line diff. */
const MAX_CHANGED_LINES = 2000;
/** If the commit keeps less than this share of the agent's new words, the person may have discarded the draft. */
const MIN_RETAINED_WORD_SHARE = 0.2;

interface AgentWrittenFile {
  /** The whole file as the agent left it. */
  text: string;
  /** The file before the agent changed it. */
  before?: string;
}

const linesWithEndings = (text: string): string[] => text.split(/(?<=\n)/);

/**
 * The range of lines that the agent changed. Returns null, meaning that the whole file is the draft, if the agent
 * changed most of the file or left only a short part unchanged.
 */
function changedLineRange({ text, before = "" }: AgentWrittenFile): [start: number, end: number] | null {
  const [lines, oldLines] = [linesWithEndings(text), linesWithEndings(before)];
  const minLineCount = Math.min(lines.length, oldLines.length);
  let [start, commonSuffixLines] = [0, 0];
  while (start < minLineCount && lines[start] === oldLines[start]) start++;
  while (
    start + commonSuffixLines < minLineCount &&
    lines.at(-1 - commonSuffixLines) === oldLines.at(-1 - commonSuffixLines)
  )
    commonSuffixLines++;
  const end = lines.length - commonSuffixLines;
  const unchangedLength = text.length - lines.slice(start, end).join("").length;
  return unchangedLength > Math.max(MIN_UNCHANGED_LENGTH, text.length / 2) ? [start, end] : null;
}

/** The draft's text, which is empty if the agent added nothing. */
export function extractDraft(file: AgentWrittenFile): string {
  if (file.text === file.before) return "";
  const range = changedLineRange(file) ?? [0];
  return linesWithEndings(file.text)
    .slice(...range)
    .join("");
}

/** The draft as it appears in the committed file, or null if the committed file contains no version of the draft. */
export function extractFinal(file: AgentWrittenFile, committedText: string): string | null {
  const wordsOf = (text: string): Set<string> => new Set(foldedWords(text));
  const [committedWords, oldWords] = [wordsOf(committedText), wordsOf(file.before ?? "")];
  // The draft counts as discarded if the committed file is mostly the old text, with few of the agent's new words.
  const [addedWords, retainedOldWords] = [
    wordsOf(file.text).difference(oldWords),
    oldWords.intersection(committedWords),
  ];
  const isMostlyOld = retainedOldWords.size > Math.max(oldWords.size, committedWords.size) / 2;
  const isDiscarded =
    isMostlyOld && addedWords.intersection(committedWords).size / addedWords.size < MIN_RETAINED_WORD_SHARE;
  if (committedText === file.before || isDiscarded) return null;
  const range = changedLineRange(file);
  if (!range) return committedText;

  // The final lies between the last unchanged line before the draft and the first unchanged line after it.
  const lines = linesWithEndings(committedText);
  const changes = diffArrays(linesWithEndings(file.text), lines, { maxEditLength: MAX_CHANGED_LINES });
  if (!changes) return null;
  const [draftStart, draftEnd] = range;
  let [finalStart, finalEnd] = [0, lines.length];
  let [agentLineIndex, committedLineIndex] = [0, 0];
  for (const { added, removed, count } of changes) {
    const isUnchanged = !added && !removed;
    if (isUnchanged && agentLineIndex < draftStart)
      finalStart = committedLineIndex + Math.min(count, draftStart - agentLineIndex);
    if (isUnchanged && agentLineIndex + count > draftEnd)
      finalEnd = Math.min(finalEnd, committedLineIndex + Math.max(0, draftEnd - agentLineIndex));
    agentLineIndex += added ? 0 : count;
    committedLineIndex += removed ? 0 : count;
  }
  return lines.slice(finalStart, finalEnd).join("");
}
