// When drafts are erased or a skill is deleted, this deletes the unmatched finals that may have come from those drafts.
// An unmatched final has no link to a draft, so the texts are compared.

import { and, desc, eq, gt, isNull, or, type SQL, sql } from "drizzle-orm";
import { type Db, isAmong, unindexed } from "../../platform/db/client.ts";
import { rowidOf } from "../../platform/db/page.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import { finals } from "../../platform/db/schema/finals.ts";
import { canAccessDraft } from "../ownership.ts";
import { OPEN_DRAFTS_SEARCHED, startOfDraft } from "./candidates.ts";
import { couldBelongTo, SHORTLIST_CHARS } from "./match.ts";
import { asUnmatched, isUnmatchedFinal, type UnmatchedFinal } from "./receive.ts";

const FINALS_PER_READ = 100;

/** Selects a skill's unmatched finals, including those that were sent without a skill. With no `skill`, selects all. */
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
    const toErase = rows.flatMap(({ row }) => asUnmatched(row) ?? []).filter(shouldErase);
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
export async function eraseFinalsOfDrafts(db: Db, skill: string, ids: string[]): Promise<void> {
  const { format, author, context, owner, app } = drafts;
  // If a draft already has a final, that text is compared instead, so that an unmatched copy of it is erased too.
  const comparedText = startOfDraft(SHORTLIST_CHARS, sql`coalesce(${drafts.human_final}, ${drafts.ai_draft})`);
  const isOpen = sql`${drafts.finalized_at} is null`.mapWith(Boolean);
  const erasedDrafts = await db
    .select({ ai_draft: comparedText, isOpen, format, author, context, owner, app })
    .from(drafts)
    .where(isAmong(drafts.id, ids));
  // A final can only belong to a draft of the app that sent it (its `owner`), so each app needs its own predicate.
  const predicatesByOwner = new Map<string, ReturnType<typeof couldBelongTo>>();
  await eraseFinalsWhere(db, skill, (final) => {
    const belongsToErasedDraft =
      predicatesByOwner.get(final.owner) ??
      couldBelongTo(erasedDrafts.filter((draft) => canAccessDraft(final.owner, draft)));
    predicatesByOwner.set(final.owner, belongsToErasedDraft);
    return belongsToErasedDraft(final);
  });
}

/** Erases the unmatched finals that could belong to this skill's newest drafts, even those sent without a skill. */
export async function eraseFinalsOfSkill(db: Db, skill: string): Promise<void> {
  const newest = await db
    .select({ id: drafts.id })
    .from(drafts)
    .where(eq(drafts.skill, skill))
    .orderBy(desc(rowidOf(drafts)))
    .limit(OPEN_DRAFTS_SEARCHED);
  await eraseFinalsOfDrafts(
    db,
    skill,
    newest.map(({ id }) => id),
  );
}
