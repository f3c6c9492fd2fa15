// Undoing one version after later edits, rollbacks and earlier undos.
import { env } from "cloudflare:workers";
import { beforeEach, expect, it } from "vitest";
import { servicesOf } from "../../src/platform/config/env.ts";
import { submitProposals } from "../../src/skills/proposals/submit.ts";
import { cookieOf, open, post as postForm, session, withoutModelKey } from "../support/dashboard.ts";
import { edits, learnFrom, safeEdits } from "../support/edits.ts";
import { api } from "../support/worker.ts";

beforeEach(withoutModelKey);

const save = (skill, content) => api("PUT", `/skills/${skill}`, { content });
const undo = async (skill) => (await api("POST", `/skills/${skill}/versions/2/undo`)).content;

/** Makes version 2 from an approved proposal. */
async function withChange(skill, content, old_text, new_text) {
  await save(skill, content);
  const changes = [{ kind: old_text ? "delete_rule" : "add_rule", description: "A change.", old_text, new_text }];
  const verdict = {
    classification: "risky",
    reasons: [{ code: "not_scheduled", detail: "A person started the run." }],
  };
  const origin = { skill, source: "optimize", job_id: null, base_version: 1 };
  await submitProposals(servicesOf(env), origin, [
    { id: `prop_${skill}`, summary: "", changes, verdict, evidence: { figures: "Improved." } },
  ]);
  await api("POST", `/proposals/prop_${skill}/approve`);
}

it.each([
  ["longer", "", "- No emoji.", "- One.\n- Two.\n\n## Chat\n\n- No emoji. No slang.\n"],
  ["retyped", "", "- No emoji.", "- One.\n- Two.\n- No emoji.\n"],
  ["edited", "- Two.", "", "- One.\n- Three.\n"],
])("a second undo leaves what a person wrote after the first: %s", async (skill, old_text, new_text, written) => {
  await withChange(skill, "- One.\n- Two.\n", old_text, new_text);
  await undo(skill);
  await save(skill, written);
  expect((await open(`/skills/${skill}/versions?to=2`)).html).not.toContain("Undo only v2");
  expect(await undo(skill)).toBe(written);
});

it("two undos at once leave a person's copy of the line", async () => {
  await withChange("copied", "# Chat\n\nBe kind.\n", "", "- No emoji.");
  await save("copied", "# Email\n\n- No emoji.\n- Sign off.\n\n# Chat\n\nBe kind.\n- No emoji.\n");
  for (const content of await Promise.all([undo("copied"), undo("copied")]))
    expect(content.trim()).toBe("# Email\n\n- No emoji.\n- Sign off.\n\n# Chat\n\nBe kind.");
});

it("removes a change that a rollback brought back, and keeps the edits made since", async () => {
  await withChange("back", "Be kind.\n", "", "- No emoji.");
  await undo("back");
  await api("POST", "/skills/back/rollback", { version: 2 });
  await save("back", "Be brief.\n- No emoji.\n");
  expect(await undo("back")).toBe("Be brief.\n");
});

it("restores a changed line whose rewording was rolled back", async () => {
  const content = "Be kind.\n\n- Refunds take 30 days.\n";
  const drafts = edits("line", "know refunds take 30 days for", "know refunds take 60 days for");
  const [{ proposal_id }] = (await learnFrom("line", content, drafts)).patterns;
  const { summary } = await api("POST", `/proposals/${proposal_id}/approve`);
  await api("POST", "/skills/line/rules/reword", { rule: summary, new_text: "Refunds need two months." });
  for (let time = 0; time < 2; time++) {
    await api("POST", "/skills/line/rollback", { version: 2 });
    expect(await undo("line")).toBe(content);
  }
});

it("warns about a rule that was reworded in the text, and so stays", async () => {
  await learnFrom("partly", "Be kind.\n", safeEdits("partly"), edits("partly", "purchase", "buy"));
  await save("partly", (await api("GET", "/skills/partly")).content.replace("Write", "Please write"));
  const response = await postForm("/skills/partly/versions", { intent: "undo", version: 2 }, await session());
  expect(decodeURIComponent(cookieOf(response))).toContain("removed or reworded 1 rule");
});

it("does not end a trial if the text stays the same", async () => {
  await learnFrom("idle", "Be kind.\n", safeEdits("idle"));
  await save("idle", "Be nice.\n");
  await save("idle", "Be nicer.\n");
  const { id } = await api("POST", "/skills/idle/trials", { control: 3, candidate: 4 });
  await undo("idle");
  expect((await api("GET", `/trials/${id}`)).status).toBe("running");
});
