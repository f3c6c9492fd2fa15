// Zod helpers for parsing checklists and cases, with error messages for the person who wrote the file.

import { z } from "zod";
import { Problem } from "../lib/errors.ts";
import { plainErrorMap } from "../lib/text/validation-messages.ts";

/** An invalid checklist or file of cases. The message says where the error is and how to fix it. */
export class ParseError extends Problem {
  constructor(message: string, code: "invalid_input" | "too_large" = "invalid_input") {
    super(code, message);
  }
}

const MAX_REPORTED_ISSUES = 5;

/** Parses with `schema`, or throws a `ParseError`. `formatPath` turns the path of an issue into readable text. */
export function parseOrThrow<T>(schema: z.ZodType<T>, value: unknown, formatPath: (path: PropertyKey[]) => string): T {
  const parsed = schema.safeParse(value, { error: plainErrorMap });
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.slice(0, MAX_REPORTED_ISSUES);
  throw new ParseError(issues.map((issue) => `${formatPath(issue.path)}: ${issue.message}`).join("; "));
}

/** Like `z.strictObject`, but its error lists the valid keys, which helps with a misspelt one. */
export function strictObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const validKeys = Object.keys(shape).join(", ");
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `unknown key "${issue.keys.slice(0, MAX_REPORTED_ISSUES).join('", "')}" (the keys are ${validKeys})`
        : `expected the keys ${validKeys}`,
  }) as z.ZodObject<Shape, z.core.$strict>;
}

/**
 * A non-empty string of at most `limit` characters. YAML and JSON parse `id: 1` or `contains: 404` as numbers, so
 * numbers are accepted too.
 */
export function boundedText(limit: number): z.ZodType<string, string | number> {
  return z
    .union([z.string(), z.number().transform(String)], "expected text")
    .refine((text) => text.trim() !== "", "must not be empty")
    .refine((text) => text.isWellFormed(), "is not valid Unicode")
    .refine((text) => text.length <= limit, `longer than ${limit} characters`);
}

/**
 * The schema of a request field that holds JSON data or a file's text. `read` parses either, or throws `ParseError`.
 */
export function parsedField<T>(read: (source: unknown) => T): z.ZodType<T, string | object> {
  return z.union([z.string(), z.array(z.unknown()), z.looseObject({})]).transform((source, context) => {
    try {
      return read(source);
    } catch (error) {
      if (!(error instanceof ParseError)) throw error;
      context.addIssue({ code: "custom", message: error.message, params: { tooLarge: error.code === "too_large" } });
      return z.NEVER;
    }
  });
}
