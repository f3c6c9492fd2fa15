// Runs inside a skill's Durable Object. A change stores the new title together with an entry for D1, with no await
// between them. The entry stays until D1 has it, and D1 takes it once, so a kill neither loses nor doubles a result.

import { eq, getTableColumns } from "drizzle-orm";
import { Problem } from "../../../lib/errors.ts";
import type { Services } from "../../../platform/config/env.ts";
import { pages } from "../../../platform/config/pages.ts";
import { commitUnlessTaken } from "../../../platform/db/client.ts";
import { type Page, type PageQuery, readPage } from "../../../platform/db/page.ts";
import { archivedChampions, learnings, matches } from "../../../platform/db/schema/arena.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { enqueue, type Html, html, lines, wakeCourier } from "../../../platform/notify/outbox.ts";
import { decideOnce } from "../../../skills/publish.ts";
import { axesWrites } from "../options.ts";
import {
  type ArchivedChampion,
  applyChange,
  type Entry,
  type Match,
  MOST_REINITS_A_MONTH,
  type Title,
  type TitleChange,
} from "./state.ts";

type Keeper = Services & Pick<Job, "storage" | "preserveState">;

/** What a skill's object does for the arena's routes. */
export interface TitleApi {
  readTitle(): Promise<Title | undefined>;
  changeTitle(change: TitleChange): Promise<Title>;
}

const TITLE = "arena:title";
const SEQUENCE = "arena:sequence";
const UNRECORDED = "arena:unrecorded:";
const SETTLED = "arena:settled:";

export function titleIn(storage: SyncKvStorage): Title | undefined {
  return storage.get<Title>(TITLE);
}

function store(storage: SyncKvStorage, change: TitleChange): Title {
  const { title, entry } = applyChange(titleIn(storage), change, Date.now());
  const sequence = (storage.get<number>(SEQUENCE) ?? 0) + 1;
  storage.put(UNRECORDED + String(sequence).padStart(12, "0"), entry);
  storage.put(SEQUENCE, sequence);
  storage.put(TITLE, title);
  return title;
}

/** Oldest first, so D1 has the entries in order even if two of these run at once. */
async function flush(keeper: Keeper): Promise<void> {
  for (const [key, entry] of [...keeper.storage.list<Entry>({ prefix: UNRECORDED })]) {
    await recordEntry(keeper, entry);
    await keeper.preserveState();
    keeper.storage.delete(key);
    if (entry.needsPerson) await wakeCourier(keeper);
  }
}

/** Brings D1 up to date on the way, in case a kill left an entry behind. */
export async function readTitle(keeper: Keeper): Promise<Title | undefined> {
  await flush(keeper);
  return titleIn(keeper.storage);
}

/** A person's change takes effect at once. A match that is under way notices it when it settles. */
export async function changeTitle(keeper: Keeper, change: TitleChange): Promise<Title> {
  await keeper.preserveState();
  const title = store(keeper.storage, change);
  await flush(keeper);
  return title;
}

/** Makes a job's change once, and gives the title that it left. Null if the title no longer `allows` the change. */
export async function settle(
  job: Job,
  key: string,
  change: TitleChange,
  allows: (title: Title | undefined) => boolean,
): Promise<Title | null> {
  const { storage } = job;
  // Bridges the time from the change to the step's place in the journal.
  const marker = SETTLED + change.id;
  const title = await job.step(key, async () => {
    await job.preserveState();
    if (!storage.get(marker)) {
      if (!allows(titleIn(storage))) return null;
      storage.put(marker, store(storage, change));
    }
    await flush(job);
    return storage.get(marker) as Title;
  });
  if (title) storage.delete(marker);
  return title;
}

function holdNotice(skill: string): Html {
  const path = `/v1/skills/${skill}`;
  return lines(
    html`<b>${skill}: manual intervention required</b>`,
    `Its champion has been initialised again at least ${MOST_REINITS_A_MONTH} times this month. Challenges go on, but there will be no more automatic initialisations until you act.`,
    html`See why in <code>GET ${path}/matches</code>. Vague axes, or inputs that are too unlike, are the usual cause. Then do one of these:`,
    html`• Seat a champion by hand: <code>PUT ${path}/champion</code>`,
    html`• Initialise again, with sharper axes: <code>POST ${path}/champion</code>`,
    html`• Keep this champion: <code>POST ${path}/champion/release</code>`,
  );
}

/** Writes an entry whole. A second try changes nothing. */
export async function recordEntry(services: Services, entry: Entry): Promise<void> {
  const { db } = services;
  await commitUnlessTaken(db, [
    decideOnce(db, `title:${entry.id}`),
    ...(entry.match ? [db.insert(matches).values(entry.match)] : []),
    ...(entry.archived ? [db.insert(archivedChampions).values(entry.archived)] : []),
    ...(entry.axes ? axesWrites(db, { [entry.skill]: entry.axes }) : []),
    ...entry.learnings.map((learning) => db.insert(learnings).values(learning)),
    ...(entry.needsPerson
      ? enqueue(services, `hold:${entry.id}`, holdNotice(entry.skill), [], pages.champion(entry.skill))
      : []),
  ]);
}

/** Newest first. */
export async function listMatches({ db }: Services, skill: string, query: PageQuery): Promise<Page<Match>> {
  return readPage(db, query, { from: matches, columns: getTableColumns(matches), where: [eq(matches.skill, skill)] });
}

/** Newest first, without their texts. */
export async function listArchive(
  { db }: Services,
  skill: string,
  query: PageQuery,
): Promise<Page<Omit<ArchivedChampion, "input" | "output">>> {
  const { input: _input, output: _output, ...columns } = getTableColumns(archivedChampions);
  return readPage(db, query, { from: archivedChampions, columns, where: [eq(archivedChampions.skill, skill)] });
}

export async function requireArchived({ db }: Services, skill: string, id: string): Promise<ArchivedChampion> {
  const [found] = await db.select().from(archivedChampions).where(eq(archivedChampions.id, id));
  if (found?.skill === skill) return found;
  throw new Problem(404, `"${id}" is not in the archive. GET /v1/skills/${skill}/champion/archive lists it.`);
}
