// The routes for finals that are sent without a draft's id, and for the mail addresses that receive such finals.

import { z } from "zod";
import { addressInput, createAddress, listAddresses, revokeAddress } from "../../drafts/finals/addresses.ts";
import { finalWithoutIdInput } from "../../drafts/finals/input.ts";
import { receiveFinal } from "../../drafts/finals/receive.ts";
import { deleteUnmatchedFinal, listUnmatchedFinals, pairFinal } from "../../drafts/finals/unmatched.ts";
import { draftIdField } from "../../drafts/input.ts";
import { ownerOf } from "../../drafts/ownership.ts";
import { type Caller, requireSkillAccess } from "../../platform/auth/caller.ts";
import type { Services } from "../../platform/config/env.ts";
import { pageQuery } from "../../platform/db/page.ts";
import { findRenames } from "../../skills/names.ts";
import { isKnownSkill } from "../../skills/versions.ts";
import { route } from "../route.ts";

/**
 * Maps a renamed skill's former name, which an app's webhook may still send, to the current name. The name is left as
 * it is if another skill now has it. Throws if the caller may not use the resulting skill.
 */
async function requireCurrentSkillName(services: Services, caller: Caller, name: string): Promise<string> {
  const newName = (await findRenames(services, [name])).get(name);
  // A rename also updates each key's list of allowed skills, so a former name in that list belongs to a newer skill.
  const isNameReused = newName && (caller.skills?.includes(name) ?? (await isKnownSkill(services, name)));
  const skill = newName && !isNameReused ? newName : name;
  requireSkillAccess(caller, skill);
  return skill;
}

export const finalRoutes = [
  route({
    method: "POST",
    path: "/finals",
    summary: "Store a final without a draft's id, by finding the open draft that it was edited from",
    allowsAppKeys: true,
    body: finalWithoutIdInput,
    response: "FinalReceipt",
    handle: async ({ services, caller, body }) => {
      const skill = body.skill && (await requireCurrentSkillName(services, caller, body.skill));
      return receiveFinal(services, { ...body, skill }, { owner: ownerOf(caller), allowed_skills: caller.skills });
    },
  }),
  route({
    method: "GET",
    path: "/finals",
    summary: "List the finals that matched no draft",
    query: pageQuery,
    response: "UnmatchedFinalPage",
    handle: ({ services, query }) => listUnmatchedFinals(services, query),
  }),
  route({
    method: "POST",
    path: "/finals/:id/pair",
    summary: "Pair an unmatched final with an open draft",
    body: z.strictObject({ draft_id: draftIdField }),
    response: "FinalReceipt",
    handle: ({ services, params, body }) => pairFinal(services, params.id, body.draft_id),
  }),
  route({
    method: "DELETE",
    path: "/finals/:id",
    summary: "Delete an unmatched final",
    handle: ({ services, params }) => deleteUnmatchedFinal(services, params.id),
  }),
  route({
    method: "POST",
    path: "/mail-addresses",
    summary: "Create a secret mail address that receives copies of sent mail as finals. It is shown only once",
    status: 201,
    body: addressInput,
    response: "NewMailAddress",
    handle: ({ services, body }) => createAddress(services, body),
  }),
  route({
    method: "GET",
    path: "/mail-addresses",
    summary: "List the mail addresses",
    query: pageQuery,
    response: "MailAddressPage",
    handle: ({ services, query }) => listAddresses(services, query),
  }),
  route({
    method: "DELETE",
    path: "/mail-addresses/:id",
    summary: "Revoke a mail address",
    response: "MailAddress",
    handle: ({ services, params }) => revokeAddress(services, params.id),
  }),
];
