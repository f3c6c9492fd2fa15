import { z } from "zod";
import { casesSchema } from "../evals/cases.ts";
import { checklistFields, checklistSchema } from "../evals/checklist.ts";
import { labelField, skillNameField } from "../platform/config/fields.ts";
import { pageQuery } from "../platform/db/page.ts";
import { filePathField } from "../skills/files.ts";
import { pathParams, pathTemplate, type Route } from "./route.ts";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** What zod cannot tell of a field, or tells with Unicode classes, which many validators cannot compile. */
const DESCRIBED = new Map<z.core.$ZodType, () => JsonSchema>([
  [labelField, () => ({ pattern: String.raw`^[^\x00-\x1f\x7f-\x9f]*$` })],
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
      description: "The next_cursor of the page before.",
    }),
  ],
  [
    checklistSchema,
    () => ({
      anyOf: [jsonSchemaOf(checklistFields), { type: "string", description: "The text of its YAML file." }],
      examples: [{ items: [{ id: "next_step", question: "Does it name a next step?" }] }],
    }),
  ],
  [
    casesSchema,
    () => ({
      description:
        "A list of {input, id?, variables?, expectations?, files?} or of texts, an evals.json, or the text of a file of cases.",
      examples: [[{ input: "Ask Mina for the March invoice." }]],
    }),
  ],
]);

/** What a caller may send for a zod schema. A rule that is written as code is not in it, and still holds. */
export function jsonSchemaOf(schema: z.core.$ZodType): JsonSchema {
  const { $schema: _, ...described } = z.toJSONSchema(schema, { io: "input", override: complete });
  return described;
}

function complete({ zodSchema, jsonSchema }: { zodSchema: z.core.$ZodType; jsonSchema: JsonSchema }): void {
  Object.assign(jsonSchema, DESCRIBED.get(zodSchema)?.());
  if (jsonSchema.pattern?.includes("\\p{")) delete jsonSchema.pattern;
  // Some schemas let much in and look closer in a second step, which is the one to describe.
  const second = zodSchema instanceof z.ZodPipe ? zodSchema.out : undefined;
  if (second instanceof z.ZodArray) jsonSchema.items = jsonSchemaOf(second.element);
  if (second instanceof z.ZodBoolean) jsonSchema.type = "boolean";
}

/** A route's path parameters, as one object. */
export function pathSchemaOf({ path }: Route): z.ZodObject {
  const fields: Record<string, z.ZodType> = { ...pathParams.required().shape, path: filePathField.min(1) };
  const names = pathTemplate(path).match(/(?<=\{)\w+/g) ?? [];
  return z.object(Object.fromEntries(names.map((name) => [name, fields[name] ?? z.string().min(1)])));
}
