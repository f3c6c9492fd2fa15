// The routes that start an eval, list its scores and samples, and accept the results of an agent's runs.

import { agentResultSchema, postAgentResult } from "../../evals/agent.ts";
import { listScores, startEval } from "../../features/eval/eval.ts";
import { evalOptions } from "../../features/eval/options.ts";
import { evalSamplesQuery, listEvalSamples } from "../../features/eval/samples.ts";
import { pageQuery } from "../../platform/db/page.ts";
import { route } from "../route.ts";

export const evalRoutes = [
  route({
    method: "POST",
    path: "/skills/:name/eval",
    summary: "Score a skill on all of its cases, and compare it with another text or with no skill",
    status: 202,
    body: evalOptions,
    response: "EvalJob",
    handle: ({ services, params, body }) => startEval(services, params.name, body),
  }),
  route({
    method: "GET",
    path: "/skills/:name/scores",
    summary: "List the scores of a skill's finished evals, with the version that each one scored",
    query: pageQuery,
    response: "ScorePage",
    handle: ({ services, params, query }) => listScores(services, params.name, query),
  }),
  route({
    method: "GET",
    path: "/jobs/:id/eval-samples",
    summary: "List an eval's samples, with their outputs and each check's result",
    query: evalSamplesQuery,
    response: "EvalSamplePage",
    handle: ({ services, params, query }) => listEvalSamples(services, params.id, query),
  }),
  route({
    method: "POST",
    path: "/jobs/:id/agent-results",
    summary: "Post the result of one agent run that a job is waiting for",
    status: 202,
    body: agentResultSchema,
    response: "Job",
    handle: ({ services, params, body }) => postAgentResult(services, params.id, body),
  }),
];
