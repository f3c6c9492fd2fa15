// A draft names its author as the app does, such as "mina", and a mail or a help desk names the sender differently.

import { splitTerms } from "../../lib/text/words.ts";

export type AuthorRelation = "same" | "different" | "unknown";

function parseAuthor(author: string): { name: string[]; domain: string | undefined } {
  const folded = author.normalize("NFKC").toLowerCase().trim();
  const [, mailbox, domain] = /([^\s<@+]+)(?:\+[^\s@]*)?@([^\s>]+)>?$/.exec(folded) ?? [];
  return { name: splitTerms(mailbox ?? folded), domain };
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
  if (shorter.length > 0 && shorter.every((term, at) => term === longer[at])) return "same";
  return a.domain || b.domain ? "unknown" : "different";
}
