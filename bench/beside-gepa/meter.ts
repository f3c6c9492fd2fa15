// Every model call of both optimisers goes through a meter, so that they get the same models at the same prices.

import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Json } from "../server.ts";

export type Role = "writer" | "editor";

/** Dollars per million tokens: the list prices of Claude Haiku 4.5 and Claude Opus 5. No prompt is long enough to cache. */
export const PRICES = { writer: { input: 1, output: 5 }, editor: { input: 5, output: 25 } };
/** A small writer can ramble. Its first tokens count as its whole output, which then fails the check on length. */
const MAX_TOKENS = { writer: 64, editor: 1500 };
const KEEP_ALIVE_MS = 20_000;

interface Completion {
  text: string;
  finish_reason: string;
  usage: { prompt_tokens: number; completion_tokens: number };
}

/** Uses node:http, because `fetch` gives up on a response that takes five minutes. */
async function post(url: string, body: object): Promise<Json> {
  const sent = request(url, { method: "POST", headers: { "content-type": "application/json" }, agent: false });
  const [response] = await once(sent.end(JSON.stringify(body)), "response");
  const reply = await json(response);
  if (response.statusCode !== 200) throw new Error(`${url} answered ${response.statusCode}: ${JSON.stringify(reply)}`);
  return reply;
}

export class Meter {
  usd = 0;
  readonly calls = { writer: 0, editor: 0 };
  /** The editor's prompts and replies, to read afterwards. */
  readonly transcript: { messages: Json[]; reply: string }[] = [];
  readonly #urls: Record<Role, string>;

  /** Takes the base URL of each role's Chat Completions server. */
  constructor(urls: Record<Role, string>) {
    this.#urls = urls;
  }

  async complete(role: Role, { messages, response_format, max_tokens = MAX_TOKENS[role] }: Json): Promise<Completion> {
    const body = { model: role, messages, response_format, max_tokens: Math.min(max_tokens, MAX_TOKENS[role]) };
    const { choices, usage } = await post(`${this.#urls[role]}/chat/completions`, body);
    const { prompt_tokens, completion_tokens } = usage;
    const [{ message, finish_reason }] = choices;
    this.usd += (prompt_tokens * PRICES[role].input + completion_tokens * PRICES[role].output) / 1e6;
    this.calls[role] += 1;
    if (role === "editor") this.transcript.push({ messages, reply: message.content });
    return {
      text: message.content,
      finish_reason: role === "writer" ? "stop" : finish_reason,
      usage: { prompt_tokens, completion_tokens },
    };
  }

  async write(skill: string, input: string): Promise<string> {
    const messages = [
      { role: "system", content: skill },
      { role: "user", content: input },
    ];
    return (await this.complete("writer", { messages })).text;
  }

  /** Answers a streaming Chat Completions request whose model is a role. Empty chunks show that the call is alive. */
  stream(body: Json): Response {
    const event = (data: object): Buffer => Buffer.from(`data: ${JSON.stringify(data)}\n\n`);
    async function* events(pending: Promise<Completion>): AsyncGenerator<Buffer> {
      while (!(await Promise.race([pending, sleep(KEEP_ALIVE_MS, null, { ref: false })]))) yield event({ choices: [] });
      const { text, finish_reason, usage } = await pending;
      yield event({ choices: [{ delta: { content: text }, finish_reason }], usage });
    }
    const headers = { "content-type": "text/event-stream" };
    return new Response(ReadableStream.from(events(this.complete(body.model, body))), { headers });
  }
}
