// The vocabulary of greetings and sign-offs, which are together called salutations. `lib/mail` does not use these
// lists, and recognises greetings and sign-offs by the form of a line instead.

import { wordSet } from "./phrases.ts";

const removeLineBreaks = (list: string): string => list.replace(/\n\s*/g, "");

// `GREETINGS`, `UNSPACED_GREETINGS` and `SIGN_OFFS` are regex alternations of lower-case phrases.
export const GREETINGS =
  removeLineBreaks(`good (?:morning|afternoon|evening|day)|(?:hi|hello|hey)(?: there| all| everyone| team)?|hiya|howdy|greetings
  |dear(?: (?:valued )?customer| sir or madam)?|to whom it may concern|hallo|guten (?:tag|morgen|abend)|sehr geehrter?|lieber?
  |moin|servus|bonjour|bonsoir|salut|cher|chère|hola|estimad[oa]|querid[oa]|buenos días|buenas tardes|ciao|buongiorno|gentile
  |salve|olá|prezad[oa]|bom dia|hoi|beste|geachte|hej|hei|cześć|dzień dobry|merhaba|здравствуйте|привет|добрый день
  |уважаем(?:ый|ая)|안녕하세요|안녕하십니까|안녕|반갑습니다|친애하는|존경하는`);
/** Greetings in scripts without spaces, which need no word boundary after them. */
export const UNSPACED_GREETINGS = "您好|你好|尊敬的|亲爱的|こんにちは|拝啓|(?:いつも)?お世話になっております";
export const SIGN_OFFS =
  removeLineBreaks(`(?:with )?(?:(?:best|kind|kindest|warm|warmest) )?regards|(?:best|warm) wishes|all the best|best|cheers|warmly
  |(?:yours )?(?:sincerely|faithfully|truly)(?: yours)?|yours|respectfully|cordially|take care|talk soon|(?:many )?thanks(?: again)?
  |thank you|mit freundlichen grüßen|(?:viele|beste|liebe|freundliche|herzliche) grüße|grüße|gruß|(?:bien )?cordialement
  |bien à vous|merci|saludos(?: cordiales)?|un saludo|atentamente|(?:cordiali|distinti) saluti|atenciosamente|groeten
  |met vriendelijke groet|с уважением|감사합니다|고맙습니다|감사드립니다|고마워요?|좋은 하루 (?:보내세요|되세요)|此致敬礼|此致|祝好|谢谢|敬具
  |(?:何卒|どうぞ)?よろしくお願い(?:(?:いた|致)?します|申し上げます)`);

const STANDARD_SALUTATIONS = {
  greeting: new RegExp(`^(?:${GREETINGS}|${UNSPACED_GREETINGS})$`, "iu"),
  sign_off: new RegExp(`^(?:${SIGN_OFFS})$`, "iu"),
};

/** Whether a phrase is on the list of common greetings or sign-offs. */
export function isStandardSalutation(kind: "greeting" | "sign_off", phrase: string): boolean {
  return STANDARD_SALUTATIONS[kind].test(phrase);
}

// Phrases that are clearly a greeting or a sign-off even outside an email, for example when they are quoted in a
// skill's text. "Best" and "thanks" are excluded, because they have other meanings.
export const UNAMBIGUOUS_GREETING = /^(?:dear|hi|hello|hey)\b|^안녕하/;
export const UNAMBIGUOUS_SIGN_OFF = /^(?:(?:best|kind|warm) regards|(?:yours )?sincerely|cheers)\b/;

/** Words that are often capitalised but are not names: greetings, sign-offs, titles, pronouns and connectives. */
export const NON_NAME_WORDS = wordSet(`
  i ok okay asap fyi btw ps eta faq tl dr tldr re mr mrs ms mx sir sirs madam dear hi hey heya hiya hello howdy yo
  greetings good morning afternoon evening day there all everyone folks team customer customers client valued friend
  best kind kindest warm warmest regards wishes thanks thank thx you yours sincerely truly faithfully cheers warmly
  respectfully cordially many much take care please sorry the a an we our your it this let
  also moreover furthermore however therefore thus hence besides plus nevertheless nonetheless meanwhile and but so
  additionally unfortunately consequently finally basically actually honestly kindly
  hallo liebe lieber sehr geehrte geehrter damen herren herr frau guten tag morgen abend mit viele beste freundliche
  gruß grüße grüßen danke dank vielen bitte sie ihnen ihr ihre ihren ihrem ihrer ihres du dir dich dein deine lg vg mfg
  aber allerdings jedoch außerdem zudem auch leider wir ich der die das
  bonjour salut cher chère madame monsieur cordialement merci hola estimado estimada querido querida saludos
  atentamente gracias usted ud ciao gentile salve grazie saluti olá prezado prezada obrigado вы вас вам ваш ваша ваше`);
