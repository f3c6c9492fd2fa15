import type { Route } from "../route.ts";
import { arenaRoutes } from "./arena.ts";
import { draftRoutes } from "./drafts.ts";
import { evalRoutes } from "./evals.ts";
import { jobRoutes } from "./jobs.ts";
import { keyRoutes } from "./keys.ts";
import { learnRoutes } from "./learn.ts";
import { optimizeRoutes } from "./optimize.ts";
import { proposalRoutes } from "./proposals.ts";
import { scheduleRoutes } from "./schedule.ts";
import { skillRoutes } from "./skills.ts";
import { spendRoutes } from "./spend.ts";
import { taskRoutes } from "./tasks.ts";
import { trialRoutes } from "./trials.ts";

export const routes = [
  ...skillRoutes,
  ...draftRoutes,
  ...learnRoutes,
  ...proposalRoutes,
  ...trialRoutes,
  ...evalRoutes,
  ...optimizeRoutes,
  ...scheduleRoutes,
  ...arenaRoutes,
  ...taskRoutes,
  ...jobRoutes,
  ...spendRoutes,
  ...keyRoutes,
] as Route[];
