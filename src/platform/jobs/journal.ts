// A job's journal: the stored results of its steps, from which the job is replayed after a suspension or restart.

/**
 * A long entry is split into parts of this length. At up to three bytes per character, each part stays under the 2 MB
 * row limit of a Durable Object's SQLite database.
 */
const MAX_PART_CHARS = 500_000;

/** The finished steps of one job, in its Durable Object's SQLite database. A long entry spans several rows. */
export class Journal {
  readonly #sql: SqlStorage;
  readonly #jobId: string;

  static createTable(sql: SqlStorage): void {
    sql.exec(`create table if not exists journal (
      job_id text not null, key text not null, part integer not null, usd real not null, json text not null,
      primary key (job_id, key, part))`);
  }

  constructor(sql: SqlStorage, jobId: string) {
    this.#sql = sql;
    this.#jobId = jobId;
  }

  /** `usd` is the amount that the entry charged to the job's budget. */
  read<Value>(key: string): { value: Value; usd: number } | undefined {
    const query = "select json, usd from journal where job_id = ? and key = ? order by part";
    const parts = this.#sql.exec<{ json: string; usd: number }>(query, this.#jobId, key).toArray();
    return parts[0] && { value: JSON.parse(parts.map(({ json }) => json).join("")).value, usd: parts[0].usd };
  }

  /** Atomic, because a Durable Object commits statements together if there is no `await` between them. */
  write<Value>(key: string, value: Value, usd = 0): void {
    const json = JSON.stringify({ value });
    this.remove(key);
    for (let start = 0, part = 0; start < json.length; part++) {
      // Never split a surrogate pair.
      const end = start + MAX_PART_CHARS + ((json.codePointAt(start + MAX_PART_CHARS - 1) ?? 0) > 0xffff ? 1 : 0);
      const row = [this.#jobId, key, part, part === 0 ? usd : 0, json.slice(start, end)];
      this.#sql.exec("insert into journal values (?, ?, ?, ?, ?)", ...row);
      start = end;
    }
  }

  remove(key: string): void {
    this.#sql.exec("delete from journal where job_id = ? and key = ?", this.#jobId, key);
  }

  totalUsd(): number {
    const query = "select total(usd) as usd from journal where job_id = ?";
    return this.#sql.exec<{ usd: number }>(query, this.#jobId).one().usd;
  }

  clear(): void {
    this.#sql.exec("delete from journal where job_id = ?", this.#jobId);
  }
}
