import { describe, expect, it } from "vitest";
import { cleanPair } from "../../../src/text/clean.ts";

const REPLY = "Hi Ana,\n\nYour parcel left today.\n\nBest,\nSam";

const cleanText = (text, format) => cleanPair(text, text, format).final;

describe("plain text", () => {
  it("evens out line ends, a BOM and the normal form", () => {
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

  it("takes a pile of combining marks in pieces, since sorting it whole is quadratic", () => {
    const piece = "\u0301\u0316".repeat(16);
    expect(cleanText(`1${piece.repeat(2000)}`, "text")).toBe(`1${piece.normalize().repeat(2000)}`);
  });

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
