import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { AgentBudget } from "../../../src/cli/agents/budget.ts";
import { withAbsoluteScriptPaths } from "../../../src/cli/agents/programs.ts";
import { runAgent } from "../../../src/cli/agents/run.ts";
import { prepareAgent } from "../../../src/cli/agents/setup.ts";
import { SkillFolder } from "../../../src/cli/files/skill-folder.ts";
import { readChecklist } from "../../../src/evals/checklist.ts";
import { sum } from "../../../src/lib/stats/summary.ts";

let folder = "";
function write(path, text) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), text, { mode: 0o755 });
}
beforeEach(() => {
  folder = realpathSync(mkdtempSync(join(tmpdir(), "agent-runs-")));
  write("s/SKILL.md", "Greet.");
  vi.stubEnv("HOME", folder);
});
afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

const prepare = (flags, evals = {}) =>
  prepareAgent(new SkillFolder(join(folder, "s/SKILL.md")), flags, { checklist: null, cases: null, ...evals });
const request = { key: "k", role: "execute", variant: "candidate", content: "Hi", prompt: "Hi", files: [], checks: [] };
const run = (flags, signal = new AbortController().signal) => runAgent(prepare(flags), request, null, signal);

it("keeps keys out of a run's results, and another provider's key from a preset", async () => {
  vi.stubEnv("OPENAI_API_KEY", "dummy-openai-key");
  vi.stubEnv("ANTHROPIC_API_KEY", "dummy-anthropic-key");
  expect((await run({ agent: "echo $OPENAI_API_KEY | tee key.txt" })).execution).toMatchObject({
    output: "[OPENAI_API_KEY]",
    files: [{ text: "[OPENAI_API_KEY]\n" }],
  });
  write("bin/claude", '#!/bin/sh\n[ "$1" = --version ] || { echo "<$OPENAI_API_KEY$ANTHROPIC_API_KEY>" >&2; exit 1; }');
  vi.stubEnv("PATH", join(folder, "bin"));
  expect((await run({ agent: "claude" })).error).toContain("<[ANTHROPIC_API_KEY]>");
});

it("keeps passwords, other services' keys and passwords in URLs out of a run's results", async () => {
  vi.stubEnv("DB_PASSWORD", "opensesame");
  vi.stubEnv("stripe_key", "opensesame-and-more");
  vi.stubEnv("DATABASE_URL", "postgres://app:correct-horse@db/shop");
  const { execution } = await run({ agent: "echo $DB_PASSWORD $stripe_key $DATABASE_URL" });
  expect(execution.output).toBe("[DB_PASSWORD] [stripe_key] postgres://app:[DATABASE_URL]@db/shop");
});

it("never lets git in a workspace reach the user's repository", async () => {
  spawnSync("git", ["init", folder]);
  vi.stubEnv("GIT_DIR", join(folder, ".git"));
  vi.stubEnv("TMPDIR", folder);
  expect((await run({ agent: "touch a; git add a" })).error).toContain("exit code 128");
  expect(existsSync(join(folder, ".git/index"))).toBe(false);
});

it.runIf(process.platform === "linux").each([
  ["timeout 60", "wait"],
  ["setsid", "wait"],
  ["timeout 60", "sleep 0.2"],
])("ends what an agent starts with %s before it runs %s", async (launcher, ending) => {
  const [file, interrupt] = [join(folder, "pid"), new AbortController()];
  const agent = `${launcher} sh -c 'echo $$ > ${file}; exec sleep 60' & ${ending}`;
  const ended = run({ agent }, interrupt.signal).catch(() => null);
  const pid = await vi.waitUntil(() => existsSync(file) && readFileSync(file, "utf8").trim(), 10_000);
  if (ending === "wait") interrupt.abort();
  expect(await ended).toEqual(ending === "wait" ? null : expect.objectContaining({ execution: expect.anything() }));
  const stateOf = () => spawnSync("cat", [`/proc/${pid}/stat`], { encoding: "utf8" }).stdout;
  await vi.waitFor(() => expect(stateOf()).toMatch(/^$|\) Z /));
});

it("gives another fingerprint after an edit to anything that a command runs, and the same after other changes", () => {
  vi.stubEnv("PATH", join(folder, "bin"));
  const scripts = ["bin/mine", "agent.py", "check.sh", "s/evals/test.sh", "s/evals/lib/helper.sh"];
  const others = ["log", "s/evals/evals.json", "s/evals/files/a.txt"];
  for (const path of [...scripts, ...others]) write(path, "1");
  const commands = [`sh ${folder}/check.sh`, 'cd "$WHETSTONE_EVALS_DIR" && sh test.sh'];
  const checklist = readChecklist({ items: commands.map((command, index) => ({ id: `c${index}`, command })) });
  const evals = { checklist, cases: [{ id: "1", input: "Hi", files: ["files/a.txt"] }] };
  const fingerprint = () => prepare({ agent: `mine ~/agent.py >> ${folder}/log` }, evals).identity.fingerprint;
  const matters = (path) => {
    const before = fingerprint();
    write(path, "2");
    return fingerprint() !== before;
  };
  expect([...scripts, ...others].filter(matters)).toEqual(scripts);
});

it("finds a program without an extension from the current folder, and leaves its output in the workspace", () => {
  expect(
    withAbsoluteScriptPaths("A=1 bin/whetstone.js; plugin/hooks/hooks.json docs/glossary.md > ./README.md"),
  ).toMatch(/^A=1 \S+\/bin\/whetstone\.js'?; \S+\/plugin\/hooks\/hooks\.json'? docs\/glossary\.md > \.\/README\.md$/);
});

/** Runs an agent that keeps to its cap, four at a time. A null cost stands for a run that is killed. */
async function spend(budgetUsd, costs) {
  const [budget, waiting, results] = [new AgentBudget(), [...costs], []];
  let [running, peak] = [0, 0];
  budget.reset(budgetUsd, 4);
  const agent = (cost) => async (maxUsd) => {
    peak = Math.max(peak, ++running);
    await setImmediate();
    running--;
    if (cost === null) return { error: "It timed out." };
    return cost > maxUsd ? { error: "Over.", over_budget: true, cost_usd: maxUsd } : { execution: {}, cost_usd: cost };
  };
  const work = async () => {
    while (waiting.length > 0) results.push(await budget.runWithinBudget("execute", agent(waiting.shift())));
  };
  await Promise.all([work(), work(), work(), work()]);
  const started = results.filter(Boolean);
  const answered = started.filter(({ execution }) => execution).length;
  return { peak, answered, started: started.length, usd: sum(started.map(({ cost_usd = 0 }) => cost_usd)) };
}

it("shares a budget among concurrent runs without passing it", async () => {
  expect(await spend(5, Array(20).fill(0.125))).toMatchObject({ peak: 4, answered: 20, usd: 2.5 });
  expect((await spend(5, [0.125, ...Array(8).fill(4)])).usd).toBeLessThanOrEqual(5);
  expect(await spend(5, [0.125, 2, 0.125, 0.125])).toMatchObject({ answered: 4 });
  expect(await spend(5, Array(20).fill(null))).toMatchObject({ started: 4 });
});
