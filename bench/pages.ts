// How long each page of the dashboard takes, with 100,000 drafts stored in the skill that most pages show, and
// 300,000 model calls.

import { median, sum } from "../src/lib/stats/summary.ts";
import { storeCalls } from "./pages/calls.ts";
import { startModel } from "./pages/model.ts";
import { seed } from "./pages/seed.ts";
import { storeYear } from "./pages/year.ts";
import { signIn, startServer } from "./server.ts";

const DRAFTS = 100_000;
const CALLS = 300_000;
const VISITS = 15;
const GOAL_MS = 200;

const model = await startModel();
const settings = { ANTHROPIC_API_KEY: "none", ANTHROPIC_BASE_URL: model.url };
const seeded = await startServer(settings);
const pages = await seed(seeded, model.sim);
await storeYear(seeded, DRAFTS, 600, { isTagged: true });
await seeded.stop();
storeCalls(seeded.data, CALLS);
const server = await startServer(settings, { data: seeded.data });

const cookie = await signIn(server);
const rows = [];
const requests: [page: string, path: string, form?: Record<string, string>][] = [
  ...Object.entries(pages),
  ["erasure preview by author", "/erasure", { intent: "preview", author: "author-7" }],
  ["erasure preview by tag", "/erasure", { intent: "preview", tag: "customer", value: "customer-1042" }],
];
for (const [page, path, form] of requests) {
  const times: number[] = [];
  let bytes = 0;
  for (let visit = 0; visit < VISITS; visit++) {
    const start = performance.now();
    const response = await fetch(server.url + path, {
      headers: { cookie, origin: server.url },
      redirect: "manual",
      ...(form && { method: "POST", body: new URLSearchParams(form) }),
    });
    bytes = (await response.arrayBuffer()).byteLength;
    times.push(Math.round(performance.now() - start));
    if (response.status !== 200) throw new Error(`${path} returned ${response.status}`);
  }
  rows.push({
    page,
    "median ms": median(times),
    "slowest ms": Math.max(...times),
    KB: Math.round(bytes / 1024),
  });
}
console.table(rows.sort((a, b) => b["median ms"] - a["median ms"]));
const met = rows.filter((row) => row["slowest ms"] < GOAL_MS).length;
console.log(`${met} of ${rows.length} pages took under ${GOAL_MS} ms on each of ${VISITS} visits.`);

// These words are in none of the newest 100,000 drafts, so each search reads them all.
for (const words of ["kettle", "주전자", "привет"]) {
  const times: number[] = [];
  for (let path: string | undefined = `/search?in=drafts&q=${encodeURIComponent(words)}`; path; ) {
    const start = performance.now();
    const html: string = await (await fetch(server.url + path, { headers: { cookie } })).text();
    times.push(Math.round(performance.now() - start));
    path = /href="([^"]*)" data-search-limit/.exec(html)?.[1]?.replaceAll("&amp;", "&");
  }
  console.log(
    `Searching for ${words}: ${times.length} requests, ${sum(times)} ms in all, the slowest ${Math.max(...times)} ms.`,
  );
}
await server.close();
model.close();
