// The routes that set up a skill for evaluation: its checklist, cases and attached files.

import { z } from "zod";
import { agreementOptions, startAgreementMeasurement } from "../../evals/agreement.ts";
import { MAX_DRAFTED_CASES, startCaseDrafting } from "../../evals/case-drafting.ts";
import { type Case, type CaseFormat, casesInputSchema } from "../../evals/cases.ts";
import { checklistWithSourceSchema } from "../../evals/checklist.ts";
import {
  acceptCases,
  addCases,
  addDraftInputsAsCases,
  CASE_STATUSES,
  casesFromDraftsOptions,
  checklistWrite,
  findCases,
  loadEvalSuite,
  removeCase,
  removeCases,
  replaceCasesWrites,
  requireChecklist,
  unmetDependenciesOfSkill,
} from "../../evals/store.ts";
import type { Services } from "../../platform/config/env.ts";
import { shortTextField, textField } from "../../platform/config/fields.ts";
import { commit } from "../../platform/db/client.ts";
import { optionalLimitPageQuery, type Page, pageOf } from "../../platform/db/page.ts";
import { filePathField } from "../../skills/attached-file.ts";
import { attachFile, listFileSizes, removeAttachedFile, requireAttachedFile } from "../../skills/files.ts";
import { requireLiveVersion } from "../../skills/versions.ts";
import { parseRequestInput } from "../request.ts";
import { type Method, type Route, route, type SchemaName } from "../route.ts";

/** A route that responds with 404 unless the skill has a live version. */
function liveSkillRoute<
  Verb extends Method,
  Path extends `/skills/:name/${string}`,
  Body extends z.ZodType = z.ZodUndefined,
  Query extends z.ZodType = z.ZodUndefined,
  ResponseName extends SchemaName = never,
  MediaType extends string = never,
>(definition: Route<Verb, Path, Body, Query, ResponseName, MediaType>): typeof definition {
  return route({
    ...definition,
    handle: async (input) => {
      await requireLiveVersion(input.services, (input.params as unknown as { name: string }).name);
      return definition.handle(input);
    },
  });
}

const CASE_FORMAT_BY_MEDIA_TYPE = new Map<string, CaseFormat>([
  ["text/csv", "csv"],
  ["text/tab-separated-values", "csv"],
  ["application/jsonl", "jsonl"],
  ["application/x-ndjson", "jsonl"],
]);
const casesBodyFields = {
  body: casesInputSchema,
  fileBody: {
    types: ["text/plain", ...CASE_FORMAT_BY_MEDIA_TYPE.keys()],
    read: (cases: string, mediaType: string) => ({ cases, format: CASE_FORMAT_BY_MEDIA_TYPE.get(mediaType) }),
  },
};
const DEFAULT_DRAFTED_CASE_COUNT = 12;
const MAX_CASE_IDS = 1000;
const casesQuery = optionalLimitPageQuery.extend({ status: z.enum(CASE_STATUSES).default("accepted") });

async function listCasesPage(
  { db }: Services,
  skill: string,
  query: z.infer<typeof casesQuery> = { status: "accepted" },
): Promise<Page<Case>> {
  return pageOf(await findCases(db, skill, query.status), query);
}

const FILE_ROUTE_PATH = "/skills/:name/files/:path{.+}";
const parseFilePath = (params: unknown): string =>
  parseRequestInput(z.object({ path: filePathField }), params, "path").path;

export const evalSetupRoutes = [
  liveSkillRoute({
    method: "PUT",
    path: "/skills/:name/checklist",
    summary: "Store a skill's checklist, as JSON or as its YAML file",
    body: checklistWithSourceSchema,
    fileBody: { types: ["application/yaml"], read: (text) => text },
    response: "Checklist",
    handle: async ({ services: { db }, params, body }) => {
      await commit(db, [checklistWrite(db, params.name, body.checklist, body.source)]);
      return body.checklist;
    },
  }),
  liveSkillRoute({
    method: "GET",
    path: "/skills/:name/checklist",
    summary: "Get a skill's checklist",
    response: "Checklist",
    handle: ({ services, params }) => requireChecklist(services.db, params.name),
  }),
  liveSkillRoute({
    method: "DELETE",
    path: "/skills/:name/checklist",
    summary: "Remove a skill's checklist",
    handle: ({ services: { db }, params }) => commit(db, [checklistWrite(db, params.name, null)]),
  }),
  liveSkillRoute({
    method: "PUT",
    path: "/skills/:name/cases",
    summary: "Replace a skill's cases, as JSON or as a file",
    ...casesBodyFields,
    response: "CasePage",
    handle: async ({ services, params, body }) => {
      await commit(services.db, replaceCasesWrites(services.db, params.name, body));
      return listCasesPage(services, params.name);
    },
  }),
  liveSkillRoute({
    method: "POST",
    path: "/skills/:name/cases",
    summary: "Add to a skill's cases, as JSON or as a file",
    ...casesBodyFields,
    response: "CasePage",
    handle: async ({ services, params, body }) => {
      await addCases(services.db, params.name, body);
      return listCasesPage(services, params.name);
    },
  }),
  liveSkillRoute({
    method: "GET",
    path: "/skills/:name/cases",
    summary: "List a skill's accepted cases, or the cases that a model drafted and nobody has accepted yet",
    query: casesQuery,
    response: "CasePage",
    handle: ({ services, params, query }) => listCasesPage(services, params.name, query),
  }),
  liveSkillRoute({
    method: "DELETE",
    path: "/skills/:name/cases",
    summary: "Remove all of a skill's accepted cases, or all its drafted ones",
    query: z.object({ status: z.enum(CASE_STATUSES) }),
    handle: ({ services, params, query }) => removeCases(services.db, params.name, query.status),
  }),
  liveSkillRoute({
    method: "DELETE",
    path: "/skills/:name/cases/:id",
    summary: "Remove one case",
    handle: ({ services, params }) => removeCase(services.db, params.name, params.id),
  }),
  route({
    method: "POST",
    path: "/skills/:name/cases/draft",
    summary: "Have a model draft varied cases, including edge cases, for a person to accept",
    status: 202,
    body: z.strictObject({ count: z.int().min(1).max(MAX_DRAFTED_CASES).default(DEFAULT_DRAFTED_CASE_COUNT) }),
    response: "Job",
    handle: ({ services, params, body }) => startCaseDrafting(services, params.name, body.count),
  }),
  liveSkillRoute({
    method: "POST",
    path: "/skills/:name/cases/captured",
    summary: "Add the inputs of stored drafts as cases",
    body: casesFromDraftsOptions,
    response: "CasePage",
    handle: async ({ services, params, body }) => {
      await addDraftInputsAsCases(services, params.name, body);
      return listCasesPage(services, params.name);
    },
  }),
  liveSkillRoute({
    method: "POST",
    path: "/skills/:name/agreement",
    summary: "Measure how often the judge agrees with people's finals and ratings",
    status: 202,
    body: agreementOptions,
    response: "Job",
    handle: ({ services, params, body }) => startAgreementMeasurement(services, params.name, body),
  }),
  liveSkillRoute({
    method: "POST",
    path: "/skills/:name/cases/accept",
    summary: "Accept the drafted cases with the given ids, or all drafted cases",
    body: z.strictObject({ ids: z.array(shortTextField).max(MAX_CASE_IDS).optional() }),
    response: "CasePage",
    handle: async ({ services, params, body }) => {
      await acceptCases(services.db, params.name, body.ids);
      return listCasesPage(services, params.name);
    },
  }),
  liveSkillRoute({
    method: "GET",
    path: "/skills/:name/files",
    summary: "List the files attached to a skill",
    query: optionalLimitPageQuery,
    response: "AttachedFilePage",
    handle: async ({ services, params, query }) => pageOf(await listFileSizes(services.db, params.name), query),
  }),
  liveSkillRoute({
    method: "PUT",
    path: FILE_ROUTE_PATH,
    summary: "Attach a text file to a skill",
    body: z.strictObject({ content: textField() }, 'expected {"content": TEXT}, or the file itself as text/plain'),
    fileBody: { types: ["text/plain"], read: (content) => ({ content }) },
    response: "AttachedFile",
    handle: ({ services, params, body }) =>
      attachFile(services.db, params.name, { path: parseFilePath(params), ...body }),
  }),
  liveSkillRoute({
    method: "GET",
    path: FILE_ROUTE_PATH,
    summary: "Get an attached file",
    responseMediaType: "text/plain",
    handle: async ({ services, params }) =>
      (await requireAttachedFile(services.db, params.name, parseFilePath(params))).content,
  }),
  liveSkillRoute({
    method: "DELETE",
    path: FILE_ROUTE_PATH,
    summary: "Remove an attached file",
    handle: ({ services, params }) => removeAttachedFile(services.db, params.name, parseFilePath(params)),
  }),
  route({
    method: "GET",
    path: "/skills/:name/needs",
    summary: "List the files, scripts and tools that a skill refers to but would not have when it is run",
    response: "Needs",
    handle: async ({ services, params }) =>
      unmetDependenciesOfSkill(
        (await requireLiveVersion(services, params.name)).content,
        await loadEvalSuite(services.db, params.name),
      ),
  }),
];
