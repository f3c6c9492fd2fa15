// Every model call goes through here. The gateway builds the request for the model's capabilities, reserves its
// worst-case cost, sends it once, and records its actual cost.

import pLimit, { type LimitFunction } from "p-limit";
import { logError } from "../../lib/errors.ts";
import { randomId } from "../../lib/text/hash.ts";
import { timestamp } from "../../lib/time.ts";
import type { Env, Services } from "../config/env.ts";
import { anthropic } from "./anthropic.ts";
import { type Capabilities, capabilitiesOf, type Model, resolveModel } from "./catalog.ts";
import { createChatCompletionsProvider } from "./chat-completions.ts";
import { maxPromptTokensOf, worstCaseCostOf } from "./cost.ts";
import { requireAnyProvider } from "./endpoints.ts";
import type { Provider, ProviderRequest, SendOptions } from "./provider.ts";
import { resultFromFailure, resultFromReply } from "./reply.ts";
import { failed, type ModelRequest, type ModelResult, type TextBlock } from "./request.ts";
import { describeSchema, toJsonSchema } from "./schema.ts";
import { type Payer, reserveSpend, settleCall } from "./spend.ts";
import { filterDeltas } from "./text-stream.ts";
import { CANCELLED, Watchdog } from "./watchdog.ts";

export { hasModel } from "./endpoints.ts";

/** Added to the output limit for a model that reasons before it answers. */
const THINKING_TOKENS = 4000;
/**
 * Calls with these purposes use low reasoning effort, because they are numerous, short and validated by code. Other
 * calls use the model's default effort, which is what an app gets when it runs the skill. `probe` is the test of the
 * model configuration, and `screen` is the screening of the optimiser's changes.
 */
const LOW_EFFORT_PURPOSES = ["judge", "ballot", "probe", "screen"];

/** A request that is ready to send, with the most that it can cost. */
export interface PreparedCall<Value> {
  request: ModelRequest<Value>;
  model: Model;
  capabilities: Capabilities;
  provider: Provider;
  providerRequest: ProviderRequest;
  /** The output limit, including the tokens for thinking. */
  maxTokens: number;
  maxPromptTokens: number;
  worstCaseUsd: number;
}

/** Throws unless a provider is set up and each of these models can be called, so that work fails before it starts. */
export function requireModels(env: Env, ...names: string[]): void {
  if (names.length === 0) requireAnyProvider(env);
  for (const name of names) resolveModel(env, name);
}

export function prepareCall<Value>(env: Env, request: ModelRequest<Value>): PreparedCall<Value> {
  const { endpoint, model } = resolveModel(env, request.model);
  const provider = endpoint.provider === "anthropic" ? anthropic : createChatCompletionsProvider(endpoint);
  const capabilities = capabilitiesOf(model);
  const schema = request.schema && provider.adaptSchema(toJsonSchema(request.schema));
  const providerRequest: ProviderRequest = {
    model: request.model,
    system: request.system ?? "",
    history: request.history,
    // The description of the reply format goes last, because a small model follows the last thing that it read.
    user:
      schema && !capabilities.structuredOutput
        ? appendText(request.user, describeSchema(schema, request.knownValues))
        : request.user,
    cachePrompt: capabilities.promptCaching,
    maxTokens: Math.min(
      Math.ceil(request.maxTokens) + (capabilities.thinking ? THINKING_TOKENS : 0),
      capabilities.maxOutputTokens,
    ),
    // `isCeiling` means that the model's prices are upper limits, which the request asks OpenRouter to enforce.
    maxPrice: model.isCeiling ? model : undefined,
    schema,
    effort: capabilities.effort && LOW_EFFORT_PURPOSES.includes(request.purpose) ? "low" : undefined,
    search: request.search,
  };
  return withCostBounds({ request, model, capabilities, provider, providerRequest });
}

function appendText(content: string | TextBlock[], text: string): string | TextBlock[] {
  return typeof content === "string" ? `${content}\n\n${text}` : [...content, { text: `\n\n${text}` }];
}

function withCostBounds<Value>(
  call: Omit<PreparedCall<Value>, "maxTokens" | "maxPromptTokens" | "worstCaseUsd">,
): PreparedCall<Value> {
  const { maxTokens, search } = call.providerRequest;
  const limits = { maxTokens, maxPromptTokens: maxPromptTokensOf(call.provider.encode(call.providerRequest)) };
  return { ...call, ...limits, worstCaseUsd: worstCaseCostOf(call.model, limits, search?.maxUses) };
}

/** The same call with another output limit, which must include the tokens for thinking. */
export function withMaxTokens<Value>(call: PreparedCall<Value>, maxTokens: number | undefined): PreparedCall<Value> {
  if (maxTokens === undefined) return call;
  return withCostBounds({ ...call, providerRequest: { ...call.providerRequest, maxTokens } });
}

/**
 * The queues for models whose calls must run one at a time. There is one queue per Durable Object, since the jobs of an
 * object share its `Services`.
 */
const serialQueues = new WeakMap<Services, LimitFunction>();

/** Reserves the worst-case cost, makes one attempt, validates the reply and records the actual cost. */
export async function sendCall<Value>(
  services: Services,
  call: PreparedCall<Value>,
  payer: Payer,
  cancelSignal?: AbortSignal,
): Promise<ModelResult<Value>> {
  const { request, capabilities } = call;
  if (request.search && !capabilities.webSearch) {
    const message = `Web search is not available with "${request.model}". Whetstone supports it only with Anthropic's models.`;
    return failed({ kind: "rejected", message });
  }
  if (!capabilities.serialCalls || !payer.job_id) return sendAndRecordCost(services, call, payer, cancelSignal);
  const enqueue = serialQueues.get(services) ?? pLimit(1);
  serialQueues.set(services, enqueue);
  return enqueue(() => sendAndRecordCost(services, call, payer, cancelSignal));
}

async function sendAndRecordCost<Value>(
  services: Services,
  call: PreparedCall<Value>,
  payer: Payer,
  cancelSignal?: AbortSignal,
): Promise<ModelResult<Value>> {
  const { request, capabilities, worstCaseUsd } = call;
  const callRecord = { id: randomId("call"), ...payer, purpose: request.purpose, model: request.model };
  const reservationFailure =
    worstCaseUsd > 0 && (await reserveSpend(services, callRecord, worstCaseUsd, capabilities.timeouts.totalMs));
  if (reservationFailure) return failed(reservationFailure);

  const result = cancelSignal?.aborted
    ? failed(CANCELLED)
    : await sendAttempt(services.env, call, callRecord.id, cancelSignal);
  try {
    await settleCall(services, {
      ...callRecord,
      ...result.usage,
      outcome: result.ok ? "ok" : result.failure.kind,
      created_at: timestamp(),
    });
    return result;
  } catch (error) {
    // The reply is paid for, so it is still returned. Its reservation stays, and is charged in full when it expires.
    logError(`The cost of ${callRecord.id} could not be recorded`, error);
    return { ...result, usage: { ...result.usage, cost_usd: worstCaseUsd } };
  }
}

async function sendAttempt<Value>(
  env: Env,
  call: PreparedCall<Value>,
  callId: string,
  cancelSignal?: AbortSignal,
): Promise<ModelResult<Value>> {
  const watchdog = new Watchdog(call.capabilities.timeouts, cancelSignal);
  const options: SendOptions = {
    headers: { "x-whetstone-call": callId },
    signal: watchdog.signal,
    onProgress: () => watchdog.resetIdleTimeout(),
    onText: call.request.onText && filterDeltas(call.request.onText, call.capabilities.inlineThinking),
  };
  const response = await call.provider.send(env, call.providerRequest, options).finally(() => watchdog.stop());
  if (!("failure" in response)) return resultFromReply(call, response);
  return resultFromFailure(call, { ...response, failure: watchdog.failure ?? response.failure });
}
