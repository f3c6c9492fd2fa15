import { env } from "cloudflare:workers";
import { expect, it } from "vitest";
import { learn, post, riskyEdits } from "../support/edits.ts";
import { message } from "../support/fake-model.ts";
import { api, finish, model, request, telegram } from "../support/worker.ts";

it("charts editing, ratings and spend by week and version, and follows replaced and deleted finals", async () => {
  await api("PUT", "/skills/chart", { content: "Write." });
  const draft = (id, human_final, finalized_at, more = {}) => ({
    id,
    skill: "chart",
    ai_draft: "a b c d",
    human_final,
    finalized_at,
    ...more,
  });
  await post(
    draft("sunday", "a b c x", "2026-11-08T23:59:00Z", { version: 1, feedback_rating: 2 }),
    draft("monday", "a b c d", "2026-11-09T00:00:00Z", { version: 1, feedback_rating: 5 }),
    draft("replaced", "x x x x", "2026-11-10"),
    draft("deleted", "x x x x", "2026-11-20", { feedback_rating: 1 }),
    draft("open", undefined, undefined),
  );
  await api("POST", "/drafts/replaced/final", { human_final: "a b x x", finalized_at: "2026-11-11" });
  await api("DELETE", "/drafts/deleted");
  model.respond = () => message("Hi", { usage: { input_tokens: 1000, output_tokens: 100 } });
  await api("POST", "/skills/chart/generate", { input: "Go" });

  expect(await api("GET", "/skills/chart/trend?weeks=520")).toMatchObject({
    weeks: [
      { week: "2026-11-02", finals: 1, edit_ratio: 0.25, unchanged_share: 0, rating: 2 },
      { week: "2026-11-09", finals: 2, edit_ratio: 0.25, unchanged_share: 0.5, rating: 5 },
      { finals: 0, edit_ratio: null, rating: null, spend_usd: 0.003 },
    ],
    versions: [
      { version: null, finals: 1, edit_ratio: 0.5 },
      { version: 1, finals: 2, edit_ratio: 0.125, rating: 3.5, spend_usd: 0.003 },
    ],
  });
});

it("takes captured inputs as cases, each once", async () => {
  await api("PUT", "/skills/inputs", { content: "Write." });
  expect((await request("POST", "/skills/inputs/cases/captured")).status).toBe(409);
  await post(
    ["Where is it?", "Where is it?", undefined, "Refund please"].map((input) => ({
      skill: "inputs",
      ai_draft: "x",
      input,
    })),
  );
  await api("POST", "/skills/inputs/cases/captured");
  const { items } = await api("POST", "/skills/inputs/cases/captured");
  expect(items.map(({ input }) => input)).toEqual(["Refund please", "Where is it?"]);
});

it("reports how often the judge agrees with finals and with ratings, and leaves failures out", async () => {
  await api("PUT", "/skills/judged", { content: "Write." });
  await api("PUT", "/skills/judged/checklist", { name: "tone", items: [{ id: "warm", question: "Is it kind?" }] });
  const draft = (ai_draft, human_final, feedback_rating) => ({
    skill: "judged",
    ai_draft,
    human_final,
    feedback_rating,
  });
  await post(
    draft("cold a@b.example", "good", 1),
    draft("good", "cold", 5),
    draft("cold", "cool", 3),
    draft("refuse", "good", 2),
  );
  model.respond = ({ user }) =>
    user.includes("refuse")
      ? message("", { stop_reason: "refusal" })
      : { items: [{ id: "warm", reason: "So.", result: user.includes("good") ? "PASS" : "FAIL" }] };

  expect((await finish(await api("POST", "/skills/judged/agreement"))).result).toMatchObject({
    finals: { agrees: 1, disagrees: 1, ties: 1 },
    ratings: { agrees: 2, disagrees: 0, ties: 1, rate: 2 / 3 },
    unscored: 1,
  });
  expect(JSON.stringify(model.requests)).not.toContain("a@b.example");
});

it("links a Telegram message to its page", async () => {
  Object.assign(env, { PUBLIC_URL: "https://whetstone.example", ANTHROPIC_API_KEY: "" });
  const sent = [];
  telegram.intercept = (_method, { text }) => void sent.push(text);
  await post(riskyEdits("linked"));
  const [{ proposal_id }] = (await learn("linked")).patterns;
  await expect.poll(() => sent.join()).toContain(`href="https://whetstone.example/proposals/${proposal_id}"`);
});
