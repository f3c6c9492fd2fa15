import { existsSync, mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { checkHealth } from "../../src/cli/session.ts";
import { createApi, WhetstoneError } from "../../src/client/index.ts";
import { MINUTE, SECOND } from "../../src/lib/time.ts";
import type { Wrangler } from "./wrangler.ts";

/** A new workers.dev name, and a new secret, take a while to arrive. */
export const LONGEST_START = 3 * MINUTE;

/** Deploys the Worker, and gives its address if it has one. */
export function uploadWorker(wrangler: Wrangler): string | undefined {
  using folder = mkdtempDisposableSync(join(tmpdir(), "whetstone-deploy-"));
  const file = join(folder.path, "output.jsonl");
  wrangler(["deploy"], { env: { WRANGLER_OUTPUT_FILE_PATH: file } });
  const entries = (existsSync(file) ? readFileSync(file, "utf8") : "")
    .split("\n")
    .flatMap((line) => (line ? (JSON.parse(line) as { type: string; version_id?: string; targets?: string[] }) : []));
  const deployed = entries.find(({ type }) => type === "deploy");
  // Wrangler exits with 0 after a no to one of its own questions.
  if (!deployed?.version_id) throw new Error("Wrangler deployed no new version. Run npm run deploy again.");
  // A target is a URL, a route such as "example.com/* (zone name: …)", or a cron trigger.
  const [address] = (deployed.targets ?? []).flatMap(
    (target) => /^(?:https?:\/\/)?[\w-]+(?:\.[\w-]+)+(?::\d+)?(?=$|\/\*| )/.exec(target) ?? [],
  );
  return address && (address.includes("://") ? address : `https://${address}`);
}

/** Why the Worker does not work, or null once it does. `adminKey` is known only when it has just been made. */
export async function workerFault(url: string, adminKey: string | undefined, wait: number): Promise<string | null> {
  for (const deadline = Date.now() + wait; ; await sleep(3 * SECOND)) {
    const fault = (await checkHealth(url)) ?? (await databaseFault(url, adminKey));
    if (!fault || Date.now() >= deadline) return fault;
    console.log(`Waiting for the Worker: ${fault}`);
  }
}

/** A key that is not the admin's is looked up in the database, so its refusal shows that the Worker can read it. */
async function databaseFault(url: string, adminKey: string | undefined): Promise<string | null> {
  try {
    await createApi({ url, key: adminKey ?? "wsk_no_such_key" })("GET /skills", { retries: 0 });
    return null;
  } catch (error) {
    return !adminKey && error instanceof WhetstoneError && error.status === 401 ? null : (error as Error).message;
  }
}
