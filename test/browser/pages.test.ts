// Checks the accessibility and layout of every page with data in it, on a desktop in light mode and a phone in dark mode.

import axe from "axe-core";
import { expect, test } from "vitest";
import { SKILL, seed } from "../../bench/pages/seed.ts";
import { signInPath } from "../../src/platform/auth/sign-in-link.ts";
import { browser, model, openPage, server, useServerAndBrowser } from "./support.ts";

const DEVICES = {
  desktop: { viewport: { width: 1280, height: 800 }, colorScheme: "light" },
  phone: { viewport: { width: 360, height: 740 }, colorScheme: "dark" },
};

let pages: Record<string, string>;

/** The paragraphs whose text wraps although it uses little of their width, or that break inside a short word. */
function findSqueezedText() {
  const isSqueezed = (node) => {
    const range = document.createRange();
    range.selectNode(node);
    const lines = [...range.getClientRects()];
    if (lines.length < 2) return false;
    if (/^\w{1,12}\W*$/.test(node.data)) return lines[1].width > 8 && lines[1].top > lines[0].top;
    return lines.length > 2 && range.getBoundingClientRect().width < node.parentElement.clientWidth / 3;
  };
  const texts = [...document.querySelectorAll("#page p, #page p > span")].flatMap(({ childNodes }) => [...childNodes]);
  return texts.filter((node) => node instanceof Text && isSqueezed(node)).map(({ data }) => data.slice(0, 40));
}

/** `submit` leads on to a page that has no address of its own. */
async function problemsOn(page, path, submit?) {
  const status = (await page.goto(server.url + path)).status();
  await submit?.();
  // A run's rounds all have the same markup, so expanding a few sections is enough.
  await page.evaluate(() => {
    for (const section of [...document.querySelectorAll("details")].slice(0, 5)) section.open = true;
  });
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const { isTooWide, hasMarkup } = await page.evaluate(() => ({
    isTooWide: document.documentElement.scrollWidth > innerWidth,
    hasMarkup: document.querySelector("#page :is(img, script, b)") !== null,
  }));
  return [
    status !== 200 && `status ${status}`,
    isTooWide && "wider than the screen",
    hasMarkup && "stored text became markup",
    ...(await page.evaluate(findSqueezedText)).map((text) => `squeezed text: ${text}`),
    ...violations.map(({ id, impact, nodes }) => `${id} (${impact}): ${nodes[0].html} ${nodes[0].failureSummary}`),
  ].flatMap((problem) => (problem ? `${path}: ${problem}` : []));
}

useServerAndBrowser();

test.each(Object.keys(DEVICES))("the sign-in and welcome pages pass the checks on a %s", async (device) => {
  const { page } = await openPage(browser, DEVICES[device]);
  expect(await problemsOn(page, "/sign-in")).toEqual([]);
  expect(await problemsOn(page, await signInPath(server.key))).toEqual([]);
  expect(await page.locator("h1").textContent()).toBe("Begin with one skill");
});

test.each(Object.keys(DEVICES))("every page passes the checks on a %s", async (device) => {
  pages ??= await seed(server, model.sim);
  const { page, problems } = await openPage(browser, DEVICES[device]);
  await page.goto(server.url + (await signInPath(server.key)));
  for (const path of Object.values(pages)) problems.push(...(await problemsOn(page, path)));
  const previews = {
    async "/erasure"() {
      await page.getByLabel("Author").fill("ana");
      await page.keyboard.press("Enter");
      await page.getByRole("button", { name: "Erase permanently" }).waitFor();
    },
    async [`/skills/${SKILL}/drafts/import`]() {
      const buffer = Buffer.from("draft,final\nDear Jo,Hi Jo\n");
      await page.locator("[type=file]").setInputFiles({ name: "edits.csv", mimeType: "text/csv", buffer });
      await page.locator("#page button.primary").click();
      await page.getByRole("button", { name: "Import 1 draft" }).waitFor();
    },
  };
  for (const [path, submit] of Object.entries(previews)) problems.push(...(await problemsOn(page, path, submit)));
  expect(problems).toEqual([]);
});
