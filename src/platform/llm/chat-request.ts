// Builds a Chat Completions request in the variant of that API that its endpoint accepts.

import type { ChatCompletionCreateParamsStreaming } from "openai/resources/chat/completions";
import { type Endpoint, PROVIDERS } from "./endpoints.ts";
import type { ProviderRequest } from "./provider.ts";
import type { TextBlock } from "./request.ts";
import type { ReplyJsonSchema } from "./schema.ts";

/** The parameters that can be omitted, or sent under another name, if an endpoint does not support them. */
export const OPTIONAL_PARAMETERS = ["max_tokens", "reasoning_effort", "response_format", "stream_options"] as const;
export type OptionalParameter = (typeof OPTIONAL_PARAMETERS)[number];

export type ChatBody = ChatCompletionCreateParamsStreaming & { provider?: object };

/**
 * The schema keywords that not every endpoint accepts. They are moved to the field's description, and enforced
 * when the reply is parsed.
 */
const CONSTRAINT_KEYWORDS = [
  "minimum",
  "maximum",
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "pattern",
] as const;
type SourceJsonSchema = ReplyJsonSchema & { oneOf?: ReplyJsonSchema[]; const?: unknown } & {
  [Keyword in (typeof CONSTRAINT_KEYWORDS)[number]]?: unknown;
};

const allowsNull = ({ type, anyOf = [] }: ReplyJsonSchema): boolean =>
  [type].flat().includes("null") || anyOf.some(allowsNull);

/**
 * Converts a schema for OpenAI's strict mode, which requires every field, so an optional field becomes nullable. The
 * SDK's own converter is not used because it rejects optional fields.
 */
export function toStrictSchema(schema: SourceJsonSchema): ReplyJsonSchema {
  const { type, items, properties, required = [] } = schema;
  const anyOf = schema.anyOf ?? schema.oneOf;
  const enumValues = "const" in schema ? [schema.const] : schema.enum;
  // zod adds the safe-integer bounds to every integer, so those are left out.
  const constraints = CONSTRAINT_KEYWORDS.filter(
    (name) => name in schema && Math.abs(Number(schema[name])) !== Number.MAX_SAFE_INTEGER,
  );
  const description = [schema.description, ...constraints.map((name) => `(${name}: ${schema[name]})`)].join(" ").trim();
  const fields = Object.entries(properties ?? {}).map(([name, field]): [string, ReplyJsonSchema] => {
    const strictField = toStrictSchema(field);
    return [
      name,
      required.includes(name) || allowsNull(strictField) ? strictField : { anyOf: [strictField, { type: "null" }] },
    ];
  });
  return {
    ...(type && { type }),
    ...(description && { description }),
    ...(enumValues && { enum: enumValues }),
    ...(anyOf && { anyOf: anyOf.map(toStrictSchema) }),
    ...(items && { items: toStrictSchema(items) }),
    ...(type === "object" && {
      properties: Object.fromEntries(fields),
      required: fields.map(([name]) => name),
      additionalProperties: false,
    }),
  };
}

/** Chat Completions endpoints cache a prompt's prefix automatically, so the blocks need no cache markers. */
function joinBlocks(content: string | TextBlock[]): string {
  return typeof content === "string" ? content : content.map(({ text }) => text).join("\n\n");
}

export function encodeChat(
  { vendor, url, model }: Endpoint,
  request: ProviderRequest,
  unsupportedParameters: ReadonlySet<OptionalParameter> = new Set(),
): ChatBody {
  const { history = [], maxTokens, schema, effort, maxPrice } = request;
  const system = joinBlocks(request.system);
  // OpenAI's reasoning models reject `max_tokens`, and Ollama ignores `max_completion_tokens`, which would leave the
  // output unlimited.
  const hasOpenAiHostOrModelName =
    PROVIDERS.openai.hosts?.test(new URL(url).hostname) || PROVIDERS.openai.models?.test(model);
  const usesMaxCompletionTokens =
    (vendor === "openai" && hasOpenAiHostOrModelName) || unsupportedParameters.has("max_tokens");
  // Workers AI has JSON mode only for some models, and not in a stream. The prompt describes the format anyway.
  const sendsSchema = schema && vendor !== "workers-ai" && !unsupportedParameters.has("response_format");
  return {
    model,
    messages: [
      ...(system.trim() ? [{ role: "system" as const, content: system }] : []),
      ...history,
      { role: "user", content: joinBlocks(request.user) },
    ],
    ...(usesMaxCompletionTokens ? { max_completion_tokens: maxTokens } : { max_tokens: maxTokens }),
    stream: true,
    ...(!unsupportedParameters.has("stream_options") && { stream_options: { include_usage: true } }),
    ...(sendsSchema && {
      response_format: { type: "json_schema", json_schema: { name: "reply", strict: true, schema: { ...schema } } },
    }),
    ...(effort && !unsupportedParameters.has("reasoning_effort") && { reasoning_effort: effort }),
    // Otherwise OpenRouter may choose an upstream provider that ignores the output limit or the schema.
    ...(vendor === "openrouter" && {
      provider: {
        require_parameters: true,
        ...(maxPrice && { max_price: { prompt: maxPrice.input, completion: maxPrice.output } }),
      },
    }),
  };
}
