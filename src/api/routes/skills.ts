// The routes for a skill's text, versions, layers and settings.

import { z } from "zod";
import { reasonField, shortTextField, skillTextField, versionField } from "../../platform/config/fields.ts";
import { optionalLimitPageQuery, pageOf, pageQuery } from "../../platform/db/page.ts";
import { findLiveLayers, layerName, splitLayerName } from "../../skills/layers.ts";
import { undoVersion } from "../../skills/proposals/undo.ts";
import { rollBack, saveSkill } from "../../skills/publish.ts";
import { changeSettings, readSettings, settingsChangesSchema } from "../../skills/settings.ts";
import { inspectSkillFile } from "../../skills/skill-file.ts";
import {
  diffVersions,
  listSkills,
  listVersions,
  requireKnownSkill,
  requireLiveVersion,
  requireVersion,
  type Version,
  versionRangeSchema,
} from "../../skills/versions.ts";
import { type ResponseBody, route } from "../route.ts";

/** Who made a change and why, for the skill's history. */
export const auditFields = { author: shortTextField.nullish(), reason: reasonField.nullish() };
/** For optimistic locking: the change is refused unless this version is still live. 0 means a new skill. */
const baseVersionField = z.int().min(0).nullish();

/** Fills in a missing `author` with the name of the caller's key. */
export function withAuthor<Body extends { author?: string | null }>(
  body: Body,
  caller: { name: string },
): Body & { author: string } {
  return { ...body, author: body.author ?? caller.name };
}

/** With `?layer=AUTHOR`, a request applies to that author's layer instead of the skill itself. */
const layerQuery = z.object({ layer: shortTextField.optional() });

export function toSkillResponse({ skill: skillOrLayerName, ...version }: Version): ResponseBody<"Skill"> {
  const { skill, layer } = splitLayerName(skillOrLayerName);
  return {
    name: skill,
    layer,
    ...version,
    ...(layer ? { description: null, warnings: [] } : inspectSkillFile(skill, version.content)),
  };
}

export const skillRoutes = [
  route({
    method: "GET",
    path: "/skills",
    summary: "List the skills",
    query: pageQuery,
    response: "SkillSummaryPage",
    handle: ({ services, query }) => listSkills(services, query),
  }),
  route({
    method: "PUT",
    path: "/skills/:name",
    summary: "Store a text as the skill's new live version",
    body: z.strictObject({
      content: skillTextField,
      base_version: baseVersionField,
      ...auditFields,
    }),
    fileBody: { types: ["text/markdown"], read: (content) => ({ content }) },
    query: layerQuery.extend({ base_version: z.coerce.number().int().min(0).optional(), ...auditFields }),
    response: "Skill",
    handle: async ({ services, caller, params, query, body: { content, ...body } }) =>
      toSkillResponse(
        await saveSkill(
          services,
          layerName(params.name, query.layer),
          content,
          withAuthor({ ...query, ...body }, caller),
        ),
      ),
  }),
  route({
    method: "GET",
    path: "/skills/:name",
    summary: "Get the live version",
    query: layerQuery,
    response: "Skill",
    handle: async ({ services, params, query }) =>
      toSkillResponse(await requireLiveVersion(services, layerName(params.name, query.layer))),
  }),
  route({
    method: "GET",
    path: "/skills/:name/content",
    summary: "Get the live version as a file",
    query: layerQuery,
    responseMediaType: "text/markdown",
    handle: async ({ services, params, query }) =>
      (await requireLiveVersion(services, layerName(params.name, query.layer))).content,
  }),
  route({
    method: "GET",
    path: "/skills/:name/versions",
    summary: "List a skill's history",
    query: pageQuery.extend(layerQuery.shape),
    response: "VersionPage",
    handle: ({ services, params, query }) => listVersions(services, layerName(params.name, query.layer), query),
  }),
  route({
    method: "GET",
    path: "/skills/:name/versions/:version",
    summary: "Get one version",
    query: layerQuery,
    response: "Skill",
    handle: async ({ services, params, query }) =>
      toSkillResponse(await requireVersion(services, layerName(params.name, query.layer), params.version)),
  }),
  route({
    method: "GET",
    path: "/skills/:name/diff",
    summary: "Compare two versions",
    query: layerQuery.extend(versionRangeSchema.shape),
    response: "VersionDiff",
    handle: ({ services, params, query }) => diffVersions(services, layerName(params.name, query.layer), query),
  }),
  route({
    method: "POST",
    path: "/skills/:name/rollback",
    summary: "Make an earlier text the live version again",
    body: z.strictObject({ version: versionField, base_version: baseVersionField, ...auditFields }),
    query: layerQuery,
    response: "Skill",
    handle: async ({ services, caller, params, query, body: { version, ...body } }) =>
      toSkillResponse(await rollBack(services, layerName(params.name, query.layer), version, withAuthor(body, caller))),
  }),
  route({
    method: "POST",
    path: "/skills/:name/versions/:version/undo",
    summary: "Undo the proposals that were applied in one version, keeping later edits",
    body: z.strictObject(auditFields),
    query: layerQuery,
    response: "Skill",
    handle: async ({ services, caller, params, query, body }) => {
      const name = layerName(params.name, query.layer);
      return toSkillResponse((await undoVersion(services, name, params.version, withAuthor(body, caller))).live);
    },
  }),
  route({
    method: "GET",
    path: "/skills/:name/layers",
    summary: "List the authors who have a layer of their own",
    query: optionalLimitPageQuery,
    response: "LayerPage",
    handle: async ({ services, params, query }) => {
      await requireKnownSkill(services, params.name);
      // The filter omits the team's skill, whose `layer` is null.
      const layers = (await findLiveLayers(services, params.name)).filter(({ layer }) => layer);
      return pageOf(layers, query);
    },
  }),
  route({
    method: "GET",
    path: "/skills/:name/settings",
    summary: "Get a skill's settings",
    response: "SkillSettings",
    handle: async ({ services, params }) => {
      await requireKnownSkill(services, params.name);
      return readSettings(services, params.name);
    },
  }),
  route({
    method: "PATCH",
    path: "/skills/:name/settings",
    summary: "Change some of a skill's settings",
    body: settingsChangesSchema,
    response: "SkillSettings",
    handle: ({ services, params, body }) => changeSettings(services, params.name, body),
  }),
];
