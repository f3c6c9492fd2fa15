import { APIError } from "@anthropic-ai/sdk";
import type { Message } from "@anthropic-ai/sdk/resources/messages";
import { z } from "zod";
import { SECOND } from "../time.ts";
import type { Model } from "./catalog.ts";
import { costOf, USD_PER_SEARCH } from "./cost.ts";
import { type Failure, failed, type ModelRequest, type Outcome, type Usage } from "./request.ts";
import { readSearchTurn } from "./search.ts";

const tokenCount = z.number().min(0);
/** A proxy can answer 200 with anything, so the parts that are read are checked. */
const messageShape = z.object({
  content: z.array(z.object({ type: z.string() })),
  usage: z.object({ input_tokens: tokenCount, output_tokens: tokenCount }),
});

function usageOf(model: Model, { usage }: Message): Usage {
  const tokens = {
    input_tokens: usage.input_tokens,
    cache_write_tokens: usage.cache_creation_input_tokens ?? 0,
    cache_read_tokens: usage.cache_read_input_tokens ?? 0,
    output_tokens: usage.output_tokens,
  };
  const searches = usage.server_tool_use?.web_search_requests ?? 0;
  return { ...tokens, cost_usd: costOf(model, tokens) + searches * USD_PER_SEARCH };
}

/** The value in a reply, or why it has none. A reply without one is still paid for. */
export function readReply<Value>(request: ModelRequest<Value>, model: Model, message: Message): Outcome<Value> {
  const fail = (kind: Failure["kind"], why: string, usage?: Usage): Outcome<Value> =>
    failed({ kind, message: `The reply of ${request.model} to the ${request.purpose} call ${why}.` }, usage);
  if (!messageShape.safeParse(message).success) {
    return fail("rejected", "is not a Messages API reply. Check ANTHROPIC_BASE_URL");
  }

  const usage = usageOf(model, message);
  switch (message.stop_reason) {
    case "max_tokens":
    case "model_context_window_exceeded":
    case "pause_turn":
      if (request.search && message.stop_reason === "pause_turn") break;
      return fail("cut", `was cut short (${message.stop_reason})`, usage);
    case "refusal":
      return fail("refused", "was a refusal", usage);
    case "schema_enforcement_failed":
      return fail("unreadable", "did not keep to its schema", usage);
  }

  if (request.search) return { ok: true, value: readSearchTurn(message) as Value, usage };
  const text = message.content.map((block) => (block.type === "text" ? block.text : "")).join("");
  if (text.trim() === "") return fail("unreadable", "was empty", usage);
  if (!request.schema) return { ok: true, value: text.toWellFormed() as Value, usage };
  try {
    return { ok: true, value: request.schema.parse(JSON.parse(text)), usage };
  } catch (error) {
    const issue = error instanceof z.ZodError ? error.issues[0] : undefined;
    const why = issue ? `has the wrong shape (${issue.path.join(".")}: ${issue.message})` : "is not valid JSON";
    return fail("unreadable", why, usage);
  }
}

/** A spend limit and an empty account look like a bad request or a rate limit, but waiting mends neither. */
const ACCOUNT_LIMIT = /You have reached your specified|credit balance is too low|enforced_spend_limit_reached/;

/** Sorts what the SDK threw by what can be done about it. */
export function readError(error: unknown): Failure {
  if (!(error instanceof APIError) || error.status === undefined) {
    const cause = error instanceof Error ? error.message : String(error);
    return { kind: "unavailable", message: `The model provider did not answer: ${cause}` };
  }
  const { status } = error;
  const message = `The model provider answered ${status}: ${(error.apiMessage ?? error.message).slice(0, 300)}`;
  if (status === 401) return { kind: "denied", message: `${message} (check ANTHROPIC_API_KEY)` };
  if ([402, 403, 404].includes(status) || ACCOUNT_LIMIT.test(JSON.stringify(error.error ?? ""))) {
    return { kind: "denied", message };
  }
  if (status < 500 && ![408, 409, 429].includes(status)) return { kind: "rejected", message };
  const seconds = Number.parseFloat(error.headers?.get("retry-after") ?? "");
  return { kind: "unavailable", message, ...(seconds >= 0 && { retryAfterMs: seconds * SECOND }) };
}
