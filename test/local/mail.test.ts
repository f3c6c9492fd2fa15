// Delivers raw mail to the built Worker, through the handler that Miniflare provides in place of Email Routing.
import { readFileSync } from "node:fs";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { afterAll, beforeAll, expect, it } from "vitest";
import { build } from "../../bench/server.ts";
import { runImport } from "../../src/cli/commands/import.ts";
import { migrate } from "../../src/cli/local/migrate.ts";
import { readWorkerConfig } from "../../src/cli/local/runtime.ts";
import { enableJsonOutput } from "../../src/cli/output.ts";
import { createApi } from "../../src/client/index.ts";
import { makeProject } from "../support/cli.ts";

const DRAFTS = {
  kettle: "Hallo Jörg,\n\nwir bedauern den Schaden am Wasserkocher. Die Erstattung ist in fünf Tagen auf Ihrer Karte.",
  login: "Hi Priya,\n\nWe apologise for the trouble. Open Settings, choose Security and reset your password there.",
  invoice: "Hi Tom,\n\nFrom the billing page you can export all of your invoices as one CSV file for your accountant.",
};
const mail = (id, body, ...headers) =>
  ["From: Mina <mina@example.com>", `Message-ID: <${id}@example.com>`, ...headers, "", body].join("\r\n");
let [runtime, url, api, project] = [];
const draft = (id) => api("GET /drafts/{id}", { params: { id } });

beforeAll(async () => {
  build();
  enableJsonOutput();
  runtime = new Miniflare(
    convertV4MiniflareOptions({
      ...{ cf: false, host: "127.0.0.1", port: 0, modules: true, unsafeTriggerHandlers: true },
      script: readFileSync("dist/worker.js", "utf8"),
      compatibilityDate: readWorkerConfig("wrangler.toml").compatibility_date,
      d1Databases: { DB: "mail" },
      bindings: { ADMIN_KEY: "key" },
    }),
  );
  const d1 = await runtime.getD1Database("DB");
  const prepare = ({ sql, params = [] }) => d1.prepare(sql).bind(...params);
  await migrate(async (...statements) => (await d1.batch(statements.map(prepare))).at(-1).results, "migrations");
  url = (await runtime.ready).origin;
  [api, project] = [createApi({ url, key: "key" }), makeProject()];
  const drafts = Object.entries(DRAFTS).map(([id, ai_draft]) => ({ id, skill: "mail", ai_draft }));
  await api("POST /drafts/batch", { body: { drafts } });
}, 120_000);
afterAll(async () => {
  project?.remove();
  await runtime?.dispose();
});

it("makes a raw mail the final of its draft, and counts only the writer's edit", async () => {
  const { id, address } = await api("POST /mail-addresses", { body: { mailbox: "finals@example.com" } });
  const html = `<div>Hallo J=F6rg,</div><div><br></div><div>wir bedauern den Schaden am Wasserkocher. Die Erstattung ist in=\r\n drei Tagen auf Ihrer Karte.</div><div class=3D"gmail_signature">Mina, Kundendienst</div><div class=3D"gmail_quote">${DRAFTS.login}</div>`;
  const body = mail(
    "a",
    html,
    "Content-Type: text/html; charset=ISO-8859-1",
    "Content-Transfer-Encoding: quoted-printable",
  );
  const query = new URLSearchParams({ from: "mina@example.com", to: address });
  const deliver = async () => (await fetch(`${url}/cdn-cgi/local/email?${query}`, { method: "POST", body })).status;
  expect([await deliver(), await deliver()]).toEqual([200, 200]);
  const { author, diff } = await draft("kettle");
  expect([author, diff.filter(({ op }) => op !== "keep").map(({ text }) => text)]).toEqual([
    "mina@example.com",
    ["fünf", "drei"],
  ]);
  expect((await api("GET /finals")).items).toEqual([]);
  await api("DELETE /mail-addresses/{id}", { params: { id } });
  expect(await deliver()).toBe(400);
});

it("imports the sent mail of an .mbox and an .eml file, once", async () => {
  const sent = mail("b", DRAFTS.login.replace("We apologise", "Sorry"), "Date: Fri, 3 Apr 2026 07:05:00 -0700");
  const mails = [
    mail("unsent", DRAFTS.login, "X-Gmail-Labels: Draft"),
    mail("unescaped", DRAFTS.invoice),
    sent,
    mail("c", DRAFTS.invoice.replace("From", ">From"), "X-Gmail-Labels: Inbox,Sent"),
    mail("stranger", "Lunch?"),
  ];
  project.write("sent.mbox", `\uFEFF${mails.map((text) => `From - Fri Apr  3 14:05:00 2026\n${text}\n\n`).join("")}`);
  project.write("one.eml", sent);
  const files = ["sent.mbox", "one.eml"].map((name) => `${project.folder}/${name}`);
  const { json } = await runImport({ server: async () => ({ api }) }, { files });
  expect(json.files).toMatchObject([{ matched: 2, unmatched: 1, skipped: 2 }, { draft_ids: ["login"] }]);
  expect(await draft("login")).toMatchObject({ finalized_at: "2026-04-03T14:05:00.000Z", author: "mina@example.com" });
  expect((await draft("invoice")).human_final).toBe(DRAFTS.invoice);
  expect((await api("GET /finals")).items).toMatchObject([{ preview: "Lunch?" }]);
});
