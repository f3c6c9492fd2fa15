import { env } from "cloudflare:workers";
import { eq } from "drizzle-orm";
import { expect, it } from "vitest";
import { z } from "zod";
import { jobKinds } from "../../src/features/jobs.ts";
import { startRetention } from "../../src/features/privacy/retention.ts";
import { Problem } from "../../src/lib/errors.ts";
import { servicesOf } from "../../src/platform/config/env.ts";
import { drafts } from "../../src/platform/db/schema/drafts.ts";
import { decisions } from "../../src/platform/db/schema/skills.ts";
import { defineJob } from "../../src/platform/jobs/job.ts";
import { startJob } from "../../src/platform/jobs/jobs.ts";
import { tablesContaining } from "../support/backup.ts";
import { open } from "../support/dashboard.ts";
import { post } from "../support/edits.ts";
import { register } from "../support/jobs.ts";
import { api, finish, request } from "../support/worker.ts";

const services = servicesOf(env);
const erase = async (selection) => (await finish(await api("POST", "/erasures", selection))).result;

async function runRetention(daysAhead) {
  env.RETENTION_DAYS = "1";
  await startRetention(services, Date.now() + daysAhead * 86_400_000);
  return finish((await api("GET", "/jobs?kind=retention")).items[0]);
}

const openingsJob = defineJob({
  kind: "openings",
  title: "Collecting opening words",
  input: z.object({ fail: z.boolean().optional() }),
  result: z.object({ openings: z.array(z.object({ draft_id: z.string(), word: z.string() })) }),
  needsModel: false,
  personalData: { holds: ["drafts"] },
  outcome: { fields: ["openings"], describe: ({ openings }) => ({ text: `Collected ${openings.length} words.` }) },
  async run(job, { fail }) {
    const rows = await job.step("read", () => job.db.select().from(drafts).where(eq(drafts.skill, job.skill)));
    if (fail) throw new Problem("invalid_state", "It was told to fail.");
    return { openings: rows.map(({ id, ai_draft }) => ({ draft_id: id, word: ai_draft.split(" ")[0] })) };
  },
});

it("runs a new kind, shows it under its title, and erases drafts from its result and its journal", async () => {
  register(openingsJob);
  await post([
    { skill: "notes", id: "first", author: "ana", ai_draft: "Salutations to you." },
    { skill: "notes", id: "second", author: "bo", ai_draft: "Howdy to you." },
  ]);
  const done = await finish(await startJob(services, openingsJob, { skill: "notes", input: {} }));
  const failed = await finish(await startJob(services, openingsJob, { skill: "notes", input: { fail: true } }));
  expect([done.status, failed.status]).toEqual(["done", "failed"]);

  expect((await open("/jobs?kind=openings&status=done")).html).toMatch(
    /selected[^>]*>Collecting opening words.*Collected 2 words/s,
  );
  expect((await open(`/jobs/${done.id}`)).html).toMatch(/Collecting opening words.*Salutations/s);
  expect(await tablesContaining("Salutations")).toEqual(["drafts", "jobs", "skill"]);

  expect(await erase({ author: "ana" })).toEqual({ drafts: 1, tasks: 0 });
  expect(await tablesContaining("Salutations")).toEqual([]);
  expect((await finish(done)).result).toEqual({ openings: [{ draft_id: "second", word: "Howdy" }] });
  expect((await request("POST", `/jobs/${failed.id}/resume`)).status).toBe(409);

  await runRetention(3);
  expect(await tablesContaining("Howdy")).toEqual([]);
});

it("erases a new kind's request whole, and clears its outputs when it expires", async () => {
  const deleteRow = (prefix) => (db, id) => [db.delete(decisions).where(eq(decisions.id, `${prefix}:${id}`))];
  const echoJob = defineJob({
    kind: "echo",
    title: "Echo",
    input: z.object({ author: z.string(), text: z.string() }),
    result: z.string(),
    needsModel: false,
    personalData: { holds: ["request"], clearOutputs: deleteRow("output"), deleteRows: deleteRow("request") },
    outcome: { fields: [], describe: () => ({}) },
    async run(job, { text }) {
      const rows = ["output", "request"].map((prefix) => ({ id: `${prefix}:${job.id}`, created_at: "" }));
      await job.db.insert(decisions).values(rows);
      return text;
    },
  });
  register(echoJob);
  const job = await finish(await startJob(services, echoJob, { skill: null, input: { author: "cy", text: "Ahoy" } }));

  await runRetention(4);
  expect([await tablesContaining(`output:${job.id}`), await tablesContaining(`request:${job.id}`)]).toEqual([
    [],
    ["decisions"],
  ]);
  expect(await erase({ author: "cy" })).toEqual({ drafts: 0, tasks: 1 });
  expect([await tablesContaining("Ahoy"), await tablesContaining(job.id)]).toEqual([[], []]);
});

it("lists each kind once", () => {
  const names = jobKinds.map(({ kind }) => kind);
  expect(names).toEqual([...new Set(names)]);
});
