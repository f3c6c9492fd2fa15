// Tests every code block of the docs against one real server and a fake model. Pages run in the order of their file
// names. A shell or TypeScript block runs as written and must succeed. Any other block needs an entry in READ.
import { globSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { parseEnv } from "node:util";
import { runInNewContext } from "node:vm";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { parse as parseYaml } from "yaml";
import { serveLoopback } from "../../bench/loopback.ts";
import { type Server, startServer } from "../../bench/server.ts";
import manifest from "../../package.json" with { type: "json" };
import clientManifest from "../../packages/client/package.json" with { type: "json" };
import { needsWorkspace, readChecklist } from "../../src/evals/checklist.ts";
import { ambiguityScore } from "../../src/features/tasks/interview.ts";
import { SETTING_NAMES } from "../../src/platform/config/settings.ts";
import { findModel } from "../../src/platform/llm/catalog.ts";
import { addLearnedRule, learnedRules } from "../../src/skills/learned-rules.ts";
import { CHECKLIST, EVALS, INPUTS, makeProject, ROOT, SKILL, serveFake, serveModel } from "../support/cli.ts";
import { BLOCKS } from "../support/docs/pages.ts";
import { makeDocsShell } from "../support/docs/reader.ts";
import { findPlugin, initRepository } from "../support/fake-claude-code.ts";
import { FakeTelegram } from "../support/fake-telegram.ts";
import { fakeWorker } from "../support/fake-wrangler.ts";

const TELEGRAM = { TELEGRAM_BOT_TOKEN: "1:test-token", TELEGRAM_CHAT_ID: "42", TELEGRAM_WEBHOOK_SECRET: "secret" };
const WITH_TONE = `${SKILL}\nSee [the tone](references/tone.md).\n`;
const blockWith = (phrase) => BLOCKS.find(({ code }) => code.includes(phrase)).code;
const linesOf = ({ calls }) => calls.map(({ words }) => words.join(" "));
const lastResponseOf = ({ calls }) => JSON.parse(calls.at(-1).out);
let model: Awaited<ReturnType<typeof serveModel>>;
let telegram: Awaited<ReturnType<typeof serveFake>>;
let deployed: Awaited<ReturnType<typeof serveLoopback>>;
let server: Server;
let reader: ReturnType<typeof makeDocsShell>;

beforeAll(async () => {
  model = await serveModel();
  telegram = await serveFake(new FakeTelegram());
  server = await startServer({ ...model.settings, ...TELEGRAM, TELEGRAM_API_ROOT: telegram.url });
  for (const name of ["email", "support"]) await server.call("PUT", `/v1/skills/${name}`, { content: SKILL });
  const edits = INPUTS.slice(0, 6).map((input) => `${input} We utilize a courier.,${input} We use a courier.`);
  reader = makeDocsShell(
    {
      "skills/ad-creative/SKILL.md": SKILL,
      "skills/ad-creative/evals/checklist.yaml": CHECKLIST,
      "past.csv": ["draft,final", ...edits].join("\n"),
      "replies.csv": "Suggestion,What we sent\nWe apologise.,Sorry.",
      "checklist.yaml": blockWith("name: support-quality"),
      "cases.csv": ["input", ...INPUTS.slice(0, 3)].join("\n"),
      "references/tone.md": "Calm.",
    },
    {
      WHETSTONE_URL: server.url,
      WHETSTONE_KEY: server.key,
      ...TELEGRAM,
      TELEGRAM_API_ROOT: telegram.url,
    },
  );
  deployed = await serveLoopback(fakeWorker(reader.outside));
  reader.env.DEPLOYED_URL = deployed.url;
}, 120_000);

afterAll(async () => {
  await server?.close();
  for (const fake of [model, telegram, deployed]) fake?.close();
  reader?.remove();
});

/** Keyed by language. Each returns what the block printed. */
const RUN = {
  sh: (code) => reader.shell(code),
  ts(code) {
    const given = { textThatMinaSent: "Be brief.", url: server.url, adminKey: server.key };
    const head = `Object.assign(globalThis, ${JSON.stringify(given)}, { writeWithYourModel: async (text) => text });`;
    reader.write("sample.mts", `${head}\n${code}`);
    return reader.shell("node sample.mts");
  },
};

/** What a block needs beforehand, keyed by a phrase in its code, so that it does not depend on another page. */
const PREPARE = {
  "whetstone eval report --agent claude"() {
    reader.write("skills/report/SKILL.md", `${SKILL}Run \`scripts/total.sh\`.\n`);
    reader.write("skills/report/scripts/total.sh", "echo Total > report.md; echo 6 > total.txt");
    reader.write("skills/report/evals/checklist.yaml", blockWith("id: ran-the-script"));
    reader.write("skills/report/evals/evals.json", '["Add it up."]');
  },
  "whetstone eval greeting"() {
    reader.write("skills/greeting/SKILL.md", SKILL);
    reader.write("skills/greeting/evals/checklist.yaml", "items: [{ id: way, contains: way }]");
    reader.write("skills/greeting/evals/evals.json", '["Where is it?"]');
  },
  "capture on": () => initRepository(reader),
  "capture draft": () => reader.write("ads/spring.md", "Spring is here!!!\n"),
  async "/support/optimize"() {
    await server.call("PUT", "/v1/skills/support/checklist", { items: [{ id: "thanks", contains: "Thanks" }] });
    await server.call("PUT", "/v1/skills/support/cases", INPUTS.slice(0, 3));
  },
};

/** Checks on the result of a block that ran, keyed by a phrase in its code. */
const EFFECTS = {
  "whetstone eval report --agent claude": ({ out }) => expect(out).toMatch(/Score +1\.00/),
  "whetstone eval greeting": ({ out }) => expect(out).toMatch(/Score +1\.00.*Against +no skill.*Verdict +passed/s),
  "npm start -- --example": ({ out }) => expect(out).toMatch(/APPLIED .*utilize.*\/sign-in\?token=/s),
  // Installing needs the npm registry, so `npm run test:package` does that.
  "npm pack ./packages/client": (ran) =>
    expect(linesOf(ran)[1]).toBe(`npm install whetstone@file:${clientManifest.name}-${clientManifest.version}.tgz`),
  "npm pack  ": (ran) =>
    expect(linesOf(ran)).toContain(`npm install --global ./${manifest.name}-${manifest.version}.tgz`),
  async "npm run deploy"(first) {
    expect(first.out).toMatch(/shown only this once: wsa_\w{48}\n+Whetstone is running/);
    expect(reader.read("../ADMIN_KEY")).toBe(/wsa_\w+/.exec(first.out)[0]);
  },
  "wrangler secret put": ({ calls }) => expect(SETTING_NAMES).toContain(calls[0].words.at(-1)),
  "llama-server -m": ({ calls: [{ words }] }) =>
    expect(blockWith("MODEL_WRITE=")).toContain(`127.0.0.1:${words[words.indexOf("--port") + 1]}/v1\n`),
  "MODEL_WRITE="(_, code) {
    const settings = parseEnv(code);
    expect(SETTING_NAMES).toEqual(expect.arrayContaining(Object.keys(settings)));
    expect(findModel(settings, settings.MODEL_WRITE)).toMatchObject({ input: 0, output: 0 });
  },
  async "/setWebhook"(ran) {
    const [, webhook, secret] = /\/bot1:test-token\/setWebhook -d url=(\S+) -d secret_token=(\S+)$/.exec(
      linesOf(ran)[0],
    );
    // As Telegram would then post.
    const headers = { "x-telegram-bot-api-secret-token": secret, "content-type": "application/json" };
    const update = { method: "POST", headers, body: '{"update_id": 1}' };
    expect((await fetch(server.url + new URL(webhook).pathname, update)).ok).toBe(true);
  },
  async "claude mcp add"({ calls: [{ words }] }) {
    const [url, flag, header] = words.slice(-3);
    expect(flag).toBe("--header");
    const client = new Client({ name: "test", version: "1" });
    const requestInit = { headers: [header.split(": ")] };
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
    const { structuredContent } = await client.callTool({ name: "get_prompt", arguments: { skill: "email" } });
    await client.close();
    expect(structuredContent).toMatchObject({ prompt: expect.stringContaining("Be kind."), version: 1 });
  },
  "/skills/email/challenges": (ran) =>
    expect(lastResponseOf(ran).result.winner).toMatch(/champion|challenger|undecided/),
  "put checklist": async () => expect((await server.call("GET", "/v1/skills/support/checklist")).items).toHaveLength(3),
  "/v1/debates": (ran) => expect(lastResponseOf(ran).result.output).toContain("on its way"),
  "/support/optimize": (ran) => expect(lastResponseOf(ran)).toMatchObject({ kind: "optimize", status: "done" }),
  "/v1/tasks": async (ran) => expect(await server.finish(lastResponseOf(ran))).toMatchObject({ status: "done" }),
  "whetstone init ad-creative": ({ out }) => expect(out).toMatch(/wrote 20 cases.*Estimate.*Verdict +improved/s),
  "whetstone addresses create": ({ out }) => expect(out).toMatch(/^finals\+wsm_\w+@example\.com\n$/),
  "whetstone import replies.csv": ({ out }) => expect(out).toContain("1 draft and 1 final. Added 1"),
  "whetstone import past.csv": ({ out }) => expect(out).toMatch(/Added 6.*APPLIED .*utilize/s),
  '{ author: "mina" }': async () =>
    expect((await server.call("GET", "/v1/drafts?skill=email")).items).toMatchObject([
      { version: 1, author: "mina", edit_ratio: expect.any(Number) },
    ]),
  'fallback: "Write for': async () => {
    const [{ id }] = (await server.call("GET", "/v1/drafts?skill=support")).items;
    expect(await server.call("GET", `/v1/drafts/${id}`)).toMatchObject({ version: 1, variables: { shop: "Acme" } });
  },
  "left our warehouse": (ran) => expect(lastResponseOf(ran)).toEqual({ draft_id: null }),
  "shop-1042": (ran) => expect(lastResponseOf(ran)).toMatchObject({ version: 1, edit_ratio: 0.4 }),
  "claude plugin install": ({ calls }) => findPlugin(calls[1].words.at(-1)),
  async "capture draft"({ out }) {
    expect(out).toMatch(/Sent 1 draft.*feedback on 1 draft/s);
    await reader.shell("whetstone capture off");
  },
  "doctor --probe": ({ out }) => expect(out.match(/ok +Probe: \w+: \S+ answered/g)).toHaveLength(3),
  "/v1/erasures": (ran) => expect(lastResponseOf(ran)).toMatchObject({ kind: "erase", status: "done" }),
  "whetstone learn replies"({ out }) {
    for (const line of blockWith("APPLIED ").split("\n")) expect(out).toContain(line);
  },
  "whetstone pull replies": ({ out }) => expect(out).toMatch(/## Learned rules\n\n- Write "use"[^\n]+\n$/),
  "order-help --budget 2 --write"({ out }) {
    expect(out).toMatch(/Verdict +improved/);
    expect(reader.read("skills/order-help/SKILL.md")).not.toBe(
      reader.read("skills/order-help/evals/backup-original.md"),
    );
  },
  "whetstone promote production": ({ out }) => expect(out).toMatch(/"behind":false.*up to date.*First release/s),
  "whetstone rename": ({ out }) => expect(out).toContain("Moved skills/ads to skills/ad-creative."),
  async LANGFUSE_BASE_URL(_, code) {
    const call =
      'curl -s -u "$LANGFUSE_PUBLIC_KEY:$LANGFUSE_SECRET_KEY" "$LANGFUSE_BASE_URL/api/public/v2/prompts/email"';
    expect(lastResponseOf(await reader.shell(`${code}\n${call}`))).toMatchObject({ type: "text", name: "email" });
  },
  "createApi(": ({ out }) => expect(out).toBe("done\n404\n"),
};

async function expectChatModel(name) {
  const request = { model: name, messages: [{ role: "user", content: "Hello" }] };
  expect(await server.call("POST", "/v1/chat/completions", request)).toMatchObject({ object: "chat.completion" });
}

/** Checks for blocks that are not programs, keyed by a phrase in them. Each goes through the code that handles it. */
const READ = {
  // The block that runs an agent uses this checklist.
  "id: ran-the-script": (code) => expect(readChecklist(code).items.every(needsWorkspace)).toBe(true),
  async "name: Score the skill"(code) {
    const { run } = parseYaml(code).jobs.eval.steps.find(({ name }) => name === "Score it");
    const files = { "SKILL.md": SKILL, "evals/checklist.yaml": CHECKLIST, "evals/evals.json": '["Where is it?"]' };
    for (const [path, text] of Object.entries(files)) reader.write(`pr/skills/support/${path}`, text);
    reader.write("base/skills/support/SKILL.md", SKILL);
    const { out } = await reader.shell(run);
    expect(out).toMatch(/Against +version|Against +the other copy/);
    expect(reader.read("report.md")).toContain("below the minimum score");
  },
  async 'from "openai"'(code) {
    reader.write(
      "sample.mjs",
      code.replace('"openai"', JSON.stringify(pathToFileURL(`${ROOT}/node_modules/openai/index.mjs`))),
    );
    const [id] = (await reader.shell("node sample.mjs")).out.split(" ");
    expect(await server.call("GET", `/v1/drafts/${id}`)).toMatchObject({ skill: "support", author: "mina" });
  },
  // These two need their SDKs, so `npm run test:openai` runs them.
  "from openai import": (code) => expectChatModel(/model="(\w+)"/.exec(code)[1]),
  'from "ai"': (code) => expectChatModel(/\.chat\("(\w+)"\)/.exec(code)[1]),
  // A diagram.
  "drafts + finals ──▶": (code) => expect(code).not.toMatch(/whetstone|npm|curl/),
  // The block before it compares this with the command's output.
  "APPLIED ": (code) => expect(code).toMatch(/^APPLIED .*\nPROPOSED /),
  // Zendesk fills in the placeholders as JSON strings.
  async "{{ticket.id}}"(code) {
    const ai_draft = 'We apologise for the wait. Choose "Export" on the billing page to get your invoices.';
    const drafts = [7, 8].map((ticket) => ({ id: `zd-${ticket}`, skill: "support", ai_draft, context: { ticket } }));
    await server.call("POST", "/v1/drafts/batch", { drafts });
    const values = {
      "ticket.latest_public_comment_html": `<div class="zd-comment">${ai_draft.replace("We apologise", "Sorry")}</div>`,
      ...{ "current_user.email": "ana@example.com", "ticket.id": "7", "ticket.latest_public_comment.id": "9001" },
    };
    const body = code.replace(/\{\{(.+?)\}\}/g, (_, name) => JSON.stringify(values[name]).slice(1, -1));
    expect(await server.call("POST", "/v1/finals", JSON.parse(body))).toEqual({ draft_id: "zd-7" });
  },
  "ambiguity = "(code) {
    const clarity = { goal: 0.9, constraints: 0.5, criteria: 0.2 };
    const ambiguity = runInNewContext(code.replaceAll("×", "*"), { ...clarity });
    expect(ambiguityScore(clarity)).toBeCloseTo(ambiguity);
  },
  async "name: support-quality"(code) {
    await server.call("PUT", "/v1/skills/listed", { content: SKILL });
    const headers = { authorization: `Bearer ${server.key}`, "content-type": "application/yaml" };
    await fetch(`${server.url}/v1/skills/listed/checklist`, { method: "PUT", headers, body: code });
    const { items } = await server.call("GET", "/v1/skills/listed/checklist");
    expect(items.map(({ id }) => id)).toEqual(["answer", "short", "no-promises"]);
  },
  async '"release-notes"'(code) {
    await server.call("POST", "/v1/axes", JSON.parse(code));
    expect((await server.call("GET", "/v1/skills/sales-email/axes")).axes).toHaveLength(2);
  },
  async '"missing_files"'(code) {
    const content = `${WITH_TONE.replace("\n---", "\nallowed-tools: Bash\n---")}Run scripts/fill.py.\n`;
    await server.call("PUT", "/v1/skills/needy", { content });
    expect(await server.call("GET", "/v1/skills/needy/needs")).toEqual(JSON.parse(code));
  },
  async '"metric"'(code) {
    const job = await server.finish(await server.call("POST", "/v1/skills/email/optimize", JSON.parse(code)));
    expect(job.status).toBe("waiting");
    await server.call("POST", `/v1/jobs/${job.id}/cancel`);
  },
  '"my-model"': (code) =>
    expect(findModel({ MODEL_PRICES: code }, "my-model")).toMatchObject(JSON.parse(code)["my-model"]),
  "## Learned rules"(code) {
    const [{ text, date }] = learnedRules(code);
    expect(addLearnedRule("", text, { date, language: "en" })).toBe(`${code}\n`);
  },
  async '-- Open with "Dear"'(code) {
    const [before, after] = ["-", "+"].map((sign) =>
      code
        .split("\n")
        .filter((line) => line[0] === sign)
        .map((line) => `${line.slice(1)}\n`)
        .join(""),
    );
    await server.call("PUT", "/v1/skills/undone", { content: before });
    await server.call("PATCH", "/v1/skills/undone/settings", { model_analysis: false });
    const mail = (greeting, name, days) => `${greeting} ${name},\n\nRefunds are available within ${days} days.`;
    const drafts = ["Ana", "Bo", "Cy"].map((name) => ({
      skill: "undone",
      ai_draft: mail("Dear", name, 30),
      human_final: mail("Hi", name, 14),
    }));
    await server.call("POST", "/v1/drafts/batch", { drafts });
    const { result } = await server.finish(await server.call("POST", "/v1/skills/undone/learn", {}));
    for (const { proposal_id } of result.patterns)
      await server.call("POST", `/v1/proposals/${proposal_id}/approve`, {});
    expect((await server.call("GET", "/v1/skills/undone")).content).toBe(after);
  },
  async "- When audience is"(code) {
    await server.call("PUT", "/v1/skills/situated", { content: `${SKILL}\n${code}\n` });
    const promptFor = async (audience) =>
      (await server.call("GET", `/v1/skills/situated/prompt?context.audience=${audience}`)).prompt;
    expect(await promptFor("external")).toContain('- Write "colleagues"');
    expect(await promptFor("internal")).not.toContain("colleagues");
  },
  async "evals/backup-original.md"(code) {
    const files = { "SKILL.md": WITH_TONE, "references/tone.md": "Calm.", "evals/checklist.yaml": CHECKLIST };
    const project = makeProject(
      { ...files, "evals/evals.json": EVALS },
      { WHETSTONE_URL: server.url, WHETSTONE_KEY: server.key },
    );
    onTestFinished(project.remove);
    await project.run("optimize", "--write");
    const listed = Array.from(code.matchAll(/^ +(\S+)/gm), ([, path]) => path);
    expect(globSync(["**/*.*", ".*"], { cwd: project.folder }).sort()).toEqual(listed.sort());
  },
};

const entriesFor = (table, code) =>
  Object.keys(table).flatMap((phrase) => (code.includes(phrase) ? table[phrase] : []));

it.each(BLOCKS.map((block) => [block.place, block]))("%s", async (_, { lang, code }) => {
  for (const prepare of entriesFor(PREPARE, code)) await prepare();
  if (RUN[lang]) {
    const ran = await RUN[lang](code);
    for (const check of entriesFor(EFFECTS, code)) await check(ran, code);
  } else {
    const [read] = entriesFor(READ, code);
    expect(read, "No test reads this block. Add it to READ.").toBeDefined();
    await read(code);
  }
  expect(model.invalidRequests).toEqual([]);
});

it("has no entry for a block that is gone", () => {
  const phrases = Object.keys({ ...PREPARE, ...EFFECTS, ...READ });
  expect(phrases.filter((phrase) => !BLOCKS.some(({ code }) => code.includes(phrase)))).toEqual([]);
});

it.each([
  ["a command that fails", "whetstone rollback nothing\necho on", "has no version"],
  ["a refused call", 'curl "$WHETSTONE_URL/v1/skills"', "401"],
  ["a program without a stand-in", "some-installer", "not found"],
  ["a script that does not exist", "npm run nothing", "no script"],
])("would fail a sample with %s", async (_, script, cause) => {
  await expect(reader.shell(script)).rejects.toThrow(cause);
});
