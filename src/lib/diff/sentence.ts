// Finds the sentence of a word diff in which a given edit was made.

import { oneLine } from "../text/strings.ts";
import type { DiffSegment } from "./word-diff.ts";

const SENTENCE_END = /(?<=[.!?]\s|[。！？\n])/;

/** Splits only in unchanged text, so an edit that spans sentences stays whole. */
function splitIntoSentences(segments: DiffSegment[]): DiffSegment[][] {
  const sentences: DiffSegment[][] = [[]];
  for (const { op, text } of segments) {
    // The added space lets `SENTENCE_END` match after the segment's last character.
    const parts = op === "keep" ? `${text} `.split(SENTENCE_END) : [`${text} `];
    for (const [index, part] of parts.entries()) {
      if (index > 0) sentences.push([]);
      sentences.at(-1)?.push({ op, text: index === parts.length - 1 ? part.slice(0, -1) : part });
    }
  }
  return sentences;
}

const normalize = (text: string): string => oneLine(text).trim().toLowerCase();

/** The first sentence that went from containing `before` to containing `after`, or undefined if there is none. */
export function sentenceOfEdit(
  segments: DiffSegment[],
  edit: { before: string; after: string },
): DiffSegment[] | undefined {
  const [before, after] = [normalize(edit.before), normalize(edit.after)];
  return splitIntoSentences(segments).find((sentence) => {
    const without = (op: DiffSegment["op"]): string =>
      normalize(sentence.map((part) => (part.op === op ? "" : part.text)).join(""));
    const [draft, final] = [without("add"), without("remove")];
    const countChanged = (phrase: string): boolean =>
      phrase !== "" && draft.split(phrase).length !== final.split(phrase).length;
    const isEdited =
      before === after ? sentence.some(({ op }) => op !== "keep") : countChanged(before) || countChanged(after);
    return isEdited && draft.includes(before) && final.includes(after);
  });
}
