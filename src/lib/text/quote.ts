import { oneLine } from "./lines.ts";

/** Whether a quote stands in a text. Only white space and the style of quotation marks may differ. */
export function containsExactQuote(text: string, quote: string): boolean {
  const wanted = unwrapped(quote);
  return /[^" ]/.test(wanted) && comparable(text).includes(wanted);
}

/** The same, but for a full stop at the quote's end, with which a model often makes a sentence of it. */
export function containsQuote(text: string, quote: string): boolean {
  if (containsExactQuote(text, quote)) return true;
  const [, words] = /^(.*[\p{L}\p{N}])[."]{1,4}$/u.exec(unwrapped(quote)) ?? [];
  // The last word or figure must end there in the text too.
  const after = words ? comparable(text).split(words).slice(1) : [];
  return after.some((rest) => !/^(?:[\p{L}\p{N}]|[.,]\d)/u.test(rest));
}

/** A model often wraps its quote in marks of its own. */
function unwrapped(quote: string): string {
  return comparable(quote)
    .replace(/^"(.*)"$/, "$1")
    .trim();
}

function comparable(text: string): string {
  return oneLine(text.normalize().replace(/['‘’‚‛“”„‟«»‹›「」『』＂]/g, '"'));
}
