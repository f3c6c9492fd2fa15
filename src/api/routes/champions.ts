import {
  challenge,
  findTitle,
  initialisation,
  releaseChampion,
  requireChampion,
  seatChampion,
  seating,
  startChallenge,
  startInitialisation,
} from "../../features/arena/champion/requests.ts";
import { listArchive, listMatches, requireArchived } from "../../features/arena/champion/store.ts";
import type { Services } from "../../platform/config/env.ts";
import { pageQuery } from "../../platform/db/page.ts";
import { requireKnownSkill } from "../../skills/versions.ts";
import { route } from "../route.ts";

/** Reading the title has the object hand D1 whatever a kill kept from it. */
async function catchUp(services: Services, skill: string): Promise<void> {
  if (!(await findTitle(services, skill))) await requireKnownSkill(services, skill);
}

export const championRoutes = [
  route({
    method: "POST",
    path: "/skills/:name/champion",
    summary: "Find a champion for one input",
    status: 202,
    body: initialisation,
    handle: ({ services, params, body }) => startInitialisation(services, params.name, body),
  }),
  route({
    method: "PUT",
    path: "/skills/:name/champion",
    summary: "Seat a champion by hand",
    body: seating,
    handle: ({ services, params, body }) => seatChampion(services, params.name, body),
  }),
  route({
    method: "GET",
    path: "/skills/:name/champion",
    summary: "Get the champion and its status",
    handle: ({ services, params }) => requireChampion(services, params.name),
  }),
  route({
    method: "POST",
    path: "/skills/:name/champion/release",
    summary: "Keep the champion, and allow automatic initialisations again",
    handle: ({ services, params }) => releaseChampion(services, params.name),
  }),
  route({
    method: "GET",
    path: "/skills/:name/champion/archive",
    summary: "List the former champions",
    query: pageQuery,
    handle: async ({ services, params, query }) => {
      await catchUp(services, params.name);
      return listArchive(services, params.name, query);
    },
  }),
  route({
    method: "GET",
    path: "/skills/:name/champion/archive/:id",
    summary: "Get a former champion with its texts",
    handle: ({ services, params }) => requireArchived(services, params.name, params.id),
  }),
  route({
    method: "POST",
    path: "/skills/:name/challenges",
    summary: "Have an output meet the champion",
    status: 202,
    body: challenge,
    handle: ({ services, params, body }) => startChallenge(services, params.name, body),
  }),
  route({
    method: "GET",
    path: "/skills/:name/matches",
    summary: "List the challenges and initialisations, with their ballots",
    query: pageQuery,
    handle: async ({ services, params, query }) => {
      await catchUp(services, params.name);
      return listMatches(services, params.name, query);
    },
  }),
];
