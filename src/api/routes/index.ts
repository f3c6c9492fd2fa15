import type { Route } from "../route.ts";
import { dataRoutes, keyRoutes, spendRoutes } from "./admin.ts";
import { arenaRoutes, championRoutes } from "./arena.ts";
import { draftRoutes } from "./drafts.ts";
import { evalRoutes } from "./evals.ts";
import { finalRoutes } from "./finals.ts";
import { jobRoutes } from "./jobs.ts";
import { learnRoutes, proposalRoutes, trialRoutes } from "./learn.ts";
import { optimizeRoutes, scheduleRoutes } from "./optimize.ts";
import { releaseRoutes } from "./releases.ts";
import { scoreRoutes } from "./scores.ts";
import { skillRoutes } from "./skills.ts";
import { taskRoutes } from "./tasks.ts";

const declaredRoutes = [
  ...skillRoutes,
  ...releaseRoutes,
  ...draftRoutes,
  ...finalRoutes,
  ...learnRoutes,
  ...proposalRoutes,
  ...trialRoutes,
  ...evalRoutes,
  ...scoreRoutes,
  ...optimizeRoutes,
  ...scheduleRoutes,
  ...championRoutes,
  ...arenaRoutes,
  ...taskRoutes,
  ...jobRoutes,
  ...spendRoutes,
  ...keyRoutes,
  ...dataRoutes,
];

export const routes = declaredRoutes as Route[];

/** Each route with its exact method, path and schemas. The client's types are inferred from it. */
export type DeclaredRoute = (typeof declaredRoutes)[number];
