// Converts the assertions in tests written for promptfoo, another eval tool, to Whetstone's checks.

import { parse as parseCsv } from "csv-parse/browser/esm/sync";
import { z } from "zod";
import { itemInputSchema } from "../../evals/checklist.ts";
import { escapeRegExp } from "../../lib/text/strings.ts";

export interface Assertion {
  type?: string;
  value?: unknown;
  weight?: number;
  threshold?: number;
  transform?: unknown;
  /** The assertions that an `assert-set` groups together. */
  assert?: Assertion[];
}

export const assertionSchema: z.ZodType<Assertion> = z.lazy(() =>
  z.object({
    type: z.string().optional(),
    value: z.unknown().optional(),
    weight: z.coerce.number().optional(),
    threshold: z.coerce.number().optional(),
    transform: z.unknown().optional(),
    assert: z.array(assertionSchema).optional(),
  }),
);

export interface AssertionContext {
  /** Records an assertion that cannot be converted, so that the user can be warned. */
  skip(description: string): void;
  /** Whether the test passes its output through code before the assertions run. */
  isTransformed: boolean;
  /**
   * Fills the placeholders in an assertion's value. A value that starts with file:// is first read from that file.
   * Returns null if the value is code, or uses unsupported template syntax.
   */
  resolve(value: string): string | null;
}

type CheckFields = Record<string, unknown>;
/** Converts an assertion's values to a check. Returns null if there is no equivalent check. */
type Converter = (values: string[], isNegated: boolean) => CheckFields | null;

const regexCheck = (source: string, isNegated: boolean): CheckFields => ({
  [isNegated ? "not_regex" : "regex"]: source,
});

const containsAll =
  (case_sensitive: boolean): Converter =>
  (values, isNegated) => {
    if (isNegated && values.length > 1) return null;
    return { [isNegated ? "lacks" : "contains"]: values, case_sensitive };
  };

const containsAny =
  (case_sensitive: boolean): Converter =>
  (values, isNegated) =>
    isNegated
      ? { lacks: values, case_sensitive }
      : { regex: `${case_sensitive ? "" : "(?i)"}(?:${values.map(escapeRegExp).join("|")})` };

const modelJudgedCheck =
  (toQuestion: (value: string) => string): Converter =>
  ([value], isNegated) =>
    value
      ? { question: isNegated ? `The following is NOT true of the output. ${toQuestion(value)}` : toQuestion(value) }
      : null;

const rubric = modelJudgedCheck((value) => value);
const factuality = modelJudgedCheck((value) => `The output is factually consistent with this: ${value}`);

const CONVERTERS = new Map<string, Converter>(
  Object.entries<Converter>({
    equals: ([value = ""], isNegated) =>
      isNegated ? regexCheck(`^${escapeRegExp(value.trim())}$`, true) : { equals: value },
    contains: containsAll(true),
    icontains: containsAll(false),
    "contains-all": containsAll(true),
    "icontains-all": containsAll(false),
    "contains-any": containsAny(true),
    "icontains-any": containsAny(false),
    // A leading slash is escaped, because Whetstone rejects a pattern that looks like a regex literal: /source/flags.
    regex: ([value = ""], isNegated) => regexCheck(value.replace(/^\//, "\\/"), isNegated),
    "starts-with": ([value = ""], isNegated) => regexCheck(`^${escapeRegExp(value)}`, isNegated),
    "is-json": (values, isNegated) => (isNegated || values.length > 0 ? null : { json: true }),
    "llm-rubric": rubric,
    "model-graded-closedqa": rubric,
    "g-eval": (values, isNegated) => rubric([values.join(" ")], isNegated),
    factuality,
    "model-graded-factuality": factuality,
  }),
);

const wordCountSchema = z.union([
  z.coerce.number<string | number>().transform((count) => ({ min: count, max: count })),
  z.object({ min: z.number().optional(), max: z.number().optional() }),
]);

function toCheckFields({ type = "", value }: Assertion, context: AssertionContext): CheckFields | null {
  if (type === "word-count") return { words: wordCountSchema.safeParse(value).data ?? {} };
  const baseType = type.replace(/^not-/, "");
  const convert = CONVERTERS.get(baseType);
  const isList = /-(?:any|all)$/.test(baseType);
  if (!convert || (Array.isArray(value) && !isList && baseType !== "g-eval")) return null;
  const rawValues = isList && typeof value === "string" ? splitList(value) : [value ?? []].flat();
  const values = rawValues.map((raw) => (typeof raw === "object" ? null : context.resolve(String(raw))));
  return values.includes(null) ? null : convert(values as string[], baseType !== type);
}

/** Splits a comma-separated list. The unusual record delimiter keeps a newline from ending the list. */
function splitList(text: string): string[] {
  const [row = []] = parseCsv(text, { trim: true, relax_quotes: true, record_delimiter: "\u001e" });
  return row.filter(Boolean);
}

/** Converts an assertion to checks. An assertion that has no equivalent is reported through `context.skip`. */
export function assertionToChecks(assertion: Assertion, context: AssertionContext): CheckFields[] {
  // An assertion without a type is a `$ref` that could not be resolved.
  const { type = "$ref", weight = 1, threshold, transform, assert = [] } = assertion;
  const skip = (description: string): [] => {
    context.skip(description);
    return [];
  };
  if (transform || context.isTransformed) return skip(`${type} after a transform`);
  if (type === "assert-set") {
    // With a threshold, only some of the set's assertions have to pass.
    if ((threshold ?? 1) < 1) return skip("assert-set with a threshold");
    const memberChecks = assert.flatMap((member) => assertionToChecks(member, context));
    const totalWeight = memberChecks.reduce((sum, check) => sum + Number(check.weight), 0) || 1;
    return memberChecks.map((check) => ({ ...check, weight: (weight * Number(check.weight)) / totalWeight }));
  }
  const fields = toCheckFields(assertion, context);
  if (fields && itemInputSchema.safeParse({ ...fields, weight, id: "check" }).success) return [{ ...fields, weight }];
  const isKnown = type === "word-count" || CONVERTERS.has(type.replace(/^not-/, ""));
  return skip(isKnown ? `${type} with an unsupported value` : type);
}

/**
 * In promptfoo's CSV format, a cell in the `__expected` column holds either an assertion, which starts with its type,
 * or the expected output. This matches the assertion types that are not in CONVERTERS.
 */
const OTHER_ASSERTION_TYPE =
  /^(?:javascript|python|ruby|webhook|similar|levenshtein|latency|cost|perplexity(?:-score)?|rouge-n|bleu|gleu|meteor|classifier|moderation|guardrails|select-best|max-score|pi|word-count|finish-reason|answer-relevance|conversation-relevance|search-rubric|skill-used|tool-call-f1|(?:is|contains|context|trace)-[a-z-]+)$/;
const TYPE_ALIASES = new Map(Object.entries({ fn: "javascript", eval: "javascript", grade: "llm-rubric" }));

/** Parses a CSV file's `__expected` cell, such as `contains: Paris`, into an assertion. */
export function parseExpected(cell: string): Assertion {
  const [, prefix = "", value] = /^([a-z][a-z0-9-]*)(?:\([\d.]+\))?(?::\s*(.*))?$/s.exec(cell) ?? [];
  const type = TYPE_ALIASES.get(prefix) ?? prefix;
  const baseType = type.replace(/^not-/, "");
  // A type's name alone, such as "cost", is read as the expected output. An assertion has a value (`contains: Paris`),
  // a threshold (`cost(0.01)`), or a type that needs neither (`is-json`).
  const hasAssertionSyntax = value !== undefined || /^(?:is|contains)-/.test(baseType) || cell.includes("(");
  return hasAssertionSyntax && (CONVERTERS.has(baseType) || OTHER_ASSERTION_TYPE.test(baseType))
    ? { type, value: value || undefined }
    : { type: "equals", value: cell };
}
