import { COURTESIES, isEnglishWord } from "./common-words.ts";
import { oncePerList, wordSet } from "./phrases.ts";
import { uncasedNamesIn } from "./uncased-names.ts";

/** How the finals use their words. Capitals alone cannot tell "Acme" from "Dear" at the start of a passage. */
interface Usage {
  language: "english" | "german" | "other";
  /** Times seen with a capital where no sentence starts, less times seen in lower case. */
  capitals: Map<string, number>;
  /** Seen after an article, as German nouns are and most names are not. */
  afterArticle: Set<string>;
}

interface CasedWord {
  text: string;
  key: string;
  /** Stands where only a name, or a German noun, takes a capital. */
  inner: boolean;
  afterTitle: boolean;
  afterArticle: boolean;
}

const CASED_WORD = /\p{LC}[\p{LC}\p{M}]*(?:['’]\p{LC}+)?/gu;
const TITLE = /\b(?:Mr|Mrs|Ms|Mx|Dr|Prof|Herrn?|Frau|Firma|Hallo|Mme|Sra?)\.? $/;
const ARTICLE =
  /(?<!\p{L})(?:d(?:er|ie|as|e[nms])|(?:k?ein|[mds]ein|ihr|unser|dies|jed|all|viel)(?:e[nmrs]?)?|[iav]o?m|zu[mr]|beim|ins|\d+) (?:\p{Ll}+e[nmrs]? )?$/iu;
const GERMAN_NOUN = /(?:ung|heit|keit|schaft|tion|tät|nis|ment)(?:en|se|e)?$/;
const MARKERS = {
  english: wordSet("the and you your is are of to we with for that it"),
  german: wordSet("der die das und ist nicht sie wir mit für ein eine den dem von zu ihre ich wurde"),
  other: wordSet("le la les et est vous nous el los las que por para una il che di não com het een och att się jest"),
};

const usageIn = oncePerList((texts): Usage => {
  const usage: Usage = { language: "english", capitals: new Map(), afterArticle: new Set() };
  const seen = { english: 0, german: 0, other: 0 };
  const languages = ["english", "german", "other"] as const;
  for (const word of texts.flatMap(casedWords)) {
    const step = word.text.toLowerCase() === word.text ? -1 : Number(word.inner);
    if (step !== 0) usage.capitals.set(word.key, (usage.capitals.get(word.key) ?? 0.5) + step);
    if (word.afterArticle) usage.afterArticle.add(word.key);
    for (const language of languages) seen[language] += Number(MARKERS[language].has(word.key));
  }
  usage.language = languages.reduce((best, next) => (seen[next] > seen[best] ? next : best));
  return usage;
});

/** The names in a text, folded. `sources` show how its words are normally written. */
export function namesIn(text: string, sources: string[]): string[] {
  return namesBy(text, usageIn(sources));
}

/** Tests whether a text holds a name from `namesIn`, in any case. */
export function mentionedIn(text: string): (name: string) => boolean {
  const plain = text.normalize();
  const keys = new Set(plain.match(CASED_WORD)?.map(keyOf));
  return (name) => (/^\p{LC}/u.test(name) ? keys.has(name) : plain.includes(name));
}

function namesBy(text: string, usage: Usage): string[] {
  const cased = casedWords(text).filter((word) => isName(word, usage));
  return [...new Set([...cased.map((word) => word.key), ...uncasedNamesIn(text.normalize())])];
}

function isName(word: CasedWord, usage: Usage): boolean {
  const { text, key } = word;
  if (text.toLowerCase() === text || COURTESIES.has(key.replace(/'.*/, ""))) return false;
  if (word.afterTitle || /\p{Ll}\p{Lu}/u.test(text)) return true;
  const capitals = usage.capitals.get(key) ?? 0;
  if (text.toUpperCase() === text) return text.length > 1 ? capitals >= 0 && !isEnglishWord(key) : word.inner;
  if (usage.language === "german") {
    return capitals > 0 && !word.afterArticle && !usage.afterArticle.has(key) && !GERMAN_NOUN.test(key);
  }
  if (word.inner || capitals > 0) return true;
  return capitals === 0 && usage.language === "english" && /^\p{Script=Latin}/u.test(key) && !isEnglishWord(key);
}

function casedWords(raw: string): CasedWord[] {
  const text = raw.normalize();
  return Array.from(text.matchAll(CASED_WORD), ({ 0: word, index }) => {
    const lower = word.toLowerCase();
    if (lower === word) return { text: word, key: keyOf(word), inner: false, afterTitle: false, afterArticle: false };
    const lead = text.slice(Math.max(index - 40, 0), index);
    const inHeading = /(?:^|\n)(?:#{1,6} |\*\*)[^\n*]*$/.test(lead);
    const signs =
      /,\s*\n\s*$/.test(lead) && /^[ \t]*(?:\r?\n|$)/.test(text.slice(index + word.length, index + word.length + 4));
    return {
      text: word,
      key: keyOf(word),
      inner: signs || (!inHeading && /[\p{L}\p{N},;&] $/u.test(lead)),
      afterTitle: TITLE.test(lead),
      afterArticle: ARTICLE.test(lead),
    };
  });
}

function keyOf(word: string): string {
  return word.toLowerCase().replace("’", "'").replace(/'s$/, "");
}
