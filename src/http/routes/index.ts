import type { Route } from "../route.ts";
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

export const routes = [
  ...skillRoutes,
  ...draftRoutes,
  ...learnRoutes,
  ...proposalRoutes,
  ...evalRoutes,
  ...optimizeRoutes,
  ...scheduleRoutes,
  ...jobRoutes,
  ...spendRoutes,
  ...keyRoutes,
] as Route[];
