import { memo } from "../memo.ts";
import type { Span, Tokens } from "../tokens.ts";

/** A greeting or sign-off. The formula is its set words alone, so it never holds a name. */
export interface Part {
  formula: string;
  span: Span;
  /** The formula with the name that goes with it. */
  whole: Span;
}

const GREETINGS = `good (?:morning|afternoon|evening|day)|(?:hi|hello|hey)(?: there| all| everyone| team)?|hiya|howdy|greetings
  |dear(?: (?:valued )?customer| sir or madam)?|to whom it may concern|hallo|guten (?:tag|morgen|abend)|sehr geehrter?|lieber?
  |moin|servus|bonjour|bonsoir|salut|cher|chère|hola|estimad[oa]|querid[oa]|buenos días|buenas tardes|ciao|buongiorno|gentile
  |salve|olá|prezad[oa]|bom dia|hoi|beste|geachte|hej|hei|cześć|dzień dobry|merhaba|здравствуйте|привет|добрый день
  |уважаем(?:ый|ая)|안녕하세요|안녕하십니까|안녕|반갑습니다|친애하는|존경하는`;
const UNSPACED_GREETINGS = "您好|你好|尊敬的|亲爱的|こんにちは|拝啓|(?:いつも)?お世話になっております";
const SIGN_OFFS = `(?:with )?(?:(?:best|kind|kindest|warm|warmest) )?regards|(?:best|warm) wishes|all the best|best|cheers|warmly
  |(?:yours )?(?:sincerely|faithfully|truly)(?: yours)?|yours|respectfully|cordially|take care|talk soon|(?:many )?thanks(?: again)?
  |thank you|mit freundlichen grüßen|(?:viele|beste|liebe|freundliche|herzliche) grüße|grüße|gruß|(?:bien )?cordialement
  |bien à vous|merci|saludos(?: cordiales)?|un saludo|atentamente|(?:cordiali|distinti) saluti|atenciosamente|groeten
  |met vriendelijke groet|с уважением|감사합니다|고맙습니다|감사드립니다|고마워요?|좋은 하루 (?:보내세요|되세요)|此致敬礼|此致|祝好|谢谢|敬具
  |よろしくお願い(?:いた)?します`;
const anyOf = (list: string): string => list.replace(/\n\s*/g, "");

/** Korean and Chinese put the name first. */
const GREETING = new RegExp(
  String.raw`^(?<name>[^\n,]{1,12}님,? |[^\n,，]{1,8}(?:先生|女士)，?)?(?<formula>(?:${anyOf(GREETINGS)})(?![\p{L}'’-])|${UNSPACED_GREETINGS})` +
    String.raw`(?:,?(?: [^\s,.!:]{1,30}\.?){0,4}[,.!:，！：。]? ?(?=\n)|(?: (?:Mrs?|Ms|Dr)\.| [^\s,.!:]{1,30}){0,3}[,.!:，！：。]|[^\s,，]{0,10}[，！：]| ?(?=\n))`,
  "iu",
);
/** The formula, then at most a name. */
const SIGN_OFF = new RegExp(`^(${anyOf(SIGN_OFFS)})(?:[,.!，。！]|$| )(.{0,30})$`, "iu");
const ONLY_NAME = /^[^\p{L}]*(?:\p{Lu}\p{L}*(?:[^\p{L}]+|$)){0,3}$/u;
/** Any few words with a comma above the sender's name are a sign-off too. */
const OWN_SIGN_OFF = /^(\p{L}+(?: \p{Ll}+){0,3}),$/u;
const SIGNATURE_LINES = 4;

export const frameOf = memo(({ text }: Tokens): { greeting?: Part; sign_off?: Part } => ({
  greeting: greetingOf(text),
  sign_off: signOffOf(text),
}));

/** Whether a stretch of text takes in the name that goes with the greeting. */
export function touchesAddressee(tokens: Tokens, [start, end]: Span): boolean {
  const { span, whole } = frameOf(tokens).greeting ?? { span: [0, 0], whole: [0, 0] };
  const inside = (from: number, to: number): string => tokens.text.slice(Math.max(from, start), Math.min(to, end));
  return /\p{L}/u.test(inside(whole[0], span[0]) + inside(span[1], whole[1]));
}

/** Whether a stretch of text lies within the set words of the greeting or the sign-off. */
export function isFormula(tokens: Tokens, [start, end]: Span): boolean {
  return Object.values(frameOf(tokens)).some(
    (part) => part && start < end && part.span[0] <= start && end <= part.span[1],
  );
}

function greetingOf(text: string): Part | undefined {
  const match = GREETING.exec(text.slice(0, 200));
  const formula = match?.groups?.formula;
  if (!match || !formula) return undefined;
  const start = match.groups?.name?.length ?? 0;
  const neutral = formula.toLowerCase().replace(/^(sehr geehrte|liebe)r$/, "$1");
  return { formula: neutral, span: [start, start + formula.length], whole: [0, match[0].length] };
}

function signOffOf(text: string): Part | undefined {
  const lines = [...text.slice(-400).matchAll(/\S.*/g)].slice(1).slice(-SIGNATURE_LINES - 1);
  for (const [below, { 0: untrimmed, index }] of lines.reverse().entries()) {
    const line = untrimmed.trimEnd();
    const [, known, rest = ""] = SIGN_OFF.exec(line) ?? [];
    const formula = (rest.length < 24 && ONLY_NAME.test(rest) && known) || (below > 0 && OWN_SIGN_OFF.exec(line)?.[1]);
    const start = Math.max(0, text.length - 400) + index;
    if (formula)
      return { formula: formula.toLowerCase(), span: [start, start + formula.length], whole: [start, text.length] };
    if (line.length > 50 || /^\S+(?: \S+){3,}[.?!]$/.test(line)) break;
  }
  return undefined;
}
