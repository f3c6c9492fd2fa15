// The import's steps run in this process against a real server, which is quicker than a command for each file.
import { createHash } from "node:crypto";
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { itemsOf, startServer } from "../../bench/server.ts";
import { runImport } from "../../src/cli/commands/import.ts";
import { enableJsonOutput } from "../../src/cli/output.ts";
import { createApi } from "../../src/client/index.ts";
import { makeProject } from "../support/cli.ts";

let [server, project, skill, skills] = [undefined, undefined, "", 0];
beforeAll(async () => {
  enableJsonOutput();
  [server, project] = [await startServer(), makeProject()];
}, 120_000);
beforeEach(() => {
  skill = `mail${++skills}`;
});
afterAll(async () => {
  project.remove();
  await server?.close();
});

/** Gives how many rows were added, updated and there already. */
async function importing(lines, { name = "past.csv", ...options } = {}) {
  project.write(name, lines.join("\n"));
  const session = { server: async () => ({ api: createApi(server) }) };
  const { json } = await runImport(session, { files: [`${project.folder}/${name}`], skill, ...options });
  const [{ added, updated, already_there }] = json.files;
  return [added, updated, already_there];
}

async function stored() {
  const list = await Array.fromAsync(itemsOf(server, `/v1/drafts?skill=${skill}`));
  return Promise.all(list.toReversed().map(({ id }) => server.call("GET", `/v1/drafts/${id}`)));
}

/** As the first release stored a row without an id. */
function storeAsBefore(draft) {
  const content = [skill, draft.ai_draft, draft.human_final, draft.input, draft.author].map((text) => text ?? "");
  const id = `import_${createHash("sha256").update(JSON.stringify(content)).digest("hex").slice(0, 32)}`;
  return server.call("POST", "/v1/drafts", { id, skill, ...draft });
}

function moveTo(zone) {
  vi.stubEnv("TZ", zone);
  onTestFinished(() => vi.unstubAllEnvs());
}

const canned = (month, days = [1, 2, 2]) => days.map((day) => `2025-${month}-0${day} 09:00,Thanks.,Thanks.`);

it("counts identical rows, and stores them once", async () => {
  const rows = ["draft,final", "Thanks.,Thanks.", "Thanks.,Thanks.", "Hi,Hello"];
  expect(await importing(rows)).toEqual([3, 0, 0]);
  expect(await importing(rows)).toEqual([0, 0, 3]);
  expect(await importing([...rows, "Thanks.,Thanks."])).toEqual([1, 0, 3]);
});

it("tells a canned reply's days apart, in any time zone", async () => {
  moveTo("Asia/Seoul");
  expect(await importing(["date,draft,final", ...canned("05")])).toEqual([3, 0, 0]);
  expect(await importing(["date,draft,final", ...canned("06")])).toEqual([3, 0, 0]);
  moveTo("America/Denver");
  expect(await importing(["date,draft,final", ...canned("06"), ...canned("05")])).toEqual([0, 0, 6]);
});

it("keeps a second sheet's row that differs only by its date", async () => {
  for (const date of ["2025-09-01", "2025-10-15"]) {
    expect(await importing(["id,draft,final,date", `m1,Thanks.,Thanks.,${date}`])).toEqual([1, 0, 0]);
  }
});

it("completes the stored drafts when headers are renamed, either way", async () => {
  const rows = [
    "a1,Kim,Why?,2025-05-01,4,Thanks.,Thanks.",
    "a2,Lee,Why?,2025-05-02,,Thanks.,Thanks.",
    "a3,Kim,How?,2025-05-03,2,Hi,Hello",
  ];
  const [unknown, known] = ["ticket,agent,question,sent,stars,draft,final", "id,author,input,date,rating,draft,final"];
  expect(await importing([unknown, ...rows])).toEqual([3, 0, 0]);
  expect(await importing([known, ...rows])).toEqual([0, 3, 0]);
  for (const header of [known, unknown]) expect(await importing([header, ...rows])).toEqual([0, 0, 3]);
  const details = (await stored()).map((one) => [
    one.author,
    one.input,
    new Date(one.finalized_at).getDate(),
    one.feedback_rating,
  ]);
  expect(details.sort()).toEqual([
    ["Kim", "How?", 3, 2],
    ["Kim", "Why?", 1, 4],
    ["Lee", "Why?", 2, null],
  ]);
});

it("stores the authors of rows that have ids, and the final of a draft that was open", async () => {
  expect(await importing(["id,agent,draft,final", "b1,Kim,Hi,Hello", ",Lee,Bye,"])).toEqual([2, 0, 0]);
  expect(await importing(["id,author,draft,final", "b1,Kim,Hi,Hello", ",Lee,Bye,Goodbye"])).toEqual([0, 2, 0]);
  expect(await stored()).toMatchObject([{ author: "Kim" }, { author: "Lee", human_final: "Goodbye", edit_ratio: 1 }]);
});

it("recognises an id that a spreadsheet has reformatted", async () => {
  expect(await importing(["id,draft,final", "0901,Hi,Hello"])).toEqual([1, 0, 0]);
  for (const id of ["901", "901.0"]) expect(await importing(["id,draft,final", `${id},Hi,Hello`])).toEqual([0, 0, 1]);
});

it("stores the rating of a draft that has no final", async () => {
  expect(await importing(["stars,draft,final", "2,Hi,"])).toEqual([1, 0, 0]);
  expect(await importing(["rating,draft,final", "2,Hi,"])).toEqual([0, 1, 0]);
  expect(await stored()).toMatchObject([{ feedback_rating: 2, human_final: null }]);
});

it("reads a file in parts, wherever a part ends", async () => {
  const text = "가나다 😀\r\n".repeat(1500).trim();
  const rows = Array.from({ length: 120 }, (_, n) => `"${n} ${text}",\r`);
  project.write("wide.csv", Buffer.from(`\uFEFF${["draft,final\r", ...rows].join("\n")}`, "utf16le"));
  const { json } = await runImport({}, { files: [`${project.folder}/wide.csv`], skill, dryRun: true });
  const expected = rows.map((_, n) => `${n} ${text.replaceAll("\r", "")}`);
  expect(json.files[0].items.map(({ ai_draft }) => ai_draft)).toEqual(expected);
  await expect(importing(["draft,final", ...rows, ",No draft"])).rejects.toThrow("Line 180002: the draft is empty");
});

it("keeps both finals where two sheets use one id, unless it is told to replace", async () => {
  const sheet = (final) => ["id,draft,final,date", `c1,Thanks.,${final},2025-05-01`];
  const finals = async () => (await stored()).map(({ human_final }) => human_final);
  for (const final of ["May", "June"]) expect(await importing(sheet(final))).toEqual([1, 0, 0]);
  for (const final of ["May", "June"]) expect(await importing(sheet(final))).toEqual([0, 0, 1]);
  expect(await finals()).toEqual(["May", "June"]);
  expect(await importing(sheet("Fixed"), { replaceFinals: true })).toEqual([0, 1, 0]);
  expect(await finals()).toEqual(["Fixed", "June"]);
  expect(new Date((await stored())[0].finalized_at)).toEqual(new Date(2025, 4, 1));
});

it("leaves a final that came after the import", async () => {
  const rows = ["id,draft,final,rating", "d1,Hi,Hello,2", ",Bye,Goodbye,2"];
  await importing(rows);
  for (const { id } of await stored())
    await server.call("POST", `/v1/drafts/${id}/final`, { human_final: "Later", feedback_rating: 5 });
  expect(await importing(rows)).toEqual([0, 0, 2]);
  expect(await stored()).toMatchObject(Array(2).fill({ human_final: "Later", feedback_rating: 5 }));
});

it("adds only the rows that the first release collapsed", async () => {
  await storeAsBefore({
    ai_draft: "Thanks.",
    human_final: "Thanks.",
    finalized_at: new Date(2025, 4, 1, 9).toISOString(),
  });
  for (const counts of [
    [2, 0, 1],
    [0, 0, 3],
  ])
    expect(await importing(["date,draft,final", ...canned("05")])).toEqual(counts);
});

it("clears the nulls that the first release stored as text", async () => {
  await storeAsBefore({ ai_draft: "Hi", human_final: "null", author: "null" });
  const rows = ["- ai_draft: Hi", "  human_final: null", "  author: null"];
  for (const counts of [
    [0, 1, 0],
    [0, 0, 1],
  ])
    expect(await importing(rows, { name: "past.yaml" })).toEqual(counts);
  expect(await stored()).toMatchObject([{ human_final: null, author: null, edit_ratio: null, finalized_at: null }]);
});
