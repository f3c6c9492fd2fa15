// Runs the command line as a user would, in a temporary project folder, against a fake model on loopback.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { serveLoopback } from "../../bench/loopback.ts";
import { SETTING_NAMES } from "../../src/platform/config/settings.ts";
import { fairBallot } from "./arena.ts";
import { FakeModel } from "./fake-model.ts";
import { safetyReply } from "./safety.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const SKILL =
  "---\nname: mail\ndescription: Writes replies.\n---\n\n# Mail\n\nBe brief.\n\nAnswer the question.\n\nBe kind.\n";
export const CHECKLIST = "items:\n  - id: thanks\n    contains: Thanks\n";
export const GOOD_RULE = "Close with Thanks.";
export const INPUTS = Array.from({ length: 20 }, (_, n) => `Where is order ${n}?`);
export const EVALS = JSON.stringify({ evals: INPUTS.map((prompt, id) => ({ id, prompt })) });

const criteria = [{ question: "Is it polite?", check: "judge", value: "", advice: "" }];
const adding = (new_text) => ({
  kind: "add_rule",
  description: `Add "${new_text}"`,
  check_id: "thanks",
  old_text: "",
  new_text,
});

/** Keyed by a field that identifies the requested schema. */
const REPLIES = {
  changes: ({ user }) => ({
    diagnosis: "No thanks.",
    changes: [adding(user.includes(GOOD_RULE) ? `Mind point ${Math.random()}.` : GOOD_RULE)],
  }),
  additions: safetyReply,
  winner: fairBallot,
  answer: () => ({ answer: "Green" }),
  items: ({ user }) => ({
    items: Array.from(
      user
        .split("\nChecks:\n")
        .at(-1)
        .matchAll(/^(\S+): /gm),
      ([, id]) => ({ id, reason: "Fine.", result: "PASS" }),
    ),
    summary: "Fine.",
  }),
  goal_clarity: ({ user }) => {
    const clarity = user.includes("Friday") ? 0.9 : 0.1;
    const clarities = { goal_clarity: clarity, constraints_clarity: clarity, criteria_clarity: clarity };
    return { kind: "task", ...clarities, questions: clarity < 0.5 ? ["Which day?"] : [], reply: "" };
  },
  acceptance_criteria: () => ({
    goal: "Move the call",
    constraints: [],
    assumptions: [],
    acceptance_criteria: criteria,
  }),
  reworded_criteria: () => ({
    name: "notes",
    description: "Writes notes.",
    instructions: "Write a note.",
    reworded_criteria: [],
  }),
  criteria: () => ({ criteria }),
  cases: () => ({ cases: INPUTS.map((input) => ({ input })) }),
  weaknesses: () => ({ weaknesses: [] }),
  gaps: () => ({ gaps: [] }),
};

export function replyTo(request) {
  const field = request.fields.find((name) => REPLIES[name]);
  if (field) return REPLIES[field](request);
  if (request.fields.length > 0) return Object.fromEntries(request.fields.map((name) => [name, []]));
  return request.system.includes(GOOD_RULE) ? "It is on its way, q5. Thanks" : "It is on its way, q5.";
}

/** Serves a fake model or a fake Telegram on loopback. */
export const serveFake = (fake) =>
  serveLoopback((url, body, headers) => fake.handle({ url, headers, json: () => body }));

export async function serveModel() {
  const model = Object.assign(new FakeModel(), { respond: replyTo });
  const { url, close } = await serveFake(model);
  return Object.assign(model, { close, settings: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "test-model-key" } });
}

const FAKE_TERMINAL = encodeURIComponent(
  "Object.assign(process.stdin, { isTTY: true, setRawMode() {} }); process.stdout.isTTY = true;",
);

/** Only the settings given here reach a command. */
export function makeProject(files = {}, settings = {}, command = [process.execPath, join(ROOT, "bin/whetstone.js")]) {
  const outside = realpathSync(mkdtempSync(join(tmpdir(), "whetstone-cli-")));
  const folder = join(outside, "project");
  const unset = [...SETTING_NAMES, "WHETSTONE_URL", "WHETSTONE_KEY"].map((name) => [name, undefined]);
  const project = {
    outside,
    folder,
    env: { ...process.env, ...Object.fromEntries(unset), ...settings },
    read: (path) => readFileSync(join(folder, path), "utf8"),
    write(path, content) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content);
    },
    /** Starts a command in its own process group, so that a test can signal it as a terminal does. */
    start(...args) {
      const child = spawn(command[0], [...command.slice(1), ...args], {
        cwd: folder,
        env: project.env,
        detached: true,
      });
      const printed = { out: "", err: "" };
      child.stdin.end();
      child.stdout.setEncoding("utf8").on("data", (chunk) => (printed.out += chunk));
      child.stderr.setEncoding("utf8").on("data", (chunk) => (printed.err += chunk));
      return { child, printed, ended: once(child, "close").then(([code]) => ({ code, ...printed })) };
    },
    run: (...args) => project.start(...args).ended,
    /** Runs a command that believes it is on a terminal, and presses `key` once it asks `question`. */
    async answer(question, key, ...args) {
      const child = spawn(command[0], [...command.slice(1), ...args], {
        cwd: folder,
        env: { ...project.env, NO_COLOR: "1", NODE_OPTIONS: `--import=data:text/javascript,${FAKE_TERMINAL}` },
      });
      let printed = "";
      for (const stream of [child.stdout, child.stderr]) {
        stream.setEncoding("utf8").on("data", (chunk) => {
          printed += chunk;
          if (printed.includes(question) && child.stdin.writable) child.stdin.end(key);
        });
      }
      return { code: (await once(child, "close"))[0], printed };
    },
    async json(...args) {
      const { code, out } = await project.run(...args, "--json");
      return { code, ...JSON.parse(out) };
    },
    remove: () => rmSync(outside, { recursive: true, force: true, maxRetries: 5 }),
  };
  mkdirSync(folder);
  for (const [path, content] of Object.entries(files)) project.write(path, content);
  return project;
}
