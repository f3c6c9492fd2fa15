import { existsSync, mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fetchHealthError } from "../../src/cli/session.ts";
import { createApi, WhetstoneError } from "../../src/client/index.ts";
import { MINUTE, SECOND } from "../../src/lib/time.ts";
import type { Wrangler } from "./wrangler.ts";

/** A new workers.dev name and a new secret take a while to propagate. */
export const START_TIMEOUT = 3 * MINUTE;

/** Deploys the Worker, and returns its address if it has one. */
export function uploadWorker(wrangler: Wrangler): string | undefined {
  using folder = mkdtempDisposableSync(join(tmpdir(), "whetstone-deploy-"));
  const file = join(folder.path, "output.jsonl");
  wrangler(["deploy"], { env: { WRANGLER_OUTPUT_FILE_PATH: file } });
  const entries = (existsSync(file) ? readFileSync(file, "utf8") : "")
    .split("\n")
    .flatMap((line) => (line ? (JSON.parse(line) as { type: string; version_id?: string; targets?: string[] }) : []));
  const deployed = entries.find(({ type }) => type === "deploy");
  // Wrangler exits with 0 when the user declines one of its prompts.
  if (!deployed?.version_id) throw new Error("Wrangler deployed no new version. Run npm run deploy again.");
  // A target is a URL, a route such as "example.com/* (zone name: …)", or a cron trigger.
  const [address] = (deployed.targets ?? []).flatMap(
    (target) => /^(?:https?:\/\/)?[\w-]+(?:\.[\w-]+)+(?::\d+)?(?=$|\/\*| )/.exec(target) ?? [],
  );
  return address && (address.includes("://") ? address : `https://${address}`);
}

/** Returns null once the Worker works, or the last error. `adminKey` is known only if it has just been created. */
export async function waitForWorker(
  url: string,
  adminKey: string | undefined,
  timeoutMs: number,
): Promise<string | null> {
  for (const deadline = Date.now() + timeoutMs; ; await sleep(3 * SECOND)) {
    const error = (await fetchHealthError(url)) ?? (await databaseError(url, adminKey));
    if (!error || Date.now() >= deadline) return error;
    console.log(`Waiting for the Worker: ${error}`);
  }
}

/** Any key but the admin key is looked up in the database, so a 401 proves that the Worker can read it. */
async function databaseError(url: string, adminKey: string | undefined): Promise<string | null> {
  try {
    await createApi({ url, key: adminKey ?? "wsk_no_such_key" })("GET /skills", { retries: 0 });
    return null;
  } catch (error) {
    return !adminKey && error instanceof WhetstoneError && error.status === 401 ? null : (error as Error).message;
  }
}
