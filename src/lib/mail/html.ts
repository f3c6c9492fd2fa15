// Converts an HTML email to text with Markdown, so that a final can be compared with its draft.

import { Tokenizer } from "htmlparser2";

const ANY_TAG = /<\/?[a-z][a-z\d-]*(?::[a-z]+)?[\s/>]/i;
/** Elements that have a blank line before and after them. */
const PARAGRAPH_TAG = /^(?:p|h[1-6]|ul|ol|dl|table|blockquote|pre|hr)$/;
/** Elements that only start a new line. */
const LINE_TAG = /^(?:div|li|tr|dt|dd|section|article|header|footer|address|figure|figcaption|center)$/;
const HIDDEN_TAG = /^(?:script|style|title|template|xml)$/;
/** The classes, ids and types that mail clients give to a quoted thread. */
const THREAD_MARKER =
  /\b(?:gmail_quote|yahoo_quoted|protonmail_quote|moz-cite-prefix|zmail_extra|front-blockquote|cite$|cite )/;
/** Outlook does not wrap the thread in an element. The thread follows an element with one of these ids. */
const OUTLOOK_THREAD_START = /divRplyFwdMsg|appendonsend|mail-editor-reference-message-container/;
/** Apple Mail's signature element is excluded, because iOS also puts the message body inside that element. */
const SIGNATURE_MARKER = /(?<!AppleMail)signature/i;

/**
 * On a longer line, links stay plain text. Converting a link slices the line, which makes V8 flatten a rope string, so
 * a very long line of links would take quadratic time.
 */
const MAX_LINE_LENGTH_FOR_LINKS = 5000;

/** Each kind of markup: its HTML tags, a pattern that detects it in Markdown, and its inline delimiter, if any. */
const MARKUP = {
  bold: { tags: /^(?:b|strong)$/, markdown: /\*\*\S|\b__\S/, delimiter: "**" },
  italic: { tags: /^(?:i|em)$/, markdown: /(?<![*\w])[*_][^\s*_][^\n*_]{0,200}[*_](?![*\w])|\*{3}\w/, delimiter: "*" },
  strikethrough: { tags: /^(?:s|del|strike)$/, markdown: /~~\S/, delimiter: "~~" },
  code: { tags: /^code$/, markdown: /`[^`\n]/, delimiter: "`" },
  codeFence: { tags: /^pre$/, markdown: /^```/m, delimiter: "" },
  heading: { tags: /^h[1-6]$/, markdown: /^#{1,6} /m, delimiter: "" },
  link: { tags: /^a$/, markdown: /\]\(\S/, delimiter: "" },
  horizontalRule: { tags: /^hr$/, markdown: /^(?:---|\*\*\*$|___)/m, delimiter: "" },
  table: { tags: /^t[dhr]$/, markdown: /^\| ?:?--/m, delimiter: "" },
};
type MarkupKind = keyof typeof MARKUP;
const MARKUP_KINDS = Object.keys(MARKUP) as MarkupKind[];

interface DraftMarkup {
  kinds: MarkupKind[];
  /** The targets of the draft's Markdown links. */
  links: Set<string>;
}

export function isHtml(source: string): boolean {
  return ANY_TAG.test(source);
}

/**
 * The kinds of markup that a draft uses. Other kinds are ignored in the final, since the mail client may have added
 * them.
 */
export function detectMarkup(draft: string): DraftMarkup {
  if (isHtml(draft)) return { kinds: /<(?:b|strong)[\s>]/i.test(draft) ? ["bold"] : [], links: new Set() };
  return {
    kinds: MARKUP_KINDS.filter((kind) => MARKUP[kind].markdown.test(draft)),
    links: new Set(Array.from(draft.matchAll(/\]\(([^\s()]+)\)/g), ([, href]) => href as string)),
  };
}

/**
 * Converts HTML to its visible text, with lists, quotes and the given kinds of markup as Markdown. If the HTML marks a
 * quoted thread, the thread's lines are prefixed with `>>`. If it marks a signature, a `--` line is put above it.
 */
export function htmlToText(source: string, markup: DraftMarkup): string {
  // The source may be plain text. Then its line breaks are significant, and <ann@example.com> is not a tag.
  const isPlain = !isHtml(source);
  const html = isPlain ? source.replace(/<(?!!)/g, "&lt;") : source;
  const builder = new TextBuilder(isPlain, markup);
  let tag = "";
  let attribute = "";
  let attributes = new Map<string, string>();
  const appendAttributeValue = (value: string): void =>
    void attributes.set(attribute, (attributes.get(attribute) ?? "") + value);
  const ignore = (): void => {};
  // The tokenizer is used without the parser, whose stack of open tags takes quadratic time on deep nesting.
  const tokenizer = new Tokenizer(
    {},
    {
      ontext: (start, end) => builder.write(html.slice(start, end)),
      ontextentity: (codePoint) => builder.write(String.fromCodePoint(codePoint)),
      onopentagname: (start, end) => {
        tag = html.slice(start, end).toLowerCase();
        attributes = new Map();
      },
      onattribname: (start, end) => {
        attribute = html.slice(start, end).toLowerCase();
      },
      onattribdata: (start, end) => appendAttributeValue(html.slice(start, end)),
      onattribentity: (codePoint) => appendAttributeValue(String.fromCodePoint(codePoint)),
      onopentagend: () => builder.open(tag, attributes),
      onselfclosingtag: () => {
        builder.open(tag, attributes);
        builder.close(tag);
      },
      onclosetag: (start, end) => builder.close(html.slice(start, end).toLowerCase()),
      onattribend: ignore,
      oncdata: ignore,
      oncomment: ignore,
      ondeclaration: ignore,
      onend: ignore,
      onprocessinginstruction: ignore,
    },
  );
  tokenizer.write(html);
  tokenizer.end();
  return builder.finish();
}

/** An open element that affects how its contents are converted. `depth` counts nested elements with the same tag. */
interface OpenElement {
  tag: string;
  depth: number;
}

/** Updates an element's depth for an opening (1) or closing (-1) tag. Returns undefined once the element has closed. */
function updateDepth(element: OpenElement | undefined, tag: string, step: 1 | -1): OpenElement | undefined {
  if (element?.tag === tag) element.depth += step;
  return element?.depth ? element : undefined;
}

/** Receives an HTML tokenizer's tags and text, and builds the output line by line. */
class TextBuilder {
  private readonly lines: string[] = [];
  private line = "";
  private linePrefix = "";
  /** For each open list, the next item's number, or 0 for bullets. */
  private readonly lists: number[] = [];
  private quoteDepth = 0;
  private keepsLineBreaks: boolean;
  private readonly markup: DraftMarkup;
  private hiddenElement: OpenElement | undefined;
  private threadElement: OpenElement | undefined;
  /** A span with a bold style, which some editors use instead of <b>. */
  private boldSpan: OpenElement | undefined;
  private link: { href: string; start: number } | undefined;
  private headerCellCount = 0;
  /** Whether the current paragraph has no margins. Word and Outlook write each line as a paragraph without margins. */
  private hasNoMargins = false;

  constructor(keepsLineBreaks: boolean, markup: DraftMarkup) {
    this.keepsLineBreaks = keepsLineBreaks;
    this.markup = markup;
  }

  write(text: string): void {
    if (this.hiddenElement) return;
    (this.keepsLineBreaks ? text.split("\n") : [text]).forEach((part, index) => {
      if (index > 0) this.endLine(true);
      this.line += part;
    });
  }

  open(tag: string, attributes: Map<string, string>): void {
    this.hiddenElement =
      updateDepth(this.hiddenElement, tag, 1) ?? (HIDDEN_TAG.test(tag) ? { tag, depth: 1 } : undefined);
    if (this.hiddenElement) return;
    const classIdAndType = ["class", "id", "type"].map((name) => attributes.get(name) ?? "").join(" ");
    const style = attributes.get("style") ?? "";
    // Word and Outlook use class names that start with "Mso".
    if (tag === "p")
      this.hasNoMargins = /Mso/.test(classIdAndType) || /margin(?:-bottom)?: ?0(?:px|cm|in|pt)?(?:;|$)/.test(style);
    this.addWhitespaceForTag(tag);
    this.threadElement = updateDepth(this.threadElement, tag, 1);
    this.boldSpan = updateDepth(this.boldSpan, tag, 1);
    // Outlook's thread runs to the end of the message, so it gets an empty tag name that no closing tag matches.
    if (OUTLOOK_THREAD_START.test(classIdAndType)) this.threadElement = { tag: "", depth: 1 };
    else if (/^(?:div|blockquote|span|pre|table)$/.test(tag) && !this.threadElement) {
      if (THREAD_MARKER.test(classIdAndType)) this.threadElement = { tag, depth: 1 };
      else if (SIGNATURE_MARKER.test(classIdAndType)) this.addLine("--");
    }
    if (tag === "span" && !this.boldSpan && /font-weight: ?(?:bold|[6-9]00)/.test(style)) {
      this.boldSpan = { tag, depth: 1 };
      this.openMarkup("b", attributes);
    }
    if (tag === "br") this.endLine(true);
    if (tag === "blockquote") this.quoteDepth++;
    if (tag === "ul" || tag === "ol") this.lists.push(tag === "ol" ? Number(attributes.get("start")) || 1 : 0);
    if (tag === "li") this.startListItem();
    this.openMarkup(tag, attributes);
    if (tag === "pre") this.keepsLineBreaks = true;
  }

  close(tag: string): void {
    if (this.hiddenElement) {
      this.hiddenElement = updateDepth(this.hiddenElement, tag, -1);
      return;
    }
    if (tag === "pre") this.endLine(false);
    if (tag === "pre") this.keepsLineBreaks = false;
    this.closeMarkup(tag);
    if (this.boldSpan && !updateDepth(this.boldSpan, tag, -1)) {
      this.boldSpan = undefined;
      this.closeMarkup("b");
    }
    if (tag === "ul" || tag === "ol") this.lists.pop();
    if (tag === "li") this.endLine(false);
    if (tag === "li") this.linePrefix = "";
    if (tag === "p" && this.hasNoMargins) this.endLine(true);
    if (tag === "blockquote") this.endLine(false);
    if (tag === "blockquote") this.quoteDepth = Math.max(0, this.quoteDepth - 1);
    this.addWhitespaceForTag(tag);
    this.threadElement = updateDepth(this.threadElement, tag, -1);
  }

  finish(): string {
    this.endLine(false);
    // A blank line between two quoted ones is part of the quote.
    return this.lines.join("\n").replace(/^(>+) .*\n(?=\n\1 )/gm, "$&$1");
  }

  private markupKindOf(tag: string): MarkupKind | undefined {
    return this.markup.kinds.find((kind) => MARKUP[kind].tags.test(tag));
  }

  private openMarkup(tag: string, attributes: Map<string, string>): void {
    const kind = this.markupKindOf(tag);
    if (kind === "heading") this.linePrefix = `${"#".repeat(Number(tag[1]))} `;
    else if (kind === "horizontalRule") this.addLine("---");
    else if (kind === "codeFence") this.addLine("```");
    else if (kind === "link") this.link = { href: attributes.get("href") ?? "", start: this.line.length };
    else if (kind === "table") this.line += tag === "tr" ? "|" : "";
    else if (kind === "code" && this.keepsLineBreaks) this.addFenceLanguage(attributes.get("class") ?? "");
    else if (kind) this.line += MARKUP[kind].delimiter;
  }

  private closeMarkup(tag: string): void {
    const kind = this.markupKindOf(tag);
    if (kind === "codeFence") this.addLine("```");
    else if (kind === "link") this.closeLink();
    else if (kind === "table") this.closeCell(tag);
    else if (kind && !(kind === "code" && this.keepsLineBreaks)) this.line += MARKUP[kind].delimiter;
  }

  private addFenceLanguage(className: string): void {
    if (this.lines.at(-1) === "```") this.lines[this.lines.length - 1] += /language-(\S+)/.exec(className)?.[1] ?? "";
  }

  private closeLink(): void {
    const { link, line } = this;
    this.link = undefined;
    if (!link || line.length > MAX_LINE_LENGTH_FOR_LINKS) return;
    const text = line.slice(link.start);
    // Mail clients turn bare URLs into links automatically, so those stay plain text.
    if (this.markup.links.has(link.href) || !link.href.includes(text.trim()))
      this.line = `${line.slice(0, link.start)}[${text}](${link.href})`;
  }

  private closeCell(tag: string): void {
    if (tag === "th") this.headerCellCount++;
    if (tag !== "tr") this.line += " |";
    else if (this.headerCellCount > 0) {
      this.addLine(`|${" --- |".repeat(this.headerCellCount)}`);
      this.headerCellCount = 0;
    }
  }

  private startListItem(): void {
    const number = this.lists.at(-1) ?? 0;
    this.linePrefix = number > 0 ? `${number}. ` : "- ";
    if (number > 0) this.lists[this.lists.length - 1] = number + 1;
  }

  private addWhitespaceForTag(tag: string): void {
    if (tag === "td" || tag === "th") this.line += " ";
    if (PARAGRAPH_TAG.test(tag) || LINE_TAG.test(tag)) this.endLine(false);
    if (PARAGRAPH_TAG.test(tag) && this.lists.length === 0 && !(tag === "p" && this.hasNoMargins)) this.endLine(true);
  }

  private addLine(text: string): void {
    this.endLine(false);
    this.line = text;
    this.endLine(false);
  }

  private endLine(evenIfEmpty: boolean): void {
    const text = this.keepsLineBreaks ? this.line.trimEnd() : this.line.replace(/[\s\u200b]+/g, " ").trim();
    this.line = "";
    if (text !== "") {
      this.lines.push((this.threadElement ? ">> " : this.quoteDepth > 0 ? "> " : "") + this.linePrefix + text);
      this.linePrefix = "";
    } else if (evenIfEmpty && this.lines.at(-1)) this.lines.push("");
  }
}
