import { spawnSync } from "node:child_process";

interface RunOptions {
  input?: string;
  /** Returns the output instead of printing it. Wrangler then cannot prompt. */
  capture?: boolean;
  env?: Record<string, string>;
}

export type RunWrangler = (args: string[], options: RunOptions) => { ok: boolean; output: string };

/** Throws if the command fails. */
export type Wrangler = (args: string[], options?: RunOptions) => string;

export const runWrangler: RunWrangler = (args, { input, capture, env }) => {
  // On Windows wrangler is a batch file, which only a shell can start.
  const shell = process.platform === "win32";
  const { status, stdout, error } = spawnSync("wrangler", shell ? args.map((arg) => `"${arg}"`) : args, {
    encoding: "utf8",
    input,
    env: { ...process.env, ...env },
    stdio: [input ? "pipe" : "inherit", capture ? "pipe" : "inherit", "inherit"],
    shell,
  });
  if (error) throw new Error(`wrangler did not run: ${error.message}. Run npm ci, and then npm run deploy.`);
  return { ok: status === 0, output: stdout ?? "" };
};

/** Adds `env` to the environment of every command. */
export function wranglerWith(run: RunWrangler, env: Record<string, string> = {}): Wrangler {
  return (args, options = {}) => {
    const { ok, output } = run(args, { ...options, env: { ...env, ...options.env } });
    if (ok) return output;
    // With --json, wrangler prints its error as output.
    throw new Error(`${output}"wrangler ${args.join(" ")}" failed. Fix the cause and run npm run deploy again.`);
  };
}
