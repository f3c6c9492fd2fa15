import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { makeProject, replyTo, serveFake } from "../support/cli.ts";
import { useServer } from "../support/cli-server.ts";
import { apiError } from "../support/fake-model.ts";
import { FakeTelegram } from "../support/fake-telegram.ts";

const fixture = useServer();

it("finds a champion, and compares outputs with it", async () => {
  const project = fixture.project();
  expect(await project.json("champion", "--init", "--input", "Where is it?", "--axes", "clarity, tone")).toMatchObject({
    code: 0,
    champion: { eval_axes_used: ["clarity", "tone"] },
  });
  project.write("worse.txt", "No idea, q1.");
  project.write("better.txt", "It comes on Friday, q9.");
  expect(await project.json("champion", "--compare", "worse.txt")).toMatchObject({ code: 2, winner: "champion" });
  expect(await project.json("champion", "--compare", "better.txt")).toMatchObject({ code: 0, winner: "challenger" });
  expect((await project.run("champion")).out).toContain("It comes on Friday, q9.");
});

it("resumes a debate that failed, and pipes only its result", async () => {
  const project = fixture.project();
  fixture.model.respond = () => apiError(401, "invalid key");
  const { code, job_id, error } = await project.json("debate", "Tea or coffee?", "--rounds", "1");
  expect([code, error]).toEqual([1, expect.stringContaining(`whetstone resume ${job_id}`)]);
  fixture.model.respond = replyTo;
  expect(await project.run("resume", job_id)).toMatchObject({ code: 0, out: "It is on its way, q5.\n" });
});

it("takes a task through its questions to a new skill", async () => {
  const project = fixture.project();
  const asked = await project.json("task", "Move our call.");
  expect(asked).toMatchObject({ code: 3, questions: ["Which day?"] });
  const unpushed = await project.json("task", "--id", asked.id, "--answer", "Friday", "--adopt", project.name);
  await fixture.server.call("PUT", "/v1/skills/remote", { content: "Someone else's." });
  for (const refused of [unpushed, await project.json("task", "--id", asked.id, "--adopt", "remote")]) {
    expect(refused).toMatchObject({ code: 1, error: expect.stringContaining(`--id ${asked.id} --adopt NAME`) });
  }
  const done = await project.json("task", "--id", asked.id, "--adopt");
  expect(done).toMatchObject({ code: 0, report: { verdict: "met" }, adopted: { skill: "notes" } });
  expect(project.read("skills/notes/SKILL.md")).toContain("Write a note.");
  expect(project.read("skills/notes/evals/checklist.yaml")).toContain("Is it polite?");
});

it("creates, lists and revokes keys, and doctor tells an app key from the admin key", async () => {
  const project = fixture.project();
  const key = (await project.run("keys", "create", "shop", "--skill", project.name)).out.trim();
  const [listed] = (await project.json("keys")).items;
  expect(listed).toMatchObject({ name: "shop", skills: [project.name] });
  expect(await project.json("doctor")).toMatchObject({ code: 0, ok: true });
  project.env.WHETSTONE_KEY = key;
  expect(await project.run("doctor")).toMatchObject({
    code: 1,
    out: expect.stringMatching(/fail +Server: An app key/),
  });
  project.env.WHETSTONE_KEY = fixture.server.key;
  expect((await project.json("keys", "revoke", listed.id)).revoked_at).toEqual(expect.any(String));
});

it("sets Telegram up with the chat that sends the code, and no other", async () => {
  const telegram = new FakeTelegram();
  const updates = [{ update_id: 1, message: { chat: { id: 666 }, text: "/start" } }];
  const hooks = [];
  telegram.intercept = (method, body) =>
    ({
      getMe: () => ({ username: "my_bot" }),
      getWebhookInfo: () => ({ url: hooks.at(-1)?.url ?? "" }),
      getUpdates: () => updates.filter(({ update_id }) => update_id >= (body.offset ?? 0)),
      setWebhook: () => hooks.push(body) > 0,
    })[method]?.();
  const { url, close } = await serveFake(telegram);
  const project = makeProject(
    { ".dev.vars": "# Mine\nTELEGRAM_CHAT_ID=1\n" },
    { TELEGRAM_API_ROOT: url, TELEGRAM_BOT_TOKEN: "1:test-token" },
  );
  onTestFinished(close);
  onTestFinished(project.remove);

  const { printed, ended } = project.start("telegram", "setup");
  const [, code] = await vi.waitUntil(() => /\?start=(\w+)/.exec(printed.err), 30_000);
  updates.push({ update_id: 2, message: { chat: { id: 42 }, text: `/start ${code}` } });
  expect((await ended).code).toBe(0);
  expect(project.read(".dev.vars")).toBe("# Mine\nTELEGRAM_BOT_TOKEN=1:test-token\nTELEGRAM_CHAT_ID=42\n");
  expect(statSync(join(project.folder, ".dev.vars")).mode & 0o777).toBe(0o600);
  expect(telegram.messages).toHaveLength(1);

  project.env.WHETSTONE_URL = "https://whetstone.example";
  const { webhook_secret } = await project.json("telegram", "setup", "--chat-id", "42");
  expect(hooks).toMatchObject([{ url: "https://whetstone.example/telegram/webhook", secret_token: webhook_secret }]);
  project.env.WHETSTONE_URL = "https://other.example";
  expect((await project.json("telegram", "setup", "--chat-id", "42")).error).toContain("already has a webhook at");
});
