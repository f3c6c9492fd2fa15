import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { routes } from "../../src/api/routes/index.ts";
import { api, model, request, send } from "../support/worker.ts";

const calls = routes.map(({ method, path }) => [method, path.replace(/:\w+/g, "1")]);

it("lets nobody in without a key, except to the health check", async () => {
  for (const [method, path] of calls) {
    expect((await send(`/v1${path}`, { method })).status, path).toBe(401);
    expect((await request(method, path, undefined, { key: "test-admin-kez" })).status, path).toBe(401);
  }
  expect((await send("/health")).status).toBe(200);
});

it("refuses everything when ADMIN_KEY is not set", async () => {
  const { key } = await api("POST", "/keys", { name: "app" });
  env.ADMIN_KEY = "";
  for (const tried of ["", "undefined", key]) {
    expect(await request("GET", "/skills/a/prompt", undefined, { key: tried })).toMatchObject({ status: 503 });
  }
});

it("lets an app key fetch prompts, generate and capture, and nothing else", async () => {
  const { key } = await api("POST", "/keys", { name: "app" });
  const open = [];
  for (const [method, path] of calls) {
    if ((await request(method, path, undefined, { key })).status !== 403) open.push(`${method} ${path}`);
  }
  expect(open).toEqual([
    "GET /skills/1/prompt",
    "POST /skills/1/generate",
    "POST /chat/completions",
    "POST /drafts",
    "POST /drafts/batch",
    "POST /drafts/1/final",
    "POST /drafts/1/feedback",
    "POST /finals",
  ]);
});

it("restricts a key to its skills, stores only its hash, and revokes it", async () => {
  for (const name of ["mine", "theirs"]) await api("PUT", `/skills/${name}`, { content: name });
  await api("POST", "/drafts", { id: "secret", skill: "theirs", ai_draft: "private" });
  const { id, key } = await api("POST", "/keys", { name: "tied", skills: ["mine"] });
  const status = async (...call) => (await request(call[0], call[1], call[2], { key })).status;

  expect(await status("GET", "/skills/mine/prompt")).toBe(200);
  expect(await status("GET", "/skills/theirs/prompt")).toBe(403);
  expect(await status("POST", "/skills/theirs/generate", { input: "x" })).toBe(403);
  expect(await status("POST", "/drafts", { skill: "theirs", ai_draft: "x" })).toBe(403);
  expect(
    await status(
      "POST",
      "/drafts/batch",
      ["mine", "theirs"].map((skill) => ({ skill, ai_draft: "x" })),
    ),
  ).toBe(403);
  expect(await status("POST", "/drafts/secret/final", { human_final: "x" })).toBe(403);
  expect(
    JSON.stringify([await env.DB.prepare("select * from app_keys").all(), await api("GET", "/keys")]),
  ).not.toContain(key);

  await api("DELETE", `/keys/${id}`);
  expect(await status("GET", "/skills/mine/prompt")).toBe(401);
});

it("responds to invalid JSON and unknown paths with a problem", async () => {
  const response = await send("/v1/drafts", {
    method: "POST",
    headers: { authorization: "Bearer test-admin-key" },
    body: "{",
  });
  expect(response.headers.get("content-type")).toBe("application/problem+json");
  expect(await response.json()).toMatchObject({ status: 400, detail: expect.stringContaining("not valid JSON") });
  expect(await request("GET", "/nothing")).toMatchObject({ status: 404, body: { title: "Not Found" } });
});

it("enforces a key's rate limit, and still serves it prompts", async () => {
  await api("PUT", "/skills/busy", { content: "Write." });
  const [limited, other] = await Promise.all(
    [2, null].map((calls_a_minute) => api("POST", "/keys", { name: "app", calls_a_minute })),
  );
  const capture = ({ key }) =>
    send("/v1/drafts", {
      method: "POST",
      headers: { authorization: `Bearer ${key}` },
      body: '{"skill": "busy", "ai_draft": "x"}',
    });
  vi.setSystemTime(new Date("2027-01-01T00:00:45Z"));
  const answers = [await capture(limited), await capture(limited), await capture(limited), await capture(other)];
  expect(answers.map(({ status }) => status)).toEqual([201, 201, 429, 201]);
  expect(answers[2].headers.get("retry-after")).toBe("15");
  expect((await request("GET", "/skills/busy/prompt", undefined, limited)).status).toBe(200);
  vi.setSystemTime(new Date("2027-01-01T00:01:00Z"));
  expect((await capture(limited)).status).toBe(201);
});

describe("a draft", () => {
  const keyOf = (name) => api("POST", "/keys", { name });
  const draft = (id) => ({ id, skill: "shared", input: "Private question", ai_draft: "Private answer" });
  const generate = (id) => ["/skills/shared/generate", { id, input: "Private question" }];
  const usesOf = (id) => [
    [`/drafts/${id}/final`, { human_final: "Other" }],
    [`/drafts/${id}/feedback`, { feedback_rating: 1 }],
    ["/drafts", { ...draft(id), human_final: "Other" }],
    ["/drafts/batch", [{ ...draft(id), feedback_rating: 1 }]],
    generate(id),
  ];
  async function statusesOf(id, key) {
    const statuses = [];
    for (const [path, body] of usesOf(id)) statuses.push((await request("POST", path, body, key)).status);
    return statuses;
  }
  const [ALLOWED, REFUSED] = [
    [200, 200, 201, 201, 201],
    [403, 403, 409, 409, 409],
  ];

  beforeEach(async () => {
    await api("PUT", "/skills/shared", { content: "Write." });
    model.respond = () => "Private answer";
  });

  it.each([
    ["captured", ["/drafts", draft("captured")]],
    ["generated", generate("generated")],
  ])("that is %s belongs to its key's name, and to the admin", async (id, [path, body]) => {
    await api("POST", path, body, await keyOf("a"));
    const stored = await api("GET", `/drafts/${id}`);
    for (const name of ["b", "admin", "(whetstone)"]) expect(await statusesOf(id, await keyOf(name))).toEqual(REFUSED);
    expect(await api("GET", `/drafts/${id}`)).toEqual(stored);
    expect([await statusesOf(id, await keyOf("a")), await statusesOf(id)]).toEqual([ALLOWED, ALLOWED]);
  });

  it("that the admin stored is closed to an app key called admin, also over MCP", async () => {
    await api("POST", "/drafts", draft("admins"));
    const { key } = await keyOf("admin");
    const response = await send("/mcp", {
      method: "POST",
      headers: {
        authorization: `Bearer ${key}`,
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
      },
      body: JSON.stringify({
        jsonrpc: "2.0",
        id: 1,
        method: "tools/call",
        params: { name: "record_final", arguments: { id: "admins", human_final: "Other" } },
      }),
    });
    expect(await response.text()).toContain("belongs to another app");
  });

  it("of the first release stays usable by its app", async () => {
    const [a, b] = [await keyOf("a"), await keyOf("b")];
    await api("POST", "/drafts", draft("old-captured"), a);
    await api("POST", ...generate("old-generated"), a);
    await env.DB.exec("update drafts set owner = null where id in ('old-captured', 'old-generated')");
    expect(await statusesOf("old-captured", b)).toEqual(REFUSED);
    expect(await statusesOf("old-captured", a)).toEqual(ALLOWED);
    const finish = (human_final, key) => request("POST", "/drafts/old-generated/final", { human_final }, key);
    expect((await finish("Mine", a)).body).toMatchObject({ ai_draft: "", input: null, diff: null, edit_ratio: 1 });
    expect([(await finish("Mine", a)).status, (await finish("Other", b)).status]).toEqual([200, 403]);
  });
});
