import { env } from "cloudflare:workers";
import { beforeEach, expect, it } from "vitest";
import { sendRequest } from "../../src/client/http.ts";
import { open } from "../support/dashboard.ts";
import { api, request, send } from "../support/worker.ts";

beforeEach(() => api("PUT", "/skills/writer", { content: "Write." }));

it.each([
  [404, "not_found", "GET", "/jobs/none"],
  [405, "method_not_allowed", "DELETE", "/spend"],
  [422, "invalid_input", "POST", "/drafts", {}],
  [413, "too_large", "PUT", "/skills/writer/cases", Array.from({ length: 1001 }, (_, index) => `Case ${index}`)],
  [409, "version_conflict", "PUT", "/skills/writer", { content: "Rewrite.", base_version: 9 }],
  [422, "unknown_model", "POST", "/debates", { task: "Go", models: { judge: "typo" } }],
])("responds %i with the code %s", async (status, code, method, path, body = undefined) => {
  expect(await request(method, path, body)).toMatchObject({ status, body: { status, code } });
});

it("keeps the code of an error that is thrown inside a Durable Object", async () => {
  await api("POST", "/drafts", { id: "taken", skill: "writer", ai_draft: "Hello." });
  const generate = (body) => request("POST", "/skills/writer/generate", { input: "Go", ...body });
  expect(await generate({ id: "taken" })).toMatchObject({ status: 409, body: { code: "already_exists" } });
  env.GENERATE_BUDGET_USD = "0";
  expect(await generate()).toMatchObject({ status: 429, body: { code: "spend_cap_reached" } });
});

it("gives API advice to API clients, and leaves it off the dashboard", async () => {
  expect((await request("GET", "/jobs/none")).body.detail).toBe('There is no job "none". GET /v1/jobs lists them.');
  const { html } = await open("/jobs/none");
  expect(html).toContain("There is no job");
  expect(html).not.toContain("/v1/jobs");
});

it("passes the code to the typed client's error", async () => {
  const fetch = (url, init) => send(new URL(url).pathname, init);
  await expect(sendRequest(fetch, "https://whetstone.test/v1/jobs", {}, 5000)).rejects.toMatchObject({
    status: 401,
    code: "unauthorized",
  });
});
