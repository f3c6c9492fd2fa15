// The Worker's environment, and the services that are built from it.

import { drizzle } from "drizzle-orm/d1";
import type { Context } from "hono";
import type { Db } from "../db/client.ts";
import type { Settings } from "./settings.ts";

/** The bindings of wrangler.toml, and the settings from secrets or environment variables. */
export interface Env extends Settings {
  DB: D1Database;
  /** The Durable Objects that run jobs and generate drafts. */
  JOBS: DurableObjectNamespace;
  /** The `OutboxRelay` Durable Object, which sends the queued Telegram messages. */
  COURIER: DurableObjectNamespace;
  /** Local mode only. Rewrites the database files so that deleted text cannot be recovered from them. */
  COMPACTOR?: Fetcher;
  /** Local mode only. Responds with 507 while the disk is full. */
  DISK?: Fetcher;
}

export type WorkerContext = Context<{ Bindings: Env }>;

/** The dependencies that are passed to every feature. */
export interface Services {
  env: Env;
  db: Db;
}

export function servicesOf(env: Env): Services {
  return { env, db: drizzle(env.DB) };
}
