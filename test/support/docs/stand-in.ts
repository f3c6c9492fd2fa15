// Replaces each program in the docs that would use the network, take a fixed port or run the tests again.
// It is run as `stand-in.ts PROGRAM ARGS…`, and logs each call to the file named by CALLS.
import assert from "node:assert/strict";
import { execFileSync, execSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import manifest from "../../../package.json" with { type: "json" };
import { fakeWrangler } from "../fake-wrangler.ts";

const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const { CALLS, DEPLOYED_URL, HOME, NODE_COMPILE_CACHE, REAL_CURL, WHETSTONE_URL } = process.env;
const earlier = readFileSync(CALLS, "utf8")
  .split("\n")
  .flatMap((line) => (line ? JSON.parse(line) : []));

/** Runs the start script on a free port until the server has printed its banner, and then stops it. */
async function start(script, args) {
  const [program, file, ...rest] = script.split(" ");
  const options = [...args.filter((arg) => arg !== "--"), "--port", "0"];
  const env = { PATH: process.env.PATH, NODE_COMPILE_CACHE };
  const server = spawn(program, [ROOT + file, ...rest, ...options], { cwd: HOME, env, stdio: ["ignore", "pipe", 2] });
  let out = "";
  server.stdout.setEncoding("utf8").on("data", (chunk) => {
    out += chunk;
    if (out.includes("/sign-in?token=")) server.kill();
  });
  await once(server, "close");
  assert(server.killed, `The server did not start:\n${out}`);
  return out;
}

/** Each returns what the program would print. */
const PROGRAMS = {
  /** The real curl, restricted to the test's server. Like a reader, it replaces JOB_ID with the last job's id. */
  curl(...args) {
    const lastId = () => JSON.parse(earlier.findLast(({ words }) => words[0] === "curl").out).id;
    const given = args.map((arg) => arg.replace(/(?<=\/jobs\/)JOB(?:_ID)?/, lastId));
    const origins = given.filter((arg) => /^\w+:\/\//.test(arg)).map((url) => new URL(url).origin);
    if (origins[0] === "https://api.telegram.org") return "";
    assert.deepEqual(origins, [WHETSTONE_URL], "A sample may call only the test's server.");
    return execFileSync(REAL_CURL, ["-q", "-sS", "--fail-with-body", ...given], { encoding: "utf8" });
  },

  /** Only `start` and `deploy` run. For any other script, the file must exist and declare the options. */
  npm(command, ...args) {
    if (["ci", "pack", "install"].includes(command)) return "";
    const script = manifest.scripts[command === "run" ? args[0] : command];
    assert(script, `package.json has no script for: npm ${command} ${args.join(" ")}`);
    if (command === "start") return start(script, args);
    if (args[0] === "deploy") return execSync(script, { cwd: ROOT, encoding: "utf8" });
    const file = /^node (\S+\.ts)/.exec(script)?.[1];
    const source = file && readFileSync(ROOT + file, "utf8");
    for (const [, option] of file ? args.join(" ").matchAll(/--(\w[\w-]*)/g) : []) {
      assert.match(source, new RegExp(`\\b${option}"?: \\{ type`), `${file} has no option --${option}.`);
    }
    return "";
  },

  /** A run of a skill goes to the stand-in that follows Claude Code's documentation. */
  claude(...args) {
    if (!args.includes("-p")) return "";
    const env = { PATH: process.env.PATH, NODE_COMPILE_CACHE, STAND_IN_LOG: `${CALLS}.claude` };
    const options = { env, input: readFileSync(0), encoding: "utf8" } as const;
    return execFileSync(process.execPath, [`${ROOT}test/support/claude-stand-in.ts`, ...args], options);
  },

  npx(name, ...args) {
    assert(name in manifest.devDependencies, `npx would fetch ${name} from the registry.`);
    return execFileSync(name, args, { encoding: "utf8" });
  },

  wrangler(...args) {
    const input = args[1] === "put" ? readFileSync(0, "utf8") : undefined;
    const { ok, output } = fakeWrangler(HOME, { targets: [DEPLOYED_URL] })(args, { input, env: process.env });
    if (!ok) process.exitCode = 1;
    return output;
  },
};

const [program, ...args] = process.argv.slice(2);
const out = (await PROGRAMS[program]?.(...args)) ?? "";
appendFileSync(CALLS, `${JSON.stringify({ words: [program, ...args], out })}\n`);
process.stdout.write(out);
