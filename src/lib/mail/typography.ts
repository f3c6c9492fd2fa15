// Undoes automatic typography in a final: curly quotes, autocorrected dashes and ellipses, and line wrapping.

import { align, lcsAlign } from "../diff/align.ts";
import { TERM, UNSPACED_SCRIPT } from "../text/words.ts";

const TOKEN = new RegExp(`(\\s*)(${TERM}|:?-{2,200}:?|\\.{3}|\\S)`, "gu");
const CURLY_QUOTE = /[‘’“”]/;
/**
 * Typed characters and their autocorrected forms. The reverse change, from an em dash to hyphens, is a real edit and is
 * not listed.
 */
const AUTOCORRECTIONS: [RegExp, RegExp][] = [
  [/--| - /, /[–—]/],
  [/\.{3}/, /…/],
];
const ASCII_EQUIVALENTS: Record<string, string> = { "‘": "'", "’": "'", "“": '"', "”": '"', "…": "..." };
/** Alternative Markdown markers that render to the same HTML. */
const INTERCHANGEABLE_MARKDOWN_MARKER = /^(?:[*_+•-]|:?-{2,}:?)$/;
/**
 * The range of plausible wrap margins, in columns. Mail is wrapped at 72 to 78 columns, or half that on a phone. The
 * range is wider than that because the margin is estimated from the longest line.
 */
const WRAP_WIDTH = { min: 30, max: 100 };

interface Token {
  /** The white space before it. */
  space: string;
  text: string;
  /** Whether that white space is a line break that word wrapping inserted. */
  followsWrapBreak: boolean;
}

/**
 * Restores the draft's quotation marks, dashes and line breaks in the final, wherever software changed them.
 * `isHtmlFormat` means that the pair was recorded as HTML, and has since been converted to Markdown-style text.
 */
export function restoreTypography(draft: string, final: string, isHtmlFormat: boolean): string {
  if (final === draft || final === "") return final;
  const hasCurlyQuotes = CURLY_QUOTE.test(draft);
  const needsAlignment =
    isHtmlFormat ||
    (hasCurlyQuotes && (/['"]/.test(final) || /['"]/.test(draft))) ||
    AUTOCORRECTIONS.some(([typed, autocorrected]) => autocorrected.test(final) && typed.test(draft)) ||
    mayHaveReflowed(draft, final);
  if (!needsAlignment && (hasCurlyQuotes || !CURLY_QUOTE.test(final))) return final;
  // In German and in Chinese text, curly quotation marks are the author's choice.
  const keepsCurlyQuotes = /[„‚]/.test(final) !== /[„‚]/.test(draft) || UNSPACED_SCRIPT.test(final);
  const straighten = (text: string): string =>
    keepsCurlyQuotes && /[“”‘]/.test(text) ? text : (ASCII_EQUIVALENTS[text] ?? text);
  if (!needsAlignment) return final.replace(/[‘’“”]/g, straighten);

  const [draftTokens, finalTokens] = [tokenize(draft), tokenize(final)];
  const matches = matchTokens(draftTokens, finalTokens, (text) =>
    /^[-–—]+$/.test(text) || (isHtmlFormat && INTERCHANGEABLE_MARKDOWN_MARKER.test(text)) ? "-" : straighten(text),
  );
  // The draft token that aligns with the final's token at `index`, if the tokens just before them also align. Only then
  // can the white space before the two be compared.
  const consecutiveMatchAt = (index: number): Token | undefined => {
    const match = matches[index] as number;
    return match > 0 && matches[index - 1] === match - 1 ? draftTokens[match] : undefined;
  };
  const finalWasWrapped = finalTokens.some(
    ({ followsWrapBreak }, index) =>
      followsWrapBreak &&
      consecutiveMatchAt(index)?.space.includes("\n") === false &&
      !/[.!?:。]/.test(finalTokens[index - 1]?.text ?? ""),
  );

  return finalTokens
    .map((token, index) => {
      const draftToken = draftTokens[matches[index] as number];
      let { space, text } = token;
      const consecutiveMatch = consecutiveMatchAt(index);
      if (consecutiveMatch && isEquivalentSpace(consecutiveMatch, token, isHtmlFormat, finalWasWrapped))
        space = consecutiveMatch.space;
      else if (finalWasWrapped && token.followsWrapBreak) space = UNSPACED_SCRIPT.test(text) ? "" : " ";
      if (draftToken && isAutomaticSubstitution(draftToken, token, isHtmlFormat)) text = draftToken.text;
      else if (!draftToken && !hasCurlyQuotes && text !== "…") text = straighten(text);
      return space + text;
    })
    .join("");
}

/** Whether the lines may have been wrapped, unwrapped or double-spaced. */
function mayHaveReflowed(draft: string, final: string): boolean {
  const [draftLines, finalLines] = [draft.split("\n"), final.split("\n")];
  if (draftLines.length === finalLines.length) return false;
  const isDoubleSpaced =
    /[^\n]\n[^\n]/.test(draft) && !/[^\n]\n[^\n]/.test(final) && finalLines.length > draftLines.length;
  const lines = finalLines.length > draftLines.length ? finalLines : draftLines;
  return (
    isDoubleSpaced ||
    wrapMargin(lines) < Infinity ||
    lines.some((line, index) => breaksMidSentence(line, lines[index + 1] ?? ""))
  );
}

function tokenize(text: string): Token[] {
  const lines = text.split("\n");
  const margin = wrapMargin(lines);
  let lineIndex = 0;
  return Array.from(text.matchAll(TOKEN), ([, space = "", token = ""]) => {
    const breaks = space.includes("\n") ? space.split("\n").length - 1 : 0;
    lineIndex += breaks;
    const [above, current] = [lines[lineIndex - 1] as string, lines[lineIndex] as string];
    const followsWrapBreak =
      breaks === 1 && (nextWordOverflows(above, current, margin) || breaksMidSentence(above, current));
    return { space, text: token, followsWrapBreak };
  });
}

/** The width at which the lines may have been wrapped, or infinity. Unbreakable lines such as URLs are ignored. */
function wrapMargin(lines: string[]): number {
  let widest = 0;
  for (const line of lines) {
    if (line.includes(" ") || UNSPACED_SCRIPT.test(line)) widest = Math.max(widest, displayWidth(line));
    if (widest > WRAP_WIDTH.max) return Infinity;
  }
  return widest < WRAP_WIDTH.min ? Infinity : widest;
}

/** Whether the next line's first word would not have fitted on this one. A list item always starts a new line. */
function nextWordOverflows(line: string, next: string, margin: number): boolean {
  return !/^\s*(?:[-*•>]|\d+[.)]) /.test(next) && displayWidth(`${line} ${next.split(" ", 1)[0]}`) > margin;
}

/** A long line that ends mid-sentence counts as wrapped, even if the margin is uneven or other lines are longer. */
function breaksMidSentence(line: string, next: string): boolean {
  const isPlausibleWrapWidth = line.length >= WRAP_WIDTH.min && line.length <= WRAP_WIDTH.max;
  return isPlausibleWrapWidth && /[\p{L}\p{N},]$/u.test(line) && /^\p{Ll}+(?:[.,!?]?(?: |$))/u.test(next);
}

/** The width in columns. CJK and other full-width characters take two. */
function displayWidth(line: string): number {
  return line.length + (line.match(/[\u2e80-\ud7af\uff00-\uff60]/g)?.length ?? 0);
}

/** For each token of the final, the index of the draft token that it aligns with, or -1. */
function matchTokens(draftTokens: Token[], finalTokens: Token[], normalize: (text: string) => string): Int32Array {
  const ids = new Map<string, number>();
  const idOf = ({ text }: Token): number => {
    const normalized = normalize(text);
    if (!ids.has(normalized)) ids.set(normalized, ids.size);
    return ids.get(normalized) as number;
  };
  return align(Int32Array.from(finalTokens, idOf), Int32Array.from(draftTokens, idOf), lcsAlign).alignment;
}

/** Whether the white space before two aligned tokens differs only by wrapping, double spacing or HTML rendering. */
function isEquivalentSpace(
  draftToken: Token,
  finalToken: Token,
  isHtmlFormat: boolean,
  finalWasWrapped: boolean,
): boolean {
  const [hadBreak, hasBreak] = [draftToken.space.includes("\n"), finalToken.space.includes("\n")];
  if (hadBreak && hasBreak)
    return isHtmlFormat || finalToken.space.startsWith("\n\n") || finalToken.space === draftToken.space;
  if (hasBreak) return finalWasWrapped && finalToken.followsWrapBreak;
  // Markdown renders a single line break as a space.
  if (hadBreak) return draftToken.followsWrapBreak || (isHtmlFormat && !draftToken.space.includes("\n\n"));
  const isInTable = isHtmlFormat && /^(?:\||:?-{2,}:?)$/.test(finalToken.text);
  return isInTable || (isHtmlFormat && draftToken.space !== "" && finalToken.space !== "");
}

/** Whether the difference between two aligned tokens is an automatic substitution. */
function isAutomaticSubstitution(draftToken: Token, finalToken: Token, isHtmlFormat: boolean): boolean {
  if (/[–—]/.test(draftToken.text)) return false;
  // No autocorrect feature turns the hyphen of "9-5" into a dash.
  if (/[–—]/.test(finalToken.text))
    return (
      /^-{2,}$/.test(draftToken.text) ||
      (draftToken.text === "-" && draftToken.space === " " && finalToken.space === " ")
    );
  // Other aligned tokens can differ only in the form of a quotation mark, an ellipsis or a Markdown marker, or in the
  // number of hyphens. A change in the number of hyphens is a real edit, unless the text was converted from HTML.
  return isHtmlFormat || !finalToken.text.startsWith("-");
}
