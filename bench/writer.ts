// How much a real model's drafts are still edited after Whetstone has learned from 20 of them. See docs/internals/performance.md.
import { parseArgs } from "node:util";
import Anthropic from "@anthropic-ai/sdk";
import pLimit from "p-limit";
import { mean, sumOfSquaredDeviations } from "../src/lib/stats/summary.ts";
import { countWords } from "../src/lib/text/words.ts";
import * as larkfield from "./house-style.mjs";
import { itemsOf, type Json, type Server, startServer } from "./server.ts";
import * as hotel from "./writer/hotel-style.ts";

const { values } = parseArgs({
  options: {
    url: { type: "string" },
    model: { type: "string", default: "local" },
    key: { type: "string", default: "none" },
    style: { type: "string", default: "larkfield" },
    /** The first ticket to learn from, the first to test on, and how many to test on. */
    learn: { type: "string", default: "0" },
    test: { type: "string", default: "100" },
    count: { type: "string", default: "20" },
    /** How many drafts the model writes at once. */
    parallel: { type: "string", default: "4" },
    /** Gives Whetstone the model too, to analyse edits and to try its rules. */
    "with-model": { type: "boolean", default: false },
    /** A built checkout of another release, whose rules are measured beside these. */
    release: { type: "string" },
  },
});
const house = { larkfield, hotel }[values.style];
if (!values.url || !house) throw new Error("Give --url (a Messages API server), and --style larkfield or hotel.");

const SKILL_NAME = "house-style";
const EDITS_LEFT = 0.5;
const LENGTH_KEPT = 0.8;
const client = new Anthropic({ baseURL: values.url, apiKey: values.key, timeout: 20 * 60_000 });
const limit = pLimit(Number(values.parallel));

interface Written {
  input: string;
  ai_draft: string;
  human_final: string;
}

const write = (system: string, first: number, count: number): Promise<Written[]> =>
  limit.map(
    Array.from({ length: count }, (_, at) => house.ticket(first + at)),
    async (ticket) => {
      const messages = [{ role: "user" as const, content: ticket.input }];
      const { content } = await client.messages.create({ model: values.model, max_tokens: 400, system, messages });
      const ai_draft = content.map((block) => (block.type === "text" ? block.text : "")).join("");
      return { input: ticket.input, ai_draft, human_final: larkfield.edit(ai_draft, ticket, house.STYLE as Json) };
    },
  );

/** The prompt with what is applied automatically, and then with every proposal approved. */
async function learn(server: Server, pairs: Written[]): Promise<{ applied: string; approved: string }> {
  const path = `/v1/skills/${SKILL_NAME}`;
  try {
    await server.call("PUT", path, { content: house?.SKILL });
    await server.call("POST", "/v1/drafts/batch", { drafts: pairs.map((pair) => ({ skill: SKILL_NAME, ...pair })) });
    const job = await server.finish(await server.call("POST", `${path}/learn`, {}));
    if (job.status !== "done") throw new Error(`Learning failed: ${job.error}`);
    console.log(job.result.summary);
    const applied = (await server.call("GET", `${path}/prompt`)).prompt;
    const waiting = await Array.fromAsync(itemsOf(server, "/v1/proposals?status=pending"));
    for (const { id } of waiting.toReversed()) await server.call("POST", `/v1/proposals/${id}/approve`, {});
    return { applied, approved: (await server.call("GET", `${path}/prompt`)).prompt };
  } finally {
    await server.close();
  }
}

const history = await write(house.SKILL, Number(values.learn), 20);
const examples = history.slice(-3).map(({ human_final }) => `<example>\n${human_final}\n</example>`);
const withExamples = (prompt: string): string => `${prompt}\nReplies that we sent:\n\n${examples.join("\n\n")}\n`;
const localModel = {
  ANTHROPIC_BASE_URL: values.url,
  ANTHROPIC_API_KEY: values.key,
  MODEL_WRITE: values.model,
  MODEL_ANALYSE: values.model,
  MODEL_JUDGE: values.model,
  MODEL_PRICES: JSON.stringify({ [values.model]: { input: 0, output: 0 } }),
};
const learned = await learn(await startServer(values["with-model"] ? localModel : {}), history);
const earlier = values.release && (await learn(await startServer({}, { root: values.release }), history));
console.log(`\n${learned.approved}`);

const prompts = {
  "The skill alone": house.SKILL,
  "The last three finals as examples": withExamples(house.SKILL),
  "The owner's own guidelines": `${house.SKILL}\n${house.STYLE.guidelines}\n`,
  ...(earlier && {
    "Other release, applied automatically": earlier.applied,
    "Other release, all approved, and the three examples": withExamples(earlier.approved),
  }),
  "Whetstone, applied automatically": learned.applied,
  "Whetstone, all approved": learned.approved,
};
const rows = [];
for (const [prompt, system] of Object.entries(prompts)) {
  const written = await write(system, Number(values.test), Number(values.count));
  const edits = written.map(({ ai_draft, human_final }) => larkfield.wordsEdited(ai_draft, human_final) as number);
  rows.push({
    prompt,
    "words edited": +mean(edits).toFixed(1),
    "standard error": +Math.sqrt(sumOfSquaredDeviations(edits) / (edits.length - 1) / edits.length).toFixed(1),
    "words in the final": +mean(written.map(({ human_final }) => countWords(human_final))).toFixed(1),
    "sent unchanged": edits.filter((count) => count === 0).length,
  });
}
console.table(rows);

const [alone, fewShot, approved] = [rows[0], rows[1], rows.at(-1)] as [Json, Json, Json];
const left = approved["words edited"] / fewShot["words edited"];
const kept = approved["words in the final"] / alone["words in the final"];
const report = (isMet: boolean, line: string): void => {
  if (!isMet) process.exitCode = 1;
  console.log(`${isMet ? "ok    " : "MISSED"} ${line}`);
};
report(left <= EDITS_LEFT, `Edits left, against the three examples: ${left.toFixed(2)} (at most ${EDITS_LEFT})`);
report(
  kept >= LENGTH_KEPT,
  `Length of the finals, against the skill alone: ${kept.toFixed(2)} (at least ${LENGTH_KEPT})`,
);
