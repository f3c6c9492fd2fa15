import { z } from "zod";
import { labelField, reasonField, skillTextField, versionField } from "../../platform/config/fields.ts";
import { optionalPageQuery, pageOf, pageQuery } from "../../platform/db/page.ts";
import { findLiveLayers, layerName, splitLayerName } from "../../skills/layers.ts";
import { undoVersion } from "../../skills/proposals/decide.ts";
import { rollBack, saveSkill } from "../../skills/publish.ts";
import { changeSettings, readSettings, settingsChanges } from "../../skills/settings.ts";
import { describeSkill } from "../../skills/skill-file.ts";
import {
  diffVersions,
  listSkills,
  listVersions,
  requireKnownSkill,
  requireLiveVersion,
  requireVersion,
  type Version,
  versionRange,
} from "../../skills/versions.ts";
import { fileResponse, route } from "../route.ts";

/** Who made a change and why, for the history. */
export const signature = { author: labelField.nullish(), reason: reasonField.nullish() };
const baseVersion = z.int().min(0).nullish();

export function signed<Body extends { author?: string | null }>(
  body: Body,
  caller: { name: string },
): Body & { author: string } {
  return { ...body, author: body.author ?? caller.name };
}

/** `?layer=AUTHOR` turns a call on a skill's versions into one on that author's own layer. */
export const layerQuery = z.object({ layer: labelField.optional() });

export type SkillView = Omit<Version, "skill"> & {
  name: string;
  layer: string | null;
  description: string | null;
  warnings: string[];
};

function present({ skill: name, ...version }: Version): SkillView {
  const { skill, layer } = splitLayerName(name);
  return {
    name: skill,
    layer,
    ...version,
    ...(layer ? { description: null, warnings: [] } : describeSkill(skill, version.content)),
  };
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
      content: skillTextField,
      base_version: baseVersion,
      ...signature,
    }),
    files: { types: ["text/markdown"], read: (content) => ({ content }) },
    query: layerQuery.extend({ base_version: z.coerce.number().int().min(0).optional(), ...signature }),
    handle: async ({ services, caller, params, query, body: { content, ...body } }) =>
      present(
        await saveSkill(services, layerName(params.name, query.layer), content, signed({ ...query, ...body }, caller)),
      ),
  }),
  route({
    method: "GET",
    path: "/skills/:name",
    summary: "Get the live version",
    query: layerQuery,
    handle: async ({ services, params, query }) =>
      present(await requireLiveVersion(services, layerName(params.name, query.layer))),
  }),
  route({
    method: "GET",
    path: "/skills/:name/content",
    summary: "Get the live version as a file",
    query: layerQuery,
    handle: async ({ services, params, query }) =>
      fileResponse((await requireLiveVersion(services, layerName(params.name, query.layer))).content, "text/markdown"),
  }),
  route({
    method: "GET",
    path: "/skills/:name/versions",
    summary: "List a skill's history",
    query: pageQuery.extend(layerQuery.shape),
    handle: ({ services, params, query }) => listVersions(services, layerName(params.name, query.layer), query),
  }),
  route({
    method: "GET",
    path: "/skills/:name/versions/:version",
    summary: "Get one version",
    query: layerQuery,
    handle: async ({ services, params, query }) =>
      present(await requireVersion(services, layerName(params.name, query.layer), params.version)),
  }),
  route({
    method: "GET",
    path: "/skills/:name/diff",
    summary: "Compare two versions",
    query: layerQuery.extend(versionRange.shape),
    handle: ({ services, params, query }) => diffVersions(services, layerName(params.name, query.layer), query),
  }),
  route({
    method: "POST",
    path: "/skills/:name/rollback",
    summary: "Make an earlier text the live version again",
    body: z.strictObject({ version: versionField, base_version: baseVersion, ...signature }),
    query: layerQuery,
    handle: async ({ services, caller, params, query, body: { version, ...body } }) =>
      present(await rollBack(services, layerName(params.name, query.layer), version, signed(body, caller))),
  }),
  route({
    method: "POST",
    path: "/skills/:name/versions/:version/undo",
    summary: "Take back what one version's proposals changed, and keep later edits",
    body: z.strictObject(signature),
    query: layerQuery,
    handle: async ({ services, caller, params, query, body }) =>
      present(await undoVersion(services, layerName(params.name, query.layer), params.version, signed(body, caller))),
  }),
  route({
    method: "GET",
    path: "/skills/:name/layers",
    summary: "List the authors who have a layer of their own",
    query: optionalPageQuery,
    handle: async ({ services, params, query }) => {
      await requireKnownSkill(services, params.name);
      const layers = (await findLiveLayers(services, params.name)).filter(({ layer }) => layer);
      return pageOf(layers, query);
    },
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
