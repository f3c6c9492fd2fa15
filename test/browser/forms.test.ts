// What only a browser shows: Back, a reload, a second tab and the keyboard.

import { expect, test } from "vitest";
import { loadExample, SKILL } from "../../bench/pages/seed.ts";
import { signInPath } from "../../src/platform/auth/sign-in-link.ts";
import { browser, openPage, server, useServerAndBrowser } from "./support.ts";

useServerAndBrowser();

const press = (page, name) => page.getByRole("button", { name, exact: true }).first().click();
const waitForText = (page, text) => page.getByText(text).locator("visible=true").first().waitFor();
const live = (skill) => server.call("GET", `/v1/skills/${skill}`);

async function openSkill(skill, tab, options = {}) {
  await server.call("PUT", `/v1/skills/${skill}`, { content: "First" });
  const opened = await openPage(browser, options);
  await opened.page.goto(server.url + (await signInPath(server.key, `/skills/${skill}/${tab}`)));
  return opened;
}

/** Types in one tab, leaves the page, saves something else in a second tab, and comes back. */
async function raceThroughBack(page, label, [mine, theirs], button) {
  const other = await page.context().newPage();
  await other.goto(page.url());
  await page.getByLabel(label).fill(mine);
  await page.getByRole("link", { name: "Versions", exact: true }).click();
  await page.waitForURL("**/versions");
  await other.getByLabel(label).fill(theirs);
  await press(other, button);
  await other.locator(".notice.good").waitFor();
  await page.goBack();
}

test("text that Back restores cannot overwrite another tab's version", async () => {
  const { page, problems } = await openSkill("raced", "edit");
  await raceThroughBack(page, "Text", ["Mine", "Theirs"], "Save as a new version");
  await waitForText(page, "Your unsaved changes were restored.");
  await press(page, "Save as a new version");
  await waitForText(page, "This changed while you were editing");
  expect([(await live("raced")).content, await page.locator("textarea").inputValue()]).toEqual(["Theirs", "Mine"]);
  await press(page, "Save as a new version");
  await waitForText(page, "Version 3 is live");
  expect([await page.evaluate(() => sessionStorage.length), problems]).toEqual([0, []]);
});

test("a setting that Back restores cannot overwrite another tab's", async () => {
  const { page } = await openSkill("tuned", "settings");
  await raceThroughBack(page, "Maximum days per trial", ["5", "9"], "Save the settings");
  await waitForText(page, "Your unsaved changes were restored.");
  await press(page, "Save the settings");
  await waitForText(page, "Nothing was saved");
  expect((await server.call("GET", "/v1/skills/tuned/settings")).trial_days).toBe(9);
});

test("without JavaScript, Back shows the newer text instead of pairing old text with it", async () => {
  const { page } = await openSkill("plain", "edit", { javaScriptEnabled: false });
  await raceThroughBack(page, "Text", ["Mine", "Theirs"], "Save as a new version");
  expect(await page.locator("textarea").inputValue()).toBe("Theirs");
});

test("a checklist edit outlives adding a case and a reload, until it is discarded", async () => {
  const { page, problems } = await openSkill("listed", "checks");
  const checklist = page.getByLabel("As YAML or JSON");
  await page.getByLabel("Short name").fill("half-typed");
  await page.getByText("Edit it as YAML").click();
  await checklist.fill("# Half done");
  await page.getByText("Add cases").click();
  await page.getByLabel("New cases").fill("One\nTwo\nThree");
  await press(page, "Add");
  await waitForText(page, "Added 3 cases.");
  await page.reload();
  await waitForText(page, "Your unsaved changes were restored.");
  expect([await checklist.inputValue(), await page.getByLabel("New cases").inputValue()]).toEqual(["# Half done", ""]);
  expect(await page.getByLabel("Short name").inputValue()).toBe("half-typed");
  await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name: "Discard them" }).last().click()]);
  expect([await checklist.inputValue(), problems]).toEqual(["", []]);
});

test("an edit is saved by signing in again, and reloading a new key makes no second one", async () => {
  const { page } = await openSkill("away", "edit");
  await page.getByLabel("Text").fill('Line one\n"둘" & <three>');
  await page.context().clearCookies();
  await press(page, "Save as a new version");
  await page.getByLabel("Admin key").fill(server.key);
  await press(page, "Sign in and continue");
  await waitForText(page, "Version 2 is live");
  expect((await live("away")).content).toBe('Line one\n"둘" & <three>');

  await page.goto(`${server.url}/keys`);
  await page.getByLabel("App name").fill("desk");
  await press(page, "Create the key");
  await waitForText(page, "Copy it now");
  await page.reload();
  await waitForText(page, "was already created");
  expect((await server.call("GET", "/v1/keys")).items).toHaveLength(1);
});

test("the keyboard approves two proposals as one version", async () => {
  await loadExample(server);
  await server.call("PATCH", `/v1/skills/${SKILL}/settings`, { auto_apply: false });
  const { page, problems } = await openPage(browser);
  await page.goto(server.url + (await signInPath(server.key, `/skills/${SKILL}/improve`)));
  await press(page, "Learn now");
  await waitForText(page, "Habits found");
  await page.goto(`${server.url}/proposals`);
  for (const key of "jxjjjkxa") await page.keyboard.press(key);
  await waitForText(page, "Approved 2 changes as version 2");
  expect(problems).toEqual([]);
});
