// Converts the routes' zod input schemas to JSON Schema, for the OpenAPI document and the MCP tools.

import { z } from "zod";
import { casesInputSchema } from "../evals/cases.ts";
import { checklistFields, checklistInputSchema, checklistWithSourceSchema } from "../evals/checklist.ts";
import { shortTextField, skillNameField } from "../platform/config/fields.ts";
import { pageQuery } from "../platform/db/page.ts";
import { filePathField } from "../skills/attached-file.ts";
import { pathParamsSchema, type Route } from "./route.ts";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/**
 * JSON Schema keywords for the fields that zod cannot convert, or that it converts to patterns with Unicode property
 * escapes, which many validators reject.
 */
const OVERRIDES = new Map<z.core.$ZodType, () => JsonSchema>([
  [shortTextField, () => ({ pattern: String.raw`^[^\x00-\x1f\x7f-\x9f]*$` })],
  [
    skillNameField,
    () => ({
      pattern: String.raw`^(?:[A-Za-z0-9]|[^\x00-\x7f])(?:[A-Za-z0-9._-]|[^\x00-\x7f]){0,63}$`,
      description: "A skill's name: letters and digits of any script, dots, hyphens and underscores.",
      examples: ["email"],
    }),
  ],
  [
    pageQuery.shape.cursor.unwrap(),
    () => ({
      type: "string",
      pattern: "^[0-9]{1,15}$",
      minimum: undefined,
      maximum: undefined,
      description: "The next_cursor of the previous page.",
    }),
  ],
  [checklistInputSchema, checklistJsonSchema],
  [checklistWithSourceSchema, checklistJsonSchema],
  [
    casesInputSchema,
    () => ({
      description:
        "A list of cases, the content of an evals.json, or the text of a cases file. " +
        "A case is an input text or {input, id?, variables?, expectations?, files?}.",
      examples: [[{ input: "Ask Mina for the March invoice." }]],
    }),
  ],
]);

function checklistJsonSchema(): JsonSchema {
  return {
    anyOf: [jsonSchemaOf(checklistFields), { type: "string", description: "The text of the checklist's YAML file." }],
    examples: [{ items: [{ id: "next_step", question: "Does it name a next step?" }] }],
  };
}

/** The JSON Schema of a request's input. It omits zod refinements, although the route still enforces them. */
export function jsonSchemaOf(schema: z.core.$ZodType): JsonSchema {
  const { $schema: _, ...jsonSchema } = z.toJSONSchema(schema, { io: "input", override: applyOverrides });
  return jsonSchema;
}

function applyOverrides({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodType; jsonSchema: JsonSchema }): void {
  Object.assign(jsonSchema, OVERRIDES.get(zodSchema)?.());
  if (jsonSchema.pattern?.includes("\\p{")) delete jsonSchema.pattern;
  // A zod pipe's input schema may accept almost anything, so take the type from its stricter output schema.
  const output = zodSchema instanceof z.ZodPipe ? zodSchema.out : undefined;
  if (output instanceof z.ZodArray) jsonSchema.items = jsonSchemaOf(output.element);
  if (output instanceof z.ZodBoolean) jsonSchema.type = "boolean";
}

/** Turns `/skills/:name` into `/skills/{name}`. */
export function pathTemplate(path: string): string {
  return path.replace(/:(\w+)(\{[^}]*\})?/g, "{$1}");
}

/** The schema of a route's path parameters, as one object. */
export function pathSchemaOf({ path }: Route): z.ZodObject {
  const fields: Record<string, z.ZodType> = { ...pathParamsSchema.required().shape, path: filePathField.min(1) };
  const names = pathTemplate(path).match(/(?<=\{)\w+/g) ?? [];
  return z.object(Object.fromEntries(names.map((name) => [name, fields[name] ?? z.string().min(1)])));
}
