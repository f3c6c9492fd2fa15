// Exports, restores and clears the state of a Durable Object that runs jobs: its journals and its key-value storage.

import { isNotNull, sql } from "drizzle-orm";
import type { Db } from "../db/client.ts";
import { snapshotObjects, snapshots } from "../db/schema/system.ts";

/**
 * One entry of a Durable Object's storage: a row of the journal table, or a key-value pair. A long step result is split
 * over several rows, numbered by `part`. `usd` is what the step charged to the job's budget.
 */
export type ObjectEntry =
  | { journal: { job_id: string; key: string; part: number; usd: number; json: string } }
  | { key: string; value: unknown };

const MAX_PAGE_CHARS = 1_000_000;
/** An estimate of the size of a journal row without its `json` column. */
const ROW_OVERHEAD_CHARS = 100;
const JOURNAL_COLUMNS = "job_id, key, part, usd, json";

/** The RPC methods that backup, erasure and renaming call on a job's Durable Object. */
export interface ObjectStateApi {
  /**
   * A page of the object's state at the snapshot. `after` is a cursor: 0 for the first page, then the previous page's
   * `next`. The job queue is left out, because it can be rebuilt from the jobs table.
   */
  dump(snapshotId: string, after: number): Promise<{ entries: ObjectEntry[]; next: number | null }>;
  /** Deletes the object's copy of its state for a snapshot. */
  releaseSnapshot(snapshotId: string): Promise<void>;
  /** Restores entries that `dump` returned. */
  load(entries: ObjectEntry[]): Promise<void>;
  /** Returns false, and deletes nothing, while an execution of the job may still write to its journal. */
  deleteJournal(jobId: string): Promise<boolean>;
  /** True if the object has no job to run, and nothing left to write to D1. */
  isIdle(): Promise<boolean>;
  /** Deletes every journal and key-value pair. */
  clear(): Promise<void>;
}

/**
 * Preserves an object's state as it was when an export took its snapshot of D1. No transaction spans D1 and a Durable
 * Object, so this is a Chandy-Lamport snapshot: before the object stores anything that depends on D1 or on a request,
 * it checks for new snapshots and copies its state for them. Restoring the copy is equivalent to recovering from a
 * crash at that moment.
 */
export class StateSnapshots {
  readonly #state: DurableObjectState;
  /** `releaseSnapshot` can be called while `preserve` waits for D1. `preserve` must then make no copy for that id. */
  readonly #releasedSnapshotIds = new Set<string>();

  constructor(state: DurableObjectState) {
    this.#state = state;
  }

  /** Copies the object's state for each export in progress that has no copy yet. */
  async preserve(db: Db): Promise<void> {
    const isOpen = isNotNull(snapshots.used_at);
    for (const { id } of await db.select({ id: snapshots.id }).from(snapshots).where(isOpen)) {
      if (this.#hasCopy(id)) continue;
      // The copy may hold personal data. It is registered in D1 before it is made, so that closing the snapshot can
      // always find and delete it.
      const registration = sql`select id, ${this.#state.id.toString()} from ${snapshots} where id = ${id} and ${isOpen}`;
      const registered = await db
        .insert(snapshotObjects)
        .select(registration)
        .onConflictDoUpdate({
          target: [snapshotObjects.snapshot_id, snapshotObjects.object_id],
          set: { snapshot_id: id },
        })
        .returning();
      if (registered.length > 0 && !this.#hasCopy(id) && !this.#releasedSnapshotIds.has(id)) this.#copy(id);
    }
  }

  releaseSnapshot(id: string): void {
    this.#releasedSnapshotIds.add(id);
    this.#state.storage.sql.exec(`drop table if exists "${id}:journal"; drop table if exists "${id}:values"`);
  }

  /**
   * A page of the state at snapshot `id`. If there is no copy for that snapshot, the object has not changed since, so
   * its current state is read.
   */
  dump(id: string, after: number): Awaited<ReturnType<ObjectStateApi["dump"]>> {
    type Row = Extract<ObjectEntry, { journal: unknown }>["journal"] & { position: number };
    const entries: ObjectEntry[] = after === 0 ? this.#keyValuePairs(id).map(([key, value]) => ({ key, value })) : [];
    const table = this.#hasCopy(id) ? `${id}:journal` : "journal";
    const query = `select rowid as position, ${JOURNAL_COLUMNS} from "${table}" where rowid > ? order by rowid`;
    let pageChars = 0;
    for (const { position, ...journal } of this.#state.storage.sql.exec<Row>(query, after)) {
      entries.push({ journal });
      pageChars += journal.json.length + ROW_OVERHEAD_CHARS;
      if (pageChars > MAX_PAGE_CHARS) return { entries, next: position };
    }
    return { entries, next: null };
  }

  #keyValuePairs(id: string): [key: string, value: unknown][] {
    const { storage } = this.#state;
    if (!this.#hasCopy(id)) return [...storage.kv.list()];
    const rows = storage.sql.exec<{ key: string; json: string }>(`select key, json from "${id}:values"`);
    return Array.from(rows, ({ key, json }) => [key, JSON.parse(json)]);
  }

  #hasCopy(id: string): boolean {
    return (
      this.#state.storage.sql.exec("select 1 from sqlite_master where name = ?", `${id}:journal`).toArray().length > 0
    );
  }

  /** Rows keep their rowids, so a dump in progress can continue in the copy. */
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

export function clearObjectState({ sql, kv }: DurableObjectStorage): void {
  sql.exec("delete from journal; delete from queue");
  for (const [key] of [...kv.list()]) kv.delete(key);
}

export function loadObjectState({ sql, kv }: DurableObjectStorage, entries: ObjectEntry[]): void {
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
