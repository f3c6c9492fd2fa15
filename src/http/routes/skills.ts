import { z } from "zod";
import { pageQuery } from "../../db/page.ts";
import { filledTextField, labelField, textField, versionField } from "../../fields.ts";
import { undoVersion } from "../../skills/proposals/undo.ts";
import { rollBack, saveSkill } from "../../skills/publish.ts";
import { changeSettings, readSettings, settingsChanges } from "../../skills/settings.ts";
import { describeSkill } from "../../skills/skill-file.ts";
import {
  diffVersions,
  listSkills,
  listVersions,
  requireKnownSkill,
  requireLive,
  requireVersion,
  type Version,
} from "../../skills/versions.ts";
import { fileResponse, route } from "../route.ts";

/** Who made a change and why, for the history. */
export const signature = { author: labelField.nullish(), reason: textField(2048).nullish() };
const baseVersion = z.int().min(0).nullish();

export function signed<Body extends { author?: string | null }>(
  body: Body,
  caller: { name: string },
): Body & { author: string } {
  return { ...body, author: body.author ?? caller.name };
}

function present({
  skill,
  ...version
}: Version): { name: string } & Omit<Version, "skill"> & ReturnType<typeof describeSkill> {
  return { name: skill, ...version, ...describeSkill(skill, version.content) };
}

export const skillRoutes = [
  route({
    method: "GET",
    path: "/skills",
    summary: "List the skills",
    query: pageQuery,
    handle: ({ services, query }) => listSkills(services, query),
  }),
  route({
    method: "PUT",
    path: "/skills/:name",
    summary: "Store a text as the live version",
    body: z.strictObject({
      // UTF-16 without a byte order mark passes as UTF-8 with a NUL after every letter.
      content: filledTextField().refine((text) => !text.includes("\0"), "holds NUL bytes; save the file as UTF-8"),
      base_version: baseVersion,
      ...signature,
    }),
    fromFile: (content) => ({ content }),
    query: z.object({ base_version: z.coerce.number().int().min(0).optional(), ...signature }),
    handle: async ({ services, caller, params, query, body: { content, ...body } }) =>
      present(await saveSkill(services, params.name, content, signed({ ...query, ...body }, caller))),
  }),
  route({
    method: "GET",
    path: "/skills/:name",
    summary: "Get the live version",
    handle: async ({ services, params }) => present(await requireLive(services, params.name)),
  }),
  route({
    method: "GET",
    path: "/skills/:name/content",
    summary: "Get the live version as a file",
    handle: async ({ services, params }) =>
      fileResponse((await requireLive(services, params.name)).content, "text/markdown"),
  }),
  route({
    method: "GET",
    path: "/skills/:name/versions",
    summary: "List a skill's history",
    query: pageQuery,
    handle: ({ services, params, query }) => listVersions(services, params.name, query),
  }),
  route({
    method: "GET",
    path: "/skills/:name/versions/:version",
    summary: "Get one version",
    handle: async ({ services, params }) => present(await requireVersion(services, params.name, params.version)),
  }),
  route({
    method: "GET",
    path: "/skills/:name/diff",
    summary: "Compare two versions",
    query: z.object({ from: z.coerce.number().int().min(0).optional(), to: z.coerce.number().int().min(1).optional() }),
    handle: ({ services, params, query }) => diffVersions(services, params.name, query),
  }),
  route({
    method: "POST",
    path: "/skills/:name/rollback",
    summary: "Make an earlier text the live version again",
    body: z.strictObject({ version: versionField, base_version: baseVersion, ...signature }),
    handle: async ({ services, caller, params, body: { version, ...body } }) =>
      present(await rollBack(services, params.name, version, signed(body, caller))),
  }),
  route({
    method: "POST",
    path: "/skills/:name/versions/:version/undo",
    summary: "Take back what one version's proposals changed, and keep later edits",
    body: z.strictObject(signature),
    handle: async ({ services, caller, params, body }) =>
      present(await undoVersion(services, params.name, params.version, signed(body, caller))),
  }),
  route({
    method: "GET",
    path: "/skills/:name/settings",
    summary: "Get a skill's settings",
    handle: async ({ services, params }) => {
      await requireKnownSkill(services, params.name);
      return readSettings(services, params.name);
    },
  }),
  route({
    method: "PATCH",
    path: "/skills/:name/settings",
    summary: "Change some of a skill's settings",
    body: settingsChanges,
    handle: ({ services, params, body }) => changeSettings(services, params.name, body),
  }),
];
