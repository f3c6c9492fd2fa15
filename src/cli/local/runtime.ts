import { mkdirSync, readFileSync } from "node:fs";
import { convertV4MiniflareOptions, Miniflare, MiniflareCoreError } from "miniflare";
import type { Settings } from "../../settings.ts";
import { MINUTE } from "../../time.ts";
import { packageFile } from "../package-files.ts";
import { migrate } from "./migrate.ts";
import { endWorkerdWithThisProcess } from "./watchdog.ts";
import { readWorkerConfig } from "./worker-config.ts";

const SWEEP_EVERY = 10 * MINUTE;

/** Runs the Worker on workerd with its data in `folder`, migrated and with its crons firing. Gives its address. */
export async function startRuntime({
  port,
  folder,
  settings,
}: {
  port: number;
  folder: string;
  settings: Settings;
}): Promise<string> {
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
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  endWorkerdWithThisProcess();

  // The database alone comes up first, so that no request or alarm meets an old schema.
  const runtime = new Miniflare(convertV4MiniflareOptions({ ...storage, script: "export default {}" }));
  await migrate(await runtime.getD1Database(database.binding), packageFile(database.migrations_dir));
  await runtime
    .setOptions(
      convertV4MiniflareOptions({
        ...storage,
        script: readFileSync(packageFile("dist/worker.js"), "utf8"),
        bindings: settings,
        durableObjects: Object.fromEntries(objects),
        // Miniflare's own port has routes that need no key. This one leads to the Worker and nothing else.
        unsafeDirectSockets: [{ host: "127.0.0.1", port }],
      }),
    )
    .catch((error: unknown) => {
      const isTaken = error instanceof MiniflareCoreError && error.code === "ERR_ADDRESS_IN_USE";
      throw isTaken ? new Error(`Port ${port} is in use. Give another with --port.`) : error;
    });

  const sweep = (): Promise<unknown> =>
    runtime
      .getWorker()
      .then((worker) => worker.scheduled({ cron: "*/10 * * * *", scheduledTime: new Date() }))
      .catch((error: Error) => console.error(`The sweep failed: ${error.message}`));
  setInterval(sweep, SWEEP_EVERY);
  await sweep();
  return (await runtime.unsafeGetDirectURL()).origin;
}
