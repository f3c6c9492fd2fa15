/** What one job has done so far, in its Durable Object's SQLite. */
export class Journal {
  readonly #sql: SqlStorage;
  readonly #jobId: string;

  static createTable(sql: SqlStorage): void {
    sql.exec(`create table if not exists journal (
      job_id text not null, key text not null, usd real not null, entry text not null, primary key (job_id, key))`);
  }

  constructor(sql: SqlStorage, jobId: string) {
    this.#sql = sql;
    this.#jobId = jobId;
  }

  /** `usd` is what the entry took from the job's budget. */
  read<Value>(key: string): { value: Value; usd: number } | undefined {
    const [row] = this.#sql
      .exec<{ entry: string; usd: number }>(
        "select entry, usd from journal where job_id = ? and key = ?",
        this.#jobId,
        key,
      )
      .toArray();
    return row && { value: JSON.parse(row.entry).value, usd: row.usd };
  }

  /** Gives the value back as a later pass will read it, so that the first pass cannot differ. */
  write<Value>(key: string, value: Value, usd = 0): Value {
    const entry = JSON.stringify({ value });
    this.#sql.exec("insert or replace into journal values (?, ?, ?, ?)", this.#jobId, key, usd, entry);
    return JSON.parse(entry).value;
  }

  remove(key: string): void {
    this.#sql.exec("delete from journal where job_id = ? and key = ?", this.#jobId, key);
  }

  totalUsd(): number {
    return this.#sql.exec<{ usd: number }>("select total(usd) as usd from journal where job_id = ?", this.#jobId).one()
      .usd;
  }

  clear(): void {
    this.#sql.exec("delete from journal where job_id = ?", this.#jobId);
  }
}
