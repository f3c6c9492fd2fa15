import { expect, it } from "vitest";
import { readRows } from "../../../src/cli/import/rows.ts";
import { guessColumns, parseColumnMap } from "../../../src/features/import/columns.ts";
import { rowsToDrafts } from "../../../src/features/import/drafts.ts";
import { readWorkbook } from "../../../src/features/import/workbook.ts";
import { workbook } from "../../support/workbook.ts";

const toDrafts = (rows, map = {}) => rowsToDrafts(rows, { skill: "mail", map }).drafts.map(({ draft }) => draft);
async function read(text, ...choices) {
  const map = parseColumnMap(choices);
  return toDrafts(await readRows([text], ".csv", map), map);
}

it("reads the columns that --map chooses, below a title and ahead of columns with known names", async () => {
  const text = "Export, May\nWer;Entwurf;Antwort, gesendet;final;Land\nMina;a, b;c;yes;DE\n";
  expect(await read(text, "draft=entwurf,final=Antwort, gesendet", "Wer=author", "context.land=Land")).toMatchObject([
    { author: "Mina", ai_draft: "a, b", human_final: "c", context: { land: "DE" } },
  ]);
  expect(await read("draft,final\na,b\n", "draft=final", "final=draft")).toMatchObject([
    { ai_draft: "b", human_final: "a" },
  ]);
  expect((await read("draft,final,date\na,b,soon\n", "date="))[0].finalized_at).toBeUndefined();
});

it.each([
  ["final=Sent", 'No column is named "Sent". The columns are: draft, Reply.'],
  ["answer=Reply", "is not FIELD=COLUMN"],
  ["final=Reply,input=Reply", "is chosen for two fields"],
])("refuses --map %s", async (choice, message) => {
  await expect(read("draft,Reply\na,b\n", choice)).rejects.toThrow(message);
});

it("guesses a field only if one column describes it", () => {
  expect(guessColumns(["Agent", "Customer message", "AI Draft", "Sent reply", "Sent"])).toEqual({
    author: "Agent",
    input: "Customer message",
    human_final: "Sent reply",
  });
  expect(guessColumns(["Suggested response", "Final text", "Edited text"])).toEqual({ ai_draft: "Suggested response" });
});

it("reads a workbook as it reads its CSV export, from every sheet with the same columns", async () => {
  const header = ["id", "draft", "final", "date", "rating"];
  const { rows, skippedSheets } = await readWorkbook(
    workbook({
      Notes: [["Owner", "Status"]],
      May: [["Drafts of May"], [], header, [7, "Dear Kim,\n<done> & 끝", "007", { date: 46115.586805555555 }, 4], []],
      June: [header, [8, "=1+1", null]],
    }),
    2 ** 20,
  );
  const csv = `${header}\n7,"Dear Kim,\n<done> & 끝",007,2026-04-03 14:05,4\n8,=1+1,,,\n`;
  expect(toDrafts(rows)).toEqual(await read(csv));
  expect([rows[0].location, skippedSheets]).toEqual(['Sheet "May", row 4', ["Notes"]]);
});

it("refuses a file that is no workbook, or that would take too much memory", async () => {
  await expect(readWorkbook(new TextEncoder().encode("draft,final"), 2 ** 20)).rejects.toThrow("not an Excel workbook");
  const sparse = Object.assign([["draft", "final"]], { 900000: ["a stray cell"] });
  for (const rows of [sparse, [["a".repeat(2 ** 21)]]])
    await expect(readWorkbook(workbook({ rows }), 2 ** 20)).rejects.toThrow("larger than the limit of 1 MB");
});
