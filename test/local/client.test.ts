// Checks the client's types in a folder from which no other package can be resolved.
import { execFile } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { expect, it, onTestFinished } from "vitest";
import { makeProject, ROOT } from "../support/cli.ts";
import { BLOCKS } from "../support/docs/pages.ts";

const ENTRY = join(ROOT, "src/client/index.ts");
const GIVEN = `declare function writeWithYourModel(prompt: string): Promise<string>;
  declare const textThatMinaSent: string, url: string, adminKey: string;`;
const MISTAKES = `import { createClient } from "whetstone/client";
  const { api } = createClient();
  // @ts-expect-error: no such call
  api("GET /nothing");
  const { getPrompt } = createClient();
  const live: number = (await getPrompt("email", { label: "stable" })).version;
  // @ts-expect-error: a fallback has no version
  const unknown: number = (await getPrompt("email", { fallback: "Be kind." })).version;
  // @ts-expect-error: no params
  api("GET /drafts/{id}");
  // @ts-expect-error: no ai_draft
  api("POST /drafts", { body: { skill: "email" } });
  api("POST /drafts", { body: { skill: "email", ai_draft: "Hi", input: [{ role: "user", content: "Hello" }] } });
  // @ts-expect-error: no such role
  api("POST /drafts", { body: { skill: "email", ai_draft: "Hi", input: [{ role: "guest", content: "Hello" }] } });
  // @ts-expect-error: no such status
  api("GET /proposals", { query: { status: "open" } });
  // @ts-expect-error: a version is a number
  const version: string = (await api("GET /skills/{name}", { params: { name: "email" } })).version;`;

it("imports no package, and nothing of the Worker but the filling of placeholders", async () => {
  const { metafile } = await build({ entryPoints: [ENTRY], bundle: true, write: false, metafile: true });
  expect(Object.keys(metafile.inputs).filter((path) => !path.startsWith("src/client/"))).toEqual([
    "src/lib/text/placeholders.ts",
  ]);
});

it("type-checks the samples in the docs, and rejects invalid calls", async () => {
  const samples = BLOCKS.filter(({ lang }) => lang === "ts").map(({ code }) => `${code}\n${GIVEN}`);
  const files = Object.fromEntries([...samples, MISTAKES].map((code, index) => [`typed-${index}.mts`, code]));
  const manifest = JSON.stringify({ type: "module", exports: { "./client": "./index.js" } });
  const app = makeProject({ ...files, "node_modules/whetstone/package.json": manifest });
  onTestFinished(app.remove);
  const tsc = (...args) =>
    promisify(execFile)(join(ROOT, "node_modules/.bin/tsc"), args, { cwd: app.folder }).catch((error) =>
      Promise.reject(new Error(error.stdout)),
    );

  await tsc("-p", join(ROOT, "scripts/tsconfig.client.json"), "--outDir", "all-types");
  cpSync(join(app.folder, "all-types/client"), join(app.folder, "node_modules/whetstone"), { recursive: true });
  // tsc silently writes `any` for a type that is nested too deeply to print.
  expect(app.read("node_modules/whetstone/types.d.ts")).not.toMatch(/\bany(?:;|\[)/);
  const options = ["--ignoreConfig", "--strict", "--module", "nodenext", "--types", "", "--noEmit"];
  expect((await tsc(...options, ...Object.keys(files))).stdout).toBe("");
});
