// Finds the lines of a skill that conflict with a rule, and suggests how to resolve each conflict.
// Rules and lines are compared by their claims. A claim is a subject with a value, such as "emoji: no" (see claims.ts).
// A clause's polarity is true if it asks for something, false if it forbids something, and otherwise undefined.
// A list item inherits the polarity of the line that introduces its list.
// The keys of `TOPIC_BY_SLOT` are the subjects "opening" and "closing". Its values are "greeting" and "sign-off".

import { z } from "zod";
import { foldText, quotedPhrases } from "../../lib/text/phrases.ts";
import { escapeRegExp, truncate } from "../../lib/text/strings.ts";
import type { Risk } from "../gate.ts";
import { type Condition, learnedRules, splitCondition, withDateStamp } from "../learned-rules.ts";
import { guidanceLines, scanLines } from "../markdown-lines.ts";
import { promptOf } from "../skill-file.ts";
import {
  type GuidelineClaim,
  guidelineClaimSchema,
  MAX_SENTENCE_LENGTH,
  parseClaims,
  parseClauses,
  phraseKey,
  stripLineMarkup,
  TOPIC_BY_SLOT,
} from "./claims.ts";
import { alreadySays, claimsConflict, createPhraseQuoter, impliesClaim, parseGuidelines } from "./compare.ts";
import {
  type ConflictResolution,
  findPhraseSpans,
  removeClause,
  splitIntoSentences,
  swapWords,
} from "./sentence-edits.ts";
import { RELATED_WORDS, TOPIC_SYNONYMS, TOPICS } from "./topics.ts";

export type { GuidelineClaim };

/** A stance is a structured form of a rule: the claims that it makes, and the words that it replaces. */
export const stanceSchema = z.object({
  claims: z.array(guidelineClaimSchema),
  main_claim: guidelineClaimSchema
    .nullish()
    .describe(
      "The claim that a line must make in order to state the whole rule. Null if no single claim states the rule. " +
        "Absent if the stance was parsed from text.",
    ),
  wanted: z
    .string()
    .optional()
    .describe("The preferred words, if a conflicting line can be fixed by swapping them in."),
  unwanted: z.array(z.string()).optional().describe("The words that the rule replaces or deletes."),
  overrides: z
    .array(z.string())
    .optional()
    .describe(
      "For a rule in a layer: the sentences of the team's skill that the rule overrides, as shown to the reviewer.",
    ),
});
export type Stance = z.infer<typeof stanceSchema>;

export interface Conflict {
  /** The conflicting sentence of the skill. */
  text: string;
  /** The context tag to which the line is limited, if any. */
  condition: Condition | null;
  /** Whether the line is a learned rule, rather than text that a person wrote. */
  isLearned: boolean;
  /** False if the sentence only mentions the rule's subject, and so might not conflict with the rule. */
  isCertain: boolean;
  /** An edit that resolves the conflict, if there is one that leaves the rest of the sentence intact. */
  resolution?: ConflictResolution;
}

/** Parses a stance from a rule's text. This is for rules with no stored stance: those not from the miner. */
export function parseStance(rule: string): Stance {
  return { claims: parseClaims(rule) };
}

export function stancesConflict(one: Stance, other: Stance): boolean {
  return one.claims.some((claim) => other.claims.some((existing) => claimsConflict(claim, existing)));
}

export function conflictRisk({ text, isCertain, resolution }: Conflict): Risk {
  const manualEditNote = resolution ? "" : ", which you would have to change yourself";
  return {
    code: "contradiction",
    detail: `It ${isCertain ? "conflicts" : "may conflict"} with this line${manualEditNote}: ${truncate(text, 150)}`,
  };
}

/** Whether the skill already states this rule unconditionally. */
export function isRuleStatedInSkill(content: string, rule: string, stance: Stance): boolean {
  const lines = guidanceLines(promptOf(content)).filter((line) => !splitCondition(line).condition);
  return isRuleStatedInLines(lines, rule, stance);
}

export function isRuleStatedInLines(lines: string[], rule: string, stance: Stance): boolean {
  const { main_claim: mainClaim } = stance;
  if (mainClaim === undefined) return alreadySays(lines, rule);
  const [quotePhrases, isRelevant] = [createPhraseQuoter(stancePhrases(stance)), relevanceFilter(stance)];
  return parseGuidelines(lines).some(({ text, inheritedPolarity }) => {
    if (text === rule) return true;
    if (!mainClaim || !isRelevant(text)) return false;
    const existing = parseClaims(quotePhrases(text.slice(0, MAX_SENTENCE_LENGTH)), inheritedPolarity);
    return !stancesConflict(stance, { claims: existing }) && existing.some((other) => impliesClaim(other, mainClaim));
  });
}

/**
 * The sentences that conflict with a rule's stance, or might conflict. `condition` is the context tag to which the rule
 * is limited, and a line that is limited to another value of that tag never conflicts. The stored stances of the
 * skill's mined rules can be passed in, keyed by rule text, so that those rules need no parsing.
 */
export function findConflicts(
  content: string,
  stance: Stance,
  { condition, storedStances }: { condition?: Condition | null; storedStances?: Map<string, Stance> } = {},
): Conflict[] {
  const [quotePhrases, isRelevant] = [createPhraseQuoter(stancePhrases(stance)), relevanceFilter(stance)];
  const guidance = guidanceLines(promptOf(content));
  const guidanceConflicts = parseGuidelines(guidance).flatMap(({ line, inheritedPolarity }): Conflict[] => {
    const splitLine = splitCondition(line);
    if (condition && splitLine.condition?.key === condition.key && splitLine.condition.value !== condition.value)
      return [];
    const stanceOf = (text: string): Stance => ({
      claims: parseClaims(quotePhrases(stripLineMarkup(text)), inheritedPolarity),
    });
    // A learned rule ends with the date stamp "(auto: DATE)".
    const [learnedRule] = line.includes("(auto: ") ? learnedRules(line) : [];
    const storedStance = learnedRule && storedStances?.get(learnedRule.text);
    if (
      learnedRule &&
      (storedStance || isRelevant(line)) &&
      stancesConflict(stance, storedStance || stanceOf(splitLine.unconditionalText))
    ) {
      const resolution = {
        before: withDateStamp(learnedRule.text, learnedRule.date),
        after: "",
        kind: "sentence",
      } as const;
      return [{ text: learnedRule.text, condition: splitLine.condition, isLearned: true, isCertain: true, resolution }];
    }
    if (storedStance || !isRelevant(line)) return [];
    return splitIntoSentences(splitLine.unconditionalText).flatMap((text) => {
      const conflict = findSentenceConflict(
        text,
        stance,
        text.length > MAX_SENTENCE_LENGTH ? { claims: [] } : stanceOf(text),
      );
      return conflict
        ? [
            {
              text,
              condition: splitLine.condition,
              isLearned: Boolean(learnedRule),
              ...conflict,
              ...(learnedRule && { resolution: undefined }),
            },
          ]
        : [];
    });
  });
  // A model copies the greeting or sign-off of an example, so examples can conflict with a rule too.
  const guidanceSet = new Set(guidance);
  const exampleConflicts = (isAboutOpeningOrClosing(stance) ? scanLines(promptOf(content)).lines : []).flatMap(
    ({ text }): Conflict[] => {
      const spans = guidanceSet.has(text)
        ? []
        : findOpeningOrClosingSpans(text, stance).filter(([start]) => !/\p{L}/u.test(text.slice(0, start)));
      const resolution = stance.wanted
        ? { ...swapWords(text, spans, stance.wanted), kind: "example" as const }
        : undefined;
      return spans.length > 0 ? [{ text, condition: null, isLearned: false, isCertain: true, resolution }] : [];
    },
  );
  return [...guidanceConflicts, ...exampleConflicts];
}

/** Compares a rule's `stance` with one sentence of the skill, whose own stance is `existing`. */
function findSentenceConflict(
  sentence: string,
  stance: Stance,
  existing: Stance,
): Pick<Conflict, "isCertain" | "resolution"> | undefined {
  const { wanted, claims } = stance;
  const opposingClaims = existing.claims.filter((other) => claims.some((claim) => claimsConflict(claim, other)));
  const sentenceQuotes = quotedPhrases(sentence).map(foldText);
  // The phrases that the sentence asks for and the rule opposes. In a claim about the opening or closing, the phrase is
  // the value. In any other claim, it is the subject.
  const opposingPhrases = opposingClaims
    .flatMap(({ subject, value }) => (subject in TOPIC_BY_SLOT ? value : value === "yes" ? subject : []))
    .filter((phrase) => !isAboutOpeningOrClosing(stance) || sentenceQuotes.some((quote) => quote.startsWith(phrase)));
  const openingOrClosingSpans = findOpeningOrClosingSpans(sentence, stance);
  const spans =
    openingOrClosingSpans.length > 0
      ? openingOrClosingSpans
      : opposingPhrases.flatMap((phrase) => findPhraseSpans(phrase, sentence)).slice(0, 1);
  if (wanted && spans.length > 0 && findPhraseSpans(wanted, sentence).length === 0) {
    return { isCertain: true, resolution: swapWords(sentence, spans, wanted) };
  }

  // The sentence quotes unwanted words without asking for them or forbidding them, so it is probably an example.
  const [quotedUnwanted] = (stance.unwanted ?? []).filter((phrase) =>
    sentenceQuotes.some((quote) => phraseKey(quote) === phraseKey(phrase)),
  );
  if (
    wanted &&
    quotedUnwanted &&
    opposingClaims.length === 0 &&
    parseClauses(sentence).every(({ polarity }) => polarity === undefined) &&
    !sentence.includes(wanted)
  ) {
    return { isCertain: false, resolution: swapWords(sentence, findPhraseSpans(quotedUnwanted, sentence), wanted) };
  }

  const isCertain = opposingClaims.length > 0 || (openingOrClosingSpans.length > 0 && !wanted);
  const hasSameSubject = existing.claims.some(({ subject }) => claims.some((claim) => claim.subject === subject));
  const isBan = claims[0]?.value === "no";
  const phrases = [...opposingPhrases, ...(stance.unwanted ?? [])];
  const findTopicWords = (part: string): string | undefined =>
    subjectPatterns(stance)
      .map((pattern) => foldText(part).match(pattern)?.[0])
      .find(Boolean) ??
    phrases.find(
      (phrase) => (isCertain || sentenceQuotes.includes(foldText(phrase))) && findPhraseSpans(phrase, part).length > 0,
    );
  // A clause that forbids the same thing as the rule agrees with it.
  const findOpposedTopicWords = (part: string): string | undefined =>
    isBan && isForbidding(part) ? undefined : findTopicWords(part);
  const mentionedTopic =
    parseClauses(sentence).length === 1 ? findOpposedTopicWords(sentence) : findTopicWords(sentence);
  if (isCertain) return { isCertain, resolution: removeClause(sentence, findOpposedTopicWords) };
  // 'Sign off with "Thanks"' is about the sign-off, so it does not conflict with a rule about thanking the reader.
  const isAboutClosing =
    !isAboutOpeningOrClosing(stance) && existing.claims.some(({ subject }) => subject === "closing");
  // No claims are opposed at this point, so a claim on the same subject agrees with the rule.
  if (hasSameSubject || isAboutClosing) return undefined;
  // A line that mentions what the rule bans probably asks for it, so that clause can be removed. If the rule is not a
  // ban, a person has to resolve the conflict.
  if (mentionedTopic)
    return { isCertain, resolution: isBan ? removeClause(sentence, findOpposedTopicWords) : undefined };
  return claims.some(({ subject }) => RELATED_WORDS[subject]?.test(foldText(sentence))) ? { isCertain } : undefined;
}

/** Whether a stance is about the greeting or the sign-off. */
const isAboutOpeningOrClosing = ({ claims }: Stance): boolean =>
  claims.some(({ subject }) => subject in TOPIC_BY_SLOT || Object.values(TOPIC_BY_SLOT).includes(subject));

const isForbidding = (text: string): boolean => parseClauses(text)[0]?.polarity === false;

/**
 * The spans of a greeting or sign-off that the rule replaces. A span is left out if the sentence bans the phrase
 * there, if the phrase is only the first word of a longer phrase, if it starts in lower case, or if it overlaps the
 * previous span.
 */
function findOpeningOrClosingSpans(sentence: string, stance: Stance): [start: number, end: number][] {
  const spans = (isAboutOpeningOrClosing(stance) ? (stance.unwanted ?? []) : []).flatMap((phrase) =>
    findPhraseSpans(phrase, sentence),
  );
  return spans
    .filter(([start, end]) => {
      const [prefix, words, suffix] = [sentence.slice(0, start), sentence.slice(start, end), sentence.slice(end)];
      const isCompletePhrase =
        /\s/.test(words) || /["“„「'`]$/.test(prefix) || /^(?:[,.!]|$| [\p{Lu}[{<])/u.test(suffix);
      return (
        !/^\p{Ll}/u.test(words) &&
        isCompletePhrase &&
        parseClauses(prefix.replace(/["“„'`]$/, "")).at(-1)?.polarity !== false
      );
    })
    .sort((a, b) => a[0] - b[0] || b[1] - a[1])
    .filter(([start], at, all) => start >= (all[at - 1]?.[1] ?? 0));
}

/** The phrases, in lower case, that a stance is about. */
function stancePhrases({ claims, unwanted = [] }: Stance): string[] {
  // A claim is about a literal phrase unless its subject is a topic, such as emoji, or is "instead of X". That subject
  // records a replacement, and its value is the words that replace X.
  const isPhrase = (claim: GuidelineClaim): boolean =>
    !claim.subject.startsWith("instead of ") && subjectPatterns({ claims: [claim] }).length === 0;
  const phrases = claims.filter(isPhrase).map(({ subject, value }) => (subject in TOPIC_BY_SLOT ? value : subject));
  return [...new Set([...phrases, ...unwanted.map(foldText)])];
}

/** Patterns for the words that name the subjects of a stance. */
function subjectPatterns({ claims }: Stance): RegExp[] {
  return claims.flatMap(({ subject }) => {
    // A rule that removes the section with the heading X has the subject "X section".
    if (subject.endsWith(" section")) return new RegExp(escapeRegExp(subject.replace(/ section$/, "")), "gu");
    const topic = subject.replace(/^(?:sentence|paragraph) (?=length)/, "");
    return [
      ...TOPICS.filter((other) => other.subject === topic).map(({ words }) => words),
      TOPIC_SYNONYMS[subject] ?? [],
    ].flat();
  });
}

/** Returns a cheap test of whether a line may concern the stance, so that most lines need not be parsed. */
function relevanceFilter(stance: Stance): (line: string) => boolean {
  const phrases = stancePhrases(stance);
  const patterns = [
    /["“„「`']/,
    ...subjectPatterns(stance),
    ...stance.claims.flatMap(({ subject }) => RELATED_WORDS[subject] ?? []),
    ...(isAboutOpeningOrClosing(stance) ? [/\b(?:open|start|begin|sign|clos|end|finish)|시작|끝|맺|마무리/] : []),
  ];
  return (line) => {
    const lower = foldText(line);
    return phrases.some((phrase) => lower.includes(phrase)) || patterns.some((pattern) => lower.search(pattern) >= 0);
  };
}

/** The sentences that people wrote in a skill, as opposed to its learned rules. */
export function handWrittenSentences(content: string): string[] {
  return parseGuidelines(guidanceLines(promptOf(content)))
    .filter(({ line }) => !line.includes("(auto: "))
    .flatMap(({ line }) => splitIntoSentences(line))
    .filter(({ length }) => length <= MAX_SENTENCE_LENGTH);
}
