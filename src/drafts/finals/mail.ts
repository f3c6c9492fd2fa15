// Parses a raw MIME email into a final. The Worker's email handler and `whetstone import` both use this file.

import PostalMime from "postal-mime";
import { Problem } from "../../lib/errors.ts";
import { normalizeNewlines } from "../../lib/text/strings.ts";
import { timestamp } from "../../lib/time.ts";
import { fitsInBytes, MAX_TEXT_BYTES, shortTextField } from "../../platform/config/fields.ts";
import type { FinalWithoutIdInput } from "./input.ts";

/** Cloudflare's size limit for incoming mail. */
export const MAX_MAIL_BYTES = 25 * 2 ** 20;
const INLINE_IMAGE_DATA_URL = /\bdata:image\/[\w.+-]+;base64,[\w+/=\s]+/g;

const ATTACHMENT_TYPE = /^content-type:\s*(?:application|image|audio|video|font)\//i;
const BASE64_LINE = /^[A-Za-z\d+/]{60,}\r?\n$/;
const LINE_FEED = 10;

type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export interface ParsedMail {
  /** Undefined if the mail has no text, was never sent, or is an automatic reply such as an out-of-office notice. */
  final: FinalWithoutIdInput | undefined;
  /** From the Date header. Undefined if that header is missing, invalid or in the future. */
  date: string | undefined;
}

/**
 * Drops the base64 lines of attachments while the mail is streamed. The mail parser makes four copies of its input, so
 * large attachments would exhaust the memory.
 */
async function withoutAttachments(chunks: Chunks): Promise<Blob> {
  const decoder = new TextDecoder();
  const keptLines: Uint8Array[] = [];
  let [isInAttachment, isLineStart] = [false, true];
  for await (const chunk of chunks) {
    for (let start = 0, end = 0; start < chunk.length; start = end) {
      end = chunk.indexOf(LINE_FEED, start) + 1 || chunk.length;
      // A line that spans two chunks is always kept, because neither of its parts matches `BASE64_LINE`.
      const line = isLineStart ? decoder.decode(chunk.subarray(start, end)) : "";
      isLineStart = chunk[end - 1] === LINE_FEED;
      if (/^(?:--|content-type:)/i.test(line)) isInAttachment = ATTACHMENT_TYPE.test(line);
      // The bytes are copied, since a view would keep the whole chunk in memory.
      if (!isInAttachment || !BASE64_LINE.test(line)) keptLines.push(new Uint8Array(chunk.subarray(start, end)));
    }
  }
  return new Blob(keptLines);
}

export async function readMail(raw: Chunks): Promise<ParsedMail> {
  const mail = await PostalMime.parse(await withoutAttachments(raw)).catch((error: Error) => {
    throw new Problem("malformed_request", `The mail cannot be read: ${error.message}.`);
  });
  const header = (name: string): string | undefined => mail.headers.find(({ key }) => key === name)?.value;
  if (!header("from")) throw new Problem("malformed_request", "This is not a mail, since it has no From header.");
  const sentAt = Date.parse(mail.date ?? "");
  const date = sentAt >= 0 && sentAt <= Date.now() ? timestamp(sentAt) : undefined;

  // HTML is preferred, because mail clients add markers such as *bold* and <links> to the plain-text part.
  const html = mail.html?.replace(INLINE_IMAGE_DATA_URL, "").trim();
  const format = html && (fitsInBytes(html, MAX_TEXT_BYTES) || !mail.text) ? "html" : "text";
  const body = (format === "html" ? html : mail.text) ?? "";
  const human_final = normalizeNewlines(body).trim().toWellFormed();
  const isUnsentOrAutoReply = header("x-unsent") === "1" || /^auto-replied/i.test(header("auto-submitted") ?? "");
  if (!human_final || isUnsentOrAutoReply) return { date, final: undefined };
  if (!fitsInBytes(human_final, MAX_TEXT_BYTES))
    throw new Problem("too_large", `The mail's text is larger than the limit of ${MAX_TEXT_BYTES / 1024} KB.`);
  const author = shortTextField.safeParse(mail.from?.address?.toLowerCase()).data;
  // `message_id` distinguishes a new mail with the same text from a retry. Without a Message-ID, the date does that.
  const message_id = shortTextField.safeParse(mail.messageId).data ?? date;
  return { date, final: { human_final, format, author, message_id } };
}
