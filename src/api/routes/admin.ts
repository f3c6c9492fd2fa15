// The routes for administration: spend, model tests, app keys, erasures and backups.

import { z } from "zod";
import { exportPage } from "../../features/backup/export.ts";
import { restoreInput, restoreRecords } from "../../features/backup/restore.ts";
import { erasureInput, startErasure } from "../../features/privacy/erasure.ts";
import { monthOf } from "../../lib/time.ts";
import { createKey, keyInput, listKeys, revokeKey } from "../../platform/auth/keys.ts";
import { shortTextField, skillNameField } from "../../platform/config/fields.ts";
import { optionalLimitPageQuery, pageQuery } from "../../platform/db/page.ts";
import { probeModels } from "../../platform/llm/probe.ts";
import { listModelCalls, readMonthlySpend } from "../../platform/llm/spend.ts";
import { route } from "../route.ts";

export const spendRoutes = [
  route({
    method: "GET",
    path: "/spend",
    summary: "Get this month's spend and spend caps, for jobs and for generated drafts",
    response: "Spend",
    handle: async ({ services }) => ({
      month: monthOf(),
      jobs: await readMonthlySpend(services, "jobs"),
      generate: await readMonthlySpend(services, "generate"),
    }),
  }),
  route({
    method: "GET",
    path: "/spend/calls",
    summary: "List model calls with their token counts and costs",
    query: pageQuery.extend({ job_id: shortTextField.optional(), skill: skillNameField.optional() }),
    response: "ModelCallPage",
    handle: ({ services, query }) => listModelCalls(services, query),
  }),
  route({
    method: "POST",
    path: "/model-probes",
    summary: "Make one short call to the model of each role, to test the set-up",
    response: "ModelProbes",
    handle: async ({ services }) => ({ items: await probeModels(services) }),
  }),
];

export const keyRoutes = [
  route({
    method: "POST",
    path: "/keys",
    summary: "Create an app key, whose secret is shown only once",
    status: 201,
    body: keyInput,
    response: "NewAppKey",
    handle: ({ services, body }) => createKey(services, body),
  }),
  route({
    method: "GET",
    path: "/keys",
    summary: "List the app keys",
    query: pageQuery,
    response: "AppKeyPage",
    handle: ({ services, query }) => listKeys(services, query),
  }),
  route({
    method: "DELETE",
    path: "/keys/:id",
    summary: "Revoke an app key",
    response: "AppKey",
    handle: ({ services, params }) => revokeKey(services, params.id),
  }),
];

export const erasureAndBackupRoutes = [
  route({
    method: "POST",
    path: "/erasures",
    summary: "Erase the drafts of an author or a context tag, and the data derived from those drafts",
    status: 202,
    body: erasureInput,
    response: "Job",
    handle: ({ services, body }) => startErasure(services, body),
  }),
  route({
    method: "GET",
    path: "/backup",
    summary: "Get one page of a full backup",
    query: optionalLimitPageQuery.extend({ cursor: z.string().optional() }),
    response: "BackupRecordPage",
    handle: ({ services, query }) => exportPage(services, query),
  }),
  route({
    method: "POST",
    path: "/backup",
    summary: "Restore the next records of a backup into an empty Whetstone",
    body: restoreInput,
    response: "RestoreProgress",
    handle: ({ services, body }) => restoreRecords(services, body),
  }),
];
