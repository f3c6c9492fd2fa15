export type QueuedJob = {
  id: string;
  kind: string;
  due_at: number;
  /** Passes in a row that began and did not end in order. */
  strikes: number;
};

/** The jobs of one Durable Object that want to run. A job that waits for an answer is not in it. */
export class Queue {
  readonly #sql: SqlStorage;

  constructor(sql: SqlStorage) {
    this.#sql = sql;
    sql.exec(`create table if not exists queue (
      id text primary key, kind text not null, due_at integer not null, strikes integer not null default 0)`);
  }

  /** A job that is already queued keeps its place and its back-off. */
  add(id: string, kind: string): void {
    this.#sql.exec("insert or ignore into queue (id, kind, due_at) values (?, ?, ?)", id, kind, Date.now());
  }

  /** The oldest job of each kind: one kind runs in turn, and kinds run side by side. */
  heads(): QueuedJob[] {
    return this.#sql
      .exec<QueuedJob>("select * from queue where rowid in (select min(rowid) from queue group by kind)")
      .toArray();
  }

  has(id: string): boolean {
    return this.#sql.exec("select 1 from queue where id = ?", id).toArray().length > 0;
  }

  setStrikes(id: string, strikes: number): void {
    this.#sql.exec("update queue set strikes = ? where id = ?", strikes, id);
  }

  postpone(id: string, dueAt: number): void {
    this.#sql.exec("update queue set due_at = ? where id = ?", dueAt, id);
  }

  remove(id: string): void {
    this.#sql.exec("delete from queue where id = ?", id);
  }
}
