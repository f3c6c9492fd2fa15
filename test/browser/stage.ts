// The real local server, a simulated model and a browser, for one file of tests.
import { afterAll, beforeAll } from "vitest";
import { startModel } from "../../bench/pages/model.ts";
import { startServer } from "../../bench/server.ts";
import { launchChromium } from "./chromium.ts";

export let model: Awaited<ReturnType<typeof startModel>>;
export let server: Awaited<ReturnType<typeof startServer>>;
export let browser: Awaited<ReturnType<typeof launchChromium>>;

export function useStage() {
  beforeAll(async () => {
    model = await startModel();
    server = await startServer({ ANTHROPIC_API_KEY: "none", ANTHROPIC_BASE_URL: model.url });
    browser = await launchChromium();
  });
  afterAll(async () => {
    await browser?.close();
    await server?.close();
    model?.close();
  });
}
