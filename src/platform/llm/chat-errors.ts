// Reads the errors of Chat Completions endpoints, whose error formats share little but the HTTP status.

import { z } from "zod";
import { type ChatBody, OPTIONAL_PARAMETERS, type OptionalParameter } from "./chat-request.ts";
import { type Endpoint, PROVIDERS } from "./endpoints.ts";
import { describeStatus, failureOfStatus } from "./provider.ts";
import type { ModelFailure } from "./request.ts";

/** An error that the endpoint itself reported, with an HTTP error status or in the body of a 200 response. */
export interface ChatError {
  status: number;
  text: string;
  /** Every machine-readable identifier in the error, such as its code, type and status name. */
  codes: string[];
  param?: string;
  retryAfterSeconds: number;
}

const undefinedIfInvalid = <Field extends z.ZodType>(field: Field): z.ZodCatch<z.ZodOptional<Field>> =>
  field.optional().catch(undefined);
const optionalString = undefinedIfInvalid(z.string());
const errorBodySchema = z
  .object({
    message: optionalString,
    code: undefinedIfInvalid(z.union([z.string(), z.number()])),
    type: optionalString,
    status: optionalString,
    param: optionalString,
    // Sent by Gemini.
    details: undefinedIfInvalid(z.array(z.object({ reason: optionalString, retryDelay: optionalString }))),
    // Sent by OpenRouter: why moderation refused the input, and the upstream provider's error.
    metadata: undefinedIfInvalid(z.object({ reasons: undefinedIfInvalid(z.array(z.string())), raw: optionalString })),
  })
  .partial()
  .catch({});

/** Gemini wraps an error in an array, Workers AI lists `errors`, and Ollama may send only a string. */
function unwrapError(body: unknown): unknown {
  if (typeof body === "string") return { message: body };
  const inner = Array.isArray(body) ? body[0] : (Object(body).error ?? Object(body).errors);
  return inner == null ? body : unwrapError(inner);
}

/** An error inside a stream arrives after status 200, so its status is derived from its code. */
const STATUS_BY_CODE: Record<string, number> = {
  invalid_api_key: 401,
  model_not_found: 404,
  rate_limit_exceeded: 429,
  invalid_request_error: 400,
};

export function readChatError(body: unknown, status?: number, headers?: Headers, fallbackMessage = ""): ChatError {
  const { message, code, type, param, details = [], metadata, ...rest } = errorBodySchema.parse(unwrapError(body));
  const rawCodes = [code, type, rest.status, ...details.map(({ reason }) => reason), metadata?.reasons && "moderation"];
  const codes = rawCodes.flatMap((name) => (name === undefined ? [] : String(name)));
  const derivedStatus = codes
    .map((name) => (/^[45]\d\d$/.test(name) ? Number(name) : STATUS_BY_CODE[name]))
    .find(Boolean);
  const delay = headers?.get("retry-after") ?? details.find(({ retryDelay }) => retryDelay)?.retryDelay;
  return {
    status: status ?? derivedStatus ?? 500,
    text: [message ?? fallbackMessage.replace(`${status} `, ""), metadata?.raw].filter(Boolean).join(": "),
    codes,
    param,
    retryAfterSeconds: Number.parseFloat(delay ?? ""),
  };
}

/** Most servers name an unsupported parameter only in the error's message, not in its `param` field. */
const PARAMETER_MESSAGE_PATTERNS: Record<OptionalParameter, RegExp> = {
  max_tokens: /use .?max_completion_tokens/i,
  reasoning_effort: /reasoning.?effort|does not support thinking|handle the requested parameters/i,
  response_format: /response.?format|json.?(?:schema|mode)|response_schema|handle the requested parameters/i,
  stream_options: /stream_options|include_usage/,
};

/** The optional parameter of `body` that caused the error, if any. */
export function findUnsupportedParameter(
  { status, text, param, codes }: ChatError,
  body: ChatBody,
): OptionalParameter | null {
  if (![400, 403, 404, 422].includes(status)) return null;
  const isNamedInParamField = (name: string): boolean =>
    param === name && (name !== "max_tokens" || codes.includes("unsupported_parameter"));
  return (
    OPTIONAL_PARAMETERS.find(
      (name) => name in body && (isNamedInParamField(name) || PARAMETER_MESSAGE_PATTERNS[name].test(text)),
    ) ?? null
  );
}

/**
 * Whether the model's reply did not match the schema, which Workers AI reports as an error after the reply has been
 * generated. The error has no code, so its text is matched.
 */
export const isSchemaViolation = ({ text }: ChatError): boolean => /JSON Mode couldn.t be met/i.test(text);

/** Account problems, which only a person can fix, although their HTTP status suggests a bad request or a rate limit. */
const ACCOUNT_ERROR_CODES = [
  "insufficient_quota",
  "billing_hard_limit_reached",
  "billing_not_active",
  "FAILED_PRECONDITION",
];
const CONTENT_FILTER_CODES = ["content_filter", "content_policy_violation", "invalid_prompt", "moderation"];
/** Gemini and OpenRouter report a bad key or model name with status 400, and not always with a code. */
const BAD_KEY_MESSAGE = /API key (?:not valid|expired)|valid API key/i;
const BAD_MODEL_MESSAGE = /not a valid model|no such model/i;

/**
 * Chooses the failure's kind: `unreadable` for a malformed reply, `refused` for a content filter, and `denied` for a
 * key, account or model name that a person must fix.
 */
export function classifyChatError(error: ChatError, { provider }: Endpoint): ModelFailure {
  const { status, text, codes, retryAfterSeconds } = error;
  const { keySetting, urlSetting } = PROVIDERS[provider];
  const message = describeStatus(status, text);
  const hasCode = (...names: string[]): boolean => names.some((name) => codes.includes(name));
  if (isSchemaViolation(error)) return { kind: "unreadable", message };
  if (hasCode(...CONTENT_FILTER_CODES)) return { kind: "refused", message };
  if (hasCode(...ACCOUNT_ERROR_CODES)) return { kind: "denied", message };
  if (status === 401 || hasCode("API_KEY_INVALID") || BAD_KEY_MESSAGE.test(text)) {
    return { kind: "denied", message: `${message} (check ${keySetting})` };
  }
  if (status === 404 || hasCode("model_not_found") || BAD_MODEL_MESSAGE.test(text)) {
    const hint = `check the model's name, and any ${urlSetting}, which usually ends in /v1`;
    return { kind: "denied", message: `${message} (${hint})` };
  }
  return failureOfStatus(status, message, retryAfterSeconds);
}
