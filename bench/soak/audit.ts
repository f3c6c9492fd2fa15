// What must hold after the soak, read from a backup of everything.
import { sum } from "../../src/lib/stats/summary.ts";
import { itemsOf, type Json, type Server } from "../server.ts";
import type { BilledCall } from "./faulty-model.ts";
import type { Acknowledged } from "./load.ts";

/** Tolerance for floating-point error in sums of dollars. */
const EPSILON = 1e-9;

export interface Run {
  acknowledged: Acknowledged;
  bill: BilledCall[];
  /** The button of each message that Telegram accepted. */
  buttons: string[];
}

async function readTables(server: Server): Promise<(table: string) => Json[]> {
  const rows = (await Array.fromAsync(itemsOf(server, "/v1/backup"))).filter(({ type }) => type === "row");
  return (table) => rows.filter((record) => record.table === table).map(({ row }) => row);
}

const duplicates = (keys: string[]): string[] => keys.filter((key, at) => keys.indexOf(key) !== at);

/** Returns each invariant, with the number of cases checked and the cases that violate it. */
export async function audit(
  server: Server,
  { acknowledged, bill, buttons }: Run,
): Promise<[invariant: string, cases: number, broken: unknown[]][]> {
  const table = await readTables(server);
  const [versions, proposals, jobs, matches] = ["versions", "proposals", "jobs", "matches"].map(table) as [
    Json[],
    Json[],
    Json[],
    Json[],
  ];
  const drafts = new Map(table("drafts").map((draft) => [draft.id, draft]));
  const learned = versions.flatMap(({ skill, version, content }) =>
    (content.match(/^.*(?= \(auto: )/gm) ?? []).map((line: string) => `${skill} ${version} ${line}`),
  );
  const made = versions.filter(({ source }) => source === "auto_evolve" || source === "review_suggestion");
  const calls = new Map(table("model_calls").map((call) => [call.id, call]));
  const recorded = sum([...calls.values()].map(({ cost_usd }) => cost_usd));
  const billed = sum(bill.map(({ usd }) => usd));
  const billsByJob = Map.groupBy(bill, ({ id }) => calls.get(id)?.job_id);
  const budgeted = jobs
    .filter(({ budget_usd }) => budget_usd !== null)
    .map((job) => ({ ...job, billed: sum((billsByJob.get(job.id) ?? []).map(({ usd }) => usd)) }));
  const finished = bill.filter(({ id }) => calls.get(id)?.outcome === "ok");
  const unless = (holds: boolean, detail: string): string[] => (holds ? [] : [detail]);
  console.log(`Billed $${billed.toFixed(3)}, recorded $${recorded.toFixed(3)}.`);
  const fullest = Math.max(...budgeted.map((job) => job.billed / job.budget_usd));
  const stopped = budgeted.filter(({ error }) => error?.includes("job's budget")).length;
  console.log(`The fullest budget was billed to ${(100 * fullest).toFixed(1)}%, and ${stopped} jobs failed on theirs.`);
  console.log(
    "Jobs:",
    Object.fromEntries(
      [...Map.groupBy(jobs, ({ kind, status }) => `${kind} ${status}`)].map(([end, all]) => [end, all.length]).sort(),
    ),
  );

  return [
    [
      "every acknowledged draft and final is there",
      acknowledged.drafts.size,
      [...acknowledged.drafts].filter(
        ([id, final]) => !drafts.has(id) || (final !== null && drafts.get(id).human_final !== final),
      ),
    ],
    [
      "every acknowledged version is there",
      acknowledged.versions.size,
      [...acknowledged.versions].filter(
        ([number, text]) =>
          !versions.some((one) => one.skill === "edited" && one.version === number && one.content === text),
      ),
    ],
    [
      "every acknowledged job is there",
      acknowledged.jobs.size,
      [...acknowledged.jobs].filter((id) => !jobs.some((job) => job.id === id)),
    ],
    [
      "every acknowledged decision is kept",
      acknowledged.decisions.size,
      [...acknowledged.decisions].filter(
        ([id, status]) => ![status, "undone"].includes(proposals.find((one) => one.id === id)?.status),
      ),
    ],
    ["no rule is in a version twice", learned.length, duplicates(learned)],
    [
      "every automatic or approved version has its proposals",
      made.length,
      made.filter(({ skill, version }) => !proposals.some((one) => one.skill === skill && one.version === version)),
    ],
    [
      "no challenge is decided twice",
      matches.length,
      duplicates(matches.map(({ job_id, kind }) => `${job_id} ${kind}`)),
    ],
    [
      "each match starts from the champion that the last one left",
      matches.length,
      matches.filter((match, at) => at > 0 && match.champion_before !== matches[at - 1].champion_after),
    ],
    ["the week's pass ran once", 1, unless(jobs.filter(({ kind }) => kind === "weekly").length === 1, "it did not")],
    [
      "every job has finished, waits for a person or failed with a cause",
      jobs.length,
      jobs
        .filter(
          ({ status, error }) =>
            !["done", "waiting"].includes(status) && !(status === "failed" && error && !/unexpected/.test(error)),
        )
        .map(({ kind, status, error }) => [kind, status, error]),
    ],
    [
      "no job was billed or has recorded more than its budget",
      budgeted.length,
      budgeted
        .filter((job) => Math.max(job.billed, job.cost_usd) > job.budget_usd + EPSILON)
        .map(({ kind, billed, cost_usd, budget_usd }) => ({ kind, billed, cost_usd, budget_usd })),
    ],
    [
      "every billed call is recorded, at no less than its bill",
      bill.length,
      bill.filter(({ id, usd }) => !(calls.get(id)?.cost_usd >= usd - EPSILON)),
    ],
    [
      "every call that succeeded is recorded at exactly its bill",
      finished.length,
      finished.filter(({ id, usd }) => Math.abs(calls.get(id).cost_usd - usd) > EPSILON),
    ],
    [
      "every question reached Telegram",
      proposals.length,
      proposals
        .filter(({ id, classification }) => classification === "risky" && !buttons.includes(`approve:${id}`))
        .map(({ id }) => id),
    ],
  ];
}
