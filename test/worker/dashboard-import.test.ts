import { expect, it } from "vitest";
import { formOn, ORIGIN, open, session, submit } from "../support/dashboard.ts";
import { workbook } from "../support/workbook.ts";
import { api, finish, send } from "../support/worker.ts";

const PAGE = "/skills/desk/drafts/import";
const ITEMS = ["kettle", "lamp", "chair", "<b>desk</b>"];
const rows = ITEMS.map((item, n) => [
  `agent${n}`,
  `Where is my ${item}?`,
  `We utilize a courier for the ${item}.`,
  `We use a courier for the ${item}.`,
]);

async function upload(name, content) {
  await api("PUT", "/skills/desk", { content: "Answer customers." });
  const body = new FormData();
  body.set("intent", "preview");
  body.set("file", new File([content], name));
  const response = await send(PAGE, { method: "POST", body, headers: { origin: ORIGIN, ...(await session()) } });
  return response.text();
}

function hiddenFields(html, intent) {
  const form = html.split("<form").find((part) => part.includes(`name="intent" value="${intent}"`));
  return Object.fromEntries(
    [...form.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)].map((match) => match.slice(1)),
  );
}
const stored = async () => (await api("GET", "/drafts?skill=desk")).items;

it("previews a workbook with guessed columns, stores nothing until it is imported, and then learns", async () => {
  // Over 512 KB unpacked, where a zip library would start a thread.
  const notes = [["x".repeat(600_000)]];
  const html = await upload(
    "past.xlsx",
    workbook({ Replies: [["Agent", "Customer message", "AI Draft", "Sent reply"], ...rows], notes }),
  );
  expect(html).toContain("4 new");
  expect(html).not.toContain("<b>desk");
  expect(await stored()).toEqual([]);
  const { to } = await submit(PAGE, { ...hiddenFields(html, "import"), learn: "on" });
  expect(JSON.stringify((await finish({ id: to.split("/").at(-1) })).result)).toContain("utilize");
  const [author, input, ai_draft, human_final] = rows[3];
  expect(await api("GET", `/drafts/${(await stored())[0].id}`)).toMatchObject({ author, input, ai_draft, human_final });
});

it("lets a person choose columns that it cannot guess, and adds no row twice", async () => {
  const html = await upload(
    "alt.csv",
    ["Export, Mai", "  ", ...[["Wer", "Frage", "Entwurf", "Antwort"], ...rows].map((row) => row.join(";"))].join(
      "\r\n",
    ),
  );
  expect(html).toContain("Choose the columns of the draft and the final.");
  const choose = async (fields) => (await submit(PAGE, { ...hiddenFields(html, "preview"), ...fields })).html;
  expect(await choose({ ai_draft: "2", human_final: "2" })).toContain("is chosen for two fields");
  expect(await choose({ ai_draft: "2", human_final: "3", feedback_rating: "0" })).toContain("Line 4: Wer: must be");
  const preview = await choose({ ai_draft: "2", human_final: "3" });
  expect(preview).toContain("4 already stored");
  await submit(PAGE, hiddenFields(preview, "import"));
  expect(await stored()).toHaveLength(4);
  expect(await upload("old.csv", new Uint8Array([0x61, 0xfc, 0x2c]))).toContain("not UTF-8");
});

it("pairs and drops unmatched finals, and creates and revokes a mail address", async () => {
  const ai_draft = "Your parcel left our warehouse today.";
  for (const id of ["twin-1", "twin-2"]) await api("POST", "/drafts", { id, skill: "twins", ai_draft });
  for (const human_final of ["<i>Unrelated</i>", `${ai_draft} Thanks!`]) await api("POST", "/finals", { human_final });
  const [doubtful, stranger] = (await api("GET", "/finals")).items;
  expect((await open("/finals")).html).toContain("&lt;i&gt;Unrelated");
  const { to } = await (await formOn(`/finals/${doubtful.id}`, "pair"))();
  expect((await api("GET", to)).human_final).toBe(`${ai_draft} Thanks!`);
  await submit("/finals", { intent: "delete", id: stranger.id });
  expect((await open("/finals")).html).toContain("No unmatched finals");

  const created = await submit("/mail-addresses", { intent: "create", mailbox: "finals@example.com" });
  expect(created.html).toMatch(/finals\+wsm_\w{24}@example\.com/);
  await (await formOn("/mail-addresses", "revoke"))();
  expect((await api("GET", "/mail-addresses")).items).toMatchObject([{ revoked_at: expect.any(String) }]);
});
