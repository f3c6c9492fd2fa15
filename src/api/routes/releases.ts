// The routes for labels, which control the version that apps get, and for renaming and deleting a skill.

import { z } from "zod";
import { renameOrDeleteSkill } from "../../features/rename/move.ts";
import { Problem } from "../../lib/errors.ts";
import { shortTextField, skillNameField, versionField } from "../../platform/config/fields.ts";
import { optionalLimitPageQuery, pageOf, pageQuery } from "../../platform/db/page.ts";
import { listLabelMoves, listLabels, removeLabel, requireLabel, setLabel } from "../../skills/labels.ts";
import { findFormerName } from "../../skills/names.ts";
import { route, versionParam } from "../route.ts";
import { auditFields, withAuthor } from "./skills.ts";

/** The query parameters with which an app asks for a specific version. */
export const labelOrVersionQuery = {
  label: shortTextField.optional(),
  version: versionParam.optional(),
};

export const releaseRoutes = [
  route({
    method: "GET",
    path: "/skills/:name/labels",
    summary: "List a skill's labels, and whether each one's text differs from the live version's",
    query: optionalLimitPageQuery,
    response: "LabelPage",
    handle: async ({ services, params, query }) => pageOf(await listLabels(services, params.name), query),
  }),
  route({
    method: "GET",
    path: "/skills/:name/labels/:label",
    summary: "Get a label",
    response: "Label",
    handle: ({ services, params }) => requireLabel(services, params.name, params.label),
  }),
  route({
    method: "PUT",
    path: "/skills/:name/labels/:label",
    summary: "Point a label at a version",
    body: z.strictObject({ version: versionField, ...auditFields }),
    response: "Label",
    handle: ({ services, caller, params, body }) =>
      setLabel(services, params.name, params.label, body.version, withAuthor(body, caller)),
  }),
  route({
    method: "DELETE",
    path: "/skills/:name/labels/:label",
    summary: "Remove a label",
    query: z.object(auditFields),
    response: "Label",
    handle: ({ services, caller, params, query }) =>
      removeLabel(services, params.name, params.label, withAuthor(query, caller)),
  }),
  route({
    method: "GET",
    path: "/skills/:name/label-history",
    summary: "List who moved a skill's labels, and when",
    query: pageQuery.extend({ label: shortTextField.optional() }),
    response: "LabelMovePage",
    handle: ({ services, params, query }) => listLabelMoves(services, params.name, query),
  }),
  route({
    method: "POST",
    path: "/skills/:name/rename",
    summary: "Rename a skill, with everything that belongs to it",
    body: z.strictObject({ name: skillNameField }),
    response: "RenameOrDeleteResult",
    handle: ({ services, params, body }) => renameOrDeleteSkill(services, params.name, body.name),
  }),
  route({
    method: "DELETE",
    path: "/skills/:name",
    summary: "Permanently delete a skill, with everything that belongs to it",
    response: "RenameOrDeleteResult",
    // A new name of null deletes the skill.
    handle: ({ services, params }) => renameOrDeleteSkill(services, params.name, null),
  }),
  route({
    method: "GET",
    path: "/former-names/:name",
    summary: "Look up a skill that was renamed or deleted",
    response: "FormerName",
    handle: async ({ services, params: { name } }) => {
      const formerName = await findFormerName(services, name);
      if (!formerName) throw new Problem("not_found", `"${name}" is not the former name of a skill.`);
      return { name, renamed_to: formerName.renamed_to };
    },
  }),
];
