import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it } from "vitest";
import { evalSuiteFingerprint, loadEvalSuite } from "../../src/evals/store.ts";
import { servicesOf } from "../../src/platform/config/env.ts";
import { message } from "../support/fake-model.ts";
import { api, finish, model, request } from "../support/worker.ts";

const CONTENT = "Answer {{name}} kindly. See references/말투.md.\n";
const plain = { type: "text/plain" };
let count = 0;
let name = "";
let at = "";
const stored = () => loadEvalSuite(servicesOf(env).db, name);
const inputs = async (query = "") => (await api("GET", `${at}/cases${query}`)).items.map(({ input }) => input);

beforeEach(async () => {
  name = `support-${count++}`;
  at = `/skills/${name}`;
  await api("PUT", at, { content: CONTENT });
});

describe("a checklist", () => {
  it("is stored from its file, and survives an invalid replacement", async () => {
    await api("PUT", `${at}/checklist`, "items:\n  - id: a\n    regex: ^Dear\n", { type: "application/yaml" });
    const refused = await request("PUT", `${at}/checklist`, { items: [{ id: "b", question: "Ok?", gaurd: true }] });
    expect(refused).toMatchObject({ status: 422, body: { detail: expect.stringContaining('unknown key "gaurd"') } });
    expect((await api("GET", `${at}/checklist`)).items).toEqual([{ id: "a", regex: "^Dear", weight: 1, guard: false }]);

    await api("DELETE", `${at}/checklist`);
    expect((await request("GET", `${at}/checklist`)).status).toBe(404);
  });

  it("needs a skill, and the admin key", async () => {
    const checklist = { items: [{ id: "a", json: true }] };
    expect((await request("PUT", "/skills/nobody/checklist", checklist)).status).toBe(404);
    const { key } = await api("POST", "/keys", { name: "app" });
    expect((await request("PUT", `${at}/checklist`, checklist, { key })).status).toBe(403);
  });
});

describe("cases", () => {
  it("are replaced, added to and removed", async () => {
    await api("PUT", `${at}/cases`, ["old"]);
    await api("PUT", `${at}/cases`, "\uFEFFID;Input;name\r\n1;Late, again;José\r\n", { type: "text/csv" });
    await api("POST", `${at}/cases`, { cases: "one\ntwo", format: "lines" });
    const { items } = await api("POST", `${at}/cases`, { input: "one", expectations: ["Is short"] });
    expect(items).toMatchObject([
      { id: "1", input: "Late, again", variables: { name: "José" } },
      { input: "one", expectations: ["Is short"] },
      { input: "two" },
    ]);
    await api("DELETE", `${at}/cases/${items[2].id}`);
    await api("PUT", `${at}/cases`, await api("GET", `${at}/cases`));
    expect((await stored()).cases).toEqual(items.slice(0, 2));
  });

  it("are never overwritten by an added case of the same id", async () => {
    await api("PUT", `${at}/cases`, [{ id: 1, input: "first" }]);
    expect((await request("POST", `${at}/cases`, [{ id: 1, input: "second" }])).status).toBe(422);
    expect((await request("DELETE", `${at}/cases`)).status).toBe(422);
    expect(await inputs()).toEqual(["first"]);
  });

  it("keep their order up to the limit, and no further", async () => {
    const many = Array.from({ length: 1000 }, (_, n) => `Ticket ${n} ${"x".repeat(900)}`);
    await api("PUT", `${at}/cases`, many.join("\n---\n"), plain);
    await api("POST", `${at}/cases`, [many[0]]);
    expect((await request("POST", `${at}/cases`, ["one more"])).status).toBe(413);
    expect(await inputs()).toEqual(many);
  });
});

describe("drafted cases", () => {
  const drafted = (input) => ({
    input,
    variables: [
      { name: "name", value: "Kim" },
      { name: "stray", value: "x" },
    ],
  });

  it("count only once a person accepts them", async () => {
    await api("PUT", `${at}/cases`, [{ input: "Known", name: "Kim" }]);
    await api("PUT", `${at}/checklist`, { items: [{ id: "a", question: "Is it warm?" }] });
    model.respond = () => ({ cases: ["Known", " ", "환불?", "환불?", "Angry", "Vague", "Too many"].map(drafted) });
    const { result } = await finish(await api("POST", `${at}/cases/draft`, { count: 3 }));

    for (const part of [CONTENT, "Is it warm?", '"Known"', "Write 3"]) expect(model.requests[0].user).toContain(part);
    expect(result.cases[0]).toEqual({ id: expect.any(String), input: "환불?", variables: { name: "Kim" } });
    expect(await inputs("?status=drafted")).toEqual(["환불?", "Angry", "Vague"]);
    expect((await stored()).cases).toHaveLength(1);

    const ids = [result.cases[1].id];
    expect((await request("POST", `${at}/cases/accept`, { ids: [...ids, "typo"] })).status).toBe(404);
    await api("POST", `${at}/cases/accept`, { ids });
    await api("POST", `${at}/cases/accept`, { ids });
    expect(await inputs()).toEqual(["Known", "Angry"]);

    await api("DELETE", `${at}/cases/${result.cases[0].id}`);
    await api("POST", `${at}/cases/accept`);
    expect([await inputs(), await inputs("?status=drafted")]).toEqual([["Known", "Angry", "Vague"], []]);
  });

  it.each([
    [() => message('{"cases": [', { stop_reason: "max_tokens" }), "cut short"],
    [() => ({ cases: [] }), "no new case"],
  ])("fail with the cause when the reply is unusable", async (respond, cause) => {
    model.respond = respond;
    const job = await finish(await api("POST", `${at}/cases/draft`));
    expect(job).toMatchObject({ status: "failed", error: expect.stringContaining(cause) });
    expect(await inputs("?status=drafted")).toEqual([]);
  });
});

describe("attached files", () => {
  it("are kept unchanged, and meet the skill's needs", async () => {
    const file = `${at}/files/references/${encodeURIComponent("말투".normalize("NFD"))}.md`;
    const content = "\uFEFF존댓말 {{name}}\r\n";
    expect((await api("GET", `${at}/needs`)).missing_files).toEqual(["references/말투.md"]);
    await api("PUT", file, { content: "first" });
    await api("PUT", file, content, { type: "text/markdown" });
    expect(await api("GET", file)).toBe(content);
    expect((await stored()).files).toEqual([{ path: "references/말투.md", content }]);
    expect(await api("GET", `${at}/needs`)).toEqual({ missing_files: [], scripts: [], tools: [] });
    await api("DELETE", file);
    expect((await api("GET", `${at}/files`)).items).toEqual([]);
  });

  it.each([
    ["generate", {}],
    ["champion", { axes: ["clarity"] }],
  ])("are sent with placeholders unfilled when the skill is executed by %s", async (call, more) => {
    await api("PUT", at, { content: "Greet {{name}}." });
    await api("PUT", `${at}/files/tone.md`, { content: "Warm, {{name}}." });
    model.respond = () => "Hello";
    const answer = await api("POST", `${at}/${call}`, { input: "Say hello", variables: { name: "Ana" }, ...more });
    if (call === "champion") await finish(answer);
    expect(model.requests[0].system).toBe("Attached file tone.md:\n<file>\nWarm, {{name}}.\n</file>\n\nGreet Ana.");
  });

  it.each(["..%2Fa.md", "%2Fa.md", "a%5Cb.md", "a//b.md", ".hidden", "a%22.md", "SKILL.md"])(
    "refuse the path %s",
    async (path) => {
      expect((await request("PUT", `${at}/files/${path}`, "text", plain)).status).toBe(422);
    },
  );

  it("refuse what is not text, and more than the limit", async () => {
    expect((await request("PUT", `${at}/files/a.bin`, "a\0b", plain)).status).toBe(422);
    const large = "x".repeat(250 * 1024);
    await api("PUT", `${at}/files/a.md`, large, plain);
    await api("PUT", `${at}/files/a.md`, large, plain);
    expect((await request("PUT", `${at}/files/b.md`, large, plain)).status).toBe(413);
    expect((await api("GET", `${at}/files`)).items).toEqual([{ path: "a.md", bytes: large.length }]);
  });
});

it("a fingerprint detects a change in the text, checks, cases or files, but not in names or order", async () => {
  const [a, b] = [
    { id: "1", input: "a" },
    { id: "2", input: "b" },
  ];
  const evals = { checklist: { name: "x", items: [{ id: "q", weight: 1 }] }, cases: [a, b], files: [] };
  const same = { ...evals, checklist: { ...evals.checklist, name: "y" }, cases: [b, { ...a, id: "9" }] };
  expect(await evalSuiteFingerprint("text", same)).toBe(await evalSuiteFingerprint("text", evals));
  const changes = [{}, { checklist: { items: [{ id: "q", weight: 2 }] } }, { cases: [a] }, { files: [{ path: "f" }] }];
  const prints = [
    evalSuiteFingerprint("other", evals),
    ...changes.map((change) => evalSuiteFingerprint("text", { ...evals, ...change })),
  ];
  expect(new Set(await Promise.all(prints)).size).toBe(5);
});
