import { readFileSync } from "node:fs";
import { parse } from "smol-toml";

/** The parts of wrangler.toml that local mode and the deploy script read. */
export interface WorkerConfig {
  account_id?: string;
  compatibility_date: string;
  d1_databases: [{ binding: string; database_name: string; migrations_dir: string }];
  durable_objects: { bindings: { name: string; class_name: string }[] };
}

export function readWorkerConfig(path: string): WorkerConfig {
  return parse(readFileSync(path, "utf8")) as unknown as WorkerConfig;
}
