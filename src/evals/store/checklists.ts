import { eq } from "drizzle-orm";
import { Problem } from "../../lib/errors.ts";
import type { Db, Write } from "../../platform/db/client.ts";
import { checklists } from "../../platform/db/schema/evals.ts";
import type { Checklist } from "../checklist.ts";

export async function findChecklist(db: Db, skill: string): Promise<Checklist | null> {
  const [row] = await db.select().from(checklists).where(eq(checklists.skill, skill));
  return row ? (row.checklist as Checklist) : null;
}

export async function requireChecklist(db: Db, skill: string): Promise<Checklist> {
  const checklist = await findChecklist(db, skill);
  if (!checklist)
    throw new Problem(404, `"${skill}" has no checklist. Store one with PUT /v1/skills/${skill}/checklist.`);
  return checklist;
}

/** The write that sets a skill's checklist, or with null removes it. */
export function checklistWrite(db: Db, skill: string, checklist: Checklist | null): Write {
  if (!checklist) return db.delete(checklists).where(eq(checklists.skill, skill));
  return db
    .insert(checklists)
    .values({ skill, checklist })
    .onConflictDoUpdate({ target: checklists.skill, set: { checklist } });
}
