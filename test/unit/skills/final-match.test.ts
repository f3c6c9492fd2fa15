import { expect, it } from "vitest";
import { compareAuthors } from "../../../src/drafts/finals/authors.ts";
import { chooseDraft } from "../../../src/drafts/finals/match.ts";

const NOW = Date.parse("2027-01-04T09:00:00Z");
const hoursAgo = (hours) => new Date(NOW - hours * 3_600_000).toISOString();
const canned = ({ name = "there", order = "", item = "parcel" } = {}) =>
  `Hi ${name},\n\nWe apologise for the delay to your order ${order}. Your ${item} left our warehouse today, and you can track it online.`;
const sent = (details = {}) => canned(details).replace("We apologise", "Sorry");

/** The position of the chosen draft. */
function choose(human_final, drafts, fields = {}) {
  const facts = { format: "text", author: null, context: null };
  const candidates = drafts.map((draft, id) => ({
    ...{ ...facts, id, input: null, created_at: hoursAgo(0.1), isOpen: true, ai_draft: canned() },
    ...(typeof draft === "string" ? { ai_draft: draft } : draft),
  }));
  return chooseDraft({ ...facts, human_final, sent_at: hoursAgo(0), ...fields }, candidates)?.id;
}

it.each(["name", "order", "item"])("tells canned drafts apart by their %s, and gives a third to neither", (detail) => {
  const values = { name: ["Ana", "Ben", "Cy"], order: [48101, 48102, 48103], item: ["kettle", "lamp", "chair"] }[
    detail
  ];
  const drafts = values.slice(0, 2).map((value) => canned({ [detail]: value }));
  expect(values.map((value) => choose(sent({ [detail]: value }), drafts))).toEqual([0, 1, undefined]);
  const closed = [drafts[0], { ai_draft: drafts[1], isOpen: false, created_at: hoursAgo(30) }];
  expect(values.map((value) => choose(sent({ [detail]: value }), closed))).toEqual([0, undefined, undefined]);
});

it("refuses even the only draft if the final greets someone else or has another order number", () => {
  expect(choose(sent({ name: "Ben" }), [canned({ name: "Ana" })])).toBeUndefined();
  expect(choose(sent({ order: 48102 }), [canned({ order: 48101 })])).toBeUndefined();
  expect(choose(sent({ name: "Ben" }), [canned({ name: "[Customer name]" })])).toBe(0);
  expect(choose(sent({ name: "Ben" }), [{ ai_draft: canned({ name: "Mr Okafor" }), input: "From Ben Okafor" }])).toBe(
    0,
  );
});

it("doubts a swapped product that the input names, or that varies between drafts of the template", () => {
  const asked = { ai_draft: canned({ item: "kettle" }), input: "Where is the kettle that I ordered?" };
  expect(choose(sent({ item: "desk lamp" }), [asked])).toBeUndefined();
  expect(choose(sent({ item: "kettle" }).replace("warehouse", "depot"), [asked])).toBe(0);
  expect(choose(sent({ item: "lamp" }), [{ ...asked, input: "The kettle came, but not the lamp." }])).toBe(0);
  const context = { ticket: "35436" };
  expect(choose(sent({ item: "lamp" }), [{ ...asked, context }], { context })).toBe(0);

  const drafts = (order) => [
    canned({ name: "Ana", item: "kettle", order }),
    { ai_draft: canned({ name: "Ben", item: "lamp" }), isOpen: false },
  ];
  expect(choose(sent({ name: "Ana", item: "chair" }), drafts())).toBeUndefined();
  expect(choose(sent({ name: "Ana", item: "kettle" }).replace("warehouse", "depot"), drafts())).toBe(0);
  expect(choose(sent({ name: "Ana", item: "chair", order: 48101 }), drafts(48101))).toBe(0);
});

it("decides between identical drafts by author or time, and otherwise not at all", () => {
  expect(choose(sent(), [{}, {}])).toBeUndefined();
  expect(choose(sent(), [{ author: "jon" }, { author: "mina" }], { author: "mina@example.com" })).toBe(1);
  expect(choose(sent(), [{ author: "jon" }], { author: "mina" })).toBeUndefined();
  expect(choose(sent(), [{ author: "mina" }, { author: "mina" }], { author: "mina" })).toBeUndefined();
  expect(choose(sent(), [{ created_at: hoursAgo(30) }, {}])).toBe(1);
  expect(choose(sent(), [{ created_at: hoursAgo(2) }, {}])).toBeUndefined();
  expect(choose(sent(), [{ created_at: hoursAgo(-5) }, { created_at: hoursAgo(3) }])).toBe(1);
});

it("matches a heavily edited reply only if it greets a person whom no similar draft greets", () => {
  const draft = (name) =>
    `Dear ${name},\n\nThank you for reaching out! I understand that you would like a copy of your invoices. You can navigate to Invoices, select Export and choose CSV. Please do not hesitate to write again if you have any other questions at all.`;
  const body =
    "Go to Invoices, select Export and choose CSV. Set the date filter to all time first, or you will only get this quarter.";
  expect(choose(`Hi Tom,\n\n${body}`, [draft("Tom")])).toBe(0);
  expect(choose(body, [draft("Tom")])).toBeUndefined();
});

it("is not misled by stock phrases, or by a draft in the quoted thread", () => {
  const stock = (body) =>
    `Thank you for reaching out to us. ${body} Please do not hesitate to contact us with any questions.`;
  const draft = stock("Invoices can be exported from the billing page as one CSV file, which any accountant can open.");
  expect(
    choose(stock("Our office closes for the holidays on Friday and opens again in the new year."), [draft]),
  ).toBeUndefined();
  const thread = `On Mon, 4 Jan 2027 at 08:12, Mina <mina@example.com> wrote:\n> ${draft}`;
  expect(choose(`Did that work?\n\n${thread}`, [draft])).toBeUndefined();
});

it.each([
  ["주문하신 상품은 오늘 창고에서 출발했습니다. 배송 조회는 홈페이지에서 하실 수 있습니다.", /습니다/g, "어요"],
  ["您的包裹今天已经从我们的仓库发出，您可以在网站上查询物流信息。", /您/g, "你"],
])("matches %s", (draft, before, after) => {
  expect(choose(draft.replace(before, after), [canned(), draft])).toBe(1);
});

it.each([
  ["Mina Park", "mina.park+desk@example.com", "same"],
  ["mina@example.com", "mina@example.org", "different"],
  ["agent-1", "agent-12", "different"],
  ["u_1042", "mina@example.com", "unknown"],
])("compares the authors %s and %s", (one, other, relation) => {
  expect(compareAuthors(one, other)).toBe(relation);
});
