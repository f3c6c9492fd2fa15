import { createKey, keyInput, listKeys, revokeKey } from "../../platform/auth/keys.ts";
import { pageQuery } from "../../platform/db/page.ts";
import { route } from "../route.ts";

export const keyRoutes = [
  route({
    method: "POST",
    path: "/keys",
    summary: "Make an app key, which is shown only this once",
    status: 201,
    body: keyInput,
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
