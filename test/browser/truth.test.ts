// Pages say what really happened: who gets which version, what became of a rule, and how a job ended.

import { expect, test } from "vitest";
import { loadExample, SKILL } from "../../bench/pages/seed.ts";
import { signInPath } from "../../src/platform/auth/sign-in-link.ts";
import { browser, model, openPage, press, server, useServerAndBrowser, waitForText } from "./support.ts";

useServerAndBrowser();

const badgeOf = (page) => page.locator("main .badge").first().innerText();
const expectBadge = (page, label) => expect.poll(() => badgeOf(page)).toBe(label);

async function signedIn(path) {
  const { page } = await openPage(browser);
  await page.goto(server.url + (await signInPath(server.key, path)));
  return page;
}

test("a trial of old versions shows on every tab, and a rollback warns before it ends the trial", async () => {
  for (const content of ["One", "Two", "Three", "Four"]) await server.call("PUT", "/v1/skills/tried", { content });
  const page = await signedIn("/skills/tried/trials");
  await page.getByLabel("Control version").fill("1");
  await page.getByLabel("Candidate version").fill("2");
  await press(page, "Start the trial");
  await waitForText(page, "Stop the trial");
  const trial = page.url();

  await page.goto(`${server.url}/skills/tried`);
  for (const tab of await page.locator("nav.tabs a").evaluateAll((links) => links.map(({ href }) => href))) {
    await page.goto(tab);
    expect(await badgeOf(page)).toBe("v1 and v2 on trial");
    await waitForText(page, "apps get v1 or v2 at random");
  }

  await page.goto(`${server.url}/skills/tried/versions?from=1&to=3`);
  const [dialog] = await Promise.all([page.waitForEvent("dialog"), press(page, "Roll back to v1")]);
  expect(dialog.message()).toContain("ends the trial of v2 against v1");
  await waitForText(page, "Version 5 is live");
  await page.goto(trial);
  await expectBadge(page, "No verdict");
});

test("learning says that its model failed, and a reworded rule's title and badge follow the text", async () => {
  await loadExample(server);
  await server.call("PATCH", `/v1/skills/${SKILL}/settings`, { model_analysis: true, auto_apply: false });
  model.faults.rejectsKey = true;
  const page = await signedIn(`/skills/${SKILL}/improve`);
  await press(page, "Learn now");
  await expectBadge(page, "Done, but the model failed");

  // This long badge must not cover the job's title in a narrow column.
  const summary = await page.context().newPage();
  await summary.goto(`${server.url}/skills/${SKILL}`);
  const row = summary.locator(".row", { hasText: "Done, but the model failed" });
  for (const width of [1280, 375]) {
    await summary.setViewportSize({ width, height: 800 });
    const [title, badge] = await Promise.all([".name", ".badge"].map((part) => row.locator(part).boundingBox()));
    expect(title.x + title.width).toBeLessThan(badge.x);
  }
  await summary.close();

  await page.getByRole("link", { name: "within 60 days" }).click();
  await page.getByLabel("Wording").fill("Returns are free for 90 days.");
  await press(page, "Approve");
  await waitForText(page, "Approved with your wording");
  expect(await page.locator("h1").innerText()).toBe("Returns are free for 90 days.");
  expect((await server.call("GET", `/v1/skills/${SKILL}`)).content).toContain("Returns are free for 90 days.");

  await server.call("PUT", `/v1/skills/${SKILL}`, { content: "Start again." });
  await page.reload();
  await expectBadge(page, "No longer in the text");
});

test("a failed match shows what was typed, and a win after a rewrite says so", async () => {
  await server.call("PUT", "/v1/skills/judged", { content: "Be kind." });
  const page = await signedIn("/skills/judged/champion");
  model.faults.rejectsKey = true;
  await page.getByLabel("An input for the skill").fill("Where is my lid?");
  await page.getByLabel("Criteria to judge on").first().fill("Warmth\nBrevity");
  await press(page, "Find a champion");
  await expectBadge(page, "Failed");
  expect(await page.locator("#input .text").allInnerTexts()).toEqual(["Where is my lid?", "Warmth\nBrevity"]);

  model.faults.rejectsKey = false;
  await server.call("PUT", "/v1/skills/judged/champion", { output: "A longer text wins.", axes: ["tone"] });
  await page.goto(`${server.url}/skills/judged/champion`);
  await page.getByLabel("The challenger's text").fill("Short");
  await page.getByLabel("If it loses").check();
  await press(page, "Start the match");
  await waitForText(page, "The submitted text lost. After 1 rewrite by a model, the rewritten text won");
});

test("a debate says that its budget stopped it", async () => {
  const page = await signedIn("/debates");
  await page.getByLabel("The task").fill("Pitch a kettle");
  await page.getByLabel("Budget in dollars").fill("0.001");
  await press(page, "Start the debate");
  await expectBadge(page, "Stopped by its budget");
  expect(await page.locator("#input .text").innerText()).toBe("Pitch a kettle");
});

test("a task that is cancelled or falls short says so on its page and in the list", async () => {
  const page = await signedIn("/tasks");
  const expectBoth = async (label) => {
    await expectBadge(page, label);
    await page.goto(`${server.url}/tasks`);
    await expectBadge(page, label);
  };
  const { promise, resolve } = Promise.withResolvers<void>();
  model.faults.delay = promise;
  await page.getByLabel("What do you need?").fill("A note that nobody waits for.");
  await press(page, "Start the task");
  await press(page, "Cancel");
  await expectBoth("Cancelled");

  resolve();
  await page.getByLabel("What do you need?").fill("A note about Friday.");
  await press(page, "Start the task");
  await expectBoth("Falls short");
});
