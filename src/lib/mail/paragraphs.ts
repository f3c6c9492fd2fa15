// Classifies the paragraphs at the end of an email by the form of their lines. A block is the lines of one paragraph.
import {
  endsSentence,
  endsWithColon,
  hasContactDetails,
  hasLink,
  hasSeparatedFields,
  isDashedTitle,
  isGreetingOrClosing,
  isHorizontalRule,
  isListItem,
  isName,
  isPostscript,
  isProse,
  isQuoted,
  isSentFromLine,
  mayBeGreeting,
  weightedWordCount,
} from "./lines.ts";

/** A sign-off has two lines: a closing phrase and a name. */
export const SIGN_OFF_LINES = 2;
/** A block of at least this many words is more likely a legal notice than a note from the author. */
const MIN_FOOTER_WORDS = 25;

/**
 * Who added a block: the author or the mail client. A `possible_footer` block counts as the author's unless the same
 * block also appears in other finals.
 */
export type BlockSource = "author" | "mail_client" | "possible_footer";

export interface Paragraph {
  /** The index of its first line. */
  start: number;
  lines: string[];
}

/** Splits at blank lines. A signature delimiter ("--") or a postscript also starts a new paragraph. */
export function splitParagraphs(lines: string[], from: number): Paragraph[] {
  const paragraphs: Paragraph[] = [];
  for (let index = from; index < lines.length; index++) {
    const line = lines[index] as string;
    if (line === "") continue;
    if (index === from || lines[index - 1] === "" || line === "--" || isPostscript(line))
      paragraphs.push({ start: index, lines: [] });
    paragraphs.at(-1)?.lines.push(line);
  }
  return paragraphs;
}

export function isProseBlock(block: string[]): boolean {
  return block.filter(isProse).length * 2 >= block.length && !isSignOff(block);
}

/** Whether a block starts with a short closing phrase above a name, or consists of a name alone. */
export function isSignOff([first = "", second]: string[]): boolean {
  if (second === undefined) return isName(first.replace(/^[-–—~] /, "")) && !endsSentence(first);
  const isClosingPhrase =
    isGreetingOrClosing(first) || (weightedWordCount(first) <= 8 && !/^[#>|`]|[:：]/.test(first) && !isListItem(first));
  return isClosingPhrase && !isHorizontalRule(first) && isName(second);
}

/**
 * Whether a sign-off follows the body. A greeting has the same form as a sign-off, so only the lines after the first
 * sentence are searched.
 */
export function hasSignOff(lines: string[]): boolean {
  const bodyStart = lines.findIndex((line) => isProse(line) || endsSentence(line));
  if (bodyStart < 0) return false;
  const rest = lines.slice(bodyStart + 1).filter((line) => line !== "");
  if (rest.some((line, index) => isGreetingOrClosing(line) && isName(rest[index + 1] ?? ""))) return true;
  const last = splitParagraphs(lines, bodyStart + 1).at(-1)?.lines ?? [];
  // A single short line could also be a title, unless the text starts with a greeting.
  return isSignOff(last) && (last.length > 1 || mayBeGreeting(lines[0] as string));
}

function isAsLongAsFooter(block: string[]): boolean {
  return weightedWordCount(block.join(" ")) >= MIN_FOOTER_WORDS;
}

function hasReferenceNumber(block: string[]): boolean {
  return block.some((line) => /#\d|\d{5}/.test(line) && !hasContactDetails(line));
}

/**
 * Whether a block consists of complete sentences and shows no sign that software added it: it has no leading symbol,
 * contact details or reference number, and does not start with a name.
 */
function isAuthorProse(block: string[]): boolean {
  const text = block.join(" ");
  const isComplete = /^[\p{L}\p{N}¿¡"“„«「]/u.test(text) && endsSentence(text) && isProse(text) && !isSignOff(block);
  return isComplete && !isName(block[0] as string) && !block.some(hasContactDetails) && !hasReferenceNumber(block);
}

/** Classifies a block below the sign-off, where people rarely write more than a sentence or two. */
export function classifyBlockBelowSignOff(block: string[]): BlockSource {
  const first = block[0] as string;
  if (isHorizontalRule(first) || isAsLongAsFooter(block)) return "mail_client";
  if (isAuthorProse(block)) return "author";
  const isOneLineNote =
    block.length === 1 &&
    weightedWordCount(first) >= 4 &&
    !isName(first) &&
    !hasContactDetails(first) &&
    !isDashedTitle(first);
  return isProseBlock(block) || isOneLineNote ? "possible_footer" : "mail_client";
}

/** Whether a block is a name with contact details below or beside it. */
export function isContactBlock(block: string[]): boolean {
  const [first = "", ...rest] = block.filter((line) => !isHorizontalRule(line));
  if (rest.some(isListItem) || isProseBlock([first, ...rest])) return false;
  return hasSeparatedFields(first) || ((isName(first) || isGreetingOrClosing(first)) && rest.some(hasContactDetails));
}

/**
 * Whether a block is a sign-off such as "Thanks," and a name, as opposed to a signature with a full name and a job
 * title.
 */
function isShortSignOff(block: string[]): boolean {
  const [first = "", second = ""] = block;
  const isNameAndTitle = /^\p{Lu}\p{Ll}+ \p{Lu}[\p{L}-]+$/u.test(first) && second.includes(" ");
  const looksLikeSignature = isNameAndTitle || hasContactDetails(first) || isSentFromLine(first);
  return block.length <= SIGN_OFF_LINES && !looksLikeSignature && (isSignOff(block) || isGreetingOrClosing(first));
}

/**
 * Whether a block is a quotation, a list, or the line that introduces one. A list that starts below the block's first
 * line does not count if its items are only single words or contact details, as in a signature.
 */
function isQuoteOrList(block: string[]): boolean {
  const first = block[0] as string;
  if (isQuoted(first) || isListItem(first) || (block.length === 1 && endsWithColon(first))) return true;
  return block.some((line) => isListItem(line) && weightedWordCount(line) > 1 && !hasContactDetails(line));
}

/**
 * Classifies a block when no sign-off marks the end of the message. Any block except a name with contact details may
 * then be part of the message. If the draft has a greeting, the text is probably a letter, so a sentence fragment or a
 * reference number at its end may be a footer.
 */
export function classifyBlockWithNoSignOffAbove(
  paragraph: string[],
  draftHasGreeting: boolean,
  lineAbove: string,
): BlockSource {
  const block = paragraph.filter((line) => !isHorizontalRule(line));
  const [first, ...rest] = block;
  if (first === undefined) return "possible_footer";
  if (isContactBlock(block)) return "mail_client";
  if (isQuoteOrList(block)) return "author";
  if (isHorizontalRule(paragraph[0] as string) || isHorizontalRule(lineAbove)) return "possible_footer";
  if (isShortSignOff(block)) return "author";
  // A closing remark without a full stop, or a link for the recipient.
  const isRemark = rest.length === 0 && (hasLink(first) || !/[\d:：[]/.test(first));
  const isFragment = !isProseBlock(block) && !endsSentence(block.at(-1) as string) && !isRemark;
  const startsWithNames = rest.length > 0 && block.slice(0, 2).every(isName);
  if (startsWithNames || (draftHasGreeting && isFragment)) return "possible_footer";
  return (draftHasGreeting && hasReferenceNumber(block)) || isSentFromLine(first) || isAsLongAsFooter(block)
    ? "possible_footer"
    : "author";
}
