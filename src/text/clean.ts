import { htmlToText } from "./html.ts";
import { replyOf } from "./mail.ts";

export type Format = "text" | "html";

/** What a person wrote, without what their tools added: two cleaned texts differ only by real edits. */
export function cleanText(text: string, format: Format): string {
  const unix = text.replace(/\r\n?/g, "\n");
  if (format === "text") return replyOf(unix.normalize("NFC").trimStart()).trim();
  // The quote marks stand for <blockquote>, which is markup once the thread has been told from it.
  return replyOf(htmlToText(unix).normalize("NFC").trimStart()).replace(/^> /gm, "").trim();
}
