// Search, spend, job filters and the grid, as a person uses them.

import { expect, test } from "vitest";
import { loadSimulated } from "../../bench/pages/seed.ts";
import { signInPath } from "../../src/platform/auth/sign-in-link.ts";
import { browser, model, openPage, server, useServerAndBrowser } from "./support.ts";

useServerAndBrowser();

async function signedIn(options = {}) {
  const opened = await openPage(browser, options);
  await opened.page.goto(server.url + (await signInPath(server.key)));
  return opened;
}

async function searchFor(page, text) {
  await page.getByRole("searchbox").fill(text);
  await Promise.all([page.waitForURL("**/search?*"), page.keyboard.press("Enter")]);
}

test("a search goes on to old drafts by itself, and through a link without JavaScript", async () => {
  await server.call("POST", "/v1/drafts", { skill: "mail", ai_draft: '주문하신주전자 is 50% "off" 🎉' });
  // SQL looks only for the first 48 bytes of a word, so every filler is a candidate, and one request cannot check them all.
  const start = "x".repeat(48);
  await server.call("POST", "/v1/drafts", { skill: "mail", id: "old", ai_draft: `${start}!` });
  const filler = Array(1000).fill({ skill: "mail", ai_draft: start });
  for (let batch = 0; batch < 5; batch++) await server.call("POST", "/v1/drafts/batch", filler);

  const { page, problems } = await signedIn({ viewport: { width: 390, height: 800 } });
  await searchFor(page, `${start}!`);
  await page.getByText("1 draft matches.").waitFor();
  await page.getByRole("link", { name: "old", exact: true }).click();
  await page.waitForURL("**/drafts/old");
  await searchFor(page, '주전자 50% "off" 🎉');
  await page.getByText("1 draft matches.").waitFor();
  expect(await page.locator("mark").allTextContents()).toEqual(["주전자", "50%", "off", "🎉"]);
  await searchFor(page, '"IS 50%" 주전자');
  await page.getByText("is 50%", { exact: true }).waitFor();
  expect(problems).toEqual([]);

  const plain = (await signedIn({ javaScriptEnabled: false })).page;
  await searchFor(plain, `${start}?`);
  const status = () => plain.locator("#drafts [role=status] p").textContent();
  expect(await status()).toBe("Older drafts have not been searched yet.");
  const link = plain.getByRole("link", { name: "Search older drafts" });
  while (await link.count()) await plain.goto(server.url + (await link.getAttribute("href")));
  expect(await status()).toBe("No draft matches.");
});

test("a figure leads to its job, and the job to its kept changes and its grid", async () => {
  await loadSimulated(server, "replies", model.sim.reset({ seed: 3 }).task);
  const run = await server.finish(await server.call("POST", "/v1/skills/replies/optimize", { rounds: 6, seed: 3 }));
  const { page, problems } = await signedIn();
  const follow = async (name, url, scope = page) => {
    await scope.getByRole("link", { name }).first().click();
    await page.waitForURL(url);
  };

  await follow("Spend", /spend$/);
  await follow("Judge outputs", /purpose=judge/);
  await follow("Jobs", /spend\/jobs\?purpose=judge/, page.locator(".tabs"));
  await follow("Optimiser run", new RegExp(run.id));
  await follow("Kept only", /rounds=kept/);
  expect(await page.locator(".rounds > details").count()).toBe(run.result.kept);
  await follow("Cases by checks", /grid/);
  await follow("Failures", /show=failures/);
  await follow("With outputs", /show=failures&outputs=open/);
  await page.reload();
  expect(await page.locator(".case-grid .badge.worse").first().isVisible()).toBe(true);

  await page.goto(`${server.url}/jobs?status=done`);
  await page.getByLabel("Kind").selectOption("eval");
  await page.getByRole("button", { name: "Filter" }).click();
  await page.getByText("No jobs match these filters").waitFor();
  expect(new URL(page.url()).search).toBe("?status=done&skill=&kind=eval");
  expect(problems).toEqual([]);
});
