import { env } from "cloudflare:workers";

/** Stores many rows at once. Each value is SQL, in which `n` counts from 0. Other required columns get a filler. */
export async function fill(table, count, values) {
  const { results } = await env.DB.prepare(`pragma table_info("${table}")`).all();
  const required = results.filter(({ notnull, dflt_value }) => notnull && dflt_value === null);
  const fillerFor = (column) => (column.endsWith("_at") ? `'${new Date(0).toISOString()}'` : "'0'");
  const row = { ...Object.fromEntries(required.map(({ name }) => [name, fillerFor(name)])), ...values };
  await env.DB.prepare(
    `insert into "${table}" (${Object.keys(row)})
     with recursive numbers(n) as (select 0 union all select n + 1 from numbers where n + 1 < ${count})
     select ${Object.values(row)} from numbers`,
  ).run();
}
