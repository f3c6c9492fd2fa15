import { drizzle } from "drizzle-orm/d1";
import type { Context } from "hono";
import type { Db } from "../db/client.ts";
import type { Settings } from "./settings.ts";

/** The bindings of wrangler.toml, and the owner's settings. */
export interface Env extends Settings {
  DB: D1Database;
  JOBS: DurableObjectNamespace;
  COURIER: DurableObjectNamespace;
  /** Only in local mode. It rewrites the data folder's files without what was deleted from them. */
  COMPACTOR?: Fetcher;
  /** Only in local mode. It answers 507 while the disk is full. */
  DISK?: Fetcher;
}

export type WorkerContext = Context<{ Bindings: Env }>;

/** What a feature needs to reach the world. */
export interface Services {
  env: Env;
  db: Db;
}

export function servicesOf(env: Env): Services {
  return { env, db: drizzle(env.DB) };
}
