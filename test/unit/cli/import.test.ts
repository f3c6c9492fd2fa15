import { expect, it } from "vitest";
import { readRows } from "../../../src/cli/import/rows.ts";
import { toBatches } from "../../../src/features/import/apply.ts";
import { parseDate } from "../../../src/features/import/dates.ts";
import { rowsToDrafts } from "../../../src/features/import/drafts.ts";
import { MAX_REQUEST_BYTES } from "../../../src/platform/config/fields.ts";

const read = async (text, extension = ".csv") =>
  rowsToDrafts(await readRows([text], extension), { skill: "mail" }).drafts.map(({ draft }) => draft);
const isoTimeOf = (...args) => parseDate(...args).iso;
const CLEAN = 'ai_draft,human_final,rating\n"Dear Kim,\nit is ""done"".",Done,4\n=1+1,007,\n';
const ROWS = [
  { ai_draft: 'Dear Kim,\nit is "done".', human_final: "Done", feedback_rating: 4 },
  { ai_draft: "=1+1", human_final: "007" },
];

it("reads a clean file", async () => {
  expect(await read(CLEAN)).toEqual(
    ROWS.map((row) => ({ ...row, skill: "mail", id: expect.stringMatching(/^import_/) })),
  );
});

it.each([
  ["a BOM and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`, ".csv"],
  [
    "semicolons, a title and empty rows",
    'Drafts of May;;\n;;\nAI Draft;FINAL;Rating\n"Dear Kim,\nit is ""done"".";Done;4,0\n;;\n\n=1+1;007;\n',
    ".csv",
  ],
  ["a repeated header", CLEAN.replace("=1+1", "ai_draft,human_final,rating\n=1+1"), ".csv"],
  ["a database's nulls", CLEAN.replace("007,", "007,NULL"), ".csv"],
  ["JSON", JSON.stringify({ drafts: ROWS }, null, 2), ".json"],
  ["JSON under another name", JSON.stringify(ROWS, null, 2), ".jsonl"],
  ["JSON Lines", ROWS.map((row) => JSON.stringify(row)).join("\r\n\r\n"), ".jsonl"],
  [
    "YAML",
    '- draft: "Dear Kim,\\nit is \\"done\\"."\n  final: Done\n  rating: 4\n- draft: =1+1\n  final: 007\n',
    ".yaml",
  ],
])("gives the clean file's drafts and ids for %s", async (_, text, extension) => {
  expect(await read(text, extension)).toEqual(await read(CLEAN));
});

it.each([
  [`${CLEAN}"a\nb",c,9\n`, "Line 5: rating: must be a whole number from 1 to 5."],
  [`${CLEAN},a final,\n`, "Line 5: the draft is empty."],
  [`${CLEAN}Hi, Kim,Hello,5\n`, "Line 5 has a value in column 4"],
  [`${CLEAN}"never closed,b\n`, "After the row on line 4"],
  [`${CLEAN}half a row\n`, "Line 5 has one cell"],
  ["id,draft,final\n1,a,b\n1,c,d\n", 'Line 3: the id "1" belongs to another draft (Line 2).'],
  ["draft,final,Final\na,b,c\n", 'Two columns are named "final"'],
  ["draft,sent\na,b\n", 'No column is named "human_final"'],
  ["draft,final,skill\na,b,other\n", 'Line 2: its skill is "other"'],
  ["draft,final,date\na,b,03/04/2026\n", "Give --date-order"],
  ['{"draft":"a","final":"b"}\n{"draft":"a",}\n', "Line 2 is not valid JSON"],
])("names the location and the cause of an error: %#", async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

it("reads dates as spreadsheets write them, and no date that does not exist", () => {
  const local = new Date(2026, 3, 3, 14, 5).toISOString();
  for (const text of [
    "2026-04-03 14:05",
    "2026/4/3 2:05 PM",
    "03.04.2026 14:05:00",
    "2026. 4. 3. 14:05",
    "3-Apr-2026 14:05",
    "April 3, 2026 2:05 pm",
    "03-Apr-26 14:05",
    "3. 4. 2026 14:05",
    "Friday, April 3, 2026 2:05 PM",
  ])
    expect(isoTimeOf(text)).toBe(local);
  expect(isoTimeOf("4/3/2026 14:05", "mdy")).toBe(local);
  expect(isoTimeOf("2026-04-03 14:05:00+09")).toBe("2026-04-03T05:05:00.000Z");
  for (const text of ["Fri, 3 Apr 2026 07:05:00 -0700 (PDT)", "3 Apr 2026 07:05 -07:00", "2026-04-03T14:05:00.000Z"])
    expect(isoTimeOf(text)).toBe("2026-04-03T14:05:00.000Z");
  for (const time of [
    "T16:00:00.123456+00:00",
    "T16:00:00.123456Z",
    " 09:00:00.123-07",
    " 16:00:00.123Z",
    " 18:00:00.123 +0200",
  ]) {
    expect(isoTimeOf(`2026-10-12${time}`)).toBe("2026-10-12T16:00:00.123Z");
  }
  expect(isoTimeOf("12-Oct-26")).toBe(new Date(2026, 9, 12).toISOString());
  expect(() => isoTimeOf("26.04.03")).toThrow("Give --date-order");
  expect(() => isoTimeOf("13/4/2026", "mdy")).toThrow("not a date in the order mdy");
  for (const text of [
    "yesterday",
    "Oct-26",
    "3 Apr 2026 to 5 Apr 2026",
    "2026-02-30",
    "2026-02-30T10:00:00Z",
    "46115",
    "2026-04-03 25:00",
  ])
    expect(() => isoTimeOf(text)).toThrow("is not a date");
});

it("reads a null as no value, and the word in quotes as text", async () => {
  const finals = async (...args) => (await read(...args)).map(({ human_final }) => human_final);
  expect(await finals("draft,final\na,NULL\nb,\\N\nnull,None\n")).toEqual([undefined, undefined, "None"]);
  const yaml = '- { draft: a, final: null }\n- { draft: b, final: ~ }\n- { draft: c, final: "null" }\n';
  expect(await finals(yaml, ".yaml")).toEqual([undefined, undefined, "null"]);
});

it("names the line of a bad draft in YAML", async () => {
  const list = "- draft: a\n  final: b\n  context: { to: all }\n\n- final: b\n";
  await expect(read(list, ".yaml")).rejects.toThrow("Line 5: the draft is empty");
  await expect(read(`tags: [x]\ndrafts:\n${list}`, ".yaml")).rejects.toThrow("Line 7: the draft is empty");
});

it("keeps batches within both limits of the API", () => {
  expect([...toBatches(Array(2500).fill({ ai_draft: "a" }))].map(({ length }) => length)).toEqual([1000, 1000, 500]);
  const large = [...toBatches(Array(100).fill({ ai_draft: "가".repeat(80_000) }))];
  expect(large.flat()).toHaveLength(100);
  for (const drafts of large) expect(Buffer.byteLength(JSON.stringify({ drafts }))).toBeLessThan(MAX_REQUEST_BYTES);
});

it("reads a conversation, and the model, variables and metadata only if their columns are chosen", async () => {
  const input = [{ role: "user", content: "Hello" }];
  const row = {
    draft: "Hi",
    final: "Hey",
    input,
    model: "small",
    variables: '{"shop": "Acme"}',
    metadata: { ticket: 7 },
  };
  const rows = await readRows([JSON.stringify(row)], ".jsonl");
  const plain = rowsToDrafts(rows, { skill: "mail" });
  expect([plain.drafts[0].draft.input, plain.ignored]).toEqual([input, ["model", "variables", "metadata"]]);
  const map = { model: "model", variables: "variables", metadata: "metadata" };
  expect(rowsToDrafts(rows, { skill: "mail", map }).drafts[0].draft).toEqual({
    ...plain.drafts[0].draft,
    ...{ model: "small", variables: { shop: "Acme" }, metadata: { ticket: 7 } },
  });
});
