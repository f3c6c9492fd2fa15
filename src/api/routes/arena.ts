// The routes for champions, matches and debates. These features, in which model judges compare anonymous outputs, are
// together called the arena.

import { z } from "zod";
import {
  challengeBody,
  clearManualIntervention,
  findChampionState,
  initialisationBody,
  requireChampion,
  setChampion,
  setChampionBody,
  startChallenge,
  startInitialisation,
} from "../../features/arena/champion/requests.ts";
import { listArchivedChampions, listMatches, requireArchivedChampion } from "../../features/arena/champion/store.ts";
import { debateOptions, startDebate } from "../../features/arena/debate.ts";
import { axesFile, axesUpdate, findAxes, resolveAxes, saveAxes } from "../../features/arena/options.ts";
import { Problem } from "../../lib/errors.ts";
import type { Services } from "../../platform/config/env.ts";
import { skillNameField } from "../../platform/config/fields.ts";
import { pageQuery } from "../../platform/db/page.ts";
import { exportLearnings, listLearnings } from "../../skills/learnings.ts";
import { requireKnownSkill } from "../../skills/versions.ts";
import { route } from "../route.ts";

/**
 * Brings the matches and former champions in D1 up to date. Reading the champion is enough, because its Durable Object
 * then completes any D1 writes that a crash interrupted. Throws if the skill has no champion and is unknown.
 */
async function flushChampionHistory(services: Services, skill: string): Promise<void> {
  if (!(await findChampionState(services, skill))) await requireKnownSkill(services, skill);
}

export const championRoutes = [
  route({
    method: "POST",
    path: "/skills/:name/champion",
    summary: "Start a job that generates and compares outputs for one input, to choose a champion",
    status: 202,
    body: initialisationBody,
    response: "Job",
    handle: ({ services, params, body }) => startInitialisation(services, params.name, body),
  }),
  route({
    method: "PUT",
    path: "/skills/:name/champion",
    summary: "Set the champion manually",
    body: setChampionBody,
    response: "Champion",
    handle: ({ services, params, body }) => setChampion(services, params.name, body),
  }),
  route({
    method: "GET",
    path: "/skills/:name/champion",
    summary: "Get the champion and its status",
    response: "Champion",
    handle: ({ services, params }) => requireChampion(services, params.name),
  }),
  route({
    method: "POST",
    path: "/skills/:name/champion/release",
    summary: "Keep the champion, and clear `manual_intervention_required` so that automatic initialisations resume",
    response: "Champion",
    handle: ({ services, params }) => clearManualIntervention(services, params.name),
  }),
  route({
    method: "GET",
    path: "/skills/:name/champion/archive",
    summary: "List the former champions",
    query: pageQuery,
    response: "ArchivedChampionSummaryPage",
    handle: async ({ services, params, query }) => {
      await flushChampionHistory(services, params.name);
      return listArchivedChampions(services, params.name, query);
    },
  }),
  route({
    method: "GET",
    path: "/skills/:name/champion/archive/:id",
    summary: "Get a former champion with its texts",
    response: "ArchivedChampion",
    handle: ({ services, params }) => requireArchivedChampion(services, params.name, params.id),
  }),
  route({
    method: "POST",
    path: "/skills/:name/challenges",
    summary: "Challenge the champion with an output",
    status: 202,
    body: challengeBody,
    response: "Job",
    handle: ({ services, params, body }) => startChallenge(services, params.name, body),
  }),
  route({
    method: "GET",
    path: "/skills/:name/matches",
    summary: "List the challenges and initialisations, with their ballots",
    query: pageQuery,
    response: "MatchPage",
    handle: async ({ services, params, query }) => {
      await flushChampionHistory(services, params.name);
      return listMatches(services, params.name, query);
    },
  }),
];

const skillFilter = { skill: skillNameField.optional() };

export const arenaRoutes = [
  route({
    method: "GET",
    path: "/skills/:name/axes",
    summary: "Get the criteria (axes) on which a skill's outputs are judged",
    response: "Axes",
    handle: async ({ services, params: { name } }) => {
      const axes = await findAxes(services, name);
      if (!axes)
        throw new Problem("not_found", `"${name}" has no axes yet.`, {
          apiAdvice: `Set them with PUT /v1/skills/${name}/axes.`,
        });
      return axes;
    },
  }),
  route({
    method: "PUT",
    path: "/skills/:name/axes",
    summary: "Set the criteria (axes) on which a skill's outputs are judged",
    body: axesUpdate,
    response: "Axes",
    handle: async ({ services, params, body }) => {
      await saveAxes(services, { [params.name]: body });
      return resolveAxes(services, params.name);
    },
  }),
  route({
    method: "POST",
    path: "/axes",
    summary: "Import the axes of many skills from one JSON file",
    body: axesFile,
    response: "ImportedAxes",
    handle: ({ services, body }) => saveAxes(services, body),
  }),
  route({
    method: "GET",
    path: "/learnings",
    summary: "List the learnings from matches",
    query: pageQuery.extend(skillFilter),
    response: "LearningPage",
    handle: ({ services, query }) => listLearnings(services, query),
  }),
  route({
    method: "GET",
    path: "/learnings/export",
    summary: "Export the learnings as JSON Lines",
    query: z.object(skillFilter),
    responseMediaType: "application/x-ndjson",
    handle: async ({ services, query }) => exportLearnings(services, query.skill),
  }),
  route({
    method: "POST",
    path: "/debates",
    summary: "Start a debate, in which models write, criticise and judge answers over several rounds",
    status: 202,
    body: debateOptions,
    response: "Job",
    handle: ({ services, body }) => startDebate(services, body),
  }),
];
