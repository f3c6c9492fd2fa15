// How much later the first token arrives through /v1/chat/completions than straight from the model. The model is a
// loopback fake that answers at once, so the difference is all Whetstone's own.

import { setTimeout as sleep } from "node:timers/promises";
import { median } from "../src/lib/stats/summary.ts";
import { EVENT_STREAM, encodeEvents, eventsOf } from "./event-stream.ts";
import { serveLoopback } from "./loopback.ts";
import { prose } from "./prose.ts";
import { startServer } from "./server.ts";

/** Enough to start each of the objects that write drafts. */
const WARM_UP_CALLS = 40;
const CALLS = 100;
const GOAL_MS = 20;
const FIRST_TOKEN = "FIRST";

/** Streams the first half of a text at once, and the second half after a pause. */
export async function serveStreamingModel(text: string, pauseMs: number): ReturnType<typeof serveLoopback> {
  const usage = { input_tokens: 100, output_tokens: 20 };
  const events = eventsOf({ role: "assistant", content: [{ type: "text", text }], stop_reason: "end_turn", usage });
  async function* reply(): AsyncGenerator<Buffer> {
    yield Buffer.from(encodeEvents(events.slice(0, -4)));
    await sleep(pauseMs);
    yield Buffer.from(encodeEvents(events.slice(-4)));
  }
  return serveLoopback(() => new Response(ReadableStream.from(reply()), { headers: EVENT_STREAM }));
}

async function timeToFirstToken(url: string, key: string, body: string): Promise<number> {
  const start = performance.now();
  const response = await fetch(url, { method: "POST", headers: { authorization: `Bearer ${key}` }, body });
  let elapsed: number | undefined;
  for await (const chunk of response.body ?? []) {
    if (Buffer.from(chunk).includes(FIRST_TOKEN)) elapsed ??= performance.now() - start;
  }
  if (elapsed === undefined) throw new Error(`${url} answered ${response.status} without any text`);
  return elapsed;
}

export async function benchFirstToken(): Promise<void> {
  const model = await serveStreamingModel(`${FIRST_TOKEN} ${prose(200)}`, 20);
  const server = await startServer({ ANTHROPIC_API_KEY: "unused", ANTHROPIC_BASE_URL: model.url });
  await server.call("PUT", "/v1/skills/bench", { content: prose(2000) });
  const { key } = await server.call("POST", "/v1/keys", { name: "bench" });

  const rows = [];
  for (const [conversation, turns, bytes] of [
    ["1 message of 500 bytes", 1, 500],
    ["101 messages of 2 KB", 101, 2000],
  ] as const) {
    const roleOf = (turn: number): string => (turn % 2 ? "assistant" : "user");
    const messages = Array.from({ length: turns }, (_, turn) => ({ role: roleOf(turn), content: prose(bytes) }));
    const body = JSON.stringify({ model: "bench", messages, user: "mina", stream: true });
    const added: number[] = [];
    for (let call = -WARM_UP_CALLS; call < CALLS; call++) {
      const direct = await timeToFirstToken(model.url, key, body);
      const proxied = await timeToFirstToken(`${server.url}/v1/chat/completions`, key, body);
      if (call >= 0) added.push(proxied - direct);
    }
    const p90 = added.toSorted((a, b) => a - b)[Math.floor(0.9 * CALLS)] as number;
    const ms = median(added);
    rows.push({ conversation, "added ms": +ms.toFixed(1), p90: +p90.toFixed(1), goal: GOAL_MS, met: ms < GOAL_MS });
  }
  console.log("Time added to the first token of a chat completion:");
  console.table(rows);
  model.close();
  await server.close();
}

if (import.meta.main) await benchFirstToken();
