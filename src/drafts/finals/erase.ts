// Deletes unmatched finals by their text, for erasure and for the deletion of a skill.

import { and, desc, eq, gt, isNotNull, isNull, or, type SQL, sql } from "drizzle-orm";
import { type Db, isAmong, unindexed } from "../../platform/db/client.ts";
import { rowidOf } from "../../platform/db/page.ts";
import { drafts } from "../../platform/db/schema/drafts.ts";
import { finals } from "../../platform/db/schema/finals.ts";
import { canAccessDraft } from "../ownership.ts";
import { OPEN_DRAFTS_SEARCHED, startOfDraft } from "./candidates.ts";
import { couldBelongTo, SHORTLIST_CHARS } from "./match.ts";
import { asUnmatched, type UnmatchedFinal } from "./receive.ts";

const FINALS_PER_READ = 100;

/** A final that names no skill counts as belonging to every skill. */
export function isUnmatchedIn(skill: string | undefined): SQL | undefined {
  return and(
    isNull(finals.draft_id),
    isNotNull(finals.human_final),
    skill ? or(eq(unindexed(finals.skill), skill), isNull(unindexed(finals.skill))) : undefined,
  );
}

export async function eraseFinalsWhere(
  db: Db,
  skill: string | undefined,
  shouldErase: (final: UnmatchedFinal) => boolean,
): Promise<void> {
  const position = rowidOf(finals);
  for (let after: number | undefined = 0; after !== undefined; ) {
    const rows: { row: typeof finals.$inferSelect; position: number }[] = await db
      .select({ row: finals, position })
      .from(finals)
      .where(and(isUnmatchedIn(skill), gt(position, after)))
      .orderBy(position)
      .limit(FINALS_PER_READ);
    const toErase = rows.flatMap(({ row }) => asUnmatched(row) ?? []).filter(shouldErase);
    if (toErase.length > 0)
      await db.delete(finals).where(
        isAmong(
          finals.id,
          toErase.map(({ id }) => id),
        ),
      );
    after = rows[FINALS_PER_READ - 1]?.position;
  }
}

/**
 * Erases the unmatched finals that may belong to these drafts. It compares their texts, because a final that came by
 * mail has no context tags.
 */
export async function eraseFinalsOfDrafts(db: Db, skill: string, ids: string[]): Promise<void> {
  const { format, author, context, owner, app } = drafts;
  const ai_draft = startOfDraft(SHORTLIST_CHARS, sql`coalesce(${drafts.human_final}, ${drafts.ai_draft})`);
  const isOpen = sql`${drafts.finalized_at} is null`.mapWith(Boolean);
  const erasedDrafts = await db
    .select({ ai_draft, isOpen, format, author, context, owner, app })
    .from(drafts)
    .where(isAmong(drafts.id, ids));
  const predicatesByOwner = new Map<string, ReturnType<typeof couldBelongTo>>();
  await eraseFinalsWhere(db, skill, (final) => {
    const belongsToErasedDraft =
      predicatesByOwner.get(final.owner) ??
      couldBelongTo(erasedDrafts.filter((draft) => canAccessDraft(final.owner, draft)));
    predicatesByOwner.set(final.owner, belongsToErasedDraft);
    return belongsToErasedDraft(final);
  });
}

/** Erases the finals that name no skill, but could belong to this skill's newest drafts. */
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
