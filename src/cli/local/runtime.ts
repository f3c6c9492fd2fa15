// Runs the Worker on this machine, on workerd through Miniflare.

import { type ChildProcess, spawn } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { readFileSync } from "node:fs";
import { parse } from "smol-toml";
import type { Settings } from "../../platform/config/settings.ts";
import { compactIfDue, compactNow } from "./compact.ts";
import { isDiskFull } from "./data-folder.ts";
import { type Database, migrate } from "./migrate.ts";
import { packageFile } from "./paths.ts";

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

interface RuntimeOptions {
  port: number;
  folder: string;
  settings: Settings;
  /** Runs on the migrated database, before any request or alarm. */
  beforeStart(db: Database): Promise<unknown>;
}

export interface Runtime {
  url: string;
  database(): Promise<Database>;
  /** Fires the cron trigger once. */
  runCron(cron?: string): Promise<unknown>;
  stop(): Promise<void>;
}

/** Runs the Worker on workerd with its data in `folder`, which the caller has locked. */
export async function startRuntime({ port, folder, settings, beforeStart }: RuntimeOptions): Promise<Runtime> {
  const { convertV4MiniflareOptions, Miniflare, MiniflareCoreError, Response } = await import("miniflare");
  const config = readWorkerConfig(packageFile("wrangler.toml"));
  const [database] = config.d1_databases;
  const storage = {
    name: "whetstone",
    cf: false,
    host: "127.0.0.1",
    port: 0,
    modules: true as const,
    compatibilityDate: config.compatibility_date,
    resourcePersistencePath: folder,
    d1Databases: { [database.binding]: "whetstone" },
  };
  const objects = config.durable_objects.bindings.map(({ name, class_name }) => [
    name,
    { className: class_name, useSQLite: true },
  ]);
  installWatchdog();
  await compactIfDue(folder);

  // Start with only the database, so that no request or alarm runs against an old schema.
  const runtime = new Miniflare(convertV4MiniflareOptions({ ...storage, script: "export default {}" }));
  const db = await runtime.getD1Database(database.binding);
  await migrate(db, packageFile(database.migrations_dir));
  await beforeStart(db);
  await runtime
    .setOptions(
      convertV4MiniflareOptions({
        ...storage,
        script: readFileSync(packageFile("dist/worker.js"), "utf8"),
        bindings: settings,
        serviceBindings: {
          DISK: async () => new Response(null, { status: (await isDiskFull(folder)) ? 507 : 204 }),
          COMPACTOR: () =>
            compactNow(folder, workerds).then(
              () => new Response(null, { status: 204 }),
              (error: Error) => new Response(error.message, { status: 500 }),
            ),
        },
        durableObjects: Object.fromEntries(objects),
        // Miniflare's own port has unauthenticated routes. This socket reaches only the Worker.
        unsafeDirectSockets: [{ host: "127.0.0.1", port }],
      }),
    )
    .catch((error: unknown) => {
      const isTaken = error instanceof MiniflareCoreError && error.code === "ERR_ADDRESS_IN_USE";
      throw isTaken ? new Error(`Port ${port} is in use. Choose another with --port.`) : error;
    });

  return {
    url: (await runtime.unsafeGetDirectURL()).origin,
    database: () => runtime.getD1Database(database.binding),
    runCron: (cron = "*/10 * * * *") =>
      runtime
        .getWorker()
        .then((worker) => worker.scheduled({ cron, scheduledTime: new Date() }))
        .catch((error: Error) => console.error(`The cron failed: ${error.message}`)),
    stop: () => runtime.dispose().then(() => compactIfDue(folder)),
  };
}

const WATCHDOG = `process.stdin.on("close", () => process.kill(Number(process.argv[1]), "SIGKILL")).resume()`;

/** The running workerd child processes. */
export const workerds = new Set<ChildProcess>();

/**
 * Miniflare stops workerd on exit, but cannot after `kill -9`, and the orphan would keep the port and the data folder.
 * So each workerd gets a watchdog process, which kills it when the pipe from this process closes.
 */
function installWatchdog(): void {
  subscribe("child_process", (message) => {
    const child = (message as { process: ChildProcess }).process;
    child.once("spawn", () => {
      if (!/workerd(\.exe)?$/.test(child.spawnfile)) return;
      workerds.add(child.once("exit", () => workerds.delete(child)));
      const watchdog = spawn(process.execPath, ["-e", WATCHDOG, String(child.pid)], {
        stdio: ["pipe", "ignore", "ignore"],
      });
      child.once("exit", (_code, signal) => {
        watchdog.kill("SIGKILL");
        if (signal !== "SIGXFSZ") return;
        console.error("Whetstone stopped, because a data file reached the file size limit. Raise it with ulimit -f.");
        process.exit(1);
      });
    });
  });
}
