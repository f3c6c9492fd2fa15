import { env } from "cloudflare:workers";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { describe, expect, it } from "vitest";
import { learn, post, riskyEdits } from "../support/edits.ts";
import { api, send } from "../support/worker.ts";

const APP_TOOLS = ["get_prompt", "record_draft", "record_final", "record_feedback"];

describe.each([
  ["2025", "legacy"],
  ["2026", { pin: "2026-07-28" }],
])("the official client, speaking the protocol of %s,", (era, mode) => {
  async function connect(key = "test-admin-key") {
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    const transport = new StreamableHTTPClientTransport(new URL("http://whetstone.test/mcp"), {
      requestInit: { headers: { authorization: `Bearer ${key}` } },
      fetch: async (_url, init) => send("/mcp", init),
    });
    await client.connect(transport);
    const call = async (name, args) => {
      const { isError, content, structuredContent } = await client.callTool({ name, arguments: args });
      if (isError) throw new Error(content[0].text);
      expect(JSON.parse(content[0].text)).toEqual(structuredContent);
      return structuredContent;
    };
    return { call, tools: (await client.listTools()).tools };
  }

  async function pendingProposal(skill) {
    env.ANTHROPIC_API_KEY = "";
    await api("PUT", `/skills/${skill}`, { content: "Be kind.\n" });
    await post(riskyEdits(skill));
    await learn(skill);
    return (await api("GET", `/proposals?skill=${skill}&status=pending`)).items[0];
  }

  it("fetches a prompt and records a draft and its final with an app key", async () => {
    const skill = `email-${era}`;
    await api("PUT", `/skills/${skill}`, { content: "---\nname: email\n---\nBe kind.\n" });
    const { call, tools } = await connect((await api("POST", "/keys", { name: `agent-${era}` })).key);
    expect(tools.map(({ name }) => name)).toEqual(APP_TOOLS);
    expect(tools.map(({ inputSchema }) => inputSchema.required.sort())).toEqual([
      ["skill"],
      ["ai_draft", "skill"],
      ["human_final", "id"],
      ["id"],
    ]);

    const { prompt, assignment } = await call("get_prompt", { skill, author: null, context: { vip: true } });
    expect(prompt.trim()).toBe("Be kind.");
    await call("record_draft", { skill, id: Number(era), assignment, ai_draft: "one two" });
    await expect(call("record_feedback", { id: Number(era) })).rejects.toThrow("give a feedback_rating");
    await call("record_feedback", { id: Number(era), feedback_comment: "Too long" });
    await call("record_final", { id: Number(era), human_final: "one three" });
    expect(await api("GET", `/drafts/${era}`)).toMatchObject({
      app: `agent-${era}`,
      version: 1,
      edit_ratio: 0.5,
      feedback_comment: "Too long",
    });
  });

  it("lists and decides proposals with the admin key", async () => {
    const [yes, no] = [await pendingProposal(`yes-${era}`), await pendingProposal(`no-${era}`)];
    const { call } = await connect();
    expect((await call("list_proposals", { skill: yes.skill, status: "pending" })).items).toEqual([yes]);
    const { next_cursor: cursor } = await call("list_proposals", { limit: 1 });
    expect((await call("list_proposals", { limit: 1, cursor })).items).toEqual([yes]);

    expect(await call("approve_proposal", { id: yes.id })).toMatchObject({ status: "approved", version: 2 });
    expect(await call("reject_proposal", { id: no.id, reason: "No." })).toMatchObject({ status: "rejected" });
    await expect(call("approve_proposal", { id: no.id })).rejects.toThrow("rejected");
  });

  it("reopens and approves proposals, and rewords and undoes a rule", async () => {
    const { id, skill, summary } = await pendingProposal(`rules-${era}`);
    const { call } = await connect();
    await call("decide_proposals", { ids: [id], status: "rejected" });
    expect(await call("reopen_proposal", { id })).toMatchObject({ status: "pending" });
    await call("decide_proposals", { ids: [id], status: "approved" });
    await call("reword_rule", { skill, rule: summary, layer: null, new_text: "Say 60." });
    expect((await call("list_rules", { skill })).items).toContainEqual(expect.objectContaining({ text: "Say 60." }));
    expect((await call("undo_rule", { skill, rule: "Say 60." })).content).not.toContain("60");
    expect((await call("list_trials", { skill, status: "running" })).items).toEqual([]);
  });

  it("denies an app key proposals and other skills, and everything once it is revoked", async () => {
    const { id, skill } = await pendingProposal(`closed-${era}`);
    const draft = await api("POST", "/drafts", { skill, ai_draft: "Private." });
    const key = await api("POST", "/keys", { name: `tied-${era}`, skills: ["other"] });
    const { call } = await connect(key.key);

    await expect(call("list_proposals", {})).rejects.toThrow("not found");
    await expect(call("approve_proposal", { id })).rejects.toThrow("not found");
    await expect(call("get_prompt", { skill })).rejects.toThrow("restricted to other skills");
    await expect(call("record_draft", { skill, ai_draft: "Hi" })).rejects.toThrow("restricted to other skills");
    await expect(call("record_final", { id: draft.id, human_final: "Hi" })).rejects.toThrow(
      "restricted to other skills",
    );
    expect((await api("GET", `/proposals/${id}`)).status).toBe("pending");

    await api("DELETE", `/keys/${key.id}`);
    await expect(call("record_draft", { skill: "other", ai_draft: "Hi" })).rejects.toThrow("unknown or revoked");
  });

  it("is told which argument is invalid", async () => {
    const { call } = await connect();
    await expect(call("get_prompt", undefined)).rejects.toThrow("skill: is required");
    await expect(call("get_prompt", { skill: "a", autor: "mina" })).rejects.toThrow("autor");
    await expect(call("get_prompt", { skill: "missing" })).rejects.toThrow('"missing"');
    await expect(call("record_draft", { skill: "a", ai_draft: "x".repeat(300_000) })).rejects.toThrow("256 KB");
  });
});

it("/mcp rejects a missing key, another origin and a GET", async () => {
  const headers = { authorization: "Bearer test-admin-key" };
  expect((await send("/mcp", { method: "POST" })).status).toBe(401);
  expect((await send("/mcp", { method: "POST", headers: { ...headers, origin: "http://a.test" } })).status).toBe(403);
  expect((await send("/mcp", { headers })).status).toBe(405);
});
