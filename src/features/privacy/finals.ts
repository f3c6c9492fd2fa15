// Erases the unmatched finals of an author or a context tag.

import { and, type SQL, sql } from "drizzle-orm";
import { compareAuthors } from "../../drafts/finals/authors.ts";
import { eraseFinalsWhere, isUnmatchedFinalOfSkill } from "../../drafts/finals/erase.ts";
import { splitTerms } from "../../lib/text/words.ts";
import { type Db, isAmong } from "../../platform/db/client.ts";
import { finals } from "../../platform/db/schema/finals.ts";
import { buildTagFilter, caseFold, matchingSpellings } from "./spellings.ts";

/**
 * A final's text is searched for a tag's value only if the value is at least this long. A shorter one, such as "7" or
 * "vip", could appear in any text by coincidence.
 */
const MIN_MENTION_LENGTH = 4;

/** Normalises a text to words with a space on each side, so that a substring search matches only whole words. */
const toPaddedWords = (text: string): string => ` ${splitTerms(caseFold(text)).join(" ")} `;

interface FinalsSelection {
  author?: string;
  context?: Record<string, string>;
  skill?: string;
}

/**
 * Selects the finals that belong to an author or a tag, and have not been matched to a draft. A final belongs to the
 * author under any alias that could match it to their drafts, such as their email address.
 */
export async function unmatchedFinalsFilter(
  db: Db,
  { author, context, skill }: FinalsSelection,
): Promise<SQL | undefined> {
  const where = isUnmatchedFinalOfSkill(skill);
  const storedAuthors = author ? await db.selectDistinct({ value: finals.author }).from(finals).where(where) : [];
  const authorAliases = storedAuthors.flatMap(({ value }) =>
    value && compareAuthors(value, author ?? null) === "same" ? value : [],
  );
  const [tag] = Object.entries(context ?? {});
  return and(
    where,
    author ? isAmong(finals.author, [...matchingSpellings(storedAuthors, author), ...authorAliases]) : undefined,
    tag && (await buildTagFilter(db, { from: sql`${finals}`, where, context: finals.context }, tag)),
  );
}

/**
 * Deletes the finals that `unmatchedFinalsFilter` selects. When erasing by tag, this also deletes any final whose text
 * mentions the tag's value, unless the final has a tag of its own with the same key.
 */
export async function eraseUnmatchedFinals(db: Db, selection: FinalsSelection): Promise<void> {
  const { author, context, skill } = selection;
  await db.delete(finals).where(await unmatchedFinalsFilter(db, selection));
  const [tag] = Object.entries(context ?? {});
  if (!tag || tag[1].length < MIN_MENTION_LENGTH) return;
  const [tagKey, paddedTagValue] = [caseFold(tag[0]), toPaddedWords(tag[1])];
  await eraseFinalsWhere(
    db,
    skill,
    (final) =>
      (!author || compareAuthors(final.author, author) === "same") &&
      !Object.keys(final.context ?? {}).some((key) => caseFold(key) === tagKey) &&
      toPaddedWords(final.human_final).includes(paddedTagValue),
  );
}
