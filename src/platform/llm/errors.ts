import { APIError } from "@anthropic-ai/sdk";
import { SECOND } from "../../lib/time.ts";
import type { Failure } from "./request.ts";

/** A spend limit and an empty account look like a bad request or a rate limit, but waiting fixes neither. */
const ACCOUNT_LIMIT_CODES = ["enforced_spend_limit_reached", "contract_spend_limit_reached"];
/** These two have no code. */
const ACCOUNT_LIMIT_MESSAGES = /You have reached your specified|credit balance is too low/;

/** An error inside a stream comes after the 200, so its type stands for its status. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  rate_limit_error: 429,
  overloaded_error: 529,
};

/** Sorts what the SDK threw by what can be done about it. */
export function readError(error: unknown): Failure {
  if (!(error instanceof APIError) || error.headers === undefined) {
    // A SyntaxError quotes the reply, which may hold people's texts.
    const cause =
      error instanceof SyntaxError ? "its reply broke off." : error instanceof Error ? error.message : String(error);
    return { kind: "unavailable", message: `The model provider did not answer: ${cause}` };
  }
  const status = error.status ?? STATUS_OF_TYPE[error.type ?? ""] ?? 500;
  const message = `The model provider answered ${status}: ${(error.apiMessage ?? error.message).slice(0, 300)}`;
  if (status === 401) return { kind: "denied", message: `${message} (check ANTHROPIC_API_KEY)` };
  if (status === 404) {
    return { kind: "denied", message: `${message} (check the model's name, and that ANTHROPIC_BASE_URL has no /v1)` };
  }
  const isAccountLimit =
    ACCOUNT_LIMIT_CODES.includes(error.errorCode ?? "") || ACCOUNT_LIMIT_MESSAGES.test(error.message);
  if ([402, 403].includes(status) || isAccountLimit) return { kind: "denied", message };
  if (status < 500 && ![408, 409, 429].includes(status)) return { kind: "rejected", message };
  const seconds = Number.parseFloat(error.headers.get("retry-after") ?? "");
  return { kind: "unavailable", message, ...(seconds >= 0 && { retryAfterMs: seconds * SECOND }) };
}

/** Long enough that an error's own words seldom match by chance. */
const ECHO_LENGTH = 16;

/** Some servers quote the request in an error, which is stored and sent to Telegram. It is cut where a quote begins. */
export function withoutEcho(failure: Failure, sent: string): Failure {
  const { message } = failure;
  for (let at = 0; at + ECHO_LENGTH <= message.length; at++) {
    const isEcho = sent.includes(message.slice(at, at + ECHO_LENGTH));
    if (isEcho) return { ...failure, message: `${message.slice(0, at).toWellFormed()}…` };
  }
  return failure;
}
