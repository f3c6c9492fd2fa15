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

function templateOf(shape: Shape): string {
  if (shape.enum) return JSON.stringify(shape.enum.join(" or "));
  if (shape.items) return `[${templateOf(shape.items)}]`;
  if (shape.properties) {
    const fields = Object.entries(shape.properties).map(([name, field]) => `"${name}": ${templateOf(field)}`);
    return `{${fields.join(", ")}}`;
  }
  // The other choice is null, which a model need not be offered.
  return shape.anyOf?.[0] ? templateOf(shape.anyOf[0]) : String([shape.type].flat()[0]);
}

function notesOf(shape: Shape, name = ""): string[] {
  const inner = [shape.items, ...(shape.anyOf ?? [])].flatMap((part) => (part ? notesOf(part, name) : []));
  return [
    ...(shape.description ? [`${name}: ${shape.description.replace(/\s+/g, " ")}`] : []),
    ...inner,
    ...Object.entries(shape.properties ?? {}).flatMap(([key, field]) => notesOf(field, key)),
  ];
}

/**
 * Asks for a shape in words, for an endpoint that may ignore `output_config`. Small models answer a JSON schema with
 * that schema, and a filled-in example with that example. This template is no valid reply, so a copy of it fails.
 */
export function askForShape(shape: Shape): string {
  const request = "Reply with only a JSON object in this form, with your own values:";
  return [...notesOf(shape), request, templateOf(shape)].join("\n");
}
