// The checklist editor, Copy buttons, erasure and backups, as a person uses them.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startServer } from "../../bench/server.ts";
import { signInPath } from "../../src/platform/auth/sign-in-link.ts";
import { browser, openPage, PLAIN_HTTP_HOST, press, server, useServerAndBrowser, waitForText } from "./support.ts";

useServerAndBrowser();

async function signedIn(path, options = {}, { url, key } = server) {
  const opened = await openPage(browser, options);
  await opened.page.goto(url + (await signInPath(key, path)));
  return opened;
}

const CHECKLIST = `# Agreed with legal
items:
  # The main one
  - id: answer
    question: >
      Does it answer
      first?
  - id: text # Odd but valid
    words: { min: 0, max: 120 }
    contains: [" AI ", "two\\nlines", 404]
    case_sensitive: false
    regex: "a \\r\\nb "
    equals: "\\n exact\\r\\n"
    json: true
    weight: 0.5
  - id: work
    file: out/*.md
    exists: true
    changed: false
    command: |
      npm ci
      npm test
    guard: true
`;

test("checks are edited without YAML or JavaScript, and what was not touched stays exactly as it was", async () => {
  await server.call("PUT", "/v1/skills/edited", { content: "Be kind." });
  const { page } = await signedIn("/skills/edited/checks", { javaScriptEnabled: false });
  const yaml = page.getByLabel("As YAML or JSON");
  await page.getByText("Edit it as YAML").click();
  await yaml.fill(CHECKLIST);
  await press(page, "Save the checklist");
  const row = (index) => page.locator(".check-list li").nth(index);
  for (const index of [0, 1, 2]) {
    await row(index).getByText("Edit", { exact: true }).click();
    await press(row(index), "Save the check");
    await waitForText(page, "The check has been saved.");
    expect(await yaml.inputValue()).toBe(CHECKLIST);
  }

  await row(0).getByText("Edit", { exact: true }).click();
  expect(await row(0).getByLabel("Most words").isVisible()).toBe(false);
  await row(0).getByLabel("Short name").fill("brief");
  await row(0).getByLabel("How it is decided").selectOption("text");
  await row(0).getByLabel("Most words").fill("50");
  await press(row(0), "Save the check");
  await press(row(0), "Down");
  await press(row(2), "Remove");
  await waitForText(page, "The check work has been removed.");
  expect(await yaml.inputValue()).toMatch(
    /^# Agreed with legal\n.*# Odd but valid.*# The main one\n {2}- id: brief.*max: 50\n$/s,
  );
});

test("Copy gives the exact text, also over plain http, or says why not", async () => {
  const output = '\n  Hi <b>"둘"</b> &amp;\r\n\tbye \r\n';
  await server.call("PUT", "/v1/skills/copied", { content: `---\nname: copied\n---\n${output}` });
  await server.call("PUT", "/v1/skills/copied/champion", { output, axes: ["tone"] });
  const { prompt } = await server.call("GET", "/v1/skills/copied/prompt");
  const { page: reader } = await signedIn("/", { permissions: ["clipboard-read", "clipboard-write"] });
  const page = await reader.context().newPage();
  const copy = async (url, label) => {
    await page.goto(url);
    await press(page, label);
    await page.getByRole("button", { name: "Copied", exact: true }).waitFor();
    return reader.evaluate(() => navigator.clipboard.readText());
  };
  const plainUrl = server.url.replace("127.0.0.1", PLAIN_HTTP_HOST);
  await page.goto(plainUrl + (await signInPath(server.key)));
  expect(await page.evaluate(() => isSecureContext)).toBe(false);
  for (const url of [server.url, plainUrl]) {
    await reader.evaluate(() => navigator.clipboard.writeText("Something else"));
    expect(await copy(`${url}/skills/copied/champion`, "Copy")).toBe(output);
    expect(await copy(`${url}/skills/copied`, "Copy the prompt")).toBe(prompt);
  }

  await page.reload();
  await page.evaluate(() => Object.assign(document, { execCommand: () => false }));
  const messages = [];
  page.on("dialog", (dialog) => messages.push(dialog.message()) && dialog.dismiss());
  await press(page, "Copy the prompt");
  await expect.poll(() => messages).toEqual([expect.stringContaining("Nothing was copied")]);
});

test("an erasure is previewed, confirmed and followed to its report", async () => {
  const drafts = ["Jo", "JO", "Ana"].map((author) => ({ skill: "private", author, ai_draft: `By ${author}` }));
  await server.call("POST", "/v1/drafts/batch", drafts);
  const { page, problems } = await signedIn("/erasure");
  await page.getByLabel("Author").fill("jo");
  await press(page, "Show what would be deleted");
  await waitForText(page, "2 in private");
  await press(page, "Erase permanently");
  await waitForText(page, "The erasure is complete");
  expect((await server.call("GET", "/v1/drafts?skill=private")).items).toMatchObject([{ author: "Ana" }]);
  await page.goBack();
  await waitForText(page, "Erased 2 drafts and 0 tasks");
  expect(problems).toEqual([]);
});

test("a schedule is refused with its text kept, saved, and stopped", async () => {
  await server.call("PUT", "/v1/skills/nightly", { content: "Be kind." });
  const { page, problems } = await signedIn("/schedule");
  await page.getByLabel("nightly").check();
  await page.getByLabel("Hours of the day").fill("25:00");
  await page.getByLabel("Time zone").selectOption("Asia/Seoul");
  await press(page, "Save the schedule");
  await waitForText(page, "must be whole hours");
  await page.getByLabel("Hours of the day").fill("3:00, 15:00");
  await press(page, "Save the schedule");
  await waitForText(page, "The schedule has been saved.");
  const saved = { skills: ["nightly"], hours: [3, 15], time_zone: "Asia/Seoul" };
  expect(await server.call("GET", "/v1/schedule")).toMatchObject(saved);
  await press(page, "Stop the schedule");
  await waitForText(page, "Set a schedule");
  expect(problems).toEqual([]);
});

test("the champion tab lists a match with its text, and follows it to its end", async () => {
  await server.call("PUT", "/v1/skills/arena/champion", { output: "A lid is coming soon.", axes: ["tone"] });
  await server.finish(await server.call("POST", "/v1/skills/arena/challenges", { output: "Poor.", budget_usd: 1e-6 }));
  const { page, problems } = await signedIn("/skills/arena/champion");
  await page.getByLabel("The challenger's text").fill("Sorry.");
  await press(page, "Start the match");
  await page.waitForURL("**/jobs/*");
  await page.goBack();
  await page.reload();
  await waitForText(page, "The champion won.");
  expect(await page.locator(".excerpt").allTextContents()).toEqual(["Challenger: Sorry.", "Challenger: Poor."]);
  expect(problems).toEqual([]);
});

test("a downloaded backup is restored by the command line and by the page, and a damaged one by neither", async () => {
  await server.call("PUT", "/v1/skills/kept/champion", { output: "Best\u2028둘", axes: ["tone"] });
  const { page, problems } = await signedIn("/backup");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Download the backup")]);
  const file = await download.path();
  const data = join(server.data, "restored");
  const env = { PATH: process.env.PATH, HOME: server.data };
  execFileSync(process.execPath, ["cli.js", "restore", file, "--data", data], { cwd: "dist", env });

  const empty = await startServer();
  onTestFinished(() => empty.close());
  const { page: other } = await signedIn("/backup", {}, empty);
  const upload = async (buffer) => {
    await other.getByLabel("Backup file").setInputFiles({ name: "b.jsonl", mimeType: "text/plain", buffer });
    await press(other, "Restore the backup");
  };
  await upload(Buffer.alloc(9 * 2 ** 20));
  expect(await other.getByLabel("Backup file").evaluate((input) => input.validationMessage)).toContain("command line");
  await upload(Buffer.from(readFileSync(file, "utf8").replace("Best", "Worst")));
  await waitForText(other, "fails its checksum");
  await upload(readFileSync(file));
  await waitForText(other, "records from the backup");
  const champions = await Promise.all([server, empty].map(({ call }) => call("GET", "/v1/skills/kept/champion")));
  expect([champions[1], problems]).toEqual([champions[0], []]);
});
