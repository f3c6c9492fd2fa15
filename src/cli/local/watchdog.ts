import { type ChildProcess, spawn } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";

const WATCHDOG = `process.stdin.on("close", () => process.kill(Number(process.argv[1]), "SIGKILL")).resume()`;

/** The workerd processes that this one runs now. */
export const workerds = new Set<ChildProcess>();

/**
 * Miniflare ends workerd on exit, but a `kill -9` gives it no chance, and the orphan would keep the port and the data.
 * So each workerd gets a small process that ends it when the pipe from this one closes.
 */
export function endWorkerdWithThisProcess(): void {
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
