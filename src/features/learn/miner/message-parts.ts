// Finds the parts of a message that surround its body: header lines, the greeting and the sign-off block.

import { SUBJECT_LINE } from "../../../lib/mail/lines.ts";
import { GREETINGS, SIGN_OFFS, UNSPACED_GREETINGS } from "../../../lib/text/salutations.ts";
import type { Span } from "./tokens.ts";

/** A greeting or a sign-off block. */
export interface Salutation {
  /** The words apart from the name, in lower case: "dear" in "Dear Ana,". Empty if there is only a name. */
  phrase: string;
  /** The same words with their original capitalisation. */
  wording: string;
  /** The recipient's name in a greeting, or the signature in a sign-off. */
  name: string;
  /** The whole greeting or sign-off block. */
  text: string;
  span: Span;
}

export interface MessageParts {
  /** The "Subject: …" lines and the like at the top. */
  headers: Span[];
  greeting?: Salutation;
  sign_off?: Salutation;
}

/** A known greeting phrase with an optional name, which follows the phrase or, in Korean and Chinese, precedes it. */
const GREETING = new RegExp(
  String.raw`^(?<name>[^\n,]{1,12}님,? |[^\n,，]{1,8}(?:先生|女士)，?)?(?<phrase>(?:${GREETINGS})(?![\p{L}'’-])|${UNSPACED_GREETINGS})` +
    String.raw`(?:,?(?: [^\s,.!:]{1,30}\.?){0,4}[,.!:，！：。]? ?(?=\n)|(?: (?:Mrs?|Ms|Dr)\.| [^\s,.!:]{1,30}){0,3}[,.!:，！：。]|[^\s,，]{0,10}[，！：]| ?(?=\n))`,
  "iu",
);
/** A known sign-off phrase, optionally followed by a name. */
const SIGN_OFF = new RegExp(`^(${SIGN_OFFS})(?:[,.!，。！]|$| )(.{0,23})$`, "iu");
/** Up to three capitalised words, or no words at all. */
const NAME_OR_NOTHING = /^[^\p{L}]*(?:\p{Lu}\p{L}*(?:[^\p{L}]+|$)){0,3}$/u;
/** A short line that ends in a comma. Even if it is not in `SIGN_OFFS`, it is a sign-off when a signature follows. */
const UNLISTED_SIGN_OFF = /^(\p{L}+(?: \p{Ll}+){0,3}),$/u;
/** A short line that ends in a comma or an exclamation mark, and so may be a greeting that is not in `GREETINGS`. */
const UNLISTED_GREETING = /^\p{L}[^\n,.!?:]{0,40}[,!](?=\n)/u;
/** A line of the form "Name: value". */
const HEADER_LINE = /[*#]{0,3} ?\p{L}{1,12}\*{0,2} ?[:：].{0,300}(?:\n+|$)/uy;
const MAX_HEADERS = 5;
const MAX_SIGNATURE_LINES = 4;
const MAX_SIGNATURE_LINE_LENGTH = 50;
// How many characters are searched: at the start of a text for a greeting, and at its end for a sign-off.
const GREETING_SEARCH_LENGTH = 200;
const UNLISTED_GREETING_SEARCH_LENGTH = 50;
const SIGN_OFF_SEARCH_LENGTH = 800;

/**
 * The parts of a draft and of its final. If only one text has a known greeting or sign-off, the other text is searched
 * more leniently: for a greeting that is not in `GREETINGS`, or for a name without a sign-off phrase.
 */
export function findMessageParts(draft: string, final: string): [draft: MessageParts, final: MessageParts] {
  const [draftParts, finalParts] = [partsOf(draft), partsOf(final)];
  const withLenientMatches = (text: string, parts: MessageParts, other: MessageParts): MessageParts => ({
    headers: parts.headers,
    greeting:
      parts.greeting ?? (other.greeting && unlistedGreetingOf(text, parts.headers.at(-1)?.[1] ?? 0, other.greeting)),
    sign_off: parts.sign_off ?? (other.sign_off && nameOnlySignOffOf(text)),
  });
  return [withLenientMatches(draft, draftParts, finalParts), withLenientMatches(final, finalParts, draftParts)];
}

function partsOf(text: string): MessageParts {
  const possibleHeaders: Span[] = [];
  HEADER_LINE.lastIndex = 0;
  for (let line = HEADER_LINE.exec(text); line && possibleHeaders.length < MAX_HEADERS; line = HEADER_LINE.exec(text)) {
    possibleHeaders.push([line.index, line.index + line[0].length]);
  }
  const greeting = greetingOf(text, 0) ?? greetingOf(text, possibleHeaders.at(-1)?.[1] ?? 0);
  // Lines like "Note: …" count as headers only if a greeting or a subject line follows them.
  const headerCount = greeting
    ? possibleHeaders.filter(([, end]) => end <= greeting.span[0]).length
    : possibleHeaders.findIndex((span) => SUBJECT_LINE.test(text.slice(...span))) + 1;
  const headers = possibleHeaders.slice(0, headerCount);
  return { headers, greeting, sign_off: signOffOf(text, greeting?.span[1] ?? headers.at(-1)?.[1] ?? 1) };
}

function toSalutation(text: string, span: Span, wording: string): Salutation {
  const fullText = text.slice(...span).trim();
  const name = fullText.replace(wording, "").replace(/^[^\p{L}\p{N}[]+|[\s,.!:，！：。]+$/gu, "");
  // The masculine and feminine forms of a German greeting count as one phrase.
  const phrase = wording.toLowerCase().replace(/^(sehr geehrte|liebe)r$/, "$1");
  return { phrase, wording, name, text: fullText, span };
}

function greetingOf(text: string, start: number): Salutation | undefined {
  const match = GREETING.exec(text.slice(start, start + GREETING_SEARCH_LENGTH));
  const wording = match?.groups?.phrase;
  return match && wording ? toSalutation(text, [start, start + match[0].length], wording) : undefined;
}

/** A greeting that is not in `GREETINGS`, recognised by the recipient's name from the other text's greeting. */
function unlistedGreetingOf(text: string, start: number, { name }: Salutation): Salutation | undefined {
  const [line = ""] = UNLISTED_GREETING.exec(text.slice(start, start + UNLISTED_GREETING_SEARCH_LENGTH)) ?? [];
  const nameOffsets = (name.match(/\p{L}{2,}/gu) ?? [])
    .map((word) => line.indexOf(word))
    .filter((offset) => offset >= 0);
  if (nameOffsets.length === 0) return undefined;
  return toSalutation(text, [start, start + line.length], line.slice(0, Math.min(...nameOffsets)).trim());
}

/** The non-blank lines near the end of a text, each with its start offset. */
function lastNonBlankLines(text: string, minOffset: number): { line: string; start: number }[] {
  const offset = Math.max(minOffset, text.length - SIGN_OFF_SEARCH_LENGTH);
  return Array.from(text.slice(offset).matchAll(/(?<=\n[ \t]*)\S.*/g), ({ 0: line, index: position }) => ({
    line: line.trimEnd(),
    start: offset + position,
  }));
}

function isSignatureLine(line: string): boolean {
  const isProse = /^\S+(?: \S+){3,}[.?!]$/.test(line) && /\s\p{Ll}+\s+\p{Ll}|\s\p{Ll}+[.?!]$|[가-힣][.?!]$/u.test(line);
  return (
    line.length <= MAX_SIGNATURE_LINE_LENGTH && !isProse && !/[。？]$|^(?:[-*+•#>] |\d+[.)] |P\.? ?S\b)/.test(line)
  );
}

/** The last sign-off phrase that is on its own line, with the signature below it. A postscript may follow. */
function signOffOf(text: string, bodyStart: number): Salutation | undefined {
  const lines = lastNonBlankLines(text, Math.max(0, bodyStart - 2));
  for (const [index, { line, start }] of [...lines.entries()].reverse()) {
    if (start < bodyStart) break;
    const linesBelow = lines.slice(index + 1);
    const signatureEnd = linesBelow.findIndex(
      (next, position) => !isSignatureLine(next.line) || (position > 0 && text[next.start - 2] === "\n"),
    );
    const signature = signatureEnd < 0 ? linesBelow : linesBelow.slice(0, signatureEnd);
    const [, knownPhrase, afterPhrase = ""] = SIGN_OFF.exec(line) ?? [];
    const hasSignature = signature.length > 0 && signature.length <= MAX_SIGNATURE_LINES;
    const wording =
      knownPhrase && NAME_OR_NOTHING.test(afterPhrase)
        ? (hasSignature || linesBelow.length === 0 || afterPhrase !== "") && knownPhrase
        : hasSignature && UNLISTED_SIGN_OFF.exec(line)?.[1];
    const last = signature.at(-1) ?? { line, start };
    if (wording) return toSalutation(text, [start, last.start + last.line.length], wording);
  }
  return undefined;
}

function nameOnlySignOffOf(text: string): Salutation | undefined {
  const last = lastNonBlankLines(text, 0).at(-1);
  const isName = last && /^[-–—~ ]*\p{Lu}\p{L}*(?: [\p{L}-]+){0,4}$/u.test(last.line) && text[last.start - 2] === "\n";
  return isName ? toSalutation(text, [last.start, text.length], "") : undefined;
}
