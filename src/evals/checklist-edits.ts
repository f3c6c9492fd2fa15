// Edits individual checks of a stored checklist, and preserves the comments in its YAML.

import { and, eq, sql } from "drizzle-orm";
import { Problem } from "../lib/errors.ts";
import type { Db } from "../platform/db/client.ts";
import { checklists } from "../platform/db/schema/evals.ts";
import { type Checklist, type ChecklistItem, readChecklist } from "./checklist.ts";
import { checklistYaml, type FormerIds } from "./checklist-yaml.ts";

export interface ChecksEdit {
  /** The checks after the edit. If there are none, the checklist is deleted, since it cannot be empty. */
  items: ChecklistItem[];
  /** The previous ids of renamed checks, so that those checks keep their comments. */
  formerIds?: FormerIds;
}

/** Reads the checks, applies `edit`, and saves the result unless the checklist changed meanwhile (compare-and-swap). */
export async function editChecks(
  db: Db,
  skill: string,
  edit: (items: ChecklistItem[]) => Promise<ChecksEdit>,
): Promise<void> {
  const matchesSkill = eq(checklists.skill, skill);
  const [row] = await db
    .select({ json: sql<string>`${checklists.checklist}`, source: checklists.source })
    .from(checklists)
    .where(matchesSkill);
  const stored = row && (JSON.parse(row.json) as Checklist);
  const { items, formerIds } = await edit(stored?.items ?? []);

  const checklist = items.length > 0 ? readChecklist({ ...stored, items }) : undefined;
  const values = checklist && { checklist, source: checklistYaml(checklist, row?.source, formerIds) };
  const isUnchanged = and(
    matchesSkill,
    sql`${checklists.checklist} = ${row?.json ?? ""} and ${checklists.source} is ${row?.source ?? null}`,
  );
  const write = !values
    ? db.delete(checklists).where(isUnchanged)
    : row
      ? db.update(checklists).set(values).where(isUnchanged)
      : db
          .insert(checklists)
          .values({ skill, ...values })
          .onConflictDoNothing();
  if ((await write).meta.changes === 0)
    throw new Problem(
      "version_conflict",
      "Nothing was saved, because the checklist changed at the same moment. Try again.",
    );
}
