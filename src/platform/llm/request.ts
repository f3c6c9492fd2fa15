import type { ContentBlockParam } from "@anthropic-ai/sdk/resources/messages";
import type { z } from "zod";
import { Problem, type ProblemStatus } from "../../lib/errors.ts";

export interface TextBlock {
  text: string;
  /** Caches the prompt up to and including this block. */
  cache?: boolean;
}

export function textOf(content: string | TextBlock[] = ""): string {
  return typeof content === "string" ? content : content.map(({ text }) => text).join("\n");
}

export interface ModelRequest<Value = string> {
  /** What the call is for, as shown in the spend record. */
  purpose: string;
  model: string;
  system?: string | TextBlock[];
  user: string | TextBlock[];
  /** Room for the reply. The gateway adds room for thinking where the model thinks. */
  maxTokens: number;
  /** `maxTokens` is a limit that must hold, so a truncated reply is not retried with more room. */
  isHardLimit?: boolean;
  /** Asks for JSON of this shape. Without it the value is the reply's text. */
  schema?: z.ZodType<Value>;
  /** Throws a `ModelError` for a value that fits the schema and is still of no use. It is retried like any unreadable reply. */
  validate?(value: Value): unknown;
  /**
   * What is known of the reply beforehand, for a model that is told the shape: `{items: [{id: "a"}, {id: "b"}]}`.
   * A list in place of a text gives its choices: `{winner: ["P", "Q"]}`.
   */
  outline?: object;
  /**
   * The field that holds a verdict, and how many are due. A judge that copies from a judged text without escaping it
   * may copy a planted verdict, so a reply with more is refused.
   */
  verdicts?: { field: string; count: number };
  /** Set by `searchWeb`, and never with a schema. `soFar` is a paused turn. The value is a `SearchTurn`. */
  search?: { maxUses: number; soFar: ContentBlockParam[] };
}

export interface Usage {
  input_tokens: number;
  cache_write_tokens: number;
  cache_read_tokens: number;
  output_tokens: number;
  cost_usd: number;
}

export const NO_USAGE: Usage = {
  input_tokens: 0,
  cache_write_tokens: 0,
  cache_read_tokens: 0,
  output_tokens: 0,
  cost_usd: 0,
};

export type FailureKind =
  /** The reply ran out of room. */
  | "cut"
  | "refused"
  /** The reply is empty, or is not the JSON asked for. */
  | "unreadable"
  /** The provider will never take this request. */
  | "rejected"
  /** Overload, a rate limit or the network: worth another try. */
  | "unavailable"
  /** The key, the account or the model's name: no call works until a person fixes it. */
  | "denied"
  /** The monthly cap. */
  | "capped"
  /** The job's own budget. */
  | "over_budget";

export interface Failure {
  kind: FailureKind;
  message: string;
  retryAfterMs?: number;
  /** The reply was truncated by `max_tokens`, so a larger one may help. */
  needsRoom?: boolean;
}

export type Failed = { ok: false; failure: Failure; usage: Usage };
export type Outcome<Value> = { ok: true; value: Value; usage: Usage } | Failed;

export function failed(failure: Failure, usage: Usage = NO_USAGE): Failed {
  return { ok: false, failure, usage };
}

const STATUSES: Partial<Record<FailureKind, ProblemStatus>> = { capped: 429, denied: 503, unavailable: 503 };

export class ModelError extends Problem {
  readonly kind: FailureKind;

  constructor({ kind, message }: Failure, status: ProblemStatus = STATUSES[kind] ?? 502) {
    super(status, message);
    this.kind = kind;
  }
}

export function unwrap<Value>(outcome: Outcome<Value>): Value {
  if (!outcome.ok) throw new ModelError(outcome.failure);
  return outcome.value;
}
