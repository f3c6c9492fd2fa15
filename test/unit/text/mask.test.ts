import { expect, test } from "vitest";
import { maskContacts, maskerOf } from "../../../src/text/mask.ts";

test.each([
  ["Write to jo.o'neil+x@mail.example.co.uk.", "Write to [email]."],
  ["jo [at] example [dot] com", "[email]"],
  ["메일은 kim@example.kr로 주세요", "메일은 [email]로 주세요"],
  ["See https://example.com/a?b=1, or (www.example.org).", "See [link], or ([link])."],
  ["Go to shop.example.com/orders/7.", "Go to [link]."],
  ["Call +1 (415) 555-0132 or (020) 7946 0958.", "Call [number] or [number]."],
  ["Call 555-0132 or 415.555.0132", "Call [number] or [number]"],
  ["Call 030/1234567", "Call [number]"],
  ["전화 010-1234-5678로, 또는 1588-1999", "전화 [number]로, 또는 [number]"],
  ["０１０－１２３４－５６７８", "[number]"],
  ["Card 4111 1111 1111 1111.", "Card [number]."],
  ["the card ending in 4242, account no. 48213", "the card ending in [number], account no. [number]"],
  ["IBAN DE89 3704 0044 0532 0130 00.", "IBAN [number]."],
  ["계좌 110-123-456789입니다", "계좌 [number]입니다"],
  ["to 221B Baker Street, London NW1 6XE today", "to [address] today"],
  ["at 12 N. Elm St., Apt 4, Springfield, IL 62704.", "at [address]."],
  ["at 42 wallaby street or P.O. Box 12", "at [address] or [address]"],
  ["in der Hauptstraße 12a", "in der [address]"],
  ["서울시 강남구 테헤란로 123, 101동 202호로 보내요", "[address]로 보내요"],
  ["주소는 테헤란로 152 입니다", "주소는 [address] 입니다"],
  ["마포구 서교동 395-166번지", "[address]"],
])("masks %j", (text, masked) => expect(maskContacts(text)).toBe(masked));

test.each([
  "Refunds take 30 days and cost $1,299,000.50, from 2026-01-15 (or 15.01.2026) at 10:30.",
  "From 1990-2005, e.g. in v2.1.3, see notes.md and/or Node.js.",
  "It is a 5 minute drive down the road.",
  "추가로 3개를 그대로 5일 안에 무료로 2번 보냅니다. 참고로 10% 할인입니다.",
])("leaves %j", (text) => expect(maskContacts(text)).toBe(text));

test("a slice through a contact shows none of it", () => {
  const slice = maskerOf("Call 415 555 0132 now");
  expect([slice(0, 8), slice(9, 12), slice(13, 21), slice(10, 10)]).toEqual([
    "Call [number]",
    "[number]",
    "[number] now",
    "",
  ]);
});
