// End-to-end user journeys in Chromium, against the real local server and a simulated model.

import { expect, test } from "vitest";
import { loadExample, loadSimulated, SKILL } from "../../bench/pages/seed.ts";
import { signInPath } from "../../src/platform/auth/sign-in-link.ts";
import { browser, model, openPage, server, useServerAndBrowser } from "./support.ts";

useServerAndBrowser();

const NEW_LINE = "Customers can return, send back or swap an item within 60 days of delivery.";

const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const follow = (page, name) => page.getByRole("link", { name, exact: true }).first().click();
const waitForText = (page, text) => page.getByText(text).first().waitFor({ timeout: 120_000 });
const live = (skill) => server.call("GET", `/v1/skills/${skill}`);

async function signedIn(path, options = {}) {
  const opened = await openPage(browser, options);
  await opened.page.goto(server.url + (await signInPath(server.key, path)));
  return opened;
}

test("signs in, edits a draft, learns, approves and rolls back", async () => {
  await loadExample(server);
  const first = await live(SKILL);
  const { page, problems } = await openPage(browser);

  await page.goto(`${server.url}/skills/${SKILL}`);
  await page.getByLabel("Admin key").fill(server.key);
  await page.keyboard.press("Enter");
  await page.waitForURL(`**/skills/${SKILL}`);
  expect(await page.evaluate(() => document.cookie)).toBe("");

  await follow(page, "Write a draft");
  await page.getByLabel("The draft").fill("Dear Jo,\n\n주전자 ships today.");
  await press(page, "Continue to editing");
  await page.getByLabel("Final").fill("Hi Jo,\n\n주전자 ships today.");
  await press(page, "Save the final");
  await waitForText(page, "The final has been saved.");
  expect(await page.locator(".text del, .text ins").allTextContents()).toEqual(["Dear", "Hi"]);

  await follow(page, "Learn from edits");
  await waitForText(page, "Free");
  await press(page, "Learn now");
  await waitForText(page, "Read 15 finals");
  await follow(page, NEW_LINE);
  await waitForText(page, "One of the edits it is based on changes a number.");
  await press(page, "Approve");
  await waitForText(page, "The change is in version 3.");
  expect((await live(SKILL)).content).toContain(NEW_LINE);
  expect((await live(SKILL)).content).not.toContain("within 30 days");

  await follow(page, "See version 3");
  await follow(page, "v1 · Written manually");
  await press(page, "Roll back to v1");
  await waitForText(page, "Version 4 is live");
  expect(await live(SKILL)).toMatchObject({ version: 4, source: "rollback", content: first.content });

  await press(page, "Sign out");
  await page.goto(server.url);
  await waitForText(page, "Admin key");
  expect(problems).toEqual([]);
});

test("live updates keep focus and scroll position, and a run can be cancelled and resumed", async () => {
  await loadSimulated(server, "replies", model.sim.reset({ seed: 3, timeScale: 0.25 }).task);
  const { page, problems } = await signedIn("/skills/replies/improve");
  await waitForText(page, "per output");
  await press(page, "Start the run");

  const summary = page.locator("#round-1 summary");
  await summary.waitFor({ timeout: 120_000 });
  await summary.focus();
  await page.keyboard.press("Enter");
  const top = async () => Math.round((await summary.boundingBox()).y);
  const cost = () => page.locator("meter").getAttribute("value");
  const before = { top: await top(), cost: await cost() };
  await expect.poll(cost).not.toBe(before.cost);
  expect(await summary.evaluate((it) => it === document.activeElement && it.parentElement.open)).toBe(true);
  expect(Math.abs((await top()) - before.top)).toBeLessThan(3);

  await press(page, "Cancel");
  await waitForText(page, "Cancelled");
  model.sim.world.config.timeScale = 0;
  await press(page, "Resume");
  await waitForText(page, "See the proposal");
  expect(await page.getByRole("img", { name: /The best score went from/ }).count()).toBe(1);
  expect(await page.locator("[data-live]").count()).toBe(0);

  await follow(page, "See the proposal");
  await waitForText(page, "held-out cases");
  expect(problems).toEqual([]);
});

test("editing preserves a file's bytes, also without JavaScript", async () => {
  const content = "\uFEFF\r\n# 제목 &amp;\r\nOne.\nTwo.\r\n";
  await server.call("PUT", "/v1/skills/windows", { content });
  const { page } = await signedIn("/skills/windows/edit", { javaScriptEnabled: false });
  await press(page, "Save as a new version");
  await waitForText(page, "Nothing changed");

  await follow(page, "Edit");
  const text = page.locator("textarea");
  await text.fill(`${await text.inputValue()}Three.\n`);
  await press(page, "Save as a new version");
  await waitForText(page, "Version 2 is live");
  expect((await live("windows")).content).toBe(`${content}Three.\r\n`);
});

test("answers a task's questions and sees the result arrive", async () => {
  const { page, problems } = await signedIn("/tasks");
  await page.getByLabel("What do you need?").fill("Write a note about the delay.");
  await press(page, "Start the task");
  await page.getByLabel("Your answer").fill("It is for Mina, and it comes on Friday.");
  await press(page, "Send the answer");
  await waitForText(page, "It names a day, but no time.");
  expect(problems).toEqual([]);
});
