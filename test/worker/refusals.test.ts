import { env } from "cloudflare:workers";
import { expect, it, onTestFinished, vi } from "vitest";
import { routes } from "../../src/api/routes/index.ts";
import * as schemas from "../../src/api/schemas/index.ts";
import { api, request, send } from "../support/worker.ts";

let clock = Date.now();

it("rejects an unknown query parameter on every route", async () => {
  for (const { method, path } of routes) {
    const { status, body } = await request(method, `${path.replace(/:\w+(\{.*\})?/g, "1")}?typo=1`);
    // Chat completions report errors in OpenAI's format, with its status.
    const [expected, message] = path === "/chat/completions" ? [400, body.error.message] : [422, body.detail];
    expect([status, message], `${method} ${path}`).toEqual([
      expected,
      expect.stringContaining('"typo" is not a known'),
    ]);
  }
});

it.each([
  ["/skills/mail/prompt?autor=x", /"autor" .* takes author, context\.KEY/],
  ["/skills/mail/prompt?context=external", /"context" .* takes author, context\.KEY/],
  ["/skills/mail/prompt?constructor", /"constructor" is not a known/],
  ["/skills/mail/prompt?author=ana&author=bo", /"author" has more than one value/],
  ["/drafts?context.audience=external", /"context\.audience" .* takes limit, cursor, skill/],
  ["/spend?month=2026-01", /"month" .* takes no query parameters/],
])("says what is wrong with %s", async (path, detail) => {
  expect((await request("GET", path)).body).toMatchObject({ status: 422, detail: expect.stringMatching(detail) });
});

it("accepts limit and cursor on every list", async () => {
  for (const { method, path, query, response } of routes) {
    if (method !== "GET" || !{ ...schemas }[response]?.shape.next_cursor) continue;
    expect(Object.keys(query?.shape ?? {}), path).toEqual(expect.arrayContaining(["limit", "cursor"]));
  }
  await api("PUT", "/skills/paged", { content: "Be brief." });
  await api("PUT", "/skills/paged/cases", ["One", "Two", "Three"]);
  const first = await api("GET", "/skills/paged/cases?limit=2");
  expect(first.items).toHaveLength(2);
  expect(await api("GET", `/skills/paged/cases?limit=2&cursor=${first.next_cursor}`)).toMatchObject({
    items: [{ input: "Three" }],
    next_cursor: null,
  });
});

it("accepts context tags and empty values, and checks the key before the query", async () => {
  await api("PUT", "/skills/mail", { content: "Be brief." });
  expect((await api("GET", "/skills/mail/prompt?author=&context.audience=external")).prompt).toBe("Be brief.");
  expect((await request("GET", "/skills/mail/prompt?autor=x", undefined, { key: "wrong" })).status).toBe(401);
});

it.each([
  ["Exceeded maximum DB size.", 507, "D1 database is full", 507],
  ["Your account has exceeded D1's maximum account storage limit, please contact Cloudflare", 507, "account's D1", 507],
  ["D1 DB is overloaded. Too many requests queued.", 500, "Something went wrong", 503],
])(
  "reports the right status for a write and the health check when D1 says %s",
  async (message, status, cause, health) => {
    const expireHealthCache = () => {
      clock += 3_600_000;
      vi.setSystemTime(clock);
    };
    const fail = () => Promise.reject(new Error(`D1_ERROR: ${message}`));
    const spies = [
      vi.spyOn(env.DB, "batch").mockImplementation(fail),
      vi.spyOn(Object.getPrototypeOf(env.DB.prepare("select 1")), "run").mockImplementation(fail),
    ];
    const recover = () => spies.map((spy) => spy.mockRestore());
    onTestFinished(recover);
    const { body } = await request("POST", "/drafts", { skill: "mail", ai_draft: "Hi" });
    expect(body).toMatchObject({ status, detail: expect.stringContaining(cause) });
    expireHealthCache();
    expect((await send("/health")).status).toBe(health);

    recover();
    expireHealthCache();
    expect((await send("/health")).status).toBe(200);
    expect(await env.DB.prepare("select count(*) as n from write_probes").first("n")).toBe(0);
  },
);
