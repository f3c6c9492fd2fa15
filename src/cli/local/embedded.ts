// The process that serves a data folder for as long as commands use it. It spends only on what they ask for.

import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { createApi } from "../../client/api.ts";
import { timestamp } from "../../lib/time.ts";
import { UPKEEP_ONLY } from "../../platform/config/settings.ts";
import { announceServer, keptAdminKey, lockFolder, type RunningServer, withdrawServer } from "./data-folder.ts";
import { PARKED, parkJobs, watchCalls } from "./parking.ts";
import { SERVE_URL } from "./paths.ts";
import { type Runtime, startRuntime } from "./runtime.ts";
import { digestsOf, readSettings } from "./settings.ts";

export type StartReport = ({ state: "ready" } & RunningServer) | { state: "busy" } | { state: "failed"; error: string };

const report = (message: StartReport): Promise<unknown> =>
  new Promise((resolve) => process.send?.(message, undefined, {}, resolve));

export async function runEmbedded({ folder }: { folder: string }): Promise<never> {
  try {
    if (lockFolder(folder)) await serveWhileUsed(folder);
    else await report({ state: "busy" });
  } catch (error) {
    console.error(error);
    await report({ state: "failed", error: (error as Error).message });
  }
  process.exit();
}

async function serveWhileUsed(folder: string): Promise<void> {
  const startedAt = timestamp();
  const key = keptAdminKey(folder);
  const settings = { PUBLIC_URL: SERVE_URL, ...readSettings(), ADMIN_KEY: key };
  const runtime = await startRuntime({ port: 0, folder, settings, beforeStart: (db) => parkJobs(db) });
  const api = createApi({ url: runtime.url, key });
  // A failure must not lock out the commands that could mend it, such as an export from a full disk.
  await dropOldData(runtime, api).catch(console.error);
  const callsToEnd = await watchCalls(await runtime.database());
  const { leasePort, unused } = await offerLeases();
  const server = { url: runtime.url, leasePort, digests: digestsOf(settings) };
  announceServer(folder, server);
  await report({ state: "ready", ...server });
  await unused;

  withdrawServer(folder);
  // A command that was killed has left its job running. An older job came with a restore, and is parked.
  const lists = await Promise.all(
    (["queued", "running"] as const).map((status) => api("GET /jobs", { query: { status } })),
  );
  await parkJobs(await runtime.database(), startedAt);
  await Promise.allSettled(
    lists.flatMap(({ items }) => items.map(({ id }) => api("POST /jobs/{id}/cancel", { params: { id } }))),
  );
  await callsToEnd();
  await runtime.stop();
}

/** Someone who only uses commands has no cron. It ends before the first command, which could else cut it short. */
async function dropOldData(runtime: Runtime, api: ReturnType<typeof createApi>): Promise<void> {
  await runtime.sweep(UPKEEP_ONLY);
  const { items } = await api("GET /jobs", { query: { kind: "retention" } });
  for (let { id, status, error, dropped_at } of items) {
    const params = { id };
    if (error === PARKED && !dropped_at) ({ status } = await api("POST /jobs/{id}/resume", { params, body: {} }));
    while (status === "queued" || status === "running")
      ({ status } = await api("GET /jobs/{id}", { params, query: { wait: 20 } }));
  }
}

/** Each command holds a connection. The last one to let go keeps it open, and so learns when this process has ended. */
async function offerLeases(): Promise<{ leasePort: number; unused: Promise<void> }> {
  const { promise: unused, resolve } = Promise.withResolvers<void>();
  const leases = new Set<Socket>();
  const endIfUnused = (): boolean => {
    // The command that started this process holds it by their channel, until it has a lease.
    if (leases.size > 0 || process.connected) return false;
    listener.close();
    resolve();
    return true;
  };
  const listener = createServer({ allowHalfOpen: true }, (lease) => {
    const letGo = (): void => {
      if (leases.delete(lease) && !endIfUnused()) lease.destroy();
    };
    leases.add(lease);
    lease.on("end", letGo).on("error", letGo).resume().write("held\n");
  }).listen(0, "127.0.0.1");
  await once(listener, "listening");
  const leasePort = (listener.address() as AddressInfo).port;
  process.on("disconnect", endIfUnused);
  endIfUnused();
  return { leasePort, unused };
}
