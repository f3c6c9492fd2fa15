import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE, SECOND } from "../../lib/time.ts";
import { Failure, note, showLive } from "../output.ts";
import { keptAdminKey, makeFolder, type RunningServer, runningServer } from "./data-folder.ts";
import type { StartReport } from "./embedded.ts";
import { packageFile } from "./paths.ts";
import { differingSettings, readSettings } from "./settings.ts";

/** Long enough for a quick command to end. */
const WAIT_FOR_OTHER_SETTINGS = 10 * SECOND;

interface Attachment {
  url: string;
  key: string;
  /** Set for an embedded server. Returns once it has ended, unless another command still uses it. */
  release?: () => Promise<void>;
}

/**
 * Reaches the server of a data folder, and starts an embedded one if there is none.
 * A command that can call a model never uses a server that would do so with another key, cap or model than its own.
 */
export async function attach(folder: string, callsModel: boolean): Promise<Attachment> {
  const settings = readSettings();
  const began = Date.now();
  while (Date.now() < began + MINUTE) {
    const running = await runningServer(folder);
    const differing = running && callsModel ? differingSettings(settings, running) : [];
    if (differing.length === 0) {
      const attachment = await (running ? useRunning(folder, running) : startEmbedded(folder));
      if (attachment) return attachment;
    } else if (!running?.leasePort) {
      const fix = "Start it again with your settings, or unset them to use the server's";
      throw new Failure(`whetstone serve on ${running?.url} has other values for ${differing.join(", ")}. ${fix}.`);
    } else if (Date.now() > began + WAIT_FOR_OTHER_SETTINGS) {
      const fix = "Run this one when it has ended, or give both the same settings";
      throw new Failure(`Another command is using ${folder} with other values for ${differing.join(", ")}. ${fix}.`);
    }
    showLive("Waiting for another server on this data folder");
    await sleep(SECOND / 5);
  }
  throw new Failure(`${folder} is held by a server that does not answer. Stop it, or give another with --data.`);
}

async function useRunning(folder: string, { url, leasePort }: RunningServer): Promise<Attachment | null> {
  if (!leasePort) return { url, key: process.env.WHETSTONE_KEY || readSettings().ADMIN_KEY || keptAdminKey(folder) };
  const lease = connect(leasePort, "127.0.0.1").on("error", () => {});
  const closed = new Promise<void>((resolve) => lease.once("close", () => resolve()));
  // A server that is ending sends no greeting.
  const isHeld = await new Promise((resolve) => lease.once("data", resolve).once("close", () => resolve(false)));
  const release = async (): Promise<void> => {
    const timer = setTimeout(() => note("Waiting for the model calls in flight, which are kept for a resume."), 2000);
    lease.end();
    await closed;
    clearTimeout(timer);
  };
  return isHeld ? { url, key: keptAdminKey(folder), release } : null;
}

async function startEmbedded(folder: string): Promise<Attachment | null> {
  const child = forkServer(folder);
  try {
    const [report] = (await Promise.race([once(child, "message"), once(child, "exit")])) as [StartReport | null];
    if (report?.state === "busy") return null;
    if (report?.state === "ready") return await useRunning(folder, report);
    throw new Failure(report?.error ?? `The embedded server did not start. See ${join(folder, "server.log")}.`);
  } finally {
    if (child.connected) child.disconnect();
    child.unref();
  }
}

/** In a process group of its own, or Ctrl-C would end it before the command has stopped its job. */
function forkServer(folder: string): ChildProcess {
  makeFolder(folder);
  const log = openSync(join(folder, "server.log"), "a", 0o600);
  const child = fork(packageFile("dist/cli.js"), ["embedded-server", "--data", folder], {
    detached: true,
    stdio: ["ignore", log, log, "ipc"],
  });
  closeSync(log);
  return child;
}
