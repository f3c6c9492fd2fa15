// What learning with a model costs, beside the plain method. Simulated: a token is 4 characters, and nothing thinks.
// An argument names the first of the 100 LAMP pairs.
import { seededRandom } from "../src/stats/random.ts";
import { readRows } from "./data.ts";
import { serveLoopback } from "./loopback.ts";
import { type Json, startServer } from "./server.ts";

const PRICE = { input: 2 / 1e6, output: 10 / 1e6 };
const tokens = (text: string): number => Math.ceil(text.length / 4);
const usd = (input: string, output: string): number => tokens(input) * PRICE.input + tokens(output) * PRICE.output;

/** Both methods get this reply for each draft, and the same five patterns. */
const SUMMARY = "Cut ornate description and stated the feeling plainly, likely to sound less artificial and tighter.";
const PATTERNS = ["concrete detail", "plain verbs", "fewer morals", "varied rhythm", "direct openings"].map((name) => ({
  name,
  change: `People bring in ${name} where the draft was vague or ornate.`,
  reason: "The drafts read as generic and machine-written without it.",
  rule: `Prefer ${name} wherever the scene allows it.`,
  applies_when: "The draft describes a scene or a feeling.",
  category: "style",
}));
const MARK = { quote: "some six words of the draft" };

function reply({ output_config, messages }: Json): object {
  const fields = output_config.format.schema.properties;
  const labels = Array.from(String(messages[0].content).matchAll(/^<(d\d+)/gm), ([, label]) => label);
  if (fields.d1) return Object.fromEntries(labels.map((draft) => [draft, SUMMARY]));
  if (fields.patterns) return { patterns: PATTERNS };
  return {
    drafts: labels.map((draft) => ({
      draft,
      not_applicable: [5],
      followed: [1, 2].map((pattern) => ({ pattern, ...MARK })),
    })),
  };
}

const model = await serveLoopback((_path, body) => {
  const text = JSON.stringify(reply(body));
  const asked = `${body.system}${body.messages[0].content}${JSON.stringify(body.output_config.format.schema)}`;
  return Response.json({
    content: [{ type: "text", text }],
    stop_reason: "end_turn",
    usage: { input_tokens: tokens(asked), output_tokens: tokens(text) },
  });
});
const server = await startServer({ ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: model.url });

const skills = ["korean", "marketing", "odd-front-matter"].flatMap((set) =>
  readRows<{ content: string }>(`skills/${set}.jsonl`),
);
const { content } = skills.sort((a, b) => a.content.length - b.content.length)[skills.length >> 1] as {
  content: string;
};
const first = Number(process.argv[2] ?? 0);
const lamp = readRows<{ preedit: string; postedit: string }>("lamp/pairs.jsonl").slice(first, first + 100);
const random = seededRandom("light");
const sets = {
  LAMP: lamp.map(({ preedit, postedit }) => ({ ai_draft: preedit, human_final: postedit })),
  // Each draft has about one word in fifty changed.
  light: lamp.map(({ preedit }) => ({
    ai_draft: preedit,
    human_final: preedit.replace(/\p{L}+/gu, (word) => (random() < 0.02 ? `${word}s` : word)),
  })),
};

const rows = [];
for (const [skill, pairs] of Object.entries(sets)) {
  await server.call("PUT", `/v1/skills/${skill}`, { content });
  await server.call(
    "POST",
    "/v1/drafts/batch",
    pairs.map((pair) => ({ skill, ...pair })),
  );
  const job = await server.finish(await server.call("POST", `/v1/skills/${skill}/learn`));
  if (job.result?.model.status !== "used")
    throw new Error(`The model was not used: ${job.error ?? job.result.summary}`);

  const ask = "Summarise in one sentence what the person changed in this draft, and why.\n";
  const patterns = JSON.stringify(PATTERNS);
  const plain =
    pairs.reduce((sum, { ai_draft, human_final }) => sum + usd(ask + ai_draft + human_final, SUMMARY), 0) +
    usd(`Find the edits that repeat.\n${SUMMARY.repeat(pairs.length)}`, patterns) +
    usd(`Rewrite these guidelines with the patterns.\n${content}${patterns}`, content);
  rows.push({
    pairs: skill,
    Whetstone: +job.cost_usd.toFixed(3),
    plain: +plain.toFixed(3),
    share: +(job.cost_usd / plain).toFixed(3),
    met: job.cost_usd <= plain / 2,
  });
  const { items } = await server.call("GET", `/v1/spend/calls?job_id=${job.id}`);
  for (const [purpose, calls] of Map.groupBy(items as Json[], ({ purpose }) => purpose)) {
    const total = (field: string): number => calls.reduce((sum, call) => sum + call[field], 0);
    console.log(
      `${skill}, ${purpose}: ${calls.length} calls, ${total("input_tokens")} tokens in, ${total("output_tokens")} out`,
    );
  }
}
console.table(rows);
await server.close();
model.close();
