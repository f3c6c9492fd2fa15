// The client, the MCP line and the types as a user meets them: from the docs, against the real server.
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { build } from "esbuild";
import { afterAll, beforeAll, expect, it } from "vitest";
import { type Server, startServer } from "../../bench/server.ts";

const run = promisify(execFile);
const samplesIn = (page) => [...readFileSync(page, "utf8").matchAll(/^```\w+\n(.*?)^```/gms)].map(([, code]) => code);
const SAMPLES = samplesIn("docs/client.md").map(
  (sample) => `${sample}
    async function writeWithYourModel(prompt: string) { return prompt; }
    declare const textThatMinaSent: string, url: string, adminKey: string;`,
);

const app = mkdtempSync(join(tmpdir(), "whetstone-app-"));
const installed = join(app, "node_modules/whetstone");
const tsc = (...args) =>
  run(
    resolve("node_modules/.bin/tsc"),
    ["--ignoreConfig", "--strict", "--module", "nodenext", "--types", "", ...args],
    { cwd: app },
  ).catch((error) => Promise.reject(new Error(error.stdout)));
let server: Server;
let env: Record<string, string>;

beforeAll(async () => {
  server = await startServer();
  await server.call("PUT", "/v1/skills/email", { content: "Be kind." });
  const { key } = await server.call("POST", "/v1/keys", { name: "app" });
  env = { WHETSTONE_URL: server.url, WHETSTONE_KEY: key };

  // The client alone, in a folder from which no other package can be found.
  mkdirSync(installed, { recursive: true });
  const manifest = { type: "module", exports: { "./client": "./index.js" } };
  writeFileSync(join(installed, "package.json"), JSON.stringify(manifest));
  const entry = resolve("src/client/index.ts");
  const { metafile } = await build({
    entryPoints: [entry],
    outdir: installed,
    bundle: true,
    format: "esm",
    metafile: true,
  });
  expect(Object.keys(metafile.inputs).filter((path) => !path.startsWith("src/client/"))).toEqual([]);
  await tsc(entry, "--declaration", "--emitDeclarationOnly", "--allowImportingTsExtensions", "--outDir", installed);
}, 120_000);

afterAll(async () => {
  await server?.close();
  rmSync(app, { recursive: true, force: true });
});

async function runSample(index) {
  const given = { textThatMinaSent: "Be brief.", url: server.url, adminKey: server.key };
  writeFileSync(join(app, "sample.mts"), `Object.assign(globalThis, ${JSON.stringify(given)});\n${SAMPLES[index]}`);
  return (await run(process.execPath, ["sample.mts"], { cwd: app, env })).stdout;
}

it("runs the samples of docs/client.md", async () => {
  expect(SAMPLES).toHaveLength(2);
  await runSample(0);
  const { items } = await server.call("GET", "/v1/drafts");
  expect(items).toMatchObject([{ skill: "email", version: 1, author: "mina", edit_ratio: expect.any(Number) }]);
  expect(await runSample(1)).toBe("done\n404\n");
});

it("types the samples, and refuses wrong calls, with no other package installed", async () => {
  const mistakes = `import { createClient } from "whetstone/client";
    const { api } = createClient();
    // @ts-expect-error: no such call
    api("GET /nothing");
    // @ts-expect-error: no params
    api("GET /drafts/{id}");
    // @ts-expect-error: no ai_draft
    api("POST /drafts", { body: { skill: "email" } });
    // @ts-expect-error: no such status
    api("GET /proposals", { query: { status: "open" } });
    // @ts-expect-error: a version is a number
    const version: string = (await api("GET /skills/{name}", { params: { name: "email" } })).version;`;
  const files = [...SAMPLES, mistakes].map((code, index) => {
    writeFileSync(join(app, `typed-${index}.mts`), code);
    return `typed-${index}.mts`;
  });
  expect((await tsc("--noEmit", ...files)).stdout).toBe("");
});

it("connects the official MCP client with the arguments of the line in docs/mcp.md", async () => {
  const [line] = samplesIn("docs/mcp.md");
  const { stdout } = await run("/bin/sh", ["-c", `claude() { printf '%s\\n' "$@"; }; ${line}`], { env });
  const [url, flag, header] = stdout.split("\n").slice(5);
  expect(flag).toBe("--header");

  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: [header.split(": ")] } }),
  );
  const { structuredContent } = await client.callTool({ name: "get_prompt", arguments: { skill: "email" } });
  await client.close();
  expect(structuredContent).toEqual({ prompt: "Be kind.", version: 1, assignment: "v1" });
});
