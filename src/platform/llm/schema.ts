// Schemas for structured replies, and the workarounds for models whose endpoint does not enforce them.

import { z } from "zod";

/** The subset of JSON Schema that replies use. */
export interface ReplyJsonSchema {
  type?: string | string[];
  description?: string;
  properties?: Record<string, ReplyJsonSchema>;
  required?: string[];
  items?: ReplyJsonSchema;
  anyOf?: ReplyJsonSchema[];
  enum?: unknown[];
}

/** Repeated subschemas are inlined, because not every endpoint follows a $ref. */
export function toJsonSchema(schema: z.ZodType): ReplyJsonSchema {
  return z.toJSONSchema(schema, { reused: "inline" }) as ReplyJsonSchema;
}

function descriptionsIn({ description, items, anyOf = [], properties = {} }: ReplyJsonSchema): string[] {
  const subschemas = [...(items ? [items] : []), ...anyOf, ...Object.values(properties)];
  return [...(description ? [description] : []), ...subschemas.flatMap(descriptionsIn)];
}

/** Whether a value contains one of the schema's field descriptions, which small models may copy as their answer. */
export function repeatsFieldDescription(schema: ReplyJsonSchema, value: unknown): boolean {
  const json = JSON.stringify(value);
  return descriptionsIn(schema).some((text) => json.includes(JSON.stringify(text)));
}

/**
 * Fixes the type errors that change no value: a single entry in place of an array, an integer in place of a string, and
 * null in place of an omitted field. (A strict schema requires every field, so a model sends null to omit one.)
 */
export function coerceToSchema(value: unknown, schema: ReplyJsonSchema): unknown {
  const { type, items, properties, required = [] } = schema.anyOf?.[0] ?? schema;
  if (value == null) return value;
  if (items) return [value === "" ? [] : value].flat().map((entry) => coerceToSchema(entry, items));
  if (properties && typeof value === "object" && !Array.isArray(value)) {
    return Object.fromEntries(
      Object.entries(value)
        .filter(([key, field]) => field !== null || required.includes(key))
        .map(([key, field]) => [key, coerceToSchema(field, properties[key] ?? {})]),
    );
  }
  return Number.isSafeInteger(value) && [type].flat().includes("string") ? String(value) : value;
}

/**
 * A field's part of the reply template, such as `{"score": number}`. `knownValues` holds the field's values that are
 * known in advance. For a scalar field, an array in `knownValues` lists the allowed values. The descriptions and
 * allowed values of the field and its subfields are added to `notes`.
 */
function templateOf(schema: ReplyJsonSchema, name: string, knownValues: unknown, notes: Set<string>): string {
  if (typeof knownValues === "string") return JSON.stringify(knownValues);
  if (schema.description) notes.add(`${name}: ${schema.description.replace(/\s+/g, " ")}`);
  // Use the first alternative. The other is null, which the template need not show.
  if (schema.anyOf?.[0]) return templateOf(schema.anyOf[0], name, knownValues, notes);
  const { items, properties } = schema;
  const knownEntries = Array.isArray(knownValues) ? knownValues : undefined;
  if (items)
    return `[${(knownEntries ?? [null]).map((entry) => templateOf(items, `each entry of ${name}`, entry, notes)).join(", ")}]`;
  if (properties) {
    const fields = Object.entries(properties).map(
      ([key, field]) => `"${key}": ${templateOf(field, key, Object(knownValues)[key], notes)}`,
    );
    return `{${fields.join(", ")}}`;
  }
  // The choices go in a note above the template. If they are in the template itself, models copy them all and
  // answer "PASS or FAIL".
  const choices = schema.enum ?? knownEntries;
  if (choices) notes.add(`${name}: one of ${choices.map((choice) => JSON.stringify(choice)).join(", ")}`);
  return [schema.type].flat()[0] ?? "string";
}

/**
 * Describes the reply's format in the prompt, for a model without structured output. It uses a template because small
 * models echo a JSON Schema back. The template is not valid JSON, so a copy of it is never accepted as an answer.
 */
export function describeSchema(schema: ReplyJsonSchema, knownValues?: object): string {
  const notes = new Set<string>();
  const template = templateOf(schema, "reply", knownValues, notes);
  return [...notes, "Reply with only a JSON object in this form, with your own values:", template].join("\n");
}

/**
 * A case-insensitive enum, since models sometimes change the capitalisation. Any other value becomes `fallback`, or is
 * invalid if there is no fallback.
 */
export function oneOf<const Word extends string>(
  words: readonly [Word, ...Word[]],
  fallback?: NoInfer<Word>,
): z.ZodType<Word> {
  const normalize = (input: unknown): unknown =>
    words.find((word) => word.toLowerCase() === String(input).toLowerCase()) ?? fallback ?? input;
  return z.preprocess(normalize, z.enum(words)) as z.ZodType<Word>;
}

/** A field that becomes `empty` if it is missing or null, since a model without structured output may omit it. */
export function orEmpty<Field extends z.ZodType>(field: Field, empty: "" | []): z.ZodType<z.output<Field>> {
  return z.preprocess((value) => value ?? empty, field) as z.ZodType<z.output<Field>>;
}
