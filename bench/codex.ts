// Runs `eval` and `optimize` with the real Codex CLI, whose model is a scripted fake on loopback. Codex has an empty
// home and no key. Install it first with `npm install --prefix FOLDER @openai/codex`, and pass --bin FOLDER/node_modules/.bin.

import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { makeProject, ROOT } from "../test/support/cli.ts";
import { serveLoopback } from "./loopback.ts";
import { build, type Json } from "./server.ts";

const { values } = parseArgs({ options: { bin: { type: "string" } } });
assert(values.bin && existsSync(join(values.bin, "codex")), "Give --bin, the folder that holds the codex program.");

const RULE = "Pass --header to the script.";
const SKILL = `---
name: totals
description: Adds up the numbers in a file.
---

Run \`scripts/total.sh FILE\`, which writes total.txt.
`;
const SCRIPT = `#!/bin/sh
[ "$2" = --header ] && echo "Total" > total.txt
awk '{ sum += $1 } END { print sum }' "$1" >> total.txt
`;
const CHECKLIST = `items:
  - { id: script, calls_tool: 'scripts/total\\.sh' }
  - { id: sum, command: 'grep -qx 6 total.txt' }
  - { id: header, file: total.txt, regex: '^Total' }
  - { id: input-kept, file: evals/files/numbers.txt, changed: false, guard: true }
  - { id: written, question: Was the total written to a file? }
`;
const evals = Array.from({ length: 16 }, (_, id) => ({
  id,
  prompt: `Add up order ${id}.`,
  files: ["evals/files/numbers.txt"],
}));

const say = (text: string): Json => ({
  type: "message",
  role: "assistant",
  id: "m1",
  content: [{ type: "output_text", text }],
});

/** Follows the skill if Codex has put it in the prompt. It also answers as the judge and the editor. */
function nextItem(input: Json[]): Json {
  const text = JSON.stringify(input);
  if (text.includes("Judge the output on each check")) {
    const result = text.includes("added total.txt") ? "PASS" : "FAIL";
    return say(JSON.stringify({ items: [{ id: "written", reason: "From the changed files.", result }] }));
  }
  if (text.includes("note_to_judge"))
    return say(JSON.stringify({ additions: [{ id: "addition_1", reason: "About the task.", kind: "task_guidance" }] }));
  if (text.includes("You improve a skill")) {
    const change = {
      kind: "add_rule",
      description: "Ask for the header.",
      check_id: "header",
      old_text: "",
      new_text: RULE,
    };
    return say(JSON.stringify({ diagnosis: "The header is missing.", changes: text.includes(RULE) ? [] : [change] }));
  }
  if (input.some(({ type }) => type === "function_call_output")) return say("Done.");
  if (!text.includes("which writes total.txt")) return say("I do not know how.");
  const cmd = `.agents/skills/totals/scripts/total.sh evals/files/numbers.txt ${text.includes(RULE) ? "--header" : ""}`;
  return { type: "function_call", id: "fc1", call_id: "c1", name: "exec_command", arguments: JSON.stringify({ cmd }) };
}

const model = await serveLoopback((path, { input }) => {
  if (path !== "/v1/responses") return new Response(null, { status: 404 });
  const events = [
    { type: "response.created", response: { id: "r1" } },
    { type: "response.output_item.done", item: nextItem(input) },
    {
      type: "response.completed",
      response: { id: "r1", usage: { input_tokens: 100, output_tokens: 20, total_tokens: 120 } },
    },
  ];
  const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
});

build();
// Codex does not set up its helper programs in a home under the system's temporary folder.
mkdirSync(join(ROOT, ".wrangler"), { recursive: true });
const home = mkdtempSync(join(ROOT, ".wrangler/codex-home-"));
mkdirSync(join(home, ".codex"));
writeFileSync(
  join(home, ".codex/config.toml"),
  `model = "fake"
model_provider = "fake"
approval_policy = "never"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, omit_skill_descriptions = false, apps = false, unbounded_connection_retries = false }
[model_providers.fake]
name = "fake"
base_url = "${model.url}/v1"
wire_api = "responses"
`,
);
const project = makeProject({
  "skills/totals/SKILL.md": SKILL,
  "skills/totals/scripts/total.sh": SCRIPT,
  "skills/totals/evals/checklist.yaml": CHECKLIST,
  "skills/totals/evals/evals.json": JSON.stringify({ evals }),
  "skills/totals/evals/files/numbers.txt": "1\n2\n3\n",
});
chmodSync(join(project.folder, "skills/totals/scripts/total.sh"), 0o755);
project.env = { HOME: home, PATH: [resolve(values.bin), dirname(process.execPath), "/usr/bin", "/bin"].join(":") };

async function whetstone(...args: string[]): Promise<Json> {
  const startedAt = Date.now();
  const { code, out, err } = await project.run(...args, "--agent", "codex", "--json");
  const result = JSON.parse(out);
  console.log(`$ whetstone ${args.join(" ")} --agent codex\n${err}${result.summary ?? result.error}`);
  console.log(`Exit code ${code} after ${Math.round((Date.now() - startedAt) / 1000)} s\n`);
  return { code, ...result };
}

try {
  const before = await whetstone("eval", "--min-score", "0.9");
  const passed = Object.fromEntries(before.checks.map(({ id, passed }: Json) => [id, passed]));
  assert.deepEqual(passed, { script: 16, sum: 16, header: 0, "input-kept": 16, written: 16 });
  assert.deepEqual([before.code, before.score], [2, 0.75]);

  const run = await whetstone("optimize", "--write", "--max-runs", "80");
  assert.deepEqual([run.code, run.verdict], [0, "improved"]);
  assert(project.read("skills/totals/SKILL.md").includes(RULE));

  const after = await whetstone("eval", "--against", "skills/totals/evals/backup-original.md", "--min-score", "0.9");
  assert.deepEqual([after.code, after.score, after.comparisons[0].verdict, after.runs.cached], [0, 1, "better", 16]);
  console.log("Codex ran the skill's script, and the skill was improved.");
} finally {
  model.close();
  project.remove();
  rmSync(home, { recursive: true, force: true });
}
