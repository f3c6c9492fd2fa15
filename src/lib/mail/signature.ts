// Strips signatures and footers from the end of a final. The body is the part of the final down to the last line that
// came from the draft. A sign-off is a closing phrase and a name, such as "Thanks," above "Sam", and belongs to the
// message. A signature is what the mail client adds below the message.

import { splitTerms } from "../text/words.ts";
import {
  endsSentence,
  endsWithColon,
  fieldLabel,
  hasContactDetails,
  isCodeFence,
  isGreetingOrClosing,
  isHeading,
  isName,
  isPostscript,
  isProse,
  isSentFromLine,
  lineOverlaps,
  mayBeGreeting,
} from "./lines.ts";
import {
  type BlockSource,
  classifyBlockBelowSignOff,
  classifyBlockWithNoSignOffAbove,
  hasSignOff,
  isContactBlock,
  isProseBlock,
  isSignOff,
  type Paragraph,
  SIGN_OFF_LINES,
  splitParagraphs,
} from "./paragraphs.ts";

/**
 * A trailing block that appears in at least this many finals counts as a footer, since people rarely type the same text
 * twice.
 */
const MIN_REPEATS = 2;

/** The greeting is within this many lines of the top, since a subject line and a blank line may precede it. */
const GREETING_SEARCH_LINES = 3;

/** A paragraph below the body of a final, or the last lines of such a paragraph. */
type Block = Paragraph & { source: BlockSource };

/** Removes the signatures, footers and "Sent from" lines that can be recognised by their form. */
export function stripSignature(rawFinal: string, draft: string): string {
  const final = restoreDraftName(rawFinal, draft);
  const reply = removeBlocks(final, trailingBlocks(final, draft), ({ source }) => source === "mail_client");
  const lines = reply.split("\n");
  // If only the draft's sign-off remains, the author deleted the whole message, so the final counts as empty.
  const isOnlySignOff = lines.length === SIGN_OFF_LINES && isSignOff(lines) && draft.endsWith(`\n\n${reply}`);
  return isOnlySignOff ? "" : reply;
}

/**
 * Restores the name in the draft's sign-off ("Sam") if a signature that starts with the full name ("Sam Lee") has
 * replaced it. A full name without a signature is a real edit, and is kept.
 */
function restoreDraftName(final: string, draft: string): string {
  const [lines, draftLines] = [final.split("\n"), draft.split("\n")];
  const name = draftLines.at(-1) as string;
  if (!isName(name) || !hasSignOff(draftLines)) return final;
  const index = lines.findLastIndex((line) => line.startsWith(name) && /^(?:$|[ ,])/.test(line.slice(name.length)));
  const [line, next = ""] = [lines[index], lines[index + 1]];
  if (line === undefined || isProse(line) || !hasSignOff([...lines.slice(0, index), name])) return final;
  // If the final still has the draft's name further up, nothing was replaced: the full name belongs to the signature.
  if (lines.slice(0, index).includes(name)) return final;
  const isSignature = hasContactDetails(line) || (next !== "" && !isProse(next) && !isPostscript(next));
  return isSignature ? lines.with(index, name).join("\n") : final;
}

/**
 * Removes trailing blocks that can only be recognised because they repeat across finals. Numbers, addresses and links
 * are ignored when blocks are compared. Repeats are counted over all authors' finals, which finds both personal
 * signatures and shared footers.
 */
export function stripRepeatedFooters<Pair extends { draft: string; final: string }>(pairs: Pair[]): Pair[] {
  const blocksByPair = pairs.map(({ draft, final }) => (final === draft ? [] : trailingBlocks(final, draft)));
  const counts = new Map<string, number>();
  for (const blocks of blocksByPair) {
    const keys = new Set(blocks.filter(({ source }) => source === "possible_footer").map(footerKey));
    for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  const isRepeated = (block: Block): boolean =>
    block.source === "possible_footer" && (counts.get(footerKey(block)) ?? 0) >= MIN_REPEATS;
  return pairs.map((pair, index) => ({
    ...pair,
    final: removeBlocks(pair.final, blocksByPair[index] as Block[], isRepeated),
  }));
}

/** The key by which blocks are compared: their text, with each number, email address and link replaced by "0". */
function footerKey({ lines }: Block): string {
  const words = lines.join(" ").split(" ");
  return words.map((word) => (/@|:\/\//.test(word) ? "0" : splitTerms(word).map(normalizeNumber).join(""))).join(" ");
}

const normalizeNumber = (term: string): string => (/\d/.test(term) ? "0" : term);

function removeBlocks(final: string, blocks: Block[], shouldRemove: (block: Block) => boolean): string {
  const removedLineIndices = new Set(
    blocks.filter(shouldRemove).flatMap(({ start, lines }) => lines.map((_, index) => start + index)),
  );
  if (removedLineIndices.size === 0) return final;
  return final
    .split("\n")
    .filter((_, index) => !removedLineIndices.has(index))
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

/** The blocks below the body of a final, each classified by who added it. */
function trailingBlocks(final: string, draft: string): Block[] {
  const [lines, draftLines] = [final.split("\n"), draft.split("\n")];
  const bodyEnd = endOfBody(lines, draft);
  if (bodyEnd === lines.length) return [];
  const draftParagraphs = unmatchedDraftParagraphs(draftLines, lines, bodyEnd).reverse();
  const draftHasGreeting =
    mayBeGreeting(draftLines[0] as string) || draftLines.slice(0, GREETING_SEARCH_LINES).some(isGreetingOrClosing);
  const isDocumentWithHeadings = !draftHasGreeting && draftLines.some(isHeading);
  const isOneLiner = draftLines.length === 1 && lines.length === 1;
  const draftHasSignatureDelimiter = draftLines.includes("--");
  let isBelowSignOff = !isDocumentWithHeadings && hasSignOff(lines.slice(0, bodyEnd));
  let isInSignature = false;

  /** Returns how many leading lines are certainly the author's, and who added the remaining lines. */
  function classifyParagraph({ start, lines: block }: Paragraph, nextBlock: string[]): [number, BlockSource] {
    const first = block[0] as string;
    const lineAbove = lines[start - 1] || lines[start - 2] || "";
    const hasNoBlankLineAbove = Boolean(lines[start - 1]);
    if (isPostscript(first)) return [0, "author"];
    if (isInSignature || (first === "--" && !draftHasSignatureDelimiter)) return [0, "mail_client"];
    // Without a sign-off above it, a "Sent from" line could be a sentence or a title that mentions a phone.
    const isClearlyNotMessageText =
      isBelowSignOff ||
      !(hasNoBlankLineAbove || endsSentence(first) || fieldLabel(first) || isOneLiner || isDocumentWithHeadings);
    if (block.length === 1 && isSentFromLine(first) && isClearlyNotMessageText) return [0, "mail_client"];

    // A closing phrase has the same form as a greeting, so `start > 2` rules out a greeting at the top of the message.
    const startsWithSignOffName = start > 2 && isGreetingOrClosing(lineAbove) && isName(first);
    const draftParagraph = popMatchingDraftParagraph(draftParagraphs, block);
    if (draftParagraph) {
      const authorLineCount = Math.max(draftParagraph.length, startsWithSignOffName ? 1 : SIGN_OFF_LINES);
      const hasSignatureLines = block
        .slice(authorLineCount)
        .some((line) => hasContactDetails(line) || isSentFromLine(line));
      return hasSignatureLines && (startsWithSignOffName || isSignOff(block))
        ? [authorLineCount, "mail_client"]
        : [0, "author"];
    }
    if (startsWithSignOffName) return [1, "mail_client"];
    if (
      isDocumentWithHeadings ||
      endsWithColon(lineAbove) ||
      (hasNoBlankLineAbove && isProse(lineAbove) && !endsSentence(lineAbove))
    )
      return [0, "author"];
    if (isBelowSignOff) return [0, classifyBlockBelowSignOff(block)];
    const precedesContactBlock =
      block.length === 1 &&
      isGreetingOrClosing(first) &&
      isContactBlock([first, ...nextBlock]) &&
      isName(nextBlock[0] ?? "");
    if (precedesContactBlock) return [0, "mail_client"];
    // If the final shares nothing with its draft, a block that repeats across finals is a canned reply, not a footer.
    return [
      0,
      bodyEnd === 0 && !isContactBlock(block)
        ? "author"
        : classifyBlockWithNoSignOffAbove(block, draftHasGreeting, lineAbove),
    ];
  }

  return splitParagraphs(lines, bodyEnd).flatMap((paragraph, index, all): Block[] => {
    const { start, lines: block } = paragraph;
    const [authorLineCount, source] = classifyParagraph(paragraph, all[index + 1]?.lines ?? []);
    isInSignature ||= source === "mail_client" && authorLineCount < block.length;
    isBelowSignOff ||=
      start > 0 &&
      !isDocumentWithHeadings &&
      (authorLineCount > 0 || (isSignOff(block) && (draftHasGreeting || block.length > 1)));
    return authorLineCount < block.length
      ? [{ start: start + authorLineCount, lines: block.slice(authorLineCount), source }]
      : [];
  });
}

/**
 * The draft's paragraphs below the last draft line that the final still has. The final's blocks below `bodyEnd` may be
 * edited versions of these paragraphs.
 */
function unmatchedDraftParagraphs(draftLines: string[], lines: string[], bodyEnd: number): Paragraph[] {
  if (bodyEnd === 0 && draftLines.length > 1) return [];
  const end = endOfSharedLines(draftLines, lines.join("\n"));
  const paragraphs = splitParagraphs(draftLines, end);
  // If the final's body already has a new sign-off, skip the draft's own sign-off and the paragraphs above it.
  const hasNewSignOff =
    lines[bodyEnd] === "" && hasSignOff(lines.slice(0, bodyEnd)) && !hasSignOff(draftLines.slice(0, end));
  return hasNewSignOff
    ? paragraphs.slice(paragraphs.findIndex((paragraph) => isSignOff(paragraph.lines)) + 1)
    : paragraphs;
}

/**
 * Removes and returns the draft paragraph of which the block may be an edited version. `draftParagraphs` is in reverse
 * order. If the block is not prose, prose paragraphs are skipped, on the assumption that the author deleted them.
 */
function popMatchingDraftParagraph(draftParagraphs: Paragraph[], block: string[]): string[] | undefined {
  const isNextProse = (): boolean =>
    draftParagraphs.length > 0 && isProseBlock((draftParagraphs.at(-1) as Paragraph).lines);
  if (isProseBlock(block)) return isNextProse() ? draftParagraphs.pop()?.lines : undefined;
  while (isNextProse()) draftParagraphs.pop();
  return draftParagraphs.pop()?.lines;
}

/**
 * The index after the last line that came from the draft. If the author added a sign-off further down, it is the index
 * of that sign-off instead.
 */
function endOfBody(lines: string[], draft: string): number {
  const end = Math.max(endOfSharedLines(lines, draft), lines.findLastIndex(isCodeFence) + 1);
  if (end === lines.length || hasSignOff(lines.slice(0, end))) return end;
  for (let index = Math.max(end, GREETING_SEARCH_LINES - 1); index < lines.length && lines[index] !== "--"; index++) {
    if (isGreetingOrClosing(lines[index] as string) && isName(lines[index + 1] || lines[index + 2] || "")) return index;
  }
  return end;
}

/** The index after the last line that also occurs in `other`, possibly edited. */
function endOfSharedLines(lines: string[], other: string): number {
  const end = lineOverlaps(lines, other).findLastIndex(({ isInOtherText }) => isInOtherText) + 1;
  // `lineOverlaps` compares words. If the last line of `other` has none (it may be a horizontal rule or an emoji), it
  // is matched exactly.
  const last = other.slice(other.lastIndexOf("\n") + 1);
  return splitTerms(last).length > 0 ? end : Math.max(end, lines.indexOf(last, end) + 1);
}
