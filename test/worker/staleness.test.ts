// Writing straight to D1 stands for a change in another isolate, which cannot empty this one's cache.
import { env } from "cloudflare:workers";
import { expect, it, vi } from "vitest";
import { api, request } from "../support/worker.ts";

const PROMISED_MS = 5000;

it("serves a new version, a rollback and a revoked key from elsewhere within 5 seconds", async () => {
  vi.setSystemTime(Date.now());
  await api("PUT", "/skills/cached", { content: "First." });
  const { id, key } = await api("POST", "/keys", { name: "app" });
  const fetchPrompt = () => request("GET", "/skills/cached/prompt", undefined, { key });
  const store = (version, source, content) =>
    env.DB.prepare(
      "insert into versions (skill, version, source, author, created_at, content) values ('cached', ?, ?, 'admin', '', ?)",
    ).bind(version, source, content);
  const revoke = env.DB.prepare("update app_keys set revoked_at = '2027-01-01' where id = ?").bind(id);

  for (const [change, expected] of [
    [store(2, "manual", "Second."), { body: { version: 2, prompt: "Second." } }],
    [store(3, "rollback", "First."), { body: { version: 3, prompt: "First." } }],
    [revoke, { status: 401 }],
  ]) {
    const cached = await fetchPrompt();
    await change.run();
    expect((await fetchPrompt()).body).toEqual(cached.body);
    vi.setSystemTime(Date.now() + PROMISED_MS);
    expect(await fetchPrompt()).toMatchObject(expected);
  }
});
