// Recognises common types of sentence, such as apologies and thanks, in several languages, so that the miner can find
// habits like "delete every apology".

import { SUBJECT_LINE } from "../../../../lib/mail/lines.ts";
import { PICTOGRAPH } from "../../../../lib/text/emoji.ts";
import { foldText } from "../../../../lib/text/phrases.ts";
import { countWords } from "../../../../lib/text/words.ts";
import type { Sentence } from "../outline.ts";
import { memoize } from "../pair.ts";

/**
 * A regex for each type of sentence whose wording varies a lot between drafts. Sentences with more regular wording need
 * no type, since the miner finds them by their recurring words.
 */
export const SENTENCE_PATTERNS = {
  // An email's subject line.
  subject: SUBJECT_LINE,
  apology:
    /\bapolog|\bsorry\b|\bregret|entschuldig|\bleid\b|bedauer|désolé|\bexcus|\bnavr|disculp|\blament|lo sentimos|\bscus|dispiac|desculp|извин|сожале|죄송|미안|송구|사과[드의를]|申し訳|お詫び|すみません|抱歉|对不起|歉意/iu,
  thanks:
    /\bthank(?!s to\b|fully)|\bappreciate\b|\bgrateful\b|\bdanke|\bdank\b|\bmerci\b|remerci|\bgracias\b(?! a\b)|agradec|\bgrazie\b|ringrazi|obrigad|спасибо|благодар|감사[합드해]|고[맙마]|ありがとう|感謝|感谢|谢谢/iu,
  // An offer of further help.
  offer:
    /\bhesitate\b|\bfeel free\b|\b(?:further|other|more|any|additional) (?:questions?|assistance|concerns|queries)\b|\banything else\b|\bhope (?:this|that) helps\b|\b(?:here|happy|glad) to (?:help|assist)\b|zögern|zur verfügung|weiteren? fragen|hésitez|no dudes? en|non esit|궁금[하한]|문의 ?사항|언제든지? (?:연락|문의)|お気軽|ご不明|随时联系|其他问题/iu,
  pleasantry:
    /\b(?:finds you well|hope (?:that )?(?:you(?:'re|’re| are) (?:doing )?well|all is well|you enjoy)|have an? \w+ (?:day|week|weekend|evening)|look(?:ing)? forward to)\b|schönen tag|bonne journée|buen día|좋은 하루/iu,
  // A restatement of the other person's message.
  restating:
    /^(?:(?:I|we) (?:completely |totally |fully |can )?(?:understand|see (?:that )?you)|if I understand|it (?:sounds|seems) like you|you(?:'re|’re| are) (?:asking|wondering)|you mentioned|ich verstehe|wir verstehen|je comprends|nous comprenons|entiendo|entendemos)\b/iu,
  praise:
    /\b(?:great|good|excellent|fantastic|interesting) (?:question|point)\b|gute frage|bonne question|buena pregunta|좋은 질문/iu,
  question: /[?？]$/,
  // A call to action, such as "Order yours today".
  promotion: /^(?:shop|buy|order|get|grab|sign up|subscribe|try|book|join|discover)\b[^.!]{0,20}\b(?:now|today)\b/i,
};
export type SentenceType = keyof typeof SENTENCE_PATTERNS;
export const SENTENCE_TYPE_NAMES = Object.keys(SENTENCE_PATTERNS) as SentenceType[];

const MAX_SEARCHED_CHARACTERS = 600;

/** A message header (`isHeader`), such as "Subject: …", can only be a `subject`, and no other sentence can be one. */
export const sentenceTypesOf = memoize(({ text, isHeader }: Sentence): SentenceType[] =>
  SENTENCE_TYPE_NAMES.filter(
    (type) => isHeader === (type === "subject") && SENTENCE_PATTERNS[type].test(text.slice(0, MAX_SEARCHED_CHARACTERS)),
  ),
);

/** The optional first words of an apology or a thank-you, such as "we are very" or "my sincere". */
const PRONOUN_AND_MODIFIERS = String.raw`(?:(?:i|we)(?:'m|'re| am| are)? )?(?:(?:\w+ly|so|very|really|do|our|my|many|again|sincere) ){0,2}`;
/** English sentences that consist of one polite phrase and nothing else, such as "We apologise for the delay". */
const PURE_COURTESY: Partial<Record<SentenceType, RegExp>> = {
  apology: new RegExp(
    `^${PRONOUN_AND_MODIFIERS}(?:apologi[sz]e|apologies|sorry|regret (?:the|any|this)\\b[^,;]*)(?: (?:for|about|to hear|to see)\\b[^,;]*)?$`,
  ),
  thanks: new RegExp(
    `^${PRONOUN_AND_MODIFIERS}(?:(?:thank you|thanks)(?: (?:so|very) much| again)?(?: for\\b[^,;]*)?|appreciate (?:you|your|the)\\b[^,;]*)$`,
  ),
  offer:
    /^(?=.*\b(?:questions?|assistance|help|helps|anything|issues|concerns|us|me|out)\b).*\b(?:(?:hesitate|feel free) to (?:contact|reach|get in touch|ask|reply|let|write)|let (?:me|us) know if|hope (?:this|that) helps|(?:here|happy|glad) to (?:help|assist))/,
  pleasantry:
    /^(?:(?:i|we) )?(?:hope\b[^,;]*|have an? \w+ \w+|look(?:ing)? forward to (?:hearing|seeing|welcoming|assisting|helping|serving|working|speaking|your \w+)\b[^,;]*)$/,
};
/** A number, a promise or a refusal. */
const SUBSTANTIVE_CONTENT = /\d|\b(?:will|shall|must|cannot|can't|won't|but)\b|'ll\b/;
const MAX_COURTESY_WORDS = 5;
const TRAILING_PUNCTUATION = new RegExp(String.raw`[\s.!。！${PICTOGRAPH}]+$`, "u");

/**
 * Whether a sentence of this type only apologises, thanks or the like, and carries no other information. A sentence
 * that does not match `PURE_COURTESY` qualifies only if it is very short. A subject line always qualifies.
 */
export function isPureCourtesy(type: SentenceType, sentence: string): boolean {
  const text = foldText(sentence).replace(TRAILING_PUNCTUATION, "");
  if (type === "subject") return true;
  if (SUBSTANTIVE_CONTENT.test(text)) return false;
  return PURE_COURTESY[type]?.test(text) || (countWords(text) <= MAX_COURTESY_WORDS && !/[,;:]/.test(text));
}
