import { runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { DAY, MINUTE, timestamp } from "../../src/lib/time.ts";
import { servicesOf } from "../../src/platform/config/env.ts";
import { startJob } from "../../src/platform/jobs/jobs.ts";
import { countPending } from "../../src/skills/proposals/proposal.ts";
import { learn, post, safeEdits } from "../support/edits.ts";
import { fill } from "../support/fill.ts";
import { addJobKind } from "../support/jobs.ts";
import { invoke, takeViolations } from "../support/limits.ts";
import { api, cron, finish } from "../support/worker.ts";

const times = (length, make) => Array.from({ length }, (_, n) => make(n));
const query = (sql, ...params) =>
  env.DB.prepare(sql)
    .bind(...params)
    .all();
const countOf = async (rows) => (await query(`select count(*) as n from ${rows}`)).results[0].n;

function startProbe(work) {
  return startJob(servicesOf(env), addJobKind("probe", work), { skill: null, input: {} });
}
const runAsJob = (work) => startProbe(work).then(finish);

/** An alarm ends a moment after its job. */
async function expectBreach(pattern) {
  const found = [];
  await vi.waitUntil(async () => found.push(...(await takeViolations())), 10_000);
  expect(found).toEqual([expect.stringMatching(pattern)]);
}

/** Gives a function that moves both the date and the running clock on. */
function takeClocks() {
  let ahead = 0;
  const now = performance.now.bind(performance);
  const spy = vi.spyOn(performance, "now").mockImplementation(() => now() + ahead);
  onTestFinished(() => spy.mockRestore());
  return (ms) => {
    ahead += ms;
    vi.setSystemTime(Date.now() + ms);
  };
}

describe("the guards", () => {
  const STATEMENTS = [
    [/^101 bound parameters/, `select 1 where 1 in (${times(101, () => "?")})`, times(101, Number)],
    [/^100011 bytes of SQL/, `select 1 --${"x".repeat(100_000)}`, []],
    [/^2000001 bytes in a row or value/, "select length(?)", ["한".repeat(666_667)]],
    [/^51 bytes in a LIKE pattern/, "select ? like ?", ["a", "한".repeat(17)]],
    [/^51 bytes in a LIKE pattern/, `select 'a' glob '${"x".repeat(51)}'`, []],
  ];

  it.each(STATEMENTS)("catch %s in D1", async (breach, sql, params) => {
    await query(sql, ...params).catch(() => {});
    await expectBreach(breach);
  });

  it.each(STATEMENTS)("catch %s in an object's SQLite", async (breach, sql, params) => {
    await env.JOBS.getByName("probe").deleteJournal("nothing");
    await runInDurableObject(env.JOBS.getByName("probe"), (_, { storage }) => storage.sql.exec(sql, ...params)).catch(
      () => {},
    );
    await expectBreach(breach);
  });

  it("catch a row that small updates have made too long", async () => {
    await query("insert into chat_moves values (?, '')", "x".repeat(1_000_001));
    await query("update chat_moves set to_id = from_id");
    await expectBreach(/^2000002 bytes in a row.*chat_moves/);
    await query("delete from chat_moves");
  });

  it("catch a value that is too long for an object's storage", async () => {
    await runAsJob(async (job) => job.storage.put("big", "x".repeat(2_000_000)));
    await expectBreach(/bytes in a row or value.*big/);
  });

  it("count an alarm's queries", async () => {
    await runAsJob((job) => Promise.all(times(1000, () => job.env.DB.prepare("select 1").first())));
    await expectBreach(/D1 queries.*JobObject.alarm/);
  });

  it("count fetches and calls to objects as subrequests", async () => {
    await invoke("a probe", async () => {
      times(10_000, () => env.JOBS.getByName("probe"));
      await fetch(env.ANTHROPIC_BASE_URL);
    });
    await expectBreach(/^10001 subrequests/);
  });

  it("time an alarm", async () => {
    const pass = takeClocks();
    await runAsJob((job) => job.step("slow", () => pass(16 * MINUTE)));
    await expectBreach(/wall time.*JobObject.alarm/);
  });

  it.each([
    [/^SCAN drafts/, "select id from drafts where feedback_rating = 1"],
    [/^SEARCH drafts.*rowid/, "select id from drafts where rowid < 9 and feedback_rating = 1"],
    [/^USE TEMP B-TREE/, "select id from drafts where skill = 'a' order by edit_ratio limit 1"],
  ])("catch the plan %s", async (breach, sql) => {
    await invoke("a probe", () => query(sql));
    await expectBreach(breach);
  });
});

// Each of these fails, as any test does, if the product passes a limit on the way.
describe("the worst cases", () => {
  const OLD = timestamp(Date.now() - 30 * DAY);
  const makeSkills = async (name, count) => {
    await fill("skills", count, { name: `'${name}-' || n`, created_at: `'${timestamp(Date.now() + 90 * DAY)}'` });
    for (const version of [1, 2]) {
      const author = version === 2 ? "'whetstone'" : "'ana'";
      await fill("versions", count, { skill: `'${name}-' || n`, version, author, content: `'Text ${version}.'` });
    }
  };
  const makeTrials = (name, count, ends_at) =>
    fill("trials", count, {
      ...{ id: `'trial_${name}' || n`, skill: `'${name}-' || n`, control: 1, candidate: 2, status: "'running'" },
      ...{ max_finals: 400, ends_at: `'${ends_at}'` },
    });

  it("a job of slow steps", async () => {
    const pass = takeClocks();
    const { id } = await startProbe(async (job) => {
      for (let step = 0; step < 8; step++)
        await job.step(`${step}`, () => pass(step % 2 ? 10 * MINUTE : 4 * MINUTE - 1000));
    });
    // The next alarm is set by the date that was moved, so it does not come by itself.
    await vi.waitUntil(async () => {
      await runDurableObjectAlarm(env.JOBS.getByName(`job:${id}`));
      return (await api("GET", `/jobs/${id}`)).status === "done";
    }, 30_000);
  });

  it("a job whose steps make many queries", async () => {
    const job = await runAsJob(async (job) => {
      const ask = () => Promise.all(times(100, () => countPending(job)));
      for (let step = 0; step < 11; step++) await job.step(`${step}`, ask);
    });
    expect(job.status).toBe("done");
  });

  it("a batch of 1,000 drafts for 1,000 skills, each in a trial, sent twice", async () => {
    await makeSkills("wide", 1000);
    await makeTrials("wide", 1000, timestamp(Date.now() + DAY));
    const drafts = times(1000, (n) => ({
      ...{ id: `wide-${n}`, skill: `wide-${n}`, assignment: `v2.trial_wide${n}` },
      ...{ ai_draft: "Hello.", human_final: "Hi." },
    }));
    await post(drafts);
    await post(drafts);
    expect(await countOf("drafts where version = 2 and trial_id is not null")).toBe(1000);
    await query("delete from trials");
  });

  it("a cron tick in which every task has a full page of work", async () => {
    await makeSkills("ended", 25);
    await makeTrials("ended", 25, OLD);
    await makeSkills("freed", 25);
    const rule = { kind: "learned_rule", description: "", old_text: "", new_text: "Prefer plain words." };
    for (const name of ["ended", "freed"]) {
      await fill("proposals", 25 * 4, {
        ...{
          id: `'${name}' || n`,
          skill: `'${name}-' || (n % 25)`,
          layer: "nullif('author-' || (n / 25), 'author-0')",
        },
        ...{ source: "'learn'", gate_version: 2, status: "'held'", classification: "'safe'", reasons: "'[]'" },
        ...{ changes: `'${JSON.stringify([rule])}'`, evidence: `'{"figures": "9 of 10"}'` },
      });
    }
    addJobKind("stalled", async () => {});
    await fill("jobs", 101, {
      id: "'stalled' || n",
      kind: "'stalled'",
      skill: "'ended-0'",
      status: "'queued'",
      input: 0,
    });
    env.TELEGRAM_BOT_TOKEN = "";

    for (let tick = 0; tick < 20 && (await countOf("proposals where status = 'held'")) > 0; tick++) await cron();
    expect(await countOf("trials where status = 'running'")).toBe(0);
    expect(await countOf("proposals where status = 'applied'")).toBe(2 * 25 * 4);
    expect((await finish({ id: "stalled100" })).status).toBe("done");
  });

  it("an erasure that reaches 60 skills", async () => {
    await post(times(120, (n) => ({ skill: `left-${n % 60}`, author: "leaver", ai_draft: "A.", human_final: "B." })));
    expect((await finish(await api("POST", "/erasures", { author: "leaver" }))).result.drafts).toBe(120);
  });

  it("many analyses that wait in one object", async () => {
    env.ANTHROPIC_API_KEY = "";
    await post(safeEdits("queue"));
    const input = `'{"force": true}'`;
    await fill("jobs", 8, { id: "'queue' || n", kind: "'learn'", skill: "'queue'", status: "'queued'", input });
    await cron();
    expect((await finish({ id: "queue7" })).result.finals).toBe(8);
  });

  it("an analysis of mails whose markup is far longer than their text", async () => {
    env.ANTHROPIC_API_KEY = "";
    const markup = `<style>${"x".repeat(250_000)}</style>`;
    const mails = safeEdits("heavy", { count: 24, format: "html" });
    for (const { ai_draft, human_final, ...mail } of mails) {
      await post({ ...mail, ai_draft: markup + ai_draft, human_final: markup + human_final });
    }
    expect((await learn("heavy")).finals).toBe(24);
  });
});
