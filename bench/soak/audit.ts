// What must hold after the soak, read from a backup of everything.
import { sum } from "../../src/stats/summary.ts";
import { itemsOf, type Json, type Server } from "../server.ts";
import type { BilledCall } from "./faulty-model.ts";
import type { Acknowledged } from "./load.ts";

/** A reply that was sent this shortly before a kill may not have been booked yet. */
const BOOKING_TAKES = 1000;

export interface Run {
  acknowledged: Acknowledged;
  bill: BilledCall[];
  kills: number[];
  /** The button of each message that Telegram took. */
  buttons: string[];
}

async function readTables(server: Server): Promise<(table: string) => Json[]> {
  const rows = (await Array.fromAsync(itemsOf(server, "/v1/backup"))).filter(({ type }) => type === "row");
  return (table) => rows.filter((record) => record.table === table).map(({ row }) => row);
}

const repeats = (keys: string[]): string[] => keys.filter((key, at) => keys.indexOf(key) !== at);

/** Each promise, with the cases that were looked at and those that break it. */
export async function audit(
  server: Server,
  { acknowledged, bill, kills, buttons }: Run,
): Promise<[promise: string, cases: number, broken: unknown[]][]> {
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
  const recorded = sum(table("model_calls").map(({ cost_usd }) => cost_usd));
  const billed = sum(bill.map(({ usd }) => usd));
  const inFlight = sum(
    bill
      .filter(({ askedAt, answeredAt }) =>
        kills.some((at) => askedAt <= at + BOOKING_TAKES && at <= answeredAt + BOOKING_TAKES),
      )
      .map(({ usd }) => usd),
  );
  const unless = (holds: boolean, detail: string): string[] => (holds ? [] : [detail]);
  console.log(
    `Billed $${billed.toFixed(3)}, recorded $${recorded.toFixed(3)}, in flight near a kill $${inFlight.toFixed(3)}.`,
  );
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
      "every acknowledged decision stands",
      acknowledged.decisions.size,
      [...acknowledged.decisions].filter(
        ([id, status]) => ![status, "undone"].includes(proposals.find((one) => one.id === id)?.status),
      ),
    ],
    ["no rule is in a version twice", learned.length, repeats(learned)],
    [
      "every automatic or approved version has its proposals",
      made.length,
      made.filter(({ skill, version }) => !proposals.some((one) => one.skill === skill && one.version === version)),
    ],
    ["no challenge is decided twice", matches.length, repeats(matches.map(({ job_id, kind }) => `${job_id} ${kind}`))],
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
      "no job is over its budget",
      jobs.length,
      jobs.filter(({ cost_usd, budget_usd }) => budget_usd !== null && cost_usd > budget_usd).map(({ id }) => id),
    ],
    [
      "recorded spend is the bill, but for calls in flight",
      bill.length,
      unless(recorded <= billed + 1e-6 && billed - recorded <= inFlight + 1e-6, `${recorded} of ${billed}`),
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
