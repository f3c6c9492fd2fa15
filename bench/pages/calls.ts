import { globSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

/** Opens the D1 file in a local server's data folder. */
export function openDatabase(data: string): DatabaseSync {
  const files = globSync(join(data, "**/d1/**/*.sqlite"));
  return new DatabaseSync(files.find((file) => !file.endsWith("metadata.sqlite")) ?? "missing");
}

/**
 * Writes 330 days of invented model calls for 20 skills straight into the data folder of a stopped server. Half are
 * generated drafts, and the rest belong to jobs of 20 calls each.
 */
export function storeCalls(data: string, count: number): void {
  using db = openDatabase(data);
  db.exec(`
    insert into model_calls (id, pool, skill, job_id, purpose, model, outcome,
      input_tokens, cache_write_tokens, cache_read_tokens, output_tokens, cost_usd, created_at)
    with recursive numbers(n) as (select 0 union all select n + 1 from numbers where n + 1 < ${count})
    select 'call_' || n, iif(n % 2, 'jobs', 'generate'), 'skill-' || (n / 40 % 20), iif(n % 2, 'job_' || (n / 40), null),
      iif(n % 2, json_array('execute', 'judge', 'mutate') ->> (n % 3), 'generate'), 'model-' || (n % 3), 'ok',
      500, 0, 0, 100, 0.0001 * (1 + n % 7),
      strftime('%Y-%m-%dT%H:%M:%fZ', julianday('now') - 330.0 * (${count} - n) / ${count})
    from numbers;
    delete from monthly_spend;
    insert into monthly_spend (month, pool, spent_usd)
    select substr(created_at, 1, 7), pool, total(cost_usd) from model_calls group by 1, 2`);
}
