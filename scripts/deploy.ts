// Goes from a Cloudflare login to a migrated, running Worker. Running it again deploys an update.
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readWorkerConfig } from "../src/cli/local/worker-config.ts";

function run(args: string[], options: { input?: string; quiet?: boolean } = {}): { ok: boolean; output: string } {
  const { status, stdout } = spawnSync("wrangler", args, {
    encoding: "utf8",
    input: options.input,
    stdio: [options.input ? "pipe" : "inherit", options.quiet ? "pipe" : "inherit", "inherit"],
    shell: process.platform === "win32",
  });
  return { ok: status === 0, output: stdout };
}

function wrangler(...call: Parameters<typeof run>): string {
  const { ok, output } = run(...call);
  if (ok) return output;
  console.error(
    `Stopped, because "wrangler ${call[0].join(" ")}" failed. Mend the cause and run npm run deploy again.`,
  );
  process.exit(1);
}

function lists(args: string[], name: string): boolean {
  return (JSON.parse(wrangler(args, { quiet: true })) as { name: string }[]).some((item) => item.name === name);
}

const database = readWorkerConfig("wrangler.toml").d1_databases[0].database_name;

if (!run(["whoami", "--json"], { quiet: true }).ok) wrangler(["login"]);
if (!lists(["d1", "list", "--json"], database)) wrangler(["d1", "create", database, "--update-config=false"]);
// Before the code, so that it never meets a schema older than itself.
wrangler(["d1", "migrations", "apply", database, "--remote"]);
wrangler(["deploy"]);

if (!lists(["secret", "list", "--format", "json"], "ADMIN_KEY")) {
  const key = `wsa_${randomBytes(24).toString("hex")}`;
  wrangler(["secret", "put", "ADMIN_KEY"], { input: key });
  console.log(`\nYour admin key, shown only this once: ${key}`);
}
console.log("\nWhetstone is running. docs/deploy.md tells how to add the model key and Telegram.");
