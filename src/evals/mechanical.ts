// The checks that code evaluates without a model: length, phrases, patterns and JSON.

import { RE2JS } from "re2js";
import { truncate } from "../lib/text/strings.ts";
import { countWords } from "../lib/text/words.ts";
import type { ChecklistItem, CheckResult } from "./checklist.ts";

/** One constraint of a checklist item. */
interface Constraint {
  /** Completes the question "Does it …?", as in "have at most 50 words". */
  requirement: string;
  /** Describes how an output violates the constraint, or returns null if it does not. */
  violation: (output: string) => string | null;
}

const quoteList = (phrases: string[]): string => phrases.map((phrase) => `"${phrase}"`).join(", ");

function lengthConstraint(
  unit: string,
  { min, max }: NonNullable<ChecklistItem["words"]>,
  measure: (text: string) => number,
): Constraint {
  const limits = [min !== undefined && `at least ${min}`, max !== undefined && `at most ${max}`];
  const bounds = limits.filter(Boolean).join(" and ");
  return {
    requirement: `have ${bounds} ${unit}`,
    violation: (output) => {
      const length = measure(output);
      return length < (min ?? 0) || length > (max ?? Infinity) ? `Has ${length} ${unit}, and needs ${bounds}.` : null;
    },
  };
}

/** Models use ’ and ' interchangeably, so a banned "don't" must match both. */
function normalizeForMatch(text: string, item: ChecklistItem): string {
  const normalized = text.normalize().replace(/[‘’]/g, "'");
  return item.case_sensitive ? normalized : normalized.toLowerCase();
}

// Chinese, Japanese and Thai have no spaces between words, so each of their letters counts as a word boundary.
// Korean attaches particles directly to the end of a word, even an English one, so Hangul may follow a whole-word
// match. However, such a match must not start between two Hangul letters.
const LETTER = String.raw`[[\p{L}\p{M}\p{N}]--[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Thai}\p{sc=Hangul}]]`;
const INSIDE_WORD = new RegExp(`(?<=${LETTER})${LETTER}`, "vy");
const INSIDE_HANGUL_WORD = /(?<=\p{sc=Hangul})\p{sc=Hangul}/uy;

function startsOrEndsMidWord(text: string, start: number, end: number): boolean {
  const matchesAt = (pattern: RegExp, index: number): boolean => {
    pattern.lastIndex = index;
    return pattern.test(text);
  };
  return matchesAt(INSIDE_WORD, start) || matchesAt(INSIDE_HANGUL_WORD, start) || matchesAt(INSIDE_WORD, end);
}

function phrasesIn(output: string, phrases: string[], item: ChecklistItem): string[] {
  const text = normalizeForMatch(output, item);
  return phrases.filter((rawPhrase) => {
    const phrase = normalizeForMatch(rawPhrase, item);
    for (let index = text.indexOf(phrase); index >= 0; index = text.indexOf(phrase, index + 1)) {
      if (!item.whole_words || !startsOrEndsMidWord(text, index, index + phrase.length)) return true;
    }
    return false;
  });
}

function containsConstraint(phrases: string[], item: ChecklistItem): Constraint {
  return {
    requirement: `contain ${quoteList(phrases)}`,
    violation: (output) => {
      const found = phrasesIn(output, phrases, item);
      const missing = phrases.filter((phrase) => !found.includes(phrase));
      return missing.length > 0 ? `Does not contain ${quoteList(missing)}.` : null;
    },
  };
}

function lacksConstraint(phrases: string[], item: ChecklistItem): Constraint {
  return {
    requirement: `avoid ${quoteList(phrases)}`,
    violation: (output) => {
      const found = phrasesIn(output, phrases, item);
      return found.length > 0 ? `Contains ${quoteList(found)}.` : null;
    },
  };
}

function patternConstraint(pattern: string, shouldMatch: boolean): Constraint {
  return {
    requirement: `${shouldMatch ? "match" : "avoid"} the pattern /${pattern}/`,
    violation: (output) =>
      compilePattern(pattern).test(output) === shouldMatch
        ? null
        : `${shouldMatch ? "Does not match" : "Matches"} /${pattern}/.`,
  };
}

function equalsConstraint(expected: string): Constraint {
  const expectedOutput = normalizeOutput(expected);
  return {
    requirement: `consist of exactly "${expectedOutput}"`,
    violation: (output) => (output === expectedOutput ? null : `Is not exactly "${truncate(expectedOutput, 200)}".`),
  };
}

function normalizeOutput(output: string): string {
  return output.normalize().replaceAll("\r\n", "\n").trim();
}

function jsonConstraint(fenceAllowed: boolean): Constraint {
  return {
    requirement: `consist of valid JSON alone${fenceAllowed ? "" : ", with no code fence"}`,
    violation: (output) => {
      const fencedText = /^```(?:json)?(.*)```$/is.exec(output)?.[1];
      if (fencedText !== undefined && !fenceAllowed) return "Is not valid JSON: it is inside a code fence.";
      try {
        JSON.parse(fencedText ?? output);
        return null;
      } catch (error) {
        return `Is not valid JSON: ${(error as Error).message}.`;
      }
    },
  };
}

function constraintsOf(item: ChecklistItem): Constraint[] {
  return [
    item.words && lengthConstraint("words", item.words, countWords),
    item.characters && lengthConstraint("characters", item.characters, (text) => [...text].length),
    item.contains && containsConstraint(item.contains, item),
    item.lacks && lacksConstraint(item.lacks, item),
    item.equals && equalsConstraint(item.equals),
    item.regex && patternConstraint(item.regex, true),
    item.not_regex && patternConstraint(item.not_regex, false),
    item.json && jsonConstraint(item.json === "allow_fence"),
  ].filter((constraint) => typeof constraint === "object");
}

export function hasTextConstraints(item: ChecklistItem): boolean {
  return constraintsOf(item).length > 0;
}

/** The item as a question. Mechanical constraints are put into words, so that the optimiser's editor can read them. */
export function questionOf(item: ChecklistItem): string {
  const requirements = constraintsOf(item).map((constraint) => constraint.requirement);
  const { file, exists, changed, command, calls_tool, avoids_tool } = item;
  const state = exists === false ? "absent" : changed === undefined ? "present" : changed ? "changed" : "unchanged";
  return [
    item.question,
    file && `Is the file ${file} ${state} after the run?`,
    requirements.length > 0 && `Does it ${requirements.join(", and ")}?`,
    calls_tool && `Does a tool call match /${calls_tool}/?`,
    avoids_tool && `Does no tool call match /${avoids_tool}/?`,
    command && `Does this command succeed afterwards: ${command}`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** A mechanical item passes if the output meets all of its constraints. */
export function checkMechanically(item: ChecklistItem, output: string): CheckResult {
  const text = normalizeOutput(output);
  const violations = constraintsOf(item).flatMap((constraint) => constraint.violation(text) ?? []);
  return { id: item.id, result: violations.length > 0 ? "FAIL" : "PASS", reason: violations.join(" ") || "Met." };
}

/** The most RE2 instructions that a pattern may compile to. This bounds the work per character of output. */
const MAX_PROGRAM_SIZE = 2500;

/** RE2 never backtracks, so no pattern can hang a job. */
export function compilePattern(pattern: string): RE2JS {
  return RE2JS.compile(RE2JS.translateRegExp(pattern.normalize()));
}

/** Why a pattern cannot be used, or null if it can. */
export function validatePattern(pattern: string): string | null {
  if (/^\/.+\/[gimsu]*$/s.test(pattern)) {
    return "write the pattern without slashes around it, and put flags inline, as in (?i). To match a leading slash, write \\/";
  }
  try {
    return compilePattern(pattern).programSize() > MAX_PROGRAM_SIZE
      ? "the pattern has too much repetition to be matched quickly. For a length, use words or characters"
      : null;
  } catch (error) {
    return `${(error as Error).message}. Patterns use RE2 syntax, which has no lookarounds or backreferences`;
  }
}
