import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import { servicesOf } from "../../src/platform/config/env.ts";
import { findAppsByAssignmentUse } from "../../src/skills/trial-state.ts";
import { fill, open } from "../support/dashboard.ts";
import { api, request, send } from "../support/worker.ts";

async function store(name, ...texts) {
  for (const content of texts) await api("PUT", `/skills/${name}`, { content, reason: `Because: ${content}` });
}
const statusOf = async (...call) => (await request(...call)).status;

it("serves exactly the label's text, outside a trial and without a layer, until a person moves it", async () => {
  await store("mail", "One.", "Two.", "Three.");
  await api("PUT", "/skills/mail?layer=ana", { content: "Ana's rule." });
  await api("POST", "/skills/mail/trials", { control: 2, candidate: 3 });
  const pinned = await api("PUT", "/skills/mail/labels/production", { version: 1 });
  expect(pinned).toMatchObject({ label: "production", version: 1, live_version: 3, behind: true, author: "admin" });

  for (const query of ["label=production&author=ana", "version=1"]) {
    const served = await api("GET", `/skills/mail/prompt?${query}`);
    expect(served).toMatchObject({ prompt: "One.", version: 1, live_version: 3, behind: true });
  }
  expect((await api("GET", "/skills/mail/prompt")).assignment).toContain("trial");

  await api("PUT", "/skills/mail/labels/production", { version: 3 });
  const promoted = await api("GET", "/skills/mail/prompt?label=production");
  expect(promoted).toMatchObject({ prompt: "Three.", behind: false });
  const { id } = await api("POST", "/drafts", { skill: "mail", ai_draft: "Hi", assignment: promoted.assignment });
  expect(await env.DB.prepare("select version, trial_id from drafts where id = ?").bind(id).first()).toEqual({
    version: 3,
    trial_id: null,
  });
  // A trial that waited for this app's finals would never get any.
  expect((await findAppsByAssignmentUse(servicesOf(env), "mail")).sending).toEqual([]);
});

it("is not behind after a rollback to its text", async () => {
  await store("back", "One.", "Two.");
  await api("PUT", "/skills/back/labels/stable", { version: 1 });
  await api("POST", "/skills/back/rollback", { version: 1 });
  expect((await api("GET", "/skills/back/labels")).items).toMatchObject([{ live_version: 3, behind: false }]);
  expect((await api("GET", "/skills/back/prompt?label=stable")).behind).toBe(false);
});

it("records each move once, and refuses what does not exist", async () => {
  await store("moved", "One.", "Two.");
  const path = "/skills/moved/labels/beta";
  for (const body of [{ version: 1, author: "ana" }, { version: 1 }, { version: 2, author: "bo", reason: "Tested" }]) {
    await api("PUT", path, body);
  }
  await api("GET", "/skills/moved/prompt?label=beta");
  expect(await api("DELETE", path)).toMatchObject({ version: 2, author: "bo" });
  expect((await api("GET", "/skills/moved/label-history?label=beta")).items).toMatchObject([
    { from_version: 2, to_version: null, author: "admin" },
    { from_version: 1, to_version: 2, author: "bo", reason: "Tested" },
    { from_version: null, to_version: 1, author: "ana" },
  ]);
  for (const query of ["label=beta", "label=production", "label=no such", "version=3"]) {
    expect(await statusOf("GET", `/skills/moved/prompt?${query}`), query).toBe(404);
  }
  expect(await statusOf("GET", "/skills/moved/prompt?label=beta&version=1")).toBe(422);
  expect([await statusOf("DELETE", path), await statusOf("PUT", path, { version: 3 })]).toEqual([404, 404]);
  expect(await statusOf("PUT", "/skills/moved/labels/latest", { version: 1 })).toBe(422);
});

it("shows a label that is behind in the dashboard, and promotes it", async () => {
  await store("shown", "One.", "Two.");
  await fill("/skills/shown/labels", { intent: "set", label: "production", version: "1" });
  expect((await open("/skills/shown")).html).toContain("production is behind, at v1");
  await fill("/skills/shown/labels", { intent: "promote" });
  const { html } = await open("/skills/shown/labels");
  expect(html).toContain("production moved from v1 to v2");
  expect(html).not.toContain("is behind");
  await fill("/skills/shown/labels", { intent: "remove" });
  expect((await api("GET", "/skills/shown/labels")).items).toEqual([]);
});

describe("Langfuse's prompt route", () => {
  async function fetchPrompt(path, key = "test-admin-key") {
    const headers = { authorization: `Basic ${btoa(`pk-anything:${key}`)}` };
    const response = await send(`/api/public/v2/prompts/${path}`, { headers });
    return { status: response.status, ...(await response.json()) };
  }

  it("serves the live version as production until that is pinned", async () => {
    await store("lf", "---\nname: lf\n---\nHi {{name}}.", "Two.");
    expect(await fetchPrompt("lf")).toMatchObject({ type: "text", version: 2, labels: ["production", "latest"] });
    await api("PUT", "/skills/lf/labels/production", { version: 1 });
    for (const query of ["", "?label=production", "?version=1&resolve=true"]) {
      expect(await fetchPrompt(`lf${query}`)).toMatchObject({
        prompt: "Hi {{name}}.",
        labels: ["production"],
        tags: [],
      });
    }
    expect(await fetchPrompt("lf?label=latest")).toMatchObject({ version: 2, commitMessage: "Because: Two." });
  });

  it("finds a name that is encoded once or twice", async () => {
    await store("메일", "One.");
    const once = encodeURIComponent("메일");
    for (const name of [once, encodeURIComponent(once)]) expect((await fetchPrompt(name)).name).toBe("메일");
  });

  it("checks the key, and reports errors in Langfuse's format", async () => {
    await store("lf-own", "One.");
    const { key } = await api("POST", "/keys", { name: "app", skills: ["lf-own"] });
    for (const [path, tried, status] of [
      ["lf-own", "wrong", 401],
      ["lf-own", "", 401],
      ["other", key, 403],
      ["lf-own?label=staging", key, 404],
      ["lf-own?version=9", key, 404],
      ["folder%2Flf-own", key, 404],
      ["lf-own@ana", key, 404],
    ]) {
      expect(await fetchPrompt(path, tried), path).toMatchObject({ status, message: expect.any(String) });
    }
    expect((await fetchPrompt("lf-own", key)).status).toBe(200);
  });
});
