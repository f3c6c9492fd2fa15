import { env } from "cloudflare:workers";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/server/validators/cf-worker";
import { describe, expect, it } from "vitest";
import { routes } from "../../src/api/routes/index.ts";
import { riskyEdits } from "../support/edits.ts";
import { expectDeclaredResponse } from "../support/responses.ts";
import { request, send } from "../support/worker.ts";

const document = await (await send("/openapi.json")).json();

function validationError(schema, value) {
  const validate = new CfWorkerJsonSchemaValidator().getValidator({ ...schema, components: document.components });
  return validate(value).errorMessage;
}

/** Makes a call, and validates its request and response bodies against the document. */
async function callAndValidate(method, template, { at = "", query = "", body = undefined } = {}) {
  const { requestBody, responses } = document.paths[`/v1${template}`][method.toLowerCase()];
  if (body) expect(validationError(requestBody.content["application/json"].schema, body)).toBeUndefined();
  const response = await request(method, template.replace(/\{\w+\}/, at) + query, body);
  expect(response.status, JSON.stringify(response.body)).toBeLessThan(300);
  expect(
    validationError(responses[response.status].content["application/json"].schema, response.body),
    template,
  ).toBeUndefined();
  return response.body;
}

describe("/openapi.json", () => {
  it("states the size limit of corrections and of fingerprint requests", () => {
    for (const route of [document.paths["/v1/drafts"].patch, document.paths["/v1/drafts/fingerprints"].post])
      expect(JSON.stringify(route.requestBody)).toContain('"maxItems":1000');
  });

  it("lists every route, and lists app keys exactly where they are accepted", async () => {
    const { key } = (await request("POST", "/keys", { name: "app" })).body;
    const operations = Object.entries(document.paths)
      .filter(([path]) => path.startsWith("/v1"))
      .flatMap(([path, methods]) => Object.entries(methods).map(([method, rest]) => ({ path, method, ...rest })));
    expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(routes.length);
    for (const { path, method, security } of operations) {
      const { status } = await request(method.toUpperCase(), path.slice(3).replace(/\{\w+\}/g, "1"), undefined, {
        key,
      });
      expect(status !== 403, `${method} ${path}`).toBe(security.some((scheme) => "appKey" in scheme));
    }
  });

  it("describes the real responses of a workflow from a skill to a trial", async () => {
    env.ANTHROPIC_API_KEY = "";
    const at = "email";
    await callAndValidate("PUT", "/skills/{name}", { at, body: { content: "Be kind.\n" } });
    await callAndValidate("GET", "/skills/{name}/prompt", { at });
    const draft = await callAndValidate("POST", "/drafts", {
      body: { skill: at, ai_draft: "Hi", context: { vip: true } },
    });
    const input = [{ role: "user", content: [{ type: "text", text: "Hello" }] }];
    await callAndValidate("POST", "/drafts", { body: { skill: at, ai_draft: "Hi", input } });
    await callAndValidate("GET", "/drafts/{id}", { at: draft.id });
    await callAndValidate("POST", "/drafts/{id}/final", { at: draft.id, body: { human_final: "Hello" } });
    await callAndValidate("POST", "/drafts/batch", { body: { drafts: riskyEdits(at) } });
    const { id } = await callAndValidate("POST", "/skills/{name}/learn", { at, body: {} });
    const job = await callAndValidate("GET", "/jobs/{id}", { at: id, query: "?wait=50" });
    const { items } = await callAndValidate("GET", "/proposals");
    await callAndValidate("POST", "/proposals/{id}/approve", { at: items[0].id, body: {} });
    await callAndValidate("POST", "/skills/{name}/rollback", { at, body: { version: 1 } });
    const trial = await callAndValidate("POST", "/skills/{name}/trials", { at, body: { control: 2, candidate: 3 } });
    await callAndValidate("GET", "/trials/{id}", { at: trial.id });
    await callAndValidate("PUT", "/skills/{name}/champion", { at, body: { output: "Hi", axes: ["clarity"] } });
    for (const part of ["versions", "rules", "trend", "settings"])
      await callAndValidate("GET", `/skills/{name}/${part}`, { at });
    for (const list of ["/skills", "/drafts", "/jobs", "/trials", "/keys", "/spend"])
      await callAndValidate("GET", list);

    const schema = { $ref: "#/components/schemas/Job" };
    expect(job.result.patterns.length).toBeGreaterThan(0);
    expect(validationError(schema, { ...job, result: { ...job.result, patterns: [{ rule: 1 }] } })).toBeDefined();
  });

  it("describes files, problems and the drafts of a batch", async () => {
    const { paths } = document;
    expect(paths["/v1/skills/{name}"].put.requestBody.content).toHaveProperty(["text/markdown"]);
    expect(paths["/v1/skills/{name}/content"].get.responses[200].content).toHaveProperty(["text/markdown"]);
    expect(Object.keys(paths["/v1/jobs/{id}/export"].get.responses[200].content)).toHaveLength(2);
    expect(
      validationError({ $ref: "#/components/schemas/Problem" }, (await request("GET", "/jobs/none")).body),
    ).toBeUndefined();
    const batch = paths["/v1/drafts/batch"].post.requestBody.content["application/json"].schema;
    expect(validationError(batch, { drafts: [{ skill: "email" }] })).toContain("ai_draft");
  });

  it("has no Unicode property escape, which validators in other languages cannot compile", () => {
    expect(JSON.stringify(document)).not.toContain("\\p{");
  });
});

it.each([
  ["PATCH", "/v1/skills/email", 405, "GET, PUT, DELETE"],
  ["GET", "/v1/proposals/1/approve", 405, "POST"],
  ["POST", "/v1/skills/email/files/a/b.md", 405, "GET, PUT, DELETE"],
  ["POST", "/health", 405, "GET"],
  ["GET", "/v1/nothing", 404, null],
])("%s %s is a %i", async (method, path, status, allow) => {
  const response = await send(path, { method, headers: { authorization: "Bearer test-admin-key" } });
  expect([(await response.json()).status, response.status, response.headers.get("allow")]).toEqual([
    status,
    status,
    allow,
  ]);
});

it.each([
  [{ finalized_at: "0000-01-01T00:00:00+23:59" }, "finalized_at: must not be before 1970"],
  [{ context: { "a\nb": "c" } }, "this field's name is invalid: must not contain line breaks"],
])("explains why a draft with %j is rejected", async (fields, words) => {
  const { body } = await request("POST", "/drafts", { skill: "a", ai_draft: "Hi", human_final: "Hi", ...fields });
  expect(body).toMatchObject({ status: 422, detail: expect.stringContaining(words) });
});

it("fails a test whose response has an undeclared field or a wrong type", () => {
  const check = (body) => () => expectDeclaredResponse("POST", "/drafts", 201, body);
  expect(check({ id: "1", created: true })).not.toThrow();
  expect(check({ id: "1", created: true, owner: "app" })).toThrow("does not declare");
  expect(check({ id: 1, created: true })).toThrow("does not match");
});
