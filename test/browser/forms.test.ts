// What only a browser shows: Back, a reload, a second tab and the keyboard.

import { expect, test } from "vitest";
import { loadExample, SKILL } from "../../bench/pages/seed.ts";
import { signInPath } from "../../src/platform/auth/sign-in-link.ts";
import { browser, model, openPage, press, server, useServerAndBrowser, waitForText } from "./support.ts";

useServerAndBrowser();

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

test("a final that Back restores cannot overwrite another tab's", async () => {
  const { page } = await openSkill("finished", "edit");
  await server.call("POST", "/v1/drafts", { id: "raced", skill: "finished", ai_draft: "Dear Jo" });
  await page.goto(`${server.url}/drafts/raced`);
  await page.getByLabel("Final").fill("Hi Jo");
  await page.goto(server.url);
  await server.call("POST", "/v1/drafts/raced/final", { human_final: "Hello Jo" });
  await page.goBack();
  await press(page, "Save the final");
  await waitForText(page, "Nothing was saved");
  expect(await page.getByLabel("Final").inputValue()).toBe("Hi Jo");
  expect((await server.call("GET", "/v1/drafts/raced")).human_final).toBe("Hello Jo");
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

test("an edit is saved by signing in again", async () => {
  const { page } = await openSkill("away", "edit");
  await page.getByLabel("Text").fill('Line one\n"둘" & <three>');
  await page.context().clearCookies();
  await press(page, "Save as a new version");
  await page.getByLabel("Admin key").fill(server.key);
  await press(page, "Sign in and continue");
  await waitForText(page, "Version 2 is live");
  expect((await live("away")).content).toBe('Line one\n"둘" & <three>');
});

test("a file that was sent while signed out is asked for again", async () => {
  const { page } = await openSkill("uploaded", "drafts/import");
  const file = { name: "a.csv", mimeType: "text/csv", buffer: Buffer.from("draft,final\nDear,Hi") };
  await page.locator("[type=file]").setInputFiles(file);
  await page.context().clearCookies();
  await page.locator("form:has([type=file]) [type=submit]").click();
  await waitForText(page, "choose the file again");
  await page.getByLabel("Admin key").fill(server.key);
  await press(page, "Sign in");
  await page.locator("[type=file]").waitFor();
  expect(await page.getByRole("alert").count()).toBe(0);
});

test.each([
  ["keys", "App name", "desk", "Create the key"],
  ["mail-addresses", "Mailbox", "finals@example.com", "Create the address"],
])("reloading /%s after creating one makes no second one", async (path, label, value, button) => {
  const { page } = await openSkill("secret", "edit");
  await page.goto(`${server.url}/${path}`);
  await page.getByLabel(label).fill(value);
  await press(page, button);
  await waitForText(page, "Copy it now");
  await page.reload();
  await waitForText(page, "was already created");
  expect((await server.call("GET", `/v1/${path}`)).items).toHaveLength(1);
});

test.each([
  ["/skills/resent/drafts/new", "What should it write?", "Generate"],
  ["/skills/resent/champion", "The challenger's text", "Start the match"],
  ["/debates", "The task", "Start the debate"],
  ["/tasks", "What do you need?", "Start the task"],
])("%s acts once if the response is lost and the restored text is sent again", async (path, label, button) => {
  const { page } = await openSkill("resent", "edit");
  await server.call("PUT", "/v1/skills/resent/champion", { output: "Best", axes: ["tone"] });
  await page.goto(server.url + path);
  await page.getByLabel(label).fill("Only once");
  const lost = await page.getByLabel(label).evaluate(async ({ form }) => {
    const response = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
    return response.url;
  });
  await page.reload();
  await waitForText(page, "Your unsaved changes were restored.");
  await press(page, button);
  await page.waitForURL((url) => url.pathname !== path);
  expect(page.url()).toBe(lost);
});

test("Back returns to a rejected form with its text, and not to the browser's error page", async () => {
  const { page } = await openSkill("refused", "drafts/new");
  model.faults.rejectsKey = true;
  await page.getByLabel("What should it write?").fill("A reply");
  await press(page, "Generate");
  await waitForText(page, "answered 401");
  await page.getByRole("link", { name: "Versions", exact: true }).click();
  await page.waitForURL("**/versions");
  await page.goBack();
  await waitForText(page, "Your unsaved changes were restored.");
  expect(await page.getByLabel("What should it write?").inputValue()).toBe("A reply");

  await press(page, "Generate");
  await waitForText(page, "answered 401");
  model.faults.rejectsKey = false;
  await press(page, "Generate");
  await waitForText(page, "Edit the draft");
  expect((await page.goBack()).request().method()).toBe("GET");
});

test("a download that was asked for while signed out leads back to its page", async () => {
  const { page } = await openSkill("saved", "edit");
  await page.goto(`${server.url}/backup`);
  await page.context().clearCookies();
  await press(page, "Download the backup");
  await page.getByLabel("Admin key").fill(server.key);
  await press(page, "Sign in");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download the backup")]);
  expect(download.suggestedFilename()).toMatch(/\.jsonl$/);
});

test("an edit of a check that was removed meanwhile is shown in a phone's first screen", async () => {
  const { page } = await openSkill("pruned", "checks", { viewport: { width: 390, height: 844 } });
  const store = (id) => server.call("PUT", "/v1/skills/pruned/checklist", { items: [{ id, question: "Kind?" }] });
  await store("old");
  await page.reload();
  const row = page.locator(".check-list li");
  await row.getByText("Edit", { exact: true }).click();
  await row.getByLabel(/^Question/).fill("Is it warm?");
  await store("new");
  await press(row, "Save the check");
  expect((await page.locator(".rejected-input").getByText("Is it warm?").boundingBox()).y).toBeLessThan(800);
});

test("a schedule edit outlives checking the skills", async () => {
  const { page } = await openSkill("planned", "edit");
  await page.goto(`${server.url}/schedule`);
  await page.getByLabel("planned").check();
  await press(page, "Save the schedule");
  await waitForText(page, "The schedule has been saved.");
  await page.goto(`${server.url}/schedule`);
  await page.getByLabel("Budget per batch, in dollars").fill("7");
  await page.getByRole("link", { name: "Check that each skill can run." }).click();
  await waitForText(page, "Your unsaved changes were restored.");
  expect(await page.getByLabel("Budget per batch, in dollars").inputValue()).toBe("7");
});

test("errors are in plain words, in a form's fields and in a checklist's YAML", async () => {
  const { page } = await openSkill("wrong", "checks");
  await page.getByText("Edit it as YAML").click();
  await page.getByLabel("As YAML or JSON").fill("items: [{ id: a, question: Kind?, weight: -1, guard: often }]");
  await press(page, "Save the checklist");
  expect(await page.getByRole("alert").innerText()).toMatch(/weight: must be at least 0.*guard: must be true or false/);

  await page.goto(`${server.url}/debates`);
  await page.getByLabel("The task").fill("A pitch");
  await page.getByLabel("Budget in dollars").fill("0");
  await press(page, "Start the debate");
  expect(await page.getByRole("alert").innerText()).toBe("“Budget in dollars” must be more than 0.");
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
