// Opens what release da88e1b wrote with today's server. test/fixtures/upgrade/generate.ts describes the data.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { itemsOf, type Json, type Server, signIn, startServer } from "../../bench/server.ts";
import { GOOD_RULE, makeProject, ROOT, replyTo, serveModel } from "../support/cli.ts";

const archive = brotliDecompressSync(readFileSync(join(ROOT, "test/fixtures/upgrade/da88e1b.tar.br")));

/** The columns that change as soon as unfinished jobs start again, or as time passes. */
const VOLATILE = {
  jobs: ["status", "error", "updated_at", "cost_usd"],
  monthly_spend: ["spent_usd"],
  trials: ["status", "reason", "ended_at", "effect"],
};

describe.each(["data folder", "backup"])("a %s of release da88e1b", (source) => {
  const modelIsReady = Promise.withResolvers();
  let model: Awaited<ReturnType<typeof serveModel>>;
  let project: ReturnType<typeof makeProject>;
  let server: Server;
  let recorded: Json;
  let oldRecords: Json[];
  /** Today's records and responses, before any job has made progress. */
  let opened: Json;
  const call = (method, path, body = undefined) => server.call(method, `/v1${path}`, body);
  const finish = (name) => server.finish({ id: recorded.ids[name] });
  const callsWith = (field) => model.requests.filter(({ fields }) => fields.includes(field));

  beforeAll(async () => {
    model = await serveModel();
    // Unfinished jobs start again at once. They make no progress until the records have been compared.
    model.respond = (request) => modelIsReady.promise.then(() => replyTo(request));
    project = makeProject({}, model.settings);
    execFileSync("tar", ["-xf", "-"], { cwd: project.folder, input: archive });
    recorded = JSON.parse(project.read("recorded.json"));
    oldRecords = project
      .read("backup.jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));

    const data = join(project.folder, ".whetstone/data");
    if (source === "backup") {
      rmSync(data, { recursive: true });
      expect(await project.run("restore", "backup.jsonl")).toMatchObject({ code: 0 });
    }
    server = await startServer(model.settings, { data });

    const records = await Array.fromAsync(itemsOf(server, "/v1/backup"));
    const responses = {};
    for (const path of Object.keys(recorded.responses)) responses[path] = await call("GET", path);
    opened = { records, responses };
    modelIsReady.resolve();
  }, 120_000);

  afterAll(async () => {
    await server?.close();
    model?.close();
    project?.remove();
  });

  it("keeps every row and the champion", () => {
    const rowsOf = (records, table) => records.filter((record) => record.row && record.table === table);
    for (const { table, row } of oldRecords.filter(({ row }) => row)) {
      const stable = Object.entries(row).filter(([column]) => !VOLATILE[table]?.includes(column));
      const isKept = rowsOf(opened.records, table).some((now) =>
        stable.every(([column, value]) => now.row[column] === value),
      );
      expect.soft(isKept, `${table}: ${JSON.stringify(row)}`).toBe(true);
    }
    // Calls that were in flight are charged when their job starts again.
    const spentIn = (records) => rowsOf(records, "monthly_spend").find(({ row }) => row.pool === "jobs").row.spent_usd;
    expect(spentIn(opened.records)).toBeGreaterThanOrEqual(spentIn(oldRecords));
    const titles = oldRecords.filter(({ entry }) => entry?.key === "arena:title");
    expect(titles).toHaveLength(1);
    expect(opened.records).toContainEqual(titles[0]);
  });

  it("returns what that release's API returned", () => {
    // Whether a champion is due for renewal depends on today's date.
    for (const [path, { reinit_due, ...response }] of Object.entries(recorded.responses)) {
      expect.soft(opened.responses[path], path).toMatchObject(response);
    }
  });

  it("shows its jobs' outcomes, and adds up its model calls", async () => {
    const headers = { cookie: await signIn(server) };
    const htmlOf = async (path) => (await fetch(server.url + path, { headers })).text();
    const done = await htmlOf("/jobs?status=done");
    expect(done.match(/class="outcome"/g)).toHaveLength(done.match(/class="badge /g).length);
    const calls = oldRecords.filter(({ table, row }) => table === "model_calls" && row);
    const { job_id } = calls[0].row;
    const count = (await Array.fromAsync(itemsOf(server, `/v1/spend/calls?job_id=${job_id}`))).length;
    expect(await htmlOf(`/spend?job=${job_id}`)).toContain(`>${count} call`);
  });

  it("keeps the trial running until its last day", async () => {
    const { status, ends_at } = await call("GET", `/trials/${recorded.ids.trial}`);
    expect(status).toBe(Date.now() < Date.parse(ends_at) ? "running" : "inconclusive");
  });

  it("serves the app key the prompt with the author's layer, and refuses the revoked key", async () => {
    const prompt = (key) =>
      fetch(`${server.url}/v1/skills/mail/prompt?author=ana`, { headers: { authorization: `Bearer ${key}` } });
    expect((await (await prompt(recorded.key)).json()).prompt).toContain('"buy" instead of "purchase"');
    expect((await prompt(recorded.revokedKey)).status).toBe(401);
  });

  it("takes the interview's answer and finishes the task, without asking the first question again", async () => {
    await call("POST", `/tasks/${recorded.ids.interview}/answers`, { answer: "Friday" });
    expect(await finish("interview")).toMatchObject({ status: "done", error: null });
    expect((await call("GET", `/tasks/${recorded.ids.interview}`)).report.result).toContain("on its way");
    expect(callsWith("goal_clarity")).toHaveLength(1);
  });

  it.each(["interrupted", "parked"])("finishes the %s optimiser run, and keeps its rounds", async (name) => {
    const job = await finish(name);
    expect(job).toMatchObject({ status: "done", error: null, result: { verdict: "improved" } });
    expect(job.result.content).toContain(GOOD_RULE);
    expect(job.result.warnings.at(-1)).toContain("continued from its logged rounds");
    const { items } = await call("GET", `/jobs/${job.id}/rounds`);
    expect(items.map(({ round }) => round)).toEqual([...Array(job.result.total_rounds + 1).keys()]);
    expect(items.slice(0, 2).map(({ status }) => status)).toEqual(["baseline", "keep"]);

    // Only the calls that were in flight, six at most, are paid for twice.
    const listOf = (path) => Array.fromAsync(itemsOf(server, `/v1${path}`));
    const executions = (await listOf(`/spend/calls?job_id=${job.id}`)).filter(({ purpose }) => purpose === "execute");
    const repeated = executions.length - (await listOf(`/jobs/${job.id}/samples`)).length;
    expect(repeated).toBeOneOf([0, 1, 2, 3, 4, 5, 6]);
  });

  it("finishes the optimiser run that was waiting for a measurement", async () => {
    let job = await finish("metric");
    expect(job.waiting_for).toMatchObject({ round: 1, content: expect.stringContaining(GOOD_RULE) });
    while (job.status === "waiting") {
      const { key, content } = job.waiting_for;
      await call("POST", `/jobs/${job.id}/measurements`, { key, value: content.includes(GOOD_RULE) ? 1 : 0 });
      job = await finish("metric");
    }
    expect(job).toMatchObject({ status: "done", result: { verdict: "improved", kept: 1 } });
  });

  it("finishes the debate and the match", async () => {
    expect(await finish("debate")).toMatchObject({ status: "done", error: null });
    expect(await finish("challenge")).toMatchObject({ status: "done", error: null });
    expect((await call("GET", "/skills/finished/champion")).champion_output).toBe("Now, q8.");
  });

  it("approves a waiting proposal, and merges it with a hand edit from the base in .whetstone.json", async () => {
    const { items } = await call("GET", "/proposals?skill=mail&status=pending");
    const { id } = items.find(({ summary }) => summary.includes("get 60"));
    expect(await call("POST", `/proposals/${id}/approve`, {})).toMatchObject({ status: "approved" });

    const file = "skills/mail/SKILL.md";
    project.write(file, project.read(file).replace("Be brief.", "Be very brief."));
    expect(await project.run("pull", "mail")).toMatchObject({ code: 0 });
    expect(project.read(file)).toMatch(/Be very brief\..*"use" instead of "utilize".*"get 60"/s);
  });
});
