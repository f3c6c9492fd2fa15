// Runs learn, optimize, matches and a task against a real model behind the Messages API, such as llama.cpp's server.
// It calls no address but the one given. See docs/guides/local-models.md.

import { parseArgs } from "node:util";
import { PARTS } from "./real-model/parts.ts";
import { itemsOf, type Server, startServer } from "./server.ts";

const USAGE = `Usage: npm run bench:real-model -- --url URL --model NAME [--key KEY] [--count N] [${Object.keys(PARTS).join(" ")}]`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    url: { type: "string" },
    model: { type: "string" },
    key: { type: "string", default: "none" },
    count: { type: "string", default: "12" },
  },
});
const { url, model, key } = values;
const count = Number(values.count);
const names = positionals.length > 0 ? positionals : Object.keys(PARTS);
if (!url || !model || !Number.isInteger(count) || count < 1 || names.some((name) => !Object.hasOwn(PARTS, name))) {
  console.error(USAGE);
  process.exit(2);
}

/** How many calls of each purpose ended in each way. */
async function countCalls(server: Server): Promise<Record<string, Record<string, number>>> {
  const counts: Record<string, Record<string, number>> = {};
  for await (const { purpose, outcome } of itemsOf(server, "/v1/spend/calls")) {
    counts[purpose] = { ...counts[purpose], [outcome]: (counts[purpose]?.[outcome] ?? 0) + 1 };
  }
  return counts;
}

const server = await startServer({
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_API_KEY: key,
  MODEL_WRITE: model,
  MODEL_ANALYSE: model,
  MODEL_JUDGE: model,
  MODEL_PRICES: JSON.stringify({ [model]: { input: 0, output: 0 } }),
});
try {
  for (const name of names) {
    const startedAt = Date.now();
    const figures = await PARTS[name](server, count);
    console.log(`${name} with ${model}, ${Math.round((Date.now() - startedAt) / 1000)} s`);
    console.dir(figures, { depth: null });
  }
  console.table(await countCalls(server));
} finally {
  await server.close();
}
