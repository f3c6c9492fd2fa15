// Compares author names. A draft has the app's name for its author, such as "mina", while a mail or a help desk may
// give the same person's full name or address.

import { splitTerms } from "../../lib/text/words.ts";

export type AuthorRelation = "same" | "different" | "unknown";

function parseAuthor(author: string): { name: string[]; domain: string | undefined } {
  const normalized = author.normalize("NFKC").toLowerCase().trim();
  const [, mailbox, domain] = /([^\s<@+]+)(?:\+[^\s@]*)?@([^\s>]+)>?$/.exec(normalized) ?? [];
  return { name: splitTerms(mailbox ?? normalized), domain };
}

/**
 * "mina", "Mina Park" and "mina.park@example.com" are one person. If an address and a name do not match, the result is
 * "unknown", since the name could be the same person's user id.
 */
export function compareAuthors(one: string | null, other: string | null): AuthorRelation {
  if (!one || !other) return "unknown";
  if (one === other) return "same";
  const [a, b] = [parseAuthor(one), parseAuthor(other)];
  if (a.domain && b.domain) return a.domain === b.domain && a.name.join() === b.name.join() ? "same" : "different";
  const [shorter, longer] = a.name.length <= b.name.length ? [a.name, b.name] : [b.name, a.name];
  if (shorter.length > 0 && shorter.every((term, index) => term === longer[index])) return "same";
  return a.domain || b.domain ? "unknown" : "different";
}
