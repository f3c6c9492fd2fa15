// The process that serves a data folder for as long as commands use it. It does only the work that they ask for.

import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { createApi } from "../../client/api.ts";
import { timestamp } from "../../time.ts";
import { announceServer, keptAdminKey, lockFolder, type RunningServer, withdrawServer } from "./data-folder.ts";
import { SERVE_URL } from "./defaults.ts";
import { digestsOf } from "./model-settings.ts";
import { parkJobs, watchCalls } from "./parking.ts";
import { startRuntime } from "./runtime.ts";
import { readSettings } from "./settings.ts";

export type StartReport = ({ state: "ready" } & RunningServer) | { state: "busy" } | { state: "failed"; error: string };

const report = (message: StartReport): Promise<unknown> =>
  new Promise((resolve) => process.send?.(message, undefined, {}, resolve));

export async function runEmbedded(folder: string): Promise<never> {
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
  const callsToEnd = await watchCalls(await runtime.database());
  const { leasePort, unused } = await offerLeases();
  const server = { url: runtime.url, leasePort, digests: digestsOf(settings) };
  announceServer(folder, server);
  await report({ state: "ready", ...server });
  await unused;

  withdrawServer(folder);
  // A command that was killed has left its job running. An older job came with a restore, and is parked.
  const api = createApi({ url: runtime.url, key });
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
