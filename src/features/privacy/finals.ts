import { and, eq, isNotNull, isNull, or, sql } from "drizzle-orm";
import { compareAuthors } from "../../drafts/finals/authors.ts";
import { type Db, isAmong, unindexed } from "../../platform/db/client.ts";
import { finals } from "../../platform/db/schema/finals.ts";
import { hasTag, matchingSpellings } from "./spellings.ts";

/**
 * Deletes the unmatched finals of an author or a tag. The author counts in every form that could match their drafts,
 * such as their mail address, and a final that names no skill counts as belonging to any.
 */
export async function eraseUnmatchedFinals(
  db: Db,
  { author, context, skill }: { author?: string; context?: Record<string, string>; skill?: string },
): Promise<void> {
  const where = and(
    isNull(finals.draft_id),
    isNotNull(finals.human_final),
    skill ? or(eq(unindexed(finals.skill), skill), isNull(unindexed(finals.skill))) : undefined,
  );
  const stored = author ? await db.selectDistinct({ value: finals.author }).from(finals).where(where) : [];
  const otherForms = stored.flatMap(({ value }) =>
    value && compareAuthors(value, author ?? null) === "same" ? value : [],
  );
  const [tag] = Object.entries(context ?? {});
  await db
    .delete(finals)
    .where(
      and(
        where,
        author ? isAmong(finals.author, [...matchingSpellings(stored, author), ...otherForms]) : undefined,
        tag && (await hasTag(db, { from: sql`${finals}`, where, context: finals.context }, tag)),
      ),
    );
}
