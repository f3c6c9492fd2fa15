import { isNotNull, sql } from "drizzle-orm";
import type { Db } from "../db/client.ts";
import { snapshotObjects, snapshots } from "../db/schema/system.ts";

/** One stored thing of a Durable Object: a part of a journal's entry, or a value that a feature keeps. */
export type ObjectEntry =
  | { journal: { job_id: string; key: string; part: number; usd: number; json: string } }
  | { key: string; value: unknown };

const PAGE_LENGTH = 1_000_000;
const JOURNAL_COLUMNS = "job_id, key, part, usd, json";

/** What backup and erasure need of a job's Durable Object. */
export interface ObjectStateApi {
  /** A page of everything that it stored at the snapshot but its queue, which follows from the jobs' rows. Start at 0. */
  dump(snapshotId: string, after: number): Promise<{ entries: ObjectEntry[]; next: number | null }>;
  /** Drops the copy that it holds for a snapshot. */
  release(snapshotId: string): Promise<void>;
  load(entries: ObjectEntry[]): Promise<void>;
  /** Drops a job's journal. False while a pass of that job may still write to it. */
  forget(jobId: string): Promise<boolean>;
}

/**
 * Keeps an object's state as it was when an export took its snapshot of D1. No transaction spans both, so this is a
 * Chandy-Lamport snapshot: before the object stores anything that follows from D1 or from a request, it looks for
 * new snapshots and copies its state for them. The copy is what a crash at that moment would have left.
 */
export class StateSnapshots {
  readonly #state: DurableObjectState;
  /** A release can overtake the answer of D1 that asks for the copy. */
  readonly #released = new Set<string>();

  constructor(state: DurableObjectState) {
    this.#state = state;
  }

  async preserve(db: Db): Promise<void> {
    const isOpen = isNotNull(snapshots.used_at);
    for (const { id } of await db.select({ id: snapshots.id }).from(snapshots).where(isOpen)) {
      if (this.#has(id)) continue;
      // Registered first, so that no copy of people's texts outlives its export.
      const holder = sql`select id, ${this.#state.id.toString()} from ${snapshots} where id = ${id} and ${isOpen}`;
      const registered = await db
        .insert(snapshotObjects)
        .select(holder)
        .onConflictDoUpdate({
          target: [snapshotObjects.snapshot_id, snapshotObjects.object_id],
          set: { snapshot_id: id },
        })
        .returning();
      if (registered.length > 0 && !this.#has(id) && !this.#released.has(id)) this.#copy(id);
    }
  }

  release(id: string): void {
    this.#released.add(id);
    this.#state.storage.sql.exec(`drop table if exists "${id}:journal"; drop table if exists "${id}:values"`);
  }

  /** An object without a copy has not changed since the snapshot. */
  dump(id: string, after: number): Awaited<ReturnType<ObjectStateApi["dump"]>> {
    type Row = Extract<ObjectEntry, { journal: unknown }>["journal"] & { position: number };
    const entries: ObjectEntry[] = after === 0 ? this.#values(id).map(([key, value]) => ({ key, value })) : [];
    const table = this.#has(id) ? `${id}:journal` : "journal";
    const query = `select rowid as position, ${JOURNAL_COLUMNS} from "${table}" where rowid > ? order by rowid`;
    let length = 0;
    for (const { position, ...journal } of this.#state.storage.sql.exec<Row>(query, after)) {
      entries.push({ journal });
      length += journal.json.length + 100;
      if (length > PAGE_LENGTH) return { entries, next: position };
    }
    return { entries, next: null };
  }

  #values(id: string): [key: string, value: unknown][] {
    const { storage } = this.#state;
    if (!this.#has(id)) return [...storage.kv.list()];
    const rows = storage.sql.exec<{ key: string; json: string }>(`select key, json from "${id}:values"`);
    return Array.from(rows, ({ key, json }) => [key, JSON.parse(json)]);
  }

  #has(id: string): boolean {
    return (
      this.#state.storage.sql.exec("select 1 from sqlite_master where name = ?", `${id}:journal`).toArray().length > 0
    );
  }

  /** Rows keep their rowids, so a dump that has begun can go on in the copy. */
  #copy(id: string): void {
    const { storage } = this.#state;
    storage.transactionSync(() => {
      storage.sql.exec(`create table "${id}:journal" (id integer primary key, ${JOURNAL_COLUMNS});
        insert into "${id}:journal" (rowid, ${JOURNAL_COLUMNS}) select rowid, ${JOURNAL_COLUMNS} from journal;
        create table "${id}:values" (key, json)`);
      for (const [key, value] of [...storage.kv.list()]) {
        storage.sql.exec(`insert into "${id}:values" values (?, ?)`, key, JSON.stringify(value));
      }
    });
  }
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
