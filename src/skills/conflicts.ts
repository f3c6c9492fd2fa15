// Finds the lines of a skill that a rule goes against, and how each could be changed to agree with it.
import { clip } from "../text/clip.ts";
import { literalPattern } from "../text/regex.ts";
import { type Condition, splitCondition } from "./conditions.ts";
import { guidanceLines, LIST_ITEM } from "./markdown-lines.ts";
import { type Claim, claimsOf } from "./risks/claims.ts";
import { bare, clausesOf, wantsOf } from "./risks/clauses.ts";
import { fold, QUOTED, quotedPhrases, squash } from "./risks/phrases.ts";
import type { Edit, Risk } from "./risks/risk.ts";
import { alreadySays, clash, covers, guidelinesIn, quoterOf } from "./risks/stance.ts";
import { RELATED, TOPICS } from "./risks/topics.ts";
import { learnedRules, stamped } from "./rule-lines.ts";
import { promptOf } from "./skill-file.ts";

export type { Claim };

/** What a rule asks for, as data. */
export interface Stance {
  claims: Claim[];
  /** The one claim that a line must make to say all that the rule does. Absent for a rule that was read from its text. */
  essence?: Claim | null;
  /** The words that it wants, where a line that names others can be set right by a swap. */
  wanted?: string;
  /** The words that it replaces or deletes. */
  unwanted?: string[];
}

export interface Conflict {
  /** The sentence of the skill. */
  text: string;
  condition: Condition | null;
  isLearned: boolean;
  /** How to end the conflict. Absent where the sentence only touches the same subject, and may not conflict at all. */
  resolution?: Edit & { statesRule: boolean };
}

const SLOTS: Record<string, string> = { opening: "greeting", closing: "sign-off" };
const SENTENCE_BREAK = /(?<=[.!?]["”*]*)(?<!\b(?:e\.g|i\.e|Mrs?|Ms|Dr|etc|vs)\.)\s+(?=\S)|(?<=。)/g;
const CLAUSE_BREAK = /[,;] (?:and |but |then )?| (?:and|but) (?:then )?/g;
const LONGEST_SENTENCE = 600;

/** For a rule that has only its words: one that a model or a person wrote. */
export function stanceOfText(rule: string): Stance {
  return { claims: claimsOf(rule) };
}

export function isOpposed(one: Stance, other: Stance): boolean {
  return one.claims.some((claim) => other.claims.some((held) => clash(claim, held)));
}

export function conflictRisk({ text, resolution }: Conflict): Risk {
  return {
    code: "contradiction",
    detail: `It ${resolution ? "goes" : "may go"} against this line: ${clip(text, 150)}`,
  };
}

/** Whether a line of the skill says this rule, and not just for some situation. */
export function isStated(content: string, rule: string, stance: Stance): boolean {
  const lines = guidanceLines(promptOf(content)).filter((line) => !splitCondition(line).condition);
  return linesState(lines, rule, stance);
}

export function linesState(lines: string[], rule: string, stance: Stance): boolean {
  const { essence } = stance;
  if (essence === undefined) return alreadySays(lines, rule);
  const [quote, isRelevant] = [quoterOf(phrasesOf(stance)), relevanceTest(stance)];
  return guidelinesIn(lines).some(({ text, inherited }) => {
    if (text === rule) return true;
    if (!essence || !isRelevant(text)) return false;
    const held = claimsOf(quote(text.slice(0, LONGEST_SENTENCE)), inherited);
    return !isOpposed(stance, { claims: held }) && held.some((other) => covers(other, essence));
  });
}

/**
 * The sentences that ask for something else, or that may. `known` has the stances of the skill's mined rules, which
 * need no reading. Lines for another value of the rule's own tag never meet it.
 */
export function findConflicts(
  content: string,
  stance: Stance,
  { condition, known }: { condition?: Condition | null; known?: Map<string, Stance> } = {},
): Conflict[] {
  const [quote, isRelevant] = [quoterOf(phrasesOf(stance)), relevanceTest(stance)];
  return guidelinesIn(guidanceLines(promptOf(content))).flatMap(({ line, inherited }): Conflict[] => {
    const own = splitCondition(line);
    if (condition && own.condition?.key === condition.key && own.condition.value !== condition.value) return [];
    const read = (text: string): Stance => ({ claims: claimsOf(quote(bare(text)), inherited) });
    const [learned] = line.includes("(auto: ") ? learnedRules(line) : [];
    const data = learned && known?.get(learned.text);
    if (learned && (data || isRelevant(line)) && isOpposed(stance, data || read(own.bare))) {
      const resolution = { before: stamped(learned.text, learned.date), after: "", statesRule: false };
      return [{ text: learned.text, condition: own.condition, isLearned: true, resolution }];
    }
    if (data || !isRelevant(line)) return [];
    return splitOutsideQuotes(own.bare.replace(LIST_ITEM, "").trim(), SENTENCE_BREAK).flatMap((text) => {
      if (text.length > LONGEST_SENTENCE)
        return mentions(text, stance) ? [{ text, condition: own.condition, isLearned: false }] : [];
      const found = { text, condition: own.condition, isLearned: Boolean(learned) };
      const held = read(text);
      const resolution = learned ? undefined : resolve(text, stance, held, read);
      if (resolution) return [{ ...found, resolution }];
      const agrees = held.claims.some(({ subject }) => stance.claims.some((claim) => claim.subject === subject));
      return !agrees && mentions(text, stance) ? [found] : [];
    });
  });
}

/** The phrases, in lower case, that a stance is about. */
function phrasesOf({ claims, unwanted = [] }: Stance): string[] {
  const isPhrase = ({ subject }: Claim): boolean =>
    !subject.startsWith("instead of ") && topicWords(subject).length === 0;
  const phrases = claims.filter(isPhrase).map(({ subject, value }) => (subject in SLOTS ? value : subject));
  return [...new Set([...phrases, ...unwanted.map(fold)])];
}

function topicWords(subject: string): RegExp[] {
  const topic = subject.replace(/^(?:sentence|paragraph) (?=length)/, "");
  return [...TOPICS.filter((other) => other.subject === topic).map(({ words }) => words), ...(RELATED[subject] ?? [])];
}

/** Whether a sentence names the subject of a stance, or quotes the words that it replaces. */
function mentions(sentence: string, { claims, unwanted = [] }: Stance): boolean {
  const lower = fold(sentence);
  const quoted = quotedPhrases(sentence).map(squash);
  return (
    claims.some(({ subject }) => topicWords(subject).some((words) => lower.search(words) >= 0)) ||
    unwanted.some((phrase) => squash(phrase) !== "" && quoted.includes(squash(phrase)))
  );
}

/** A quick test that spares most lines a full reading. */
function relevanceTest(stance: Stance): (line: string) => boolean {
  const phrases = phrasesOf(stance);
  const hasSlot = stance.claims.some(({ subject }) => subject in SLOTS || Object.values(SLOTS).includes(subject));
  return (line) => {
    const lower = fold(line);
    const mayNameFormula = hasSlot && /\b(?:open|start|begin|sign|clos|end|finish)|시작|끝|맺|마무리/.test(lower);
    return (
      mayNameFormula ||
      /["“„「`']/.test(line) ||
      phrases.some((phrase) => lower.includes(phrase)) ||
      mentions(line, stance)
    );
  };
}

/** Swaps the words where that is all that is wrong, and otherwise takes out the clauses that conflict. */
function resolve(
  sentence: string,
  stance: Stance,
  held: Stance,
  read: (text: string) => Stance,
): Conflict["resolution"] {
  const { wanted, unwanted = [] } = stance;
  const isSlot = stance.claims.some(({ subject }) => subject in SLOTS);
  const rivals = held.claims.filter((other) => stance.claims.some((claim) => clash(claim, other)));
  // In a language that code cannot read, a formula that the drafts do use is taken to be asked for.
  const named =
    isSlot && wantsOf(fold(sentence)) === undefined
      ? quotedPhrases(sentence).flatMap((quoted) => unwanted.filter((phrase) => fold(quoted).startsWith(fold(phrase))))
      : [];
  if (rivals.length === 0 && named.length === 0) return undefined;

  const phrases = [
    ...rivals.flatMap(({ subject, value }) => (subject in SLOTS ? value : value === "yes" ? subject : [])),
    ...named,
  ];
  const [place] = phrases.flatMap((phrase) => placesOf(phrase, sentence));
  if (wanted && place && placesOf(wanted, sentence).length === 0) {
    return { ...narrowed(sentence, place, wanted), statesRule: true };
  }
  const parts = splitOutsideQuotes(sentence.replace(/[.!。]$/, ""), CLAUSE_BREAK);
  const stands = (part: string): boolean => clausesOf(part)[0]?.wants !== undefined;
  // A part without a verb belongs to the one before it.
  const kept = parts.filter((_, at) => {
    const head = parts.slice(0, at + 1).findLast(stands) ?? parts[0] ?? "";
    return !isOpposed(stance, read(head));
  });
  const rest =
    kept.length < parts.length ? kept.join(" and ").replace(/^\p{Ll}/u, (letter) => letter.toUpperCase()) : "";
  return { before: sentence, after: rest && `${rest}.`, statesRule: false };
}

/** Where a phrase stands in a text as whole words. */
export function placesOf(phrase: string, text: string): [start: number, end: number][] {
  const edge = String.raw`[\p{LC}\p{N}]`;
  const pattern = new RegExp(`(?<!${edge})${literalPattern(phrase)}(?!${edge})`, "giu");
  return Array.from(text.matchAll(pattern), ({ 0: found, index }) => [index, index + found.length]);
}

/**
 * A swap as an edit of its sentence. Where another clause has a phrase or a figure of its own, only this clause is
 * taken, so that a change to the other still fits afterwards.
 */
export function narrowed(sentence: string, [start, end]: [number, number], words: string): Edit {
  const breaks = breaksOutsideQuotes(sentence, CLAUSE_BREAK);
  const from = breaks.findLast(([, after]) => after <= start)?.[1] ?? 0;
  const to = breaks.find(([before]) => before >= end)?.[0] ?? sentence.length;
  const isShared = /[\d"“„「]/.test(sentence.slice(0, from) + sentence.slice(to));
  const [first, last] = isShared ? [from, to] : [0, sentence.length];
  return {
    before: sentence.slice(first, last),
    after: sentence.slice(first, start) + words + sentence.slice(end, last),
  };
}

function breaksOutsideQuotes(text: string, pattern: RegExp): [start: number, end: number][] {
  const spans = (found: RegExp): [number, number][] =>
    Array.from(text.matchAll(found), ({ 0: match, index }) => [index, index + match.length]);
  const quoted = spans(QUOTED);
  return spans(pattern).filter(([at]) => at < text.length && !quoted.some(([start, end]) => at > start && at < end));
}

function splitOutsideQuotes(text: string, pattern: RegExp): string[] {
  const breaks = breaksOutsideQuotes(text, pattern);
  return [...breaks, [text.length]].map(([end], at) => text.slice(breaks[at - 1]?.[1] ?? 0, end));
}

/** The sentences of the owner's own lines. */
export function ownSentences(content: string): string[] {
  return guidelinesIn(guidanceLines(promptOf(content)))
    .filter(({ line }) => !line.includes("(auto: "))
    .flatMap(({ line }) => splitOutsideQuotes(line.replace(LIST_ITEM, "").trim(), SENTENCE_BREAK))
    .filter(({ length }) => length <= LONGEST_SENTENCE);
}
