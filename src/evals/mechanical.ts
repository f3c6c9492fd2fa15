import { RE2JS } from "re2js";
import { countWords } from "../lib/text/words.ts";
import type { CheckResult, Item } from "./checklist.ts";

/** One demand of an item: what it asks in words, and what is wrong with an output, if anything. */
interface Demand {
  asks: string;
  fault: (output: string) => string | null;
}

const quoted = (phrases: string[]): string => phrases.map((phrase) => `"${phrase}"`).join(", ");

function length(unit: string, { min, max }: NonNullable<Item["words"]>, measure: (text: string) => number): Demand {
  const wanted = [min !== undefined && `at least ${min}`, max !== undefined && `at most ${max}`];
  const bounds = wanted.filter(Boolean).join(" and ");
  return {
    asks: `have ${bounds} ${unit}`,
    fault: (output) => {
      const found = measure(output);
      return found < (min ?? 0) || found > (max ?? Infinity) ? `Has ${found} ${unit}, and needs ${bounds}.` : null;
    },
  };
}

/** Models write ’ and ' alike, so a banned "don't" must catch both. */
function plain(text: string, item: Item): string {
  const straight = text.normalize().replace(/[‘’]/g, "'");
  return item.case_sensitive ? straight : straight.toLowerCase();
}

// Chinese, Japanese and Thai put no spaces between words, so their letters never extend one.
// Korean joins particles and endings to a word of any script, so its letters extend only a Korean word, at the front.
const LETTER = String.raw`[[\p{L}\p{M}\p{N}]--[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Thai}\p{sc=Hangul}]]`;
const JOINED = new RegExp(`(?<=${LETTER})${LETTER}`, "vy");
const JOINED_HANGUL = /(?<=\p{sc=Hangul})\p{sc=Hangul}/uy;

function splitsWord(text: string, start: number, end: number): boolean {
  const isAt = (joint: RegExp, index: number): boolean => {
    joint.lastIndex = index;
    return joint.test(text);
  };
  return isAt(JOINED, start) || isAt(JOINED_HANGUL, start) || isAt(JOINED, end);
}

function phrasesIn(output: string, phrases: string[], item: Item): string[] {
  const text = plain(output, item);
  return phrases.filter((written) => {
    const phrase = plain(written, item);
    for (let at = text.indexOf(phrase); at >= 0; at = text.indexOf(phrase, at + 1)) {
      if (!item.whole_words || !splitsWord(text, at, at + phrase.length)) return true;
    }
    return false;
  });
}

function contains(phrases: string[], item: Item): Demand {
  return {
    asks: `contain ${quoted(phrases)}`,
    fault: (output) => {
      const found = phrasesIn(output, phrases, item);
      const missing = phrases.filter((phrase) => !found.includes(phrase));
      return missing.length > 0 ? `Does not contain ${quoted(missing)}.` : null;
    },
  };
}

function lacks(phrases: string[], item: Item): Demand {
  return {
    asks: `avoid ${quoted(phrases)}`,
    fault: (output) => {
      const found = phrasesIn(output, phrases, item);
      return found.length > 0 ? `Contains ${quoted(found)}.` : null;
    },
  };
}

function matches(pattern: string, wanted: boolean): Demand {
  return {
    asks: `${wanted ? "match" : "avoid"} the pattern /${pattern}/`,
    fault: (output) =>
      compilePattern(pattern).test(output) === wanted ? null : `${wanted ? "Does not match" : "Matches"} /${pattern}/.`,
  };
}

function validJson(fenceAllowed: boolean): Demand {
  return {
    asks: `consist of valid JSON alone${fenceAllowed ? "" : ", with no code fence"}`,
    fault: (output) => {
      const fenced = /^```(?:json)?(.*)```$/is.exec(output)?.[1];
      if (fenced !== undefined && !fenceAllowed) return "Is not valid JSON: it stands in a code fence.";
      try {
        JSON.parse(fenced ?? output);
        return null;
      } catch (error) {
        return `Is not valid JSON: ${(error as Error).message}.`;
      }
    },
  };
}

function demandsOf(item: Item): Demand[] {
  return [
    item.words && length("words", item.words, countWords),
    item.characters && length("characters", item.characters, (text) => [...text].length),
    item.contains && contains(item.contains, item),
    item.lacks && lacks(item.lacks, item),
    item.regex && matches(item.regex, true),
    item.not_regex && matches(item.not_regex, false),
    item.json && validJson(item.json === "allow_fence"),
  ].filter((demand) => typeof demand === "object");
}

/** The item's question. For a mechanical item it always states the exact demands, which an editor needs to know. */
export function questionOf(item: Item): string {
  const asks = demandsOf(item).map((demand) => demand.asks);
  return [item.question, asks.length > 0 && `Does it ${asks.join(", and ")}?`].filter(Boolean).join(" ");
}

/** Decides a mechanical item: it passes when every one of its demands is met. */
export function checkMechanically(item: Item, output: string): CheckResult {
  const text = output.normalize().replaceAll("\r\n", "\n").trim();
  const faults = demandsOf(item).flatMap((demand) => demand.fault(text) ?? []);
  return { id: item.id, result: faults.length > 0 ? "FAIL" : "PASS", reason: faults.join(" ") || "Met." };
}

/** Matching takes at worst this many steps for each character of an output. */
const LARGEST_PROGRAM = 2500;

/** RE2 never backtracks, so no pattern can hang a job. */
export function compilePattern(pattern: string): RE2JS {
  return RE2JS.compile(RE2JS.translateRegExp(pattern.normalize()));
}

/** Why a pattern cannot be used, or null if it can. */
export function patternFault(pattern: string): string | null {
  if (/^\/.+\/[gimsu]*$/s.test(pattern)) {
    return "write the pattern without slashes around it, and flags as (?i). A slash at its start is written \\/";
  }
  try {
    return compilePattern(pattern).programSize() > LARGEST_PROGRAM
      ? "the pattern repeats too much to be matched quickly. For a length, use words or characters"
      : null;
  } catch (error) {
    return `${(error as Error).message}. Patterns use RE2 syntax, which has no lookarounds or backreferences`;
  }
}
