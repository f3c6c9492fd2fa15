// How long each page of the dashboard takes, with 100,000 drafts stored in the skill that most pages show.
import { signInPath } from "../src/access/sign-in-link.ts";
import { DAY } from "../src/time.ts";
import { startModel } from "./pages/model.ts";
import { SKILL, seed } from "./pages/seed.ts";
import { pair, random } from "./prose.ts";
import { startServer } from "./server.ts";

const DRAFTS = 100_000;
const BATCH = 1000;
const VISITS = 15;
const GOAL_MS = 200;

const model = await startModel();
const server = await startServer({ ANTHROPIC_API_KEY: "none", ANTHROPIC_BASE_URL: model.url });
const pages = await seed(server, model.sim);

const pairs = Array.from({ length: BATCH }, () => pair(600));
for (let stored = 0; stored < DRAFTS; stored += BATCH) {
  const drafts = pairs.map((texts, index) => {
    const finalized_at = new Date(Date.now() - (1 - (stored + index) / DRAFTS) * 365 * DAY).toISOString();
    return { ...texts, skill: SKILL, version: 1, author: `author-${Math.floor(random() * 20)}`, finalized_at };
  });
  await server.call("POST", "/v1/drafts/batch", drafts);
}

const signedIn = await fetch(server.url + (await signInPath(server.key)), { redirect: "manual" });
const cookie = signedIn.headers.getSetCookie()[0]?.split(";")[0] ?? "";
const rows = [];
for (const [page, path] of Object.entries(pages)) {
  const times: number[] = [];
  let bytes = 0;
  for (let visit = 0; visit < VISITS; visit++) {
    const start = performance.now();
    const response = await fetch(server.url + path, { headers: { cookie }, redirect: "manual" });
    bytes = (await response.arrayBuffer()).byteLength;
    times.push(Math.round(performance.now() - start));
    if (response.status !== 200) throw new Error(`${path} answered ${response.status}`);
  }
  times.sort((a, b) => a - b);
  rows.push({
    page,
    "median ms": times[VISITS >> 1] ?? 0,
    "slowest ms": times.at(-1) ?? 0,
    KB: Math.round(bytes / 1024),
  });
}
console.table(rows.sort((a, b) => b["median ms"] - a["median ms"]));
const met = rows.filter((row) => row["slowest ms"] < GOAL_MS).length;
console.log(`${met} of ${rows.length} pages took under ${GOAL_MS} ms on each of ${VISITS} visits.`);
await server.close();
model.close();
