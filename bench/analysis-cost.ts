// What learning with a model costs, against the goal of $0.40 for the analysis's own calls. Simulated: the model
// proposes ten patterns, sees four of them in every edited draft, and is billed in three ways.
import { seededRandom } from "../src/lib/stats/random.ts";
import { readRows } from "./data.ts";
import { eventsOf, streamOf } from "./event-stream.ts";
import { serveLoopback } from "./loopback.ts";
import { type Json, startServer } from "./server.ts";

const GOAL_USD = 0.4;
const TOPICS = "detail verbs morals rhythm openings images dialogue pacing endings adverbs".split(" ");
const PATTERNS = TOPICS.map((name) => ({
  name,
  change: `People rework ${name} where the draft was vague or ornate.`,
  reason: "The drafts read as generic and machine-written otherwise.",
  rule: `Ration ${name}.`,
  applies_when: "The draft describes a scene or a feeling.",
  category: "style",
  drafts: ["d1", "d2", "d3"],
  old_text: "",
  new_text: "",
}));

type Billing = (promptBytes: number, replyBytes: number, maxTokens: number) => [input: number, output: number];
const BILLINGS: Record<string, Billing> = {
  "no thinking": (prompt, reply) => [prompt / 4, reply / 4],
  "1,000 thinking tokens a call": (prompt, reply) => [prompt / 4, reply / 4 + 1000],
  "a token a byte, full replies": (prompt, _reply, maxTokens) => [prompt, maxTokens],
};

function reply({ output_config, messages }: Json): object {
  const fields = output_config.format.schema.properties;
  if (fields.patterns) return { patterns: PATTERNS };
  if (fields.changes_meaning) return { reason: "The edits change the wording, and no fact.", changes_meaning: "no" };
  const drafts = Array.from(String(messages[0].content).matchAll(/^<(d\d+)>\n(.*?)\n<\/\1>$/gms), ([, draft, text]) => {
    const [, quote] = /^[-+] (\S+(?: \S+){0,5})/m.exec(text ?? "") ?? [];
    const followed = quote ? [1, 2, 3, 4].map((pattern) => ({ pattern, quote })) : [];
    return { draft, not_applicable: [8, 9, 10], followed };
  });
  return { drafts };
}

let billing = BILLINGS["no thinking"] as Billing;
const model = await serveLoopback((_path, body) => {
  const text = JSON.stringify(reply(body));
  const prompt = `${body.system}${body.messages[0].content}${JSON.stringify(body.output_config.format.schema)}`;
  const [input, output] = billing(Buffer.byteLength(prompt), Buffer.byteLength(text), body.max_tokens);
  return streamOf(
    eventsOf({
      content: [{ type: "text", text }],
      stop_reason: "end_turn",
      usage: { input_tokens: Math.ceil(input), output_tokens: Math.ceil(output) },
    }),
  );
});
const server = await startServer({ ANTHROPIC_API_KEY: "dummy", ANTHROPIC_BASE_URL: model.url });

const skills = ["korean", "marketing", "odd-front-matter"]
  .flatMap((set) => readRows<{ content: string }>(`skills/${set}.jsonl`))
  .sort((a, b) => a.content.length - b.content.length);
const lamp = readRows<{ preedit: string; postedit: string }>("lamp/pairs.jsonl").slice(0, 200);
const pairs = lamp.map(({ preedit, postedit }) => ({ ai_draft: preedit, human_final: postedit }));
const random = seededRandom("long");
const syllables = (count: number): string =>
  Array.from({ length: count }, (_, index) =>
    index % 4 === 3 ? " " : String.fromCharCode(0xac00 + Math.floor(random() * 11_172)),
  ).join("");
const long = Array.from({ length: 100 }, () => {
  const kept = syllables(4000);
  const feedback = { input: syllables(4000), feedback_comment: syllables(1000), feedback_rating: 1 };
  return { ai_draft: `${syllables(400)}. ${kept}`, human_final: `${syllables(400)}. ${kept}`, ...feedback };
});
const median = skills[skills.length >> 1];
const SETS = [
  { name: "25 LAMP pairs", skill: median, drafts: pairs.slice(0, 25) },
  { name: "200 LAMP pairs", skill: median, drafts: pairs },
  { name: "100 long Hangul drafts", skill: skills.at(-1), drafts: long },
];

const rows = [];
for (const [index, { name, skill, drafts }] of SETS.entries()) {
  await server.call("PUT", `/v1/skills/set-${index}`, { content: skill?.content });
  await server.call(
    "POST",
    "/v1/drafts/batch",
    drafts.map((draft) => ({ skill: `set-${index}`, ...draft })),
  );
  for (const [billed, bill] of Object.entries(BILLINGS)) {
    billing = bill;
    const job = await server.finish(await server.call("POST", `/v1/skills/set-${index}/learn`, { dry_run: true }));
    if (!["used", "partial"].includes(job.result?.model.status))
      throw new Error(`The model was not used: ${job.error ?? job.result.summary}`);
    const { items } = await server.call("GET", `/v1/spend/calls?job_id=${job.id}`);
    const callsTo = (purpose: string): number => (items as Json[]).filter((call) => call.purpose === purpose).length;
    rows.push({
      drafts: name,
      billed,
      marking: callsTo("mark drafts"),
      checks: callsTo("check meaning"),
      model: job.result.model.status,
      usd: +job.cost_usd.toFixed(3),
      met: job.cost_usd <= GOAL_USD,
    });
  }
}
console.table(rows);
await server.close();
model.close();
