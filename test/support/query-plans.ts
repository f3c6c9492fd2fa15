// Finds the queries that scan a whole table, or sort many rows to return a few.
import { env } from "cloudflare:workers";

/** The plans that may scan or sort, each with its reason. */
const EXCEPTIONS = [
  // These hold one row, or one for each migration, open export or call in flight.
  /^SCAN (d1_migrations|schedule|restores|reservations|snapshots|snapshot_objects|write_probes|sqlite_master)\b/,
  // The oldest skill is the first row, so the scan ends there.
  /^SCAN skills: .* where "skills"."created_at" <= \? limit/,
  // It stops after the newest 100 habits that other skills have learned.
  /^SCAN shared_habits/,
  // This index holds only the proposals that are still to be checked after an upgrade.
  /^SCAN proposals USING INDEX proposals_of_first_gate/,
  // The rows of a bounded subquery.
  /^SCAN unread:/,
  // Most drafts have a final, so the newest fill the page. A filter by skill or author uses an index.
  /: select .* from "drafts" where \(?"drafts"."finalized_at" is not null.* order by "drafts".rowid desc limit/,
  // These sort only work that is open now: running trials, held changes and busy jobs.
  /^USE TEMP.* from "trials" where "trials"."status" = \? order by/,
  /^USE TEMP.*: select distinct "skill", "layer" from "proposals"/,
  /^USE TEMP.*: update "jobs" set "updated_at"/,
  // The digest sorts only one week's jobs, and a filtered task list only the working or the failed tasks.
  /^USE TEMP.* from "jobs" where "jobs"."parent_id" = \?/,
  /^USE TEMP.* from "tasks" .* order by \+"jobs".rowid/,
  // An import sorts the drafts with the 1,000 ids that it asks about.
  /^USE TEMP.* as "bytes".* from "drafts" where "drafts"."id" in \(/,
  // Erasing an author is rare, and finds their layers by a part of the name.
  /: delete from "(versions|removed_rules|decisions)" where .*instr\(/,
  /: delete from "proposals" where "proposals"."layer" = \?/,
  /: select substr\("versions"."skill", instr\("versions"."skill", '@'\)/,
  // It also seeks from one author to the next, and sorts the drafts of that author's spellings.
  /^SCAN authors:/,
  /^USE TEMP.* from "drafts" where .*"drafts"."author" in \(/,
  /: update "outbox" .* where "proposals"."layer" = \?/,
  // An erasure's preview by tag reads the index of the tags, and never the drafts.
  /^SCAN drafts USING COVERING INDEX drafts_by_context/,
  // Renaming or deleting a skill is rare, and looks for its name inside JSON lists and among the adopted tasks.
  /: update "\w+" set "\w*skills" = |: update tasks set adopted_as/,
  // A search reads a bounded range of rows at a time.
  /^SEARCH item .*: select min\(position\) as start/,
  // These sort the spend totals of a year at most, and one page of calls for each of the newest groups.
  /^(SCAN spend_group|USE TEMP).* from "spend_totals" where/s,
  // A backup reads everything, a page at a time. A restore looks for any one row.
  /: select .*\b_position\b|: select name from \(/,
  /: insert into "restores"|: select exists .* as has_data$/,
];

/** An unfiltered page reads only the newest rows. */
const UNFILTERED_PAGE =
  / from "\w+"(?: left join "\w+" on (?:\(.*\)|\S+ = \S+))?(?: where "\w+"\.rowid < \?)? order by "\w+"\.rowid desc limit \?$/;

function isScan(step, sql) {
  if (/^SCAN (?:CONSTANT ROW|\d+-ROW VALUES|\(subquery|\S+ (?:EXISTS )?VIRTUAL TABLE)/.test(step)) return false;
  if (step.startsWith("SCAN ") || /\(rowid[<>]\?\)$/.test(step)) return !UNFILTERED_PAGE.test(sql);
  return step.includes("AUTOMATIC") || (/TEMP B-TREE FOR .*ORDER BY/.test(step) && / limit /.test(sql));
}

/** Takes pairs of SQL and parameters. D1 gathers no statistics by itself, so a small table gets a large one's plan. */
export async function scansIn(statements) {
  if (statements.length === 0) return [];
  const plans = await env.DB.batch(
    statements.map(([sql, params]) => env.DB.prepare(`explain query plan ${sql}`).bind(...params)),
  );
  return statements
    .flatMap(([sql], index) =>
      plans[index].results.flatMap(({ detail }) => (isScan(detail, sql) ? `${detail}: ${sql}` : [])),
    )
    .filter((scan) => !EXCEPTIONS.some((pattern) => pattern.test(scan)));
}
