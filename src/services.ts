import { drizzle } from "drizzle-orm/d1";
import type { Db } from "./db/client.ts";
import type { Env } from "./env.ts";

/** What a feature needs to reach the world. */
export interface Services {
  env: Env;
  db: Db;
}

export function servicesOf(env: Env): Services {
  return { env, db: drizzle(env.DB) };
}
