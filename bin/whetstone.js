#!/usr/bin/env node
// Whetstone needs Node 24. On an older one it starts again under the Node that was installed with it.
import { spawn } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import module from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

function bundledNode() {
  const folders = module.createRequire(import.meta.url).resolve.paths("node/package.json");
  const binary = process.platform === "win32" ? "node.exe" : "node";
  const node = folders.map((folder) => join(folder, "node", "bin", binary)).find(existsSync);
  // A project may have an old one of its own, which must not start itself without end.
  return node && realpathSync(node) !== process.execPath ? node : undefined;
}

function startAgain(node) {
  const args = [fileURLToPath(import.meta.url), ...process.argv.slice(2)];
  // The channel closes if this process is killed outright, and the command then ends too.
  const child = spawn(node, args, { stdio: ["inherit", "inherit", "inherit", "ipc"] });
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
  for (const signal of signals) process.on(signal, () => child.kill(signal));
  child.on("exit", (code, signal) => {
    for (const each of signals) process.removeAllListeners(each);
    if (signal) process.kill(process.pid, signal);
    process.exitCode = code ?? 1;
  });
}

if (Number.parseInt(process.versions.node, 10) >= 24) {
  module.enableCompileCache();
  await import("../dist/cli.js");
} else {
  const node = bundledNode();
  if (node) startAgain(node);
  else {
    console.error(
      `error: Whetstone needs Node 24, and this is ${process.version}. Use a newer Node, or install Whetstone again with optional dependencies and the install script of the package "node" allowed.`,
    );
    process.exitCode = 1;
  }
}
