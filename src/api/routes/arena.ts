import { z } from "zod";
import { debateOptions, startDebate } from "../../features/arena/debate.ts";
import { axesChange, axesFile, findAxes, importAxes, resolveAxes } from "../../features/arena/options.ts";
import { Problem } from "../../lib/errors.ts";
import { skillNameField } from "../../platform/config/fields.ts";
import { pageQuery } from "../../platform/db/page.ts";
import { exportLearnings, listLearnings } from "../../skills/learnings.ts";
import { fileResponse, route } from "../route.ts";
import { championRoutes } from "./champions.ts";

const bySkill = { skill: skillNameField.optional() };

export const arenaRoutes = [
  ...championRoutes,
  route({
    method: "GET",
    path: "/skills/:name/axes",
    summary: "Get what a skill's outputs are judged on",
    handle: async ({ services, params: { name } }) => {
      const axes = await findAxes(services, name);
      if (!axes) throw new Problem(404, `"${name}" has no axes yet. Set them with PUT /v1/skills/${name}/axes.`);
      return axes;
    },
  }),
  route({
    method: "PUT",
    path: "/skills/:name/axes",
    summary: "Set what a skill's outputs are judged on",
    body: axesChange,
    handle: async ({ services, params, body }) => {
      await importAxes(services, { [params.name]: body });
      return resolveAxes(services, params.name);
    },
  }),
  route({
    method: "POST",
    path: "/axes",
    summary: "Import the axes of many skills from one JSON file",
    body: axesFile,
    handle: ({ services, body }) => importAxes(services, body),
  }),
  route({
    method: "GET",
    path: "/learnings",
    summary: "List what the matches have taught",
    query: pageQuery.extend(bySkill),
    handle: ({ services, query }) => listLearnings(services, query),
  }),
  route({
    method: "GET",
    path: "/learnings/export",
    summary: "Export the learnings as JSON Lines",
    query: z.object(bySkill),
    handle: async ({ services, query }) => fileResponse(exportLearnings(services, query.skill), "application/x-ndjson"),
  }),
  route({
    method: "POST",
    path: "/debates",
    summary: "Have authors, a critic and blind judges work out the best answer to a task",
    status: 202,
    body: debateOptions,
    handle: ({ services, body }) => startDebate(services, body),
  }),
];
