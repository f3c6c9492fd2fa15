// A pattern-based parser for guidelines: the lines of a skill that give instructions, in English or Korean. It splits a
// guideline into clauses, and extracts what each clause asks for as claims. A claim is a subject with a value, such as
// "emoji: no" or "opening: hi".

import { z } from "zod";
import { hasPictograph } from "../../lib/text/emoji.ts";
import { FUNCTION_WORDS, foldedWords, QUOTED_PHRASE, wordSet } from "../../lib/text/phrases.ts";
import { UNAMBIGUOUS_GREETING, UNAMBIGUOUS_SIGN_OFF } from "../../lib/text/salutations.ts";
import { LIST_ITEM } from "../markdown-lines.ts";
import { KOREAN_ENDINGS, TOPICS } from "./topics.ts";

/** A part of a guideline that asks for one thing, or forbids it. */
export interface Clause {
  /** In lower case, with each quoted phrase replaced by `¤`. */
  text: string;
  /** The quoted phrases, in order, normalised by `phraseKey`. */
  phrases: string[];
  /** True if the clause asks for something, false if it forbids something, and undefined if it only describes. */
  polarity: boolean | undefined;
}

/** The longest text that is parsed for claims in one piece. */
export const MAX_SENTENCE_LENGTH = 600;

const INSTRUCTION_VERBS =
  "use|write|say|prefer|choose|open|start|begin|greet|close|end|sign|keep|add|include|be|stay|go|try|put|just|always";
const CLAUSE_BREAK = new RegExp(
  [
    String.raw`[.!?。](?: |$)|;| [-–—|] |\bbut\b|[,:] (?=(?:and |then )?(?:${INSTRUCTION_VERBS})\b)| and (?=(?:use|write|say|keep|add)\b)`,
    String.raw`(?=\b(?:instead of|rather than|in place of|without)\b|\bover ¤)|(?<=\S,? |\()(?=(?:not|never) (?:with )?¤)(?<!do )|(?<=, |\(| and )(?=(?:not|never|no|avoid|don't|do not)\b)`,
    "(?<=말고|없이 |않고|않으며|빼고|대신에? |보다는? |아니라|[고며되],|쓰고 |하고 )",
  ].join("|"),
);
/**
 * Normalises phrasings before parsing: "never omit X" becomes "keep X", and "replace X with Y" becomes
 * "avoid X; use Y".
 */
const REWRITES: [RegExp, string][] = [
  [
    /\b(?:don't|do not|never) (?:forget|hesitate|be afraid|omit|skip|drop|remove|avoid|leave out|cut|delete)\b/g,
    "keep",
  ],
  [/\b(?:don't|do not|never) (?:replace|swap|change|shorten)\b/g, "keep"],
  [/\b(?:replace|swap|change|turn) ([^;.]{1,80}?) (?:with|for|to|into|by) /g, "avoid $1; use "],
  [/¤ ?(?:→|->|=>) ?(?=¤)/g, "avoid ¤; use "],
  [/\bno (?:more|longer) than\b|\b(?:do not|don't|never) exceed\b/g, "use at most"],
  [/¤[은는을를]? (?=¤으?로 (?:바[꾸꾼꿔꿀]|고[치친쳐칠]|쓴|쓰|씁))/g, "¤ 대신 "],
  [/짧은 문장[은을] 이어서?/g, "문장은 길게"],
  [/(?<=japanese.{0,80})(?:polite|plain) (?=ending)/g, ""],
  [/(?:빼|생략하|빠뜨리|잊)지 (?:않|말|마)\S*/g, "쓴다"],
];
const STARTS_WITH_CONTRAST = /^ ?(?:not|instead of|rather than|over)\b/;
const PROHIBITION =
  /\b(?:not|never|no|nor|none|avoid\w*|without|instead of|rather than|in place of|ban(?:ned)?|forbidden|prohibited|discouraged|drop|cut(?! (?:the )?(?:length|about|to))|remove|delete|omit|skip|strip|stop \w+ing|leave (?:¤ )?out|refrain)\b|n't\b|^ ?over ¤|❌|않|말 것|말고|말라|[말마]$|마라|마세요|마십|말아|금지|피[하한할해합]|[뺀뺄뺍]|빼|삭제|제거|지양|대신|보다는? $|없이|자제|삼[가간]|생략|지[운우웁]|아니라|(?:^| )안 /;
const AFFIRMATIVE_INSTRUCTION = new RegExp(
  String.raw`^\W*(?:(?:please|and|then|in \w+,) )?(?:${INSTRUCTION_VERBS}|make|give|aim|format|address|answer|reply|respond|break|sprinkle|cut|shorten|limit|finish|present|list|spell|explain|sound|join|separate|set out|leave)\b|\b(?:always|must|should|prefer(?:red)?|feel free|freely|welcome|encouraged|allowed|required|(?:is|are) (?:fine|ok|okay|good)|we (?:use|write|say|open|sign|like|love))\b|^\W*(?:tone|style|voice|length|greeting|salutation|sign-?off|closing|말투|어조|문체|인사말?|맺음말) ?:|✅|[쓴쓸씁써]|쓰[고세십기며되]|사용|유지|작성|[넣붙]|시작|[끝맺]|마무리|항상|반드시|답[한하할합변]|말한|권장|활용|정리|줄[인이여]|바[꾸꾼꿔꿀]|고[치친쳐칠]|통일|설명한|응대|[한른]다|세요|십시오`,
);

/**
 * Splits a line into clauses. `inheritedPolarity` is the polarity that the line's heading implies, such as false under
 * "Words to avoid".
 */
export function parseClauses(line: string, inheritedPolarity?: boolean): Clause[] {
  const phrases: string[] = [];
  const withoutExamples = stripLineMarkup(line).replace(/, as in "[^"]*" for "[^"]*"|\(예: [^()]*\)/g, "");
  const withQuotesReplaced = withoutExamples.replace(QUOTED_PHRASE, (quoted) => {
    phrases.push(phraseKey(quoted.slice(1, -1)));
    return "¤";
  });
  const rewritten = REWRITES.reduce(
    (text, [from, to]) => text.replace(from, to),
    withQuotesReplaced.toLowerCase().replace(/’/g, "'"),
  );
  const texts = rewritten.split(CLAUSE_BREAK).filter((text) => text.trim() !== "");
  return texts.map((text, index) => ({
    text,
    phrases: phrases.splice(0, text.split("¤").length - 1),
    // In `"Hi", not "Dear"` only the contrast shows that the first phrase is wanted.
    polarity:
      polarityOf(text) ??
      ((text.includes("¤") && STARTS_WITH_CONTRAST.test(texts[index + 1] ?? "")) || inheritedPolarity),
  }));
}

/** A line without its list marker, its bold markers, and the "(auto: …)" date stamp of a learned rule. */
export function stripLineMarkup(line: string): string {
  return line
    .normalize()
    .replace(LIST_ITEM, "")
    .replace(/\(auto: [\d-]{10}\)|\*\*(?!")|¤/g, "")
    .replace(/\s+/g, " ")
    .trim();
}

/** Normalises a phrase for comparison: lower case, without surrounding punctuation or placeholders. */
export function phraseKey(phrase: string): string {
  const lower = phrase.toLowerCase().replace(/’/g, "'").trim();
  const words = lower.replace(/\{\{?[^{}]*\}\}?|\[[^[\]]*\]|<[^<>]*>/g, "");
  return /[\p{L}\p{N}](?:.*[\p{L}\p{N}])?/u.exec(words)?.[0] ?? lower;
}

/** True if a lower-case text asks for something, false if it forbids something, and otherwise undefined. */
export function polarityOf(text: string): boolean | undefined {
  return PROHIBITION.test(text) ? false : AFFIRMATIVE_INSTRUCTION.test(text) || undefined;
}

/** What a guideline asks for. Two claims on one subject with different values cannot both be followed. */
export const guidelineClaimSchema = z.object({
  subject: z.string(),
  value: z.string().describe('"yes", "no", "few", or the phrase to use, as for the opening of a message.'),
  unqualified: z
    .boolean()
    .describe("True if the clause has no condition or other content, so the claim captures all of it."),
});
export type GuidelineClaim = z.infer<typeof guidelineClaimSchema>;

/**
 * A slot is a position in a message that only one phrase can fill: the opening or the closing. A claim about a slot has
 * that phrase as its value ("opening: hi"), whereas a claim about the slot's topic has yes or no ("greeting: yes").
 */
export const TOPIC_BY_SLOT: Record<string, string> = { opening: "greeting", closing: "sign-off" };
/** Words that show that a clause is about a slot. */
const SLOT_WORDS: [slot: string, words: RegExp][] = [
  [
    "opening",
    /\b(?:open(?:s|ing)?|greet\w*|salutation|(?:start|begin)(?: \w+){0,3} with)\b|(?<!끝|끝 |마무리 )인사|시작/,
  ],
  ["closing", /\b(?:sign(?:s|ing)?(?:[- ]?offs?)?|clos(?:e|ing)|(?:end|finish)(?: \w+){0,3} with)\b|맺|끝|마무리|마친/],
];
/** Phrases that are a greeting or a sign-off even if the line does not say so. */
const SLOT_PHRASES: [slot: string, words: RegExp][] = [
  ["opening", UNAMBIGUOUS_GREETING],
  ["closing", UNAMBIGUOUS_SIGN_OFF],
];
const CONDITION_WORDS = /\b(?:in(?! place of)|when|for|unless|if|on|except)\b|때|에서|에게|경우/;
const ASKS_FOR_FEWER =
  /\b(?:sparingly|fewer|less|rarely|at most (?:one|two|\d)|limit|minimi[sz]e|overuse|too many)\b|적게|줄[인이여]|남용|남발|최소|필요할 때만/;
/** Stop words: instruction verbs and generic nouns that do not narrow down a guideline's subject. */
const STOP_WORDS = wordSet(`
  use using write written writing say prefer keep add include always never not no don't avoid without instead rather
  please must freely feel free welcome encouraged allowed fine ok okay make give aim stay go put just drop cut remove
  leave omit skip more much very about around roughly only liberally often plenty lots possible ever need needed
  reply replies answer answers response responses message messages email emails mail text texts draft drafts output
  tone style voice language length word words phrase phrases term sentence sentences paragraph paragraphs point
  open start begin close end sign friendly warm clear polite professional direct plain simple customer customers
  fewer otherwise ones join choppy break set several points steps key divide fits warmth adds ending endings speech
  reader reader's name comma full stop width ascii ideographic character english korean`);
const KOREAN_STOP_WORDS =
  /^(?:[쓴쓰쓸씁써않말마뺀빼넣붙한하할합것더꼭늘때]|사용|유지|작성|항상|반드시|절대|금지|대신|답|응답|글|문장|메일|이메일|본문|모든|자유|적극|활용|가능|최대|되도록|피[하한할해]|고객|표현|어조|말투|문체|생략|없이|정리|초안|분량|평소|약$|안팎|어미|부호|문구|같은|필요|영어|어울리|곳|여러|항목|단계|핵심|단어|나누|문단|받는|사람|이름|인사말|맺음말|시작|끝내|마세|\d|[은는이가을를로]$|으로$|[히게]$)/;

/** A clause with more stemmed content words than this says something that its claims do not capture. */
export const MAX_UNPARSED_STEMS = 3;

/**
 * The claims of one guideline. A claim's subject is a topic, a slot, a quoted phrase, or "instead of X". In the last
 * case, its value is the phrase that replaces X.
 */
export function parseClaims(line: string, inheritedPolarity?: boolean): GuidelineClaim[] {
  const clauses = parseClauses(line, inheritedPolarity);
  // A clause with no verb, such as "Short and warm", counts as an instruction only if it is the whole line, or if it
  // asks for fewer of something.
  const instructionClauses = clauses.filter(
    ({ text, polarity }) => polarity !== undefined || clauses.length === 1 || ASKS_FOR_FEWER.test(text),
  );
  const allClaims = instructionClauses.flatMap((clause) => [...topicClaims(clause), ...phraseClaims(clause)]);
  // "Numbered lists instead of bullets" rejects one kind of list, but still asks for lists.
  const isRejectedVariant = ({ subject, value }: GuidelineClaim): boolean =>
    value === "no" && allClaims.some((other) => other.subject === subject && other.value === "yes");
  const claims = /instead of|rather than|대신/.test(line)
    ? allClaims.filter((claim) => !isRejectedVariant(claim))
    : allClaims;
  const [unwanted, wanted] = [false, true].map((polarity) =>
    clauses.filter((clause) => clause.polarity === polarity).flatMap(({ phrases }) => phrases),
  );
  if (unwanted?.length !== 1 || wanted?.length !== 1) return claims;
  return [...claims, { subject: `instead of ${unwanted[0]}`, value: String(wanted[0]), unqualified: true }];
}

/** The content words of a clause, roughly stemmed. */
export function guidelineStems(text: string): string[] {
  return foldedWords(text)
    .filter((word) => !FUNCTION_WORDS.has(word) && !STOP_WORDS.has(word) && !KOREAN_STOP_WORDS.test(word))
    .map((word) => (/^[가-힣]/.test(word) ? word.slice(0, 2) : word.replace(/(?:ing|ed|es|e|s|ly)$/, "").slice(0, 6)));
}

/**
 * The claims that a clause makes about the subjects in `TOPICS`, such as emoji or lists. A topic's `affirmsSubject` is
 * false if its words name the subject's opposite, as "casual" does for "formal".
 */
function topicClaims({ text, polarity }: Clause): GuidelineClaim[] {
  const mentionedTopics = TOPICS.filter(({ words }) => text.search(words) >= 0);
  if (mentionedTopics.length === 0) return [];
  const otherStems = guidelineStems(
    mentionedTopics.reduce((remainder, { words }) => remainder.replace(words, " "), text),
  );
  const asksForFewer = ASKS_FOR_FEWER.test(text);
  // A length applies to each sentence or paragraph if the clause names one of them, and otherwise to the whole text.
  const lengthUnitWord = /\b(sentence|paragraph)s?\b(?<!\d \w+)|(?<!\d ?)(문장|문단)/.exec(text)?.[0];
  const lengthUnit =
    lengthUnitWord === undefined ? "" : /^(?:s|문장)/.test(lengthUnitWord) ? "sentence " : "paragraph ";
  return mentionedTopics.flatMap(({ subject, affirmsSubject, ambiguous, ignoredIfForbidden }) => {
    if (
      (polarity === undefined && !asksForFewer && otherStems.length > 0) ||
      (ignoredIfForbidden && polarity === false)
    )
      return [];
    if (ambiguous && otherStems.length > 1) return [];
    const value =
      asksForFewer && affirmsSubject && subject !== "length"
        ? "few"
        : (polarity ?? true) === affirmsSubject
          ? "yes"
          : "no";
    // `No greeting such as "Dear"` forbids that phrase, not every greeting.
    if (text.includes("¤") && value === "no" && /^(?:greeting|sign-off)$/.test(subject)) return [];
    return {
      subject: subject === "length" ? `${lengthUnit}length` : subject,
      value,
      unqualified: otherStems.length === 0,
    };
  });
}

/** The claims that a clause makes about the phrases that it quotes. */
function phraseClaims({ text, phrases, polarity }: Clause): GuidelineClaim[] {
  if (polarity === undefined) return [];
  const unqualified = !CONDITION_WORDS.test(text);
  const mentionedSlot = /sentence|문장|어미/.test(text)
    ? undefined
    : SLOT_WORDS.find(([, words]) => words.test(text))?.[0];
  return phrases.flatMap((phrase) => {
    const claims = [{ subject: phrase === "..." ? "…" : phrase, value: polarity ? "yes" : "no", unqualified }];
    if (!polarity) return claims;
    const endings = KOREAN_ENDINGS.filter(([ending]) => phrases.every((other) => ending.test(other)));
    for (const [, subject, affirmsSubject] of endings)
      claims.push({ subject, value: affirmsSubject ? "yes" : "no", unqualified: false });
    if (hasPictograph(phrase)) claims.push({ subject: "emoji", value: "yes", unqualified: false });
    const slot = SLOT_PHRASES.find(([, words]) => words.test(phrase))?.[0] ?? mentionedSlot;
    if (slot && endings.length === 0 && /\p{L}/u.test(phrase) && guidelineStems(text).length <= MAX_UNPARSED_STEMS) {
      claims.push({ subject: slot, value: phrase, unqualified });
      claims.push({ subject: TOPIC_BY_SLOT[slot] as string, value: "yes", unqualified: false });
    }
    return claims;
  });
}
