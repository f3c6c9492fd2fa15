import {
  endsSentence,
  endsWithColon,
  fieldLabel,
  hasDate,
  hasEmail,
  hasTime,
  isDashedTitle,
  isFence,
  isHeading,
  isHorizontalRule,
  isListItem,
  isName,
  isProse,
  isQuoted,
  isSalutation,
  lineOverlaps,
} from "./lines.ts";

const MAX_ATTRIBUTION_LINES = 3;
const MAX_HEADER_LINES = 10;
const MAX_HEADER_LENGTH = 250;
/** A help desk's "reply above this line" marker, which can appear above or below the reply. */
const REPLY_MARKER = /^#{2}- .{1,200} -#{2}$/;
const MAY_HAVE_THREAD = /^>|^##-|\d[:.h]\d\d|[:：]/m;

/** A final's lines, with what is known about them from the draft. */
interface Mail {
  lines: string[];
  /** Prefix sums: how many of the draft's word bigrams occur above each line. The last entry is the total. */
  draftWordsAbove: number[];
  /** Prefix sums: how many lines from the draft occur above each line. */
  draftLinesAbove: number[];
  /** The labels of the draft's own "Label: value" lines that have not yet been seen in the final. */
  unseenDraftLabels: Set<string | undefined>;
}

/** Removes the earlier mails that a final quotes. Inline replies between and below quoted lines are kept. */
export function stripThread(final: string, draft: string): string {
  if (!MAY_HAVE_THREAD.test(final)) return final;
  const draftLines = draft.split("\n");
  const mail = indexMail(final, draft);
  const { lines } = mail;
  const draftHasHeadings = draftLines.some(isHeading);
  let remainingDraftQuotes = draftLines.filter(
    (line, at) => isQuoted(line) && !isQuoted(draftLines[at - 1] ?? ""),
  ).length;
  let reply: string[] = [];
  let [isFenced, isInThread] = [false, false];

  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] as string;
    if (isFence(line)) isFenced = !isFenced;
    if (isFenced) reply.push(line);
    else if (isQuoted(line)) {
      const end = endOfQuote(lines, at);
      const quote = lines.slice(at, end);
      const attributionLines = countAttributionLinesAbove(mail, at);
      const isAttributed = attributionLines > 0 || line.startsWith(">>") || startsWithAttribution(quote);
      const isLast = end === lines.length;
      const isIntroduced = endsWithColon(lines[lineAbove(lines, at)] ?? "") || /^> ?(?:\*\*|\[!|["“])/.test(line);
      if (isMostlyDraft(mail, at, end) || (remainingDraftQuotes > 0 && !isAttributed)) {
        remainingDraftQuotes--;
        for (const kept of quote) reply.push(kept);
      } else if (isAttributed || isInThread || (isLast && !draftHasHeadings && !isIntroduced)) {
        isInThread = true;
        reply.length = Math.max(0, reply.length - attributionLines);
        if (isLast) reply = stripSeparator(reply, draftLines);
      } else for (const kept of quote) reply.push(kept);
      at = end - 1;
    } else if (startsUnquotedThread(mail, at)) {
      reply = stripSeparator(reply, draftLines);
      break;
    } else if (!REPLY_MARKER.test(line) || isFromDraft(mail, at, at + 1)) reply.push(line);
  }
  return reply
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}

function indexMail(final: string, draft: string): Mail {
  const lines = final.split("\n");
  const [draftWordsAbove, draftLinesAbove] = [[0], [0]];
  for (const { sharedBigrams, isInOtherText } of lineOverlaps(lines, draft)) {
    draftWordsAbove.push((draftWordsAbove.at(-1) as number) + (isInOtherText ? sharedBigrams : 0));
    draftLinesAbove.push((draftLinesAbove.at(-1) as number) + Number(isInOtherText));
  }
  return { lines, draftWordsAbove, draftLinesAbove, unseenDraftLabels: new Set(draft.split("\n").map(fieldLabel)) };
}

function rangeSum(above: number[], from: number, to: number): number {
  return (above[to] as number) - (above[from] as number);
}

function isFromDraft({ draftLinesAbove }: Mail, from: number, to: number): boolean {
  return rangeSum(draftLinesAbove, from, to) > 0;
}

function isMostlyDraft({ lines, draftLinesAbove }: Mail, from: number, to: number): boolean {
  return rangeSum(draftLinesAbove, from, to) * 2 > lines.slice(from, to).filter((line) => /[^>\s]/.test(line)).length;
}

function lineAbove(lines: string[], at: number): number {
  return lines[at - 1] === "" ? at - 2 : at - 1;
}

/** The index after a quote's last line. Within a quote, even a line such as ">5 items" counts as quoted. */
function endOfQuote(lines: string[], start: number): number {
  let end = start;
  while (lines[end]?.startsWith(">")) end++;
  return end;
}

/** How many kinds of header clue the lines contain, from 0 to 3: an email address, a time of day and a date. */
function countHeaderClues(lines: string[]): number {
  return [hasEmail, hasTime, hasDate].filter((has) => lines.some(has)).length;
}

/**
 * Whether a quote begins with its own attribution. Apple Mail puts the attribution line ("On Monday, Anna wrote:") or
 * the headers inside the quote.
 */
function startsWithAttribution(quote: string[]): boolean {
  const start = quote.slice(0, MAX_ATTRIBUTION_LINES);
  const fields = start.filter((line) => fieldLabel(line.replace(/^>+ ?/, "")));
  return (start.some(endsWithColon) || fields.length >= 2) && countHeaderClues(start) >= 2;
}

/** The number of attribution lines ("On Monday, Anna wrote:") above a quote, including a blank line after them. */
function countAttributionLinesAbove(mail: Mail, quote: number): number {
  const { lines } = mail;
  const last = lineAbove(lines, quote);
  if (last < 0 || isQuoted(lines[last] as string)) return 0;
  let first = last;
  // A client wraps a long attribution anywhere, even inside the address.
  for (let at = last - 1; at > last - MAX_ATTRIBUTION_LINES && mayContinueOnNextLine(lines[at] ?? ""); at--) {
    if (countHeaderClues(lines.slice(at, at + 1)) > 0 && !isFromDraft(mail, at, at + 1)) first = at;
  }
  if (isFromDraft(mail, first, last + 1)) return 0;
  const attribution = lines.slice(first, last + 1);
  const end = lines[last] as string;
  const clues = countHeaderClues(attribution);
  if (!endsWithColon(end)) return clues >= 2 && !endsSentence(end) ? quote - first : 0;
  // "Anna wrote:" could be the writer's own introduction to a quotation. It counts as an attribution if it is below the
  // sign-off, or if it is the first line and has a date.
  const isOnTop = first === 0 && clues > 0 && isFromDraft(mail, quote, lines.length);
  return clues >= 2 || attribution.some(hasEmail) || isOnTop || isBelowSignOff(lines, first) ? quote - first : 0;
}

function isBelowSignOff(lines: string[], at: number): boolean {
  const name = lineAbove(lines, at);
  return name > 2 && isName(lines[name] as string) && isSalutation(lines[lineAbove(lines, name)] ?? "");
}

function mayContinueOnNextLine(line: string): boolean {
  return line !== "" && !isQuoted(line) && !/[!?。]$|\p{L}{5}\.$/u.test(line.slice(-8));
}

/**
 * Whether this line starts the headers or attribution of an earlier mail that runs to the end without quote markers.
 */
function startsUnquotedThread(mail: Mail, at: number): boolean {
  const { lines, draftWordsAbove } = mail;
  if (lines[at] === "") return false;
  const above = lines[lineAbove(lines, at)] ?? "";
  const isSeparated = isHorizontalRule(above) || isDashedTitle(above);
  const evidence = fieldLabel(lines[at] as string) ? headerConfidenceAt(mail, at, isSeparated) : undefined;
  const confidence = evidence ?? attributionConfidenceAt(mail, at, isSeparated);
  if (!confidence) return false;
  // An earlier mail may share a line with the draft, such as a sign-off that the person replaced.
  const draftBelow = rangeSum(draftWordsAbove, at, lines.length);
  return draftBelow === 0 || (confidence === "strong" && draftBelow < (draftWordsAbove[at] as number));
}

type Confidence = "strong" | "weak" | undefined;

function headerConfidenceAt({ lines, unseenDraftLabels }: Mail, at: number, isSeparated: boolean): Confidence {
  if (fieldLabel(lines[at - 1] ?? "")) return undefined;
  const window = lines.slice(at, at + MAX_HEADER_LINES);
  const candidates = window[1] === "" ? window.filter((_, index) => index % 2 === 0) : window;
  const end = candidates.findIndex(
    (line, index) => line === "" || (candidates !== window && index > 0 && !fieldLabel(line)),
  );
  const block = end < 0 ? candidates : candidates.slice(0, end);
  const fields = block.filter(fieldLabel);
  const above = lines[at - 1] ?? "";
  const isBelowDashedTitle = isDashedTitle(above) && !isHorizontalRule(above);
  // These are the draft's own fields, as in an itinerary, even if their values were edited.
  if (fields.filter((field) => unseenDraftLabels.delete(fieldLabel(field))).length * 2 > fields.length)
    return undefined;
  const [hasEmailAddress, hasTimeOfDay, hasCalendarDate] = [
    block.some(hasEmail),
    block.some(hasTime),
    block.some(hasDate),
  ];
  if (fields.length >= 3 && hasEmailAddress && hasTimeOfDay && (hasCalendarDate || isSeparated)) return "strong";
  if (fields.length >= 3 && isSeparated && hasTimeOfDay && hasCalendarDate) return "strong";
  if (fields.length >= 2 && isSeparated && (hasEmailAddress || hasTimeOfDay || hasCalendarDate || isBelowDashedTitle))
    return "weak";
  const hasBody = at + block.length < lines.length;
  if (hasBody && fields.length >= 3 && countHeaderClues(block) > 0 && isBelowSignOff(lines, at)) return "weak";
  return hasBody && fields.length >= (hasEmailAddress ? 3 : 4) && countHeaderClues(block) >= 2 ? "weak" : undefined;
}

function attributionConfidenceAt(mail: Mail, at: number, isSeparated: boolean): Confidence {
  const { lines } = mail;
  const line = lines[at] as string;
  if (!/\p{Nd}/u.test(line)) return undefined;
  // Some phones put the banner, the headers and the mail on one line.
  const opening = line.slice(0, MAX_HEADER_LENGTH);
  if (/^-{4}/.test(line) && countHeaderClues([opening]) > 2 && !isFromDraft(mail, at, at + 1)) return "strong";
  // Lotus Notes summarises a mail in one line, with the date and time between dashes.
  const dateTime = /-{3}(\d[^\n]{8,30}?)-{3}/.exec(opening)?.[1] ?? "";
  if (hasDate(dateTime) && hasTime(dateTime) && !isFromDraft(mail, at, at + 1)) return "strong";
  if (!mayContinueOnNextLine(line)) return undefined;
  const end = !endsWithColon(line) && lines[at + 1] && endsWithColon(lines[at + 1] as string) ? at + 2 : at + 1;
  const attribution = lines.slice(at, end);
  const clues = countHeaderClues(attribution);
  const next = lines[end] || lines[end + 1];
  if (
    clues < 2 ||
    !next ||
    (clues === 2 && isListItem(next)) ||
    lines.slice(end, end + 3).some(isQuoted) ||
    isFromDraft(mail, at, end)
  )
    return undefined;
  if (endsWithColon(attribution.at(-1) as string) || isDashedTitle(line)) return clues > 2 ? "strong" : "weak";
  // Help desk software puts a name and a time above each earlier message.
  return isSeparated && !fieldLabel(line) && !isProse(line) ? "weak" : undefined;
}

/** Removes the horizontal rules and "Original message" lines that precede a thread. */
function stripSeparator(reply: string[], draftLines: string[]): string[] {
  const isSeparator = (line: string): boolean => line === "" || isHorizontalRule(line) || isDashedTitle(line);
  let end = reply.findLastIndex((line) => !isSeparator(line)) + 1;
  const last = reply[end - 1] ?? "";
  if (endsWithColon(last) && !isProse(last) && !reply[end - 2] && !draftLines.includes(last)) end--;
  const draftEnd = reply.indexOf(draftLines.at(-1) as string, end);
  return reply.slice(0, draftEnd < 0 ? end : draftEnd + 1);
}
