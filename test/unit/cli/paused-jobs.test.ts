import { readdirSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { expect, it } from "vitest";
import { isPaused, pauseJobs, requeuePausedJobs } from "../../../src/cli/local/paused-jobs.ts";

/** A migrated database with these jobs, as the query function that `pauseJobs` takes. */
function databaseWith(jobs) {
  const sqlite = new DatabaseSync(":memory:");
  for (const name of readdirSync("migrations").sort()) {
    if (name.endsWith(".sql")) sqlite.exec(readFileSync(`migrations/${name}`, "utf8"));
  }
  const insert = sqlite.prepare(`insert into jobs (id, kind, status, error, dropped_at, input, created_at, updated_at)
    values (?, 'learn', ?, ?, ?, '{}', '2020', '2020')`);
  for (const { id, status, error = null, dropped_at = null } of jobs) insert.run(id, status, error, dropped_at);
  return Object.assign(async ({ sql, params }) => sqlite.prepare(sql).all(...params), {
    ids: (test) =>
      sqlite
        .prepare("select * from jobs")
        .all()
        .filter(test)
        .map(({ id }) => id),
  });
}

const isQueued = ({ status }) => status === "queued";

it("requeues the jobs that this release or the first one paused, and no other stopped job", async () => {
  const firstMessage = "Its server was stopped. It goes on with the next whetstone serve, or when it is resumed.";
  const db = databaseWith([
    { id: "running", status: "running" },
    { id: "paused by the first release", status: "cancelled", error: firstMessage },
    { id: "cancelled by a person", status: "cancelled" },
    { id: "failed", status: "failed", error: "No key." },
  ]);
  await pauseJobs(db);
  expect(db.ids(isPaused)).toEqual(["running", "paused by the first release"]);
  await requeuePausedJobs(db);
  expect(db.ids(isQueued)).toEqual(["running", "paused by the first release"]);
});

it("does not requeue a paused job whose journal an erasure or retention has deleted", async () => {
  const db = databaseWith([{ id: "dropped", status: "cancelled", error: "Paused.", dropped_at: "2021" }]);
  await requeuePausedJobs(db);
  expect(db.ids(isQueued)).toEqual([]);
});
