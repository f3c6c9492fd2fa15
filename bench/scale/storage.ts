// The bytes that a draft takes in D1, with its texts and after retention has dropped them.
import { openDatabase } from "../pages/calls.ts";
import { pair } from "../prose.ts";
import { type Server, startServer } from "../server.ts";
import { firstJob } from "./weekly.ts";

const DRAFTS = 5000;
const BATCH = 1000;

/** Stops the server, and returns the size of its database's used pages. Then it runs `sqlAfterwards`. */
async function usedBytes(server: Server, sqlAfterwards = ""): Promise<number> {
  await server.kill();
  using db = openDatabase(server.data);
  const pragma = (name: string): number => Number(db.prepare(`pragma ${name}`).get()?.[name]);
  const bytes = (pragma("page_count") - pragma("freelist_count")) * pragma("page_size");
  db.exec(sqlAfterwards);
  return bytes;
}

export async function measureStorage(): Promise<void> {
  const empty = await startServer();
  const { data } = empty;
  const emptyBytes = await usedBytes(empty);

  const filled = await startServer({}, { data });
  for (let stored = 0; stored < DRAFTS; stored += BATCH) {
    const drafts = Array.from({ length: BATCH }, (_, n) => ({
      skill: "support",
      author: `author-${n % 20}`,
      ...pair(2000),
    }));
    await filled.call("POST", "/v1/drafts/batch", drafts);
  }
  const withTexts = await usedBytes(filled, "update drafts set stored_at = '2026' || substr(stored_at, 5)");

  const dropping = await startServer({ RETENTION_DAYS: "1" }, { data });
  const { result } = await dropping.finish(await firstJob(dropping, "retention"));
  if (result?.drafts !== DRAFTS) throw new Error("Retention did not drop every text.");
  const withoutTexts = await usedBytes(dropping);
  await dropping.close();

  const each = (bytes: number): number => Math.round((bytes - emptyBytes) / DRAFTS);
  console.log(`A 2 KB draft with its final takes ${each(withTexts)} bytes, and ${each(withoutTexts)} after retention.`);
}
