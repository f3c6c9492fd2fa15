import { expect, it } from "vitest";
import { chooseExamples } from "../../../src/features/learn/examples/choose.ts";

const READERS = "Priya Tom Luis Hannah Mei Jack Ruth Omar Sven Noor Ida Will".split(" ");
const english = (body, n) => `Hi ${READERS[n]},\n\n${body}\n\nThanks,\nLarkfield support`;
const german = (body, n) => `Hallo ${READERS[n]},\n\n${body}\n\nViele Grüße\nSam`;
const korean = (body, n) => `${["김민수", "이서연", "박지훈"][n % 3]} 고객님, 안녕하세요.\n\n${body}\n\n감사합니다.`;
const japanese = (body) => `${body}\n\nよろしくお願いいたします。`;

/** The examples from twelve finals, in which the bodies take turns. */
function examplesOf(mail, bodies, { skill = "", input } = {}) {
  const finals = READERS.map((_, n) => mail(bodies[n % bodies.length], n));
  const all = finals.map((final, n) => ({ id: `d${n}`, draft: final, final, input }));
  return chooseExamples(all, [], skill).map(({ text }) => text);
}

const OTHERS = new Map([
  [english, ["The parcel left our depot today.", "Your money is on its way back."]],
  [german, ["Die Rechnung ist im Anhang, und wir warten.", "Wir senden die Kanne mit der Post."]],
  [korean, ["환불이 완료되었습니다.", "상품을 오늘 보냈습니다."]],
  [japanese, ["代金は来週返金します。", "商品を本日発送しました。"]],
]);

it.each([
  ["Gerald can collect it.", "[name] can collect it.", english],
  ["Acme left this week. Okafor's team will call.", "[name] left this week. [name]'s team will call.", english],
  ["Then Mr. van der Berg signed for it.", "Then Mr. [name] signed for it.", english],
  ["Ask Anna de Vries or @tom_k about it.", "Ask [name] or [name] about it.", english],
  ["We help 24/7 from Monday, within 3 hours.", "We help 24/7 from Monday, within [number] hours.", english],
  ["Das Paket liegt bei Frau Özdemir im Laden.", "Das Paket liegt bei Frau [name] im Laden.", german],
  ["Okafor bringt das Paket.", "[name] bringt das Paket.", german],
  ["따님 박수아 양의 교복을 맡겼습니다.", "따님 [name] 양의 교복을 맡겼습니다.", korean],
  ["담당자 이도현 대리가 내일 방문합니다.", "담당자 [name] 대리가 내일 방문합니다.", korean],
  ["소중한 고객님께 연락드립니다.", "[name] 고객님, 안녕하세요.\n\n소중한 고객님께 연락드립니다.", korean],
  ["配送先を山田花子様宅に変更しました。", "配送先を[name]様宅に変更しました。", japanese],
  ["担当の佐々木がお客様に伺います。", "担当の[name]がお客様に伺います。", japanese],
])("masks %j in a third of the finals", (body, masked, mail) => {
  expect(examplesOf(mail, [body, ...OTHERS.get(mail)]).join("\n")).toContain(masked);
});

it("keeps the team's names and sign-off, but never a name with a title", () => {
  expect(examplesOf(english, ["Open Zendo in Quilla, or ask Dr. Rao."], { skill: "Quilla is by Rao." })).toEqual([
    "Hi [name],\n\nOpen Zendo in Quilla, or ask Dr. [name].\n\nThanks,\nLarkfield support",
  ]);
});

it("masks an ordinary word that the input has as a name", () => {
  const bodies = ["Rose can collect it. The desk is open.", ...OTHERS.get(english)];
  expect(examplesOf(english, bodies, { input: "Rose is my sister. The box is hers." }).join()).toContain(
    "[name] can collect it. The desk is open.",
  );
});

it("skips a final with one recipient's private words, and masks them if there is no other", () => {
  const own = "Collect it after the chemotherapy session. Your password is tulipgarden.";
  expect(examplesOf(english, [own, ...OTHERS.get(english)]).join()).not.toMatch(/session|password/);
  const notes = ["Ping dmitri if it stalls.", "Ask okafor about the money.", "Tell priya that we left."];
  expect(examplesOf((body) => body, notes).join()).not.toMatch(/dmitri|okafor|priya/);
});

it("prefers finals that need no placeholder and whose drafts broke the rules", () => {
  const bodies = [
    "We will send the parcel today, so write to help@example.com if it is late.",
    "Your money is on its way back, and it will reach you this week.",
    "The shop is open every day, and you can come at any time.",
    "Wash the pan by hand with warm water, and dry it with a towel.",
    "That colour is sold out for now, but more will come in spring.",
    "A new lid is in the post, and you can keep the broken one.",
  ];
  const all = bodies.map((body, n) => ({
    id: `d${n}`,
    draft: english([0, 1, 4, 5].includes(n) ? `Sorry about that. ${body}` : body, n),
    final: english(body, n),
  }));
  const habits = [{ kind: "cut", by: "type", value: "apology" }];
  expect(
    chooseExamples(all, habits, "")
      .map(({ draft_id }) => draft_id)
      .sort(),
  ).toEqual(["d1", "d4", "d5"]);
});
