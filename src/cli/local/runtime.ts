// Runs the Worker on this machine, on workerd through Miniflare.

import { type ChildProcess, spawn } from "node:child_process";
import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { readFileSync } from "node:fs";
import { createRequire, enableCompileCache } from "node:module";
import type { MiniflareOptions } from "miniflare";
import { parse } from "smol-toml";
import type { Settings } from "../../platform/config/settings.ts";
import { compactIfDue, compactNow } from "./compact.ts";
import { connectToDatabase, controlWorker, type Database, fireCron } from "./control.ts";
import { isDiskFull } from "./data-folder.ts";
import { WORKER_NAME, withDatabaseFile } from "./database-file.ts";
import { migrate } from "./migrate.ts";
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
  db: Database;
  /** Fires the cron trigger once. */
  runCron(cron?: string): Promise<unknown>;
  /** Restarts the Worker with other settings, on the same port. */
  restart(settings: Settings): Promise<void>;
  stop(): Promise<void>;
}

export class PortInUseError extends Error {
  constructor(port: number) {
    super(`Port ${port} is in use. Choose another with --port.`);
  }
}

/** Runs the Worker on workerd with its data in `folder`, which the caller has locked. */
export async function startRuntime({ port, folder, settings, beforeStart }: RuntimeOptions): Promise<Runtime> {
  // The launcher (bin/whetstone.js) enables the compile cache for commands, but an embedded server does not start
  // through the launcher.
  enableCompileCache();
  // Use `require`, because `import` would first scan all 4 MB of this CommonJS package for the names of its exports.
  const miniflare: typeof import("miniflare") = createRequire(import.meta.url)("miniflare");
  const { convertV4MiniflareOptions, Miniflare, MiniflareCoreError, Response } = miniflare;
  const config = readWorkerConfig(packageFile("wrangler.toml"));
  const [database] = config.d1_databases;
  const sharedOptions = { cf: false, host: "127.0.0.1", port: 0, resourcePersistencePath: folder };
  // A second Worker, through which this process queries D1 and fires the cron trigger.
  const control = controlWorker(config.compatibility_date, WORKER_NAME);
  const durableObjects = config.durable_objects.bindings.map(({ name, class_name }) => [
    name,
    { className: class_name, useSQLite: true },
  ]);
  await compactIfDue(folder);
  await withDatabaseFile(folder, async (db) => {
    await migrate(db, packageFile(database.migrations_dir));
    await beforeStart(db);
  });

  const worker = {
    name: WORKER_NAME,
    modules: true as const,
    compatibilityDate: config.compatibility_date,
    d1Databases: { [database.binding]: WORKER_NAME },
    script: readFileSync(packageFile("dist/worker.js"), "utf8"),
    // The Worker cannot reach the file system, so it asks this process whether the disk is full, and to vacuum the
    // databases after an erasure.
    serviceBindings: {
      DISK: async () => new Response(null, { status: (await isDiskFull(folder)) ? 507 : 204 }),
      COMPACTOR: () =>
        compactNow(folder, workerdProcesses).then(
          () => new Response(null, { status: 204 }),
          (error: Error) => new Response(error.message, { status: 500 }),
        ),
    },
    durableObjects: Object.fromEntries(durableObjects),
    // Miniflare's own port also has unauthenticated routes, so users get this port, which reaches only the Worker.
    unsafeDirectSockets: [{ host: "127.0.0.1", port }],
  };
  const optionsWith = (bindings: Settings): MiniflareOptions => {
    const workers = [
      { ...control, serviceBindings: { WORKER: WORKER_NAME } },
      { ...worker, bindings },
    ];
    return convertV4MiniflareOptions({ ...sharedOptions, workers });
  };
  // Node announces each new child process on this diagnostics channel.
  subscribe("child_process", addWatchdog);
  const runtime = new Miniflare(optionsWith(settings));
  await runtime.ready.catch(async (error: unknown) => {
    unsubscribe("child_process", addWatchdog);
    // `dispose` rejects with the same error, after it has cleaned up.
    await runtime.dispose().catch(() => {});
    const isPortInUse = error instanceof MiniflareCoreError && error.code === "ERR_ADDRESS_IN_USE";
    throw isPortInUse ? new PortInUseError(port) : error;
  });

  return {
    url: (await runtime.unsafeGetDirectURL(WORKER_NAME)).origin,
    db: connectToDatabase(runtime),
    runCron: (cron = "*/10 * * * *") =>
      fireCron(runtime, cron).catch((error: Error) => console.error(`The cron failed: ${error.message}`)),
    restart: (newSettings) => runtime.setOptions(optionsWith(newSettings)),
    stop: () => runtime.dispose().then(() => compactIfDue(folder)),
  };
}

/**
 * A command that waits for its standard input to close, and then kills the process whose id is its argument. A shell
 * starts much faster than Node, so Node is used only on Windows, which has no /bin/sh.
 */
const WATCHDOG_COMMAND: [program: string, ...args: string[]] =
  process.platform === "win32"
    ? [
        process.execPath,
        "-e",
        `process.stdin.on("close", () => process.kill(Number(process.argv[1]), "SIGKILL")).resume()`,
      ]
    : ["/bin/sh", "-c", 'read -r line; kill -9 "$0"'];

/** The running workerd child processes. */
export const workerdProcesses = new Set<ChildProcess>();

/**
 * Miniflare stops workerd on exit, but cannot do so after `kill -9`, and the orphaned workerd would keep using the port
 * and the data folder. So each workerd gets a watchdog process, which kills that workerd when the pipe from this
 * process closes.
 */
function addWatchdog(message: unknown): void {
  const child = (message as { process: ChildProcess }).process;
  child.once("spawn", () => {
    if (!/workerd(\.exe)?$/.test(child.spawnfile)) return;
    workerdProcesses.add(child.once("exit", () => workerdProcesses.delete(child)));
    const [program, ...args] = WATCHDOG_COMMAND;
    const watchdog = spawn(program, [...args, String(child.pid)], { stdio: ["pipe", "ignore", "ignore"] });
    child.once("exit", (_code, signal) => {
      watchdog.kill("SIGKILL");
      if (signal !== "SIGXFSZ") return;
      console.error("Whetstone stopped, because a data file reached the file size limit. Raise it with ulimit -f.");
      process.exit(1);
    });
  });
}
