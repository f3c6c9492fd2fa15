// Enforces the limits of Cloudflare's Paid plan, which local workerd does not. setup.ts fails a test that exceeds one.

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
const violations = new Map();
/** Statements whose query plan has not been checked yet, and tables that may have a new largest row. */
const unexplained = new Map();
const explained = new Set();
const written = new Set();
let listener = null;

function checkLimit(limit, amount, where) {
  if (amount <= LIMITS[limit]) return;
  violations.set(`${limit} ${where}`, `${amount} ${limit}, where ${LIMITS[limit]} are allowed: ${where.slice(0, 200)}`);
}

const bytesOf = (value) => (typeof value === "string" ? Buffer.byteLength(value) : (value?.byteLength ?? 8));

function checkStatement(sql, params) {
  const sizes = params.map(bytesOf);
  checkLimit("bound parameters", params.length, sql);
  checkLimit("bytes of SQL", bytesOf(sql), sql);
  checkLimit("bytes in a row or value", Math.max(0, ...sizes), sql);
  for (const { 1: literal, index } of sql.matchAll(/\b(?:like|glob)\s+(?:'((?:[^']|'')*)'|\?)/gi)) {
    const pattern = literal ?? params[sql.slice(0, index).split("?").length - 1];
    checkLimit("bytes in a LIKE pattern", bytesOf(pattern), sql);
  }
}

function count(...limits) {
  const invocation = invocations.getStore();
  if (!invocation) return;
  for (const limit of limits) checkLimit(limit, ++invocation.used[limit], invocation.name);
}

/** A batch counts as one query. */
function checkQuery(statements) {
  count("D1 queries", "subrequests");
  for (const { statement, params } of statements) {
    checkStatement(statement, params);
    // A snapshot's tables are gone by the time that plans are read.
    if (/"backup_\w+:/.test(statement)) continue;
    const [, table] = /^\s*(?:insert (?:or \w+ )?into|update(?: or \w+)?) "?(\w+)/i.exec(statement) ?? [];
    if (table) written.add(table);
    if (!invocations.getStore()) continue;
    if (!explained.has(statement)) unexplained.set(statement, params);
    listener?.(statement, params);
  }
}

/** Calls `hook` before each call of a method, on this object and on all others of its class. */
function before(instance, method, hook) {
  const prototype = Object.getPrototypeOf(instance);
  const original = prototype[method];
  prototype[method] = function (...args) {
    hook(args, this);
    return original.apply(this, args);
  };
}

let isStorageInstrumented = false;
function instrumentStorage({ sql, kv }) {
  if (isStorageInstrumented) return;
  isStorageInstrumented = true;
  before(sql, "exec", ([query, ...params]) => {
    checkStatement(query, params);
    const rowBytes = params.reduce((sum, value) => sum + bytesOf(value), 0);
    if (/^\s*insert/i.test(query)) checkLimit("bytes in a row or value", rowBytes, query);
  });
  // A Worker cannot see the serialised value, so the size of its JSON is used as an estimate.
  before(kv, "put", ([key, value]) => checkLimit("bytes in a row or value", bytesOf(key + JSON.stringify(value)), key));
}

/** Runs `work` as one invocation, with its own query and subrequest counts. */
export function invoke(name, work) {
  const invocation = { name, used: { "D1 queries": 0, subrequests: 0 } };
  return invocations.run(invocation, work);
}

/** A test may move the date by months while an alarm runs, so this uses the monotonic clock. */
async function timed(name, work) {
  const start = performance.now();
  try {
    return await work();
  } finally {
    checkLimit("ms of wall time", performance.now() - start, name);
  }
}

export const countFetch = () => count("subrequests");

export function enforceLimits() {
  for (const method of ["all", "first", "raw", "run"]) {
    before(env.DB.prepare("select 1"), method, (_, statement) => checkQuery([statement]));
  }
  before(env.DB, "batch", ([statements]) => checkQuery(statements));
  // The product gets a new stub for each call, so counting stubs counts subrequests.
  before(env.JOBS, "getByName", countFetch);

  const { fetch, scheduled } = worker;
  worker.fetch = (request, ...rest) => invoke(`${request.method} ${request.url}`, () => fetch(request, ...rest));
  worker.scheduled = (...args) => invoke("the cron", () => timed("the cron", () => scheduled(...args)));
  for (const { name, prototype } of [JobObject, Courier]) {
    for (const [method, { value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      if (method === "constructor") continue;
      const place = `${name}.${method}`;
      prototype[method] = function (...args) {
        instrumentStorage(this.ctx.storage);
        const work = () => value.apply(this, args);
        return invoke(place, method === "alarm" ? () => timed(place, work) : work);
      };
    }
  }
}

/** A row can grow past the limit by updates that are each small, so the stored rows are measured. */
async function checkStoredRows(tables) {
  if (tables.length === 0) return;
  const batch = (queryOf) => env.DB.batch(tables.map((table, index) => env.DB.prepare(queryOf(table, index))));
  const columns = await batch((table) => `pragma table_info("${table}")`);
  const longest = await batch((table, index) => {
    const lengths = columns[index].results.map(({ name }) => `coalesce(octet_length("${name}"), 0)`);
    return `select max(${lengths.join(" + ")}) as bytes from "${table}"`;
  });
  for (const [index, table] of tables.entries())
    checkLimit("bytes in a row or value", longest[index].results[0].bytes, table);
}

/** The limits that were exceeded and the tables that were scanned since the last call. */
export async function takeViolations() {
  const statements = [...unexplained];
  const tables = [...written];
  for (const [sql] of statements) explained.add(sql);
  unexplained.clear();
  written.clear();
  const [scans] = await Promise.all([scansIn(statements), checkStoredRows(tables)]);
  const found = [...violations.values(), ...scans];
  violations.clear();
  return found;
}

/** The rows that the product's SELECTs read during `work`. Not every D1 method reports that, so they are run again. */
export async function rowsReadBy(work) {
  const selects = [];
  listener = (sql, params) => /^\s*select/i.test(sql) && selects.push(env.DB.prepare(sql).bind(...params));
  await work().finally(() => (listener = null));
  const results = selects.length > 0 ? await env.DB.batch(selects) : [];
  return results.reduce((sum, { meta }) => sum + meta.rows_read, 0);
}
