import { splitTerms } from "../text/words.ts";
import {
  endsSentence,
  endsWithColon,
  fieldLabel,
  hasContact,
  isFence,
  isGreeting,
  isHeading,
  isName,
  isPostscript,
  isProse,
  isSalutation,
  isSentFromLine,
  lineOverlaps,
} from "./lines.ts";
import {
  type BlockSource,
  hasSignOff,
  isContactCard,
  isProseBlock,
  isSignOff,
  type Paragraph,
  SIGN_OFF_LINES,
  sourceBelowBody,
  sourceBelowSignOff,
  splitParagraphs,
} from "./paragraphs.ts";

/**
 * A trailing block that appears in this many finals counts as a footer, since people rarely type the same text twice.
 */
const MIN_REPEATS = 2;

/** A subject line and a blank line may precede the greeting. */
const GREETING_SEARCH_LINES = 3;

/** A paragraph below the body of a final, or the last lines of such a paragraph. */
type Block = Paragraph & { source: BlockSource };

/** Removes the signatures, footers and "Sent from" lines that can be recognised by their form. */
export function stripSignature(rawFinal: string, draft: string): string {
  const final = restoreDraftName(rawFinal, draft);
  const reply = removeBlocks(final, trailingBlocks(final, draft), ({ source }) => source === "client");
  const lines = reply.split("\n");
  const isOnlySignOff = lines.length === SIGN_OFF_LINES && isSignOff(lines) && draft.endsWith(`\n\n${reply}`);
  return isOnlySignOff ? "" : reply;
}

/**
 * If a signature starting with the sender's full name has replaced the draft's short name, restores the short name. If
 * the name was lengthened but no signature comes with it, that is a real edit and is kept.
 */
function restoreDraftName(final: string, draft: string): string {
  const [lines, draftLines] = [final.split("\n"), draft.split("\n")];
  const name = draftLines.at(-1) as string;
  if (!isName(name) || !hasSignOff(draftLines)) return final;
  const index = lines.findLastIndex((line) => line.startsWith(name) && /^(?:$|[ ,])/.test(line.slice(name.length)));
  const [line, next = ""] = [lines[index], lines[index + 1]];
  if (line === undefined || isProse(line) || !hasSignOff([...lines.slice(0, index), name])) return final;
  // If the draft's name is already there, the longer name below it belongs to the signature.
  if (lines.slice(0, index).includes(name)) return final;
  const isSignature = hasContact(line) || (next !== "" && !isProse(next) && !isPostscript(next));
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
    const keys = new Set(blocks.filter(({ source }) => source === "possible_footer").map(footerTemplate));
    for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  const isRepeated = (block: Block): boolean =>
    block.source === "possible_footer" && (counts.get(footerTemplate(block)) ?? 0) >= MIN_REPEATS;
  return pairs.map((pair, index) => ({
    ...pair,
    final: removeBlocks(pair.final, blocksByPair[index] as Block[], isRepeated),
  }));
}

/** The key by which blocks are compared: their text, with each number, email address and link replaced by "0". */
function footerTemplate({ lines }: Block): string {
  const words = lines.join(" ").split(" ");
  return words.map((word) => (/@|:\/\//.test(word) ? "0" : splitTerms(word).map(maskNumber).join(""))).join(" ");
}

const maskNumber = (term: string): string => (/\d/.test(term) ? "0" : term);

function removeBlocks(final: string, blocks: Block[], isDropped: (block: Block) => boolean): string {
  const dropped = new Set(
    blocks.filter(isDropped).flatMap(({ start, lines }) => lines.map((_, index) => start + index)),
  );
  if (dropped.size === 0) return final;
  return final
    .split("\n")
    .filter((_, index) => !dropped.has(index))
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

/** The blocks below the body of a final, each classified by who added it. */
function trailingBlocks(final: string, draft: string): Block[] {
  const [lines, draftLines] = [final.split("\n"), draft.split("\n")];
  const from = endOfBody(lines, draft);
  if (from === lines.length) return [];
  const replaced = replacedParagraphs(draftLines, lines, from).reverse();
  const draftHasGreeting =
    isGreeting(draftLines[0] as string) || draftLines.slice(0, GREETING_SEARCH_LINES).some(isSalutation);
  const isDocumentWithHeadings = !draftHasGreeting && draftLines.some(isHeading);
  const isOneLiner = draftLines.length === 1 && lines.length === 1;
  const draftHasDelimiter = draftLines.includes("--");
  let isBelowSignOff = !isDocumentWithHeadings && hasSignOff(lines.slice(0, from));
  let isInSignature = false;

  /** Returns how many leading lines are certainly the author's, and the source of the remaining lines. */
  function classifyParagraph({ start, lines: block }: Paragraph, nextBlock: string[]): [number, BlockSource] {
    const first = block[0] as string;
    const lineAbove = lines[start - 1] || lines[start - 2] || "";
    const followsLineDirectly = Boolean(lines[start - 1]);
    if (isPostscript(first)) return [0, "author"];
    if (isInSignature || (first === "--" && !draftHasDelimiter)) return [0, "client"];
    // Without a sign-off above it, a "Sent from" line could be a sentence or a title that mentions a phone.
    const isUnambiguous =
      isBelowSignOff ||
      !(followsLineDirectly || endsSentence(first) || fieldLabel(first) || isOneLiner || isDocumentWithHeadings);
    if (block.length === 1 && isSentFromLine(first) && isUnambiguous) return [0, "client"];

    const startsWithName = start > 2 && isSalutation(lineAbove) && isName(first);
    const original = popOriginalParagraph(replaced, block);
    if (original) {
      const authorLineCount = Math.max(original.length, startsWithName ? 1 : SIGN_OFF_LINES);
      const hasContactDetails = block.slice(authorLineCount).some((line) => hasContact(line) || isSentFromLine(line));
      return hasContactDetails && (startsWithName || isSignOff(block)) ? [authorLineCount, "client"] : [0, "author"];
    }
    if (startsWithName) return [1, "client"];
    if (
      isDocumentWithHeadings ||
      endsWithColon(lineAbove) ||
      (followsLineDirectly && isProse(lineAbove) && !endsSentence(lineAbove))
    )
      return [0, "author"];
    if (isBelowSignOff) return [0, sourceBelowSignOff(block)];
    const precedesContactCard =
      block.length === 1 && isSalutation(first) && isContactCard([first, ...nextBlock]) && isName(nextBlock[0] ?? "");
    if (precedesContactCard) return [0, "client"];
    // If the final shares nothing with its draft, a repeated block is a canned reply and not a footer.
    return [0, from === 0 && !isContactCard(block) ? "author" : sourceBelowBody(block, draftHasGreeting, lineAbove)];
  }

  return splitParagraphs(lines, from).flatMap((paragraph, index, all): Block[] => {
    const { start, lines: block } = paragraph;
    const [authorLineCount, source] = classifyParagraph(paragraph, all[index + 1]?.lines ?? []);
    isInSignature ||= source === "client" && authorLineCount < block.length;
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
 * The draft's paragraphs below the last draft line that the final still has. The final's blocks starting at `from` may
 * be edits of these.
 */
function replacedParagraphs(draftLines: string[], lines: string[], from: number): Paragraph[] {
  if (from === 0 && draftLines.length > 1) return [];
  const end = endOfSharedLines(draftLines, lines.join("\n"));
  const paragraphs = splitParagraphs(draftLines, end);
  const hasNewSignOff = lines[from] === "" && hasSignOff(lines.slice(0, from)) && !hasSignOff(draftLines.slice(0, end));
  return hasNewSignOff
    ? paragraphs.slice(paragraphs.findIndex((paragraph) => isSignOff(paragraph.lines)) + 1)
    : paragraphs;
}

/**
 * Pops the draft paragraph that the block may be an edit of. If the block is not prose, prose paragraphs are skipped,
 * on the assumption that the author deleted them.
 */
function popOriginalParagraph(replaced: Paragraph[], block: string[]): string[] | undefined {
  const isNextProse = (): boolean => replaced.length > 0 && isProseBlock((replaced.at(-1) as Paragraph).lines);
  if (isProseBlock(block)) return isNextProse() ? replaced.pop()?.lines : undefined;
  while (isNextProse()) replaced.pop();
  return replaced.pop()?.lines;
}

/**
 * The index after the last line that came from the draft. If the author added a sign-off further down, it is the index
 * of that sign-off instead.
 */
function endOfBody(lines: string[], draft: string): number {
  const end = Math.max(endOfSharedLines(lines, draft), lines.findLastIndex(isFence) + 1);
  if (end === lines.length || hasSignOff(lines.slice(0, end))) return end;
  for (let index = Math.max(end, GREETING_SEARCH_LINES - 1); index < lines.length && lines[index] !== "--"; index++) {
    if (isSalutation(lines[index] as string) && isName(lines[index + 1] || lines[index + 2] || "")) return index;
  }
  return end;
}

/** The index after the last line that also occurs in `other`, possibly edited. */
function endOfSharedLines(lines: string[], other: string): number {
  const end = lineOverlaps(lines, other).findLastIndex(({ isInOtherText }) => isInOtherText) + 1;
  // A last line without words, such as a horizontal rule or an emoji, has no bigrams, so it is matched exactly.
  const last = other.slice(other.lastIndexOf("\n") + 1);
  return splitTerms(last).length > 0 ? end : Math.max(end, lines.indexOf(last, end) + 1);
}
