// Two servers, with 10,000 and 100,000 drafts, take each request in turn, so that a busy machine slows both alike.

import { median } from "../../src/lib/stats/summary.ts";
import { startModel } from "../pages/model.ts";
import { SKILL, seed } from "../pages/seed.ts";
import { storeYear } from "../pages/year.ts";
import { type Server, startServer } from "../server.ts";
import { type Probes, probesOf } from "./probes.ts";

const SIZES = [10_000, 100_000] as const;
const GOAL = 1.5;
/** A probe runs for about this long, within these counts. */
const MS_PER_PROBE = 400;
const [MIN_TURNS, MAX_TURNS] = [7, 41];

async function medianTimes(name: string, sides: Probes[]): Promise<number[]> {
  const times = sides.map((): number[] => []);
  const end = performance.now() + MS_PER_PROBE;
  for (let turn = 0; turn < MIN_TURNS || (turn < MAX_TURNS && performance.now() < end); turn++) {
    for (const side of turn % 2 ? [0, 1] : [1, 0]) {
      const start = performance.now();
      await sides[side]?.[name]?.();
      times[side]?.push(performance.now() - start);
    }
  }
  return times.map(median);
}

export async function compareSizes(): Promise<void> {
  const model = await startModel();
  const servers: Server[] = [];
  const sides: Probes[] = [];
  for (const size of SIZES) {
    const server = await startServer({ ANTHROPIC_API_KEY: "none", ANTHROPIC_BASE_URL: model.url });
    const pages = await seed(server, model.sim);
    await server.call("PATCH", `/v1/skills/${SKILL}/settings`, { model_analysis: false });
    servers.push(server);
    const probes = await probesOf(server, pages);
    // This warms the code up, and finds a probe that fails before the long import.
    for (const probe of Object.values(probes)) await probe();
    sides.push(probes);
    await storeYear(server, size, 2000);
  }

  const rows = [];
  for (const name of Object.keys(sides[0] ?? {})) {
    const [small = 0, large = 0] = await medianTimes(name, sides);
    const ratio = +(large / small).toFixed(2);
    rows.push({ name, "ms at 10,000": +small.toFixed(1), "ms at 100,000": +large.toFixed(1), ratio });
  }
  console.table(rows.sort((a, b) => b.ratio - a.ratio));
  const missed = rows.filter(({ ratio }) => ratio > GOAL);
  console.log(`${rows.length - missed.length} of ${rows.length} are at most ${GOAL} times slower.`);
  for (const { name, ratio } of missed) console.log(`Missed: ${name}, ${ratio}`);
  if (missed.length > 0) process.exitCode = 1;
  await Promise.all(servers.map((server) => server.close()));
  model.close();
}
