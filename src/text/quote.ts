/** Whether a quote really stands in a text. Only white space, the style of quotation marks and its closing stop may differ. */
export function containsQuote(text: string, quote: string): boolean {
  // A model often wraps its quote in marks of its own, and ends it as a sentence.
  const wanted = comparable(quote)
    .replace(/^"(.*)"$/, "$1")
    .replace(/(?<=[\p{L}\p{N}])[."]{1,4}$/u, "")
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
