// A shell in which to run the docs' examples. Its PATH holds only the programs listed here, so an example that needs
// any other program fails and cannot reach the network.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../../../src/cli/output.ts";
import { makeProject, ROOT } from "../cli.ts";

const REAL = ["wc", "grep", "cat", "mkdir", "git"];
const STAND_INS = ["curl", "npm", "npx", "wrangler", "claude", "llama-server", "ollama"];

const find = (program) => execFileSync("/bin/sh", ["-c", `command -v ${program}`], { encoding: "utf8" }).trim();
const node = (path) => `node ${shellQuote(join(ROOT, path))}`;

export function makeDocsShell(files, settings) {
  const project = makeProject(files, {}, ["/bin/sh", "-euc"]);
  const [bin, log] = [join(project.outside, "bin"), join(project.outside, "calls.jsonl")];
  // Without the cache, Node would strip the stand-ins' types again on every call.
  const { NODE_COMPILE_CACHE, TMPDIR } = process.env;
  const own = { PATH: bin, HOME: project.outside, CALLS: log, REAL_CURL: find("curl") };
  project.env = { NODE_COMPILE_CACHE, TMPDIR, ...own, ...settings };

  const install = (name, script) => writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  mkdirSync(bin);
  writeFileSync(log, "");
  symlinkSync(process.execPath, join(bin, "node"));
  for (const name of REAL) symlinkSync(find(name), join(bin, name));
  for (const name of STAND_INS) install(name, `exec ${node("test/support/docs/stand-in.ts")} ${name} "$@"`);
  // Exit code 2 means that a run found no improvement, which is acceptable for an example.
  install("whetstone", `${node("bin/whetstone.js")} "$@" || [ $? = 2 ]`);

  const manifest = readFileSync(join(ROOT, "package.json"));
  project.write("node_modules/whetstone/package.json", manifest);
  project.write("node_modules/whetstone/dist/client/index.js", readFileSync(join(ROOT, "dist/client/index.js")));

  const allCalls = () =>
    readFileSync(log, "utf8")
      .split("\n")
      .flatMap((line) => (line ? JSON.parse(line) : []));
  return Object.assign(project, {
    /** Stops at the first command that fails. Returns the output, and the calls to stand-ins. */
    async shell(script) {
      const before = allCalls().length;
      const { code, out, err } = await project.run(script);
      if (code !== 0) throw new Error(`Exit code ${code}:\n${out}${err}`);
      return { out, err, calls: allCalls().slice(before) };
    },
  });
}
