// A plan does not show how many rows a filter passes over, so here each list is read where what it seeks is rare.
import { env } from "cloudflare:workers";
import { beforeAll, expect, it, vi } from "vitest";
import { fill } from "../support/fill.ts";
import { rowsReadBy } from "../support/limits.ts";
import { api, send } from "../support/worker.ts";

const ROWS = 2000;
const LIMIT = 5;

/** The ten oldest rows get `rare`. */
const mostly = (common, rare) => `iif(n < 10, '${rare}', '${common}')`;
const skill = mostly("common", "rare");
const skills = ["common", "rare"];

const LISTS = {
  "/drafts": { skill: [...skills, "open"], author: ["busy", "seldom"], finalized: [true, false] },
  "/jobs": { skill: skills, kind: ["task", "match"], status: ["done", "failed"] },
  "/tasks": { skill: skills, status: ["done", "failed"] },
  "/proposals": { skill: skills, status: ["applied", "pending"] },
  "/trials": { skill: skills, status: ["kept", "rolled_back"] },
  "/spend/calls": { skill: skills, job_id: ["long", "short"] },
  "/learnings": { skill: skills },
  "/skills": {},
  "/skills/common/versions": {},
  "/keys": {},
};

/** No index is kept for these. Each reads past rows that one of its filters has already narrowed down. */
const NARROWED_ONLY = [
  /^\/drafts.*author=busy&finalized=false/,
  /^\/jobs.*skill=common&kind=task&status=failed/,
  /^\/tasks.*skill=common&status=failed/,
  /^\/spend.*skill=rare&job_id=long/,
];

/** It bypasses `api`, which would check the filler values against the response's schema. */
const rowsReadFor = (url) =>
  rowsReadBy(async () => {
    const response = await send(`/v1${url}`, { headers: { authorization: "Bearer test-admin-key" } });
    expect(response.status, url).toBe(200);
  });

beforeAll(async () => {
  const id = "'row' || n";
  await fill("drafts", ROWS, { id: "'open' || n", skill: "'open'" });
  await fill("drafts", ROWS, { id, skill, author: mostly("busy", "seldom"), finalized_at: "iif(n < 10, null, '0')" });
  await fill("jobs", ROWS, { id, skill, kind: mostly("task", "match"), status: mostly("done", "failed") });
  await fill("tasks", ROWS, { id, skill });
  await fill("proposals", ROWS, { id, skill, status: mostly("applied", "pending") });
  await fill("trials", ROWS, { id, skill, status: mostly("kept", "rolled_back") });
  await fill("model_calls", ROWS, { id, skill, job_id: mostly("long", "short"), cost_usd: 0 });
  await fill("learnings", ROWS, { id, skill });
  await fill("skills", ROWS, { name: id });
  await fill("versions", ROWS, { skill: "'common'", version: "n + 1" });
  await fill("app_keys", ROWS, { id, hash: id });
});

it.each(Object.entries(LISTS))("%s reads little more than its page, with any filters", async (path, filters) => {
  const urls = Object.entries({ ...filters, cursor: [2 * ROWS - 100] }).reduce(
    (without, [name, values]) => without.flatMap((url) => [url, ...values.map((value) => `${url}&${name}=${value}`)]),
    [`${path}?limit=${LIMIT}`],
  );
  const costly = [];
  for (const url of urls.filter((one) => !NARROWED_ONLY.some((pattern) => pattern.test(one)))) {
    const rows = await rowsReadFor(url);
    if (rows > 10 * LIMIT) costly.push(`${url}: ${rows}`);
  }
  expect(costly).toEqual([]);
  expect(await rowsReadFor(urls[0])).toBeGreaterThan(LIMIT);
});

it("writes as many rows for a draft as docs/reference/costs.md states", async () => {
  const draft = { skill: "priced", author: "ana", ai_draft: "Hello." };
  await api("POST", "/drafts", { ...draft, human_final: "Hi." });
  const batches = vi.spyOn(env.DB, "batch");
  const rowsWritten = async (path, body) => {
    batches.mockClear();
    await api("POST", path, body);
    const results = await Promise.all(batches.mock.results.map(({ value }) => value.catch(() => [])));
    return results.flat().reduce((sum, { meta }) => sum + meta.rows_written, 0);
  };
  expect([
    await rowsWritten("/drafts", { ...draft, human_final: "Hi." }),
    await rowsWritten("/drafts", { ...draft, id: "later" }),
    await rowsWritten("/drafts", { ...draft, id: "later", human_final: "Hi." }),
    await rowsWritten("/drafts", { ...draft, id: "found" }),
    await rowsWritten("/finals", { skill: "priced", author: "ana", human_final: "Hello." }),
  ]).toEqual([10, 10, 6, 10, 14]);
});
