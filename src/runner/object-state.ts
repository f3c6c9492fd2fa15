/** One stored thing of a Durable Object: a part of a journal's entry, or a value that a feature keeps. */
export type ObjectEntry =
  | { journal: { job_id: string; key: string; part: number; usd: number; json: string } }
  | { key: string; value: unknown };

const PAGE_LENGTH = 1_000_000;

/** What backup and erasure need of a job's Durable Object. */
export interface ObjectStateApi {
  /** A page of everything that it stores but its queue, which follows from the jobs' rows. Start at 0. */
  dump(after: number): Promise<{ entries: ObjectEntry[]; next: number | null }>;
  load(entries: ObjectEntry[]): Promise<void>;
  /** Drops a job's journal. False while a pass of that job may still write to it. */
  forget(jobId: string): Promise<boolean>;
}

export function dumpState(
  { sql, kv }: DurableObjectStorage,
  after: number,
): Awaited<ReturnType<ObjectStateApi["dump"]>> {
  type Row = Extract<ObjectEntry, { journal: unknown }>["journal"] & { position: number };
  const entries: ObjectEntry[] = after === 0 ? [...kv.list()].map(([key, value]) => ({ key, value })) : [];
  let length = 0;
  for (const { position, ...journal } of sql.exec<Row>(
    "select rowid as position, * from journal where rowid > ? order by rowid",
    after,
  )) {
    entries.push({ journal });
    length += journal.json.length + 100;
    if (length > PAGE_LENGTH) return { entries, next: position };
  }
  return { entries, next: null };
}

export function loadState({ sql, kv }: DurableObjectStorage, entries: ObjectEntry[]): void {
  for (const entry of entries) {
    if ("journal" in entry) {
      const { job_id, key, part, usd, json } = entry.journal;
      sql.exec(
        "insert or replace into journal (job_id, key, part, usd, json) values (?, ?, ?, ?, ?)",
        job_id,
        key,
        part,
        usd,
        json,
      );
    } else kv.put(entry.key, entry.value);
  }
}
