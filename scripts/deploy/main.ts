// Logs in to Cloudflare, migrates the database and deploys the Worker. Run it again to deploy an update.
import { askChoice, askYesNo } from "../../src/cli/ask.ts";
import { newAdminKey } from "../../src/cli/local/data-folder.ts";
import { readWorkerConfig } from "../../src/cli/local/runtime.ts";
import { isInteractive, printError } from "../../src/cli/output.ts";
import { RemoteDatabase } from "./database.ts";
import { START_TIMEOUT, uploadWorker, waitForWorker } from "./worker.ts";
import { type RunWrangler, runWrangler, type Wrangler, wranglerWith } from "./wrangler.ts";

/** Null when the terminal is not interactive. */
type Prompts = { askChoice: typeof askChoice; askYesNo: typeof askYesNo } | null;

/** Throws unless the Worker ends up running with every migration applied. */
export async function deploy(run: RunWrangler, prompts: Prompts, timeoutMs = START_TIMEOUT): Promise<void> {
  const config = readWorkerConfig("wrangler.toml");
  const [{ database_name, migrations_dir }] = config.d1_databases;
  const account = await chooseAccount(run, prompts, process.env.CLOUDFLARE_ACCOUNT_ID || config.account_id);
  const wrangler = wranglerWith(run, { CLOUDFLARE_ACCOUNT_ID: account });

  if (!isListed(wrangler, ["d1", "list", "--json"], database_name)) {
    wrangler(["d1", "create", database_name, "--update-config=false"]);
  }
  // Migrate first, so that the new code never runs against an old schema.
  await migrate(new RemoteDatabase(wrangler, database_name, migrations_dir), prompts);
  const url = uploadWorker(wrangler);

  const key = isListed(wrangler, ["secret", "list", "--format", "json"], "ADMIN_KEY") ? undefined : newAdminKey();
  if (key) {
    wrangler(["secret", "put", "ADMIN_KEY"], { input: key });
    console.log(`\nYour admin key, shown only this once: ${key}`);
  }
  const error = url
    ? await waitForWorker(url, key, timeoutMs)
    : "it has no address. Turn on workers_dev, or give it a domain.";
  if (error) throw new Error(`The Worker was deployed, but does not work: ${error}`);
  console.log(
    `\nWhetstone is running at ${url}. docs/guides/deploy.md explains how to add the model key and Telegram.`,
  );
}

function isListed(wrangler: Wrangler, args: string[], name: string): boolean {
  return (JSON.parse(wrangler(args, { capture: true })) as { name: string }[]).some((item) => item.name === name);
}

/** Wrangler cannot prompt for an account while its output is captured, so this asks instead. */
async function chooseAccount(run: RunWrangler, prompts: Prompts, configured: string | undefined): Promise<string> {
  const [wrangler, whoami] = [wranglerWith(run), ["whoami", "--json"]];
  let { ok, output } = run(whoami, { capture: true });
  if (!ok) {
    wrangler(["login"]);
    output = wrangler(whoami, { capture: true });
  }
  if (configured) return configured;

  const { accounts } = JSON.parse(output) as { accounts: { id: string; name: string }[] };
  const ids = new Map(accounts.map(({ id, name }) => [`${name} (${id})`, id]));
  const labels = [...ids.keys()];
  if (labels.length === 0 || (labels.length > 1 && !prompts)) {
    throw new Error(
      `Set CLOUDFLARE_ACCOUNT_ID to the account to deploy to. This login has: ${labels.join(", ") || "none"}.`,
    );
  }
  const label = prompts && labels.length > 1 ? await prompts.askChoice("Deploy to which account?", labels) : labels[0];
  return ids.get(label as string) as string;
}

async function migrate(database: RemoteDatabase, prompts: Prompts): Promise<void> {
  const pending = database.pending();
  const question = `Apply ${pending.map(({ name }) => name).join(", ")}? The database is unavailable while they run.`;
  if (pending.length > 0 && prompts && !(await prompts.askYesNo(question))) {
    throw new Error("Nothing was deployed, because this release needs those migrations.");
  }
  for (const migration of pending) database.apply(migration);

  const missing = [...database.pending().map(({ name }) => `the migration ${name}`), ...database.missing()];
  if (missing.length > 0) {
    const fix = "Create what is missing as in migrations/, or restore the database with wrangler d1 time-travel";
    throw new Error(`Nothing was deployed, because the database lacks ${missing.slice(0, 10).join(", ")}. ${fix}.`);
  }
}

if (import.meta.main) {
  try {
    await deploy(runWrangler, isInteractive() ? { askChoice, askYesNo } : null);
  } catch (error) {
    printError((error as Error).message);
    process.exitCode = 1;
  }
}
