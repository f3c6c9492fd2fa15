import { type Clause, clausesOf } from "./clauses.ts";
import { FUNCTION_WORDS, plainWords, wordSet } from "./phrases.ts";
import { ENDINGS, TOPICS } from "./topics.ts";

/** What a guideline asks for. Two claims on one subject with different values cannot both be followed. */
export interface Claim {
  subject: string;
  /** "yes", "no", "few", or the phrase that fills a slot such as the opening. */
  value: string;
  /** The clause holds no condition or further matter, so the claim is all that it says. */
  whole: boolean;
}

const SLOTS: [subject: string, words: RegExp][] = [
  [
    "opening",
    /\b(?:open(?:s|ing)?|greet\w*|salutation|(?:start|begin)(?: \w+){0,3} with)\b|(?<!끝|끝 |마무리 )인사|시작/,
  ],
  ["closing", /\b(?:sign(?:s|ing)?(?:[- ]?offs?)?|clos(?:e|ing)|(?:end|finish)(?: \w+){0,3} with)\b|맺|끝|마무리|마친/],
];
/** Phrases that are a greeting or a sign-off whatever the line calls them. */
const FORMULAS: [subject: string, words: RegExp][] = [
  ["opening", /^(?:dear|hi|hello|hey)\b|^안녕하/],
  ["closing", /^(?:(?:best|kind|warm) regards|(?:yours )?sincerely|cheers)\b/],
];
const CONDITION = /\b(?:in(?! place of)|when|for|unless|if|on|except)\b|때|에서|에게|경우/;
const SPARING =
  /\b(?:sparingly|fewer|less|rarely|at most (?:one|two|\d)|limit|minimi[sz]e|overuse|too many)\b|적게|줄[인이여]|남용|남발|최소|필요할 때만/;
/** Words that give an order or name the text, without narrowing what the order is about. */
const FILLER = wordSet(`
  use using write written writing say prefer keep add include always never not no don't avoid without instead rather
  please must freely feel free welcome encouraged allowed fine ok okay make give aim stay go put just drop cut remove
  leave omit skip more much very about around roughly only liberally often plenty lots possible ever need needed
  reply replies answer answers response responses message messages email emails mail text texts draft drafts output
  tone style voice language length word words phrase phrases term sentence sentences paragraph paragraphs point
  open start begin close end sign friendly warm clear polite professional direct plain simple customer customers
  fewer otherwise ones join choppy break set several points steps key divide fits warmth adds ending endings speech
  reader reader's name comma full stop width ascii ideographic character english korean`);
const KOREAN_FILLER =
  /^(?:[쓴쓰쓸씁써않말마뺀빼넣붙한하할합것더꼭늘때]|사용|유지|작성|항상|반드시|절대|금지|대신|답|응답|글|문장|메일|이메일|본문|모든|자유|적극|활용|가능|최대|되도록|피[하한할해]|고객|표현|어조|말투|문체|생략|없이|정리|초안|분량|평소|약$|안팎|어미|부호|문구|같은|필요|영어|어울리|곳|여러|항목|단계|핵심|단어|나누|문단|받는|사람|이름|인사말|맺음말|시작|끝내|마세|\d|[은는이가을를로]$|으로$|[히게]$)/;

/** The claims of one line of guidance. */
export function claimsOf(line: string, inherited?: boolean): Claim[] {
  const clauses = clausesOf(line, inherited);
  // A clause with no verb, such as "Short and warm", is guidance only where it is the whole line.
  const stated = clauses.filter(({ text, wants }) => wants !== undefined || clauses.length === 1 || SPARING.test(text));
  const all = stated.flatMap((clause) => [...topicClaims(clause), ...phraseClaims(clause)]);
  // "Numbered lists instead of bullets" turns down one kind of list, and still asks for lists.
  const isKindOfWanted = ({ subject, value }: Claim): boolean =>
    value === "no" && all.some((other) => other.subject === subject && other.value === "yes");
  const claims = /instead of|rather than|대신/.test(line) ? all.filter((claim) => !isKindOfWanted(claim)) : all;
  const [unwanted, wanted] = [false, true].map((wants) =>
    clauses.filter((clause) => clause.wants === wants).flatMap(({ phrases }) => phrases),
  );
  if (unwanted?.length !== 1 || wanted?.length !== 1) return claims;
  return [...claims, { subject: `instead of ${unwanted[0]}`, value: String(wanted[0]), whole: true }];
}

/** The words of a clause that say what it is about, cut to a rough stem. */
export function stemsOf(text: string): string[] {
  return plainWords(text)
    .filter((word) => !FUNCTION_WORDS.has(word) && !FILLER.has(word) && !KOREAN_FILLER.test(word))
    .map((word) => (/^[가-힣]/.test(word) ? word.slice(0, 2) : word.replace(/(?:ing|ed|es|e|s|ly)$/, "").slice(0, 6)));
}

function topicClaims({ text, wants }: Clause): Claim[] {
  const named = TOPICS.filter(({ words }) => text.search(words) >= 0);
  if (named.length === 0) return [];
  const rest = stemsOf(named.reduce((left, { words }) => left.replace(words, " "), text));
  const sparing = SPARING.test(text);
  const part = /\b(sentence|paragraph)s?\b(?<!\d \w+)|(?<!\d ?)(문장|문단)/.exec(text)?.[0];
  const unit = part === undefined ? "" : /^(?:s|문장)/.test(part) ? "sentence " : "paragraph ";
  return named.flatMap(({ subject, sense, ambiguous, oneWay }) => {
    if ((wants === undefined && !sparing && rest.length > 0) || (oneWay && wants === false)) return [];
    if (ambiguous && rest.length > 1) return [];
    const value = sparing && sense && subject !== "length" ? "few" : (wants ?? true) === sense ? "yes" : "no";
    // "No greeting such as ¤" forbids that phrase, not every greeting.
    if (text.includes("¤") && value === "no" && /^(?:greeting|sign-off)$/.test(subject)) return [];
    return { subject: subject === "length" ? `${unit}length` : subject, value, whole: rest.length === 0 };
  });
}

function phraseClaims({ text, phrases, wants }: Clause): Claim[] {
  if (wants === undefined) return [];
  const whole = !CONDITION.test(text);
  const named = /sentence|문장|어미/.test(text) ? undefined : SLOTS.find(([, words]) => words.test(text))?.[0];
  return phrases.flatMap((phrase) => {
    const claims = [{ subject: phrase === "..." ? "…" : phrase, value: wants ? "yes" : "no", whole }];
    if (!wants) return claims;
    const endings = ENDINGS.filter(([ending]) => phrases.every((other) => ending.test(other)));
    for (const [, subject, sense] of endings) claims.push({ subject, value: sense ? "yes" : "no", whole: false });
    if (/\p{Extended_Pictographic}/u.test(phrase)) claims.push({ subject: "emoji", value: "yes", whole: false });
    const slot = FORMULAS.find(([, words]) => words.test(phrase))?.[0] ?? named;
    if (slot && endings.length === 0 && /\p{L}/u.test(phrase) && stemsOf(text).length <= 3) {
      claims.push({ subject: slot, value: phrase, whole });
      claims.push({ subject: slot === "opening" ? "greeting" : "sign-off", value: "yes", whole: false });
    }
    return claims;
  });
}
