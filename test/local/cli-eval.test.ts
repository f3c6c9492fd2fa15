import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, vi } from "vitest";
import { CHECKLIST, EVALS, GOOD_RULE, ROOT, SKILL } from "../support/cli.ts";
import { useServer } from "../support/cli-server.ts";
import { apiError } from "../support/fake-model.ts";

const world = useServer();
const casesOf = (count, more = {}) =>
  JSON.stringify({ evals: Array.from({ length: count }, (_, id) => ({ id, prompt: `Order ${id}`, ...more })) });
const linesOf = (path) => (existsSync(path) ? readFileSync(path, "utf8").trim().split("\n") : []);

function isAlive(pid) {
  try {
    process.kill(Number(pid), 0);
    // A process that has ended stays listed until its new parent collects it.
    return !/\) Z /.test(existsSync("/proc") ? readFileSync(`/proc/${pid}/stat`, "utf8") : "");
  } catch {
    return false;
  }
}

it("fails a regression with code 2, writes its reports and pushes nothing, and fails with code 1 if calls do", async () => {
  const project = world.project({ "evals/checklist.yaml": CHECKLIST, "evals/evals.json": EVALS });
  project.write("old.md", `${SKILL}${GOOD_RULE}\n`);
  const { code, out } = await project.run("eval", "--against", "old.md", "--markdown", "out/r.md", "--junit", "r.xml");
  expect(code).toBe(2);
  expect(out).toMatch(
    /thanks: Does not contain "Thanks".*thanks +0% \(0\/20\) +100%.*Against .* -1\.00 from 1\.00.*regression/s,
  );
  expect(project.read("out/r.md")).toContain("worse than the other copy");
  expect(project.read("r.xml")).toContain('tests="22" failures="21" errors="0"');
  await expect(project.call("GET")).rejects.toThrow("404");
  expect(existsSync(join(project.folder, project.home, ".whetstone.json"))).toBe(false);

  world.model.respond = ({ user }) => (user.includes("One") ? apiError(400, "No.") : "Thanks");
  expect(await project.json("eval", "--test-input", "One", "--test-input", "Two", "--min-score", "0.9")).toMatchObject({
    code: 1,
    verdict: "incomplete",
    score: null,
  });
});

it("follows promptfoo's assertion templates, and names the skipped assertions in its reports", async () => {
  const project = world.project({});
  project.write(
    "tests.yaml",
    `assertionTemplates: {polite: {type: contains, value: please}}
tests: [{vars: {input: Hi}, assert: [{$ref: "#/assertionTemplates/polite"}, {type: python, value: "True"}]}]`,
  );
  const result = await project.json("eval", "--cases", "tests.yaml", "--agent", "cat", "--markdown", "r.md");
  expect(result).toMatchObject({ score: 0, warnings: [expect.stringContaining("not run: python (1).")] });
  expect(project.read("r.md")).toContain("not run: python");
});

it("runs the Claude Code preset in its sandbox, as the judge too, and stops at the reported cost", async () => {
  const project = world.project({
    "SKILL.md": `${SKILL}Run \`scripts/greet.sh\`.\n`,
    "scripts/greet.sh": "echo Hello > out.txt",
    "evals/evals.json": casesOf(2, { expectations: ["It greets."] }),
    "evals/checklist.yaml": "items: [{id: ran, calls_tool: 'greet\\.sh'}, {id: out, file: '*.txt', equals: Hello}]",
  });
  const [bin, log] = ["bin", "log"].map((name) => join(project.outside, name));
  mkdirSync(bin);
  const standIn = `#!/bin/sh\nexec "${process.execPath}" "${ROOT}test/support/claude-stand-in.ts" "$@"`;
  writeFileSync(join(bin, "claude"), standIn, { mode: 0o755 });
  const { WHETSTONE_URL, WHETSTONE_KEY } = project.env;
  project.env = { PATH: bin, HOME: project.outside, STAND_IN_LOG: log, WHETSTONE_URL, WHETSTONE_KEY };

  const flags = ["eval", "--agent", "claude", "--model-judge", "agent"];
  const { code, out, err } = await project.run(...flags, "--json");
  expect(err).toMatch(/fresh temporary folder.*claude -p .*sandbox/s);
  expect({ code, ...JSON.parse(out) }).toMatchObject({ code: 0, score: 1, cost_usd: 0.04, executor: "claude" });
  const calls = linesOf(log).map((line) => JSON.parse(line));
  expect(calls[0]).toMatchObject({ prompt: `/${project.name} Order 0`, "permission-mode": "acceptEdits" });
  expect(JSON.parse(calls[0].settings).sandbox).toMatchObject({
    failIfUnavailable: true,
    allowUnsandboxedCommands: false,
  });
  expect(new Set(calls.map(({ cwd }) => cwd)).size).toBe(4);
  expect(calls.filter(({ cwd }) => existsSync(cwd))).toEqual([]);
  expect(world.model.requests).toEqual([]);

  const capped = await project.json(...flags, "--no-cache", "--budget", "0.015");
  expect(capped).toMatchObject({ code: 1, cost_usd: 0.02, error: expect.stringContaining("budget") });
});

it("optimises with a command only when it is given one, and keeps finished runs across Ctrl-C", async () => {
  const project = world.project({
    "SKILL.md": `${SKILL}Run scripts/reply.sh.\n`,
    "scripts/reply.sh": 'grep -o Thanks "$WHETSTONE_SKILL_DIR/SKILL.md" > reply.txt; cat evals/files/order.txt',
    ".env": "SECRET=1",
    "evals/files/order.txt": "Shipped",
    "evals/evals.json": casesOf(16, { files: ["evals/files/order.txt"] }),
    "evals/checklist.yaml": `items:
      - {id: thanks, file: reply.txt, contains: Thanks}
      - {id: private, guard: true, contains: Shipped, command: 'cd "$WHETSTONE_SKILL_DIR"; [ ! -e evals -a ! -e .env -a -z "$WHETSTONE_KEY" ]'}`,
  });
  const [log, pid] = ["log", "pid"].map((name) => join(project.outside, name));
  project.write(
    "agent.sh",
    `echo run >> ${log}
     if [ "$(wc -l < ${log})" -eq 4 ]; then sleep 60 & echo $! > ${pid}; wait; fi
     sh "$WHETSTONE_SKILL_DIR/scripts/reply.sh"`,
  );
  expect(await project.json("optimize")).toMatchObject({ code: 3, needs: { scripts: ["scripts/reply.sh"] } });

  const agent = ["--agent", "sh agent.sh", "--concurrency", "1"];
  const first = project.start("optimize", ...agent, "--max-runs", "70");
  await vi.waitUntil(() => linesOf(pid)[0], 30_000);
  first.child.kill("SIGINT");
  expect(await first.ended).toMatchObject({ code: 130, err: expect.stringContaining("--agent 'sh agent.sh'") });
  expect(isAlive(linesOf(pid)[0])).toBe(false);

  const run = await project.json("optimize", "--resume", ...agent, "--write");
  expect(run).toMatchObject({ code: 0, verdict: "improved", written: true, needs: { scripts: [] } });
  const { items } = await world.server.call("GET", `/v1/jobs/${run.job_id}/samples?limit=200`);
  expect(linesOf(log)).toHaveLength(items.length + 1);
  expect(items.length).toBeLessThanOrEqual(70);
  expect(
    items.flatMap(({ results }) => results).filter(({ id, result }) => id === "private" && result === "FAIL"),
  ).toEqual([]);
  expect(world.model.requests[0].user).toContain("run by a coding agent");
});

it("ends an agent's whole process group at the timeout, which is a failure and not a score", async () => {
  const project = world.project({ "evals/checklist.yaml": CHECKLIST, "evals/evals.json": casesOf(1) });
  const pid = join(project.outside, "pid");
  const agent = `(trap '' TERM; exec sleep 60) & echo $! > ${pid}; wait`;
  const result = await project.json("eval", "--agent", agent, "--timeout", "1", "--min-score", "0.5");
  expect(result).toMatchObject({ code: 1, error: expect.stringContaining("took more than 1 s") });
  expect(isAlive(linesOf(pid)[0])).toBe(false);
});
