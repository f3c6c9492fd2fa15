// Collects all the routes that are served under /v1.

import type { Route } from "../route.ts";
import { erasureAndBackupRoutes, keyRoutes, spendRoutes } from "./admin.ts";
import { arenaRoutes, championRoutes } from "./arena.ts";
import { draftRoutes } from "./drafts.ts";
import { evalRoutes } from "./eval.ts";
import { evalSetupRoutes } from "./eval-setup.ts";
import { finalRoutes } from "./finals.ts";
import { jobRoutes } from "./jobs.ts";
import { learnRoutes, proposalRoutes, trialRoutes } from "./learn.ts";
import { optimizeRoutes, scheduleRoutes } from "./optimize.ts";
import { releaseRoutes } from "./releases.ts";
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
  ...evalSetupRoutes,
  ...evalRoutes,
  ...optimizeRoutes,
  ...scheduleRoutes,
  ...championRoutes,
  // The "arena" routes cover debates, and the axes and learnings of matches.
  ...arenaRoutes,
  ...taskRoutes,
  ...jobRoutes,
  ...spendRoutes,
  ...keyRoutes,
  ...erasureAndBackupRoutes,
];

export const routes = declaredRoutes as Route[];

/** The union of the routes' exact types (method, path and schemas), from which the client's types are inferred. */
export type DeclaredRoute = (typeof declaredRoutes)[number];
