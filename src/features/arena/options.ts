import { z } from "zod";
import { DEFAULT_JUDGES } from "../../evals/panel/panel.ts";
import { maxTokensField } from "../../platform/config/fields.ts";
import { DEFAULT_REPLY_TOKENS } from "../../platform/config/limits.ts";

const DEFAULT_BUDGET_USD = 3;

/** A field for which null means the default too. */
export function orDefault<Value>(field: z.ZodType<Value>, fallback: Value): z.ZodType<Value, Value | null | undefined> {
  return field.nullish().transform((value) => value ?? fallback) as z.ZodType<Value, Value | null | undefined>;
}

/** What initialisations, challenges and debates all take. */
export const jobOptions = {
  judges: orDefault(z.int().min(1).max(9), DEFAULT_JUDGES),
  budget_usd: orDefault(z.number().positive(), DEFAULT_BUDGET_USD),
  /** Room for each text that a model writes. */
  max_tokens: orDefault(maxTokensField, DEFAULT_REPLY_TOKENS),
};
