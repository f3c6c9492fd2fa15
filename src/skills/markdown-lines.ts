// Splits Markdown into lines, and tracks which of them are inside a code fence or an HTML comment.

import { LINE_END } from "../lib/text/strings.ts";

/** One line of a Markdown body. `text` excludes the line ending, and `end` is the offset of that line ending. */
export interface MarkdownLine {
  text: string;
  end: number;
  /** Inside a code fence or an HTML comment, where headings and list items are only examples. */
  isInCodeOrComment: boolean;
}

/** Captures a list item's indent, its marker and the space after the marker. */
export const LIST_ITEM = /^([ \t]*)([-*+]|\d{1,9}[.)])([ \t]+)/;
const FENCE = /^([ \t]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?)(`{3,}|~{3,})/;

interface FenceOrComment {
  /** The delimiter that closes the block. */
  closer: string;
  indent: number;
  inList: boolean;
}

interface ScannedMarkdown {
  lines: MarkdownLine[];
  /** The closing delimiter that is missing, if the text ends inside a code fence or comment. */
  missingCloser: string | undefined;
}

export function scanLines(body: string): ScannedMarkdown {
  const lines: MarkdownLine[] = [];
  let openBlock: FenceOrComment | undefined;
  let inList = false;
  for (const match of body.matchAll(/([^\r\n]*)(?:\r\n|\n|\r|$)/g)) {
    if (match[0] === "") break;
    const text = match[1] ?? "";
    const isUnindented = /^\S/.test(text);
    // A fence inside a list item ends with the item.
    if (openBlock?.inList && isUnindented) openBlock = undefined;
    let isInCodeOrComment = true;
    if (openBlock) {
      if (isClosingLine(openBlock, text)) openBlock = undefined;
    } else {
      inList = LIST_ITEM.test(text) || (inList && !isUnindented);
      openBlock = blockOpenedBy(text, inList);
      isInCodeOrComment = openBlock !== undefined;
    }
    lines.push({ text, end: match.index + text.length, isInCodeOrComment });
  }
  return { lines, missingCloser: openBlock && " ".repeat(openBlock.indent) + openBlock.closer };
}

/** The lines that contain instructions: those outside code, comments and `<example>` blocks. */
export function guidanceLines(body: string): string[] {
  let inExample = false;
  return scanLines(body).lines.flatMap(({ text, isInCodeOrComment }) => {
    const isExample = inExample || /^\s*<example\b/i.test(text);
    inExample = isExample && !/<\/example>/i.test(text);
    return isInCodeOrComment || isExample ? [] : text;
  });
}

/** The line ending that most of a file uses. */
export function dominantLineEnding(content: string): string {
  const ends = Map.groupBy(content.match(LINE_END) ?? [], (end) => end);
  return [...ends].sort((a, b) => b[1].length - a[1].length)[0]?.[0] ?? "\n";
}

function blockOpenedBy(text: string, inList: boolean): FenceOrComment | undefined {
  if (text.trimStart().startsWith("<!--") && !text.includes("-->")) return { closer: "-->", indent: 0, inList: false };
  const [, prefix = "", closer] = /^[^`~]*(?:`{3,}[^`]*$|~{3})/.test(text) ? (FENCE.exec(text) ?? []) : [];
  // In CommonMark, a fence may be indented by at most 3 spaces, and a list item's content is indented by at least 2.
  if (closer === undefined || (!inList && prefix.length > 3)) return undefined;
  return { closer, indent: prefix.length, inList: inList && prefix.length >= 2 };
}

function isClosingLine({ closer, indent, inList }: FenceOrComment, text: string): boolean {
  if (closer === "-->") return text.includes(closer);
  const trimmed = text.trim();
  return trimmed.startsWith(closer) && /^(?:`+|~+)$/.test(trimmed) && text.indexOf(trimmed) < (inList ? indent : 0) + 4;
}
