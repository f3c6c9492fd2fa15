// Validation errors in plain words, for input that people write by hand: forms, checklists and cases.

import type { z } from "zod";
import { pluralize } from "./strings.ts";

const TYPE_NAMES: Record<string, string | undefined> = {
  int: "a whole number",
  number: "a number",
  string: "text",
  boolean: "true or false",
  array: "a list",
  object: "a set of keys and values",
  record: "a set of keys and values",
};

function describeBound(valueType: string, comparison: string, bound: number | bigint): string {
  if (valueType === "string") return `must have ${comparison} ${pluralize(Number(bound), "character")}`;
  if (valueType === "array") return `must have ${comparison} ${pluralize(Number(bound), "item")}`;
  return `must be ${comparison} ${bound.toLocaleString("en")}`;
}

/** Replaces zod's default messages. A message that a schema defines takes precedence. */
export const plainErrorMap: z.core.$ZodErrorMap = (issue) => {
  if (issue.input === undefined || issue.input === "") return "must be filled in";
  switch (issue.code) {
    case "too_small":
      return describeBound(issue.origin, issue.inclusive ? "at least" : "more than", issue.minimum);
    case "too_big":
      return describeBound(issue.origin, issue.inclusive ? "at most" : "less than", issue.maximum);
    case "invalid_type":
      return `must be ${TYPE_NAMES[issue.expected] ?? `of type ${issue.expected}`}`;
    case "invalid_value":
      return `must be one of ${issue.values.join(", ")}`;
    case "invalid_format":
      return issue.format === "email" ? "must be an email address" : "is not in the expected format";
    default:
      return "is not valid";
  }
};
