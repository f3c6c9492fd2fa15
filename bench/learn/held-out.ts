// Checks a learned rule on drafts that it was not learned from. It counts strings in the two texts and shares no code
// with the miner, so a bug in the miner's tokenising, alignment or counting cannot hide itself.
export type TextPair = [draft: string, final: string];

interface Check {
  applies(draft: string): boolean;
  followed(draft: string, final: string): boolean;
}

const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;
const POLITE = /(?:요|죠|니다|니까|시오)(?![가-힣])/g;

function patternOf(phrase: string): RegExp {
  const body = phrase
    .replaceAll(" +", " ")
    .split(" ")
    .map((part) => part.replace(/[^\p{L}\p{N}]/gu, (mark) => `\\u{${mark.codePointAt(0)?.toString(16)}}`))
    .join("\\s*");
  // A mark inside a word or a number, as in "well-known" or "3.5", is not that mark.
  const isMark = !/[\p{L}\p{N}]/u.test(phrase);
  const source = isMark ? `(?<![a-z\\d])${body}|${body}(?![a-z\\d])` : `(?<!\\p{sc=Latin})${body}(?!\\p{sc=Latin})`;
  return new RegExp(source, "giu");
}

function replacementCheck(old: RegExp, replacement?: RegExp): Check {
  return {
    applies: (draft) => count(draft, old) > 0,
    followed: (draft, final) =>
      count(final, old) < count(draft, old) && (!replacement || count(final, replacement) > count(draft, replacement)),
  };
}

function checkFor(key: string): Check | undefined {
  const [, kind, from = "", to = ""] = /^(\w+):([^>]*)>?(.*)$/.exec(key) ?? [];
  if (kind === "replace") return replacementCheck(patternOf(from), patternOf(to));
  if (kind === "drop") return replacementCheck(patternOf(from));
  if (key === "feature:korean_honorific>korean_plain") return replacementCheck(POLITE);
  if (key === "length:text:shorter")
    return { applies: () => true, followed: (draft, final) => final.length < 0.9 * draft.length };
  return undefined;
}

/** A rule that cannot be checked here, or that applies to none of the pairs, does not hold. */
export function holds(key: string, pairs: TextPair[]): boolean {
  const check = checkFor(key);
  if (!check) return false;
  const applicable = pairs.filter(([draft]) => check.applies(draft));
  return applicable.length > 0 && 2 * applicable.filter((pair) => check.followed(...pair)).length >= applicable.length;
}
