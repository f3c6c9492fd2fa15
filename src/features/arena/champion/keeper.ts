// Runs inside a skill's Durable Object. A change stores the new title together with an entry for D1, with no await
// between them. The entry stays until D1 has it, and D1 takes it once, so a kill neither loses nor doubles a result.

import type { Services } from "../../../platform/config/env.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { wakeCourier } from "../../../platform/notify/outbox.ts";
import { recordEntry } from "./record.ts";
import { applyChange, type Entry, type Title, type TitleChange } from "./title.ts";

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
