import { jsonSchemaOutputFormat } from "@anthropic-ai/sdk/helpers/json-schema";
import type { JSONOutputFormat } from "@anthropic-ai/sdk/resources/messages";
import { z } from "zod";

/** The part of JSON Schema that replies use. */
export interface Shape {
  type?: string | string[];
  description?: string;
  properties?: Record<string, Shape>;
  required?: string[];
  items?: Shape;
  anyOf?: Shape[];
  enum?: unknown[];
}

/** The SDK's own helper for zod puts repeated parts behind a $ref, which not every endpoint follows. */
export function outputFormatOf(schema: z.ZodType): JSONOutputFormat {
  const inlined = z.toJSONSchema(schema, { reused: "inline" }) as { type: "object" };
  return { type: "json_schema", schema: jsonSchemaOutputFormat(inlined).schema };
}

function descriptionsIn({ description, items, anyOf = [], properties = {} }: Shape): string[] {
  const parts = [...(items ? [items] : []), ...anyOf, ...Object.values(properties)];
  return [...(description ? [description] : []), ...parts.flatMap(descriptionsIn)];
}

/** Whether a value holds what the schema says of a field, as a model that did not understand it writes there. */
export function copiesDescription(schema: z.ZodType, value: unknown): boolean {
  const json = JSON.stringify(value);
  return descriptionsIn(outputFormatOf(schema).schema).some((text) => json.includes(JSON.stringify(text)));
}

/**
 * Forgives two slips that change no value, as a model that no schema binds makes them: a single entry where a list
 * belongs, and a whole number where a text does.
 */
export function fitToShape(value: unknown, shape: Shape): unknown {
  const { type, items, properties } = shape.anyOf?.[0] ?? shape;
  if (value == null) return value;
  if (items) return [value === "" ? [] : value].flat().map((entry) => fitToShape(entry, items));
  if (properties && typeof value === "object" && !Array.isArray(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, field]) => [key, fitToShape(field, properties[key] ?? {})]),
    );
  }
  return Number.isSafeInteger(value) && [type].flat().includes("string") ? String(value) : value;
}

/** The template for a field, with each line that says more of it or of its parts added to `notes`. */
function templateOf(shape: Shape, name: string, known: unknown, notes: Set<string>): string {
  if (typeof known === "string") return JSON.stringify(known);
  if (shape.description) notes.add(`${name}: ${shape.description.replace(/\s+/g, " ")}`);
  // The other choice is null, which a model need not be offered.
  if (shape.anyOf?.[0]) return templateOf(shape.anyOf[0], name, known, notes);
  const { items, properties } = shape;
  const listed = Array.isArray(known) ? known : undefined;
  if (items)
    return `[${(listed ?? [null]).map((entry) => templateOf(items, `each entry of ${name}`, entry, notes)).join(", ")}]`;
  if (properties) {
    const fields = Object.entries(properties).map(
      ([key, field]) => `"${key}": ${templateOf(field, key, Object(known)[key], notes)}`,
    );
    return `{${fields.join(", ")}}`;
  }
  // Choices that stand in the template itself get copied whole, as in "PASS or FAIL".
  const choices = shape.enum ?? listed;
  if (choices) notes.add(`${name}: one of ${choices.map((choice) => JSON.stringify(choice)).join(", ")}`);
  return [shape.type].flat()[0] ?? "string";
}

/**
 * Asks for a shape in words, for an endpoint that may ignore `output_config`. Small models answer a JSON schema with
 * that schema. This template is no valid JSON, so a mere copy of it can never pass for an answer.
 */
export function askForShape(shape: Shape, outline?: object): string {
  const notes = new Set<string>();
  const template = templateOf(shape, "reply", outline, notes);
  return [...notes, "Reply with only a JSON object in this form, with your own values:", template].join("\n");
}

/** A field with one of these words. Models sometimes change the case of an enum's value. Any other word is `otherwise`, or a fault. */
export function oneOf<const Word extends string>(
  words: readonly [Word, ...Word[]],
  otherwise?: NoInfer<Word>,
): z.ZodType<Word> {
  const asListed = (given: unknown): unknown =>
    words.find((word) => word.toLowerCase() === String(given).toLowerCase()) ?? otherwise ?? given;
  return z.preprocess(asListed, z.enum(words)) as z.ZodType<Word>;
}

/** A field that is often empty, which a model that no schema binds then leaves out. */
export function orEmpty<Field extends z.ZodType>(field: Field, empty: "" | []): z.ZodType<z.output<Field>> {
  return z.preprocess((value) => value ?? empty, field) as z.ZodType<z.output<Field>>;
}
