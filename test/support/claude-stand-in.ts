// A stand-in for Claude Code's `claude -p`, built from its documentation. It refuses the flags that it does not know,
// and runs a command only where the real program would run it without asking.
import { execSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { parseArgs } from "node:util";

const [text, flag] = [{ type: "string" }, { type: "boolean" }] as const;
const { values } = parseArgs({
  options: {
    ...{ version: flag, print: { type: "boolean", short: "p" }, verbose: flag, "output-format": text },
    ...{ "no-session-persistence": flag, "strict-mcp-config": flag, "setting-sources": text, settings: text },
    ...{ "permission-mode": text, tools: text, model: text, "max-budget-usd": text },
  },
});
if (values.version) {
  console.log("2.1.0 (Claude Code)");
  process.exit();
}
if (!values.print || values["output-format"] !== "stream-json" || !values.verbose)
  throw new Error("When using --print, --output-format=stream-json requires --verbose");
if (!["default", "acceptEdits", "plan", "dontAsk"].includes(values["permission-mode"])) throw new Error("Bad mode");

const COST_USD = 0.01;
const prompt = readFileSync(0, "utf8");
appendFileSync(process.env.STAND_IN_LOG, `${JSON.stringify({ ...values, prompt, cwd: process.cwd() })}\n`);
const emit = (event) => console.log(JSON.stringify({ ...event, session_id: "s1" }));
function end(result, subtype = "success") {
  const is_error = subtype !== "success" || Boolean(process.env.STAND_IN_SIGNED_OUT);
  emit({ type: "result", subtype, is_error, result, total_cost_usd: COST_USD, permission_denials: [] });
  process.exit(is_error ? 1 : 0);
}

emit({ type: "system", subtype: "init", cwd: process.cwd() });
if (process.env.STAND_IN_SIGNED_OUT) end("Not logged in · Please run /login");
if (Number(values["max-budget-usd"]) < COST_USD) end(undefined, "error_max_budget_usd");
if (values.tools === "") {
  const ids = Array.from(
    prompt
      .split("\nChecks:\n")[1]
      .split("\n\n")[0]
      .matchAll(/^(\S+): /gm),
    ([, id]) => id,
  );
  const result = /Bash: \S*sh .*greet\.sh.*added out\.txt:\nHello/s.test(prompt) ? "PASS" : "FAIL";
  end(
    `\`\`\`json\n${JSON.stringify({ items: ids.map((id) => ({ id, reason: "As the files show.", result })) })}\n\`\`\``,
  );
}

const folder = `.claude/skills/${/^\/(\S+)/.exec(prompt)?.[1]}`;
if (!existsSync(`${folder}/SKILL.md`) || !values["setting-sources"].includes("project")) end("I have no such skill.");
const script = /Run `(\S+)`/.exec(readFileSync(`${folder}/SKILL.md`, "utf8"))[1];
const command = `/bin/sh ${process.cwd()}/${folder}/${script}`;
emit({
  type: "assistant",
  message: {
    content: [
      { type: "text", text: "Running it." },
      { type: "tool_use", id: "t1", name: "Bash", input: { command } },
    ],
  },
});
const { sandbox } = JSON.parse(values.settings ?? "{}");
if (!sandbox?.enabled || sandbox.autoAllowBashIfSandboxed === false) end("I need permission to run that.");
emit({
  type: "user",
  message: { content: [{ type: "tool_result", tool_use_id: "t1", content: String(execSync(command)) }] },
});
end("Greeted.");
