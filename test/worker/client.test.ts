import { describe, expect, it } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { api, send } from "../support/worker.ts";

/** A client inside workerd, on a line that a test can cut. */
function connect(options = {}) {
  const line = { isDown: false, repliesToLose: 0 };
  const fetch = async (url, init) => {
    if (line.isDown) throw new TypeError("fetch failed");
    const response = await send(url.replace("http://whetstone.test", ""), init);
    if (line.repliesToLose-- > 0) throw new TypeError("connection reset");
    return response;
  };
  return { line, client: createClient({ url: "http://whetstone.test", key: "test-admin-key", fetch, ...options }) };
}

async function startTrial(skill) {
  for (const content of ["First.\n", "Second.\n"]) await api("PUT", `/skills/${skill}`, { content });
  const { id } = await api("POST", `/skills/${skill}/trials`, { control: 1, candidate: 2 });
  return async () => Object.values((await api("GET", `/trials/${id}`)).arms).map(({ drafts }) => drafts);
}

describe("the client", () => {
  it("records a draft and its final under the prompt's version, author and context", async () => {
    const { client } = connect();
    await api("PUT", "/skills/편지", { content: "Be kind.\n" });
    const served = await client.getPrompt("편지", { author: "mina", context: { vip: true, blank: "" } });
    const { id } = await client.recordDraft(served, "one two", { id: "a/b?c#%", input: "Count." });
    expect(await client.recordFeedback(id, { feedback_comment: "Odd" })).toMatchObject({ feedback_comment: "Odd" });
    expect(await client.recordFinal(id, "one three", { feedback_rating: 4 })).toMatchObject({
      ...{ id: "a/b?c#%", skill: "편지", version: 1, assignment: "v1", author: "mina", input: "Count." },
      ...{ context: { vip: "true" }, edit_ratio: 0.5, feedback_rating: 4 },
    });
  });

  it("fills placeholders afresh from a cached prompt, and records their values", async () => {
    const { client, line } = connect();
    await api("PUT", "/skills/filled", { content: "Greet {{ name }} in {{language}}, {{count}} times." });
    await client.getPrompt("filled", { variables: { name: "Ana" } });
    line.isDown = true;
    const served = await client.getPrompt("filled", { variables: { name: "$& {{count}}", count: 0, language: null } });
    line.isDown = false;
    expect(served).toMatchObject({ prompt: "Greet $& {{count}} in {{language}}, 0 times.", unfilled: ["language"] });
    const { id } = await client.recordDraft(served, "Hi");
    expect((await api("GET", `/drafts/${id}`)).variables).toEqual({ name: "$& {{count}}", count: "0" });

    const large = await client.getPrompt("filled", { variables: { name: "김".repeat(100_000) } });
    expect(await client.recordDraft(large, "Hi")).toMatchObject({ created: true });
  });

  it("uses a fallback only in an outage with nothing cached, and records its draft under no version", async () => {
    const { client, line } = connect({ cacheMs: 0 });
    const options = { fallback: "Greet {{name}}.", variables: { name: "Ana" } };
    for (const name of ["warm", "cold"]) await api("PUT", `/skills/${name}`, { content: "Be kind." });
    expect(await client.getPrompt("warm", options)).toMatchObject({ prompt: "Be kind.", stale: false });
    await expect(client.getPrompt("misspelt", options)).rejects.toMatchObject({ code: "not_found" });

    line.isDown = true;
    expect(await client.getPrompt("warm", options)).toMatchObject({ prompt: "Be kind.", stale: true });
    const served = await client.getPrompt("cold", options);
    expect(served).toMatchObject({ prompt: "Greet Ana.", isFallback: true });
    line.isDown = false;
    // The service is left alone for a few seconds, unless a caller has nothing else to use.
    expect((await client.getPrompt("cold", { fallback: "Other." })).prompt).toBe("Other.");
    expect((await client.getPrompt("cold")).prompt).toBe("Be kind.");
    const { id } = await client.recordDraft(served, "Hi Ana");
    expect(await api("GET", `/drafts/${id}`)).toMatchObject({ skill: "cold", version: null, assignment: null });
  });

  it("caches a label, a version and the live prompt apart, and keeps a pinned draft pinned", async () => {
    const { client, line } = connect({ cacheMs: 0 });
    for (const content of ["One.", "Two.", "Three."]) await api("PUT", "/skills/pinned", { content });
    await api("PUT", "/skills/pinned/labels/stable", { version: 1 });
    const fetchAll = () =>
      Promise.all([{ label: "stable" }, { version: 2 }, {}].map((pin) => client.getPrompt("pinned", pin)));
    const fresh = await fetchAll();
    expect(fresh).toMatchObject([{ prompt: "One.", behind: true }, { prompt: "Two." }, { prompt: "Three." }]);
    line.isDown = true;
    expect(await fetchAll()).toEqual(fresh.map((served) => ({ ...served, stale: true })));
    line.isDown = false;
    await client.recordDraft(fresh[0], "First");
    const { id } = await client.recordDraft(fresh[0], "Second");
    expect((await api("GET", `/drafts/${id}`)).assignment).toBe(fresh[0].assignment);
  });

  it("sends a final without an id, once even if the response gets lost", async () => {
    const { client, line } = connect();
    const text = "Your parcel left our warehouse this morning and should arrive on Friday.";
    const { id } = await client.recordDraft({ skill: "matched" }, `We apologise. ${text}`);
    line.repliesToLose = 1;
    expect(await client.matchFinal(text, { skill: "matched" })).toEqual({ draft_id: id });
    expect((await api("GET", "/finals")).items).toEqual([]);
    expect(await client.matchFinal("Lunch at noon?", { skill: "matched" })).toEqual({ draft_id: null });
  });

  it("stores a draft once when the responses get lost", async () => {
    const { client, line } = connect();
    line.repliesToLose = 2;
    const { id } = await client.recordDraft({ skill: "lossy" }, "Hello");
    expect((await api("GET", "/drafts?skill=lossy")).items.map((draft) => draft.id)).toEqual([id]);
  });

  it("returns a file byte for byte, and nothing for a 204", async () => {
    const { client } = connect();
    const params = { name: "files", path: "references/tone of voice.md" };
    await client.api("PUT /skills/{name}", { params, body: { content: "\uFEFFText.\r\n" } });
    expect(await client.api("GET /skills/{name}/content", { params })).toBe("\uFEFFText.\r\n");
    await client.api("PUT /skills/{name}/files/{path}", { params, body: { content: "Warm." } });
    expect(await client.api("GET /skills/{name}/files/{path}", { params })).toBe("Warm.");
    expect(await client.api("DELETE /skills/{name}/files/{path}", { params })).toBeUndefined();
  });

  it("serves no old prompt once its key is revoked", async () => {
    await api("PUT", "/skills/revoked", { content: "Be kind.\n" });
    const { id, key } = await api("POST", "/keys", { name: "app" });
    const { client } = connect({ key, cacheMs: 0 });
    await client.getPrompt("revoked");
    await api("DELETE", `/keys/${id}`);
    await expect(client.getPrompt("revoked")).rejects.toMatchObject({ status: 401 });
  });
});

describe("during a trial, the client", () => {
  it("gets a new assignment for each draft, even for concurrent calls", async () => {
    const draftsByArm = await startTrial("coins");
    const { client } = connect();
    await client.getPrompt("coins");
    const served = await Promise.all(Array.from({ length: 80 }, () => client.getPrompt("coins")));
    for (const one of served) await client.recordDraft(one, one.prompt);
    const [control, candidate] = await draftsByArm();
    expect(control + candidate).toBe(80);
    // A fair coin fails this less than once in a hundred million runs.
    expect(Math.min(control, candidate)).toBeGreaterThan(12);
  });

  it("keeps the drafts of an outage out of both arms, with their true version", async () => {
    const draftsByArm = await startTrial("outage");
    const { client, line } = connect();
    const { prompt, version } = await client.getPrompt("outage");
    line.isDown = true;
    const served = [await client.getPrompt("outage"), await client.getPrompt("outage")];
    line.isDown = false;
    for (const one of served) {
      expect(one).toMatchObject({ prompt, stale: true });
      const { id } = await client.recordDraft(one, "Hello");
      expect(await api("GET", `/drafts/${id}`)).toMatchObject({ version, trial_id: null });
    }
    expect(await draftsByArm()).toEqual([0, 0]);
  });

  it("counts one draft for a prompt that is used for many", async () => {
    const draftsByArm = await startTrial("reused");
    const { client } = connect();
    const served = await client.getPrompt("reused");
    for (const text of ["One", "Two", "Three"]) await client.recordDraft(served, text);
    expect((await draftsByArm()).sort()).toEqual([0, 1]);
  });
});
