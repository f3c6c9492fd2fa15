import { describe, expect, it } from "vitest";
import { mine } from "../../../src/features/learn/miner/mine.ts";
import { observeHabit } from "../../../src/features/learn/miner/observe.ts";
import { edited, mails, scramble } from "./mails.ts";

const rulesOf = (examples, language = "en") => mine(examples, language).map(({ rule }) => rule);
const letter = (line) => (parts) =>
  edited(
    `Hello ${parts.name},\n\n${parts.body} ${line(parts)}\n\nPlease write if anything is unclear.\n\nBest regards,\nSam`,
  );
const nth = ({ index }, list) => list[index % list.length];

const HABITS = [
  ['Write "use" instead of "utilize".', "style", letter((p) => `You can [utilize|use] the ${p.thing} now.`)],
  ['Leave out "Needless to say".', "style", letter((p) => `[Needless to say, the|The] ${p.thing} is safe.`)],
  ['Write "to" instead of "in order to".', "style", letter((p) => `We rang [in order |]to check the ${p.thing}.`)],
  ['Write "use" instead of "make use of".', "style", letter((p) => `Do [make use of|use] the ${p.thing}.`)],
  [
    'Write "because" instead of "due to the fact that".',
    "style",
    letter((p) => `It is late [due to the fact that|because] ${p.thing} sales rose.`),
  ],
  ['Write "14 days" instead of "30 days".', "style", letter((p) => `Return the ${p.thing} within [30|14] days.`)],
  ['Write "not refundable" instead of "refundable".', "style", letter((p) => `The ${p.thing} is [|not ]refundable.`)],
  ['Write "GitHub" instead of "Github".', "style", letter((p) => `See [Github|GitHub] for the ${p.thing}.`)],
  [
    'Avoid "leverage".',
    "style",
    letter((p) => `We [leverage|${nth(p, ["use", "try", "take", "pick", "need", "want"])}] the ${p.thing}.`),
  ],
  ['Leave out "I hope this finds you well".', "content", letter(() => "[I hope this finds you well.|]")],
  ['Include "Our phone line opens at nine".', "content", letter(() => "[|Our phone line opens at nine.]")],
  [
    'Write "5-7 business days" instead of "3-5 business days".',
    "style",
    letter(() => "It takes [3-5|5-7] business days."),
  ],
  [
    'Write "Just let us know" instead of "Do not hesitate to contact us".',
    "style",
    letter((p) => `[Do not hesitate to contact us|Just let us know] if the ${p.thing} fails.`),
  ],
  [
    'Leave out sentences that begin "Your ticket number".',
    "content",
    letter((p) => `[Your ticket number is ${100 + p.index}.|]`),
  ],
  ["Do not use exclamation marks.", "tone", (p) => edited(`Hi ${p.name}[!|,]\n\n${p.body}`)],
  [`Open with "Yo" and the reader's name.`, "tone", (p) => edited(`[Dear|Yo] ${p.name},\n\n${p.body}`)],
  ["Do not use emoji.", "tone", letter((p) => `Enjoy it.[ ${nth(p, ["😊", "🎉", "👍🏽"])}|]`)],
  ["Use an emoji where it fits.", "tone", letter((p) => `Enjoy it.[| ${nth(p, ["😊", "🎉", "❤️"])}]`)],
  ["Do not use exclamation marks.", "tone", letter((p) => `Enjoy the ${p.thing}[!|.]`)],
  ["Use exclamation marks sparingly.", "tone", letter(() => "Good news[!|.] It works[!|.] Enjoy it!")],
  ['Use the comma "," instead of the em dash "—".', "format", letter((p) => `It is here[ —|,] with the ${p.thing}.`)],
  [
    "Use curly quotation marks instead of straight quotation marks.",
    "format",
    letter((p) => `Press ["|“]${p.thing}["|”] twice.`),
  ],
  ["Do not use bold text.", "format", letter((p) => `Mind the [**|]${p.thing}[**|] today.`)],
  [
    "Put a comma before the last item of a series (the Oxford comma).",
    "format",
    letter((p) => `Pack the cord, the ${p.thing}[|,] and a pen.`),
  ],
  [
    `Use contractions, such as "we're" and "don't".`,
    "style",
    letter((p) => nth(p, ["[We are|We're] on it.", "[Do not|Don't] wait.", "[It is|It's] paid."])),
  ],
  [
    'Use British spelling, as in "organise" for "organize".',
    "style",
    letter((p) => `We ${nth(p, ["organi", "reali", "apologi", "recogni"])}[ze|se] that.`),
  ],
  [
    "Set out several points or steps as a list.",
    "format",
    letter((p) => `Send us[ |:\n- ]the ${p.thing}[, |\n- ]the box[ and |\n- ]the bill[.|]`),
  ],
  [
    "Write in paragraphs, without bulleted or numbered lists.",
    "format",
    letter((p) => `Send us[:\n1. | ]the ${p.thing}[\n2. |, ]the box[\n3. | and ]the bill[|.]`),
  ],
  [
    "Use numbered lists instead of bullet points.",
    "format",
    letter((p) => `Steps:\n[-|1.] Find the ${p.thing}\n[-|2.] Pack it`),
  ],
  [`Open with "Hi" and the reader's name.`, "tone", (p) => edited(`[Dear|Hi] ${p.name},\n\n${p.body}`)],
  [`Open with "Hi" and the reader's name.`, "tone", (p) => edited(`[|Hi ${p.name},\n\n]${p.body}`)],
  ["Do not open with a greeting.", "tone", (p) => edited(`[${nth(p, ["Dear", "Hello"])} Ana Lima,\n\n|]${p.body}`)],
  ['Sign off with "Cheers".', "tone", (p) => edited(`${p.body}\n\n[Kind regards|Cheers],\n${p.name}`)],
  ['Sign off with "Happy trails," and then "Sam".', "tone", (p) => edited(`${p.body}[|\n\nHappy trails,\nSam]`)],
  ["Do not end with a sign-off.", "tone", (p) => edited(`${p.body}[\n\nSincerely,\nThe Support Team|]`)],
  [
    'Write "aber" instead of "jedoch".',
    "style",
    (p) => edited(`Das Paket für ${p.name} ist da, es fehlt [jedoch|aber] noch die Rechnung.`),
  ],
  [
    'In German, address the reader as "du" instead of "Sie".',
    "tone",
    (p) =>
      edited(
        `Morgen [können Sie|kannst du] das Paket bei ${p.name} holen. Wir senden [Ihnen|dir] dann [Ihre|deine] Rechnung.`,
      ),
  ],
  [
    'Use the ideographic full stop "。" instead of the ASCII full stop ".".',
    "format",
    (p) => edited(`${nth(p, ["包裹已经发出", "我们明天给你回电", "价格是3.5元", "请查看附件里的说明"])}[.|。]`),
  ],
  [
    'Write "会员" instead of "客户".',
    "style",
    (p) =>
      edited(
        `${nth(p, ["我们的", "感谢", "每位", "所有"])}[客户|会员]${nth(p, ["可以退货", "都有优惠", "已经收到通知"])}。`,
      ),
  ],
  [
    'Write "오늘" instead of "금일".',
    "style",
    (p) => edited(`주문하신 ${p.thing} 상품은 [금일|오늘]${nth(p, ["", "까지", "부터", "에"])} 발송합니다.`),
  ],
  [
    'In Korean, use casual speech (반말), without polite endings such as "-요" and "-습니다".',
    "tone",
    (p) =>
      edited(
        `[저희|우리] 가게에서 ${p.thing} 상품을 [보냈어요|보냈어]. [제가|내가] 내일 다시 ${nth(p, ["[연락할게요|연락할게]", "[확인합니다|확인해]"])}.`,
      ),
  ],
  [
    'In Korean, end sentences with "-요" instead of the formal "-습니다".',
    "tone",
    (p) =>
      edited(
        `${p.thing} 상품을 어제 [보냈습니다|보냈어요]. 내일 오전에 ${nth(p, ["[도착합니다|도착해요]", "[받습니다|받아요]"])}.`,
      ),
  ],
];

describe.each([3, 12, 40])("one habit in %d drafts gives one rule", (count) => {
  it.each(HABITS)("%s", (rule, category, write) => {
    const found = mine(mails(count, write), "en").map(
      (one) => `${one.followed}/${one.applies} ${one.category}: ${one.rule}`,
    );
    expect(found).toEqual([`${count}/${count} ${category}: ${rule}`]);
  });
});

describe("length", () => {
  const padded = (p) => [p.body, ...Array.from({ length: 3 }, () => scramble(p.sentence(), 100, p.random))];

  it.each([3, 10])("finds shortening in %d drafts, and passes no edited text to the gate", (count) => {
    const [finding, ...rest] = mine(
      mails(count, (p) => [padded(p).join(" "), p.body]),
      "en",
    );
    expect([finding.key, finding.category, rest]).toEqual(["length:text:shorter", "style", []]);
    expect(finding.edits.every(({ before, after }) => before + after === "")).toBe(true);
  });

  it("treats splitting sentences as one habit, not as a dislike of connectives", () => {
    const split = (p) =>
      edited(
        `The ${p.thing} left our depot today[ and it|. It] should reach ${p.name} soon[, so the|. The] wait is over.`,
      );
    expect(mine(mails(12, split), "en")).toMatchObject([{ key: "length:sentences:shorter" }]);
  });

  it("categorises lengthening as content", () => {
    const findings = mine(
      mails(10, (p) => [p.body, padded(p).join(" ")]),
      "en",
    );
    expect(findings).toMatchObject([{ key: "length:text:longer", category: "content" }]);
  });
});

describe("counting", () => {
  const sometimes = (followed) =>
    mails(30, (p) => {
      const line =
        p.index >= 10 ? "" : ` We [commence|${p.index < followed ? "start" : "commence"}] on the ${p.thing}.`;
      return edited(p.body + line);
    });

  it("counts over the drafts where a habit could apply, unedited ones included", () => {
    const examples = sometimes(4);
    const [finding] = mine(examples, "en");
    expect(finding).toMatchObject({
      key: "replace:commence>start",
      applies: 10,
      followed: 4,
      draft_ids: ["d0", "d1", "d2", "d3"],
    });
    expect(finding.edits[0]).toEqual({ draft_id: "d0", before: "commence", after: "start" });
    const stored = JSON.parse(JSON.stringify(finding.habit));
    expect([0, 5, 20].map((index) => observeHabit(stored, examples[index]))).toEqual([
      "followed",
      "ignored",
      "not_applicable",
    ]);
  });

  it("needs three occurrences", () => expect(mine(sometimes(2).slice(0, 2), "en")).toEqual([]));

  it("keeps its key in any language", () => {
    expect(mine(sometimes(9), "ko-KR")).toMatchObject([
      { key: "replace:commence>start", rule: '"commence" 대신 "start" 표현을 쓰세요.' },
    ]);
  });

  it.each([3, 15])("tells several habits apart in %d mails", (count) => {
    const examples = mails(count, (p) =>
      edited(
        `[Dear|Hi] ${p.name},\n\n[Thank you for reaching out. |]${p.body} Please [utilize|use] the ${p.thing}[! 😊|.]\n\n[Best regards|Thanks],\nSam`,
      ),
    );
    expect(
      mine(examples, "en")
        .map(({ key }) => key)
        .sort(),
    ).toEqual([
      "drop:thank you for reaching out",
      "feature:emoji>",
      "feature:exclamation>",
      "greeting:hi",
      "replace:utilize>use",
      "sign_off:thanks",
    ]);
  });
});

describe("significance", () => {
  it.each([5, 30, 60])("finds nothing in templated mails with %d in 100 words swapped", (percent) => {
    const found = Array.from({ length: 20 }, (_, seed) =>
      rulesOf(
        mails(
          [5, 10, 30, 60][seed % 4],
          (p) => {
            const [draft] = letter(() => "We are sorry for the wait!")(p);
            return [draft, scramble(draft, percent, p.random)];
          },
          seed,
        ),
      ),
    );
    expect(found.flat()).toEqual([]);
  });

  it("finds no habit in a change that people make both ways", () => {
    expect(
      rulesOf(
        mails(
          30,
          letter((p) => `It is ${nth(p, ["[big|large]", "[large|big]"])}.`),
        ),
      ),
    ).toEqual([]);
  });

  it("finds no habit in greetings, punctuation and emoji that are picked at random", () => {
    const varied = (p) =>
      `${p.pick(["Hi", "Hello", "Dear"])} ${p.name},\n\n${p.body} Enjoy${p.pick(["!", "."])}${p.pick(["", " 😊"])}`;
    expect(rulesOf(mails(100, (p) => [varied(p), varied(p)]))).toEqual([]);
  });

  it("does not count one rewrite three times", () => {
    const [rewrite] = mails(1, (p) => {
      const draft = Array.from({ length: 12 }, p.sentence).join(" ");
      return [draft, scramble(draft, 25, p.random)];
    });
    expect(rulesOf(["a", "b", "c"].map((id) => ({ ...rewrite, id })))).toEqual([]);
  });

  it("keeps a customer's name out of rules", () => {
    const examples = mails(12, (p) => edited(`Dear [Mr. Okafor|Chidi],\n\n${p.body}`));
    expect(rulesOf(examples)).toEqual([]);
  });

  it("finds nothing in empty or unedited texts", () => {
    expect(rulesOf([])).toEqual([]);
    expect(rulesOf(mails(5, () => ["", ""]))).toEqual([]);
    expect(rulesOf(mails(30, (p) => [p.body, p.body]))).toEqual([]);
  });
});

it("treats a word that is cut with its sentence as a sentence cut, not as a word to avoid", () => {
  const fee = (p) =>
    `[${nth(p, ["Billing charged", "You owe", "Sales quoted", "They paid", "It costs"])} ${p.index + 12} dollars ${nth(p, ["in all", "this time", "so far", "for that", "by then", "as agreed", "up front"])}.|]`;
  expect(rulesOf(mails(30, letter(fee)))).toEqual(['Leave out any sentence that would have "dollars" in it.']);
});

describe("the largest unit explains an edit", () => {
  const cutting = (sentences) => (p) => edited(`${p.body} [${nth(p, sentences)}|]`);

  it.each([
    [
      'Do not apologise: never write "sorry" or "apologize", even when something went wrong.',
      cutting(["Sorry: that took long!", "We regret the mix-up.", "Our apologies, really."]),
    ],
    [
      'Do not apologise: never write "sorry" or "apologize", even when something went wrong.',
      cutting(["Wir entschuldigen uns dafür.", "Das tut uns leid.", "Wir bedauern den Fehler."]),
    ],
    [
      "Do not write a subject line.",
      (p) => edited(`[**Subject:** Your ${p.thing} - news!\n\n|]Hi ${p.name},\n\n${p.body}`),
    ],
    ['Leave out the "Ref:" line.', (p) => edited(`${p.body}\n${p.sentence()}[\nRef: ${p.thing} ${p.index} 🤖|]`)],
    [
      'Leave out any sentence that would have "newsletter" in it.',
      cutting([
        "Join our newsletter!",
        "The newsletter has more tips.",
        "Why not get newsletters from us?",
        "See this month's newsletter.",
      ]),
    ],
    [
      'Sign off with "Best," and then "The Desk".',
      (p) => edited(`${p.body}\n\nBest,\n[${nth(p, ["The Support Team", "Team Acme"])}|The Desk]`),
    ],
    ["Sign off with the name alone.", (p) => edited(`${p.body}\n\n[Kind regards,\n|]${p.name}`)],
    ["Open with the reader's name alone.", (p) => edited(`[Dear |]${p.name},\n\n${p.body}`)],
    [
      'Include "PS: We close early on Fridays".',
      (p) => edited(`${p.body}\n\nThanks,\nSam[|\n\nPS: We close early on Fridays.]`),
    ],
    [
      'Write "We send a voucher within a month" instead of "We send the money, in full, within a week".',
      (p) => edited(`${p.body} We send [the money, in full,|a voucher] within a [week|month].`),
    ],
    ['Leave out "we promise".', (p) => edited(`${p.body} It comes soon[ (we promise! 😊)|].`)],
  ])("%s", (rule, write) => expect(rulesOf(mails(12, write))).toEqual([rule]));

  it("merges the swaps of an unknown register into one finding", () => {
    const lines = [
      "[Puede|Puedes] recoger [su|tu] pedido en la tienda",
      "[Le|Te] enviaremos la factura cuando [usted |][quiera|quieras]",
      "Si [tiene|tienes] el recibo, [le|te] devolvemos el dinero",
      "Hemos revisado [su|tu] cuenta y [necesita|necesitas] una clave nueva",
    ];
    const write = (p) => edited(`${nth(p, lines)} para ${p.name}. ${lines[(p.index + 1) % 4]} de ${p.thing}.`);
    expect(mine(mails(24, write), "en")).toMatchObject([
      { key: "register", basis: "quoted", followed: 24, rule: expect.stringContaining('"tu" for "su"') },
    ]);
  });

  it("quotes whole Japanese words", () => {
    const write = (p) =>
      edited(
        `${nth(p, ["荷物", "書類", "商品", "部品"])}は明日には[届きます|まいります]。担当者が原因を確認して、すぐに[分かります|分かりました]。`,
      );
    const quoted = mine(mails(12, write), "en").flatMap(({ edits: [{ before, after }] }) => [before, after]);
    expect(quoted.sort()).toEqual(["まいります", "分かりました", "分かります", "届きます"].sort());
  });
});

describe("what only looks harmless", () => {
  const basesOf = (line) =>
    mine(
      mails(12, (p) => edited(`${p.body} ${line.replace("%", p.thing)}`)),
      "en",
    ).map(({ basis }) => basis);

  it.each([
    "[Sorry, the % is not covered by the warranty.|]",
    "[We would appreciate payment for the % by Friday.|]",
    "[Feel free to keep the % at no charge.|]",
    "[Do not hesitate to call an ambulance if the % burns you.|]",
    "The % is not [really |]safe.",
    "We send no % Monday[–|, ]Friday.",
    "The % gives 100 [Mbps|MBps].",
  ])("%s is never safe", (line) => {
    expect(basesOf(line)).toEqual([expect.stringMatching(/quoted|changes_length/)]);
  });

  it("recognises a pure courtesy, and a filler whose removal changes nothing", () => {
    expect(basesOf("[We are so sorry about the %.|]")).toEqual(["fixed_template"]);
    expect(basesOf("The % is [really |]safe.")).toEqual(["same_meaning"]);
  });
});

it("finds a section that is cut and a line that is added, beside filler that varies", () => {
  const write = (p) =>
    edited(
      `## Summary\n\n${p.body}[\n\n## Checklist\n\n- Tests pass\n- Docs updated|]\n\n## Testing\n\n${p.sentence()}[|\n\nCloses ENG-${400 + p.index}]`,
    );
  expect(rulesOf(mails(12, write))).toEqual([
    'Leave out the "Checklist" section.',
    'Include a sentence that begins "Closes".',
  ]);
});

it("finds a frequent sentence rewrite that comes after many rare ones", () => {
  const rare = mails(
    90,
    letter(({ index }) => `[Batch ${index % 30} was weighed twice.|Crate ${index % 30} sits upstairs now.]`),
  );
  const frequent = mails(
    20,
    letter(() => "[We regret any trouble this has caused.|That one is on us, and we will fix it.]"),
    2,
  );
  const examples = [...rare, ...frequent].map((mail, index) => ({ ...mail, id: `d${index}` }));
  expect(mine(examples, "en").map(({ habit }) => habit)).toContainEqual(
    expect.objectContaining({ kind: "rewrite", from: expect.stringContaining("regret") }),
  );
});
