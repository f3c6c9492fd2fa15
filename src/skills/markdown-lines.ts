import { LINE_END } from "../lib/text/strings.ts";

/** One line of a Markdown body. `text` excludes the line ending, and `end` is the offset of that line ending. */
export interface MarkdownLine {
  text: string;
  end: number;
  /** Inside a code fence or an HTML comment, where headings and list items are only examples. */
  isInCodeOrComment: boolean;
}

/** The indent, the marker and the space after it. */
export const LIST_ITEM = /^([ \t]*)([-*+]|\d{1,9}[.)])([ \t]+)/;
const FENCE = /^([ \t]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?)(`{3,}|~{3,})/;

interface FenceOrComment {
  closer: string;
  indent: number;
  inList: boolean;
}

/** The lines of a body, and the line that would close a fence or comment still open at its end. */
export function scanLines(body: string): { lines: MarkdownLine[]; unclosed: string | undefined } {
  const lines: MarkdownLine[] = [];
  let open: FenceOrComment | undefined;
  let inList = false;
  for (const match of body.matchAll(/([^\r\n]*)(?:\r\n|\n|\r|$)/g)) {
    if (match[0] === "") break;
    const text = match[1] ?? "";
    const isUnindented = /^\S/.test(text);
    // A fence inside a list item ends with the item.
    if (open?.inList && isUnindented) open = undefined;
    let isInCodeOrComment = true;
    if (open) {
      if (closes(open, text)) open = undefined;
    } else {
      inList = LIST_ITEM.test(text) || (inList && !isUnindented);
      open = blockOpenedBy(text, inList);
      isInCodeOrComment = open !== undefined;
    }
    lines.push({ text, end: match.index + text.length, isInCodeOrComment });
  }
  return { lines, unclosed: open && " ".repeat(open.indent) + open.closer };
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

/** The line end that most of a file uses. */
export function lineEndOf(content: string): string {
  const ends = Map.groupBy(content.match(LINE_END) ?? [], (end) => end);
  return [...ends].sort((a, b) => b[1].length - a[1].length)[0]?.[0] ?? "\n";
}

function blockOpenedBy(text: string, inList: boolean): FenceOrComment | undefined {
  if (text.trimStart().startsWith("<!--") && !text.includes("-->")) return { closer: "-->", indent: 0, inList: false };
  const [, before = "", closer] = /^[^`~]*(?:`{3,}[^`]*$|~{3})/.test(text) ? (FENCE.exec(text) ?? []) : [];
  if (closer === undefined || (!inList && before.length > 3)) return undefined;
  return { closer, indent: before.length, inList: inList && before.length >= 2 };
}

function closes({ closer, indent, inList }: FenceOrComment, text: string): boolean {
  if (closer === "-->") return text.includes(closer);
  const mark = text.trim();
  return mark.startsWith(closer) && /^(?:`+|~+)$/.test(mark) && text.indexOf(mark) < (inList ? indent : 0) + 4;
}
