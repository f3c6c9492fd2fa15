import { marked } from "marked";
import { describe, expect, it } from "vitest";
import { cleanPair } from "../../../src/lib/mail/clean.ts";
import { stripRepeatedFooters } from "../../../src/lib/mail/signature.ts";
import { APPENDED, EDITED, FOOTERS, MARKDOWN, SIGNED, UNEDITED, UNSIGNED } from "../../support/mail-forms.ts";

const REPLY = "Hi Ana,\n\nYour parcel left today.\n\nBest,\nSam";

const cleanText = (text, format) => cleanPair(text, text, format).final;

describe("plain text", () => {
  it("normalises line endings, a BOM and the Unicode form", () => {
    expect(cleanText(`\ufeff${"café\r\n한글\rend".normalize("NFD")}\r\n`, "text")).toBe("café\n한글\nend");
  });

  it.each([
    "On Mon, 4 Jan 2027 at 09:12, Ana <ana@example.com> wrote:\n> Where is it?\n>\n> Ana",
    "On Mon, 4 Jan 2027 at 09:12, Ana Lima <\nana@example.com> wrote:\n\n> Where is it?",
    "On Jan 4, 2027, at 9:12 AM, Ana wrote:\n\nWhere is it?",
    "On Monday, Ana wrote:\n> Where is it?",
    "> Where is it?\n>> Earlier",
    "> Where is it?\n>2 days late\n> Ana",
    "pon., 4 sty 2027 o 09:15 Ana <ana@example.com> napisał(a):\n> Gdzie?",
    "Ana <ana@example.com>, 4 Oca 2027 Pzt, 09:15 tarihinde şunu yazdı:\n> Nerede?",
    "ma 4.1.2027 klo 9.15 Ana (ana@example.com) kirjoitti:\n\n> Missä?",
    "2027년 1월 4일 (월) 오전 9:12, 아나 <ana@example.com>님이 작성:\n> 어디 있나요?",
    "Am 04.01.2027 um 09:12 schrieb Ana Lima:\n> Wo ist es?",
    "Le 4 janv. 2027 à 09:12, Ana a écrit :\n> Où est-il ?",
    "-----Original Message-----\nFrom: Ana\nWhere is it?",
    "________________________________\nFrom: Ana\nSent: Monday\nTo: Sam\nSubject: Parcel\n\nWhere is it?",
    "From: Ana <ana@example.com>\nDate: Monday\nSubject: Parcel\n\nWhere is it?",
    "보낸 사람: 아나\n보낸 날짜: 2027년 1월 4일\n\n어디 있나요?",
    "-- \nSam Lee\nSupport",
    "Sent from my iPhone",
    "-- \nSam Lee\n\nOn Monday, Ana wrote:\n> Where is it?",
  ])("drops %j below the reply", (tail) => expect(cleanPair(REPLY, `${REPLY}\n\n${tail}\n`, "text").final).toBe(REPLY));

  it("normalises a long run of combining marks in chunks, to avoid quadratic time", () => {
    const piece = "\u0301\u0316".repeat(16);
    expect(cleanText(`1${piece.repeat(2000)}`, "text")).toBe(`1${piece.normalize().repeat(2000)}`);
  });

  it.each(["[EXTERNAL] Take care.", "Classification: Internal", "On 1 Dec 2026, Ana wrote:\n> Where is it?"])(
    "keeps a changed greeting below %j",
    (head) => {
      const edited = REPLY.replace("Hi", "Dear");
      expect(cleanPair(REPLY, `${head}\n\n${edited}`, "text").final).toBe(edited);
    },
  );

  it("keeps answers written between quotes", () => {
    const mail = "On 4 Jan 2027 at 09:12, Ana wrote:\n> Where?\nIn Lyon.\n> When?\nToday.";
    expect(cleanPair("In Lyon, today.", mail, "text").final).toBe("In Lyon.\nToday.");
  });

  it.each([
    "Intro\n\n> A quote\n\nMore text",
    "The policy says:\n\n> Returns are free.",
    "As Orwell wrote:\n\n> Never use a long word.",
    "On 4 July 1776, Jefferson wrote:\n\n> We hold these truths\n\nIt lasted.",
    "Above\n\n---\n\nBelow",
    "MEMO\n\nFrom: Sam\nDate: 4 January\nSubject: Leave\n\nTake some.",
    "Run this\n```sql\n--\nselect 1\n```\nand tell me.",
  ])("keeps all of %j", (text) => expect(cleanPair("Some other words.", text, "text").final).toBe(text));
});

describe("HTML", () => {
  it.each([
    ["<p>Fish &amp; <b>chi</b>ps&nbsp;now</p>\n<p>Two<br/>lines</p>", "Fish & chips now\n\nTwo\nlines"],
    ["<div>One</div><div><br></div><div>Two</div>", "One\n\nTwo"],
    ["<ul><li><p>a</p><li>b</ul><ol><li>c</li><li>d</li></ol>", "- a\n- b\n\n1. c\n2. d"],
    ["<head><title>T</title><style>p{}</style></head><!-- note -->Text<script>1<2</script>", "Text"],
    ["<table><tr><td>a</td><td>b</td></tr></table>", "a b"],
    ["<p>a</p><blockquote>b</blockquote><p>c</p>", "a\n\nb\n\nc"],
    ["Plain\n\n1 < 2", "Plain\n\n1 < 2"],
    ['Yes<div class="gmail_quote"><div>Ana:</div><blockquote>Well?</blockquote></div>', "Yes"],
    ['<p>Yes</p><div>On Monday, Ana wrote:</div><blockquote type="cite">Well?</blockquote>', "Yes"],
    ['<p>Yes</p><hr><div id="divRplyFwdMsg">From: Ana</div><p>Well?</p>', "Yes"],
    ["Yes<br>-- <br>Sam", "Yes"],
  ])("reads %j", (html, text) => expect(cleanPair("Yes", html, "html").final).toBe(text));
});

it.each([
  ["Write to <ana@example.com> if a <b.", "<p>Write to &lt;ana@example.com&gt; if a &lt;b.</p>"],
  ["See <https://example.com/help>.", "<p>See &lt;https://example.com/help&gt;.</p>"],
  ["* one\n• two", "<ul><li>one</li><li>two</li></ul>"],
])("reads the plain draft %j as it reads its HTML final", (draft, final) => {
  expect(cleanPair(draft, final, "html")).toEqual({ draft, final: draft });
});

/** The first of three such finals, after all of the cleaning. */
function cleanRepeated(draft, final) {
  const pairs = [1, 2, 3].map((n) => cleanPair(draft, final.replace("4821N", `4821${n}`), "text"));
  return stripRepeatedFooters(pairs)[0].final;
}

describe.each([
  ["a sign-off", SIGNED],
  ["no sign-off", UNSIGNED],
])("below a draft with %s", (_, draft) => {
  const edited = draft.replace("three", "five");

  it.each(Object.entries(APPENDED))("strips %s from a single pair, and keeps an edit above it", (_, tail) => {
    expect(cleanPair(draft, `${draft}\n\n${tail}`, "text").final).toBe(draft);
    expect(cleanPair(draft, `${edited}\n\n${tail}`, "text").final).toBe(edited);
  });

  it.each(Object.entries(FOOTERS))("strips %s when it repeats", (_, footer) => {
    expect(cleanRepeated(draft, `${edited}\n\n${footer}`)).toBe(edited);
  });

  it("keeps a closing sentence that only one final has, and the pair's other fields", () => {
    const pairs = ["Order 12345 has left.", "Parcel 67890 is late."].map((note, id) => ({
      id,
      draft,
      final: `${draft}\n\n${note}`,
    }));
    expect(stripRepeatedFooters(pairs)).toEqual(pairs);
  });
});

it.each(Object.entries(UNEDITED))("finds no edit in %s", (_, [draft, final, format = "text"]) => {
  expect(cleanPair(draft, final, format)).toEqual({ draft, final: draft });
});

describe.each(Object.entries(EDITED))("%s", (_, [draft, final]) => {
  it("is an edit, however often it repeats", () => expect(cleanRepeated(draft, final)).toBe(final));
  it("is an edit above a thread", () => {
    expect(cleanPair(draft, `${final}\n\n${APPENDED["Outlook sv"]}`, "text").final).toBe(final);
    expect(cleanPair(draft, `${final}\n\n${APPENDED.Gmail}`, "text").final).toBe(final);
  });
});

describe("Markdown that is rendered as HTML", () => {
  it.each([
    ["nothing", MARKDOWN],
    ["a word", MARKDOWN.replace("Wait", "Pause")],
    ["bold", MARKDOWN.replaceAll("**", "")],
    ["a list", MARKDOWN.replace("1. Wait\n2. Retry", "Wait, then retry.")],
    ["a link's target", MARKDOWN.replace("/g?", "/guide?")],
  ])("shows a change of %s as it would in Markdown", (_, final) => {
    expect(cleanPair(MARKDOWN, marked(final), "html")).toEqual({ draft: MARKDOWN, final });
  });
});

it("gives a person's new words the draft's quotation marks and line lengths", () => {
  const edit = (text) => text.replace("a new lid", "a lid that won’t crack");
  const wrapped = edit(SIGNED)
    .replaceAll("'", "’")
    .replace(/(?=.{73})(.{1,72}) /g, "$1\n");
  expect(cleanPair(SIGNED, wrapped, "text").final).toBe(edit(SIGNED).replaceAll("’", "'"));
});

it.each(["", " \n\u00a0", "Thanks,\nSam", ...Object.values(APPENDED)])(
  "reads the final %j as a discarded draft",
  (final) => {
    expect(cleanPair(SIGNED, final, "text").final).toBe("");
  },
);

it("keeps a rewritten one-line text that names a phone", () => {
  expect(cleanPair("Our app is out today.", "Now on iPhone and Android", "text").final).toBe(
    "Now on iPhone and Android",
  );
});
