// Searches skills and drafts by scanning their tables, newest first, one bounded range of rows at a time. There is no
// search index, so recording a draft takes no extra work. Nor is there a second copy of the texts for erasure,
// retention, renaming and backups to maintain. SQL selects the rows that may match (the candidates), and terms.ts tests
// them.

import { z } from "zod";
import { detectMarkup, htmlToText } from "../../lib/mail/html.ts";
import type { Services } from "../../platform/config/env.ts";
import { type Excerpt, matchFields, parseTerms, type Term, type WordPatterns } from "./terms.ts";

export const MAX_QUERY_CHARS = 200;
export const searchTextField = z.string().trim().max(MAX_QUERY_CHARS);

/**
 * The limits on one range of rows. D1 runs one query at a time, so ranges are kept small to avoid delaying requests
 * that record drafts.
 */
const RANGE_LIMITS = { rows: 4000, bytes: 4_000_000, candidates: 100 };
/** No further range is started after this long. */
const TIME_LIMIT_MS = 80;
/**
 * `Date.now()` does not always advance within a Worker's request, so the number of ranges is limited as well as the
 * time.
 */
const MAX_RANGES = 40;
/**
 * If a range has too many bytes, the number of rows that would fit is estimated from their mean size. Rows vary in
 * size, so the range shrinks to only this share of that number.
 */
const RANGE_SHRINK_MARGIN = 0.9;
/**
 * Each search word uses as many as eight of the 100 parameters that D1 allows in a query. Further words are left out of
 * the SQL, and are checked only when the candidates are matched in code.
 */
const MAX_SQL_WORDS = 12;

/** The SQL fragments for searching one table. They refer to that table by the alias `item`. */
interface SearchTable {
  table: string;
  join: string;
  /** The column with the skill's name. */
  skill: string;
  /** The expression of each searched field. */
  fields: Record<string, string>;
  /** A condition that is true if the row's texts are HTML. */
  isHtml: string;
  /** The other columns to return with each result. */
  columns: string;
}

const DRAFTS: SearchTable = {
  table: "drafts",
  join: "",
  skill: "item.skill",
  fields: Object.fromEntries(
    ["human_final", "ai_draft", "input", "feedback_comment", "author", "id"].map((name) => [name, `item.${name}`]),
  ),
  isHtml: "item.format = 'html'",
  columns: "item.skill, coalesce(item.finalized_at, item.created_at) as dated_at",
};

const SKILLS: SearchTable = {
  table: "skills",
  join: "left join versions as live on live.skill = item.name and live.version = (select max(version) from versions where skill = item.name)",
  skill: "item.name",
  fields: { name: "item.name", content: "live.content" },
  isHtml: "false",
  columns: "live.version",
};

/** The fields that contain HTML if the draft's format is `html`. */
const HTML_FIELDS = ["ai_draft", "human_final"];

export interface SearchQuery {
  text: string;
  skill?: string;
  limit: number;
  cursor?: number;
  timeLimitMs?: number;
}

export interface SearchPage<Item> {
  items: (Item & { excerpts: Excerpt[] })[];
  /** Null once the oldest row has been searched. A page may be empty even if this is not null. */
  next_cursor: string | null;
}

/** A candidate row. `position` is its rowid. */
type Row = Record<string, string | null> & { position: number; is_html: number };

/** Collects numbered parameters, so that a pattern is bound once and used for every field. */
class SqlParameters {
  readonly values: unknown[] = [];

  add(value: unknown): string {
    return `?${this.values.push(value)}`;
  }
}

/** A SQL condition that holds for every row that contains the word, and for some rows that do not. */
function mayContain({ fields, isHtml }: SearchTable, word: WordPatterns, parameters: SqlParameters): string {
  const { patterns, accentGlob, htmlLikes } = word;
  const like = (column: string, pattern: string): string => `${column} like ${pattern} escape '\\'`;
  const plainTextConditions = patterns.flatMap((pattern) => {
    const [likePattern, glob] = [parameters.add(pattern.like), pattern.glob && parameters.add(pattern.glob)];
    return Object.values(fields).map(
      (column) => like(column, likePattern) + (glob ? ` and ${column} glob ${glob}` : ""),
    );
  });
  const accentParameter = accentGlob && parameters.add(accentGlob);
  // The cheapest test comes first: a text with as many bytes as characters is ASCII, so it has no accents.
  const accentConditions = (accentParameter ? Object.values(fields) : []).map(
    (column) =>
      `length(${column}) < octet_length(${column}) and ${column} glob ${accentParameter} and ${column} glob '*[À-ɏḀ-ỿ]*'`,
  );
  const htmlColumns = HTML_FIELDS.flatMap((name) => fields[name] ?? []);
  const htmlConditions = htmlLikes.flatMap((pattern) => {
    if (htmlColumns.length === 0 || pattern === patterns[0]?.like) return [];
    const likePattern = parameters.add(pattern);
    return htmlColumns.map((column) => `${isHtml} and ${like(column, likePattern)}`);
  });
  return `(${[...plainTextConditions, ...accentConditions, ...htmlConditions].join(" or ")})`;
}

interface RangeQuery {
  source: SearchTable;
  skill: string | undefined;
  /** The range holds the rows before this rowid. */
  before: number;
  maxBytes: number;
}

function fromAndWhereClauses({ source, skill, before }: RangeQuery, parameters: SqlParameters): string {
  const skillFilter = skill ? ` and ${source.skill} = ${parameters.add(skill)}` : "";
  return `from ${source.table} as item ${source.join} where item.rowid < ${parameters.add(before)}${skillFilter}`;
}

/**
 * Returns the lowest rowid of the next range, or null if no rows are left. The range shrinks until it fits `maxBytes`.
 * Its size is cheap to check, because SQLite knows a text's size without reading the text.
 */
async function findRangeStart(
  d1: D1Database,
  query: RangeQuery,
  maxRows: number = RANGE_LIMITS.rows,
): Promise<number | null> {
  const parameters = new SqlParameters();
  const fieldSizes = Object.values(query.source.fields).map((column) => `coalesce(octet_length(${column}), 0)`);
  const newestRows = `select item.rowid as position, ${fieldSizes.join(" + ")} as bytes ${fromAndWhereClauses(query, parameters)} order by item.rowid desc limit ${maxRows}`;
  const range = await d1
    .prepare(`select min(position) as start, count(*) as count, total(bytes) as bytes from (${newestRows})`)
    .bind(...parameters.values)
    .first<{ start: number | null; count: number; bytes: number }>();
  if (!range || range.bytes <= query.maxBytes || range.count === 1) return range?.start ?? null;
  const fittingRows = Math.floor((RANGE_SHRINK_MARGIN * range.count * query.maxBytes) / range.bytes);
  return findRangeStart(d1, query, Math.max(1, fittingRows));
}

async function readCandidates(d1: D1Database, query: RangeQuery, start: number, terms: Term[]): Promise<Row[]> {
  const { source } = query;
  const parameters = new SqlParameters();
  const fields = Object.entries(source.fields).map(([name, column]) => `${column} as ${name}`);
  const words = terms.flatMap((term) => term.words).slice(0, MAX_SQL_WORDS);
  const conditions = words.map((word) => mayContain(source, word, parameters));
  // LIKE stops at a NUL character, and cannot ignore a combining accent (whose first UTF-8 byte is 0xCC). A text that
  // contains either byte is therefore always a candidate.
  const alwaysCandidateConditions = Object.values(source.fields).flatMap((column) =>
    ["00", "CC"].map((byte) => `instr(cast(${column} as blob), x'${byte}')`),
  );
  const { results } = await d1
    .prepare(`select item.rowid as position, ${source.isHtml} as is_html, ${source.columns}, ${fields}
      ${fromAndWhereClauses(query, parameters)} and item.rowid >= ${parameters.add(start)} 
      and (${conditions.join(" and ")} or ${alwaysCandidateConditions.join(" or ")})
      order by item.rowid desc limit ${RANGE_LIMITS.candidates}`)
    .bind(...parameters.values)
    .all<Row>();
  return results;
}

/** The row's searched fields, with any HTML converted to plain text. */
function visibleTexts({ fields }: SearchTable, row: Row): Record<string, string | null> {
  const noMarkup = detectMarkup("");
  const entries = Object.keys(fields).map((name) => {
    const text = row[name] ?? null;
    return [name, text && row.is_html && HTML_FIELDS.includes(name) ? htmlToText(text, noMarkup) : text];
  });
  return Object.fromEntries(entries);
}

async function search<Item>(
  { env }: Services,
  source: SearchTable,
  { text, skill, limit, cursor = Number.MAX_SAFE_INTEGER, timeLimitMs = TIME_LIMIT_MS }: SearchQuery,
): Promise<SearchPage<Item>> {
  const terms = parseTerms(text);
  const items: SearchPage<Item>["items"] = [];
  const deadline = Date.now() + timeLimitMs;
  // Every row is tested for the first word, so the range is made smaller if that word's patterns are slow to test.
  const maxBytes = RANGE_LIMITS.bytes / (terms[0]?.words[0]?.cost ?? 1);
  let before = cursor;
  for (let rangeCount = 0; terms.length > 0; rangeCount++) {
    const range = { source, skill, before, maxBytes };
    const start = await findRangeStart(env.DB, range);
    if (start === null) break;
    if (rangeCount === MAX_RANGES || (rangeCount > 0 && Date.now() >= deadline))
      return { items, next_cursor: String(before) };
    const candidates = await readCandidates(env.DB, range, start, terms);
    for (const row of candidates) {
      const excerpts = matchFields(visibleTexts(source, row), terms);
      if (!excerpts) continue;
      if (items.length === limit) return { items, next_cursor: String(row.position + 1) };
      items.push({ ...(row as Item), excerpts });
    }
    before = candidates[RANGE_LIMITS.candidates - 1]?.position ?? start;
  }
  return { items, next_cursor: null };
}

export interface FoundDraft {
  id: string;
  skill: string;
  author: string | null;
  input: string | null;
  dated_at: string;
}

/** Searches each draft's own text, and its input, final, feedback comment, author and id. */
export function searchDrafts(services: Services, query: SearchQuery): Promise<SearchPage<FoundDraft>> {
  return search(services, DRAFTS, query);
}

export interface FoundSkill {
  name: string;
  version: number | null;
}

/** Searches each skill's name and live text. */
export function searchSkills(services: Services, query: SearchQuery): Promise<SearchPage<FoundSkill>> {
  return search(services, SKILLS, query);
}
