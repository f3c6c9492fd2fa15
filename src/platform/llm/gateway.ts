import type {
  MessageCreateParamsNonStreaming,
  OutputConfig,
  TextBlockParam,
} from "@anthropic-ai/sdk/resources/messages";
import pLimit, { type LimitFunction } from "p-limit";
import { logError } from "../../lib/errors.ts";
import { randomId } from "../../lib/text/hash.ts";
import { timestamp } from "../../lib/time.ts";
import type { Env, Services } from "../config/env.ts";
import { findModel, isFree, type Model } from "./catalog.ts";
import { worstCostOf } from "./cost.ts";
import { withoutEcho } from "./errors.ts";
import { readReply, unfinishedUsage } from "./reply.ts";
import { failed, ModelError, type ModelRequest, type Outcome, type TextBlock, textOf } from "./request.ts";
import { askForShape, outputFormatOf } from "./schema.ts";
import { type Payer, reserve, settle } from "./spend.ts";
import { streamMessage } from "./stream.ts";
import { CANCELLED } from "./watchdog.ts";

const THINKING_TOKENS = 4000;
/**
 * Calls of these purposes are many, short and checked by code. Any other keeps the model's default, which is also what
 * an app that runs the skill gets.
 */
const EFFORTS: Record<string, OutputConfig["effort"]> = { judge: "low", ballot: "low" };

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
  const effort = model.takesEffort ? EFFORTS[request.purpose] : undefined;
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
    ...((format || effort) && { output_config: { ...(format && { format }), ...(effort && { effort }) } }),
  };
  return priced({ request, model, params });
}

function priced<Value>({ request, model, params }: Omit<PreparedCall<Value>, "worstUsd">): PreparedCall<Value> {
  return { request, model, params, worstUsd: worstCostOf(model, params, request.search?.maxUses) };
}

/** The same call with another `max_tokens`, which includes the room for thinking. */
export function withMaxTokens<Value>(call: PreparedCall<Value>, maxTokens: number | undefined): PreparedCall<Value> {
  return maxTokens === undefined ? call : priced({ ...call, params: { ...call.params, max_tokens: maxTokens } });
}

/** One for each job object, whose jobs share their `Services`. */
const queues = new WeakMap<Services, LimitFunction>();

/** The one way to the model: reserves the worst case, calls once, checks the reply and records what it cost. */
export function sendCall<Value>(
  services: Services,
  call: PreparedCall<Value>,
  payer: Payer,
  cancel?: AbortSignal,
): Promise<Outcome<Value>> {
  if (!isFree(call.model) || !payer.job_id) return send(services, call, payer, cancel);
  // A free model runs on someone's own machine, where calls at once would use up their deadline waiting for each
  // other, or overflow the context that they share.
  const inTurn = queues.get(services) ?? pLimit(1);
  queues.set(services, inTurn);
  return inTurn(() => send(services, call, payer, cancel));
}

async function send<Value>(
  services: Services,
  call: PreparedCall<Value>,
  payer: Payer,
  cancel?: AbortSignal,
): Promise<Outcome<Value>> {
  const { request, worstUsd } = call;
  const identity = { id: randomId("call"), ...payer, purpose: request.purpose, model: request.model };
  const refusal = worstUsd > 0 && (await reserve(services, identity, worstUsd));
  if (refusal) return failed(refusal);

  const outcome = cancel?.aborted ? failed(CANCELLED) : await exchange(services.env, call, identity.id, cancel);
  try {
    await settle(services, {
      ...identity,
      ...outcome.usage,
      outcome: outcome.ok ? "ok" : outcome.failure.kind,
      created_at: timestamp(),
    });
    return outcome;
  } catch (error) {
    // The reply is paid for, so it is kept. Its reservation stays, and is charged in full when it expires.
    logError(`The cost of ${identity.id} could not be recorded`, error);
    return { ...outcome, usage: { ...outcome.usage, cost_usd: worstUsd } };
  }
}

async function exchange<Value>(
  env: Env,
  call: PreparedCall<Value>,
  id: string,
  cancel?: AbortSignal,
): Promise<Outcome<Value>> {
  const end = await streamMessage(env, call.params, { id, cancel });
  if ("message" in end) return readReply(call, end.message);
  const failure = withoutEcho(end.failure, textOf(call.request.user));
  return end.mayBeBilled ? failed(failure, unfinishedUsage(call, end.partial)) : failed(failure);
}
