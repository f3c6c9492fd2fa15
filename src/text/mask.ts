export interface Contact {
  kind: "email" | "link" | "address" | "number";
  start: number;
  end: number;
}

const STREET =
  "Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Ln|Drive|Dr|Court|Ct|Way|Place|Pl|Square|Sq|Terrace|Parkway|Pkwy|Highway|Hwy|Crescent|Close|Circle|Loop|Plaza|Row|Gardens";
const UNIT = String.raw`(?:,? (?:Apt|Apartment|Suite|Ste|Unit|Floor|Flat|Room)\.? ?#?\w{1,6}|,? #\w{1,6})?`;
const TOWN = String.raw`(?:,? (?:\p{Lu}[\p{L}.]{1,20},? ){1,4}(?:\d{5}(?:-\d{4})?|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2})\b)?`;
const DOMAINS =
  "com|net|org|io|co|ai|app|dev|info|biz|me|ly|gl|gg|xyz|edu|gov|shop|site|online|link|example|test|kr|jp|cn|de|fr|uk|eu|us|ru|ca|au";

// Every repeat is bounded or starts only at a word's edge, which keeps the time linear.
const CONTACTS: [Contact["kind"], RegExp][] = [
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
      String.raw`(?<![\w.-])(?:[A-Za-z\d-]{1,63}\.){1,6}(?:(?:${DOMAINS}|COM|NET|ORG)\b|[a-z]{2,12}(?=/\w))(?:/[^\s<>"]*[\w/])?`,
      "gu",
    ),
  ],
  [
    "address",
    new RegExp(
      String.raw`\b\d{1,6}[A-Za-z]?,? (?:(?:\p{Lu}[\p{L}'.]{0,20}|\d{1,3}(?:st|nd|rd|th)) ){1,4}(?:${STREET}|${STREET.toUpperCase()})\b(?:\.(?=,| (?:Apt|Suite|Ste|Unit|#)))?${UNIT}${TOWN}`,
      "gu",
    ),
  ],
  [
    "address",
    /\b\d{1,6}[a-z]? (?!(?:minutes?|hours?|days?|miles?|km|of|on|in|to|the|a)\b)(?:[a-z]{2,20} ){1,2}(?:street|avenue|road|boulevard|blvd|ave)\b|\bP\.? ?O\.? Box \d{1,6}/gi,
  ],
  ["address", /(?<!\p{L})\p{Lu}[\p{L}-]{1,30}(?:[ -]?[Ss]tra(?:ße|sse)|str\.|weg|platz|gasse|allee) \d{1,4}[a-z]?\b/gu],
  [
    "address",
    /(?<![가-힣])(?:(?:[가-힣]{1,8}[시도군구읍면] ){1,4}[가-힣\d]{1,12}(?:로|길|동|리) ?|[가-힣]{1,10}(?:(?<![그제맘음])대로|[가-힣]로 ?\d{1,4}번?길|길) ?|(?<=주소[는가:]? )[가-힣]{2,10}로 ?)\d{1,5}(?:-\d{1,4})?(?:번?길 ?\d{1,4})?(?:번지)?(?![\d일개명원시분초%년월주회])(?:,? ?\d{1,4}[동층호]){0,3}|(?<!\d)\d{1,4}동 ?\d{1,4}호/gu,
  ],
  [
    "number",
    /(?<=(?:\bending(?: in| with)?|\b(?:account|acct|card)(?: number| no\.?)?|계좌(?: ?번호)?|끝자리|[*•]{2}) ?[:#]? ?)\d{4,6}(?![ .-]?\d)/gi,
  ],
  ["number", /\b[A-Z]{2}\d{2}(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?\b/g],
  ["number", /(?:[+(]|(?<!\p{Nd}))\p{Nd}(?:(?:[ .\-‐‑–]|\)[ -]?| ?\(| - |\/(?=\d{5}))?\p{Nd}){6,30}/gu],
];
/** Dates, spans of years and prices. */
const NOT_A_CONTACT =
  /^(?:(?:19|20)\d\d[-.][01]?\d[-.][0-3]?\d(?: \d\d?)?|[0-3]?\d[-.][0-3]?\d[-.](?:19|20)\d\d|(?:19|20)\d\d ?[-–] ?(?:19|20)\d\d|\d{1,5}\.\d{1,2}(?: ?[-–] ?\d{1,5}\.\d{1,2})?)$/;

/** Puts `[email]`, `[link]`, `[address]` or `[number]` where a text has contact, card or account details. */
export function maskContacts(text: string): string {
  return maskerOf(text)(0, text.length);
}

/** Gives masked slices of a text. A slice that cuts through a phone number still shows none of it. */
export function maskerOf(text: string): (from: number, to: number) => string {
  const contacts = findContacts(text);
  return (from, to) => {
    let masked = "";
    let at = from;
    for (const { kind, start, end } of contacts) {
      if (start >= to || at >= to) break;
      if (end <= at) continue;
      masked += `${text.slice(at, Math.max(at, start))}[${kind}]`;
      at = end;
    }
    return masked + text.slice(Math.min(at, to), to);
  };
}

/** The contact details in a text, in order. */
export function findContacts(text: string): Contact[] {
  const contacts: Contact[] = [];
  // Full-width digits and signs are read as plain ones, and each find is blanked. Neither moves an offset.
  let rest = text.replace(/[！-～]/g, (wide) => wide.normalize("NFKC")).replace(/[\u00a0\u2009\u202f]/g, " ");
  for (const [kind, pattern] of CONTACTS) {
    rest = rest.replace(pattern, (found: string, start: number) => {
      if (kind === "number" && NOT_A_CONTACT.test(found.replace(/^\(/, ""))) return found;
      contacts.push({ kind, start, end: start + found.length });
      return '"'.repeat(found.length);
    });
  }
  return contacts.sort((a, b) => a.start - b.start);
}
