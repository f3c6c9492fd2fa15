// A baseline for throughput: Hono and D1 without Whetstone, on the same runtime and the same kind of socket.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { readWorkerConfig } from "../src/cli/local/runtime.ts";

const SOURCE = `
import { Hono } from "hono";
export default new Hono()
  .get("/read", async (c) => c.json(await c.env.DB.prepare("select * from rows where id = ?").bind("first").first()))
  .post("/insert", async (c) => {
    const id = crypto.randomUUID();
    await c.env.DB.prepare("insert into rows values (?, ?)").bind(id, (await c.req.json()).ai_draft).run();
    return c.json({ id });
  });`;

export async function startBareWorker(firstRow: string): Promise<{ url: string; close(): Promise<void> }> {
  const bundle = await build({
    stdin: { contents: SOURCE, resolveDir: "." },
    bundle: true,
    format: "esm",
    write: false,
  });
  const folder = mkdtempSync(join(tmpdir(), "whetstone-bare-"));
  const runtime = new Miniflare(
    convertV4MiniflareOptions({
      cf: false,
      modules: true,
      script: bundle.outputFiles[0]?.text ?? "",
      compatibilityDate: readWorkerConfig("wrangler.toml").compatibility_date,
      resourcePersistencePath: folder,
      d1Databases: { DB: "bare" },
      unsafeDirectSockets: [{ host: "127.0.0.1", port: 0 }],
    }),
  );
  const db = await runtime.getD1Database("DB");
  await db.exec("create table rows (id text primary key, body text)");
  await db.prepare("insert into rows values ('first', ?)").bind(firstRow).run();
  return {
    url: (await runtime.unsafeGetDirectURL()).origin,
    async close() {
      await runtime.dispose();
      rmSync(folder, { recursive: true });
    },
  };
}
