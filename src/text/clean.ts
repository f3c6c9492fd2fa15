import { htmlToText } from "./html.ts";
import { withLineFeeds } from "./lines.ts";
import { replyOf } from "./mail.ts";

export type Format = "text" | "html";

/** What a person wrote, without what their tools added: two cleaned texts differ only by real edits. */
export function cleanText(text: string, format: Format): string {
  const unix = withLineFeeds(text);
  const reply = replyOf(compose(format === "html" ? htmlToText(unix) : unix).trimStart());
  // In HTML the quote marks stand for <blockquote>, which is markup once the thread has been told from it.
  // A list's markup does not say which bullet a plain draft had.
  return (format === "html" ? reply.replace(/^> /gm, "").replace(/^[*•] /gm, "- ") : reply).trim();
}

/** NFC. Sorting combining marks takes quadratic time, so a pile of them that no language has is taken in pieces. */
function compose(text: string): string {
  return text
    .split(/(\p{M}{32})/u)
    .map((piece) => piece.normalize("NFC"))
    .join("");
}
