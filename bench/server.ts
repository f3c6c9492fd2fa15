// Starts the product as `npm start` does, for benchmarks and for the tests of local mode.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { signInPath } from "../src/platform/auth/sign-in-link.ts";
import { SETTING_NAMES, type Settings } from "../src/platform/config/settings.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));

// biome-ignore lint/suspicious/noExplicitAny: a benchmark reads whichever fields of a response it needs.
export type Json = any;

export interface Server {
  url: string;
  key: string;
  data: string;
  process: ChildProcess;
  /** What it has printed so far. */
  output(): string;
  /** Takes a path such as /v1/skills, and throws unless the response is a 2xx. */
  call(method: string, path: string, body?: unknown): Promise<Json>;
  /** Waits until the job has ended or needs an answer. */
  finish(job: { id: string }): Promise<Json>;
  /** Stops the process, and keeps the data folder. */
  stop(): Promise<void>;
  /** Kills the process, and keeps the data folder. */
  kill(): Promise<void>;
  /** Stops the process, and removes the data folder. */
  close(): Promise<void>;
}

/** Builds dist/, unless this process or one that started it already has. */
export function build(): void {
  if (process.env.WHETSTONE_BUILT === ROOT) return;
  execFileSync(process.execPath, ["scripts/build.ts"], { cwd: ROOT, stdio: "inherit" });
  process.env.WHETSTONE_BUILT = ROOT;
}

/** Only the settings given here reach the server: none comes from the environment or from .dev.vars. */
export async function startServer(
  settings: Settings = {},
  {
    data = mkdtempSync(join(tmpdir(), "whetstone-")),
    port = 0,
    args = [] as string[],
    root = ROOT,
    launcher = [] as string[],
  } = {},
): Promise<Server> {
  build();
  const env = { ...process.env, ...Object.fromEntries(SETTING_NAMES.map((name) => [name, ""])), ...settings };
  const command = [resolve(root, "dist/cli.js"), "serve", "--port", String(port), "--data", resolve(data), ...args];
  const [program, ...rest] = [...launcher, process.execPath, ...command];
  // It runs in dist/ so that it does not read the checkout's .dev.vars.
  const child = spawn(program as string, rest, { cwd: join(root, "dist"), env, stdio: ["ignore", "pipe", "pipe"] });
  const exited = once(child, "exit");
  const endWithThisProcess = (): boolean => child.kill();
  process.once("exit", endWithThisProcess);
  child.once("exit", () => process.off("exit", endWithThisProcess));

  let output = "";
  const [url, printedKey] = await new Promise<string[]>((resolve, reject) => {
    const read = (chunk: Buffer): void => {
      output += chunk;
      const banner = /serving on (\S+)\n +Admin key +(\S+)/.exec(output);
      if (banner) resolve(banner.slice(1));
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    child.once("close", () => reject(new Error(`The server did not start:\n${output}`)));
  });
  const key = settings.ADMIN_KEY ?? (printedKey as string);

  const call: Server["call"] = async (method, path, body) => {
    const headers = { authorization: `Bearer ${key}`, "content-type": "application/json" };
    const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${method} ${path}: ${await response.text()}`);
    return response.status === 204 ? undefined : response.json();
  };
  const stop = async (signal: NodeJS.Signals): Promise<void> => {
    child.kill(signal);
    await exited;
  };
  return {
    url: url as string,
    key,
    data,
    process: child,
    output: () => output,
    call,
    async finish({ id }) {
      for (;;) {
        const job = await call("GET", `/v1/jobs/${id}?wait=60`);
        if (job.status !== "queued" && job.status !== "running") return job;
      }
    },
    stop: () => stop("SIGTERM"),
    kill: () => stop("SIGKILL"),
    async close() {
      await stop("SIGTERM");
      rmSync(data, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** Every item of a list, however many pages it has. */
export async function* itemsOf({ call }: Pick<Server, "call">, path: string): AsyncGenerator<Json> {
  for (let cursor: string | null = ""; cursor !== null; ) {
    const page = await call("GET", `${path}${path.includes("?") ? "&" : "?"}cursor=${encodeURIComponent(cursor)}`);
    yield* page.items;
    cursor = page.next_cursor;
  }
}

/** The cookie of a session in the dashboard. */
export async function signIn({ url, key }: Server): Promise<string> {
  const signedIn = await fetch(url + (await signInPath(key)), { redirect: "manual" });
  return signedIn.headers.getSetCookie()[0]?.split(";")[0] ?? "";
}
