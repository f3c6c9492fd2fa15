// Connects a command to the server of a local data folder, and starts an embedded server if none is running.

import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../../lib/time.ts";
import { CliError, printInfo, showProgress } from "../output.ts";
import { createPrivateFolder, findRunningServer, type RunningServer, readOrCreateAdminKey } from "./data-folder.ts";
import type { StartReport } from "./embedded.ts";
import { packageFile } from "./paths.ts";
import { differingSettings, readLocalSettings } from "./settings.ts";

/**
 * How long to wait for another command's embedded server to exit, if that server's settings differ from this command's.
 * This is long enough for a quick command to finish.
 */
const SETTINGS_CONFLICT_TIMEOUT = 10 * SECOND;
/** How long `release` waits before it tells the user why the command has not exited. */
const RELEASE_NOTICE_DELAY = 2 * SECOND;

interface ServerConnection {
  url: string;
  key: string;
  /**
   * Set for an embedded server. Tells the server that this command has finished. If no other command is using the
   * server, this waits until the server has exited.
   */
  release?: () => Promise<void>;
}

/**
 * Connects to a data folder's server, starting an embedded one if none is running. A command that can call a model
 * never uses a server whose model key, spend caps or models differ from the command's own.
 */
export async function connectToDataFolder(folder: string, callsModel: boolean): Promise<ServerConnection> {
  const settings = readLocalSettings();
  const startedAt = Date.now();
  while (Date.now() < startedAt + MINUTE) {
    const server = await findRunningServer(folder);
    const conflicts = server && callsModel ? differingSettings(settings, server) : [];
    if (conflicts.length === 0) {
      const connection = await (server ? connectToServer(folder, server) : startEmbedded(folder));
      if (connection) return connection;
    } else if (!server?.leasePort) {
      // Only an embedded server has a `leasePort`, so this is `whetstone serve`, which will not exit by itself.
      const fix = "Restart it with your settings, or unset them to use the server's";
      throw new CliError(`whetstone serve on ${server?.url} has different values for ${conflicts.join(", ")}. ${fix}.`);
    } else if (Date.now() > startedAt + SETTINGS_CONFLICT_TIMEOUT) {
      const fix = "Wait for it to finish, or use the same settings for both";
      throw new CliError(
        `Another command is using ${folder} with different values for ${conflicts.join(", ")}. ${fix}.`,
      );
    }
    showProgress("Waiting for another server on this data folder");
    await sleep(SECOND / 5);
  }
  throw new CliError(
    `${folder} is locked by a server that does not respond. Stop it, or choose another folder with --data.`,
  );
}

/** Returns null if the server is shutting down. */
async function connectToServer(folder: string, { url, leasePort }: RunningServer): Promise<ServerConnection | null> {
  if (!leasePort)
    return { url, key: process.env.WHETSTONE_KEY || readLocalSettings().ADMIN_KEY || readOrCreateAdminKey(folder) };
  const lease = connect(leasePort, "127.0.0.1").on("error", () => {});
  const closed = new Promise<void>((resolve) => lease.once("close", () => resolve()));
  // This connection is a lease: it keeps the embedded server running. The server confirms the lease by sending a line,
  // unless it is already shutting down, in which case it just closes the connection.
  const hasLease = await new Promise((resolve) => lease.once("data", resolve).once("close", () => resolve(false)));
  const release = async (): Promise<void> => {
    const timer = setTimeout(
      () => printInfo("Waiting for the model calls in flight, so that a resumed job can reuse their results."),
      RELEASE_NOTICE_DELAY,
    );
    lease.end();
    await closed;
    clearTimeout(timer);
  };
  return hasLease ? { url, key: readOrCreateAdminKey(folder), release } : null;
}

/** Returns null if another server has locked the folder, or if the new server is already shutting down. */
async function startEmbedded(folder: string): Promise<ServerConnection | null> {
  const child = forkServer(folder);
  try {
    const [report] = (await Promise.race([once(child, "message"), once(child, "exit")])) as [StartReport | null];
    if (report?.state === "busy") return null;
    if (report?.state === "ready") return await connectToServer(folder, report);
    throw new CliError(report?.error ?? `The embedded server did not start. See ${join(folder, "server.log")}.`);
  } finally {
    if (child.connected) child.disconnect();
    child.unref();
  }
}

/** The server runs detached, so that Ctrl-C does not kill the server before the command has cancelled its job. */
function forkServer(folder: string): ChildProcess {
  createPrivateFolder(folder);
  const log = openSync(join(folder, "server.log"), "a", 0o600);
  const child = fork(packageFile("dist/cli.js"), ["embedded-server", "--data", folder], {
    detached: true,
    stdio: ["ignore", log, log, "ipc"],
  });
  closeSync(log);
  return child;
}
