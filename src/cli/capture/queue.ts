// The local store of `whetstone capture`, one for each git working tree. It holds the drafts that are waiting to be
// sent to the server or committed to git, and the state of each agent session. It is a SQLite file, because the agent's
// hooks write to it from concurrent processes.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { DAY } from "../../lib/time.ts";
import { createPrivateFolder } from "../local/data-folder.ts";
import type { Commit } from "./repository.ts";
import type { AgentSession } from "./turns.ts";

/** How long the queue keeps an uncommitted draft, an idle agent session or a notice. */
export const MAX_QUEUE_AGE = 14 * DAY;
const MAX_NOTICES = 10;
const BUSY_TIMEOUT_MS = 2000;

/** An unset field is left out rather than null, because SQLite's json_patch deletes fields that are null. */
export interface QueuedDraft {
  id: string;
  skill: string;
  path: string;
  createdAt: number;
  /** `text` is the whole file as the agent left it, and `before` is the file before the agent changed it. */
  text: string;
  before?: string;
  /** The person's request, from which the agent wrote the draft. */
  input?: string;
  /** HEAD when the draft was written. Only a later commit can contain the final. */
  baseCommit?: string;
  /** True once the agent has finished answering the prompt, after which `text` no longer changes. */
  isComplete?: boolean;
  /** Set when a later draft of the same file replaces this one. It lists the file's commits between the two drafts. */
  commitsBeforeNextDraft?: Commit[];
  /** The person's feedback on the draft. */
  comments: string[];
  rating?: number;
  isSent?: boolean;
  /** Identifies the feedback that was last sent (see `feedbackKey` in sync.ts). Empty if none was sent. */
  sentFeedbackKey: string;
  /** The hash of the last commit that was checked for this draft's final, so that a final is not sent twice. */
  lastCheckedCommit?: string;
}

/**
 * A message for `whetstone capture status` that says what was not captured or sent, and why. It never quotes the
 * captured text.
 */
export interface Notice {
  time: number;
  message: string;
}

export const queueFolder = (repositoryRoot: string): string => join(repositoryRoot, ".whetstone", "capture");

export function deleteQueue(repositoryRoot: string): void {
  rmSync(queueFolder(repositoryRoot), { recursive: true, force: true });
}

export class Queue {
  readonly #db: DatabaseSync;

  constructor(repositoryRoot: string) {
    const folder = queueFolder(repositoryRoot);
    if (!existsSync(folder)) createPrivateFolder(folder);
    this.#db = new DatabaseSync(join(folder, "queue.sqlite"), { timeout: BUSY_TIMEOUT_MS });
    // With secure_delete, a text that is deleted because it holds a secret does not stay readable in the file.
    this.#db.exec(`
      pragma secure_delete = on;
      create table if not exists drafts (id text primary key, path text not null, data text not null);
      create table if not exists sessions (id text primary key, time integer not null, data text not null);
      create table if not exists notices (message text primary key, time integer not null);`);
  }

  transaction<Result>(work: () => Result): Result {
    this.#db.exec("begin immediate");
    try {
      const result = work();
      this.#db.exec("commit");
      return result;
    } catch (error) {
      this.#db.exec("rollback");
      throw error;
    }
  }

  #queryJson<Value>(query: string, parameter: string): Value[] {
    const rows = this.#db.prepare(query).all(parameter);
    return rows.map(({ data }) => JSON.parse(data as string));
  }

  /** Returns the ids oldest first. */
  draftIds(): string[] {
    const rows = this.#db.prepare("select id from drafts order by rowid").all();
    return rows.map(({ id }) => id as string);
  }

  draft(id: string): QueuedDraft | undefined {
    return this.#queryJson<QueuedDraft>("select data from drafts where id = ?", id)[0];
  }

  latestDraftOf(path: string): QueuedDraft | undefined {
    return this.#queryJson<QueuedDraft>("select data from drafts where path = ? order by rowid desc limit 1", path)[0];
  }

  add(draft: QueuedDraft): void {
    this.#db.prepare("insert into drafts values (?, ?, ?)").run(draft.id, draft.path, JSON.stringify(draft));
  }

  /** Changes only the given fields, so that concurrent processes do not undo each other's changes. */
  update(id: string, fields: Partial<QueuedDraft>): void {
    this.#db.prepare("update drafts set data = json_patch(data, ?) where id = ?").run(JSON.stringify(fields), id);
  }

  remove(id: string): void {
    this.#db.prepare("delete from drafts where id = ?").run(id);
  }

  session(id: string): AgentSession | undefined {
    return this.#queryJson<AgentSession>("select data from sessions where id = ?", id)[0];
  }

  /** Deletes the session if `session` is null. Also deletes any session that has been idle for too long. */
  saveSession(id: string, session: AgentSession | null): void {
    this.#db.prepare("delete from sessions where id = ? or time < ?").run(id, Date.now() - MAX_QUEUE_AGE);
    if (session) this.#db.prepare("insert into sessions values (?, ?, ?)").run(id, Date.now(), JSON.stringify(session));
  }

  addNotice(message: string): void {
    this.#db.prepare("insert or replace into notices values (?, ?)").run(message, Date.now());
    const newestQuery = `select message from notices order by time desc limit ${MAX_NOTICES}`;
    this.#db.exec(`delete from notices where message not in (${newestQuery})`);
  }

  notices(): Notice[] {
    const query = this.#db.prepare("select time, message from notices where time > ? order by time");
    return query.all(Date.now() - MAX_QUEUE_AGE) as unknown as Notice[];
  }
}
