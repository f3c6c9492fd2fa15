import { expect, test } from "vitest";
import { createMasker, maskContacts } from "../../../src/lib/text/mask.ts";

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
  ["Au 12 bis avenue Foch, merci.", "Au [address], merci."],
  ["au 3 Ter Boulevard Haussmann, 75009 Paris, merci.", "au [address], merci."],
  ["Au 7 B Avenue Foch, merci.", "Au [address], merci."],
  ["Envoyez-le au 12 rue de la Paix, 75002 Paris, merci.", "Envoyez-le au [address], merci."],
  ["au 3 bis, avenue du 8 Mai 1945 ou au 7 allée d'Anjou".normalize("NFD"), "au [address] ou au [address]"],
  ["au 12 rue de la paix demain", "au [address] demain"],
  ["in die Berliner Straße 5 oder Karl-Marx-Str. 21a, 12043 Berlin.", "in die [address] oder [address]."],
  ["an Am Hang 3\n20095 Hamburg", "an [address]"],
  ["Adresse: Auf der Weide 41b", "Adresse: [address]"],
  ["en la calle de Alcalá, 42, 3º B, 28014 Madrid.", "en la [address]."],
  ["abito in via Roma 12 o Piazza San Marco, 1", "abito [address] o [address]"],
  ["na Rua Augusta, n.º 27, 1100-048 Lisboa", "na [address]"],
  ["naar Keizersgracht 123, 1015 CJ Amsterdam", "naar [address]"],
  ["na ul. Długa 5/7 m. 3, 00-238 Warszawa", "na [address]"],
  ["till Drottninggatan 53 eller Karl Johans gate 22", "till [address] eller [address]"],
  ["по адресу ул. Ленина, д. 5, кв. 12.", "по адресу [address]."],
  ["at 4 The Maltings, Leeds LS1 4AB.", "at [address]."],
  ["住所は〒100-0005 東京都千代田区丸の内１丁目９番１号です", "住所は[address]です"],
  ["大阪市北区梅田3-1-3 グランビル502号室まで", "[address]まで"],
  ["地址：北京市朝阳区建国路88号3号楼502室，谢谢", "地址：[address]，谢谢"],
  ["寄：苏州市桃花坞12号。", "寄：[address]。"],
  ["台北市信義區信義路五段7號89樓。", "[address]。"],
  ["마포구 서교동 395-166번지", "[address]"],
])("masks %j", (text, masked) => expect(maskContacts(text)).toBe(masked));

test.each([
  "Refunds take 30 days and cost $1,299,000.50, from 2026-01-15 (or 15.01.2026) at 10:30.",
  "From 1990-2005, e.g. in v2.1.3, see notes.md and/or Node.js.",
  "It is a 5 minute drive down the road.",
  "Pay via PayPal 3 days early, and place Order 12 in the top 5 Key Points.",
  "Nous avons 3 places libres, et 2 cours de danse en 2027. Siehe Abbildung 3, im Jahr 2005.",
  "市場は3-5日で回復し、2番目の案を1月5日に出します。我们知道3号线5月1号开通。市政府五月一号发布了5号文件。",
  "추가로 3개를 그대로 5일 안에 무료로 2번 보냅니다. 참고로 10% 할인입니다.",
])("leaves %j", (text) => expect(maskContacts(text)).toBe(text));

test("a slice through a contact shows none of it", () => {
  const slice = createMasker("Call 415 555 0132 now");
  expect([slice(0, 8), slice(9, 12), slice(13, 21), slice(10, 10)]).toEqual([
    "Call [number]",
    "[number]",
    "[number] now",
    "",
  ]);
});
