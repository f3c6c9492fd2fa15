// Every page, full of data, at desktop width in the light and at phone width in the dark.

import axe from "axe-core";
import { expect, test } from "vitest";
import { seed } from "../../bench/pages/seed.ts";
import { signInPath } from "../../src/platform/auth/sign-in-link.ts";
import { openPage } from "./chromium.ts";
import { browser, model, server, useStage } from "./stage.ts";

const SCREENS = {
  desktop: { viewport: { width: 1280, height: 800 }, colorScheme: "light" },
  phone: { viewport: { width: 360, height: 740 }, colorScheme: "dark" },
};

let pages: Record<string, string>;

async function faultsOn(page, path) {
  const status = (await page.goto(server.url + path)).status();
  // A run's rounds are all alike, so a few of the folded sections stand for the rest.
  await page.evaluate(() => {
    for (const fold of [...document.querySelectorAll("details")].slice(0, 5)) fold.open = true;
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
  ].flatMap((fault) => (fault ? `${path}: ${fault}` : []));
}

useStage();

test.each(Object.keys(SCREENS))("the first pages have no fault on a %s", async (screen) => {
  const { page } = await openPage(browser, SCREENS[screen]);
  expect(await faultsOn(page, "/sign-in")).toEqual([]);
  expect(await faultsOn(page, await signInPath(server.key))).toEqual([]);
  expect(await page.locator("h1").textContent()).toBe("Begin with one skill");
});

test.each(Object.keys(SCREENS))("no page has a fault on a %s", async (screen) => {
  pages ??= await seed(server, model.sim);
  const { page, faults } = await openPage(browser, SCREENS[screen]);
  await page.goto(server.url + (await signInPath(server.key)));
  for (const path of Object.values(pages)) faults.push(...(await faultsOn(page, path)));
  expect(faults).toEqual([]);
});
