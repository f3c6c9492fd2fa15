// The heaviest work that the limits on input allow, compared with a Worker's 30 s of CPU and 128 MB of memory. Linux only.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { MAX_TEXT_BYTES } from "../../src/platform/config/fields.ts";
import { pair, prose } from "../prose.ts";
import { itemsOf, type Server, startServer } from "../server.ts";

const HEAP_MB = Number(process.env.HEAP_MB ?? 128);
const CPU_LIMIT_MS = 30_000;
const MAX_LENGTH = MAX_TEXT_BYTES - 10_000;

/** CPU time of the whole workerd process. That includes SQLite, so it is more than Cloudflare would count. */
function cpuMs({ process: { pid } }: Server): number {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim().split(" ");
  const stat = children
    .map((child) => readFileSync(`/proc/${child}/stat`, "utf8"))
    .find((s) => s.includes("(workerd)"));
  if (!stat) throw new Error("workerd has ended, which it does when the heap is full.");
  const [user, system] = stat.split(" ").slice(13, 15);
  return (Number(user) + Number(system)) * 10;
}

/** The CPU time of each piece of work, by its name. It throws if one does not fit the heap. */
async function runHeaviest(): Promise<Record<string, number>> {
  // V8 then ends workerd if an isolate's heap outgrows this. Buffers outside the heap are not counted.
  process.env.MINIFLARE_WORKERD_V8_FLAGS = `--max-old-space-size=${HEAP_MB}`;
  const server = await startServer();
  delete process.env.MINIFLARE_WORKERD_V8_FLAGS;
  const { call, finish } = server;
  const used: Record<string, number> = {};
  async function measure(name: string, times: number, work: () => Promise<unknown>): Promise<void> {
    const before = cpuMs(server);
    for (let time = 0; time < times; time++) await work();
    used[name] = +((cpuMs(server) - before) / times).toFixed(1);
  }
  const batchOf = (skill: string, length: number, make: () => object) => () =>
    call(
      "POST",
      "/v1/drafts/batch",
      Array.from({ length }, () => ({ skill, ...make() })),
    );
  const learn = (skill: string) => async (): Promise<void> => {
    const job = await finish(await call("POST", `/v1/skills/${skill}/learn`));
    if (job.result?.status !== "analysed") throw new Error(`The analysis of ${skill} did not run: ${job.error}`);
  };
  const inMarkup = (): object => {
    const { ai_draft, human_final } = pair(2000);
    const markup = `<style>${"한".padEnd(MAX_LENGTH, "x")}</style>`;
    return { format: "html", ai_draft: markup + ai_draft, human_final: markup + human_final };
  };

  await call("PUT", "/v1/skills/usual", { content: prose(2000) });
  await measure("fetch a prompt", 500, () => call("GET", "/v1/skills/usual/prompt"));
  await measure("capture 2 KB with its final", 500, () =>
    call("POST", "/v1/drafts", { skill: "usual", ...pair(2000) }),
  );
  await measure(
    "import 1,000 drafts of 4 KB",
    1,
    batchOf("many", 1000, () => pair(3900)),
  );
  await measure(
    "import 8 MB of the longest texts, rewritten",
    1,
    batchOf("long", 16, () => pair(MAX_LENGTH, 1)),
  );
  await measure("import 8 MB of markup", 13, batchOf("markup", 16, inMarkup));
  await measure("analyse 200 finals of 2 KB", 1, learn("usual"));
  await measure("analyse 200 finals of 4 KB", 1, learn("many"));
  await measure("analyse the longest texts", 1, learn("long"));
  await measure("analyse 200 finals with 500 KB of markup each", 1, learn("markup"));
  await measure("export a backup, in all its pages", 1, async () => {
    for await (const _record of itemsOf(server, "/v1/backup"));
  });
  await server.close();
  return used;
}

/** Fails if any operation exceeds a limit. A Worker cannot read its own CPU time or memory, so CI runs this. */
export async function measureHeaviest(): Promise<void> {
  const used = Object.entries(await runHeaviest());
  console.table(used.map(([name, ms]) => ({ name, "ms of CPU": ms, "within 30 s": ms < CPU_LIMIT_MS })));
  for (const [name, ms] of used) assert(ms > 0 && ms < CPU_LIMIT_MS, `It took ${ms} ms of CPU to ${name}.`);
  console.log(`All of it ran in a heap of ${HEAP_MB} MB.`);
}
