// Reads sent mail from .eml and .mbox files.

import { createReadStream, readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { mboxReader } from "mbox-reader";
import type { FinalWithoutIdInput } from "../../drafts/finals/input.ts";
import { MAX_MAIL_BYTES, readMail } from "../../drafts/finals/mail.ts";
import { requireFile } from "../files/text-file.ts";

const MAX_MBOX_BYTES = 2 ** 30;
/** Matches a byte order mark or blank lines at the start of a file that was decoded as Latin-1. */
const LEADING_PADDING = /^(?:\xef\xbb\xbf)?[\r\n]*/;
const FORMAT_DETECTION_BYTES = 1024;

export const MAIL_FILE_EXTENSION = /\.(?:eml|mbox)$/i;

export interface MailFile {
  /** The sent mails, oldest first, so that if several mails match a draft, the earliest becomes its final. */
  finals: FinalWithoutIdInput[];
  /** How many mails were skipped because they have no text, are automatic replies, or are received or unsent mail. */
  skipped: number;
  /** One error message for each mail that could not be read. */
  errors: string[];
}

async function parseFinal(raw: Buffer): Promise<FinalWithoutIdInput | undefined> {
  const { final, date } = await readMail([raw]);
  return final && { ...final, finalized_at: date };
}

/**
 * A Gmail export can hold all of an account's mail, so each mail's Gmail labels are used to skip received and unsent
 * mail.
 */
function wasNotSent(flags: string[], labels: string[]): boolean {
  const isReceivedOrUnsent = labels.some((label) => /^(?:inbox|spam|drafts?)$/i.test(label));
  return flags.includes("\\Draft") || (isReceivedOrUnsent && !labels.includes("Sent"));
}

async function readMbox(path: string, start: number): Promise<MailFile> {
  // One entry for each mail. A skipped mail has neither a final nor an error.
  const mails: { final?: FinalWithoutIdInput; error?: string }[] = [];
  for await (const { content, headers, flags, labels } of mboxReader(createReadStream(path, { start }))) {
    const previous = mails.at(-1);
    if (previous && !headers.has("from")) {
      // mbox-reader has mistaken a line in the previous mail's body for the start of a new mail, so the previous mail
      // is incomplete.
      mails[mails.length - 1] = {
        error: 'A line in its body starts with "From ", which the mail program did not escape.',
      };
    } else if (wasNotSent(flags, labels)) mails.push({});
    else {
      const parsing = parseFinal(content).then((final) => ({ final }));
      mails.push(await parsing.catch(({ message }: Error) => ({ error: message })));
    }
  }
  const finals = mails.flatMap(({ final }) => final ?? []);
  const errors = mails.flatMap(({ error }, index) => (error ? `Mail ${index + 1}: ${error}` : []));
  finals.sort((a, b) => (a.finalized_at ?? "").localeCompare(b.finalized_at ?? ""));
  return { finals, errors, skipped: mails.length - finals.length - errors.length };
}

/** Detects .eml or .mbox by content, since some programs start an .eml file with the "From " line of an mbox file. */
export async function readMailFile(path: string): Promise<MailFile> {
  requireFile(path, MAX_MBOX_BYTES);
  const head = (await buffer(createReadStream(path, { end: FORMAT_DETECTION_BYTES }))).toString("latin1");
  if (head.includes("\0") || /^[^\n]*\r[^\n]+$/.test(head))
    throw new Error("It is binary, UTF-16, or has lines that end in CR alone. Export it again as .eml or .mbox.");
  const start = LEADING_PADDING.exec(head)?.[0].length ?? 0;
  if (head.startsWith("From ", start)) return readMbox(path, start);
  requireFile(path, MAX_MAIL_BYTES);
  const final = await parseFinal(readFileSync(path).subarray(start));
  return { finals: final ? [final] : [], skipped: final ? 0 : 1, errors: [] };
}
