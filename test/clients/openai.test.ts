// Runs OpenAI's JavaScript and Python clients and the Vercel AI SDK against a local server with a fake model. It needs
// python3 and both registries, so it is no part of `npm test`. Set CLIENTS_DIR to keep the installed clients.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { serveStreamingModel } from "../../bench/first-token.ts";
import { startServer } from "../../bench/server.ts";
import { pageNamed } from "../support/docs/pages.ts";

const NPM_PACKAGES = [
  "openai@7.83.0",
  "ai@7.1.21",
  "@ai-sdk/openai@4.0.145",
  "@ai-sdk/openai-compatible@3.0.103",
  "zod@4",
];
const PYTHON_PACKAGE = "openai==3.77.0";
/** The fake model splits this in the middle of the emoji, and pauses there. */
const REPLY = "It ships 😀 tomorrow";
const PAUSE_MS = 1000;

const folder = process.env.CLIENTS_DIR ?? mkdtempSync(join(tmpdir(), "whetstone-clients-"));
const python = join(folder, "venv/bin/python");
const exec = (command, args, env = process.env) => promisify(execFile)(command, args, { cwd: folder, env });
let model: Awaited<ReturnType<typeof serveStreamingModel>>;
let server: Awaited<ReturnType<typeof startServer>>;
let appKey: string;

beforeAll(async () => {
  mkdirSync(folder, { recursive: true });
  if (!existsSync(python)) {
    await exec("npm", ["install", "--prefix", folder, "--no-audit", "--no-fund", ...NPM_PACKAGES]);
    await exec("python3", ["-m", "venv", "venv"]);
    await exec(python, ["-m", "pip", "install", PYTHON_PACKAGE]);
  }
  model = await serveStreamingModel(REPLY, PAUSE_MS);
  server = await startServer({ ANTHROPIC_API_KEY: "unused", ANTHROPIC_BASE_URL: model.url });
  await server.call("PUT", "/v1/skills/support", { content: "Answer for {{shop}}.\n" });
  appKey = (await server.call("POST", "/v1/keys", { name: "shop" })).key;
});

afterAll(async () => {
  await server?.close();
  model?.close();
  if (!process.env.CLIENTS_DIR) rmSync(folder, { recursive: true, force: true });
});

/** Runs the guide's example that has this phrase, then `more`, and returns the last line that they printed. */
async function run(phrase, more = "") {
  const { lang, code } = pageNamed("integrate.md").blocks.find(({ code }) => code.includes(phrase));
  const [program, file] = lang === "python" ? [python, "sample.py"] : [process.execPath, "sample.mjs"];
  writeFileSync(join(folder, file), `${code}\n${more}\n`);
  const env = { HOME: folder, PYTHONUTF8: "1", WHETSTONE_URL: server.url, WHETSTONE_KEY: appKey };
  return (await exec(program, [file], env)).stdout.trim().split("\n").at(-1);
}

const [JAVASCRIPT, PYTHON, AI_SDK] = ['from "openai"', "from openai import", 'from "ai"'];
const findDraft = (id) => server.call("GET", `/v1/drafts/${id}`);

it.each([JAVASCRIPT, PYTHON, AI_SDK])("generates a draft with the example that has `%s`", async (phrase) => {
  const [, id, text] = /^(\S+) (.*)$/.exec(await run(phrase));
  expect(text).toBe(REPLY);
  expect(await findDraft(id)).toMatchObject({ skill: "support", input: "Where is my order?", ai_draft: REPLY });
});

const streamWithAiSdk = (options) => `
  const { streamText } = await import("ai");
  const { createOpenAICompatible } = await import("@ai-sdk/openai-compatible");
  const settings = { baseURL: process.env.WHETSTONE_URL + "/v1", apiKey: process.env.WHETSTONE_KEY };
  const result = streamText({ prompt: "Hi", temperature: 0, ${options} });
  const pieces = [];
  for await (const piece of result.textStream) pieces.push([piece, Date.now()]);
  console.log(JSON.stringify([(await result.response).id, pieces, (await result.usage).totalTokens]));`;

it.each([
  [
    "openai in JavaScript",
    JAVASCRIPT,
    `const options = { stream_options: { include_usage: true }, variables: { shop: "Acme" } };
    const pieces = [];
    const { id, usage } = await openai.chat.completions.stream({ model: "support", messages, ...options })
      .on("content", (piece) => pieces.push([piece, Date.now()]))
      .finalChatCompletion();
    console.log(JSON.stringify([id, pieces, usage.total_tokens]));`,
    { variables: { shop: "Acme" } },
  ],
  [
    "openai in Python",
    PYTHON,
    [
      "import json, time",
      'options = {"stream_options": {"include_usage": True}, "extra_body": {"variables": {"shop": "Acme"}}}',
      "pieces = []",
      'for chunk in openai.chat.completions.create(model="support", messages=messages, stream=True, **options):',
      "    pieces += [[c.delta.content.encode().decode(), time.time() * 1000] for c in chunk.choices if c.delta.content]",
      "print(json.dumps([chunk.id, pieces, chunk.usage.total_tokens]))",
    ].join("\n"),
    { variables: { shop: "Acme" } },
  ],
  [
    "@ai-sdk/openai",
    AI_SDK,
    streamWithAiSdk('model: whetstone.chat("support"), providerOptions: { openai: { user: "mina" } }'),
    { author: "mina" },
  ],
  [
    "@ai-sdk/openai-compatible",
    AI_SDK,
    streamWithAiSdk(`model: createOpenAICompatible({ name: "whetstone", includeUsage: true, ...settings })("support"),
      providerOptions: { whetstone: { variables: { shop: "Acme" } } }`),
    { variables: { shop: "Acme" } },
  ],
])("streams a draft to %s as it is written", async (_, phrase, more, fields) => {
  const [id, pieces, tokens] = JSON.parse(await run(phrase, more));
  expect([pieces.map(([piece]) => piece).join(""), tokens]).toEqual([REPLY, 120]);
  expect(pieces.at(-1)[1] - pieces[0][1]).toBeGreaterThan(PAUSE_MS / 2);
  expect(await findDraft(id)).toMatchObject({ ai_draft: REPLY, ...fields });
});

it.each([
  [
    JAVASCRIPT,
    `const tools = [{ type: "function", function: { name: "f" } }];
    await openai.chat.completions.create({ model: "support", messages, tools })
      .catch((error) => console.log(error.constructor.name, error.param, error.code));`,
    "BadRequestError tools invalid_input",
  ],
  [
    PYTHON,
    [
      'try: openai.chat.completions.create(model="suport", messages=messages, stream=True)',
      "except Exception as error: print(type(error).__name__, error.code)",
    ].join("\n"),
    "NotFoundError not_found",
  ],
  [
    AI_SDK,
    'await generateText({ model: whetstone("support"), prompt: "Hi" }).catch((error) => console.log(error.message));',
    "Whetstone serves only Chat Completions",
  ],
])("raises the client's own error after the example that has `%s`", async (phrase, more, expected) => {
  expect(await run(phrase, more)).toContain(expected);
});

it("stores the whole draft of a client that exits after the first token", async () => {
  const id = await run(
    JAVASCRIPT,
    `for await (const { id } of await openai.chat.completions.create({ model: "support", messages, stream: true })) {
      console.log(id);
      process.exit();
    }`,
  );
  await expect(findDraft(id)).rejects.toThrow("not_found");
  await vi.waitFor(async () => expect((await findDraft(id)).ai_draft).toBe(REPLY), 10 * PAUSE_MS);
});
