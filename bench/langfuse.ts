// Checks that Langfuse's own JavaScript and Python clients can fetch prompts from a local server. It installs them in
// a temporary folder, so it needs npm, Python and their registries. Pass a folder to install there once and reuse it.

import { deepStrictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { startServer } from "./server.ts";

const JAVASCRIPT = `
import { LangfuseClient } from "@langfuse/client";
const langfuse = new LangfuseClient();
for (const [name, options] of JSON.parse(process.argv[2])) {
  const seen = await langfuse.prompt.get(name, { ...options, cacheTtlSeconds: 0, maxRetries: 0 }).then(
    (prompt) => [prompt.compile({ name: "Mina" }), prompt.version, prompt.labels],
    (error) => error.statusCode,
  );
  console.log("RESULT", JSON.stringify(seen));
}`;

const PYTHON = `
import json, sys
from langfuse import Langfuse
langfuse = Langfuse(tracing_enabled=False)
for name, options in json.loads(sys.argv[1]):
    try:
        prompt = langfuse.get_prompt(name, **options, cache_ttl_seconds=0, max_retries=0)
        seen = [prompt.compile(name="Mina"), prompt.version, prompt.labels]
    except Exception as error:
        seen = getattr(error, "status_code", repr(error))
    print("RESULT", json.dumps(seen))
`;

const REQUESTS: [name: string, options: object, expected: unknown][] = [
  ["unpinned", {}, ["Hello Mina.", 2, ["production", "latest"]]],
  ["pinned", {}, ["Hi Mina.", 1, ["production"]]],
  ["pinned", { label: "staging" }, ["Hello Mina.", 2, ["staging", "latest"]]],
  ["pinned", { label: "latest" }, ["Hello Mina.", 2, ["staging", "latest"]]],
  ["unpinned", { version: 1 }, ["Hi Mina.", 1, []]],
  ["고객-응대", {}, ["Hello Mina.", 2, ["production", "latest"]]],
  ["pinned", { label: "nightly" }, 404],
  ["pinned", { version: 9 }, 404],
  ["missing", {}, 404],
  ["missing", { fallback: "Dear {{name}}." }, ["Dear Mina.", 0, []]],
];

const kept = process.argv[2];
const folder = kept ? resolve(kept) : mkdtempSync(join(tmpdir(), "whetstone-langfuse-"));
mkdirSync(join(folder, "home"), { recursive: true });
const run = (program: string, args: string[], env = process.env): string =>
  execFileSync(program, args, { cwd: folder, env, encoding: "utf8", stdio: "pipe" });

const python = join(folder, "py/bin/python");
if (!existsSync(join(folder, "node_modules/@langfuse/client")))
  run("npm", ["install", "--prefix", ".", "--ignore-scripts", "@langfuse/client@5", "@opentelemetry/api@1"]);
if (!existsSync(python)) {
  run("python3", ["-m", "venv", "py"]);
  run(python, ["-m", "pip", "install", "langfuse"]);
}
writeFileSync(join(folder, "fetch.mjs"), JAVASCRIPT);
writeFileSync(join(folder, "fetch.py"), PYTHON);

const server = await startServer();
try {
  for (const name of ["unpinned", "pinned", "고객-응대"]) {
    for (const content of ["Hi {{name}}.", "Hello {{name}}."])
      await server.call("PUT", `/v1/skills/${name}`, { content });
  }
  await server.call("PUT", "/v1/skills/pinned/labels/production", { version: 1 });
  await server.call("PUT", "/v1/skills/pinned/labels/staging", { version: 2 });
  const { key } = await server.call("POST", "/v1/keys", { name: "app" });
  // The clients get no other setting, and send no traces.
  const env = {
    HOME: join(folder, "home"),
    LANGFUSE_BASE_URL: server.url,
    LANGFUSE_PUBLIC_KEY: "whetstone",
    LANGFUSE_SECRET_KEY: key,
    LANGFUSE_TRACING_ENABLED: "false",
    OTEL_SDK_DISABLED: "true",
  };
  for (const [language, program, script] of [
    ["JavaScript", process.execPath, "fetch.mjs"],
    ["Python", python, "fetch.py"],
  ] as const) {
    const output = run(program, [script, JSON.stringify(REQUESTS.map(([name, options]) => [name, options]))], env);
    deepStrictEqual(
      Array.from(output.matchAll(/^RESULT (.*)$/gm), ([, json]) => JSON.parse(json as string)),
      REQUESTS.map(([, , expected]) => expected),
    );
    console.log(`${language}: all ${REQUESTS.length} requests gave the expected prompt or error.`);
  }
} finally {
  await server.close();
  if (!kept) rmSync(folder, { recursive: true, force: true });
}
