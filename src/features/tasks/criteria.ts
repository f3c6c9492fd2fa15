// Turns the acceptance criteria that a model writes for a task into valid checklist items.

import { z } from "zod";
import { CHECKLIST_LIMITS, type ChecklistItem, isJudged, readChecklist } from "../../evals/checklist.ts";
import { questionOf } from "../../evals/mechanical.ts";
import { ParseError } from "../../evals/parsing.ts";
import { wordSet } from "../../lib/text/phrases.ts";
import { containsQuote } from "../../lib/text/prompt.ts";
import { unusedName } from "../../lib/text/strings.ts";
import { ModelError } from "../../platform/llm/request.ts";
import { oneOf, orEmpty } from "../../platform/llm/schema.ts";
import { distinctNonBlank, trimOrUndefined } from "./messages.ts";

/** A checklist item, with advice on what the user could add if a result fails it. */
export type Criterion = ChecklistItem & { advice?: string };
type CriterionWithoutId = Omit<Criterion, "id">;

export const CRITERIA_RULES = `Criteria are yes/no questions that a reader can answer from the result alone, where yes is good.
Give 2 to ${CHECKLIST_LIMITS.judged} criteria, the most important first, each about one thing.
Require nothing that was not asked for.
Set check to "judge", unless code can answer the question exactly. Code can check a length that was given as a number
(set value to the number), an exact phrase or regular expression that was given (set value to just that text), or that
the result is only JSON. A category, such as greetings, jargon or emoji, is not an exact phrase.`;

const CHECK_TYPES = [
  "judge",
  "max_words",
  "min_words",
  "max_characters",
  "min_characters",
  "contains",
  "lacks",
  "regex",
  "valid_json",
] as const;

export const criterionReplySchema = z.object({
  question: z.string().describe("A yes/no question about the result, where yes is good"),
  // An unknown check type falls back to the judge, which can still answer the question.
  check: oneOf(CHECK_TYPES, "judge"),
  value: orEmpty(
    z.string().describe('The number, phrase or regular expression that the check needs. Empty for "judge"'),
    "",
  ),
});

type CriterionReply = z.output<typeof criterionReplySchema> & { advice?: string };

const NUMBER_PATTERN = /\d{1,3}(?:,\d{3})+|\d+/g;
/** A length or a range of lengths, such as "100-150 words". "단어" and "글자" are Korean for word and character. */
const LENGTH_PATTERN = /\d[\d,]{0,9}(?: ?(?:[-–~]|to|and) ?\d[\d,]{0,9})?[ -]?(?:words?|char|단어|글?자)/gi;

/**
 * Whether the question or `sourceText` (the text that the criteria were written from) mentions this length. If not,
 * the model invented the length, and meeting it would say nothing about the criterion's question.
 */
function isLengthStated(count: number, question: string, sourceText: string): boolean {
  const numbers = [question, ...(sourceText.match(LENGTH_PATTERN) ?? [])].join(" ").match(NUMBER_PATTERN) ?? [];
  // Allow a difference of one, since "under 100 words" means at most 99.
  return numbers.some((number) => Math.abs(Number(number.replaceAll(",", "")) - count) <= 1);
}

/**
 * Converts a model's check to the fields of a mechanical check. Returns null if the check is malformed, or if the user
 * never asked for its length, phrase or format.
 */
function toMechanicalCheck({ question, check, value }: CriterionReply, sourceText: string): object | null {
  const [bound, unit] = check.split("_") as [string, string?];
  if (unit === "words" || unit === "characters") {
    const digits = /^(\d{1,3}(?:,\d{3})+|\d+) ?(?:words?|characters?|단어|글?자)?$/.exec(value.trim())?.[1];
    const count = Number(digits?.replaceAll(",", ""));
    return count > 0 && isLengthStated(count, question, sourceText) ? { [unit]: { [bound]: count } } : null;
  }
  if (check === "valid_json") return /json/i.test(sourceText) ? { json: true } : null;
  // A phrase that is not in the source text is only a description, such as "a greeting", and would never match.
  const phrase = value.trim().replace(/^["'“‘](.+)["'”’]$/s, "$1");
  if (check === "judge" || !containsQuote(sourceText.toLowerCase(), phrase.toLowerCase())) return null;
  return check === "regex" ? { regex: phrase } : { [check]: phrase, whole_words: true };
}

/** The id of a criterion until `normaliseCriteria` numbers it. */
const TEMPORARY_ID = "new";

/** Parses the fields as a checklist item. Returns undefined if they are invalid. */
function parseItem(fields: object): ChecklistItem | undefined {
  try {
    return readChecklist({ items: [{ id: TEMPORARY_ID, ...fields }] }).items[0];
  } catch (error) {
    if (error instanceof ParseError) return undefined;
    throw error;
  }
}

/** If there are too many judged criteria, merges the last ones, so that none is dropped to meet the limit. */
function mergeExcessCriteria(judged: CriterionWithoutId[]): CriterionWithoutId[] {
  const remaining = [...judged];
  return Array.from({ length: Math.min(judged.length, CHECKLIST_LIMITS.judged) }, (_, index) => {
    const group = remaining.splice(0, Math.max(1, Math.floor(remaining.length / (CHECKLIST_LIMITS.judged - index))));
    return {
      question: group.map(({ question }) => question).join(" AND "),
      weight: group.reduce((sum, { weight }) => sum + weight, 0),
      guard: false,
      advice: distinctNonBlank(group.map(({ advice }) => advice ?? "")).join(" ") || undefined,
    };
  });
}

/**
 * Deduplicates the criteria and gives them the ids c1, c2 and so on, mechanical ones first. Throws a `ModelError` if
 * they are not a valid checklist.
 */
export function normaliseCriteria(criteria: Criterion[]): Criterion[] {
  const distinct = [...new Map(criteria.map((criterion) => [questionOf(criterion), criterion])).values()];
  const mechanical = distinct.filter((criterion) => !isJudged(criterion));
  const ordered = [...mechanical, ...mergeExcessCriteria(distinct.filter(isJudged))];
  try {
    const { items } = readChecklist({
      items: ordered.map(({ advice: _, ...item }, index) => ({ ...item, id: `c${index + 1}` })),
    });
    return items.map((item, index) => ({ ...item, advice: ordered[index]?.advice }));
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    throw new ModelError({ kind: "unreadable", message: `The model gave no usable criteria. ${error.message}` });
  }
}

const STOP_WORDS = wordSet("a an are be do does is it its of output result that the to");
const MAX_NAME_WORDS = 5;
const MAX_NAME_CHARS = 40;

/**
 * Replaces ids such as "c1" with names made from the questions, such as "at-most-30-words". A skill's checks need
 * readable ids, because tables of results show only the id.
 */
export function nameCriteria(criteria: Criterion[]): Criterion[] {
  const usedNames = new Set<string>();
  return criteria.map((criterion) => {
    const words = (criterion.question ?? questionOf(criterion)).toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
    const keywords = words.filter((word) => !STOP_WORDS.has(word)).slice(0, MAX_NAME_WORDS);
    // Truncation can leave a hyphen or half of a surrogate pair at the end.
    const stem =
      keywords
        .join("-")
        .slice(0, MAX_NAME_CHARS)
        .replace(/[-\p{Cs}]$/u, "") || criterion.id;
    const id = unusedName(stem, usedNames);
    usedNames.add(id);
    return { ...criterion, id };
  });
}

/** Parses a model's criteria. A criterion with an unusable mechanical check becomes a judged one. */
export function parseCriteria(replies: CriterionReply[], sourceText: string): Criterion[] {
  return normaliseCriteria(
    replies.flatMap((reply): Criterion[] => {
      const question = trimOrUndefined(reply.question);
      const advice = trimOrUndefined(reply.advice ?? "");
      const fields = toMechanicalCheck(reply, sourceText);
      const mechanical = fields && parseItem({ question, ...fields });
      if (mechanical) return [{ ...mechanical, advice }];
      return question ? [{ id: TEMPORARY_ID, question, weight: 1, guard: false, advice }] : [];
    }),
  );
}
