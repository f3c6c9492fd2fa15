import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, afterEach, beforeAll } from "vitest";
import { startModel } from "../../bench/pages/model.ts";
import { startServer } from "../../bench/server.ts";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** Reaches the local server, but the browser treats it like a LAN address: not as a secure context. */
export const PLAIN_HTTP_HOST = "whetstone.test";

/** Starts the browser that CHROMIUM names, or the first one on PATH. */
function launchChromium() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const executablePath = process.env.CHROMIUM || onPath.find(existsSync);
  if (!executablePath) throw new Error("Install Chromium, or set CHROMIUM to the path of a Chromium or Chrome.");
  return chromium.launch({
    executablePath,
    args: ["--disable-gpu", "--disable-quic", `--host-resolver-rules=MAP ${PLAIN_HTTP_HOST} 127.0.0.1`],
  });
}

/** Opens a page, and collects its script errors, content security policy violations and unexpected dialogs. */
export async function openPage(browser, options = {}) {
  const page = await (await browser.newContext(options)).newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (line) => line.text().includes("Content Security Policy") && problems.push(line.text()));
  page.on("dialog", (dialog) => (dialog.type() === "confirm" ? dialog.accept() : problems.push(dialog.message())));
  return { page, problems };
}

export let model: Awaited<ReturnType<typeof startModel>>;
export let server: Awaited<ReturnType<typeof startServer>>;
export let browser: Awaited<ReturnType<typeof launchChromium>>;

export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).first().click();
export const waitForText = (page, text) => page.getByText(text).locator("visible=true").first().waitFor();

/** Starts the real local server, a simulated model and a browser for the tests of one file. */
export function useServerAndBrowser() {
  beforeAll(async () => {
    model = await startModel();
    server = await startServer({ ANTHROPIC_API_KEY: "none", ANTHROPIC_BASE_URL: model.url });
    browser = await launchChromium();
  });
  afterEach(() => {
    Object.assign(model.faults, { rejectsKey: false, delay: undefined });
  });
  afterAll(async () => {
    await browser?.close();
    await server?.close();
    model?.close();
  });
}
