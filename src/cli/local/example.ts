// Loads the built-in example for `whetstone serve --example`. It is replayed week by week, as an app and a reviewer
// would have produced it. Each week has drafts, an analysis and a review.

import { readFileSync } from "node:fs";
import { parse } from "yaml";
import type { Api } from "../../client/index.ts";
import type { Analysis } from "../../features/learn/analysis.ts";
import { DAY, dateOf, HOUR, timestamp, WEEK } from "../../lib/time.ts";
import type { Settings } from "../../platform/config/settings.ts";
import { hasTelegram } from "../../platform/notify/bot.ts";
import { withDateStamp } from "../../skills/learned-rules.ts";
import { printPatterns } from "../commands/learn.ts";
import { print } from "../output.ts";
import { nullIfNotFound } from "../session.ts";
import type { Database } from "./control.ts";
import { packageFile } from "./paths.ts";
import type { Runtime } from "./runtime.ts";

const SKILL = "example-support-email";
const skillParams = { name: SKILL };

interface Week {
  greeting: string;
  sign_off: string;
  emails: { author: string; to: string; input: string; reply: string }[];
}

/** Times within a week, as offsets from Monday 00:00 UTC. */
const WORK_STARTS_AT = 9 * HOUR;
const WORK_ENDS_AT = 4 * DAY + 17 * HOUR;
const ANALYSIS_AT = 6 * DAY + 9 * HOUR;
const REVIEW_AT = WEEK + 8 * HOUR;
/** 5 January 1970, the first Monday after the Unix epoch. */
const FIRST_MONDAY = 4 * DAY;
const WORKDAYS_PER_WEEK = 5;
const WORKDAY_LENGTH = 8 * HOUR;

const readExampleFile = (name: string): string => readFileSync(packageFile(`examples/support-email/${name}`), "utf8");
const draftId = (week: number, index: number): string => `example-${week + 1}-${index + 1}`;

function buildDrafts({ greeting, sign_off, emails }: Week, week: number, monday: number) {
  return emails.map(({ author, to, input, reply }, index) => {
    // Edits are in git's word-diff notation: [-deleted-] and {+inserted+}.
    const textWithEditMarks = `${greeting} ${to},\n\n${reply}\n\n${sign_off},\nThe support team`;
    const day = Math.floor((index * WORKDAYS_PER_WEEK) / emails.length);
    return {
      ...{ id: draftId(week, index), skill: SKILL, author, input },
      ai_draft: textWithEditMarks.replace(/\[-(.*?)-\]|\{\+.*?\+\}/g, "$1"),
      human_final: textWithEditMarks.replace(/\[-.*?-\]|\{\+(.*?)\+\}/g, "$1"),
      finalized_at: timestamp(monday + day * DAY + WORK_STARTS_AT + (index * WORKDAY_LENGTH) / emails.length),
    };
  });
}

/**
 * The API accepts a date for a draft, but always gives versions, proposals and jobs the current time. This function
 * finds the example's records that were created at or after `since`, and changes their times, and the date stamps in
 * their rules, to `time`.
 */
async function backdate(db: Database, since: number, time: number): Promise<void> {
  const timeColumns = {
    versions: ["created_at"],
    proposals: ["created_at", "decided_at"],
    jobs: ["created_at", "updated_at"],
  };
  const textColumns = { versions: ["content"], proposals: ["diff"] };
  const buildUpdates = (
    columns: Record<string, string[]>,
    expression: (column: string) => string,
    ...values: string[]
  ) =>
    Object.entries(columns).map(([table, names]) => ({
      sql: `update ${table} set ${names.map((name) => `${name} = ${expression(name)}`)} where skill = ?3`,
      params: [...values, SKILL],
    }));
  const stamp = (ms: number): string => withDateStamp("", dateOf(ms));
  await db(
    ...buildUpdates(timeColumns, (column) => `iif(${column} >= ?1, ?2, ${column})`, timestamp(since), timestamp(time)),
    // Replace the date stamps of both days, in case midnight has passed since `since`.
    ...[since, Date.now()].flatMap((ms) =>
      buildUpdates(textColumns, (column) => `replace(${column}, ?1, ?2)`, stamp(ms), stamp(time)),
    ),
  );
}

async function runAnalysis(api: Api): Promise<Analysis> {
  const { id } = await api("POST /skills/{name}/learn", { params: skillParams });
  const { result, error } = await api("GET /jobs/{id}", { params: { id }, query: { wait: 120 } });
  if (!result) throw new Error(`The example's analysis did not finish: ${error}`);
  return result as Analysis;
}

/** Returns each week's analysis. The last analysis is not backdated, and its proposals are left for the user. */
async function loadHistory(api: Api, { db, restart }: Runtime, settings: Settings, weeks: Week[]): Promise<Analysis[]> {
  // Past weeks must send no Telegram messages, since their proposals have been decided already.
  if (hasTelegram(settings)) await restart({ ...settings, TELEGRAM_CHAT_ID: "" });
  const startedAt = Date.now();
  // The example ends with the most recent week whose working days are over.
  const lastMonday = startedAt - WORK_ENDS_AT - ((startedAt - WORK_ENDS_AT - FIRST_MONDAY) % WEEK);
  const mondayOf = (week: number): number => lastMonday - (weeks.length - 1 - week) * WEEK;

  const [content, reason] = [readExampleFile("SKILL.md"), "An example with invented data"];
  let { version } = await api("PUT /skills/{name}", { params: skillParams, body: { content, author: "Mina", reason } });
  // The example must be free to try, even if a model key is set.
  await api("PATCH /skills/{name}/settings", { params: skillParams, body: { model_analysis: false } });
  await backdate(db, startedAt, mondayOf(0));

  const analyses: Analysis[] = [];
  for (const [index, week] of weeks.entries()) {
    const monday = mondayOf(index);
    const drafts = buildDrafts(week, index, monday).map((draft) => ({ ...draft, version }));
    await api("POST /drafts/batch", { body: { drafts } });
    const isLast = index === weeks.length - 1;
    if (isLast && hasTelegram(settings)) await restart(settings);
    const analysis = await runAnalysis(api);
    analyses.push(analysis);
    if (isLast) break;
    await backdate(db, startedAt, monday + ANALYSIS_AT);
    version = analysis.version ?? version;

    const ids = analysis.patterns.flatMap(({ outcome, proposal_id }) => (outcome === "proposed" && proposal_id) || []);
    if (ids.length === 0) continue;
    const { items } = await api("POST /proposal-decisions", { body: { ids, status: "approved", author: "Mina" } });
    version = items.find(({ layer }) => !layer)?.version ?? version;
    await backdate(db, startedAt, monday + REVIEW_AT);
  }
  return analyses;
}

async function printHistory(api: Api, analyses: Analysis[]): Promise<void> {
  const { weeks } = await api("GET /skills/{name}/trend", { params: skillParams });
  print(
    `The example is ${weeks.length} weeks of invented support emails. The authors and their edits are invented too.`,
  );
  print("Whetstone has just found these rules in those edits, without a model.");
  print("It APPLIED the safe ones itself. Mina APPROVED the others, except for the last week's.\n");
  for (const [index, { week, edit_ratio }] of weeks.entries()) {
    print(["bold", `Week of ${week}`], `: people edited ${Math.round((edit_ratio ?? 0) * 100)}% of the words`);
    for (const { outcome, rule } of analyses.slice(0, -1)[index]?.patterns ?? [])
      print(["green", outcome === "proposed" ? "APPROVED" : "APPLIED "], `  ${rule}`);
  }
  await printPatterns(api, analyses.at(-1) as Analysis);
}

/** Loads the example unless it is there already, and prints what Whetstone learns from it. */
export async function runExample(api: Api, runtime: Runtime, settings: Settings): Promise<void> {
  const weeks = parse(readExampleFile("history.yaml")) as Week[];

  if (await nullIfNotFound(api("GET /skills/{name}", { params: skillParams }))) {
    const hasWeek = async (week: number): Promise<boolean> =>
      Boolean(await nullIfNotFound(api("GET /drafts/{id}", { params: { id: draftId(week, 0) } })));
    const isPartial = (await hasWeek(0)) && !(await hasWeek(weeks.length - 1));
    return print(`The example is ${isPartial ? "only partly" : "already"} loaded. Add --reset to start again.\n`);
  }

  await printHistory(api, await loadHistory(api, runtime, settings, weeks));
  const { items } = await api("GET /proposals", { query: { skill: SKILL, status: "pending" } });
  const curl = `curl -H "Authorization: Bearer $KEY"`;
  print(`Proposals that wait for your review in the dashboard: ${items.length}. Or set KEY to the admin key, and try:`);
  print(`  ${curl} ${runtime.url}/v1/skills/${SKILL}/content`);
  if (items[0]) print(`  ${curl} -X POST ${runtime.url}/v1/proposals/${items[0].id}/approve`);
  print();
}
