#!/usr/bin/env node
// Whetstone needs Node 24. On an older one it starts again under the Node that was installed with it.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

function bundledNode() {
  const folders = createRequire(import.meta.url).resolve.paths("node/package.json");
  const binary = process.platform === "win32" ? "node.exe" : "node";
  return folders.map((folder) => join(folder, "node", "bin", binary)).find(existsSync);
}

function startAgain(node) {
  const cli = join(dirname(fileURLToPath(import.meta.url)), "../dist/cli.js");
  // The channel closes if this process is killed outright, and the command then ends too.
  const child = spawn(node, [cli, ...process.argv.slice(2)], { stdio: ["inherit", "inherit", "inherit", "ipc"] });
  const signals = ["SIGINT", "SIGTERM", "SIGHUP"];
  for (const signal of signals) process.on(signal, () => child.kill(signal));
  child.on("exit", (code, signal) => {
    for (const each of signals) process.removeAllListeners(each);
    if (signal) process.kill(process.pid, signal);
    process.exitCode = code ?? 1;
  });
}

if (Number.parseInt(process.versions.node, 10) >= 24) await import("../dist/cli.js");
else {
  const node = bundledNode();
  if (node) startAgain(node);
  else {
    console.error(
      `error: Whetstone needs Node 24, and this is ${process.version}. Use a newer Node, or install Whetstone again with optional dependencies and the install script of the package "node" allowed.`,
    );
    process.exitCode = 1;
  }
}
