// Text helpers for building model prompts, and for checking that a quote in a model's reply is really in its source.

import { oneLine, unusedName } from "./strings.ts";

/**
 * Wraps each text, unescaped, in an XML-style tag named after its key. If any text contains that tag, the tag gets a
 * numeric suffix, so no text can close its own block or imitate another.
 */
export function wrapInTags(texts: Record<string, string>): string {
  const allText = Object.values(texts).join("\n").toLowerCase();
  return Object.entries(texts)
    .map(([name, text]) => {
      const usedTags = new Set(
        Array.from(allText.matchAll(new RegExp(`<\\s{0,9}/?\\s{0,9}(${name}(?:-\\d+)?)`, "g")), (match) => match[1]),
      );
      const tag = unusedName(name, usedTags);
      return `<${tag}>\n${text}\n</${tag}>`;
    })
    .join("\n");
}

/** Like `wrapInTags`, but skips empty texts. */
export function wrapNonEmptyInTags(texts: Record<string, string>): string {
  return wrapInTags(Object.fromEntries(Object.entries(texts).filter(([, text]) => text !== "")));
}

/** Whether a text contains a quote, ignoring differences in white space and in the style of quotation marks. */
export function containsExactQuote(text: string, quote: string): boolean {
  const normalizedQuote = unquote(quote);
  return /[^" ]/.test(normalizedQuote) && normalizeForMatching(text).includes(normalizedQuote);
}

/** Like `containsExactQuote`, but allows a trailing full stop, which models often add. */
export function containsQuote(text: string, quote: string): boolean {
  if (containsExactQuote(text, quote)) return true;
  const [, quoteWithoutFullStop] = /^(.*[\p{L}\p{N}])[."]{1,4}$/u.exec(unquote(quote)) ?? [];
  // The match must not end inside a word or a number of the text: the quote "costs 5." does not match "costs 5.50".
  const textsAfterMatch = quoteWithoutFullStop ? normalizeForMatching(text).split(quoteWithoutFullStop).slice(1) : [];
  return textsAfterMatch.some((rest) => !/^(?:[\p{L}\p{N}]|[.,]\d)/u.test(rest));
}

/** Removes the quotation marks that models often put around a quote. */
function unquote(quote: string): string {
  return normalizeForMatching(quote)
    .replace(/^"(.*)"$/, "$1")
    .trim();
}

function normalizeForMatching(text: string): string {
  return oneLine(text.normalize().replace(/['‘’‚‛“”„‟«»‹›「」『』＂]/g, '"'));
}

/** The whole lines with which all the prompts start: the part that a provider's prompt cache can reuse. */
export function commonLinePrefix([first = "", ...others]: string[]): string {
  let length = first.length;
  for (const other of others) {
    if (other.slice(0, length) === first.slice(0, length)) continue;
    let index = 0;
    while (first.charCodeAt(index) === other.charCodeAt(index)) index++;
    length = index;
  }
  return first.slice(0, first.slice(0, length).lastIndexOf("\n") + 1);
}
