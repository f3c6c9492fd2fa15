// Access control for drafts. A draft's owner is the app that stored it. An app is identified by its key's name, so a
// new key with the same name inherits the old key's drafts.

import { type SQL, sql } from "drizzle-orm";
import { Problem } from "../lib/errors.ts";
import { type Caller, requireSkillAccess } from "../platform/auth/caller.ts";
import type { Services } from "../platform/config/env.ts";
import { drafts } from "../platform/db/schema/drafts.ts";
import { findRenames } from "../skills/names.ts";
import { type DraftRow, type DraftView, requireDraftRow } from "./read.ts";
import { INTERNAL_APP } from "./serve.ts";

/** The `owner` value for the admin key, which can access every draft. No app key can have this name. */
export const ADMIN_OWNER = "";

const APP_WRITABLE_FIELDS = ["human_final", "feedback_rating", "feedback_comment"] as const;
const REDACTED_FIELDS = {
  ...{ ai_draft: "", input: null, human_final: null, diff: null },
  ...{ feedback_comment: null, edit_summary: null, author: null, context: null },
  ...{ messages: null, variables: null, metadata: null },
};

export function ownerOf({ role, name }: Caller): string {
  return role === "admin" ? ADMIN_OWNER : name;
}

/**
 * Checks that the caller may use the skill of each item, such as a draft. Renaming a skill also updates each key's list
 * of allowed skills. So if an item names a skill by its former name, it is checked and returned with the current name.
 */
export async function requireAllowedSkills<Item extends { skill: string }>(
  services: Services,
  caller: Caller,
  items: Item[],
): Promise<Item[]> {
  const disallowedNames = items.flatMap(({ skill }) => (caller.skills && !caller.skills.includes(skill) ? skill : []));
  const renames = await findRenames(services, disallowedNames);
  return items.map((item) => {
    const skill = renames.get(item.skill) ?? item.skill;
    requireSkillAccess(caller, skill);
    return { ...item, skill };
  });
}

export function canAccessDraft(owner: string, draft: Pick<DraftRow, "owner" | "app">): boolean {
  if (owner === ADMIN_OWNER) return true;
  // `draft.owner` is null for drafts that were stored before that column was added, so `app` is used instead. If
  // Whetstone generated such a draft, `app` is `INTERNAL_APP`. The app that asked for the draft is then unknown, so any
  // app has access.
  return draft.owner === null ? [owner, INTERNAL_APP].includes(draft.app) : draft.owner === owner;
}

/** The SQL equivalent of `canAccessDraft`. It cannot use an index. */
export function accessibleTo(owner: string): SQL | undefined {
  if (owner === ADMIN_OWNER) return undefined;
  return sql`coalesce(${drafts.owner} = ${owner}, ${drafts.app} in (${owner}, ${INTERNAL_APP}))`;
}

/**
 * Checks that the caller may change the draft, and then runs `applyChange`. Every route that lets an app change a draft
 * by id must use this. If the draft's owner is unknown (see `canAccessDraft`), the app can only fill in missing fields,
 * and the response omits the draft's texts.
 */
export async function changeOwnDraft(
  services: Services,
  caller: Caller,
  id: string,
  newValues: Partial<Pick<DraftRow, (typeof APP_WRITABLE_FIELDS)[number]>>,
  applyChange: (draft: DraftRow) => Promise<DraftView>,
): Promise<DraftView> {
  const draft = await requireDraftRow(services, id);
  requireSkillAccess(caller, draft.skill);
  const owner = ownerOf(caller);
  const isOwnerUnknown = owner !== ADMIN_OWNER && draft.owner === null && draft.app === INTERNAL_APP;
  const wouldOverwrite = APP_WRITABLE_FIELDS.some(
    (field) => newValues[field] != null && draft[field] !== null && newValues[field] !== draft[field],
  );
  if (!canAccessDraft(owner, draft) || (isOwnerUnknown && wouldOverwrite)) {
    const advice =
      isOwnerUnknown || draft.owner === ADMIN_OWNER
        ? "Only the admin key can change it."
        : "Use a key with the same name as the one that stored it.";
    throw new Problem("forbidden", `The draft "${id}" belongs to another app. ${advice}`);
  }
  const view = await applyChange(draft);
  return isOwnerUnknown ? { ...view, ...REDACTED_FIELDS } : view;
}
