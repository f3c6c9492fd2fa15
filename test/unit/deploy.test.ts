import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, it, onTestFinished, vi } from "vitest";
import { serveLoopback } from "../../bench/loopback.ts";
import { deploy } from "../../scripts/deploy/main.ts";
import { fakeWorker, fakeWrangler } from "../support/fake-wrangler.ts";

const YES = { askYesNo: async () => true };

async function setUp({ accounts = undefined } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "whetstone-account-"));
  const worker = { answer: fakeWorker(folder) };
  const { url, close } = await serveLoopback((...request) => worker.answer(...request));
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  vi.stubEnv("CLOUDFLARE_ACCOUNT_ID", undefined);
  onTestFinished(() => {
    close();
    log.mockRestore();
    rmSync(folder, { recursive: true });
  });
  const wrangler = fakeWrangler(folder, { accounts, targets: ["schedule: 0 9 * * SUN", url] });
  return {
    worker,
    run(prompts = null, run = wrangler) {
      log.mockClear();
      rmSync(join(folder, "deployed"), { force: true });
      return deploy(run, prompts, 0);
    },
    wrangler,
    printed: () => log.mock.calls.join("\n"),
    deployedTo: () => existsSync(join(folder, "deployed")) && readFileSync(join(folder, "deployed"), "utf8"),
    query(sql) {
      const db = new DatabaseSync(join(folder, "whetstone"));
      const values = db.prepare(sql).all().flatMap(Object.values);
      db.close();
      return values;
    },
  };
}

it("applies every migration with its triggers, and then has nothing to ask", async () => {
  const { run, printed, query } = await setUp();
  await run(YES);
  expect(printed()).toMatch(/only this once: wsa_\w{48}\n+Whetstone is running at http/);
  expect(query("select name from d1_migrations")).toEqual(
    readdirSync("migrations").filter((name) => name.endsWith(".sql")),
  );
  expect(query("select name from sqlite_master where type = 'trigger'")).toContain("trend_on_final");
  await run({ askYesNo: () => expect.unreachable() });
  expect(printed()).toMatch(/^\nWhetstone is running/);
});

it("deploys nothing if the user declines the migrations", async () => {
  const { run, deployedTo, query } = await setUp();
  await expect(run({ askYesNo: async () => false })).rejects.toThrow("Nothing was deployed");
  expect([deployedTo(), query("select name from sqlite_master")]).toEqual([false, []]);
});

it("asks which of two accounts to use, or lists them if it cannot ask", async () => {
  const accounts = [
    { id: "a1", name: "Home" },
    { id: "b2", name: "Work" },
  ];
  const { run, deployedTo } = await setUp({ accounts });
  await expect(run()).rejects.toThrow(/Set CLOUDFLARE_ACCOUNT_ID.*Home \(a1\), Work \(b2\)/);
  await run({ ...YES, askChoice: async (_, choices) => choices[1] });
  expect(deployedTo()).toBe("b2");
  vi.stubEnv("CLOUDFLARE_ACCOUNT_ID", "a1");
  await run();
  expect(deployedTo()).toBe("a1");
});

it.each([
  ["drop trigger trend_on_call", "lacks the trigger trend_on_call"],
  ["alter table drafts drop column edit_summary", "lacks the column drafts.edit_summary"],
  ["insert into d1_migrations (name) values ('9999_later.sql')", "from a newer release"],
])("deploys nothing if the schema differs: %s", async (change, message) => {
  const { run, deployedTo, query } = await setUp();
  await run();
  query(change);
  await expect(run()).rejects.toThrow(message);
  expect(deployedTo()).toBe(false);
});

it("reports no success for a Worker that does not work, and still shows a new key", async () => {
  const { run, worker, wrangler, printed } = await setUp();
  worker.answer = () => new Response("There is nothing here yet");
  await expect(run()).rejects.toThrow("does not look like a Whetstone server");
  expect(printed()).toMatch(/wsa_\w{48}$/);
  worker.answer = (path) =>
    path === "/health" ? Response.json({ status: "ok" }) : new Response(null, { status: 500 });
  await expect(run()).rejects.toThrow("returned 500");
  const declining = (args, call) => (args[0] === "deploy" ? { ok: true, output: "" } : wrangler(args, call));
  await expect(run(null, declining)).rejects.toThrow("deployed no new version");
});
