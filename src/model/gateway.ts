import Anthropic from "@anthropic-ai/sdk";
import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
import type { MessageCreateParamsNonStreaming, TextBlockParam } from "@anthropic-ai/sdk/resources/messages";
import type { Env } from "../env.ts";
import type { Services } from "../services.ts";
import { randomId } from "../text/hash.ts";
import { MINUTE, timestamp } from "../time.ts";
import { findModel, type Model } from "./catalog.ts";
import { worstCostOf } from "./cost.ts";
import { readError, readReply } from "./reply.ts";
import { failed, ModelError, type ModelRequest, type Outcome, type TextBlock } from "./request.ts";
import { type Pool, reserve, settle } from "./spend.ts";

const DEADLINE = 5 * MINUTE;
const THINKING_TOKENS = 4000;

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

export function prepareCall<Value>(env: Env, request: ModelRequest<Value>): PreparedCall<Value> {
  requireModels(env);
  const model = findModel(env, request.model);
  const system = toContent(request.system ?? "");
  const { search } = request;
  const params: MessageCreateParamsNonStreaming = {
    model: request.model,
    max_tokens: Math.ceil(request.maxTokens) + (model.thinks ? THINKING_TOKENS : 0),
    ...(system.length > 0 && { system }),
    messages: [
      { role: "user", content: toContent(request.user) },
      ...(search?.soFar.length ? [{ role: "assistant" as const, content: search.soFar }] : []),
    ],
    // The later versions of the tool run code by default, which a plain search has no need of.
    ...(search && { tools: [{ type: "web_search_20250305", name: "web_search", max_uses: search.maxUses }] }),
    ...(request.schema && { output_config: { format: zodOutputFormat(request.schema) } }),
  };
  return { request, model, params, worstUsd: worstCostOf(model, params, search?.maxUses) };
}

/** The one way to the model: reserves the worst case, calls, checks the reply and records what it cost. */
export async function sendCall<Value>(
  services: Services,
  { request, model, params, worstUsd }: PreparedCall<Value>,
  payer: Payer,
): Promise<Outcome<Value>> {
  const id = randomId("call");
  const refusal = await reserve(services, id, payer.pool, worstUsd);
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
