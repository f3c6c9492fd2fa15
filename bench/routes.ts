// Throughput of the hot routes, compared with a bare Worker. Rounds alternate, so that a busy machine slows both alike.

import autocannon from "autocannon";
import { median } from "../src/lib/stats/summary.ts";
import { startBareWorker } from "./bare-worker.ts";
import { benchFirstToken } from "./first-token.ts";
import { pair, prose } from "./prose.ts";
import { startServer } from "./server.ts";

const ROUNDS = 5;
const SECONDS = 2;
const BATCH = 1000;

const content = prose(2000);
const [server, bare] = await Promise.all([startServer(), startBareWorker(content)]);
await server.call("PUT", "/v1/skills/bench", { content });
await server.call("PUT", "/v1/skills/bench/labels/production", { version: 1 });
const { key } = await server.call("POST", "/v1/keys", { name: "bench" });

async function rate(url: string, body?: object, authorization = `Bearer ${key}`): Promise<number> {
  const result = await autocannon({
    url,
    connections: 16,
    duration: SECONDS,
    method: body ? "POST" : "GET",
    headers: { authorization, "content-type": "application/json" },
    body: body && JSON.stringify(body),
  });
  if (result.non2xx + result.errors > 0) throw new Error(`${url} failed under load`);
  return result["2xx"] / result.duration;
}

const draft = (): object => ({ skill: "bench", ...pair(2000) });
const batch = { drafts: Array.from({ length: BATCH }, draft) };
const loads = {
  "bare read": () => rate(`${bare.url}/read`),
  prompt: () => rate(`${server.url}/v1/skills/bench/prompt`),
  "prompt by label": () => rate(`${server.url}/v1/skills/bench/prompt?label=production`),
  "prompt by version": () => rate(`${server.url}/v1/skills/bench/prompt?version=1`),
  "Langfuse prompt": () => rate(`${server.url}/api/public/v2/prompts/bench`, undefined, `Basic ${btoa(`pk:${key}`)}`),
  "bare insert": () => rate(`${bare.url}/insert`, pair(2000)),
  capture: () => rate(`${server.url}/v1/drafts`, draft()),
  "batch import": async () => {
    const start = performance.now();
    for (let call = 0; call < 3; call++) await server.call("POST", "/v1/drafts/batch", batch);
    return (3 * BATCH * 1000) / (performance.now() - start);
  },
};

const rounds: Record<string, number>[] = [];
for (let round = 0; round < ROUNDS; round++) {
  const rates: Record<string, number> = {};
  for (const [name, load] of Object.entries(loads)) rates[name] = await load();
  rounds.push(rates);
}
const goals: [string, string, number][] = [
  ["prompt", "bare read", 2],
  ["prompt by label", "bare read", 2],
  ["prompt by version", "bare read", 2],
  ["Langfuse prompt", "bare read", 2],
  ["capture", "bare insert", 0.6],
  ["batch import", "bare insert", 2],
];
console.table(
  goals.map(([name, base, goal]) => {
    const ratio = median(rounds.map((rates) => (rates[name] ?? 0) / (rates[base] ?? 1)));
    const perSecond = (of: string): number => Math.round(median(rounds.map((rates) => rates[of])));
    return {
      name,
      "a second": perSecond(name),
      against: `${base}, ${perSecond(base)}`,
      ratio: +ratio.toFixed(2),
      goal,
      met: ratio >= goal,
    };
  }),
);

for (const [what, bytes, share] of [
  ["20 KB, 20% edited", 20_000, 0.2],
  ["200 KB, 20% edited", 200_000, 0.2],
  ["200 KB, rewritten", 200_000, 1],
] as const) {
  const body = { skill: "bench", ...pair(bytes, share) };
  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    await server.call("POST", "/v1/drafts", body);
    times.push(performance.now() - start);
  }
  console.log(`Capturing ${what}: ${Math.round(median(times))} ms`);
}

// Each final is new, and comes from one of the newest 80 open drafts.
const FINALS = 80;
for (const [stored, added] of [
  [FINALS, 0],
  [1000, 1000],
  [20_000, 19_000],
] as const) {
  const pairs = Array.from({ length: added + FINALS }, () => pair(2000));
  for (let from = 0; from < pairs.length; from += BATCH) {
    const drafts = pairs.slice(from, from + BATCH).map(({ ai_draft }) => ({ skill: "finals", ai_draft }));
    await server.call("POST", "/v1/drafts/batch", { drafts });
  }
  const times = [];
  let matched = 0;
  for (const { human_final } of pairs.slice(-FINALS)) {
    const start = performance.now();
    if ((await server.call("POST", "/v1/finals", { skill: "finals", human_final })).draft_id) matched++;
    times.push(performance.now() - start);
  }
  const timing = `${Math.round(median(times))} ms, and ${Math.round(times[0])} ms for the first`;
  console.log(`A final without an id, among ${stored} open drafts: ${timing}; ${matched} of ${FINALS} matched`);
}
await Promise.all([server.close(), bare.close()]);

await benchFirstToken();
