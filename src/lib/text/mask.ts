// Finds and masks contact details: email addresses, links, street addresses and phone numbers. Card and account numbers
// are treated as contact details too.

import { compileAddressPatterns } from "./addresses.ts";

/** The kind and the position of one detail to mask. */
export interface ContactMatch {
  kind: "email" | "link" | "address" | "number";
  start: number;
  end: number;
}

const TOP_LEVEL_DOMAINS =
  "com|net|org|io|co|ai|app|dev|info|biz|me|ly|gl|gg|xyz|edu|gov|shop|site|online|link|example|test|kr|jp|cn|de|fr|uk|eu|us|ru|ca|au";

// Every quantifier is bounded or starts at a word boundary, which keeps matching linear.
const compileContactPatterns = (): [ContactMatch["kind"], RegExp][] => [
  [
    "link",
    /(?:\b(?:https?|s?ftp|file|wss?):\/\/|\b(?:mailto|tel|javascript):(?=\S)|\bwww\.)[^\s<>"]*[^\s<>".,;:!?)\]'”’]/giu,
  ],
  [
    "email",
    /(?<![\p{L}\p{N}._%+'-])[\p{L}\p{N}._%+'-]+(?:@| ?[[(]at[\])] ?)[\p{L}\p{N}-]{1,63}(?:(?:\.| ?[[(]dot[\])] ?)(?:[a-z\d-]{1,63}|\p{L}{2,63})){1,6}/giu,
  ],
  [
    "link",
    new RegExp(
      String.raw`(?<![\w.-])(?:[A-Za-z\d-]{1,63}\.){1,6}(?:(?:${TOP_LEVEL_DOMAINS}|COM|NET|ORG)\b|[a-z]{2,12}(?=/\w))(?:/[^\s<>"]*[\w/])?`,
      "gu",
    ),
  ],
  ...compileAddressPatterns().map((pattern): [ContactMatch["kind"], RegExp] => ["address", pattern]),
  // Part of an account or card number, as in "card ending in 1234".
  [
    "number",
    /(?<=(?:\bending(?: in| with)?|\b(?:account|acct|card)(?: number| no\.?)?|계좌(?: ?번호)?|끝자리|[*•]{2}) ?[:#]? ?)\d{4,6}(?![ .-]?\d)/gi,
  ],
  // An IBAN.
  ["number", /\b[A-Z]{2}\d{2}(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b/g],
  // Seven or more digits, such as a phone or card number.
  ["number", /(?:[+(]|(?<!\p{Nd}))\p{Nd}(?:(?:[ .\-‐‑–]|\)[ -]?| ?\(| - |\/(?=\d{5}))?\p{Nd}){6,30}/gu],
];
/** Compiled on first use, since compiling the patterns at import would add 20 ms to every cold start. */
let contactPatterns: [ContactMatch["kind"], RegExp][] | undefined;
/** Dates, year ranges and prices, which look like phone numbers but are not masked. */
const NOT_A_CONTACT =
  /^(?:(?:19|20)\d\d[-.][01]?\d[-.][0-3]?\d(?: \d\d?)?|[0-3]?\d[-.][0-3]?\d[-.](?:19|20)\d\d|(?:19|20)\d\d ?[-–] ?(?:19|20)\d\d|\d{1,5}\.\d{1,2}(?: ?[-–] ?\d{1,5}\.\d{1,2})?)$/;

/** Replaces contact, card and account details with `[email]`, `[link]`, `[address]` or `[number]`. */
export function maskContacts(text: string): string {
  return createMasker(text)(0, text.length);
}

/**
 * Returns a function that slices the text and masks the slice, including contact details that lie only partly within
 * the slice.
 */
export function createMasker(text: string): (from: number, to: number) => string {
  const contacts = findContacts(text);
  return (from, to) => {
    let masked = "";
    let position = from;
    for (const { kind, start, end } of contacts) {
      if (start >= to || position >= to) break;
      if (end <= position) continue;
      masked += `${text.slice(position, Math.max(position, start))}[${kind}]`;
      position = end;
    }
    return masked + text.slice(Math.min(position, to), to);
  };
}

/** The contact details in a text, in order. */
export function findContacts(text: string): ContactMatch[] {
  const contacts: ContactMatch[] = [];
  // Full-width characters are normalised, and each match is overwritten with quotation marks so that later patterns
  // skip it. Neither step changes any offsets.
  let unmatchedText = text
    .replace(/[！-～]/g, (fullWidth) => fullWidth.normalize("NFKC"))
    .replace(/[\u00a0\u2009\u202f\u3000]/g, " ");
  contactPatterns ??= compileContactPatterns();
  for (const [kind, pattern] of contactPatterns) {
    unmatchedText = unmatchedText.replace(pattern, (match: string, start: number) => {
      if (kind === "number" && NOT_A_CONTACT.test(match.replace(/^\(/, ""))) return match;
      contacts.push({ kind, start, end: start + match.length });
      return '"'.repeat(match.length);
    });
  }
  return contacts.sort((a, b) => a.start - b.start);
}
