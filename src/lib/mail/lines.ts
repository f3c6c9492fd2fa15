// Classifies the lines of an email by their form, so that the classification works in any language. Only subject lines
// and mail client names are recognised by keyword.
import { splitTerms, UNSPACED_SCRIPT } from "../text/words.ts";

/** A longer line cannot be a header, a name or an address. The limit also bounds the time that each pattern takes. */
const MAX_CLASSIFIED_LENGTH = 300;
const MAX_NAME_WORDS = 6;
/** A line with more words counts as prose even without closing punctuation. */
const MAX_NON_PROSE_WORDS = 10;

const lineMatcher =
  (pattern: RegExp) =>
  (line: string): boolean =>
    line.length <= MAX_CLASSIFIED_LENGTH && pattern.test(line);

export const hasEmailAddress = lineMatcher(/[\p{L}\d]@[\p{L}\d-]+\.\p{L}/u);
export const hasTime = lineMatcher(
  /(?<![\p{Nd}:])\p{Nd}{1,2}[:h]\p{Nd}{2}(?!\p{Nd})|\d{4}\D{1,10}[0-2]?\d\.[0-5]\d(?![\d.])/u,
);
/** Matches a numeric date or a year. The year may be in the Buddhist calendar (such as 2569) or in non-ASCII digits. */
export const hasDate = lineMatcher(/(?<!\d)(?:20\d\d|25[6-9]\d|\d\d?[./-]\d\d?[./-]\d\d)(?!\d)|[^\P{Nd}\d]{4}/u);
export const hasLink = lineMatcher(
  /https?:\/\/|www\.|\p{Ll}{2}\.(?:com|org|net|io|co|de|fr|es|it|nl|jp|kr|cn|ru|example)\b/u,
);
const hasPhone = lineMatcher(/(?:\d[ ().-]{0,2}){9}|\+(?:\d[ ().-]{0,2}){7}/);
/**
 * Matches a line such as "Sam Lee | Support | Acme". A middle dot after a Chinese character is part of a name, not a
 * separator.
 */
export const hasSeparatedFields = lineMatcher(
  /^[^|].{0,50}(?: [|•]|\P{sc=Han} ·) \S.*(?<![。!?！？]|\p{Ll}{4}\.|\s\.)$/u,
);
export const endsWithColon = lineMatcher(/[:：][\s\p{Cf}*]*$/u);
export const isHorizontalRule = lineMatcher(/^(?:[-_=*~—–─━] ?){2,}$|^—$/);
/** Matches a title between dashes, such as "----- Original Message -----". */
export const isDashedTitle = lineMatcher(/^[-_=—]{2}.*[-_=—]{2}$/);
export const isListItem = lineMatcher(/^\s*(?:[-*+•]|\d+[.)]) /);
export const isHeading = lineMatcher(/^#{1,6} /);
export const isCodeFence = (line: string): boolean => line.startsWith("```");
/** Whether a line starts with a quote marker. A line such as ">5 items" is prose, and does not count. */
export const isQuoted = (line: string): boolean => /^>(?![=\d])/.test(line);
/** The names of phones and mail apps, which are the same in every language's "Sent from" line. */
const mentionsMailClient = lineMatcher(
  /iPhone|iPad|Android|Galaxy|Samsung|Huawei|Xiaomi|Xperia|Pixel|BlackBerry|Windows|Outlook|Gmail|Yahoo|AOL|GMX|Proton|Thunderbird|Superhuman|Spark|\p{L} ?Mail\b/u,
);

/**
 * Matches a subject line. An author may type one, so it must be told apart from lines that software adds, such as
 * "Classification: Internal". Only the word before the colon differs.
 */
export const SUBJECT_LINE =
  /^\W{0,4}(?:subject|re|betreff|objet|asunto|oggetto|assunto|onderwerp|тема|제목|件名|主题)\W{0,3}[:：]/iu;
export const isSubjectLine = lineMatcher(SUBJECT_LINE);

/** Whether a line has contact details, such as an email address or a phone number. */
export const hasContactDetails = (line: string): boolean =>
  hasEmailAddress(line) || hasLink(line) || hasPhone(line) || hasSeparatedFields(line);

/** The label of a "Label: value" line, such as "Subject" in "Subject: Order". Undefined for any other line. */
export function fieldLabel(line: string): string | undefined {
  return /^[\p{Cf}*]{0,4}(\p{L}[\p{L}\p{M} .-]{0,24}?) ?\*{0,2}(?:：|:(?=[\s*]|$|[^\0-\x7f]))/u.exec(line)?.[1];
}

/** Counts a line's words. A character of a script without spaces counts as half a word. Links do not count. */
export function weightedWordCount(line: string): number {
  const terms = splitTerms(line.replace(/https?:\/\/\S+/g, ""));
  return terms.reduce((sum, term) => sum + (UNSPACED_SCRIPT.test(term) ? 0.5 : 1), 0);
}

export const endsSentence = (line: string): boolean => /[.!?…。！？؟।][^\p{L}\p{N}]{0,6}$/u.test(line.slice(-12));

/** Whether at least half of the words start with a capital, or are in a script without case. */
function isCapitalized(line: string): boolean {
  const words = line.split(" ").filter((word) => /^\P{L}?\p{L}/u.test(word));
  return words.length > 0 && words.filter((word) => /^\P{L}?\p{Ll}/u.test(word)).length * 2 <= words.length;
}

/** Whether a line is a sentence or part of one, as opposed to a name, a title or an address. */
export function isProse(line: string): boolean {
  if (line.length > MAX_CLASSIFIED_LENGTH) return true;
  if (hasSeparatedFields(line)) return false;
  const wordCount = weightedWordCount(line);
  // The full stop of an abbreviation such as "Inc." or "Ltd." does not end a sentence.
  if (endsSentence(line)) return wordCount >= 3 && !/(?:^| )\p{Lu}[\p{L}.]{1,3}\.$/u.test(line);
  return wordCount > MAX_NON_PROSE_WORDS && !hasContactDetails(line);
}

/** Whether a line looks like the name of a person, a team or a company, or like a job title. */
export function isName(line: string): boolean {
  if (isProse(line) || isListItem(line) || isHeading(line) || /^[#>|`]|[:：]|,$|\d{3}/.test(line)) return false;
  const wordCount = weightedWordCount(line);
  return wordCount <= MAX_NAME_WORDS && (isCapitalized(line) || (wordCount <= 3 && /^\p{Lu}/u.test(line)));
}

/** Whether a line is a short greeting or closing phrase that ends in a comma, such as "Hi Anna," or "Best regards,". */
export function isGreetingOrClosing(line: string): boolean {
  return /[,，、،]$/.test(line) && !isProse(line) && !isListItem(line) && weightedWordCount(line) <= MAX_NAME_WORDS;
}

/**
 * Whether a line has the form of a greeting: a short line that ends in a comma, an exclamation mark or a colon, or in a
 * letter of a script without case, such as Korean, whose greetings take no comma.
 */
export function mayBeGreeting(line: string): boolean {
  return (
    isGreetingOrClosing(line) ||
    (/[!:：！]$|\p{Lo}[.。]?$/u.test(line.slice(-3)) && weightedWordCount(line) <= 4 && !isHeading(line))
  );
}

/** Whether a line looks like "Sent from my iPhone", in any language. A short sentence about a phone also matches. */
export function isSentFromLine(line: string): boolean {
  return (
    mentionsMailClient(line) && !isListItem(line) && !isHeading(line) && weightedWordCount(line) <= MAX_NON_PROSE_WORDS
  );
}

/**
 * Whether a line starts with an abbreviation such as "PS", "P.D." or "P.P.S.", or is a short note with a two-character
 * label such as "追伸:" or "추신:".
 */
export function isPostscript(line: string): boolean {
  if (/^[*(]{0,2}(?:(?:P\.? ?){1,3}[SD]|N\.?B)(?!\p{L})|^\p{L}\.\p{L}\.? /iu.test(line)) return true;
  return /^\p{Lo}{2}[:：.)　]/u.test(line) && line.length < 60 && !hasContactDetails(line);
}

/** How much of a line also occurs in another text. */
export interface Overlap {
  /** The number of word bigrams that also occur in the other text. */
  sharedBigrams: number;
  /** Whether the line occurs in the other text, possibly edited: at least half of its bigrams are shared. */
  isInOtherText: boolean;
}

/**
 * Compares lines with another text by word bigrams. Each bigram in that text is matched only once, by the first line
 * that has it. So if a signature or a quoted earlier mail repeats words of the message, its lines do not match too.
 */
export function lineOverlaps(lines: string[], other: string): Overlap[] {
  const unmatched = new Map<string, number>();
  let previous = "";
  for (const term of splitTerms(other.toLowerCase())) {
    const bigram = `${previous} ${term}`;
    unmatched.set(bigram, (unmatched.get(bigram) ?? 0) + 1);
    previous = term;
  }
  previous = "";
  return lines.map((line) => {
    const terms = splitTerms(line.toLowerCase());
    let sharedBigrams = 0;
    for (const term of terms) {
      const bigram = `${previous} ${term}`;
      const remaining = unmatched.get(bigram) ?? 0;
      if (remaining > 0) {
        unmatched.set(bigram, remaining - 1);
        sharedBigrams++;
      }
      previous = term;
    }
    return { sharedBigrams, isInOtherText: sharedBigrams > 0 && sharedBigrams * 2 >= terms.length };
  });
}
