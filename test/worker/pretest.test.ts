import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import { describePretest } from "../../src/features/learn/pretest/measure.ts";
import { edits, learn, learnFrom, post, promptOf } from "../support/edits.ts";
import { apiError } from "../support/fake-model.ts";
import { api, model } from "../support/worker.ts";

/** Each input is the draft that a writer with no rules gives for it. */
const drafts = [...edits("", "utilize", "use"), ...edits("", "purchase", "buy")].map((pair) => ({
  ...pair,
  input: `${pair.ai_draft} Mail pat@example.org.`,
}));
const isWriting = ({ fields }) => fields.length === 0;
const writes = () => model.requests.filter(isWriting);
const about = (word, { patterns }) => patterns.find(({ rule }) => rule.includes(word));

function writer(write) {
  model.respond = (request) => (isWriting(request) ? write(request.system, request.user) : {});
}
function obeying(system, text) {
  const swaps = Array.from(system.matchAll(/Write "(\w+)" instead of "(\w+)"/g));
  return swaps.reduce((draft, [, to, from]) => draft.replaceAll(from, to), text);
}

describe("the pretest", () => {
  it("counts how often the model follows each rule, and shows the drafts with the proposal", async () => {
    writer(obeying);
    const { outcome, proposal_id } = about("utilize", await learnFrom("obeyed", "Be kind.\n", drafts));
    const { evidence } = await api("GET", `/proposals/${proposal_id}`);
    expect(outcome).toBe("applied");
    expect(evidence.pretest).toMatchObject({
      inputs: 4,
      followed_without: 2,
      followed_with: 4,
      content_with: 1,
      is_reworded: false,
    });
    expect(evidence.pretest.samples[0]).toMatchObject({
      without: expect.stringContaining("utilize"),
      with: expect.stringContaining("use"),
    });
    expect(evidence.figures).toContain(
      "Tested on 4 past inputs: the model followed the rule in 4 (2 without the rule)",
    );
    expect(writes()).toHaveLength(8);
    expect(JSON.stringify(writes())).not.toContain("example.org");
  });

  it("leaves out the count without the rule if it is unknown", () => {
    const pretest = { inputs: 4, followed_with: 3, followed_without: null, content_with: 1, content_without: 1 };
    expect(describePretest(pretest)).toContain("the model followed the rule in 3, and the drafts had");
  });

  it("fills the skill's placeholders from each draft's variables", async () => {
    writer(obeying);
    const filled = drafts.map((draft) => ({ ...draft, variables: { order: `${draft.ai_draft} kim@example.org` } }));
    await learnFrom("filled", "Order: {{order}}\n", filled);
    expect(writes().map(({ system, user }) => system.includes(`Order: ${user.split(" Mail")[0]}`))).toEqual(
      Array(8).fill(true),
    );
    expect(JSON.stringify(writes())).not.toContain("example.org");
  });

  it("uses another wording for a rule that is ignored, if that works", async () => {
    writer((system, text) => (system.includes('Never write "utilize"') ? text.replace("utilize", "use") : text));
    const analysis = await learnFrom("ignored", "Be kind.\n", drafts);
    expect(about("utilize", analysis)).toMatchObject({
      outcome: "applied",
      pretest: { is_reworded: true, followed_with: 4 },
    });
    expect(await promptOf("ignored")).toMatch(
      /^(?=.*Never write "utilize"; always write "use")(?=.*Write "buy" instead of "purchase")/s,
    );
  });

  it("needs approval for the one rule that makes the model drop what people kept", async () => {
    writer((system, text) => (system.includes("purchase") ? "Fine." : obeying(system, text)));
    const analysis = await learnFrom("harmful", "Be kind.\n", drafts);
    expect(about("purchase", analysis)).toMatchObject({
      outcome: "proposed",
      reasons: [{ code: "loses_content" }],
      pretest: { content_with: 0 },
    });
    expect(about("utilize", analysis)).toMatchObject({
      outcome: "applied",
      pretest: { content_with: 1, followed_with: 4 },
    });
    expect(await promptOf("harmful")).not.toContain("purchase");
  });

  it("treats failed calls as missing data", async () => {
    writer(() => apiError(400, "no"));
    const found = about("utilize", await learnFrom("failing", "Be kind.\n", drafts));
    expect([found.outcome, found.pretest]).toEqual(["applied", undefined]);
  });

  it("stays within the job's budget and its own cap, and is off when model analysis is", async () => {
    writer(obeying);
    await post(drafts.map((draft) => ({ ...draft, skill: "poor" })));
    await learn("poor", { budget_usd: 0.001 });
    await learnFrom("long", "Be kind to all. ".repeat(12_000), drafts);
    await api("PATCH", "/skills/private/settings", { model_analysis: false });
    await learnFrom("private", "Be kind.\n", drafts);
    env.ANTHROPIC_API_KEY = "";
    await learnFrom("keyless", "Be kind.\n", drafts);
    expect(writes()).toEqual([]);
  });
});
