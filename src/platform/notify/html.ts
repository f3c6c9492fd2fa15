import { clip } from "../../lib/text/clip.ts";

/** Telegram's HTML, known to be well formed. Only `html` makes it, so users' text stays text. */
export interface Html {
  readonly markup: string;
}

const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

function markupOf(value: string | number | Html): string {
  return typeof value === "object" ? value.markup : String(value).replace(/[&<>]/g, (char) => ESCAPES[char] ?? char);
}

/** A template whose values are escaped, unless they are `Html` themselves. */
export function html(parts: TemplateStringsArray, ...values: (string | number | Html)[]): Html {
  return { markup: String.raw({ raw: parts }, ...values.map(markupOf)) };
}

/** One line for each part that is there. */
export function lines(...parts: (Html | string | false | null | undefined)[]): Html {
  return { markup: parts.flatMap((part) => (part || part === "" ? [markupOf(part)] : [])).join("\n") };
}

/** Telegram's 4,096 characters, less room for a footer. */
const MAX_MESSAGE_LENGTH = 4050;

/** Telegram refuses a longer message, so one that is too long loses its markup and its end, but not its footer. */
export function fitMessage({ markup }: Html, footer: Html = html``): string {
  const escaped = markup.replace(/<[^>]*>/g, "");
  const text = escaped.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
  return (text.length <= MAX_MESSAGE_LENGTH ? markup : markupOf(clip(text, MAX_MESSAGE_LENGTH))) + footer.markup;
}
