// Stores a skill's champion state in the skill's Durable Object, and the champion's history in D1. It uses a
// transactional outbox: each change stores the new state and a pending history entry in the Durable Object, with no
// await between them. The entry is deleted only after an idempotent write to D1, so a crash neither loses nor
// duplicates a result.

import { eq, getTableColumns } from "drizzle-orm";
import { Problem } from "../../../lib/errors.ts";
import type { Services } from "../../../platform/config/env.ts";
import { pagePaths } from "../../../platform/config/pages.ts";
import { commitUnlessDuplicate } from "../../../platform/db/client.ts";
import { type Page, type PageQuery, readPage } from "../../../platform/db/page.ts";
import { archivedChampions, learnings, matches } from "../../../platform/db/schema/arena.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { enqueue, type Html, html, lines, wakeOutboxRelay } from "../../../platform/notify/outbox.ts";
import { idempotencyKeyWrite } from "../../../skills/publish.ts";
import { axesWrites } from "../options.ts";
import {
  type ArchivedChampion,
  applyChange,
  type ChampionChange,
  type ChampionState,
  type HistoryEntry,
  MAX_REINITIALISATIONS_PER_MONTH,
  type MatchRow,
} from "./state.ts";

/** `copyStateForExports` copies the Durable Object's state for any backup in progress, before that state changes. */
type DurableObjectContext = Services & Pick<Job, "storage" | "copyStateForExports">;

/** The RPC methods of a skill's Durable Object that read and change its champion. */
export interface ChampionRpc {
  readChampionState(): Promise<ChampionState | undefined>;
  changeChampionState(change: ChampionChange): Promise<ChampionState>;
}

// These keys exist in deployed Durable Objects, so their values must not change.
const STATE_KEY = "arena:title";
const SEQUENCE_KEY = "arena:sequence";
const PENDING_HISTORY_PREFIX = "arena:unrecorded:";
const APPLIED_CHANGE_PREFIX = "arena:settled:";

export function storedChampionState(storage: SyncKvStorage): ChampionState | undefined {
  return storage.get<ChampionState>(STATE_KEY);
}

function storeChange(storage: SyncKvStorage, change: ChampionChange): ChampionState {
  const { state, entry } = applyChange(storedChampionState(storage), change, Date.now());
  const sequence = (storage.get<number>(SEQUENCE_KEY) ?? 0) + 1;
  storage.put(PENDING_HISTORY_PREFIX + String(sequence).padStart(12, "0"), entry);
  storage.put(SEQUENCE_KEY, sequence);
  storage.put(STATE_KEY, state);
  return state;
}

/** Writes the pending entries to D1, oldest first, so that they arrive in order even if two flushes overlap. */
async function flushPendingHistory(context: DurableObjectContext): Promise<void> {
  for (const [key, entry] of [...context.storage.list<HistoryEntry>({ prefix: PENDING_HISTORY_PREFIX })]) {
    await writeHistory(context, entry);
    await context.copyStateForExports();
    context.storage.delete(key);
    // `writeHistory` queued a notification, and the outbox relay sends it.
    if (entry.needsPerson) await wakeOutboxRelay(context);
  }
}

/** Also flushes the pending history, in case a crash left an entry behind. */
export async function readChampionState(context: DurableObjectContext): Promise<ChampionState | undefined> {
  await flushPendingHistory(context);
  return storedChampionState(context.storage);
}

/** Applies a person's change immediately. A running match detects the change when it tries to commit its result. */
export async function changeChampionState(
  context: DurableObjectContext,
  change: ChampionChange,
): Promise<ChampionState> {
  await context.copyStateForExports();
  const state = storeChange(context.storage, change);
  await flushPendingHistory(context);
  return state;
}

/** Applies a job's change exactly once and returns the resulting state, or null if the state fails the precondition. */
export async function commitChange(
  job: Job,
  stepKey: string,
  change: ChampionChange,
  precondition: (state: ChampionState | undefined) => boolean,
): Promise<ChampionState | null> {
  const { storage } = job;
  // A marker stored under this key stops the change from being applied twice if the job crashes after the change but
  // before the step is recorded in the journal.
  const markerKey = APPLIED_CHANGE_PREFIX + change.id;
  const state = await job.step(stepKey, async () => {
    await job.copyStateForExports();
    if (!storage.get(markerKey)) {
      if (!precondition(storedChampionState(storage))) return null;
      storage.put(markerKey, storeChange(storage, change));
    }
    await flushPendingHistory(job);
    return storage.get(markerKey) as ChampionState;
  });
  if (state) storage.delete(markerKey);
  return state;
}

function manualInterventionNotice(skill: string): Html {
  const path = `/v1/skills/${skill}`;
  return lines(
    html`<b>${skill}: manual intervention required</b>`,
    `Its champion has been re-initialised at least ${MAX_REINITIALISATIONS_PER_MONTH} times this month. Challenges continue, but automatic re-initialisation is on hold until you act.`,
    html`See why in <code>GET ${path}/matches</code>. The usual cause is vague axes, or inputs that differ too much. Then do one of these:`,
    html`• Set a champion manually: <code>PUT ${path}/champion</code>`,
    html`• Re-initialise with more specific axes: <code>POST ${path}/champion</code>`,
    html`• Keep this champion: <code>POST ${path}/champion/release</code>`,
  );
}

/** Writes an entry to D1 atomically. Idempotent. */
async function writeHistory(services: Services, entry: HistoryEntry): Promise<void> {
  const { db } = services;
  await commitUnlessDuplicate(db, [
    // Inserts a unique row as the idempotency key. The prefix `title:` is in existing rows, so it must not change.
    idempotencyKeyWrite(db, `title:${entry.id}`),
    ...(entry.match ? [db.insert(matches).values(entry.match)] : []),
    ...(entry.archived ? [db.insert(archivedChampions).values(entry.archived)] : []),
    ...(entry.axes ? axesWrites(db, { [entry.skill]: entry.axes }) : []),
    ...entry.learnings.map((learning) => db.insert(learnings).values(learning)),
    ...(entry.needsPerson
      ? enqueue(
          services,
          `hold:${entry.id}`,
          manualInterventionNotice(entry.skill),
          [],
          pagePaths.champion(entry.skill),
        )
      : []),
  ]);
}

/** Newest first. */
export async function listMatches({ db }: Services, skill: string, query: PageQuery): Promise<Page<MatchRow>> {
  return readPage(db, query, { from: matches, columns: getTableColumns(matches), where: [eq(matches.skill, skill)] });
}

/** A skill's former champions, newest first, without their inputs and outputs. */
export async function listArchivedChampions(
  { db }: Services,
  skill: string,
  query: PageQuery,
): Promise<Page<Omit<ArchivedChampion, "input" | "output">>> {
  const { input: _input, output: _output, ...columns } = getTableColumns(archivedChampions);
  return readPage(db, query, { from: archivedChampions, columns, where: [eq(archivedChampions.skill, skill)] });
}

export async function requireArchivedChampion({ db }: Services, skill: string, id: string): Promise<ArchivedChampion> {
  const [archived] = await db.select().from(archivedChampions).where(eq(archivedChampions.id, id));
  if (archived?.skill === skill) return archived;
  throw new Problem("not_found", `"${id}" is not in the archive.`, {
    apiAdvice: `GET /v1/skills/${skill}/champion/archive lists the former champions.`,
  });
}

export function noChampionError(skill: string, code: "not_found" | "invalid_state"): Problem {
  const path = `/v1/skills/${skill}/champion`;
  return new Problem(code, `"${skill}" has no champion yet.`, {
    apiAdvice: `Initialise one with POST ${path}, or set one manually with PUT.`,
  });
}
