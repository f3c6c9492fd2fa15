// The writes that rename or delete a skill in D1. They are generated from the database's schema, so a new table needs
// no code here if it uses the usual column names:
//
// - `skill` holds the name of the skill, or of the layer, that the row belongs to.
// - `skills`, or a name ending in `_skills`, holds a JSON list of skill names, such as those that an app key may use.
// - In a table without `skill`, a row belongs to the skill of its `job_id` or `draft_id`.

import { getTableColumns, type SQL, sql } from "drizzle-orm";
import { trend } from "../../platform/db/schema/drafts.ts";
import { backedUpTables, columnNames } from "../../platform/db/snapshot.ts";
import { isSkillOrLayer } from "../../skills/layers.ts";

/** A rename or a deletion of a skill. */
export interface Move {
  name: string;
  /** Null for a deletion. */
  renamed_to: string | null;
  /**
   * Whether the new name is an existing skill, to which only the drafts are moved. This corrects drafts that an app
   * recorded under a mistyped skill name.
   */
  is_merge: boolean;
}

/** The columns of each table. */
export type Schema = Map<string, string[]>;

export async function readSchema(d1: D1Database): Promise<Schema> {
  // `reservations` (money set aside for model calls in progress) is not backed up, but its rows also name a skill.
  const tables = [...(await backedUpTables(d1)), "reservations"];
  const columns = await columnNames(d1, tables);
  return new Map(tables.map((table, index) => [table, columns[index] ?? []]));
}

/** A deleted skill's rows stay in these tables, because its spend still counts towards the monthly cap. */
const SPEND_TABLES = ["model_calls", "reservations"];
/**
 * These tables are moved a page at a time, oldest rows first. They can be too large for one transaction, and a skill
 * still works while some of its older rows are missing.
 */
export const PAGED_TABLES = ["drafts", "model_calls"];
const FOREIGN_KEY_BY_PARENT_TABLE: Record<string, string> = { jobs: "job_id", drafts: "draft_id" };

const { identifier } = sql;
const belongsTo = (name: string): SQL => isSkillOrLayer(sql`skill`, name);

export function isSkillListColumn(column: string): boolean {
  return /(?:^|_)skills$/.test(column);
}

/** Deletes the matching rows of `table`, after deleting their child rows in other tables. */
function deleteRows(schema: Schema, table: string, where: SQL): SQL[] {
  const foreignKey = FOREIGN_KEY_BY_PARENT_TABLE[table];
  const childDeletes = [...schema].flatMap(([child, columns]) => {
    // `former_names` records renames and deletions. Its rows have a `job_id`, but must outlive that job.
    if (!foreignKey || !columns.includes(foreignKey) || columns.includes("skill") || child === "former_names")
      return [];
    return sql`delete from ${identifier(child)} where ${identifier(foreignKey)} in (select id from ${identifier(table)} where ${where})`;
  });
  return [...childDeletes, sql`delete from ${identifier(table)} where ${where}`];
}

function moveRows(schema: Schema, table: string, where: SQL, { name, renamed_to, is_merge }: Move): SQL[] {
  if (renamed_to === null) {
    return SPEND_TABLES.includes(table)
      ? [sql`update ${identifier(table)} set skill = null where ${where}`]
      : deleteRows(schema, table, where);
  }
  const onConflict = sql.raw(is_merge ? "ignore" : "replace");
  const newSkillOrLayer = sql`${renamed_to} || substr(skill, length(${name}) + 1)`;
  // In a merge, a version number recorded under the old name does not refer to a version of the target skill.
  const clearVersion = sql.raw(is_merge && table === "drafts" ? ", version = null, assignment = null" : "");
  return [
    sql`update or ${onConflict} ${identifier(table)} set skill = ${newSkillOrLayer}${clearVersion} where ${where}`,
  ];
}

/** Moves up to `limit` rows of one of the `PAGED_TABLES`. The last statement returns one row per moved row. */
export function movePageStatements(schema: Schema, table: string, move: Move, limit: number): SQL[] {
  const page = sql`rowid in (select rowid from ${identifier(table)} where skill = ${move.name} order by rowid limit ${limit})`;
  const statements = moveRows(schema, table, page, move);
  return [...statements.slice(0, -1), sql`${statements.at(-1)} returning 1`];
}

/**
 * Adds the old name's trend totals to the new name's. The new name may already have totals, because a draft that has
 * been moved can receive its final before the move ends.
 */
function addTrendTotals({ name, renamed_to }: Move): SQL {
  const totals = Object.keys(getTableColumns(trend)).filter((column) => !["skill", "week", "version"].includes(column));
  const totalColumns = sql.raw(totals.join());
  return sql`insert into trend (skill, week, version, ${totalColumns})
    select ${renamed_to}, week, version, ${totalColumns} from trend where skill = ${name}
    on conflict do update set ${sql.raw(totals.map((column) => `${column} = ${column} + excluded.${column}`).join())}`;
}

const listContains = (list: SQL, name: string): SQL =>
  sql`exists (select 1 from json_each(${list}) where value = ${name})`;

/** A list that loses its only skill becomes empty, not null, because for an app key null means every skill. */
function listAfterMove(list: SQL, { name, renamed_to }: Move): SQL {
  const newValue = sql`iif(value = ${name}, ${renamed_to}, value)`;
  return sql`(select json_group_array(distinct ${newValue}) from json_each(${list}) where ${newValue} is not null)`;
}

function moveSkillListEntries(schema: Schema, move: Move): SQL[] {
  // In a merge, permission to use the old name must not become permission to use the target skill.
  if (move.is_merge) return [];
  const scheduledSkills = sql`settings -> 'skills'`;
  return [
    ...[...schema].flatMap(([table, columns]) =>
      columns.filter(isSkillListColumn).map((column) => {
        const list = sql`${identifier(column)}`;
        return sql`update ${identifier(table)} set ${list} = ${listAfterMove(list, move)} where ${listContains(list, move.name)}`;
      }),
    ),
    sql`update schedule set settings = json_set(settings, '$.skills', json(${listAfterMove(scheduledSkills, move)}))`,
    sql`delete from schedule where json_array_length(${scheduledSkills}) = 0`,
  ];
}

/** A job's input and result may contain the skill's name, even if the job has no skill (an erasure, for example). */
function moveJobReferences(schema: Schema, { name, renamed_to }: Move): SQL[] {
  if (renamed_to === null) return deleteRows(schema, "jobs", sql`skill is null and result ->> 'skill' = ${name}`);
  return [sql`input`, sql`result`].map(
    (column) => sql`update jobs set ${column} = json_set(${column}, '$.skill', ${renamed_to})
      where (skill = ${name} or skill is null) and ${column} ->> 'skill' = ${name}`,
  );
}

/** Release 0.1.0 recorded each undo in `decisions`, with the id "undo:NAME:VERSION" or "undo:NAME@AUTHOR:VERSION". */
function moveUndoRecords({ name, renamed_to }: Move): SQL {
  const prefix = `undo:${name}`;
  // Prefix matches, written as ranges so that they use the index: in ASCII, ";" follows ":" and "A" follows "@".
  const isUndo = sql`(id > ${`${prefix}:`} and id < ${`${prefix};`}) or (id > ${`${prefix}@`} and id < ${`${prefix}A`})`;
  if (renamed_to === null) return sql`delete from decisions where ${isUndo}`;
  return sql`update or replace decisions set id = ${`undo:${renamed_to}`} || substr(id, length(${prefix}) + 1) where ${isUndo}`;
}

/** Cancels the unsent messages about the skill's proposals. */
function cancelUnsentMessages(name: string, proposalFilter: SQL = sql`true`): SQL {
  return sql`update outbox set due_at = null, html = '' where due_at > ''
    and exists (select 1 from proposals where skill = ${name} and ${proposalFilter} and instr(outbox.id, proposals.id) > 0)`;
}

/**
 * In a merge, versions learned under the old name must not enter the target skill's history. The target skill can learn
 * the same rules again from the moved drafts.
 */
function deleteLearnedVersions(name: string): SQL[] {
  const isTiedToVersion = sql`status != 'rejected' and coalesce(version, base_version) is not null`;
  return [
    cancelUnsentMessages(name, isTiedToVersion),
    sql`delete from proposals where skill = ${name} and ${isTiedToVersion}`,
    ...["versions", "label_moves"].map((table) => sql`delete from ${identifier(table)} where ${belongsTo(name)}`),
  ];
}

/**
 * The statements that move everything that `movePageStatements` has not moved. Run them as one transaction, so that the
 * skill is never found under both names or neither.
 */
export function moveRemainingStatements(schema: Schema, move: Move): SQL[] {
  const { name, renamed_to, is_merge } = move;
  const tables = [...schema].flatMap(([table, columns]) =>
    columns.includes("skill") && table !== "trend" ? table : [],
  );
  return [
    renamed_to === null ? cancelUnsentMessages(name) : addTrendTotals(move),
    ...(is_merge ? deleteLearnedVersions(name) : []),
    ...moveJobReferences(schema, move),
    ...tables.flatMap((table) => moveRows(schema, table, belongsTo(name), move)),
    // A merge does not move a proposal that the target skill already has, so delete those left under the old name.
    ...(is_merge ? [sql`delete from proposals where skill = ${name}`] : []),
    // Deleting drafts updates the trend table through a trigger, so the trend rows are deleted after the drafts.
    sql`delete from trend where skill = ${name}`,
    ...moveSkillListEntries(schema, move),
    moveUndoRecords(move),
    // `adopted_as` names the skill that was created from a task.
    sql`update tasks set adopted_as = ${renamed_to} where adopted_as = ${name}`,
    // Other ids are derived from `uid`, or from the name if `uid` is null, so a rename keeps the old name as the `uid`.
    renamed_to === null || is_merge
      ? sql`delete from skills where name = ${name}`
      : sql`update or replace skills set name = ${renamed_to}, uid = coalesce(uid, name) where name = ${name}`,
    sql`delete from former_names where name = ${renamed_to} and status = 'done'`,
    sql`update former_names set renamed_to = ${renamed_to} where renamed_to = ${name}`,
    sql`update former_names set status = 'done' where name = ${name}`,
  ];
}
