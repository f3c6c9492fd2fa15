import Anthropic from "@anthropic-ai/sdk";
import type { MessageCreateParamsNonStreaming, TextBlockParam } from "@anthropic-ai/sdk/resources/messages";
import pLimit, { type LimitFunction } from "p-limit";
import type { Env } from "../env.ts";
import type { Services } from "../services.ts";
import { randomId } from "../text/hash.ts";
import { MINUTE, timestamp } from "../time.ts";
import { findModel, isFree, type Model } from "./catalog.ts";
import { worstCostOf } from "./cost.ts";
import { readError, readReply } from "./reply.ts";
import { failed, ModelError, type ModelRequest, type Outcome, type TextBlock } from "./request.ts";
import { askForShape, outputFormatOf } from "./schema.ts";
import { type Pool, reserve, settle } from "./spend.ts";

const DEADLINE = 5 * MINUTE;
const THINKING_TOKENS = 4000;
/** A small model often misses a shape that it hits the next time, and a free one can be asked again. */
const FREE_TRIES = 3;

export interface Payer {
  pool: Pool;
  skill: string | null;
  job_id: string | null;
}

/** A request as it will be sent, and the most that it can cost. */
export interface PreparedCall<Value> {
  request: ModelRequest<Value>;
  model: Model;
  params: MessageCreateParamsNonStreaming;
  worstUsd: number;
}

export function hasModel(env: Env): boolean {
  return Boolean(env.ANTHROPIC_API_KEY);
}

/** Throws unless each of these models can be called, so that work is refused before it starts. */
export function requireModels(env: Env, ...names: string[]): void {
  if (!hasModel(env)) throw new ModelError({ kind: "denied", message: "This needs a model. Set ANTHROPIC_API_KEY." });
  for (const name of names) findModel(env, name);
}

function toContent(content: string | TextBlock[]): string | TextBlockParam[] {
  if (typeof content === "string") return content;
  // The API refuses a block without text.
  return content
    .filter((block) => block.text.trim() !== "")
    .map(({ text, cache }) => ({ type: "text", text, ...(cache && { cache_control: { type: "ephemeral" } }) }));
}

function withEnding(content: string | TextBlock[], ending: string): string | TextBlock[] {
  return typeof content === "string" ? `${content}\n\n${ending}` : [...content, { text: `\n\n${ending}` }];
}

export function prepareCall<Value>(env: Env, request: ModelRequest<Value>): PreparedCall<Value> {
  requireModels(env);
  const model = findModel(env, request.model);
  const system = toContent(request.system ?? "");
  const { search } = request;
  const format = request.schema && outputFormatOf(request.schema);
  // It comes last, because a small model follows what it has read last.
  const user =
    format && !model.builtIn ? withEnding(request.user, askForShape(format.schema, request.outline)) : request.user;
  const params: MessageCreateParamsNonStreaming = {
    model: request.model,
    max_tokens: Math.ceil(request.maxTokens) + (model.thinks ? THINKING_TOKENS : 0),
    ...(system.length > 0 && { system }),
    messages: [
      { role: "user", content: toContent(user) },
      ...(search?.soFar.length ? [{ role: "assistant" as const, content: search.soFar }] : []),
    ],
    // The later versions of the tool run code by default, which a plain search has no need of.
    ...(search && { tools: [{ type: "web_search_20250305", name: "web_search", max_uses: search.maxUses }] }),
    ...(format && { output_config: { format } }),
  };
  return { request, model, params, worstUsd: worstCostOf(model, params, search?.maxUses) };
}

/** One for each job object, whose jobs share their `Services`. */
const queues = new WeakMap<Services, LimitFunction>();

/** The one way to the model: reserves the worst case, calls, checks the reply and records what it cost. */
export function sendCall<Value>(services: Services, call: PreparedCall<Value>, payer: Payer): Promise<Outcome<Value>> {
  if (!isFree(call.model) || !payer.job_id) return send(services, call, payer);
  // A free model runs on someone's own machine, where calls at once would use up their deadline waiting for each
  // other, or overflow the context that they share.
  const inTurn = queues.get(services) ?? pLimit(1);
  queues.set(services, inTurn);
  return inTurn(async () => {
    for (let tries = 1; ; tries++) {
      const outcome = await send(services, call, payer);
      if (outcome.ok || outcome.failure.kind !== "unreadable" || tries === FREE_TRIES) return outcome;
    }
  });
}

async function send<Value>(
  services: Services,
  { request, model, params, worstUsd }: PreparedCall<Value>,
  payer: Payer,
): Promise<Outcome<Value>> {
  const id = randomId("call");
  const refusal = worstUsd > 0 && (await reserve(services, id, payer.pool, worstUsd));
  if (refusal) return failed(refusal);

  const client = new Anthropic({
    apiKey: services.env.ANTHROPIC_API_KEY,
    baseURL: services.env.ANTHROPIC_BASE_URL || null,
    timeout: DEADLINE,
    // A job backs off through its alarm, which survives a restart; the SDK would sleep in place.
    maxRetries: payer.job_id ? 0 : 2,
  });
  const outcome = await client.messages.create(params, { signal: AbortSignal.timeout(DEADLINE) }).then(
    (message) => readReply(request, model, message),
    (error: unknown) => failed(readError(error)),
  );

  await settle(services, {
    id,
    ...payer,
    ...outcome.usage,
    purpose: request.purpose,
    model: request.model,
    outcome: outcome.ok ? "ok" : outcome.failure.kind,
    created_at: timestamp(),
  });
  return outcome;
}
