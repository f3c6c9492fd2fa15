import { z } from "zod";
import { createKey, listKeys, revokeKey } from "../../access/keys.ts";
import { pageQuery } from "../../db/page.ts";
import { labelField, skillNameField } from "../../fields.ts";
import { route } from "../route.ts";

export const keyRoutes = [
  route({
    method: "POST",
    path: "/keys",
    summary: "Make an app key, which is shown only this once",
    status: 201,
    body: z.strictObject({
      name: labelField,
      skills: z.array(skillNameField).min(1).max(200).nullish(),
      calls_a_minute: z.int().min(1).max(10_000_000).nullish(),
    }),
    handle: ({ services, body }) => createKey(services, body),
  }),
  route({
    method: "GET",
    path: "/keys",
    summary: "List the app keys",
    query: pageQuery,
    handle: ({ services, query }) => listKeys(services, query),
  }),
  route({
    method: "DELETE",
    path: "/keys/:id",
    summary: "Revoke an app key",
    handle: ({ services, params }) => revokeKey(services, params.id),
  }),
];
