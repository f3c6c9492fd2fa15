// Runs each optimiser on a task, with its model calls going through a meter.

import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { promptOf } from "../../src/skills/skill-file.ts";
import { serveLoopback } from "../loopback.ts";
import { itemsOf, type Json, startServer } from "../server.ts";
import { type Meter, PRICES } from "./meter.ts";
import { scoreOutput, type Task } from "./tasks.ts";

export const PYTHON = process.env.BENCH_PYTHON ?? "python3";
const GEPA_DRIVER = fileURLToPath(new URL("run_gepa.py", import.meta.url));

/** The text that an optimiser hands back, and what it took. */
export interface Optimized {
  text: string;
  usd: number;
  calls: Meter["calls"];
  seconds: number;
}

/** Uses the HTTP API. Its text is the original unless it proposes another. */
export async function runWhetstone(
  task: Task,
  seed: number,
  limits: { budget_usd: number; rounds: number },
  meter: Meter,
): Promise<Optimized & { log: Json }> {
  const models = await serveLoopback((_path, body) => meter.stream(body));
  const server = await startServer({
    OPENAI_BASE_URL: models.url,
    MODEL_WRITE: "openai/writer",
    MODEL_ANALYSE: "openai/editor",
    MODEL_PRICES: JSON.stringify(PRICES),
  });
  try {
    const path = `/v1/skills/${task.name}`;
    await server.call("PUT", path, { content: task.skill });
    const startedAt = Date.now();
    const options = { checklist: task.checklist, cases: task.cases, ...limits, seed };
    const job = await server.finish(await server.call("POST", `${path}/optimize`, options));
    const seconds = (Date.now() - startedAt) / 1000;
    const list = (route: string): Promise<Json[]> => Array.fromAsync(itemsOf(server, route));
    const log = {
      job,
      rounds: await list(`/v1/jobs/${job.id}/rounds`),
      samples: await list(`/v1/jobs/${job.id}/samples`),
      calls: await list("/v1/spend/calls"),
    };
    const text = job.result?.proposal ? promptOf(job.result.content) : task.skill;
    return { text, usd: meter.usd, calls: meter.calls, seconds, log };
  } finally {
    await server.close();
    models.close();
  }
}

/** One run, and its best candidate at each of the budgets, which must be in ascending order. */
export async function runGepa(
  task: Task,
  seed: number,
  budgets: number[],
  meter: Meter,
): Promise<{ results: Optimized[]; log: string }> {
  const checklist = task.checks.map(({ id, question }) => `${id}: ${question}`).join("\n");
  const routes: Record<string, (body: Json) => unknown> = {
    "/task": () => ({ skill: task.skill, cases: task.cases, checklist, budgets, seed }),
    "/spent": () => ({ usd: meter.usd, calls: meter.calls }),
    "/reflect": async ({ prompt }) =>
      (await meter.complete("editor", { messages: [{ role: "user", content: prompt }] })).text,
    "/sample": async ({ skill, input }) => {
      const output = await meter.write(skill, input);
      const { score, failures } = scoreOutput(task, output);
      const trace = { Inputs: input, "Generated Outputs": output, Feedback: failures.join("\n") || "All pass." };
      return { score, trace };
    },
  };
  const api = await serveLoopback(async (path, body) => Response.json(await routes[path](body)));
  try {
    const { stdout, stderr } = await promisify(execFile)(PYTHON, [GEPA_DRIVER, api.url]);
    return { results: JSON.parse(stdout), log: stderr };
  } finally {
    api.close();
  }
}
