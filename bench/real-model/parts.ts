// Each part uses one feature as a user would. The texts are short, so that a model on a CPU can finish them.
import { readData, readRows } from "../data.ts";
import type { Json, Server } from "../server.ts";

type Part = (server: Server, count: number) => Promise<object>;

function shortest<Row>(rows: Row[], count: number, textOf: (row: Row) => string): Row[] {
  return rows.toSorted((a, b) => textOf(a).length - textOf(b).length).slice(0, count);
}

async function runJob(server: Server, path: string, body: object): Promise<Json> {
  return server.finish(await server.call("POST", path, body));
}

const learn: Part = async (server, count) => {
  await server.call("PUT", "/v1/skills/prose", { content: "Write one paragraph that answers the question." });
  for (const row of shortest(readRows("lamp/pairs.jsonl"), count, ({ preedit, postedit }) => preedit + postedit)) {
    await server.call("POST", "/v1/drafts", { skill: "prose", ai_draft: row.preedit, human_final: row.postedit });
  }
  const { status, error, result } = await runJob(server, "/v1/skills/prose/learn", {});
  const patterns = result?.patterns.map(({ rule, followed, applies, outcome }: Json) => ({
    rule,
    followed,
    applies,
    outcome,
  }));
  const { version } = await server.call("GET", "/v1/skills/prose");
  return { status, error, summary: result?.summary, patterns, version };
};

const THINGS = `bicycle library volcano passport telescope glacier compass bakery violin lighthouse vaccine umbrella
  harbour magnet desert satellite orchard dictionary bridge thermometer candle museum tractor rainbow`.split(/\s+/);

const optimize: Part = async (server, count) => {
  const content = "You write entries for a glossary. Answer in one sentence.";
  await server.call("PUT", "/v1/skills/glossary", { content });
  const { status, error, result } = await runJob(server, "/v1/skills/glossary/optimize", {
    checklist: {
      items: [
        { id: "short", words: { max: 15 } },
        { id: "label", regex: "^Definition:" },
      ],
    },
    cases: THINGS.slice(0, count).map((thing) => ({ input: `What is a ${thing}?` })),
    rounds: 4,
  });
  const { verdict, summary, stop_reason, total_rounds, kept, test, proposal } = result ?? {};
  const { version } = await server.call("GET", "/v1/skills/glossary");
  return { status, error, verdict, summary, stop_reason, total_rounds, kept, test, proposal, version };
};

/** The challenger is the output that LLMBar's labellers preferred in every second match. */
const matches: Part = async (server, count) => {
  const rows = shortest<Json>(
    JSON.parse(readData("llmbar/Natural.json")),
    count,
    (row) => row.input + row.output_1 + row.output_2,
  );
  const outcomes = { better_challenger: {}, worse_challenger: {} };
  for (const [at, { input, label, ...outputs }] of rows.entries()) {
    const [better, worse] = [outputs[`output_${label}`], outputs[`output_${3 - label}`]];
    const [side, champion, output] =
      at % 2 === 0 ? ["better_challenger", worse, better] : ["worse_challenger", better, worse];
    const skill = `/v1/skills/match-${at}`;
    await server.call("PUT", skill, { content: "Follow the instruction." });
    await server.call("PUT", `${skill}/champion`, { input, output: champion, axes: ["follows the instruction"] });
    const { status, result } = await runJob(server, `${skill}/challenges`, { input, output });
    const outcome = status === "done" ? `winner: ${result.winner}` : status;
    outcomes[side][outcome] = (outcomes[side][outcome] ?? 0) + 1;
  }
  return outcomes;
};

const REQUESTS = [
  "Write a note of at most 40 words that tells the team that Friday's meeting has moved to Monday at 10.",
  "Write two friendly sentences that thank a customer named Ana for her order.",
  "Write something about our product.",
];

const tasks: Part = async (server) => {
  const outcomes = [];
  for (const request of REQUESTS) {
    const { id } = await server.call("POST", "/v1/tasks", { request });
    while ((await server.finish({ id })).status === "waiting") {
      await server.call("POST", `/v1/tasks/${id}/answers`, { go_on: true });
    }
    const { status, error, report } = await server.call("GET", `/v1/tasks/${id}`);
    outcomes.push({ request, status, error, report });
  }
  return outcomes;
};

export const PARTS: Record<string, Part> = { learn, optimize, matches, tasks };
