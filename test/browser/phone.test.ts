// On a phone, each page's main form must be near the top, however long its lists and texts are.

import { expect, test } from "vitest";
import { SKILL, seed } from "../../bench/pages/seed.ts";
import { signInPath } from "../../src/platform/auth/sign-in-link.ts";
import { browser, model, openPage, server, useServerAndBrowser } from "./support.ts";

const PHONE = { width: 390, height: 844 };
/** Enough for each list to be longer than the screen. */
const ROWS = 12;
const LONG = "Thank you for writing to us about the kettle, and we are sorry that its lid arrived dented.\n\n".repeat(
  20,
);

useServerAndBrowser();

/** Fills the lists, and returns the pages that have long texts. */
async function addBulk({ call, finish }) {
  const skill = `/v1/skills/${SKILL}`;
  const run = async (path, body) => finish(await call("POST", path, body));
  await call("PUT", `${skill}/champion`, { output: LONG, axes: ["clarity", "tone"] });
  const items = [];
  for (let n = 0; n < ROWS; n++) {
    items.push({ id: `check-${n}`, lacks: [`phrase ${n}`] });
    await call("POST", "/v1/keys", { name: `app-${n}` });
    await call("POST", "/v1/mail-addresses", { mailbox: `finals${n}@example.com` });
    await call("POST", `${skill}/cases`, [{ input: `Question ${n}. ${LONG}` }]);
    await call("PUT", `/v1/skills/skill-${n}`, { content: LONG });
    await call("PUT", "/v1/skills/skill-0", { content: `${LONG}${n}` });
    if (n < 6) await call("PUT", `${skill}/labels/stage-${n}`, { version: 1 });
    // These stop at once on their budgets, which is enough to fill a list.
    await run("/v1/tasks", { request: LONG, budget_usd: 0.0001 });
    await run("/v1/debates", { task: LONG, budget_usd: 0.0001 });
    await run(`${skill}/challenges`, { output: `${n} ${LONG}`, budget_usd: 0.0001 });
    await run("/v1/erasures", { author: `nobody-${n}` });
  }
  await call("PUT", `${skill}/checklist`, { items });
  const draft = await call("POST", "/v1/drafts", { skill: SKILL, input: LONG, ai_draft: LONG });
  const asking = await run("/v1/tasks", { request: `Write a note about the delay.\n${LONG}` });
  return [`/drafts/${draft.id}`, `/tasks/${asking.id}`, "/skills/skill-0/versions", "/skills/skill-0/edit"];
}

/** The main form is the first with a primary button, or else the first with a field. A collapsed one counts. */
function measureMainForm() {
  const forms = [...document.querySelectorAll("#page form")];
  const form =
    forms.find((each) => each.querySelector("button.primary")) ??
    forms.find((each) => each.querySelector("textarea, select, input:not([type=hidden])"));
  const top = (form?.closest("details:not([open])") ?? form)?.getBoundingClientRect().top;
  return form && { form: form.querySelector("[type=submit]").textContent, offset: Math.round(top) };
}

test("every page's main form starts within the first screen", async () => {
  const paths = [...Object.values(await seed(server, model.sim)), ...(await addBulk(server))];
  const { page } = await openPage(browser, { viewport: PHONE });
  await page.goto(server.url + (await signInPath(server.key)));
  const measured = [];
  for (const path of paths) {
    await page.goto(server.url + path);
    const main = await page.evaluate(measureMainForm);
    if (main) measured.push({ path, ...main });
  }
  console.table(measured.toSorted((a, b) => b.offset - a.offset));
  expect(measured.length).toBeGreaterThan(25);
  expect(measured.filter(({ offset }) => offset > PHONE.height)).toEqual([]);
});
