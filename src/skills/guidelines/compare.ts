// Compares a rule with the guidelines (instruction lines) of a skill: does it contradict one, or is it already stated?
// The rule and the guidelines are parsed into claims, each a subject with a value, such as "emoji: no" (see claims.ts).
// A claim is `unqualified` if its clause has no condition or other content. A clause's polarity is true if it asks for
// something, and false if it forbids something.

import { lettersAndDigits, QUOTED_PHRASE, quotedPhrases } from "../../lib/text/phrases.ts";
import { escapeRegExp } from "../../lib/text/strings.ts";
import { LIST_ITEM } from "../markdown-lines.ts";
import {
  type GuidelineClaim,
  guidelineStems,
  MAX_SENTENCE_LENGTH,
  MAX_UNPARSED_STEMS,
  parseClaims,
  parseClauses,
  polarityOf,
  stripLineMarkup,
} from "./claims.ts";
import { TOPICS } from "./topics.ts";

/**
 * One guideline. For a list item, `inheritedPolarity` is the polarity of the heading or line that introduces the
 * list, such as false under "Words to avoid".
 */
export interface Guideline {
  /** The line as it is written. */
  line: string;
  /** The line without its list marker, bold markers and date stamp. */
  text: string;
  inheritedPolarity: boolean | undefined;
}

/** A long paragraph is parsed one chunk at a time. A chunk ends at the end of a sentence if possible. */
const CHUNK = new RegExp(`.{1,${MAX_SENTENCE_LENGTH}}(?:[.!?。](?= )|$)|.{1,${MAX_SENTENCE_LENGTH}}`, "g");
/** The words that come before and after a phrase that a guideline mentions without quotation marks. */
const BEFORE_PHRASE = String.raw`\b(?:use|write|say|prefer|avoid|choose|instead of|rather than|over|replace|swap|drop|omit|leave out|words?|phrases?|terms?):?|, not|→|->|\b(?:replace|swap|change) \S+ (?:with|for|to)|\b(?:open|start|begin|greet|close|end|sign)[a-z -]{0,30} with|\b(?:avoid|banned|say|words|phrases):? (?:[\w' -]{1,30}, ){1,9}(?:or|and)?`;
const AFTER_PHRASE = String.raw`[.,;:!)→]|$| [-–—→(]| (?:instead|rather|not|over|or|and|with|for|to|in|when|as|at|unless|every\w*|always|followed|plus)\b`;

/** Whether a rule asks for the opposite of one of these lines. */
export function contradicts(lines: string[], rule: string): boolean {
  const claims = parseClaims(rule);
  return guidelineChunks(lines, rule).some(
    (line) =>
      parseClaims(line.text, line.inheritedPolarity).some((existing) =>
        claims.some((claim) => claimsConflict(claim, existing)),
      ) ||
      (!claims.some(({ unqualified }) => unqualified) &&
        hasSimilarClause(line, rule, { samePolarity: false, minSimilarity: 0.6 })),
  );
}

/** Whether one of these lines, in whatever words, already says all that the rule says. */
export function alreadySays(lines: string[], rule: string): boolean {
  const hasSameText = (line: string): boolean =>
    lettersAndDigits(stripLineMarkup(line)) === lettersAndDigits(stripLineMarkup(rule)) &&
    quotedPhrases(rule).every((phrase) => /\p{L}/u.test(phrase) || quotedPhrases(line).includes(phrase));
  if (lettersAndDigits(rule) !== "" && lines.some(hasSameText)) return true;
  const claims = parseClaims(rule);
  const definingClaims = definingClaimsOf(claims, rule);
  const isFullyParsed = parseClauses(rule).every(
    (clause) => clause.polarity === undefined || guidelineStems(clause.text).length <= MAX_UNPARSED_STEMS,
  );
  // If the rule has a number or a percentage, the line must have one too, although the values may differ. So "Be brief"
  // does not cover a rule with a word limit.
  const numberPattern = [/\d%/, /\b\d/].find((pattern) => pattern.test(rule));
  return guidelineChunks(lines, rule).some((line) => {
    const existing = parseClaims(line.text, line.inheritedPolarity);
    if (existing.some((other) => claims.some((claim) => claimsConflict(claim, other)))) return false;
    if (numberPattern && !numberPattern.test(line.text)) return false;
    const isCovered =
      definingClaims.length > 0 &&
      isFullyParsed &&
      definingClaims.every((claim) => existing.some((other) => impliesClaim(other, claim)));
    return (
      isCovered ||
      (!claims.some(({ unqualified }) => unqualified) &&
        hasSimilarClause(line, rule, { samePolarity: true, minSimilarity: 0.8 }))
    );
  });
}

/**
 * The claims that define a rule, from which its other claims follow. `Write "use" instead of "utilize"` is about
 * "utilize", and `Open with "Hi"` is about the opening.
 */
function definingClaimsOf(claims: GuidelineClaim[], rule: string): GuidelineClaim[] {
  const topics = claims.filter(({ subject }) => TOPICS.some((topic) => topic.subject === subject));
  if (topics.length > 0 && /such as|같은/.test(rule)) return topics;
  const openingsAndClosings = claims.filter(({ subject }) => subject === "opening" || subject === "closing");
  if (openingsAndClosings.length > 0) return openingsAndClosings;
  const replacement = claims.find(({ subject }) => subject.startsWith("instead of "));
  return replacement ? claims.filter(({ subject }) => `instead of ${subject}` === replacement.subject) : claims;
}

/**
 * Whether two claims give one subject incompatible values. A new claim that asks for fewer of something ("emoji: few")
 * is compatible with an existing ban on it ("emoji: no").
 */
export function claimsConflict(claim: GuidelineClaim, existing: GuidelineClaim): boolean {
  if (claim.subject !== existing.subject || claim.value === existing.value) return false;
  return !(claim.value === "few" && existing.value === "no") && !isVariantOf(claim.value, existing.value);
}

/** Whether the claim `existing` makes `claim` redundant. */
export function impliesClaim(existing: GuidelineClaim, claim: GuidelineClaim): boolean {
  const isOpeningOrClosing = /^(?:opening|closing)$/.test(claim.subject);
  return (
    claim.subject === existing.subject &&
    !claimsConflict(claim, existing) &&
    existing.unqualified &&
    (claim.unqualified || isOpeningOrClosing)
  );
}

/** Whether one phrase extends the other, as "Hi there" extends "Hi". */
function isVariantOf(phrase: string, other: string): boolean {
  return phrase.startsWith(`${other} `) || other.startsWith(`${phrase} `);
}

/**
 * The fallback for subjects that the parser does not know. Two clauses match if they have nearly the same word stems
 * (by Jaccard similarity), and the same or the opposite polarity, as `samePolarity` specifies. With `samePolarity`,
 * every clause of the rule must match a clause of the line. Otherwise one match is enough.
 */
function hasSimilarClause(
  line: Guideline,
  rule: string,
  options: { samePolarity: boolean; minSimilarity: number },
): boolean {
  if (quotedPhrases(rule).length > 0) return false;
  const clauseStems = (text: string, inheritedPolarity?: boolean): { stems: Set<string>; polarity: boolean }[] =>
    parseClauses(text, inheritedPolarity)
      .map((clause) => ({ stems: new Set(guidelineStems(clause.text)), polarity: clause.polarity ?? true }))
      .filter(({ stems }) => stems.size > 0);
  const [ruleClauses, existing] = [clauseStems(rule), clauseStems(line.text, line.inheritedPolarity)];
  const matched = ruleClauses.filter(({ stems, polarity }) =>
    existing.some(
      (other) =>
        (polarity === other.polarity) === options.samePolarity &&
        (stems.size > 1 || (ruleClauses.length === 1 && existing.length === 1)) &&
        stems.intersection(other.stems).size >= options.minSimilarity * stems.union(other.stems).size,
    ),
  );
  return matched.length > 0 && (!options.samePolarity || matched.length === ruleClauses.length);
}

/** Splits the guidelines into chunks, and adds quotation marks wherever they mention a phrase that the rule quotes. */
function guidelineChunks(lines: string[], rule: string): Guideline[] {
  const quotePhrases = createPhraseQuoter(parseClauses(rule).flatMap(({ phrases }) => phrases));
  return parseGuidelines(lines).flatMap((guideline) =>
    (guideline.text.match(CHUNK) ?? []).map((chunk) => ({ ...guideline, text: quotePhrases(chunk) })),
  );
}

/** Parses the lines other than headings. List items inherit the polarity of the line that introduces their list. */
export function parseGuidelines(lines: string[]): Guideline[] {
  let inheritedPolarity: boolean | undefined;
  return lines.flatMap((line) => {
    const text = stripLineMarkup(line);
    const isHeading = text.startsWith("#");
    const isItem = LIST_ITEM.test(line);
    if (isHeading || (!isItem && text !== "")) {
      const introducesList = (isHeading || text.endsWith(":")) && text.length < 60 && !/\bdo'?s\b/i.test(text);
      inheritedPolarity = introducesList ? polarityOf(text.toLowerCase().replace(/^#+ /, "")) : undefined;
    }
    return isHeading || !/\p{L}|"/u.test(text)
      ? []
      : { line, text, inheritedPolarity: isItem ? inheritedPolarity : undefined };
  });
}

/**
 * Returns a function that puts quotation marks around these phrases, and around any greeting or sign-off, where a line
 * mentions them. People often omit the marks, as in "Always open with Dear".
 */
export function createPhraseQuoter(phrases: string[]): (line: string) => string {
  const escapedPhrases = phrases
    .filter((phrase) => /\p{L}/u.test(phrase))
    .sort((a, b) => b.length - a.length)
    .map(escapeRegExp);
  const anyPhrase = escapedPhrases.join("|") || "(?!)";
  const mentionPatterns = [
    new RegExp(
      `(?=[*_]?(?:${anyPhrase}))(?<=(?:${BEFORE_PHRASE}) ?)\\b[*_]?(${anyPhrase})[*_]?(?=${AFTER_PHRASE})`,
      "giu",
    ),
    new RegExp(`^[*_]?(${anyPhrase})[*_]?(?=[.,]?$| (?:→|->))`, "giu"),
    new RegExp(
      `(?<![\\p{L}])(${anyPhrase})(?=[은는을를]? (?:대신|말고|금지|쓰|쓴|사용)|으?로 |(?:이?라는|같은) )`,
      "giu",
    ),
    /(?<=\b(?:[Oo]pen|[Ss]tart|[Bb]egin|[Gg]reet|[Cc]lose|[Ee]nd|[Ss]ign)\b[a-z -]{0,30} with |(?:[Gg]reeting|[Ss]ign-?off): (?!.*["“]))(\p{Lu}\p{Ll}+(?: (?:regards|wishes|you|there|thanks))?)\b/gu,
  ];
  const quoteMentions = (line: string, pattern: RegExp): string => {
    const quotedRanges = Array.from(
      line.matchAll(QUOTED_PHRASE),
      ({ 0: text, index }) => [index, index + text.length] as const,
    );
    return line.replace(pattern, (match, phrase: string, at: number) =>
      quotedRanges.some(([start, end]) => at >= start && at < end) ? match : `"${phrase}"`,
    );
  };
  return (line) => mentionPatterns.reduce(quoteMentions, line);
}
