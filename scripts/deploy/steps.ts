import type { askChoice, askYesNo } from "../../src/cli/ask.ts";
import { newAdminKey } from "../../src/cli/local/data-folder.ts";
import { readWorkerConfig } from "../../src/cli/local/runtime.ts";
import { RemoteDatabase } from "./database.ts";
import { LONGEST_START, uploadWorker, workerFault } from "./worker.ts";
import { type RunWrangler, type Wrangler, wranglerWith } from "./wrangler.ts";

/** Null where nobody is there to answer. */
type Prompts = { askChoice: typeof askChoice; askYesNo: typeof askYesNo } | null;

/** Throws unless the Worker is running on the whole schema. */
export async function deploy(run: RunWrangler, prompts: Prompts, wait = LONGEST_START): Promise<void> {
  const config = readWorkerConfig("wrangler.toml");
  const [{ database_name, migrations_dir }] = config.d1_databases;
  const account = await chooseAccount(run, prompts, process.env.CLOUDFLARE_ACCOUNT_ID || config.account_id);
  const wrangler = wranglerWith(run, { CLOUDFLARE_ACCOUNT_ID: account });

  if (!lists(wrangler, ["d1", "list", "--json"], database_name)) {
    wrangler(["d1", "create", database_name, "--update-config=false"]);
  }
  // Before the code, so that it never meets a schema older than itself.
  await migrate(new RemoteDatabase(wrangler, database_name, migrations_dir), prompts);
  const url = uploadWorker(wrangler);

  const key = lists(wrangler, ["secret", "list", "--format", "json"], "ADMIN_KEY") ? undefined : newAdminKey();
  if (key) {
    wrangler(["secret", "put", "ADMIN_KEY"], { input: key });
    console.log(`\nYour admin key, shown only this once: ${key}`);
  }
  const fault = url
    ? await workerFault(url, key, wait)
    : "it has no address. Turn on workers_dev, or give it a domain.";
  if (fault) throw new Error(`The Worker was deployed, but does not work: ${fault}`);
  console.log(`\nWhetstone is running at ${url}. docs/deploy.md tells how to add the model key and Telegram.`);
}

function lists(wrangler: Wrangler, args: string[], name: string): boolean {
  return (JSON.parse(wrangler(args, { capture: true })) as { name: string }[]).some((item) => item.name === name);
}

/** Wrangler cannot ask which account while its output is being read, so the question is asked here. */
async function chooseAccount(run: RunWrangler, prompts: Prompts, given: string | undefined): Promise<string> {
  const [wrangler, whoami] = [wranglerWith(run), ["whoami", "--json"]];
  let { ok, output } = run(whoami, { capture: true });
  if (!ok) {
    wrangler(["login"]);
    output = wrangler(whoami, { capture: true });
  }
  if (given) return given;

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
