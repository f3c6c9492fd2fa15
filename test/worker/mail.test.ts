import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it } from "vitest";
import { detectLanguage } from "../../src/lib/text/language.ts";
import { learn, post } from "../support/edits.ts";
import { APPENDED, EDITED, FOOTERS, SIGNED, UNEDITED, UNSIGNED } from "../support/mail-forms.ts";
import { api } from "../support/worker.ts";

const THINGS = ["blender", "kettle", "toaster", "mixer", "grinder", "juicer"];

/** Six mails of one form, about different things. */
function mails(skill, draft, final, format = "text") {
  return THINGS.map((thing, n) => ({
    id: `${skill}-${n}`,
    skill,
    format,
    ai_draft: draft.replace("blender", thing),
    human_final: final.replace("blender", thing).replace("4821N", `4821${n}`),
  }));
}

beforeEach(() => {
  env.ANTHROPIC_API_KEY = "";
});

describe("what a mail client adds", () => {
  it.each([
    ["thread", SIGNED, `${SIGNED}\n\n${APPENDED["Outlook sv"]}`],
    ["card", UNSIGNED, `${UNSIGNED}\n\n${APPENDED["a card with its own closing"]}`],
    ["typography", ...UNEDITED["all at once"]],
    ["markup", ...UNEDITED["bold rendered"]],
  ])("is stored as no edit, and yields no proposal: %s", async (skill, draft, final, format) => {
    await post(mails(skill, draft, final, format));
    expect(await api("GET", `/drafts/${skill}-0`)).toMatchObject({
      edit_ratio: 0,
      diff: [{ op: "keep", text: draft }],
    });
    expect(await learn(skill)).toMatchObject({ finals: 6, patterns: [] });
  });

  it.each([
    ["notice", FOOTERS["a legal notice"]],
    ["reference", FOOTERS["a reference in a sentence"]],
  ])("yields no proposal when it is only recognisable by repetition: %s", async (skill, footer) => {
    await post(mails(skill, UNSIGNED, `${UNSIGNED}\n\n${footer}`));
    expect(await learn(skill)).toMatchObject({ finals: 6, patterns: [] });
  });

  it("does not hide a replaced sign-off above it", async () => {
    const [draft, final] = EDITED["a replaced sign-off"];
    await post(mails("closing", draft, `${final}\n\n${APPENDED["a card and a notice"]}\n\n${APPENDED.Gmail}`));
    const raised = JSON.stringify((await learn("closing")).patterns);
    expect(raised).toContain("Thanks");
    expect(raised).not.toMatch(/Acme|confidential/);
  });
});

describe("a discarded draft", () => {
  it("counts as fully edited in the trend, and is not used as evidence", async () => {
    await post(mails("discarded", SIGNED, APPENDED["Apple Mail"]));
    expect((await api("GET", "/skills/discarded/trend")).weeks).toMatchObject([{ finals: 6, edit_ratio: 1 }]);
    expect(await learn("discarded")).toMatchObject({ finals: 0, patterns: [] });
  });

  it("is no evidence when an earlier release stored it with a length", async () => {
    await post(mails("older", SIGNED, ""));
    await env.DB.prepare("update drafts set pair_length = length(ai_draft) where skill = 'older'").run();
    expect((await learn("older")).patterns).toEqual([]);
  });
});

it("shows the right diff for runs that were stored over texts cleaned differently", async () => {
  const [ai_draft, human_final] = EDITED["an itinerary's fare"];
  await post({ id: "trip", skill: "trip", ai_draft, human_final });
  // The first release cut both texts at the itinerary, and saw no change in the 20 characters above it.
  await env.DB.prepare("update drafts set edit_runs = '[20]' where id = 'trip'").run();
  expect((await api("GET", "/drafts/trip")).diff).toEqual([
    { op: "keep", text: ai_draft.slice(0, -3) },
    { op: "remove", text: "40." },
    { op: "add", text: "90." },
  ]);
});

it("gives a two-letter language tag in workerd too", () => {
  expect(detectLanguage("Du beantwortest Anfragen unserer Kunden. Schreibe kurz und freundlich.")).toBe("de");
});
