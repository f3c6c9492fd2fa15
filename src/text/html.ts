import { Tokenizer } from "htmlparser2";

const ANY_TAG = /<\/?[a-z][a-z\d-]*(?::[a-z]+)?[\s/>]/i;
const PARAGRAPH = /^(?:p|h[1-6]|ul|ol|dl|table|blockquote|pre|hr)$/;
const LINE = /^(?:div|li|tr|dt|dd|section|article|header|footer|address|figure|figcaption|center)$/;
const UNSEEN = /^(?:script|style|title|template|xml)$/;
/** The classes and ids that mail clients give to a quoted thread or a signature. */
const CLIENT_PART =
  /\b(?:gmail_quote|gmail_signature|yahoo_quoted|protonmail_quote|moz-cite-prefix|moz-signature|AppleMailSignature)/;
/** Outlook does not wrap the thread: it follows one of these. */
const THREAD_FOLLOWS = /divRplyFwdMsg|appendonsend/;

/** The text that a reader sees, with paragraphs, list markers and `> ` before quoted lines. */
export function htmlToText(source: string): string {
  // An app may send a plain draft with an HTML final. Its line breaks are real, and <ann@example.com> is no tag.
  const isPlain = !ANY_TAG.test(source);
  const html = isPlain ? source.replace(/<(?!!)/g, "&lt;") : source;
  const page = new Page(isPlain);
  let tag = "";
  let attributes = "";
  const ignore = (): void => {};
  // The tokenizer is used without the parser, whose stack of open tags takes quadratic time on deep nesting.
  const tokenizer = new Tokenizer(
    {},
    {
      ontext: (start, end) => page.write(html.slice(start, end)),
      ontextentity: (codePoint) => page.write(String.fromCodePoint(codePoint)),
      onopentagname: (start, end) => {
        tag = html.slice(start, end).toLowerCase();
        attributes = "";
      },
      onattribdata: (start, end) => {
        attributes += ` ${html.slice(start, end)}`;
      },
      onopentagend: () => page.open(tag, attributes),
      onselfclosingtag: () => {
        page.open(tag, attributes);
        page.close(tag);
      },
      onclosetag: (start, end) => page.close(html.slice(start, end).toLowerCase()),
      onattribentity: ignore,
      onattribend: ignore,
      onattribname: ignore,
      oncdata: ignore,
      oncomment: ignore,
      ondeclaration: ignore,
      onend: ignore,
      onprocessinginstruction: ignore,
    },
  );
  tokenizer.write(html);
  tokenizer.end();
  return page.finish();
}

class Page {
  private readonly lines: string[] = [];
  private line = "";
  private marker = "";
  /** For each open list, the next item's number, or 0 for bullets. */
  private readonly lists: number[] = [];
  private quotes = 0;
  private keepsBreaks: boolean;
  private hidden: { tag: string; depth: number } | undefined;

  constructor(keepsBreaks: boolean) {
    this.keepsBreaks = keepsBreaks;
  }

  write(text: string): void {
    if (this.hidden) return;
    (this.keepsBreaks ? text.split("\n") : [text]).forEach((part, index) => {
      if (index > 0) this.endLine(true);
      this.line += part;
    });
  }

  open(tag: string, attributes: string): void {
    if (this.hidden) {
      if (tag === this.hidden.tag) this.hidden.depth++;
    } else if (THREAD_FOLLOWS.test(attributes)) {
      this.hidden = { tag: "", depth: 1 };
    } else if (UNSEEN.test(tag) || (/^(?:div|blockquote|span|pre)$/.test(tag) && CLIENT_PART.test(attributes))) {
      this.hidden = { tag, depth: 1 };
    } else {
      this.separate(tag);
      if (tag === "br") this.endLine(true);
      if (tag === "blockquote") this.quotes++;
      if (tag === "pre") this.keepsBreaks = true;
      if (tag === "ul" || tag === "ol") this.lists.push(tag === "ol" ? 1 : 0);
      if (tag === "li") this.startItem();
    }
  }

  close(tag: string): void {
    if (this.hidden) {
      if (tag === this.hidden.tag && --this.hidden.depth === 0) this.hidden = undefined;
      return;
    }
    if (tag === "ul" || tag === "ol") this.lists.pop();
    if (tag === "li") this.endLine(false);
    if (tag === "li") this.marker = "";
    this.separate(tag);
    if (tag === "blockquote") this.quotes = Math.max(0, this.quotes - 1);
    if (tag === "pre") this.keepsBreaks = false;
  }

  finish(): string {
    this.endLine(false);
    return this.lines.join("\n");
  }

  private startItem(): void {
    const number = this.lists.at(-1) ?? 0;
    this.marker = number > 0 ? `${number}. ` : "- ";
    if (number > 0) this.lists[this.lists.length - 1] = number + 1;
  }

  private separate(tag: string): void {
    if (tag === "td" || tag === "th") this.line += " ";
    if (PARAGRAPH.test(tag) || LINE.test(tag)) this.endLine(false);
    if (PARAGRAPH.test(tag) && this.lists.length === 0) this.endLine(true);
  }

  private endLine(evenIfEmpty: boolean): void {
    const spaced = this.line.replace(/[\s\u200b]+/g, " ").trimStart();
    const text = spaced === "-- " ? spaced : spaced.trimEnd();
    this.line = "";
    if (text !== "") {
      this.lines.push((this.quotes > 0 ? "> " : "") + this.marker + text);
      this.marker = "";
    } else if (evenIfEmpty && this.lines.at(-1)) this.lines.push("");
  }
}
