// Checks the accessibility and layout of every page with data in it, on a desktop in light mode and a phone in dark mode.

import axe from "axe-core";
import { expect, test } from "vitest";
import { seed } from "../../bench/pages/seed.ts";
import { signInPath } from "../../src/platform/auth/sign-in-link.ts";
import { browser, model, openPage, server, useServerAndBrowser } from "./support.ts";

const DEVICES = {
  desktop: { viewport: { width: 1280, height: 800 }, colorScheme: "light" },
  phone: { viewport: { width: 360, height: 740 }, colorScheme: "dark" },
};

let pages: Record<string, string>;

async function problemsOn(page, path) {
  const status = (await page.goto(server.url + path)).status();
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
  expect(problems).toEqual([]);
});
