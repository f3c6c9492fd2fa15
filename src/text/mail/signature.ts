import { termsOf } from "../tokens.ts";
import { overlapOf } from "./overlap.ts";
import {
  endsSentence,
  endsWithColon,
  hasColumns,
  hasContact,
  isBanner,
  isClientLine,
  isFence,
  isHeading,
  isListItem,
  isName,
  isPostscript,
  isProse,
  isRule,
  isSalutation,
  labelOf,
  wordsIn,
} from "./shapes.ts";

/** A closing phrase and a name. */
const LINES_OF_A_SIGN_OFF = 2;
/** An afterthought is shorter than a legal notice. */
const WORDS_OF_A_FOOTER = 25;
/** Two people can hardly write the same trailing block by chance. */
const MIN_REPEATS = 2;

/** A subject line and a blank line may stand above the greeting. */
const LINES_TO_THE_GREETING = 3;

/** A `suspect` block is the person's own text unless other finals end with it too. */
type Origin = "person" | "client" | "suspect";

interface Paragraph {
  /** The number of its first line. */
  start: number;
  lines: string[];
}

/** A paragraph below the body of a final, or the end of one. */
type Block = Paragraph & { origin: Origin };

/** The final without the signature, footer and "Sent from" line that its form gives away. */
export function withoutSignature(final: string, draft: string): string {
  const reply = without(final, trailingBlocks(final, draft), ({ origin }) => origin === "client");
  const lines = reply.split("\n");
  const isOnlySignOff = lines.length === LINES_OF_A_SIGN_OFF && isSignOff(lines) && draft.endsWith(`\n\n${reply}`);
  return isOnlySignOff ? "" : reply;
}

/**
 * Cleaned pairs without the trailing blocks that only their repetition gives away. Numbers, addresses and links may
 * vary. Repeats are counted over all authors, which finds both one person's signature and a shared footer.
 */
export function withoutRepeatedFooters<Pair extends { draft: string; final: string }>(pairs: Pair[]): Pair[] {
  const tails = pairs.map(({ draft, final }) => (final === draft ? [] : trailingBlocks(final, draft)));
  const counts = new Map<string, number>();
  for (const blocks of tails) {
    const keys = new Set(blocks.filter(({ origin }) => origin === "suspect").map(templateOf));
    for (const key of keys) counts.set(key, (counts.get(key) ?? 0) + 1);
  }
  const repeats = (block: Block): boolean =>
    block.origin === "suspect" && (counts.get(templateOf(block)) ?? 0) >= MIN_REPEATS;
  return pairs.map((pair, index) => ({ ...pair, final: without(pair.final, tails[index] as Block[], repeats) }));
}

function templateOf({ lines }: Block): string {
  const words = lines.join(" ").split(" ");
  return words.map((word) => (/@|:\/\//.test(word) ? "0" : termsOf(word).map(maskNumber).join(""))).join(" ");
}

const maskNumber = (term: string): string => (/\d/.test(term) ? "0" : term);

function without(final: string, blocks: Block[], isDropped: (block: Block) => boolean): string {
  const dropped = new Set(blocks.filter(isDropped).flatMap(({ start, lines }) => lines.map((_, at) => start + at)));
  if (dropped.size === 0) return final;
  return final
    .split("\n")
    .filter((_, at) => !dropped.has(at))
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

function trailingBlocks(final: string, draft: string): Block[] {
  const [lines, draftLines] = [final.split("\n"), draft.split("\n")];
  const from = endOfBody(lines, draft);
  if (from === lines.length) return [];
  // What the draft has below the last line that was kept. The final's next blocks may be edited versions of these.
  const replaced = paragraphsOf(draftLines, endOfShared(draftLines, final)).reverse();
  const isLetter = draftLines.slice(0, LINES_TO_THE_GREETING).some(isSalutation);
  const isDocument = !isLetter && draftLines.some(isHeading);
  const isTitle = draftLines.length === 1 && !isProse(draft);
  const hasOwnDelimiter = draftLines.includes("--");
  let isSigned = !isDocument && hasSignOff(lines.slice(0, from));
  let isInSignature = false;

  /** How many of a paragraph's lines are the person's for certain, and where the others come from. */
  function divide({ start, lines: block }: Paragraph): [number, Origin] {
    const first = block[0] as string;
    const above = lines[start - 1] || lines[start - 2] || "";
    const isJoined = Boolean(lines[start - 1]);
    if (isPostscript(first)) return [0, "person"];
    if (isInSignature || (first === "--" && !hasOwnDelimiter)) return [0, "client"];
    // Without a sign-off above it, a sentence or a title about a phone looks the same.
    const standsOut = isSigned || !(isJoined || endsSentence(first) || labelOf(first) || isTitle || isDocument);
    if (block.length === 1 && isClientLine(first) && standsOut) return [0, "client"];

    const startsWithName = start > 2 && isSalutation(above) && isName(first);
    const original = takeOriginal(replaced, block);
    if (original) {
      const kept = Math.max(original.length, startsWithName ? 1 : LINES_OF_A_SIGN_OFF);
      const hasCard = block.slice(kept).some((line) => hasContact(line) || isClientLine(line));
      return hasCard && (startsWithName || isSignOff(block)) ? [kept, "client"] : [0, "person"];
    }
    if (startsWithName) return [1, "client"];
    if (isDocument || endsWithColon(above) || (isJoined && isProse(above) && !endsSentence(above)))
      return [0, "person"];
    if (isSigned) return [0, originBelowSignOff(block)];
    // A final that shares nothing with its draft is a canned reply when it repeats.
    return [0, from === 0 && isText(block) ? "person" : originBelowBody(block, isLetter, above)];
  }

  return paragraphsOf(lines, from).flatMap((paragraph): Block[] => {
    const { start, lines: block } = paragraph;
    const [kept, origin] = divide(paragraph);
    isInSignature ||= origin === "client" && kept < block.length;
    isSigned ||= start > 0 && !isDocument && (kept > 0 || (isSignOff(block) && (isLetter || block.length > 1)));
    return kept < block.length ? [{ start: start + kept, lines: block.slice(kept), origin }] : [];
  });
}

/** The draft's next paragraph, if the block may be an edit of it. One of sentences is passed over as deleted. */
function takeOriginal(replaced: Paragraph[], block: string[]): string[] | undefined {
  const isNextText = (): boolean => replaced.length > 0 && isText((replaced.at(-1) as Paragraph).lines);
  if (isText(block)) return isNextText() ? replaced.pop()?.lines : undefined;
  while (isNextText()) replaced.pop();
  return replaced.pop()?.lines;
}

/** Below the last of the draft's lines, or at the sign-off if the person wrote more before one of their own. */
function endOfBody(lines: string[], draft: string): number {
  const end = Math.max(endOfShared(lines, draft), lines.findLastIndex(isFence) + 1);
  if (end === lines.length || hasSignOff(lines.slice(0, end))) return end;
  for (let at = Math.max(end, LINES_TO_THE_GREETING - 1); at < lines.length && lines[at] !== "--"; at++) {
    if (isSalutation(lines[at] as string) && isName(lines[at + 1] || lines[at + 2] || "")) return at;
  }
  return end;
}

function endOfShared(lines: string[], other: string): number {
  const end = overlapOf(lines, other).findLastIndex(({ isShared }) => isShared) + 1;
  // A closing line without words, such as a rule or an emoji, is known by being the other text's last.
  const last = other.slice(other.lastIndexOf("\n") + 1);
  return termsOf(last).length > 0 ? end : Math.max(end, lines.indexOf(last, end) + 1);
}

/** A signature's delimiter and a postscript start a block even without a blank line. */
function paragraphsOf(lines: string[], from: number): Paragraph[] {
  const blocks: Paragraph[] = [];
  for (let at = from; at < lines.length; at++) {
    const line = lines[at] as string;
    if (line === "") continue;
    if (at === from || lines[at - 1] === "" || line === "--" || isPostscript(line))
      blocks.push({ start: at, lines: [] });
    blocks.at(-1)?.lines.push(line);
  }
  return blocks;
}

function isText(block: string[]): boolean {
  return block.filter(isProse).length * 2 >= block.length && !isSignOff(block);
}

/** Starts with a short closing phrase above a name, or with a name alone. */
function isSignOff([first = "", second]: string[]): boolean {
  if (second === undefined) return isName(first.replace(/^[-–—~] /, "")) && !endsSentence(first);
  const isPhrase = isSalutation(first) || (wordsIn(first) <= 8 && !/^[#>|`]|[:：]/.test(first) && !isListItem(first));
  return isPhrase && !isRule(first) && isName(second);
}

/** Whether a sign-off follows the body. The greeting at the top has the same form, so a sentence must come first. */
function hasSignOff(lines: string[]): boolean {
  const body = lines.findIndex((line) => isProse(line) || endsSentence(line));
  if (body < 0) return false;
  const rest = lines.slice(body + 1).filter((line) => line !== "");
  if (rest.some((line, at) => isSalutation(line) && isName(rest[at + 1] ?? ""))) return true;
  const last = paragraphsOf(lines, body + 1).at(-1)?.lines ?? [];
  // One short line could as well be a title, but not in a letter.
  return isSignOff(last) && (last.length > 1 || isSalutation(lines[0] as string));
}

function isFooter(block: string[]): boolean {
  return wordsIn(block.join(" ")) >= WORDS_OF_A_FOOTER;
}

/** People write little below their name, and what they do write is a sentence or two. */
function originBelowSignOff(block: string[]): Origin {
  const first = block[0] as string;
  if (isRule(first) || isFooter(block)) return "client";
  const isNote = block.length === 1 && wordsIn(first) >= 4 && !isName(first) && !hasContact(first) && !isBanner(first);
  return isText(block) || isNote ? "suspect" : "client";
}

/** Without a sign-off to mark the end of the message, anything but a business card may be more of it. */
function originBelowBody(block: string[], isLetter: boolean, above: string): Origin {
  const [first = "", ...rest] = block.filter((line) => !isRule(line));
  const isRuledOff = isRule(block[0] as string) || isRule(above);
  if (first === "") return "suspect";
  if (!isText(block)) {
    const startsWithName = isName(first) || isSalutation(first) || hasColumns(first);
    if (startsWithName && (rest.some(hasContact) || hasColumns(first)) && !rest.some(isListItem)) return "client";
    const isFullName = /^\p{Lu}\p{Ll}+ \p{Lu}[\p{L}-]+$/u.test(first) && rest.length > 0;
    const isShortSignOff = block.length <= LINES_OF_A_SIGN_OFF && (isSignOff(block) || isSalutation(first));
    if (isShortSignOff && !isFullName && !hasContact(first) && !isClientLine(first)) return "person";
    if (startsWithName || (isLetter && !isListItem(first))) return "suspect";
  }
  const hasReference = isLetter && block.some((line) => /#\d|\d{5}/.test(line) && !hasContact(line));
  return isRuledOff || hasReference || isClientLine(first) || (isLetter && isFooter(block)) ? "suspect" : "person";
}
