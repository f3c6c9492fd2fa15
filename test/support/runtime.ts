// Test files share a workerd runtime, because importing the Worker takes seconds. This module is evaluated once in
// each runtime, and gives every file the state that a new runtime would have.
import { applyD1Migrations, reset } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { createRequire } from "node:module";

import { clearCaches } from "../../src/platform/db/cache.ts";
import * as workerModule from "../../src/worker.ts";
import { enforceLimits } from "./limits.ts";

enforceLimits();

const initialEnv = { ...env };

export function restoreEnv() {
  for (const name of Object.keys(env)) if (!(name in initialEnv)) delete env[name];
  Object.assign(env, initialEnv);
}

/** Empties D1, the Durable Objects and what the Worker keeps in memory. Any new cache of stored data belongs here. */
export async function resetState() {
  await reset();
  await applyD1Migrations(env.DB, env.MIGRATIONS);
  clearCaches();
}

const wrappers = Object.values(createRequire(import.meta.url)("/__VITEST_POOL_WORKERS_USER_OBJECT")).map((wrapper) => ({
  wrapper,
  prototype: wrapper.prototype,
}));

/**
 * vitest-pool-workers 0.23 wraps a Durable Object class's prototype in one more Proxy for each instance, so the time
 * of a call grows with the square of the number of objects created so far. This removes those layers.
 */
export function unwrapPrototypes() {
  for (const { wrapper, prototype } of wrappers) wrapper.prototype = prototype;
}

// The pool imports the Worker again for every alarm and every call to a Durable Object, and each import asks vitest's
// main process to resolve the path. That is slow, and fails the run if an alarm fires while the runtime is closing.
const { moduleRunner } = globalThis.__vitest_mocker__;
moduleRunner.import = async (path) =>
  path.endsWith("/src/worker.ts") ? workerModule : Object.getPrototypeOf(moduleRunner).import.call(moduleRunner, path);
