import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, onTestFinished } from "vitest";
import { itemsOf, startServer } from "../../bench/server.ts";
import { useServer } from "../support/cli-server.ts";
import { brokenReferences } from "../support/references.ts";

const fixture = useServer();
const recordsOf = (text) => text.trim().split("\n").slice(1, -1);

it("moves everything from a server to a folder, including the champion and a waiting interview", async () => {
  const project = fixture.project();
  const { call, finish } = fixture.server;
  const large = `\u2028\0${"한".repeat(80_000)}`;
  await project.run("push");
  await call(
    "POST",
    "/v1/drafts/batch",
    Array.from({ length: 12 }, (_, n) => ({
      id: n,
      skill: project.name,
      ai_draft: large,
      human_final: `${large} ${n}`,
    })),
  );
  await project.call("PUT", "/champion", { output: "The best so far.", axes: ["clarity"] });
  const task = await finish(await call("POST", "/v1/tasks", { request: "Move the call" }));
  const { key } = await call("POST", "/v1/keys", { name: "app" });

  expect((await project.run("export", "all.jsonl")).code).toBe(0);
  expect((await project.run("export", "all.jsonl")).err).toContain("--force");
  expect((await project.run("restore", "all.jsonl")).err).toContain("needs an empty Whetstone");
  const backup = project.read("all.jsonl");
  expect(backup).not.toContain(key);

  writeFileSync(join(project.folder, "cut.jsonl"), backup.slice(0, backup.lastIndexOf("{")));
  expect((await project.run("restore", "cut.jsonl", "--data", "moved")).err).toContain("its last line is missing");
  project.write("holed.jsonl", backup.split("\n").toSpliced(20, 1).join("\n"));
  expect((await project.run("restore", "holed.jsonl", "--data", "moved")).err).toContain("fails its checksum");
  project.write("changed.jsonl", backup.replace("The best so far.", "The best so far!"));
  expect((await project.run("restore", "changed.jsonl", "--data", "moved")).err).toContain("fails its checksum");
  project.write("twice.jsonl", backup + backup);
  expect((await project.run("restore", "twice.jsonl", "--data", "moved")).err).toContain("Restore one backup");
  writeFileSync(join(project.folder, "wide.jsonl"), `\uFEFF${backup}`, "utf16le");
  expect((await project.run("restore", "wide.jsonl", "--data", "moved")).err).toContain("wide.jsonl is not UTF-8");
  project.write("saved.jsonl", `\uFEFF${backup.replaceAll("\n", "\r\n")}`);
  expect(await project.json("restore", "saved.jsonl", "--data", "moved")).toMatchObject({ code: 0 });
  await project.run("export", "again.jsonl", "--data", "moved");
  expect(recordsOf(project.read("again.jsonl")).sort()).toEqual(recordsOf(backup).sort());

  const moved = await startServer(fixture.model.settings, { data: join(project.folder, "moved") });
  onTestFinished(moved.close);
  expect((await moved.call("GET", `/v1/skills/${project.name}/champion`)).champion_output).toBe("The best so far.");
  expect(
    (await fetch(`${moved.url}/v1/skills/${project.name}/prompt`, { headers: { authorization: `Bearer ${key}` } }))
      .status,
  ).toBe(200);
  fixture.model.requests.length = 0;
  await moved.call("POST", `/v1/tasks/${task.id}/answers`, { answer: "Friday" });
  expect((await moved.finish(task)).status).toBe("done");
  expect(fixture.model.requests.filter(({ fields }) => fields.includes("goal_clarity"))).toHaveLength(1);
});

it("restores into a new installation whose retention has already run", async () => {
  const fresh = await startServer({ RETENTION_DAYS: "30" });
  onTestFinished(fresh.close);
  const passes = async () => (await fresh.call("GET", "/v1/jobs?kind=retention")).items;
  await expect.poll(passes, { timeout: 20_000 }).toHaveLength(1);
  const records = [{ type: "begin", format: 1, id: "backup_1", created_at: "" }, { type: "end" }];
  expect(await fresh.call("POST", "/v1/backup", { backup_id: "backup_1", records })).toEqual({ finished: true });
});

it("exports during a run, which then finishes in the restored copy without repeating a round", async () => {
  const project = fixture.project();
  await project.run("push");
  const reply = fixture.model.respond;
  fixture.model.respond = (call) => sleep(150).then(() => reply(call));
  const run = await project.call("POST", "/optimize", {
    checklist: { items: [{ id: "unreachable", contains: "never written" }] },
    cases: Array.from({ length: 8 }, (_, n) => `Ticket ${n}`),
    rounds: 12,
  });
  await expect.poll(() => fixture.model.requests.length, { timeout: 20_000 }).toBeGreaterThan(10);
  await project.run("export", "busy.jsonl");
  expect(project.read("busy.jsonl")).toMatch(/"kind":"optimize".*"status":"running"/);
  fixture.model.respond = reply;
  const { result } = await fixture.server.finish(run);

  await project.run("restore", "busy.jsonl", "--data", "copy");
  await project.run("export", "rested.jsonl", "--data", "copy");
  expect(project.read("rested.jsonl")).toContain("It continues with the next whetstone serve");
  const copy = await startServer(fixture.model.settings, { data: join(project.folder, "copy") });
  onTestFinished(copy.close);
  expect(await copy.finish(run)).toMatchObject({
    status: "done",
    error: null,
    result: { total_rounds: result.total_rounds },
  });
  const { items } = await copy.call("GET", `/v1/jobs/${run.id}/rounds`);
  expect(items.map(({ round }) => round)).toEqual([...Array(result.total_rounds + 1).keys()]);
  expect(items.filter(({ status }) => status === "pending")).toEqual([]);
});

it("exports under concurrent writes, and the restored copy has every reference and all that was acknowledged", async () => {
  const project = fixture.project();
  const { call, finish } = fixture.server;
  const acknowledged = [];
  let isExporting = true;
  const write = async (writer) => {
    for (let n = 0; isExporting; n++) {
      const skill = `busy-${writer}-${n}`;
      const path = `/v1/skills/${skill}`;
      await call("PUT", path, { content: "Be brief." });
      const edit = (id) => ({
        skill,
        version: 1,
        ai_draft: `We utilize tool ${id} for this.`,
        human_final: `We use tool ${id} for this.`,
      });
      await call("POST", "/v1/drafts/batch", [1, 2, 3, 4, 5].map(edit));
      await call("PUT", `${path}/champion`, { output: "Old q1", axes: ["clarity"] });
      const jobs = [
        await call("POST", `${path}/learn`),
        await call("POST", `${path}/challenges`, { output: "New q2" }),
      ];
      await Promise.all(jobs.map(finish));
      acknowledged.push(skill);
    }
  };
  const writers = Promise.all([1, 2].map(write));
  await expect.poll(() => acknowledged.length, { timeout: 60_000 }).toBeGreaterThan(0);
  const early = [...acknowledged];
  const records = [];
  for await (const record of itemsOf(fixture.server, "/v1/backup")) {
    records.push(record);
    // However fast the export is, whole skills are made between the tables that refer to each other.
    if (record.type !== "table" || !["archived_champions", "drafts"].includes(record.table)) continue;
    await expect.poll(() => acknowledged.length, { timeout: 60_000 }).toBeGreaterThan(acknowledged.length + 2);
  }
  isExporting = false;
  await writers;

  project.write("busy.jsonl", records.map((record) => JSON.stringify(record)).join("\n"));
  expect((await project.run("restore", "busy.jsonl", "--data", "copy")).code).toBe(0);
  const copy = await startServer(fixture.model.settings, { data: join(project.folder, "copy") });
  onTestFinished(copy.close);
  expect(await brokenReferences(copy)).toEqual([]);
  for (const job of await Array.fromAsync(itemsOf(copy, "/v1/jobs"))) {
    if (job.skill?.startsWith("busy-")) expect((await copy.finish(job)).status).toBe("done");
  }
  expect(await brokenReferences(copy)).toEqual([]);
  for (const skill of early) {
    expect((await copy.call("GET", `/v1/drafts?skill=${skill}`)).items).toHaveLength(5);
    expect((await copy.call("GET", `/v1/proposals?skill=${skill}`)).items).toHaveLength(1);
    expect((await copy.call("GET", `/v1/skills/${skill}/champion`)).champion_output).toBe("New q2");
  }
});

it("names the column of a row that cannot be stored", async () => {
  const fresh = await startServer();
  onTestFinished(fresh.close);
  const records = [
    { type: "begin", format: 1, id: "backup_1", created_at: "" },
    { type: "row", table: "skills", row: { name: null } },
  ];
  await expect(fresh.call("POST", "/v1/backup", { backup_id: "backup_1", records })).rejects.toThrow(
    /422.*NOT NULL constraint failed: skills\.name/,
  );
});
