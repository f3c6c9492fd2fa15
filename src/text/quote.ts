/** Whether a quote really stands in a text. Only white space and the style of quotation marks may differ. */
export function containsQuote(text: string, quote: string): boolean {
  // A model often wraps its quote in marks of its own.
  const wanted = comparable(quote)
    .replace(/^"(.*)"$/, "$1")
    .trim();
  return /[^" ]/.test(wanted) && comparable(text).includes(wanted);
}

function comparable(text: string): string {
  return text
    .normalize()
    .replace(/['‘’‚‛“”„‟«»‹›「」『』＂]/g, '"')
    .replace(/\s+/g, " ")
    .trim();
}
