import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { expect, it, onTestFinished, vi } from "vitest";
import { fairBallot } from "../support/arena.ts";
import { exportAll } from "../support/backup.ts";
import { api, cron, finish, model, request } from "../support/worker.ts";

const begin = async () => (await api("GET", "/backup")).next_cursor;
const pageAt = (cursor) => request("GET", `/backup?cursor=${encodeURIComponent(cursor)}`);
const draft = (id, more = {}) => api("POST", "/drafts", { id, skill: "mail", ai_draft: `Draft ${id}`, ...more });
const LEFT_OVER = "select name from sqlite_master where instr(name, ':')";

async function leftOver(skill) {
  const { results } = await env.DB.prepare(`${LEFT_OVER} union select id from snapshots`).all();
  const object = env.JOBS.getByName(`skill:${skill}`);
  return [...results, ...(await runInDurableObject(object, (_, { storage }) => storage.sql.exec(LEFT_OVER).toArray()))];
}

it("exports every table, journal and champion as it was at the first page", async () => {
  await env.DB.exec("create table added_later (id integer primary key, share real, note text)");
  onTestFinished(() => env.DB.exec("drop table added_later"));
  await env.DB.exec("insert into added_later values (1, 0.1 + 0.2, '007'), (2, null, 'b'), (5, 1, 'c')");
  await api("PUT", "/skills/mail", { content: "Be brief." });
  await api("PUT", "/skills/mail/champion", { output: "Old q1", axes: ["clarity"] });
  for (const id of ["open", "deleted"]) await draft(id);
  let mayVote = false;
  model.respond = (seen) => vi.waitUntil(() => mayVote, 30_000).then(() => fairBallot(seen));
  const match = await api("POST", "/skills/mail/challenges", { output: "New q2" });
  await vi.waitUntil(() => model.requests.length === 2);
  const before = await exportAll();

  const cursor = await begin();
  await env.DB.exec(`update added_later set id = 3, note = 'moved' where id = 1; delete from added_later where id = 5`);
  await env.DB.exec("insert into added_later values (4, 1, 'new'), (5, 1, 'reused'); update added_later set share = 9");
  await api("POST", "/drafts/open/final", { human_final: "Edited" });
  await draft("late", { skill: "other", human_final: "Edited" });
  await api("PUT", "/skills/mail", { content: "Be kind." });
  mayVote = true;
  expect((await finish(match)).result.winner).toBe("challenger");
  await api("PUT", "/skills/mail/champion", { output: "Mine q3" });
  await env.DB.exec("delete from drafts where id = 'deleted'");

  // A reply that was on its way is kept, so that a restored job does not pay for it again.
  const isReply = ({ entry }) => /^#|:bout:/.test(entry?.journal?.key);
  const during = await exportAll(cursor);
  expect(during.filter((record) => !isReply(record))).toEqual(before.slice(1).filter((record) => !isReply(record)));
  expect(during).toContainEqual({ type: "row", table: "added_later", row: { id: 1, share: 0.1 + 0.2, note: "007" } });
  expect(await leftOver("mail")).toEqual([]);
});

it("ends an export that is abandoned, displaced by newer ones or interrupted by an erasure or a migration, and keeps nothing of it", async () => {
  const ended = { status: 409, body: { detail: expect.stringContaining("Start it again") } };
  const abandoned = await begin();
  await api("PUT", "/skills/idle/champion", { output: "Mine", axes: ["clarity"] });
  await cron(Date.now() + 20 * 60_000);
  expect(await leftOver("idle")).toContainEqual({ name: expect.stringContaining(":journal") });
  await cron(Date.now() + 40 * 60_000);
  expect(await pageAt(abandoned)).toMatchObject(ended);
  expect(await leftOver("idle")).toEqual([]);

  const overtaken = await begin();
  await api("PUT", "/skills/idle/champion", { output: "Mine again" });
  await finish(await api("POST", "/erasures", { author: "anyone" }));
  expect(await leftOver("idle")).toEqual([]);
  expect(await pageAt(overtaken)).toMatchObject(ended);

  const [oldest, second] = [await begin(), await begin(), await begin(), await begin()];
  expect(await pageAt(oldest)).toMatchObject(ended);
  expect((await pageAt(second)).status).toBe(200);
  await env.DB.exec("insert into d1_migrations (name) values ('later.sql')");
  expect(await pageAt(second)).toMatchObject(ended);
});

it("still exports a database that is too full for a snapshot", async () => {
  await draft("kept");
  const batch = env.DB.batch.bind(env.DB);
  const full = vi.spyOn(env.DB, "batch").mockImplementation(async (statements) => {
    if (statements.some(({ statement }) => statement.startsWith("CREATE")))
      throw new Error("Exceeded maximum DB size.");
    return batch(statements);
  });
  onTestFinished(() => full.mockRestore());
  const records = await exportAll();
  expect(records[0].snapshot).toBe(false);
  expect(records.filter(({ row }) => row?.id === "kept")).toHaveLength(1);
});
