// A draft belongs to the app that stored it. An app is a key's name, so a new key of that name takes over its drafts.
import { type Caller, requireSkillAccess } from "../access/caller.ts";
import { Problem } from "../problem.ts";
import type { Services } from "../services.ts";
import { type DraftRow, requireDraftRow } from "./read.ts";
import { OWN_APP } from "./serve.ts";

/** No key can have this name. The admin may use every draft. */
export const ADMIN_OWNER = "";

export function ownerOf({ role, name }: Caller): string {
  return role === "admin" ? ADMIN_OWNER : name;
}

export function mayUse(owner: string, draft: Pick<DraftRow, "owner" | "app">): boolean {
  if (owner === ADMIN_OWNER) return true;
  // The first release recorded who captured a draft, but not who had one generated.
  return draft.owner === null ? [owner, OWN_APP].includes(draft.app) : draft.owner === owner;
}

/** The one way for a route that apps may call to read a draft by its id. */
export async function requireOwnDraft(services: Services, caller: Caller, id: string): Promise<DraftRow> {
  const draft = await requireDraftRow(services, id);
  requireSkillAccess(caller, draft.skill);
  if (mayUse(ownerOf(caller), draft)) return draft;
  throw new Problem(
    403,
    `The draft "${id}" belongs to another app. Use a key with the name of the one that stored it.`,
  );
}
