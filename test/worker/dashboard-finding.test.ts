// Spend, job outcomes, the grid of cases by checks, and search.
import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { listSpendCalls } from "../../src/dashboard/pages/spend/queries.ts";
import { searchDrafts } from "../../src/features/search/search.ts";
import { monthOf, timestamp } from "../../src/lib/time.ts";
import { servicesOf } from "../../src/platform/config/env.ts";
import { NO_USAGE } from "../../src/platform/llm/request.ts";
import { settleCall } from "../../src/platform/llm/spend.ts";
import { exportAll, restoreAll } from "../support/backup.ts";
import { open } from "../support/dashboard.ts";
import { fill } from "../support/fill.ts";
import { rowsReadBy } from "../support/limits.ts";
import { CONTENT, EVALS, newSkill, optimise, optimizeReplies, RULE, roleOf } from "../support/optimize.ts";
import { resetState } from "../support/runtime.ts";
import { api, finish, model } from "../support/worker.ts";

const services = servicesOf(env);

/** The visible text of a page's main part. */
async function textOf(path) {
  const { status, html } = await open(path);
  expect(status, path).toBe(200);
  return html
    .split("<main")[1]
    .replace(/<\/?mark>/g, "")
    .replace(/<[^>]*>/g, " ")
    .replace(/\s+/g, " ");
}

describe("spend", () => {
  let calls = 0;
  const spend = (cost_usd, more) =>
    settleCall(services, {
      ...{ id: `call-${++calls}`, pool: "jobs", skill: "mail", job_id: "gone", purpose: "judge", model: "small" },
      ...{ outcome: "ok", ...NO_USAGE, cost_usd, created_at: timestamp(), ...more },
    });

  it("agrees with the API, and survives a rename, a deletion and a restore", async () => {
    for (const name of ["mail", "notes"]) await api("PUT", `/skills/${name}`, { content: "Text" });
    await spend(1);
    await spend(2, { model: "large" });
    await spend(4, { skill: "notes", pool: "generate", purpose: "generate", job_id: null });
    await spend(8, { created_at: "2020-05-31T23:59:59.999Z" });
    expect(await api("GET", "/spend")).toMatchObject({ jobs: { spent_usd: 3 }, generate: { spent_usd: 4 } });
    expect(await textOf("/spend")).toMatch(
      /\$3\.00 of.*\$4\.00 of.*\$7\.00 3 calls.*notes 1 \$4\.00 mail 2 \$3\.00.*small 2 \$5\.00/,
    );
    expect(await textOf("/spend?month=2020-05")).toContain("May 2020 $8.00 1 call");
    expect(await textOf("/spend/jobs?model=large")).toContain("A deleted job $2.00 1 call");
    expect(await textOf("/spend/calls?job=gone&model=small")).toMatch(/\$9\.00 2 calls.*\$8\.00.*\$1\.00/);
    expect((await open("/spend?month=2020-13")).status).toBe(422);

    await api("POST", "/skills/mail/rename", { name: "letters" });
    await api("DELETE", "/skills/notes");
    const moved = await textOf("/spend");
    expect(moved).toMatch(/Cost No skill, or a deleted one 1 \$4\.00 letters 2 \$3\.00 By model/);
    expect(await textOf("/spend/calls?skill=-")).toMatch(/Newest first Generate drafts \$4\.00 small/);
    const backup = await exportAll();
    await resetState();
    await restoreAll(backup);
    expect(await textOf("/spend")).toBe(moved);
  });

  it("pages through exactly the calls behind a figure, reading few rows", async () => {
    const values = {
      id: "'bulk' || n",
      pool: "'jobs'",
      skill: "'s' || (n % 3)",
      purpose: "'p' || (n % 2)",
      cost_usd: 0,
    };
    await fill("model_calls", 3000, {
      ...values,
      model: "iif(n < 40, 'rare', 'usual')",
      created_at: `'${timestamp()}'`,
    });
    const ids = [];
    for (let cursor: number | undefined; cursor !== 0; ) {
      const page = await listSpendCalls(services, { model: "rare", purpose: "p1" }, { limit: 2, cursor });
      ids.push(...page.items.map(({ id }) => id));
      cursor = Number(page.next_cursor);
    }
    expect(ids).toEqual(Array.from({ length: 20 }, (_, n) => `bulk${39 - 2 * n}`));
    expect(await rowsReadBy(() => open(`/spend/calls?month=${monthOf()}&model=rare`))).toBeLessThan(400);
  });
});

describe("jobs", () => {
  it("shows a run's outcome, its kept rounds and its grid", async () => {
    model.respond = optimizeReplies();
    const { id, skill, result } = await optimise();
    expect(await textOf(`/jobs?skill=${skill}&kind=optimize`)).toMatch(/Optimiser run Improved .* Improved: /);
    expect(await textOf(`/jobs?skill=${skill}&status=failed`)).toContain("No jobs match these filters");
    const kept = (await open(`/jobs/${id}?rounds=kept`)).html;
    expect(kept.match(/<details id="round-/g)).toHaveLength(result.kept);
    expect(await textOf(`/jobs/${id}/grid?show=differences`)).toMatch(
      /Failures \(0\) Differences \(4\).*Ticket number \d+ 0% → 100%.*Thanks\. step Fail It just stops.*NEXT: call us/,
    );
    expect(await textOf(`/jobs/${id}/grid?view=1`)).toContain("With change #1");
  });

  it("keeps unscored runs apart from failures and differences in an eval's grid", async () => {
    const replies = optimizeReplies();
    model.respond = (request) => {
      if (roleOf(request) === "judge" && request.user.includes("number 2")) return "unreadable";
      return roleOf(request) === "write" && request.user.includes("number 1") ? "Thanks." : replies(request);
    };
    const skill = await newSkill(`${CONTENT}${RULE}\n`);
    const options = { ...EVALS, cases: EVALS.cases.slice(0, 3), without_skill: true };
    const { id } = await finish(await api("POST", `/skills/${skill}/eval`, options));
    for (const [number, show] of ["differences", "failures", "unscored"].entries()) {
      expect((await textOf(`/jobs/${id}/grid?show=${show}`)).match(/Ticket number \d/g)).toEqual([
        `Ticket number ${number}`,
      ]);
    }
  });

  it("tells a budget from a failure and a cancellation", async () => {
    const skill = await newSkill();
    await finish(await api("POST", `/skills/${skill}/eval`, { ...EVALS, budget_usd: 0.0001 }));
    const task = await finish(await api("POST", "/tasks", { request: "Write.", skill, budget_usd: 0.0001 }));
    expect(task).toMatchObject({ status: "failed", error_code: "budget_exceeded" });
    await fill("jobs", 2, {
      id: "'ended' || n",
      skill: `'${skill}'`,
      kind: "'learn'",
      status: "iif(n, 'failed', 'cancelled')",
    });
    expect((await textOf(`/jobs?skill=${skill}`)).split("Newest first")[1]).toMatch(
      /edits Failed .* edits Cancelled .* Task Stopped by its budget .* Eval Stopped by its budget/,
    );
  });
});

describe("search", () => {
  // With the clock stopped, a slow machine cannot reach the search's time limit.
  beforeEach(() => void vi.setSystemTime(Date.now()));

  const found = async (text, more = {}) =>
    (await searchDrafts(services, { text, limit: 25, ...more })).items.map(({ id }) => id).sort();
  const LONG = "주문하신상품은오늘발송되며배송조회는주문내역에서";

  it("finds words and quoted phrases, and ignores case, accents and composition", async () => {
    const texts = {
      percent: "Take 50% off, snake_case C:\\dir [a]* or?",
      plain: "Take 50 of the snakeXcase",
      quoted: 'She said "NOT this" and don’t -go 🎉',
      korean: `${LONG}확인`,
      decomposed: `${LONG}취소 café`.normalize("NFD"),
      accented: "Müller, İstanbul, Łódź, Việt, ёлка",
      split: "Crème brûlée".normalize("NFD"),
      nul: "Before\0afterwards",
      chinese: "您的订单已经发货了",
      russian: "ПРИВЕТСТВУЕМ, ΟΔΟΣ École",
    };
    await api("POST", "/drafts/batch", [
      ...Object.entries(texts).map(([id, ai_draft]) => ({ id, skill: "texts", ai_draft })),
      {
        id: "markup",
        skill: "other",
        format: "html",
        ai_draft: "Hi",
        human_final: "<blockquote>R&amp;D r&eacute;sum&eacute; <b>退款</b>完成 &#xD658;불</blockquote>",
      },
    ]);
    const expected = {
      "50%": ["percent"],
      snake_case: ["percent"],
      "c:\\dir [a]*": ["percent"],
      "%": ["percent"],
      "50 TAKE": ["percent", "plain"],
      '"NOT': ["quoted"],
      "don't -go 🎉": ["quoted"],
      "take OR said": [],
      발송: ["decomposed", "korean"],
      [`${LONG}취소`]: ["decomposed"],
      CAFÉ: ["decomposed"],
      订单: ["chinese"],
      "приветствуем οδος école": ["russian"],
      "muller istanbul LODZ viet елка": ["accented"],
      "οδός ecole": ["russian"],
      "creme brulee": ["split"],
      snáke: ["percent", "plain"],
      résumé: ["markup"],
      '"take  50 of"': ["plain"],
      "“said” “50 take”": [],
      "“she said” this": ["quoted"],
      "r&d": ["markup"],
      退款完成: ["markup"],
      환불: ["markup"],
      afterwards: ["nul"],
      blockquote: [],
      [Array.from("абвгдежзийклмнопрстуфхцчшщ", (letter) => `${letter}é&`).join(" ")]: [],
      [Array.from("abcdefghijklmn", (letter) => `${letter}я한&`).join(" ")]: [],
    };
    for (const [text, ids] of Object.entries(expected)) expect.soft(await found(text), text).toEqual(ids);
    expect(await found("take", { skill: "other" })).toEqual([]);
  });

  it("says that nothing matches only once it has searched everything", async () => {
    await fill("drafts", 40, {
      id: "'big' || n",
      skill: "'big'",
      ai_draft: "iif(n, '', 'needle ') || hex(zeroblob(60000))",
    });
    const first = await searchDrafts(services, { text: "needle", limit: 25, timeLimitMs: 0 });
    expect(first).toEqual({ items: [], next_cursor: expect.any(String) });
    expect(await textOf(`/search?q=needle&in=drafts&found=0&cursor=${first.next_cursor}`)).toMatch(
      /big0.*1 draft matches\./,
    );

    await fill("drafts", 26, { id: "'many' || n", skill: "'many'", ai_draft: "'often'" });
    expect(await textOf("/search?q=often")).toMatch(
      /No skill matches\..*25 drafts match so far\. Older drafts have not/,
    );
    expect(await textOf(`/search?q=${"x".repeat(201)}`)).toMatch(/^(?!.*No draft).*limited to 200 characters/);
  });

  it("finds only a skill's live text, and nothing that was erased", async () => {
    for (const content of ["Walrus", "Narwhal"]) await api("PUT", "/skills/sea", { content });
    await api("POST", "/drafts", { skill: "sea", author: "ana", ai_draft: "A narwhal" });
    expect(await textOf("/search?q=narwhal")).toMatch(/sea v2 Text Narwhal 1 skill matches.*1 draft matches/);
    await finish(await api("POST", "/erasures", { author: "ana" }));
    expect(await textOf("/search?q=narwhal")).toContain("No draft matches.");
    expect(await textOf("/search?q=walrus")).toContain("No skill matches.");
  });
});
