// A fake of Wrangler and the Cloudflare account behind it, which starts empty and logged out. It keeps state in a folder.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";

export function fakeWrangler(folder, { accounts = [{ id: "a1", name: "Home" }], targets }) {
  const has = (name) => existsSync(join(folder, name));
  const store = (name, text = "") => writeFileSync(join(folder, name), text);
  const listOf = (name) => JSON.stringify(has(name) ? [{ name }] : []);

  function execute(option) {
    const db = new DatabaseSync(join(folder, "whetstone"));
    try {
      if (option("--file")) return db.exec(`begin; ${readFileSync(option("--file"), "utf8")} commit;`) ?? "";
      // The real query endpoint may split statements at any semicolon, so this assumes the worst.
      const statements = option("--command").split(";");
      return JSON.stringify(statements.map((sql) => ({ results: db.prepare(sql).all() })));
    } finally {
      db.close();
    }
  }

  function run(args, { input, env = {} }) {
    const command = args.slice(0, 2).join(" ");
    if (command === "login") return store("login");
    if (!has("login")) throw new Error('{"loggedIn": false}');
    if (command === "whoami --json") return JSON.stringify({ loggedIn: true, accounts });
    if (accounts.length > 1 && !env.CLOUDFLARE_ACCOUNT_ID) throw new Error("More than one account available");
    if (command === "d1 list") return listOf("whetstone");
    if (command === "d1 create") return store(args[2]);
    if (command === "d1 execute") return execute((name) => args.includes(name) && args[args.indexOf(name) + 1]);
    if (command === "secret list") return listOf("ADMIN_KEY");
    if (command === "secret put") return store(args[2], input);
    if (command !== "deploy") throw new Error(`Unknown command: ${command}`);
    store("deployed", env.CLOUDFLARE_ACCOUNT_ID);
    writeFileSync(env.WRANGLER_OUTPUT_FILE_PATH, `${JSON.stringify({ type: "deploy", version_id: "v1", targets })}\n`);
  }

  return (args, call) => {
    try {
      return { ok: true, output: run(args, call) ?? "" };
    } catch (error) {
      return { ok: false, output: `${error.message}\n` };
    }
  };
}

/** The deployed Worker, as a handler for `serveLoopback`. */
export function fakeWorker(folder) {
  return (path, _body, headers) => {
    const key = join(folder, "ADMIN_KEY");
    if (!existsSync(key)) return Response.json({ detail: "ADMIN_KEY is not set." }, { status: 503 });
    if (path === "/health") return Response.json({ status: "ok" });
    const isAdmin = headers.get("authorization") === `Bearer ${readFileSync(key, "utf8")}`;
    return isAdmin ? Response.json({ items: [] }) : Response.json({ detail: "Unknown key." }, { status: 401 });
  };
}
