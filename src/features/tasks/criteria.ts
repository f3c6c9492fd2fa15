import { z } from "zod";
import { CHECKLIST_LIMITS, type Item, isJudged, readChecklist } from "../../evals/checklist.ts";
import { questionOf } from "../../evals/mechanical.ts";
import { Unreadable } from "../../evals/parsing.ts";
import { containsQuote } from "../../lib/text/prompt.ts";
import { ModelError } from "../../platform/llm/request.ts";
import { oneOf, orEmpty } from "../../platform/llm/schema.ts";
import { tidy } from "./wording.ts";

/** A checklist's item, with what the person could add if a result fails it. */
export type Criterion = Item & { advice?: string };
type Unnumbered = Omit<Criterion, "id">;

export const CRITERIA_RULES = `Criteria are yes/no questions that a reader can answer from the result alone, where yes is good.
Give 2 to ${CHECKLIST_LIMITS.judged}, the most important first, each on one matter, and demand nothing that was not asked for.
The check is "judge", unless code can decide the question exactly: a length that was given as a number (value: the
number), an exact phrase or a regular expression that was given (value: just that), or that the result is only JSON.
A kind of thing, such as a greeting, jargon or emoji, is not a phrase.`;

const CHECKS = [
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

export const criterionReply = z.object({
  question: z.string().describe("A yes/no question about the result, where yes is good"),
  // A check that is not known costs only its shortcut: a judge can still answer the question.
  check: oneOf(CHECKS, "judge"),
  value: orEmpty(
    z.string().describe('The number, phrase or regular expression that the check needs. Empty for "judge"'),
    "",
  ),
});

type CriterionReply = z.output<typeof criterionReply> & { advice?: string };

const NUMBER = /\d{1,3}(?:,\d{3})+|\d+/g;
const LENGTH = /\d[\d,]{0,9}(?: ?(?:[-–~]|to|and) ?\d[\d,]{0,9})?[ -]?(?:words?|char|단어|글?자)/gi;

/** A length that is stated nowhere has nothing to do with the question, which code would then pass unread. */
function isStated(count: number, question: string, source: string): boolean {
  const numbers = [question, ...(source.match(LENGTH) ?? [])].join(" ").match(NUMBER) ?? [];
  // "Under 100 words" is at most 99.
  return numbers.some((number) => Math.abs(Number(number.replaceAll(",", "")) - count) <= 1);
}

/** The mechanical keys that a model's check stands for, or null if it is malformed or has no ground in `source`. */
function demandOf({ question, check, value }: CriterionReply, source: string): object | null {
  const [bound, unit] = check.split("_") as [string, string?];
  if (unit === "words" || unit === "characters") {
    const digits = /^(\d{1,3}(?:,\d{3})+|\d+) ?(?:words?|characters?|단어|글?자)?$/.exec(value.trim())?.[1];
    const count = Number(digits?.replaceAll(",", ""));
    return count > 0 && isStated(count, question, source) ? { [unit]: { [bound]: count } } : null;
  }
  if (check === "valid_json") return /json/i.test(source) ? { json: true } : null;
  // A phrase that nobody gave is the model's description of something, which no text holds letter for letter.
  const phrase = value.trim().replace(/^["'“‘](.+)["'”’]$/s, "$1");
  if (check === "judge" || !containsQuote(source.toLowerCase(), phrase.toLowerCase())) return null;
  return check === "regex" ? { regex: phrase } : { [check]: phrase, whole_words: true };
}

/** The item that these fields make, by the rules of any checklist, or undefined. */
function itemOf(fields: object): Item | undefined {
  try {
    return readChecklist({ items: [{ id: "new", ...fields }] }).items[0];
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}

/** Joins the last of too many judged criteria, so that the limit holds and no requirement is dropped. */
function joinSurplus(judged: Unnumbered[]): Unnumbered[] {
  const rest = [...judged];
  return Array.from({ length: Math.min(judged.length, CHECKLIST_LIMITS.judged) }, (_, index) => {
    const group = rest.splice(0, Math.max(1, Math.floor(rest.length / (CHECKLIST_LIMITS.judged - index))));
    return {
      question: group.map(({ question }) => question).join(" AND "),
      weight: group.reduce((sum, { weight }) => sum + weight, 0),
      guard: false,
      advice: tidy(group.map(({ advice }) => advice ?? "")).join(" ") || undefined,
    };
  });
}

/** Criteria that make a valid checklist: each once, the mechanical ones first, numbered. Throws a `ModelError`. */
export function arrange(criteria: Criterion[]): Criterion[] {
  const distinct = [...new Map(criteria.map((one) => [questionOf(one), one])).values()];
  const ordered = [...distinct.filter((one) => !isJudged(one)), ...joinSurplus(distinct.filter(isJudged))];
  try {
    const { items } = readChecklist({
      items: ordered.map(({ advice: _, ...item }, index) => ({ ...item, id: `c${index + 1}` })),
    });
    return items.map((item, index) => ({ ...item, advice: ordered[index]?.advice }));
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    throw new ModelError({ kind: "unreadable", message: `The model gave no usable criteria. ${error.message}` });
  }
}

/** Reads a model's criteria. One whose mechanical check cannot be used is left to the judge. */
export function criteriaOf(replies: CriterionReply[], source: string): Criterion[] {
  return arrange(
    replies.flatMap((reply): Criterion[] => {
      const [[question], [advice]] = [tidy([reply.question]), tidy([reply.advice ?? ""])];
      const demand = demandOf(reply, source);
      const mechanical = demand && itemOf({ question, ...demand });
      if (mechanical) return [{ ...mechanical, advice }];
      return question ? [{ id: "new", question, weight: 1, guard: false, advice }] : [];
    }),
  );
}
