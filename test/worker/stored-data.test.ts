import { expect, it } from "vitest";
import fixture from "../fixtures/backup-1.jsonl?raw";
import { exportAll, restoreAll } from "../support/backup.ts";
import { NOTE, script } from "../support/tasks.ts";
import { api, cron, finish, request } from "../support/worker.ts";

const records = fixture
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const first = async (path) => (await api("GET", path)).items[0];

it("opens the first format's backup whole, also after a restore that was cut off", async () => {
  await restoreAll(records.slice(0, -20));
  await cron(Date.now() + 30 * 86_400_000);
  expect(
    (await request("POST", "/backup", { backup_id: "other", records: [{ ...records[0], id: "other" }] })).status,
  ).toBe(409);
  await restoreAll(records);
  // A table that was added since is exported too, without rows.
  const isNewTable = ({ type, table }) => type === "table" && !records.some((record) => record.table === table);
  expect((await exportAll()).slice(1).filter((record) => !isNewTable(record))).toMatchObject(records.slice(1));

  expect((await api("GET", "/skills/mail")).content).toMatch(/^\uFEFF---\r\n.*"use" instead of "utilize"/s);
  expect((await api("GET", "/skills/mail/prompt?author=ana")).prompt).toContain('"buy" instead of "purchase"');
  expect((await api("GET", "/drafts/use-ana-0")).diff).toContainEqual({ op: "remove", text: "utilize" });
  expect((await api("GET", "/skills/mail/trend")).versions).toContainEqual(
    expect.objectContaining({ version: 1, finals: 18 }),
  );
  expect((await api("GET", "/skills/mail/champion")).champion_output).toContain("Friday");
  expect((await api("GET", `/jobs/${(await first("/jobs?kind=optimize")).id}/export`)).total_rounds).toBe(1);
  expect((await api("GET", `/trials/${(await first("/trials")).id}`)).status).toBe("running");

  const question = (await api("GET", "/proposals?status=pending")).items.find(({ summary }) => summary.includes("60"));
  expect((await api("POST", `/proposals/${question.id}/approve`)).status).toBe("approved");
  const task = await first("/tasks");
  script();
  await api("POST", `/tasks/${task.id}/answers`, { answer: "Friday" });
  expect(JSON.stringify((await finish(task)).result)).toContain(NOTE);
});
