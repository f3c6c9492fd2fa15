import { z } from "zod";
import { exportPage } from "../../features/backup/export.ts";
import { restoreInput, restoreRecords } from "../../features/backup/restore.ts";
import { erasureInput, startErasure } from "../../features/privacy/erase.ts";
import { shortListQuery } from "../../platform/db/page.ts";
import { route } from "../route.ts";

export const upkeepRoutes = [
  route({
    method: "POST",
    path: "/erasures",
    summary: "Erase the drafts of an author or a context tag, and what was derived from them",
    status: 202,
    body: erasureInput,
    handle: ({ services, body }) => startErasure(services, body),
  }),
  route({
    method: "GET",
    path: "/backup",
    summary: "Get a page of a backup of everything",
    query: shortListQuery.extend({ cursor: z.string().optional() }),
    handle: ({ services, query }) => exportPage(services, query),
  }),
  route({
    method: "POST",
    path: "/backup",
    summary: "Restore the next records of a backup into an empty Whetstone",
    body: restoreInput,
    handle: ({ services, body }) => restoreRecords(services, body),
  }),
];
