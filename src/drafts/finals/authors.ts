// Decides whether two author strings refer to the same person. An app may record a draft's author as "mina", while
// the final arrives from an email or a help desk with her full name or email address.

import { splitTerms } from "../../lib/text/words.ts";

export type AuthorRelation = "same" | "different" | "unknown";

function parseAuthor(author: string): { nameWords: string[]; domain: string | undefined } {
  const normalized = author.normalize("NFKC").toLowerCase().trim();
  const [, localPart, domain] = /([^\s<@+]+)(?:\+[^\s@]*)?@([^\s>]+)>?$/.exec(normalized) ?? [];
  return { nameWords: splitTerms(localPart ?? normalized), domain };
}

/**
 * "mina", "Mina Park" and "mina.park@example.com" are one person. If only one author is an email address and the names
 * differ, the result is "unknown", since the other author could be the same person's user id.
 */
export function compareAuthors(one: string | null, other: string | null): AuthorRelation {
  if (!one || !other) return "unknown";
  if (one === other) return "same";
  const [a, b] = [parseAuthor(one), parseAuthor(other)];
  if (a.domain && b.domain)
    return a.domain === b.domain && a.nameWords.join() === b.nameWords.join() ? "same" : "different";
  const [shorter, longer] =
    a.nameWords.length <= b.nameWords.length ? [a.nameWords, b.nameWords] : [b.nameWords, a.nameWords];
  if (shorter.length > 0 && shorter.every((word, index) => word === longer[index])) return "same";
  return a.domain || b.domain ? "unknown" : "different";
}
