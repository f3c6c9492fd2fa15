// Checklists: their schema and parsing, and how a score is computed from the results of their checks. An item is a
// check as it is written in a checklist's `items`.

import { parse } from "yaml";
import { z } from "zod";
import { normalizeNewlines } from "../lib/text/strings.ts";
import type { Case } from "./cases.ts";
import type { checkResultSchema } from "./execution.ts";
import { questionOf, validatePattern } from "./mechanical.ts";
import { boundedText, ParseError, parsedField, parseOrThrow, strictObject } from "./parsing.ts";

/** The maximum number of model-judged items, of all items, and of characters in a checklist's file. */
export const CHECKLIST_LIMITS = { judged: 6, items: 30, characters: 64_000 };

/** Each of these keys constrains the text of the output, or the text of a file if the item names one. */
const TEXT_KEYS = ["words", "characters", "contains", "lacks", "equals", "regex", "not_regex", "json"] as const;
/** An item with one of these keys is evaluated in an agent's workspace. */
const WORKSPACE_KEYS = ["file", "command", "calls_tool", "avoids_tool"] as const;
const MECHANICAL_KEYS = [...TEXT_KEYS, ...WORKSPACE_KEYS];

const count = z.int().nonnegative().optional();
const range = strictObject({ min: count, max: count })
  .refine(({ min, max }) => min !== undefined || max !== undefined, "give min, max or both")
  .refine(({ min = 0, max = Infinity }) => min <= max, "min is above max");

const phrase = boundedText(500);
const phrases = z.union(
  [phrase.transform((text) => [text]), z.array(phrase).min(1).max(100)],
  "expected a phrase, or a list of 1 to 100, each of 1 to 500 characters",
);

const pattern = boundedText(500).superRefine((text, context) => {
  const error = context.issues.length === 0 && validatePattern(text);
  if (error) context.addIssue(error);
});

const workspacePath = boundedText(200).refine(
  (path) => !/^[/~]|\\|^[a-z]:|(?:^|[/{,])\.\.(?:[/},]|$)/i.test(path),
  "expected a path inside the workspace, such as out/report.md or *.csv",
);

const itemFields = strictObject({
  // "#" is reserved for the ids of a case's expectations and checks, such as `case-id#2`.
  id: boundedText(64)
    .refine((id) => !/[#\p{Cc}]/u.test(id), 'an id is one line without "#"')
    .transform((id) => id.trim().normalize()),
  question: boundedText(1000).optional(),
  description: z.string().max(2000).optional(),
  weight: z.number().nonnegative().max(1000).default(1),
  guard: z.boolean().default(false),
  words: range.optional(),
  characters: range.optional(),
  contains: phrases.optional(),
  lacks: phrases.optional(),
  case_sensitive: z.boolean().optional(),
  whole_words: z.boolean().optional(),
  regex: pattern.optional(),
  not_regex: pattern.optional(),
  // "allow_fence" also accepts JSON inside a Markdown code fence.
  json: z.literal([true, "allow_fence"]).optional(),
  equals: boundedText(5000).optional(),
  file: workspacePath.optional(),
  exists: z.boolean().optional(),
  changed: z.boolean().optional(),
  command: boundedText(1000).optional(),
  calls_tool: pattern.optional(),
  avoids_tool: pattern.optional(),
});

/** An item after parsing, as it is stored and returned. A mechanical item needs no question. */
export const checklistItemSchema = z
  .object({
    id: z.string(),
    question: z.string().optional(),
    description: z.string().optional(),
    weight: z.number(),
    guard: z.boolean().describe("A guard must not get worse, and does not count towards the score."),
    words: range.optional(),
    characters: range.optional(),
    contains: z.array(z.string()).optional(),
    lacks: z.array(z.string()).optional(),
    case_sensitive: z.boolean().optional(),
    whole_words: z.boolean().optional(),
    regex: z.string().optional(),
    not_regex: z.string().optional(),
    json: z.union([z.literal(true), z.literal("allow_fence")]).optional(),
    equals: z.string().optional(),
    file: z.string().optional().describe("A path or glob. The item's text constraints apply to it, not to the answer."),
    exists: z.boolean().optional(),
    changed: z.boolean().optional(),
    command: z.string().optional().describe("Must exit with 0 in the agent's workspace."),
    calls_tool: z.string().optional().describe("A pattern that one of the agent's tool calls must match."),
    avoids_tool: z.string().optional().describe("A pattern that none of the agent's tool calls may match."),
  })
  .meta({
    id: "ChecklistItem",
    description: "Code evaluates an item that has a mechanical key. A model judges any other item.",
  });
export type ChecklistItem = z.output<typeof checklistItemSchema>;
/** A check that is ready to apply to an output: an item or a case's expectation, which always has a `question`. */
export const checkSchema = checklistItemSchema.extend({ question: z.string() });
export type Check = z.output<typeof checkSchema>;

/** Whether a model judges the item. An item with any mechanical key is checked by code instead. */
export function isJudged(item: ChecklistItem): boolean {
  return MECHANICAL_KEYS.every((key) => item[key] === undefined);
}

/** Whether the item is about files, tool calls or a command, which exist only when an agent runs the case. */
export function needsWorkspace(item: ChecklistItem): boolean {
  return WORKSPACE_KEYS.some((key) => item[key] !== undefined);
}

/** An item as a person writes it. */
export const itemInputSchema = itemFields
  .refine(
    (item) => item.file || (item.exists === undefined && item.changed === undefined),
    '"exists" and "changed" can be used only with "file"',
  )
  .refine(
    (item) => item.exists !== false || [...TEXT_KEYS, "changed" as const].every((key) => item[key] === undefined),
    "a file that must not exist can have no other constraint",
  )
  .refine((item) => item.question || !isJudged(item), `needs a question, or one of ${MECHANICAL_KEYS.join(", ")}`)
  .refine(
    (item) => item.contains || item.lacks || (item.case_sensitive === undefined && item.whole_words === undefined),
    "case_sensitive and whole_words go with contains or lacks. In a regex, write (?i) and \\b",
  );

/** Why the items are invalid as a list, or null if they are valid. */
function validateItems(items: ChecklistItem[]): string | null {
  const duplicate = items.find(({ id }, index) => items.findIndex((other) => other.id === id) < index);
  if (duplicate) return `two items have the id "${duplicate.id}"`;
  const judgedCount = items.filter(isJudged).length;
  if (judgedCount > CHECKLIST_LIMITS.judged) {
    return `${judgedCount} items are judged by a model, and at most ${CHECKLIST_LIMITS.judged} may be, because the optimiser can learn to game a long list. Merge some, or make them mechanical`;
  }
  const scoredItems = items.filter(({ guard }) => !guard);
  return scoredItems.length > 0 && scoredItems.every(({ weight }) => weight === 0) ? "every weight is 0" : null;
}

/** A checklist as a person writes it. */
export const checklistFields = strictObject({
  name: boundedText(200).optional(),
  version: z.union([z.string().max(64), z.number()]).optional(),
  description: z.string().max(2000).optional(),
  items: z
    .array(z.unknown(), "expected a list of items")
    .min(1, "add at least one item")
    .max(
      CHECKLIST_LIMITS.items,
      `at most ${CHECKLIST_LIMITS.items}, of which a model may judge ${CHECKLIST_LIMITS.judged}`,
    )
    .pipe(z.array(itemInputSchema)),
  scoring: strictObject({ method: z.literal("weighted_average") }).default({ method: "weighted_average" }),
});

/** A checklist as it is stored and returned. */
export const storedChecklistSchema = z
  .object({
    name: z.string().optional(),
    version: z.union([z.string(), z.number()]).optional(),
    description: z.string().optional(),
    items: z.array(checklistItemSchema),
    scoring: z.object({ method: z.literal("weighted_average") }),
  })
  .meta({ id: "Checklist", description: "The checks that score a skill's outputs." });
export type Checklist = z.output<typeof storedChecklistSchema>;

function parseText(text: string): unknown {
  if (text.length > CHECKLIST_LIMITS.characters) {
    throw new ParseError(`The checklist is longer than ${CHECKLIST_LIMITS.characters} characters.`, "too_large");
  }
  try {
    return parse(normalizeNewlines(text), { merge: true, logLevel: "error" }); // JSON is YAML too
  } catch (error) {
    throw new ParseError(`The checklist is not valid YAML or JSON: ${(error as Error).message}`);
  }
}

/** Reads a checklist from parsed data or from the text of a YAML or JSON file. Throws `ParseError`. */
export function readChecklist(source: unknown): Checklist {
  const data = typeof source === "string" ? parseText(source) : source;
  const checklist = parseOrThrow(checklistFields, data, (path) => {
    const [, index, ...rest] = path;
    if (typeof index !== "number") return ["Checklist", ...path].join(", ");
    const id = (data as { items: ({ id?: unknown } | null)[] }).items[index]?.id;
    return [`Item ${index + 1}${typeof id === "string" ? ` ("${id.slice(0, 64)}")` : ""}`, ...rest].join(", ");
  });
  const error = validateItems(checklist.items);
  if (error) throw new ParseError(`Checklist: ${error}.`);
  return checklist;
}

export const checklistInputSchema = parsedField(readChecklist);

/** Like `checklistInputSchema`, but also returns the source text, so that its YAML comments are preserved. */
export const checklistWithSourceSchema = parsedField((input) => ({
  checklist: readChecklist(input),
  source: typeof input === "string" ? input : undefined,
}));

export type CheckResult = z.infer<typeof checkResultSchema>;

/**
 * The checklist's items, then the case's expectations as judged checks of weight 1, then the case's own checks.
 * Expectations and the case's own checks have ids such as `case-id#2`.
 */
export function checksFor(checklist: Checklist | null | undefined, testCase?: Case): Check[] {
  const items = (checklist?.items ?? []).map((item) => ({ ...item, question: questionOf(item) }));
  const expectationChecks = (testCase?.expectations ?? []).map((question) => ({ question, weight: 1, guard: false }));
  const caseChecks = [...expectationChecks, ...(testCase?.checks ?? [])].map((check, index) => {
    const item = { ...check, id: `${testCase?.id}#${index + 1}` };
    return { ...item, question: questionOf(item) };
  });
  return [...items, ...caseChecks];
}

/**
 * The weighted share of checks that passed, excluding guards. Null if their total weight is 0. Also null if one of them
 * has no result, because missing data must neither count as zero nor be left out of the average.
 */
export function scoreOf(checks: Check[], results: CheckResult[]): number | null {
  let [passedWeight, totalWeight] = [0, 0];
  for (const { id, weight } of checks.filter((check) => !check.guard)) {
    const checkResult = results.find((result) => result.id === id);
    if (!checkResult) return null;
    totalWeight += weight;
    if (checkResult.result === "PASS") passedWeight += weight;
  }
  return totalWeight > 0 ? passedWeight / totalWeight : null;
}
