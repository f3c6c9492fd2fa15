// Finds the lines of a skill that conflict with a rule, and suggests how to resolve each conflict.
import { foldText, quotedPhrases } from "../../lib/text/phrases.ts";
import { escapeRegExp, truncate } from "../../lib/text/strings.ts";
import type { Risk } from "../gate.ts";
import { type Condition, learnedRules, splitCondition, withDateStamp } from "../learned-rules.ts";
import { guidanceLines, scanLines } from "../markdown-lines.ts";
import { promptOf } from "../skill-file.ts";
import { type GuidelineClaim, guidelineClaimSchema, parseClaims, parseClauses, phraseKey, stripLineMarkup } from "./claims.ts";
import { alreadySays, claimsConflict, impliesClaim, parseGuidelines, phraseQuoter } from "./compare.ts";
import { type ConflictResolution, findPhraseSpans, lineSentences, swapWords, withoutPart } from "./sentence-edits.ts";
import { OTHER_NAMES, RELATED, TOPICS } from "./topics.ts";
import { z } from "zod";

export type { GuidelineClaim };

/** What a rule asks for, as data. */
export const stanceSchema = z.object({
  claims: z.array(guidelineClaimSchema),
  /** The claim that a line must make in order to state the whole rule. Absent if the stance was parsed from text. */
  essence: guidelineClaimSchema.nullish(),
  /** The preferred words, if a conflicting line can be fixed by swapping them in. */
  wanted: z.string().optional(),
  /** The words that it replaces or deletes. */
  unwanted: z.array(z.string()).optional(),
  /** For a rule in a layer: the team's sentences that the reviewer was told it overrides. */
  overrides: z.array(z.string()).optional(),
});
export type Stance = z.infer<typeof stanceSchema>;

export interface Conflict {
  /** The sentence of the skill. */
  text: string;
  condition: Condition | null;
  isLearned: boolean;
  /** False where the sentence only names the same subject, and may not conflict at all. */
  isCertain: boolean;
  /** An edit that resolves the conflict, if there is one that leaves the rest of the sentence intact. */
  resolution?: ConflictResolution;
}

const SLOTS: Record<string, string> = { opening: "greeting", closing: "sign-off" };
const LONGEST_SENTENCE = 600;

/** Parses the stance of a rule that has no stored one, because a model or a person wrote it. */
export function parseStance(rule: string): Stance {
  return { claims: parseClaims(rule) };
}

export function isOpposed(one: Stance, other: Stance): boolean {
  return one.claims.some((claim) => other.claims.some((held) => claimsConflict(claim, held)));
}

export function conflictRisk({ text, isCertain, resolution }: Conflict): Risk {
  const advice = resolution ? "" : ", which you would have to change yourself";
  return {
    code: "contradiction",
    detail: `It ${isCertain ? "goes" : "may go"} against this line${advice}: ${truncate(text, 150)}`,
  };
}

/** Whether the skill already states this rule unconditionally. */
export function skillStatesRule(content: string, rule: string, stance: Stance): boolean {
  const lines = guidanceLines(promptOf(content)).filter((line) => !splitCondition(line).condition);
  return linesStateRule(lines, rule, stance);
}

export function linesStateRule(lines: string[], rule: string, stance: Stance): boolean {
  const { essence } = stance;
  if (essence === undefined) return alreadySays(lines, rule);
  const [quote, isRelevant] = [phraseQuoter(phrasesOf(stance)), relevanceTest(stance)];
  return parseGuidelines(lines).some(({ text, inherited }) => {
    if (text === rule) return true;
    if (!essence || !isRelevant(text)) return false;
    const held = parseClaims(quote(text.slice(0, LONGEST_SENTENCE)), inherited);
    return !isOpposed(stance, { claims: held }) && held.some((other) => impliesClaim(other, essence));
  });
}

/**
 * The sentences that conflict with a stance, or might. `known` has the stored stances of the skill's mined rules, which
 * need no parsing. A line conditional on a different value of the same tag never conflicts.
 */
export function findConflicts(
  content: string,
  stance: Stance,
  { condition, known }: { condition?: Condition | null; known?: Map<string, Stance> } = {},
): Conflict[] {
  const [quote, isRelevant] = [phraseQuoter(phrasesOf(stance)), relevanceTest(stance)];
  const guidance = guidanceLines(promptOf(content));
  const inGuidance = parseGuidelines(guidance).flatMap(({ line, inherited }): Conflict[] => {
    const own = splitCondition(line);
    if (condition && own.condition?.key === condition.key && own.condition.value !== condition.value) return [];
    const read = (text: string): Stance => ({ claims: parseClaims(quote(stripLineMarkup(text)), inherited) });
    const [learned] = line.includes("(auto: ") ? learnedRules(line) : [];
    const data = learned && known?.get(learned.text);
    if (learned && (data || isRelevant(line)) && isOpposed(stance, data || read(own.bare))) {
      const resolution = { before: withDateStamp(learned.text, learned.date), after: "", kind: "sentence" } as const;
      return [{ text: learned.text, condition: own.condition, isLearned: true, isCertain: true, resolution }];
    }
    if (data || !isRelevant(line)) return [];
    return lineSentences(own.bare).flatMap((text) => {
      const found = conflictIn(text, stance, text.length > LONGEST_SENTENCE ? { claims: [] } : read(text));
      return found
        ? [
            {
              text,
              condition: own.condition,
              isLearned: Boolean(learned),
              ...found,
              ...(learned && { resolution: undefined }),
            },
          ]
        : [];
    });
  });
  // An example teaches a greeting or a sign-off as well as a rule does.
  const isGuidance = new Set(guidance);
  const inExamples = (hasSlot(stance) ? scanLines(promptOf(content)).lines : []).flatMap(({ text }): Conflict[] => {
    const places = isGuidance.has(text)
      ? []
      : formulasIn(text, stance).filter(([start]) => !/\p{L}/u.test(text.slice(0, start)));
    const resolution = stance.wanted
      ? { ...swapWords(text, places, stance.wanted), kind: "example" as const }
      : undefined;
    return places.length > 0 ? [{ text, condition: null, isLearned: false, isCertain: true, resolution }] : [];
  });
  return [...inGuidance, ...inExamples];
}

function conflictIn(
  sentence: string,
  stance: Stance,
  held: Stance,
): Pick<Conflict, "isCertain" | "resolution"> | undefined {
  const { wanted, claims } = stance;
  const rivals = held.claims.filter((other) => claims.some((claim) => claimsConflict(claim, other)));
  const quoted = quotedPhrases(sentence).map(foldText);
  const named = rivals
    .flatMap(({ subject, value }) => (subject in SLOTS ? value : value === "yes" ? subject : []))
    .filter((phrase) => !hasSlot(stance) || quoted.some((words) => words.startsWith(phrase)));
  const formulas = formulasIn(sentence, stance);
  const places =
    formulas.length > 0 ? formulas : named.flatMap((phrase) => findPhraseSpans(phrase, sentence)).slice(0, 1);
  if (wanted && places.length > 0 && findPhraseSpans(wanted, sentence).length === 0) {
    return { isCertain: true, resolution: swapWords(sentence, places, wanted) };
  }

  const [cited] = (stance.unwanted ?? []).filter((phrase) =>
    quoted.some((words) => phraseKey(words) === phraseKey(phrase)),
  );
  if (
    wanted &&
    cited &&
    rivals.length === 0 &&
    parseClauses(sentence).every(({ wants }) => wants === undefined) &&
    !sentence.includes(wanted)
  ) {
    return { isCertain: false, resolution: swapWords(sentence, findPhraseSpans(cited, sentence), wanted) };
  }

  const isCertain = rivals.length > 0 || (formulas.length > 0 && !wanted);
  const agrees = held.claims.some(({ subject }) => claims.some((claim) => claim.subject === subject));
  const isBan = claims[0]?.value === "no";
  const phrases = [...named, ...(stance.unwanted ?? [])];
  const wordsIn = (part: string): string | undefined =>
    namesOf(stance)
      .map((words) => foldText(part).match(words)?.[0])
      .find(Boolean) ??
    phrases.find(
      (phrase) => (isCertain || quoted.includes(foldText(phrase))) && findPhraseSpans(phrase, part).length > 0,
    );
  // A clause that forbids the same thing as the rule agrees with it.
  const against = (part: string): string | undefined => (isBan && isForbidding(part) ? undefined : wordsIn(part));
  const isNamed = parseClauses(sentence).length === 1 ? against(sentence) : wordsIn(sentence);
  if (isCertain) return { isCertain, resolution: withoutPart(sentence, against) };
  // 'Sign off with "Thanks"' is about the sign-off, and not about thanking.
  const isAboutClosing = !hasSlot(stance) && held.claims.some(({ subject }) => subject === "closing");
  if (agrees || isAboutClosing) return undefined;
  // A line that mentions something people remove probably asks for it. For a greeting, a mention does not say which
  // one.
  if (isNamed) return { isCertain, resolution: isBan ? withoutPart(sentence, against) : undefined };
  return claims.some(({ subject }) => RELATED[subject]?.test(foldText(sentence))) ? { isCertain } : undefined;
}

const hasSlot = ({ claims }: Stance): boolean =>
  claims.some(({ subject }) => subject in SLOTS || Object.values(SLOTS).includes(subject));

const isForbidding = (text: string): boolean => parseClauses(text)[0]?.wants === false;

/**
 * The spans of a greeting or sign-off that the rule replaces, except where it is banned or only shares a first word.
 */
function formulasIn(sentence: string, stance: Stance): [start: number, end: number][] {
  const places = (hasSlot(stance) ? (stance.unwanted ?? []) : []).flatMap((phrase) =>
    findPhraseSpans(phrase, sentence),
  );
  return places
    .filter(([start, end]) => {
      const [lead, words, rest] = [sentence.slice(0, start), sentence.slice(start, end), sentence.slice(end)];
      const isFormula = /\s/.test(words) || /["“„「'`]$/.test(lead) || /^(?:[,.!]|$| [\p{Lu}[{<])/u.test(rest);
      return !/^\p{Ll}/u.test(words) && isFormula && parseClauses(lead.replace(/["“„'`]$/, "")).at(-1)?.wants !== false;
    })
    .sort((a, b) => a[0] - b[0] || b[1] - a[1])
    .filter(([start], at, all) => start >= (all[at - 1]?.[1] ?? 0));
}

/** The phrases, in lower case, that a stance is about. */
function phrasesOf({ claims, unwanted = [] }: Stance): string[] {
  const isPhrase = (claim: GuidelineClaim): boolean =>
    !claim.subject.startsWith("instead of ") && namesOf({ claims: [claim] }).length === 0;
  const phrases = claims.filter(isPhrase).map(({ subject, value }) => (subject in SLOTS ? value : subject));
  return [...new Set([...phrases, ...unwanted.map(foldText)])];
}

/** The words that name the subjects of a stance. */
function namesOf({ claims }: Stance): RegExp[] {
  return claims.flatMap(({ subject }) => {
    if (subject.endsWith(" section")) return new RegExp(escapeRegExp(subject.replace(/ section$/, "")), "gu");
    const topic = subject.replace(/^(?:sentence|paragraph) (?=length)/, "");
    return [
      ...TOPICS.filter((other) => other.subject === topic).map(({ words }) => words),
      OTHER_NAMES[subject] ?? [],
    ].flat();
  });
}

/** A cheap pre-filter, so that most lines need not be parsed. */
function relevanceTest(stance: Stance): (line: string) => boolean {
  const phrases = phrasesOf(stance);
  const words = [
    /["“„「`']/,
    ...namesOf(stance),
    ...stance.claims.flatMap(({ subject }) => RELATED[subject] ?? []),
    ...(hasSlot(stance) ? [/\b(?:open|start|begin|sign|clos|end|finish)|시작|끝|맺|마무리/] : []),
  ];
  return (line) => {
    const lower = foldText(line);
    return phrases.some((phrase) => lower.includes(phrase)) || words.some((pattern) => lower.search(pattern) >= 0);
  };
}

/** The sentences that people wrote in a skill, as opposed to its learned rules. */
export function manualSentences(content: string): string[] {
  return parseGuidelines(guidanceLines(promptOf(content)))
    .filter(({ line }) => !line.includes("(auto: "))
    .flatMap(({ line }) => lineSentences(line))
    .filter(({ length }) => length <= LONGEST_SENTENCE);
}
