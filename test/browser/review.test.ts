// From a spreadsheet of edits to rules that are reviewed, reworded and undone, on a phone.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { signInPath } from "../../src/platform/auth/sign-in-link.ts";
import { browser, openPage, server, useServerAndBrowser } from "./support.ts";

useServerAndBrowser();

const { skill: content, pairs } = JSON.parse(readFileSync("test/fixtures/edits/support.json", "utf8"));
const COLUMNS = ["author", "input", "ai_draft", "human_final"];
const rows = [COLUMNS, ...pairs.map((pair) => COLUMNS.map((name) => `"${pair[name].replaceAll('"', '""')}"`))];

const press = (scope, name) => scope.getByRole("button", { name, exact: true }).first().click();
const waitForText = (page, text) => page.getByText(text).first().waitFor();
const live = () => server.call("GET", "/v1/skills/support");

test("imported edits become rules that are decided by keyboard, reopened, reworded and undone", async () => {
  await server.call("PUT", "/v1/skills/support", { content });
  await server.call("PATCH", "/v1/skills/support/settings", { model_analysis: false });
  const { page, problems } = await openPage(browser, { viewport: { width: 390, height: 844 } });
  await page.goto(server.url + (await signInPath(server.key, "/skills/support/drafts/import")));
  const buffer = Buffer.from(rows.join("\r\n"));
  await page.locator("[type=file]").setInputFiles({ name: "edits.csv", mimeType: "text/csv", buffer });
  await page.locator("#page button.primary").click();
  await press(page, "Import 24 drafts");
  await waitForText(page, "Read 24 finals");

  await page.goto(`${server.url}/proposals`);
  const staleTab = await page.context().newPage();
  await staleTab.goto(page.url());
  const queued = (text, tab = page) => tab.locator(".queue > li", { has: tab.getByLabel(text) });
  expect(await queued("Do not apologise").locator(".edits li").first().textContent()).toBe(
    "I'm so sorry for the inconvenience this has caused.jon",
  );
  for (const key of "jj") await page.keyboard.press(key);
  const { y, height } = await page.locator(".queue > li:focus-within").boundingBox();
  expect([y >= 0, y + height <= (await page.locator(".queue + .buttons").boundingBox()).y]).toEqual([true, true]);
  for (const key of "xkxa") await page.keyboard.press(key);
  await waitForText(page, "Approved 2 changes as version 3");

  await staleTab.locator(".queue [type=checkbox]").first().check();
  await press(staleTab, "Approve selected");
  await waitForText(staleTab, "Skipped 1 change");

  await queued('Open with "Hi"').getByRole("checkbox").focus();
  await page.keyboard.press("r");
  await waitForText(page, "Rejected 1 change");
  await page.getByRole("link", { name: "Rejected" }).click();
  await page.getByRole("link", { name: 'Open with "Hi"' }).click();
  await press(page, "Reopen");
  await waitForText(page, "waiting for review again");

  await page.goto(`${server.url}/skills/support`);
  const rules = page.locator("#rules .rows").first().locator("> li");
  const rule = rules.filter({ hasText: 'instead of "utilize"' });
  await rule.getByText("Reword").click();
  await rule.getByLabel("New wording").fill("Prefer short words.");
  await press(rule, "Save the wording");
  await waitForText(page, "The rule is reworded, and version 4 is live.");
  expect((await live()).content).toContain("- Prefer short words. (auto: ");

  for (let version = 5; (await rules.count()) > 0; version++) {
    await press(rules, "Undo");
    await waitForText(page, `The rule is undone, and version ${version} is live.`);
    await page.waitForLoadState();
  }
  expect([(await live()).content, problems]).toEqual([content, []]);
});

async function openWithProposals(skill, path) {
  await server.call("PUT", `/v1/skills/${skill}`, { content });
  await server.call("PATCH", `/v1/skills/${skill}/settings`, { model_analysis: false });
  await server.call(
    "POST",
    "/v1/drafts/batch",
    pairs.map((pair) => ({ skill, ...Object.fromEntries(COLUMNS.map((name) => [name, pair[name]])) })),
  );
  await server.finish(await server.call("POST", `/v1/skills/${skill}/learn`));
  const opened = await openPage(browser, { permissions: ["clipboard-read", "clipboard-write"] });
  await opened.page.goto(server.url + (await signInPath(server.key, path)));
  return opened;
}

test("the queue does not decide a proposal for which a wording was typed", async () => {
  const { page, problems } = await openWithProposals("typed", "/proposals?skill=typed");
  const row = page.locator(".queue > li", { has: page.getByLabel("Do not apologise") });
  await row.getByRole("link", { name: "Open or reword" }).click();
  await page.getByLabel("Wording").fill("Apologise once at most.");
  await page.goBack();
  await row.getByRole("checkbox").check();
  for (const approve of [() => press(page, "Approve selected"), () => page.keyboard.press("a")]) {
    await page.reload();
    await approve();
    await row.getByText("Nothing was decided.").waitFor();
  }
  await page.keyboard.press("Enter");
  await waitForText(page, "Supporting edits");
  await press(page, "Approve");
  await waitForText(page, "Approved with your wording");
  expect((await server.call("GET", "/v1/skills/typed")).content).toContain("Apologise once at most.");
  expect(problems).toEqual([]);
});

test("text whose form or field has gone is shown until it is dismissed", async () => {
  const { page, problems } = await openWithProposals("gone", "/skills/gone");
  const rule = page.locator("#rules li").first();
  await rule.getByText("Reword").click();
  const oldWording = await rule.getByLabel("New wording").inputValue();
  await rule.getByLabel("New wording").fill("My <b>own</b> words.");
  await page.getByRole("link", { name: "Versions", exact: true }).click();
  await waitForText(page, "Timeline");
  const card = page.locator(".orphaned");
  expect(await card.count()).toBe(0);
  await server.call("POST", "/v1/skills/gone/rules/undo", { rule: oldWording });
  await page.goBack();
  await card.waitFor();
  await page.reload();
  await press(card, "Copy");
  await waitForText(card, "Copied");
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("My <b>own</b> words.");
  await press(card, "Dismiss");
  expect([await card.count(), await page.evaluate(() => sessionStorage.length)]).toEqual([0, 0]);

  // A live update can remove one field and leave its form.
  await page.goto(`${server.url}/skills/gone/edit`);
  await page.getByLabel("What changed, and why").fill("My reason");
  await page.getByLabel("What changed, and why").evaluate((field) => {
    field.remove();
    dispatchEvent(new Event("pageupdate"));
  });
  expect([await card.locator(".text").allInnerTexts(), problems]).toEqual([["My reason"], []]);
});
