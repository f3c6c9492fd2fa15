// Holds the product to the limits of Cloudflare's Paid plan. setup.ts fails a test during which one was passed.

import { env } from "cloudflare:workers";
import { AsyncLocalStorage } from "node:async_hooks";
import worker, { Courier, JobObject } from "../../src/worker.ts";
import { scansIn } from "./query-plans.ts";

const LIMITS = {
  "bound parameters": 100,
  "bytes of SQL": 100_000,
  "bytes in a row or value": 2_000_000,
  "bytes in a LIKE pattern": 50,
  "D1 queries": 1000,
  subrequests: 10_000,
  "ms of wall time": 15 * 60_000,
};

/** One request, cron tick, alarm or call to a Durable Object. */
const invocations = new AsyncLocalStorage();
const breaches = new Map();
/** The statements whose plan has not been read yet, and the tables that may have a new longest row. */
const unexplained = new Map();
const explained = new Set();
const written = new Set();
let listener = null;

function hold(limit, amount, where) {
  if (amount <= LIMITS[limit]) return;
  breaches.set(`${limit} ${where}`, `${amount} ${limit}, where ${LIMITS[limit]} are allowed: ${where.slice(0, 200)}`);
}

const bytesOf = (value) => (typeof value === "string" ? Buffer.byteLength(value) : (value?.byteLength ?? 8));

function holdStatement(sql, params) {
  const sizes = params.map(bytesOf);
  hold("bound parameters", params.length, sql);
  hold("bytes of SQL", bytesOf(sql), sql);
  hold("bytes in a row or value", Math.max(0, ...sizes), sql);
  for (const { 1: literal, index } of sql.matchAll(/\b(?:like|glob)\s+(?:'((?:[^']|'')*)'|\?)/gi)) {
    const pattern = literal ?? params[sql.slice(0, index).split("?").length - 1];
    hold("bytes in a LIKE pattern", bytesOf(pattern), sql);
  }
}

function count(...limits) {
  const invocation = invocations.getStore();
  if (!invocation) return;
  for (const limit of limits) hold(limit, ++invocation.used[limit], invocation.name);
}

/** A batch counts as one query. */
function holdQuery(statements) {
  count("D1 queries", "subrequests");
  for (const { statement, params } of statements) {
    holdStatement(statement, params);
    // A snapshot's tables are gone by the time that plans are read.
    if (/"backup_\w+:/.test(statement)) continue;
    const [, table] = /^\s*(?:insert (?:or \w+ )?into|update) "?(\w+)/i.exec(statement) ?? [];
    if (table) written.add(table);
    if (!invocations.getStore()) continue;
    if (!explained.has(statement)) unexplained.set(statement, params);
    listener?.(statement, params);
  }
}

/** Has `look` see each call of a method, of this object and of all others of its class. */
function before(instance, method, look) {
  const prototype = Object.getPrototypeOf(instance);
  const original = prototype[method];
  prototype[method] = function (...args) {
    look(args, this);
    return original.apply(this, args);
  };
}

let isStorageHeld = false;
function holdStorage({ sql, kv }) {
  if (isStorageHeld) return;
  isStorageHeld = true;
  before(sql, "exec", ([query, ...params]) => {
    holdStatement(query, params);
    const rowBytes = params.reduce((sum, value) => sum + bytesOf(value), 0);
    if (/^\s*insert/i.test(query)) hold("bytes in a row or value", rowBytes, query);
  });
  // Its JSON stands in for the serialised value, which a Worker cannot see.
  before(kv, "put", ([key, value]) => hold("bytes in a row or value", bytesOf(key + JSON.stringify(value)), key));
}

/** Runs `work` with an allowance of its own. */
export function invoke(name, work) {
  const invocation = { name, used: { "D1 queries": 0, subrequests: 0 } };
  return invocations.run(invocation, work);
}

/** A test may move the date by months while an alarm runs, so this goes by the clock that only runs. */
async function timed(name, work) {
  const start = performance.now();
  try {
    return await work();
  } finally {
    hold("ms of wall time", performance.now() - start, name);
  }
}

export const countFetch = () => count("subrequests");

export function enforceLimits() {
  for (const method of ["all", "first", "raw", "run"]) {
    before(env.DB.prepare("select 1"), method, (_, statement) => holdQuery([statement]));
  }
  before(env.DB, "batch", ([statements]) => holdQuery(statements));
  // The product takes a new stub for each call.
  before(env.JOBS, "getByName", countFetch);

  const { fetch, scheduled } = worker;
  worker.fetch = (request, ...rest) => invoke(`${request.method} ${request.url}`, () => fetch(request, ...rest));
  worker.scheduled = (...args) => invoke("the cron", () => timed("the cron", () => scheduled(...args)));
  for (const { name, prototype } of [JobObject, Courier]) {
    for (const [method, { value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      if (method === "constructor") continue;
      const place = `${name}.${method}`;
      prototype[method] = function (...args) {
        holdStorage(this.ctx.storage);
        const work = () => value.apply(this, args);
        return invoke(place, method === "alarm" ? () => timed(place, work) : work);
      };
    }
  }
}

/** A row can grow past the limit by updates that are each small, so the stored rows are measured. */
async function holdStoredRows(tables) {
  if (tables.length === 0) return;
  const batch = (queryOf) => env.DB.batch(tables.map((table, at) => env.DB.prepare(queryOf(table, at))));
  const columns = await batch((table) => `pragma table_info("${table}")`);
  const longest = await batch((table, at) => {
    const lengths = columns[at].results.map(({ name }) => `coalesce(octet_length("${name}"), 0)`);
    return `select max(${lengths.join(" + ")}) as bytes from "${table}"`;
  });
  for (const [at, table] of tables.entries()) hold("bytes in a row or value", longest[at].results[0].bytes, table);
}

/** The limits that were passed and the tables that were scanned since the last call. */
export async function takeBreaches() {
  const statements = [...unexplained];
  const tables = [...written];
  for (const [sql] of statements) explained.add(sql);
  unexplained.clear();
  written.clear();
  const [scans] = await Promise.all([scansIn(statements), holdStoredRows(tables)]);
  const found = [...breaches.values(), ...scans];
  breaches.clear();
  return found;
}

/** The rows that the product's selects read during `work`. Not every kind of call reports that, so they run again. */
export async function rowsReadBy(work) {
  const selects = [];
  listener = (sql, params) => /^\s*select/i.test(sql) && selects.push(env.DB.prepare(sql).bind(...params));
  await work().finally(() => (listener = null));
  const results = selects.length > 0 ? await env.DB.batch(selects) : [];
  return results.reduce((sum, { meta }) => sum + meta.rows_read, 0);
}
