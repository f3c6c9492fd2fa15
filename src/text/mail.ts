const LONGEST_HEADER = 300;
/** A text with none of these holds nothing that a mail client added. */
const ANY_SIGN = /^[>\-_ ]{2}|^>|[:：]\s?$|^\S[^\n:：]{0,14}[:：]|^Sent from|^Get Outlook|보냄$/m;

const SIGNATURE = /^--[ \u00a0]$/;
const DEVICE = /^(?:Sent from my (?:iPhone|iPad|Galaxy|Android)|Get Outlook for (?:iOS|Android)|나의 iPhone에서 보냄)$/;
const BANNER =
  /^-{2,} ?(?:original message|forwarded message|원본 (?:메시지|메일)|전달된 메시지|ursprüngliche nachricht|message d'origine|mensaje original|原始邮件|元のメッセージ) ?-{2,}$|^begin forwarded message:$/i;
const WROTE =
  /(?:\bwrote|\bwrites|a écrit|escribió|escreveu|ha scritto|\b(?:schrieb|schreef|skrev)\b.*|작성|작성함|씀|写道|寫道|書きました|のメール|пишет|написала?(?:\(а\))?|@\S+>)\s?[:：]$/i;
const ANY_ATTRIBUTION = [/[:：]$/, /\w@\w/, /\b20\d\d\b/, /\d[:.]\d\d/];
const DATE_FIRST = /^(?:(?:On|Am|Le|El|Em|Il|Op|Den) |\d{4})/;
const ADDRESS_OR_TIME = /\w@\w|\d:\d\d/;
const FROM = /^\**(?:from|von|de|da|van|보낸 ?사람|发件人|寄件者|差出人|от)\s?[:：]/i;
const SENT =
  /^\**(?:sent|gesendet|envoyé|enviado(?: el)?|inviato|verzonden|보낸 ?날짜|发送时间|送信日時|отправлено)\s?[:：]/i;
const DATE = /^\**(?:date|datum|fecha|날짜|日期|日時)\s?[:：]/i;

/** The reply alone, without the quoted thread and the signature below it. */
export function replyOf(text: string): string {
  if (!ANY_SIGN.test(text)) return text;
  const reply: string[] = [];
  const lines = text.split("\n");
  let fenced = false;
  let answersInline = false;
  for (let i = 0; i < lines.length; i++) {
    const line = lines[i] as string;
    if (line.startsWith("```")) fenced = !fenced;
    if (!fenced && answersInline && isQuoted(line)) continue;
    if (!fenced && line.length <= LONGEST_HEADER) {
      if (i > 0 && (SIGNATURE.test(line) || BANNER.test(line.trim()))) break;
      if (i > 0 && startsHeaders(lines, i)) {
        dropLast(reply, (last) => /^[-_]*$/.test(last.trim()));
        break;
      }
      const attribution = attributionAt(lines, i);
      if (attribution.length > 0 && isStamped(attribution.join(" "))) {
        // Marked quotes may have answers between them. An unmarked thread runs to the end.
        answersInline = lines.slice(i + 1, i + 4).some(isQuoted);
        if (answersInline || i >= attribution.length) reply.length -= Math.min(reply.length, attribution.length - 1);
        if (answersInline) continue;
        if (i >= attribution.length) break;
      }
    }
    reply.push(line);
  }
  if (!fenced) dropClosingQuote(reply);
  dropLast(reply, (last) => isBlank(last) || DEVICE.test(last.trim()));
  return reply.length > 0 ? reply.join("\n") : text;
}

/** The one or two lines that end at line i and say who wrote the quoted mail. */
function attributionAt(lines: string[], i: number): string[] {
  const line = lines[i]?.trim() ?? "";
  if (line.length > LONGEST_HEADER) return [];
  // In any language, it gives a year, a time and an address, and a marked quote follows.
  if (!WROTE.test(line))
    return ANY_ATTRIBUTION.every((sign) => sign.test(line)) && lines.slice(i + 1, i + 3).some(isQuoted) ? [line] : [];
  const above = lines[i - 1] ?? "";
  const wrapped = !DATE_FIRST.test(line) && DATE_FIRST.test(above) && /\d/.test(above) && !/[.!?]$/.test(above);
  return wrapped ? [above, line] : [line];
}

/** Prose also says "Orwell wrote:", but with no address or time of day. */
function isStamped(attribution: string): boolean {
  return ADDRESS_OR_TIME.test(attribution) && (DATE_FIRST.test(attribution) || /@\S{1,200}>/.test(attribution));
}

/** A memo has From and Date lines too, but no address or time of day in them. */
function startsHeaders(lines: string[], i: number): boolean {
  if (!FROM.test(lines[i] as string)) return false;
  const block = lines.slice(i, i + 5);
  if (block.some((line) => SENT.test(line))) return true;
  const hasField = block.some((line) => DATE.test(line) || /^\**subject:/i.test(line));
  const opensBlock = !/^\**(?:to|subject|date):/i.test(lines[i - 1] ?? "");
  return hasField && opensBlock && block.some((line) => /^[^:]{1,20}:/.test(line) && ADDRESS_OR_TIME.test(line));
}

/** A `>` block at the end is a thread, unless the text leads into it or is a Markdown document. */
function dropClosingQuote(lines: string[]): void {
  // ">5 items" is prose, unless it stands in a quote.
  const isInQuote = (line: string, at: number): boolean =>
    isQuoted(line) || (line.startsWith(">") && isQuoted(lines[at - 1] ?? ""));
  const last = lines.findLastIndex((line, at) => !isBlank(line) && !isInQuote(line, at));
  const quote = lines.slice(last + 1).find(isQuoted);
  if (last < 0 || quote === undefined) return;
  const attribution = /^As /.test(lines[last] as string) ? [] : attributionAt(lines, last);
  const isContent =
    /[:：]$/.test((lines[last] as string).trimEnd()) ||
    /^> ?(?:\*\*|\[!|["“])/.test(quote) ||
    lines.some((line) => /^#{1,6} /.test(line));
  if (attribution.length > 0 || !isContent) lines.length = last + 1 - attribution.length;
}

function dropLast(lines: string[], matches: (line: string) => boolean): void {
  lines.length = lines.findLastIndex((line) => !matches(line)) + 1;
}

const isQuoted = (line: string): boolean => /^>(?![=\d])/.test(line);
const isBlank = (line: string): boolean => line.trim() === "";
