// Edits as people make them, through the HTTP API and with no model. The fixtures are invented and model-labelled.
import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it } from "vitest";
import { edit, SKILL, ticket } from "../../bench/house-style.mjs";
import { lettersAndDigits } from "../../src/lib/text/phrases.ts";
import commits from "../fixtures/edits/commits.jsonl?raw";
import granite from "../fixtures/edits/granite-drafts.jsonl?raw";
import meaning from "../fixtures/edits/meaning.jsonl?raw";
import support from "../fixtures/edits/support.json";
import { approveAll, edits, learn, learnFrom, pending, post, promptOf, safeEdits } from "../support/edits.ts";
import { api } from "../support/worker.ts";

const rowsOf = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const outcomes = ({ patterns }) =>
  patterns.map(({ outcome, layer, rule }) => [outcome, layer, rule].filter(Boolean).join(" | ")).sort();
const graniteDrafts = rowsOf(granite).map(({ ai_draft, ticket: n }) => ({
  ai_draft,
  human_final: edit(ai_draft, ticket(n)),
}));
const supportDrafts = support.pairs.map(({ author, ai_draft, human_final }) => ({ author, ai_draft, human_final }));
const framed = (draft, final) =>
  safeEdits("", { count: 6 }).map(({ human_final: body }) => ({
    ai_draft: draft.replace("…", body),
    human_final: final.replace("…", body),
  }));

beforeEach(() => {
  env.ANTHROPIC_API_KEY = "";
});

it("applies every plain edit, and asks about every one that changes the meaning", async () => {
  for (const [n, { kind, before, after, around }] of rowsOf(meaning).entries()) {
    const mail = (middle, at) => `${around[at]} ${middle} ${around[(at + 1) % around.length]}`;
    const drafts = around.map((_, at) => ({ ai_draft: mail(before, at), human_final: mail(after, at) }));
    const { patterns } = await learnFrom(`meaning-${n}`, "Answer the customer.\n", drafts);
    expect(
      patterns.map(({ outcome }) => outcome),
      after,
    ).toEqual([kind === "plain" ? "applied" : "proposed"]);
  }
});

it("finds a house style in a real model's drafts, and none of its side effects", async () => {
  expect(outcomes(await learnFrom("granite", SKILL, graniteDrafts))).toEqual([
    "applied | Do not add a sentence that thanks the reader.",
    'applied | Do not apologise: never write "sorry" or "apologize", even when something went wrong.',
    "applied | Do not close with a general offer of more help.",
    "applied | Do not write a subject line.",
    `applied | Open with "Hi" and the reader's name.`,
    'applied | Write "make sure" instead of "ensure".',
    'applied | Write "right away" instead of "promptly".',
    'proposed | Sign off with "Thanks," and then "Larkfield support".',
  ]);
});

it("finds three habits in commit messages that are cut down to a subject", async () => {
  expect(outcomes(await learnFrom("commits", "Write a commit message.\n", rowsOf(commits)))).toEqual([
    "applied | Leave the full stop off the last sentence.",
    `proposed | Put the first line's verb in the imperative and in lower case, as in "add" for "Added".`,
    "proposed | Write one line only, with no body or footer below it.",
  ]);
});

describe("a line that people keep undoing", () => {
  it("is changed, so that the skill and each author's prompt say one thing", async () => {
    expect(outcomes(await learnFrom("support", support.skill, supportDrafts))).toEqual([
      "applied | Do not add a sentence that thanks the reader.",
      "applied | Do not close with a general offer of more help.",
      'applied | Write "use" instead of "utilize".',
      'proposed | Do not apologise: never write "sorry" or "apologize", even when something went wrong.',
      "proposed | Do not restate the reader's message or say that you understand it.",
      `proposed | Open with "Hi" and the reader's name.`,
      "proposed | Refunds are available within 14 days of a charge.",
      'proposed | ade | Sign off with "Cheers".',
      'proposed | jon | Sign off with "Thanks".',
      'proposed | maya | Sign off with "Best".',
    ]);
    await approveAll(await pending("support"));
    const team = await promptOf("support");
    expect(team).toContain(`- Open with "Hi" and the customer's first name.\n`);
    expect(team).toContain("- Refunds are available within 14 days of a charge.\n");
    expect(team).toContain('"Kind regards"');
    expect(team).not.toMatch(/Dear|30|Acknowledge/);
    expect(await promptOf("support", "author=maya")).toMatch(
      /^(?!.*(?:Kind regards|Cheers)).*Sign off with "Best" and the agent's name/s,
    );

    expect((await learn("support", { force: true })).patterns).toEqual([]);
    expect((await api("GET", "/skills/support/rules")).items.map(({ status }) => status)).toEqual(
      Array(10).fill("standing"),
    );
    await api("POST", "/skills/support/versions/1/undo?layer=maya");
    expect(await promptOf("support", "author=maya")).toContain('"Kind regards"');
  });

  it.each([
    [
      "- We have a 30-day refund window.",
      "Our refund window is 30 days long.",
      "Our refund window is 14 days long.",
      "- We have a 14-day refund window.",
    ],
    [
      "Return postage is paid by the seller.",
      "The return postage is paid by the seller here.",
      "The return postage is paid by the buyer here.",
      "Return postage is paid by the buyer.",
    ],
    [
      "Gift cards are refundable.",
      "Yes, gift cards are refundable too.",
      "Yes, gift cards are not refundable too.",
      "Gift cards are not refundable.",
    ],
    [
      "Die Lieferung dauert drei Tage.",
      "Ihre Lieferung dauert drei Tage ab heute.",
      "Ihre Lieferung dauert zehn Tage ab heute.",
      "Die Lieferung dauert zehn Tage.",
    ],
    [
      "환불은 구매 후 30일 이내에 가능합니다.",
      "환불은 30일 이내에 신청해 주세요.",
      "환불은 14일 이내에 신청해 주세요.",
      "환불은 구매 후 14일 이내에 가능합니다.",
    ],
  ])("is corrected after two drafts: %s", async (line, before, after, corrected) => {
    const skill = `fact-${line.length}`;
    const other = { ai_draft: "Invoices are due in 30 days.", human_final: "Invoices are due in 30 days." };
    await learnFrom(
      skill,
      `${line}\n\nInvoices are due in 30 days.\n`,
      framed(`… ${before}`, `… ${after}`).slice(0, 2),
      other,
      other,
    );
    await approveAll(await pending(skill));
    expect(await promptOf(skill)).toBe(`${corrected}\n\nInvoices are due in 30 days.\n`);
  });

  it.each([
    ["Use emoji freely.", "… 😊", "…", "Do not use emoji."],
    [
      '**Greeting:** Always start with "Dear [Name],"',
      "Dear Ana,\n\n…",
      "Hi Ana,\n\n…",
      '**Greeting:** Always start with "Hi [Name],"',
    ],
    ['| Sign-off | "Warm regards," |', "…\n\nWarm regards,\nSam", "…\n\nCheers,\nSam", '| Sign-off | "Cheers," |'],
    ["Always open with Dear.", "Dear Ana,\n\n…", "Hi Ana,\n\n…", "Always open with Hi."],
    ['Beginne mit "Sehr geehrte".', "Sehr geehrte Frau Ott,\n\n…", "Hallo Frau Ott,\n\n…", 'Beginne mit "Hallo".'],
    [
      'Open with "Dear" and sign off with "Sincerely".',
      "Dear Ana,\n\n…\n\nSincerely,\nSam",
      "Hi Ana,\n\n…\n\nCheers,\nSam",
      'Open with "Hi" and sign off with "Cheers".',
    ],
  ])("is corrected where it asks for a habit: %s", async (line, draft, final, corrected) => {
    const skill = `habit-${lettersAndDigits(line)}`;
    expect((await learnFrom(skill, `- ${line}\n`, framed(draft, final))).version).toBeNull();
    await approveAll(await pending(skill));
    expect(await promptOf(skill)).toBe(`- ${corrected}\n`);
    expect((await learn(skill, { force: true })).patterns).toEqual([]);
  });

  it.each([
    ["Be warm, use emoji, and thank the customer.", "Be warm, and thank the customer."],
    ["Use emoji, plain words and the order number.", "Use plain words and the order number."],
    ["Use emoji, but never in mails about refunds.", "Use emoji, but never in mails about refunds."],
  ])("loses nothing else that it says: %s", async (line, left) => {
    const skill = `part-${lettersAndDigits(line)}`;
    await learnFrom(skill, `${line}\n`, framed("… 😊", "…"));
    await approveAll(await pending(skill));
    expect((await promptOf(skill)).split("\n").filter(Boolean)).toEqual([
      left,
      "## Learned rules",
      expect.stringContaining("Do not use emoji."),
    ]);
  });

  it("is not a sign-off that only shares a word with the rule", async () => {
    const { patterns } = await learnFrom("closing", 'Sign off with "Thanks".\n', graniteDrafts);
    expect(patterns.find(({ key }) => key === "cut:type:thanks")).toMatchObject({ outcome: "applied", line_edits: [] });
  });

  it("is the line that the drafts repeat, and not one like it", async () => {
    const line = (subject, days) => `${subject} are possible within ${days} days of delivery.`;
    const drafts = framed(`… ${line("Refunds", 30)}`, `… ${line("Refunds", 14)}`);
    await learnFrom("alike", `${line("Exchanges", 30)}\n${line("Refunds", 30)}\n`, drafts);
    await approveAll(await pending("alike"));
    expect(await promptOf("alike")).toBe(`${line("Exchanges", 30)}\n${line("Refunds", 14)}\n`);
    const { patterns } = await learnFrom("unlike", `${line("Exchanges", 30)}\n`, drafts);
    expect(patterns).toMatchObject([{ line_edits: [], outcome: "proposed" }]);
  });

  it("may be a learned rule, or a line beside one", async () => {
    await learnFrom("turned", "Be kind.\n", framed("Dear Ana,\n\n…", "Hi Ana,\n\n…"));
    const content = `Open with "Dear".\n${await promptOf("turned")}`;
    await learnFrom("turned", content, framed("Dear Bo,\n\n…", "Hi Bo,\n\n…"));
    await approveAll(await pending("turned"));
    expect(await promptOf("turned")).not.toContain("Dear");

    await learnFrom(
      "again",
      "Be kind.\n",
      framed("Dear Ana,\n\n…", "Hi Ana,\n\n…").map((draft) => ({ ...draft, finalized_at: "2020-01-01" })),
    );
    await post(
      Array(5)
        .fill(framed("Hi Ana,\n\n…", "Hello Ana,\n\n…"))
        .flat()
        .map((draft) => ({ ...draft, skill: "again" })),
    );
    await learn("again");
    await approveAll(await pending("again"));
    expect((await promptOf("again")).match(/Open with "\w+"/g)).toEqual(['Open with "Hello"']);
  });

  it("needs approval for a rule that a line may contradict, in a language that code cannot read", async () => {
    const { patterns } = await learnFrom(
      "unread",
      "Ausrufezeichen sind erwünscht.\n",
      framed("… Bis bald!", "… Bis bald."),
    );
    expect(patterns).toMatchObject([{ outcome: "proposed", line_edits: [{ after: "Do not use exclamation marks." }] }]);
  });
});

it("proposes merging near the limit of rules, and counts the merged ones as active", async () => {
  const rules = Array.from(
    { length: 17 },
    (_, n) => `- ${n < 3 ? `Write "a${n}" instead of "b${n}"` : `Mind point ${n}`}. (auto: 2026-01-01)\n`,
  );
  const { merges } = await learnFrom("crowded", `## Learned rules\n\n${rules.join("")}`, safeEdits(""));
  await api("POST", `/proposals/${merges[0]}/approve`);
  const prompt = await promptOf("crowded");
  expect(prompt).toContain(
    '- Write "a0" instead of "b0", "a1" instead of "b1", "a2" instead of "b2", "use" instead of "utilize". (auto:',
  );
  expect(prompt.match(/\(auto:/g)).toHaveLength(15);
  expect(await learn("crowded", { force: true })).toMatchObject({
    patterns: [],
    merges: [],
    known_patterns: [{ status: "standing" }],
  });
});

describe("examples", () => {
  const blocksOf = (text) => Array.from(text.matchAll(/<example>\n(.*?)\n<\/example>/gs), ([, block]) => block);

  it("are said to be typical only of the finals that they were chosen from", async () => {
    const { examples } = await learnFrom("many", SKILL, Array(5).fill(graniteDrafts).flat());
    expect((await api("GET", `/proposals/${examples}`)).evidence.figures).toContain("typical of 40 recent finals");
  });

  it("are three varied finals without names or details, which a person approves in their own words", async () => {
    const { examples } = await learnFrom("shown", SKILL, graniteDrafts);
    const { changes, status } = await api("GET", `/proposals/${examples}`);
    const blocks = blocksOf(changes[0].new_text);
    expect([status, new Set(blocks).size]).toEqual(["pending", 3]);
    for (const block of blocks) expect(block).toMatch(/^Hi \[name\],\n\n[^\d@]+\n\nThanks,\nLarkfield support$/);
    expect((await learn("shown", { force: true })).examples).toBeNull();

    await api("POST", `/proposals/${examples}/approve`, {
      new_text: changes[0].new_text.replace("Hi [name],\n\n", "Hi [name],\n\nWell. "),
    });
    expect(blocksOf(await promptOf("shown"))[0]).toContain("Well. ");
    expect((await learn("shown", { force: true })).examples).toBeNull();

    // People come to greet in another way, so the examples teach the wrong thing.
    const newer = graniteDrafts.map(({ human_final }) => ({
      skill: "shown",
      ai_draft: human_final,
      human_final: human_final.replace("Hi ", "Hello "),
    }));
    await post(Array(5).fill(newer).flat());
    await api("POST", `/proposals/${(await learn("shown")).examples}/approve`);
    expect(blocksOf(await promptOf("shown")).map((block) => block.split("\n")[0])).toEqual(
      Array(3).fill("Hello [name],"),
    );
  });

  it("have every name, number and contact detail replaced, and no one author's sign-off", async () => {
    const people = "Amara Bruno Chen Dalia Emre Farah Goran Hana Ivo Jorge Keiko Will".split(" ");
    const drafts = safeEdits("", { count: 12 }).map((pair, n) => {
      const mail = (body) =>
        `Hi ${people[n]},\n\n${body} Ask Mr. ${people[(n + 5) % 12]}son at desk${n}@example.com about order A-48${n} for $${n}9.50.\n\n${["Best", "Cheers"][n % 2]},\n${["Maya", "Jon"][n % 2]}`;
      return { ai_draft: mail(pair.ai_draft), human_final: mail(pair.human_final) };
    });
    const { examples } = await learnFrom("masked", "Be kind.\n", drafts);
    const [block] = blocksOf((await api("GET", `/proposals/${examples}`)).changes[0].new_text);
    expect(block).toMatch(
      /^Hi \[name\],\n\n.* Ask Mr\. \[name\] at \[email\] about order \[number\] for \[number\]\.$/,
    );
  });

  it("are not proposed again after a rejection, nor where edits show no habit", async () => {
    await api("POST", `/proposals/${(await learnFrom("refused", SKILL, graniteDrafts)).examples}/reject`);
    expect((await learn("refused", { force: true })).examples).toBeNull();
    expect((await learnFrom("plain", SKILL, edits("", "use", "use", { count: 20 }))).examples).toBeNull();
  });
});

it("lists once the first release's rules that would not be applied now, and lets a person keep them", async () => {
  await api("PATCH", "/skills/old/settings", { trials: false });
  await learnFrom("old", "Be kind.\n", safeEdits(""), edits("", "refund", "charge"));
  await approveAll(await pending("old"));
  await env.DB.prepare(
    "update proposals set status = 'applied', gate_version = null, evidence = json_remove(evidence, '$.basis', '$.stance') where skill = 'old' and source = 'learn'",
  ).run();

  const { removals } = await learn("old");
  expect(await pending("old")).toMatchObject([
    {
      id: removals[0],
      summary: expect.stringContaining('"charge"'),
      reasons: [{ code: "meaning" }, { code: "removes_rule" }],
    },
  ]);
  await api("POST", `/proposals/${removals[0]}/reject`);
  expect((await learn("old", { force: true })).removals).toEqual([]);
  expect(await promptOf("old")).toMatch(/utilize.*charge/s);
});
