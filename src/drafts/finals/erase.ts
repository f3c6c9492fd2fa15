// When drafts are erased or a skill is deleted, this deletes the unmatched finals that may have come from those drafts.
// An unmatched final has no link to a draft, so the texts are compared.

import { and, desc, eq, gt, isNull, or, type SQL, sql } from "drizzle-orm";
import { type Db, isAmong, unindexed } from "../../platform/db/client.ts";
import { rowidOf } from "../../platform/db/page.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import { finals } from "../../platform/db/schema/finals.ts";
import { canAccessDraft } from "../ownership.ts";
import { DRAFT_SEARCH_LIMIT, draftPrefix } from "./candidates.ts";
import { createPossibleMatchPredicate, SKETCH_PREFIX_CHARS } from "./match.ts";
import { isUnmatchedFinal, toUnmatchedFinal, type UnmatchedFinal } from "./receive.ts";

const FINALS_PER_READ = 100;

/**
 * Selects a skill's unmatched finals, and those that were sent without a skill. If `skill` is undefined, selects every
 * unmatched final.
 */
export function isUnmatchedFinalOfSkill(skill: string | undefined): SQL | undefined {
  return and(
    isUnmatchedFinal,
    skill ? or(eq(unindexed(finals.skill), skill), isNull(unindexed(finals.skill))) : undefined,
  );
}

export async function eraseFinalsWhere(
  db: Db,
  skill: string | undefined,
  shouldErase: (final: UnmatchedFinal) => boolean,
): Promise<void> {
  const rowid = rowidOf(finals);
  for (let afterRowid: number | undefined = 0; afterRowid !== undefined; ) {
    const rows: { row: typeof finals.$inferSelect; rowid: number }[] = await db
      .select({ row: finals, rowid })
      .from(finals)
      .where(and(isUnmatchedFinalOfSkill(skill), gt(rowid, afterRowid)))
      .orderBy(rowid)
      .limit(FINALS_PER_READ);
    const toErase = rows.flatMap(({ row }) => toUnmatchedFinal(row) ?? []).filter(shouldErase);
    if (toErase.length > 0)
      await db.delete(finals).where(
        isAmong(
          finals.id,
          toErase.map(({ id }) => id),
        ),
      );
    afterRowid = rows[FINALS_PER_READ - 1]?.rowid;
  }
}

/**
 * Erases the unmatched finals that may belong to these drafts. Comparing context tags would not be enough, because a
 * final that came by mail has none.
 */
export async function eraseUnmatchedFinalsOfDrafts(db: Db, skill: string, ids: string[]): Promise<void> {
  const { format, author, context, owner, app } = drafts;
  // If a draft already has a final, that text is compared instead, so that an unmatched copy of it is erased too.
  // Only the first `SKETCH_PREFIX_CHARS` characters of a message are compared.
  const comparedText = draftPrefix(SKETCH_PREFIX_CHARS, sql`coalesce(${drafts.human_final}, ${drafts.ai_draft})`);
  const isOpen = sql`${drafts.finalized_at} is null`.mapWith(Boolean);
  const erasedDrafts = await db
    .select({ ai_draft: comparedText, isOpen, format, author, context, owner, app })
    .from(drafts)
    .where(isAmong(drafts.id, ids));
  // A final can belong only to a draft that its sender (`owner`) may access, so each sender needs its own predicate.
  const predicatesByOwner = new Map<string, ReturnType<typeof createPossibleMatchPredicate>>();
  await eraseFinalsWhere(db, skill, (final) => {
    const mayBelongToErasedDraft =
      predicatesByOwner.get(final.owner) ??
      createPossibleMatchPredicate(erasedDrafts.filter((draft) => canAccessDraft(final.owner, draft)));
    predicatesByOwner.set(final.owner, mayBelongToErasedDraft);
    return mayBelongToErasedDraft(final);
  });
}

/** Erases the unmatched finals that may belong to this skill's newest drafts, even finals that name no skill. */
export async function eraseFinalsOfSkill(db: Db, skill: string): Promise<void> {
  const newest = await db
    .select({ id: drafts.id })
    .from(drafts)
    .where(eq(drafts.skill, skill))
    .orderBy(desc(rowidOf(drafts)))
    .limit(DRAFT_SEARCH_LIMIT);
  await eraseUnmatchedFinalsOfDrafts(
    db,
    skill,
    newest.map(({ id }) => id),
  );
}
