// Helps to decide whether a final is an edit of a draft, or a different message with the same template. Messages with
// one template differ only in details, such as the name in the greeting or an order number. A person who edits a draft
// may remove a detail, but seldom swaps it for another, so a swap suggests that the final came from a different draft.

import { FUNCTION_WORDS } from "../../lib/text/phrases.ts";
import { GREETINGS, NON_NAME_WORDS, UNSPACED_GREETINGS } from "../../lib/text/salutations.ts";
import { splitTerms } from "../../lib/text/words.ts";

/** A subject line or a banner may come before the greeting. */
const LINES_SEARCHED_FOR_GREETING = 4;
/** A replacement of more tokens than this counts as a rewording, not as a swapped detail. */
const MAX_DETAIL_TOKENS = 4;
const MAX_GREETING_CHARS = 200;
const NAME_PATTERN = "[^,，、!！:：;\\n—–]{1,40}";
const GREETED_NAME_PATTERNS = [
  new RegExp(`^(?:(?:${GREETINGS})[ ,]+|(?:${UNSPACED_GREETINGS})[ ，]*)(${NAME_PATTERN})(?:[,，、!！:：;—–]|$)`, "iu"),
  // A name followed by a Korean, Japanese or Chinese honorific.
  /^(?:안녕하[가-힣]+[,. ]*)?([^,.]{1,20}?) ?(?:고객님|님|様|さん|先生|女士)/u,
  // A name alone on its line.
  /^(\p{Lu}[\p{L}'’.-]*(?: \p{Lu}[\p{L}'’.-]*){0,2}),$/u,
];
const PLACEHOLDER = /\[[^\]]*\]|\{[^}]*\}+|<[^>]*>/g;

/** The lower-case words of the name in the greeting. Empty for "Hi there", or a placeholder such as "[Name]". */
export function greetedName(text: string): string[] {
  for (const line of text.split(/\n+/, LINES_SEARCHED_FOR_GREETING)) {
    const lineStart = line.slice(0, MAX_GREETING_CHARS).trim();
    const name = GREETED_NAME_PATTERNS.map((pattern) => pattern.exec(lineStart)?.[1]).find(Boolean);
    if (!name) continue;
    const words = name.replace(PLACEHOLDER, "").match(/[\p{L}\p{M}]{2,}|\p{Lo}/gu) ?? [];
    // In a longer phrase, such as "Hello, thanks for writing", lower-case words are not names.
    const names = words.length > 2 ? words.filter((word) => !/^\p{Ll}/u.test(word)) : words;
    // "고객" is Korean for "customer".
    return names.map((word) => word.toLowerCase()).filter((word) => !NON_NAME_WORDS.has(word) && word !== "고객");
  }
  return [];
}

/** Whether both texts greet someone by name, and the final's name is in neither the draft's greeting nor its input. */
export function greetsSomeoneElse(draft: string, input: string | null, final: string): boolean {
  const name = greetedName(final);
  if (name.length === 0 || greetedName(draft).length === 0) return false;
  const knownWords = new Set([...greetedName(draft), ...splitTerms((input ?? "").toLowerCase())]);
  return !name.some((word) => knownWords.has(word));
}

export function greetsSamePerson(draft: string, final: string): boolean {
  const name = greetedName(draft);
  return greetedName(final).some((word) => name.includes(word));
}

/**
 * Whether the token looks like an order, ticket or tracking number. Years and numbers of under four digits do not
 * count, because people do correct dates and amounts when they edit.
 */
export function isIdentifier(token: string): boolean {
  return /\d{4}|\d[a-z]+\d/.test(token) && !/^(?:1[5-9]|20)\d\ds?$/.test(token);
}

/** For each token that `isWanted` accepts, returns two keys that name its neighbours: "previous _" and "_ next". */
function neighbourKeysOf(tokens: string[], isWanted: (token: string) => boolean): string[] {
  return tokens.flatMap((token, index) =>
    isWanted(token) ? [`${tokens[index - 1]} _`, `_ ${tokens[index + 1]}`] : [],
  );
}

/**
 * Whether the final replaces one of the draft's details with a new token that `isReplacement` accepts. A new token
 * replaces a removed one if the two have the same previous token or the same next token.
 */
export function swapsDetail(
  draftTokens: string[],
  finalTokens: string[],
  isDetail: (token: string) => boolean,
  isReplacement: (token: string) => boolean = () => true,
): boolean {
  const [inDraft, inFinal] = [new Set(draftTokens), new Set(finalTokens)];
  const removedDetailNeighbours = new Set(
    neighbourKeysOf(draftTokens, (token) => !inFinal.has(token) && isDetail(token)),
  );
  return neighbourKeysOf(finalTokens, (token) => !inDraft.has(token) && isReplacement(token)).some((neighbours) =>
    removedDetailNeighbours.has(neighbours),
  );
}

/**
 * Finds each short span of tokens that do not occur in `other`. Returns the content words of each span, keyed by the
 * tokens on either side of the span, as "previous _ next".
 */
function differingWordsByNeighbours(tokens: string[], other: string[]): Map<string, string[]> {
  const inOther = new Set(other);
  const wordsByNeighbours = new Map<string, string[]>();
  for (let start = 0, end = 0; end <= tokens.length; end++) {
    if (end < tokens.length && !inOther.has(tokens[end] as string)) continue;
    const words = tokens.slice(start, end).filter((token) => !FUNCTION_WORDS.has(token) && !NON_NAME_WORDS.has(token));
    if (words.length > 0 && end - start <= MAX_DETAIL_TOKENS)
      wordsByNeighbours.set(`${tokens[start - 1]} _ ${tokens[end]}`, words);
    start = end + 1;
  }
  return wordsByNeighbours;
}

/** The places where `other` replaces a few of the draft's words, as when "your kettle is" becomes "your lamp is". */
export function findSwaps(draft: string[], other: string[]): { before: string[]; after: string[] }[] {
  const replacements = differingWordsByNeighbours(other, draft);
  return [...differingWordsByNeighbours(draft, other)].flatMap(([neighbours, before]) => {
    const after = replacements.get(neighbours);
    return after ? { before, after } : [];
  });
}
