import { z } from "zod";
import { Problem } from "../lib/errors.ts";
import { type Caller, countCall, requireSkillAccess } from "../platform/auth/caller.ts";
import type { Services } from "../platform/config/env.ts";
import { skillNameField } from "../platform/config/fields.ts";
import { checked } from "./input.ts";
import type { Route } from "./route.ts";

/** The path parameters that are more than any text. */
export const pathParams = z.looseObject({
  name: skillNameField.optional(),
  version: z.coerce.number().int().min(1).optional(),
});

/** A call's input as it came, over HTTP or as a tool's arguments. */
export interface Sent {
  params: unknown;
  /** These two are read only once the caller is known to be allowed. */
  query(): unknown;
  body(): unknown;
}

export function mayCall(caller: Caller, route: Route): boolean {
  return caller.role === "admin" || route.forApps === true;
}

/** Checks the caller's rights and the input, and gives what the route answers. */
export async function perform(route: Route, services: Services, caller: Caller, sent: Sent): Promise<unknown> {
  if (!mayCall(caller, route)) {
    throw new Problem(403, "An app key can only fetch prompts, generate and capture. Use the admin key for this.");
  }
  if (route.method !== "GET") countCall(caller);
  const params = checked(pathParams, sent.params, "path");
  if (params.name) requireSkillAccess(caller, params.name);
  const sentQuery = sent.query();
  const query = route.query && checked(route.query, sentQuery, "query");
  const body = route.body && checked(route.body, await sent.body(), "body");
  return await route.handle({ services, caller, params, body, query });
}
