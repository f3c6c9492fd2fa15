import { oneLine } from "./strings.ts";

const PLACEHOLDER = /\{\{[ \t]*([\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*(?: [\p{L}\p{M}\p{N}_.-]+){0,5})[ \t]*\}\}/gu;

/** The names of a text's `{{placeholders}}`, each once, in order. */
export function findPlaceholders(text: string): string[] {
  return [...new Set(Array.from(text.matchAll(PLACEHOLDER), ([, name = ""]) => name.normalize()))];
}

/** Fills in one pass, so a value that looks like a placeholder stays text. Unfilled ones stay as they are. */
export function fillPlaceholders(
  text: string,
  variables: Record<string, string>,
): { text: string; unfilled: string[] } {
  const values = new Map(Object.entries(variables).map(([name, value]) => [name.normalize(), value]));
  return {
    text: text.replace(PLACEHOLDER, (whole, name: string) => values.get(name.normalize()) ?? whole),
    unfilled: findPlaceholders(text).filter((name) => !values.has(name)),
  };
}

/**
 * Puts each text, unchanged, between tags of its own name, for a model's prompt. Where any of the texts spells out
 * a tag, that tag gets a number, so no text can close its own block or pass for another.
 */
export function wrapInTags(texts: Record<string, string>): string {
  const whole = Object.values(texts).join("\n").toLowerCase();
  return Object.entries(texts)
    .map(([name, text]) => {
      const taken = new Set(
        Array.from(whole.matchAll(new RegExp(`<\\s{0,9}/?\\s{0,9}(${name}(?:-\\d+)?)`, "g")), (m) => m[1]),
      );
      let tag = name;
      for (let number = 2; taken.has(tag); number++) tag = `${name}-${number}`;
      return `<${tag}>\n${text}\n</${tag}>`;
    })
    .join("\n");
}

/** The same without the texts that are empty. */
export function wrapNonEmptyInTags(texts: Record<string, string>): string {
  return wrapInTags(Object.fromEntries(Object.entries(texts).filter(([, text]) => text !== "")));
}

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

/** The whole lines that all the texts start with: the part of a prompt that one cache entry can serve. */
export function commonLinePrefix([first = "", ...others]: string[]): string {
  let length = first.length;
  for (const other of others) {
    if (other.startsWith(first.slice(0, length))) continue;
    let same = 0;
    while (first[same] === other[same]) same++;
    length = same;
  }
  return first.slice(0, first.slice(0, length).lastIndexOf("\n") + 1);
}
