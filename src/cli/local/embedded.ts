// The embedded server: a background process that serves a data folder while commands are using it. It runs only the
// jobs that those commands start.

import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { createApi } from "../../client/api.ts";
import { timestamp } from "../../lib/time.ts";
import { CLEANUP_ONLY_CRON } from "../../platform/config/settings.ts";
import {
  type RunningServer,
  readOrCreateAdminKey,
  removeServerFile,
  tryLockFolder,
  writeServerFile,
} from "./data-folder.ts";
import { DEFAULT_SERVE_URL } from "./paths.ts";
import { isPaused, pauseJobs, trackModelCalls } from "./paused-jobs.ts";
import { type Runtime, startRuntime } from "./runtime.ts";
import { readLocalSettings, settingDigests } from "./settings.ts";

/** What the server sends to the command that forked it. `busy` means that another server has locked the folder. */
export type StartReport = ({ state: "ready" } & RunningServer) | { state: "busy" } | { state: "failed"; error: string };

const reportToParent = (message: StartReport): Promise<unknown> =>
  new Promise((resolve) => process.send?.(message, undefined, {}, resolve));

export async function runEmbedded({ folder }: { folder: string }): Promise<never> {
  try {
    if (tryLockFolder(folder)) await serveWhileUsed(folder);
    else await reportToParent({ state: "busy" });
  } catch (error) {
    console.error(error);
    await reportToParent({ state: "failed", error: (error as Error).message });
  }
  process.exit();
}

async function serveWhileUsed(folder: string): Promise<void> {
  const startedAt = timestamp();
  const key = readOrCreateAdminKey(folder);
  const settings = { PUBLIC_URL: DEFAULT_SERVE_URL, ...readLocalSettings(), ADMIN_KEY: key };
  const runtime = await startRuntime({ port: 0, folder, settings, beforeStart: (db) => pauseJobs(db) });
  const api = createApi({ url: runtime.url, key });
  // A retention failure must not block the commands that could fix its cause, such as an export when the disk is full.
  await runRetention(runtime, api).catch(console.error);
  const waitForModelCalls = await trackModelCalls(runtime.db);
  const { leasePort, whenUnused } = await listenForLeases();
  const server = { url: runtime.url, leasePort, digests: settingDigests(settings) };
  writeServerFile(folder, server);
  await reportToParent({ state: "ready", ...server });
  await whenUnused;

  removeServerFile(folder);
  // Cancel any jobs that are still active because their command was killed. An active job that was created before this
  // server started can only have come from a restored backup, and is paused instead.
  const activeJobLists = await Promise.all(
    (["queued", "running"] as const).map((status) => api("GET /jobs", { query: { status } })),
  );
  await pauseJobs(runtime.db, startedAt);
  await Promise.allSettled(
    activeJobLists.flatMap(({ items }) => items.map(({ id }) => api("POST /jobs/{id}/cancel", { params: { id } }))),
  );
  await waitForModelCalls();
  await runtime.stop();
}

/**
 * Runs retention once, since an embedded server has no cron timer. Retention must finish before the first command is
 * served, because this server shuts down when that command exits.
 */
async function runRetention(runtime: Runtime, api: ReturnType<typeof createApi>): Promise<void> {
  await runtime.runCron(CLEANUP_ONLY_CRON);
  const { items } = await api("GET /jobs", { query: { kind: "retention" } });
  for (let { id, status, error, dropped_at } of items) {
    const params = { id };
    // `dropped_at` is set once a job's journal has been deleted, after which the job cannot resume.
    if (isPaused({ status, error }) && !dropped_at)
      ({ status } = await api("POST /jobs/{id}/resume", { params, body: {} }));
    while (status === "queued" || status === "running")
      ({ status } = await api("GET /jobs/{id}", { params, query: { wait: 20 } }));
  }
}

/**
 * Each command that uses this server holds a TCP connection open, as a lease. When the last command releases its lease,
 * the server's end of that connection stays open, so that the command can tell when this process has exited.
 */
async function listenForLeases(): Promise<{ leasePort: number; whenUnused: Promise<void> }> {
  const { promise: whenUnused, resolve } = Promise.withResolvers<void>();
  const leases = new Set<Socket>();
  const closeIfUnused = (): boolean => {
    // The command that started this server stays connected over IPC until it has a lease, so an open IPC channel also
    // keeps the server running.
    if (leases.size > 0 || process.connected) return false;
    listener.close();
    resolve();
    return true;
  };
  const listener = createServer({ allowHalfOpen: true }, (lease) => {
    const release = (): void => {
      if (leases.delete(lease) && !closeIfUnused()) lease.destroy();
    };
    leases.add(lease);
    // The line "held" tells the command that it has the lease.
    lease.on("end", release).on("error", release).resume().write("held\n");
  }).listen(0, "127.0.0.1");
  await once(listener, "listening");
  const leasePort = (listener.address() as AddressInfo).port;
  process.on("disconnect", closeIfUnused);
  closeIfUnused();
  return { leasePort, whenUnused };
}
