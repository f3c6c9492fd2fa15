import type { z } from "zod";
import type { Route } from "../route.ts";
import { keyRoutes, spendRoutes, upkeepRoutes } from "./admin.ts";
import { arenaRoutes, championRoutes } from "./arena.ts";
import { draftRoutes } from "./drafts.ts";
import { evalRoutes } from "./evals.ts";
import { jobRoutes } from "./jobs.ts";
import { learnRoutes, proposalRoutes, trialRoutes } from "./learn.ts";
import { optimizeRoutes, scheduleRoutes } from "./optimize.ts";
import { skillRoutes } from "./skills.ts";
import { taskRoutes } from "./tasks.ts";

const table = [
  ...skillRoutes,
  ...draftRoutes,
  ...learnRoutes,
  ...proposalRoutes,
  ...trialRoutes,
  ...evalRoutes,
  ...optimizeRoutes,
  ...scheduleRoutes,
  ...championRoutes,
  ...arenaRoutes,
  ...taskRoutes,
  ...jobRoutes,
  ...spendRoutes,
  ...keyRoutes,
  ...upkeepRoutes,
];

export const routes = table as Route[];

/** A query as a caller writes it: optional where the schema lets it be, and with the values that it reads. */
type SentQuery<Query extends z.ZodType, Given = z.input<Query>, Read = z.output<Query>> = Given extends undefined
  ? undefined
  : { [Name in keyof Given]: Name extends "cursor" ? string | null : Read[Name & keyof Read] };

type CallOf<One> =
  One extends Route<infer Verb, infer Path, infer Body, infer Query, infer Answer>
    ? { method: Verb; path: Path; body: z.input<Body>; query: SentQuery<Query>; answer: Answer }
    : never;

/** What each route takes and answers. `npm run api-types` turns it into the client's types and the answers' schemas. */
export type Calls = CallOf<(typeof table)[number]>;
