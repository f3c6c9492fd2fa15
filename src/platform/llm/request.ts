// The request and result types that features use, whichever provider serves the model.

import type { z } from "zod";
import { Problem, type ProblemCode } from "../../lib/errors.ts";

export interface TextBlock {
  text: string;
  /** Caches the prompt up to and including this block. */
  cache?: boolean;
}

export function contentText(content: string | TextBlock[] = ""): string {
  return typeof content === "string" ? content : content.map(({ text }) => text).join("\n");
}

/** One message of a conversation. */
export interface Turn {
  role: "user" | "assistant";
  content: string;
}

export interface ModelRequest<Value = string> {
  /** What the call is for, as shown in the spend record. */
  purpose: string;
  model: string;
  system?: string | TextBlock[];
  /** The turns that come before `user`, oldest first. No turn may have empty content. */
  history?: Turn[];
  user: string | TextBlock[];
  /** Receives the reply's text piece by piece, if the provider streams it. The result always has the whole text. */
  onText?(delta: string): void;
  /** The output limit for the reply. The gateway adds tokens for thinking if the model needs them. */
  maxTokens: number;
  /** Do not retry a truncated reply with a higher limit. */
  isHardLimit?: boolean;
  /**
   * A job's `tryAsk` normally throws a failure that suggests that no call can succeed, such as a provider outage. With
   * this flag it returns every failure, and the call does not count towards detecting an outage.
   */
  isBestEffort?: boolean;
  /** Returns a truncated reply's text, marked `isTruncated`, instead of failing. Do not combine it with a schema. */
  acceptsTruncation?: boolean;
  /** Asks for JSON of this shape. Without a schema, the result's value is the reply's text. */
  schema?: z.ZodType<Value>;
  /**
   * Throws a `ModelError` for a value that matches the schema but is unusable. The call is then retried, as for an
   * unreadable reply.
   */
  validate?(value: Value): unknown;
  /**
   * The parts of the reply that are known in advance, such as `{items: [{id: "a"}, {id: "b"}]}`. For a model without
   * structured output, they are filled into the reply template that the prompt shows. An array in place of a string
   * lists the allowed values: `{winner: ["P", "Q"]}`.
   */
  knownValues?: object;
  /**
   * The field that holds a judge's verdict, and how many verdicts are expected. A reply with more is rejected, because
   * the judged text may contain a fake verdict (prompt injection), which the judge may quote without escaping it.
   */
  verdicts?: { field: string; count: number };
  /**
   * Enables web search. Only `searchWeb` sets it, and it cannot be combined with `schema`. `resumeFrom` holds the
   * earlier replies that the provider paused (stop reason `pause_turn`). The result's `value` is a `SearchTurn`.
   */
  search?: { maxUses: number; resumeFrom: unknown[] };
}

export interface TokenCounts {
  input_tokens: number;
  cache_write_tokens: number;
  cache_read_tokens: number;
  output_tokens: number;
}

export interface Usage extends TokenCounts {
  cost_usd: number;
}

export const NO_USAGE: Usage = {
  input_tokens: 0,
  cache_write_tokens: 0,
  cache_read_tokens: 0,
  output_tokens: 0,
  cost_usd: 0,
};

/** Why a model call failed. Stored in journals and in `model_calls.outcome`. */
export type FailureKind =
  /** The reply was truncated or timed out, or a web search reached its limit of turns. */
  | "cut"
  /** The model declined to answer, or a content filter blocked the call. */
  | "refused"
  /** The reply is empty, or is not the JSON asked for. */
  | "unreadable"
  /** The provider will never accept this request. */
  | "rejected"
  /** An overload, a rate limit or a network error, which is worth retrying. */
  | "unavailable"
  /** A bad key, account or model name. No call will work until a person fixes it. */
  | "denied"
  /** The monthly spend cap is reached. */
  | "capped"
  /** The job's own budget is used up. */
  | "over_budget";

export interface ModelFailure {
  kind: FailureKind;
  message: string;
  retryAfterMs?: number;
  /** The reply hit the output limit, so a higher one may help. */
  needsMoreTokens?: boolean;
}

export type FailedModelResult = { ok: false; failure: ModelFailure; usage: Usage };
export type ModelResult<Value> = { ok: true; value: Value; usage: Usage; isTruncated?: true } | FailedModelResult;

export function failed(failure: ModelFailure, usage: Usage = NO_USAGE): FailedModelResult {
  return { ok: false, failure, usage };
}

const CODE_BY_KIND: Record<FailureKind, ProblemCode> = {
  cut: "model_failed",
  refused: "model_failed",
  unreadable: "model_failed",
  rejected: "model_failed",
  unavailable: "model_unavailable",
  denied: "model_denied",
  capped: "spend_cap_reached",
  over_budget: "budget_exceeded",
};

export class ModelError extends Problem {
  readonly kind: FailureKind;

  constructor({ kind, message }: ModelFailure, code: ProblemCode = CODE_BY_KIND[kind]) {
    super(code, message);
    this.kind = kind;
  }
}

export function unwrap<Value>(result: ModelResult<Value>): Value {
  if (!result.ok) throw new ModelError(result.failure);
  return result.value;
}
