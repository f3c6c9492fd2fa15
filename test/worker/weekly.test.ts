import { env } from "cloudflare:workers";
import { expect, it } from "vitest";
import { lastDueTime } from "../../src/features/learn/weekly.ts";
import { post, riskyEdits, safeEdits } from "../support/edits.ts";
import { api, cron, finish, messageWith, telegram, webhook } from "../support/worker.ts";

const WEEK = 7 * 86_400_000;
const nextSunday = lastDueTime(Date.now()) + WEEK;
const weeklyJob = (due) => finish({ id: `weekly_${new Date(due).toISOString().slice(0, 10)}` });

it("is due each Sunday at 09:00 UTC", () => {
  expect(lastDueTime(Date.parse("2027-01-10T08:59:59Z"))).toBe(Date.parse("2027-01-03T09:00:00Z"));
  expect(lastDueTime(Date.parse("2027-01-10T09:00:00Z"))).toBe(Date.parse("2027-01-10T09:00:00Z"));
});

it("goes from the cron to a pressed button", async () => {
  env.ANTHROPIC_API_KEY = "";
  await api("PUT", "/skills/mail", { content: "Be kind.\n" });
  await api("PUT", "/skills/quiet", { content: "No drafts.\n" });
  await post(safeEdits("mail"), riskyEdits("mail"));

  await cron(nextSunday - 60_000);
  expect((await api("GET", "/jobs")).items).toEqual([]);
  // The tick at 09:00 is missed, and the next one comes twice.
  await Promise.all([cron(nextSunday + 600_000), cron(nextSunday + 600_000)]);
  expect((await weeklyJob(nextSunday)).result).toEqual({ skills: 1 });
  await messageWith("Weekly summary", "mail: Read 16 finals", "Proposals to review: 2");
  await cron(nextSunday + 1_200_000);
  expect(telegram.messages).toHaveLength(5);

  const question = await messageWith("approve this change?", "8 of the 8");
  const approval = telegram.press(question, "Approve");
  await Promise.all([webhook(approval), webhook(approval)]);
  expect(await api("GET", "/skills/mail")).toMatchObject({ version: 3, author: "telegram:owner" });
  expect(question).toMatchObject({ text: expect.stringContaining("Approved by telegram:owner"), buttons: [] });

  await webhook(telegram.press(await messageWith("version 2 is live"), "Undo"));
  const { prompt } = await api("GET", "/skills/mail/prompt");
  expect(prompt).toContain("60");
  expect(prompt).not.toContain("utilize");
});

it("approves a skill's waiting proposals from the digest, as one version", async () => {
  env.ANTHROPIC_API_KEY = "";
  await api("PUT", "/skills/both", { content: "Be kind.\n" });
  await api("PATCH", "/skills/both/settings", { auto_apply: false });
  await post(safeEdits("both"), riskyEdits("both"));
  await cron(nextSunday + WEEK);
  const message = await messageWith("both: ", "changes to review");
  const late = telegram.press(message, "Reject all");
  await webhook(telegram.press(message, "Approve all"));
  await webhook(late);
  expect(telegram.answers.at(-1).text).toMatch(/^Skipped/);
  expect(await api("GET", "/skills/both")).toMatchObject({
    version: 2,
    content: expect.stringMatching(/^(?=.*60).*utilize/s),
  });
});

it("takes one full page of skills at a time, and a broken one holds up no other", async () => {
  env.ANTHROPIC_API_KEY = "";
  await post(Array.from({ length: 105 }, (_, n) => safeEdits(`many-${n}`, { count: n < 2 ? 8 : 1 })).flat());
  await env.DB.prepare("update skills set settings = 'damaged' where name = 'many-0'").run();
  await cron(nextSunday + 2 * WEEK);
  expect((await weeklyJob(nextSunday + 2 * WEEK)).result).toEqual({ skills: 105 });
  expect((await api("GET", "/skills/many-1")).version).toBe(1);
  await messageWith("A learn job failed for many-0", "SyntaxError");
  await messageWith("many-0: The analysis failed", "And 90 more skills");

  const nextPage = "select created_at from jobs where skill = 'many-99'";
  const endedBefore = `select count(*) as n from jobs where skill like 'many-%' and status in ('done', 'failed') and updated_at <= (${nextPage})`;
  expect(await env.DB.prepare(endedBefore).first("n")).toBeGreaterThanOrEqual(50);
});
