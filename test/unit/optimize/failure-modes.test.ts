import { describe, expect, it } from "vitest";
import { allocateBudget, extraPairsWithin, priceExtension } from "../../../src/features/optimize/checklist/budget.ts";
import { estimateEffects } from "../../../src/features/optimize/checklist/effects.ts";
import { FailureModeIndex } from "../../../src/features/optimize/checklist/failure-modes.ts";
import { resolveLimits } from "../../../src/features/optimize/options.ts";
import { confidenceLevel, MAX_EXTENSIONS } from "../../../src/features/optimize/result.ts";
import { toRoundEffect } from "../../../src/features/optimize/search/effect.ts";
import { SearchState } from "../../../src/features/optimize/search/state.ts";
import { normalizeProtectedTexts } from "../../../src/features/optimize/search/validate.ts";
import { pairedTInterval, tCriticalValue } from "../../../src/lib/stats/hypothesis-tests.ts";
import { seededRandom } from "../../../src/lib/stats/random.ts";
import { mean } from "../../../src/lib/stats/summary.ts";
import { add, replace, SKILL } from "./lab.ts";

/** `reasons` gives each check's reason for failing, or null if it passed. */
const sample = (reasons, patchIds = [], caseId = "one") => ({
  caseId,
  patchIds,
  results: Object.entries(reasons).map(([id, reason]) => ({
    id,
    reason: reason ?? "Fine.",
    result: reason ? "FAIL" : "PASS",
    guard: false,
    share: 0.5,
  })),
});
const times = (count, make) => Array.from({ length: count }, make);

describe("a change's target", () => {
  it.each([
    ["The reply is sarcastic.", "The reply has no deadline.", "Give a deadline in the reply."],
    ["回复很讽刺。", "回复没有期限。", "在回复中写明期限。"],
  ])("is the check whose failures its description echoes: %s", (tone, action, description) => {
    const index = new FailureModeIndex().update(times(6, () => sample({ tone, action })));
    expect(index.targetOf({ check_id: "tone", description })).toMatchObject({
      checkNamedByEditor: "tone",
      check: "action",
    });
  });

  it("is the named check if the description shares only common words", () => {
    const index = new FailureModeIndex().update(
      times(6, () => sample({ tone: "The reply is rude", action: "The reply ends" })),
    );
    const target = (check_id) => index.targetOf({ check_id, description: "Improve the reply" });
    expect(target("tone")).toEqual({ checkNamedByEditor: "tone", check: "tone", failures: null });
    expect(target("unknown").check).toBeNull();
  });
});

describe("a check's failure modes", () => {
  /** `byCase` has the reasons why `tone` failed on each case. Returns the distinct reasons of each failure mode. */
  function failureModes(byCase, ...keywordLists) {
    const samples = byCase.flatMap((reasons, caseId) =>
      reasons.flatMap((tone) => times(5, () => sample({ tone, action: "It has no step" }, [], String(caseId)))),
    );
    const index = new FailureModeIndex().update(samples);
    const targets = keywordLists.map((keywords) => index.targetOf({ check_id: "action", description: "", keywords }));
    return index
      .failureModesOf("tone", targets)
      .map((failures) => [...new Set([...failures].map(({ reason }) => reason))].sort().join(" | "))
      .sort();
  }

  it("are found without any change, and words that go together count once", () => {
    expect(failureModes([["Rude and curt"], ["Much jargon"]])).toEqual(["Much jargon", "Rude and curt"]);
  });

  it("ignore a word that all of the check's failures have", () => {
    expect(failureModes([["Style: rude"], ["Style: jargon"]])).toEqual(["Style: jargon", "Style: rude"]);
  });

  it("join words that take turns on the same cases, but not words that also occur together", () => {
    expect(failureModes([["Rude", "Impolite"], ["Jargon"]])).toEqual(["Impolite | Rude", "Jargon"]);
    expect(failureModes([["Rude", "Jargon", "Rude jargon"]])).toEqual(["Jargon | Rude jargon", "Rude | Rude jargon"]);
  });

  it("are not used if the wording is too varied, unless the editor lists the words", () => {
    const [rude, jargon] = [
      ["Curt", "Impolite", "Rude"],
      ["Acronyms", "Jargon", "Technical"],
    ];
    const byCase = [...rude, ...jargon].map((reason) => [reason]);
    expect(failureModes(byCase)).toEqual([]);
    expect(failureModes(byCase, [...rude, "it", "unheard"], jargon)).toEqual([jargon.join(" | "), rude.join(" | ")]);
  });
});

it("credits each change with the failure mode that it cures, though the check passes only with both", () => {
  const toneOf = (patchIds) =>
    [!patchIds.includes("1.0") && "sarcastic", !patchIds.includes("2.0") && "jargon"].filter(Boolean).join(", ") ||
    null;
  const samples = [[], ["1.0", "3.0"], ["2.0"], ["3.0"], ["1.0"], ["1.0", "2.0"]].flatMap((patchIds) =>
    times(4, () => sample({ tone: toneOf(patchIds), action: "No step" }, patchIds)),
  );
  const index = new FailureModeIndex().update(samples);
  const changes = ["Not sarcastic", "Less jargon", "Ban jargon"].map((description, n) => ({
    patchId: `${n + 1}.0`,
    target: index.targetOf({ check_id: "action", description }),
    status: n === 0 ? "kept" : "pending",
  }));
  const gains = estimateEffects(samples, changes, index).map(({ before, after }) => after - before);
  expect(gains[1]).toBeGreaterThan(0.35);
  expect(gains[2]).toBeLessThan(0.02);
});

describe("a change that is aimed at one of five checks, which pass 30% of the time", () => {
  /** The effects that 60 experiments report. `gains` has the change's true effect on each check. */
  function reportedEffects(gains, sampleCount) {
    const random = seededRandom(`effects ${gains} ${sampleCount}`);
    const changes = [
      { patchId: "1.0", target: { checkNamedByEditor: "0", check: "0", failures: null }, status: "pending" },
    ];
    return times(60, () => {
      const samples = times(sampleCount, (_, n) => {
        const reasons = gains.map((gain) => (random() < 0.3 + (n % 2) * gain ? null : "No."));
        const one = sample({ ...reasons }, n % 2 ? ["1.0"] : [], `case ${(n >> 1) % 8}`);
        return { ...one, results: one.results.map((result) => ({ ...result, share: 0.2 })) };
      });
      return toRoundEffect(estimateEffects(samples, changes, new FailureModeIndex().update(samples))[0], 0, 0);
    });
  }

  it.each([
    [[0, 0, 0, 0, 0]],
    [[0.5, 0, 0, 0, 0]],
    [[0, -0.25, 0, 0, 0]],
    [[0.15, 0.15, 0.15, 0.15, 0.15]],
    [[0.3, 0.3, 0.3, 0.3, 0.3]],
    [[0.6, 0.6, 0.6, 0.6, 0.6]],
  ])("gets an interval that holds its true effect, if that is %j", (gains) => {
    const truth = mean(gains);
    const effects = [16, 48].flatMap((sampleCount) => reportedEffects(gains, sampleCount));
    const coverage = mean(effects.map(({ interval }) => Number(interval.low <= truth && truth <= interval.high)));
    expect(coverage).toBeGreaterThan(0.9);
  });

  it("is credited with a gain on all of them", () => {
    expect(mean(reportedEffects([0.3, 0.3, 0.3, 0.3, 0.3], 48).map(({ gain }) => gain))).toBeCloseTo(0.3, 1);
  });
});

it("caches a reworded body apart from the lines that are added to it", () => {
  const state = new SearchState(SKILL, normalizeProtectedTexts([], []));
  const [kept] = [add("- Kept."), add("- Pending."), replace("long", "short")].map((change) =>
    state.openRound({ change }),
  );
  state.decide(kept, "helps");
  const reworded = SKILL.replace("long", "short");
  expect(state.cachePrefixes(["1.0", "2.0", "3.0"])).toEqual([reworded, `${reworded}- Kept.\n`]);
  expect(state.cachePrefixes(["2.0"])).toEqual([SKILL, SKILL]);
});

describe("the final test", () => {
  it("gets from a tenth to a fifth of the budget, by what the gain needs", () => {
    const budget = { budgetUsd: 1, remainingUsd: 1, sampleUsd: 1 / 161 };
    const reserved = (neededPairs) =>
      allocateBudget(budget, resolveLimits({}), { cases: 8, neededPairs }).reservedPairs;
    expect([0, 12, 99].map(reserved)).toEqual([8, 12, 16]);
  });

  it("is offered more samples at a price that covers every case", () => {
    const prices = { sampleUsd: 0.007, worstCaseCallUsd: 0.05 };
    const { min_usd, suggested_usd } = priceExtension(10, 8, prices);
    expect([extraPairsWithin(min_usd, prices), extraPairsWithin(suggested_usd, prices)]).toEqual([9, 33]);
  });

  it("adds no cent to a price because of floating-point error", () => {
    expect(priceExtension(10, 10, { sampleUsd: 0.05, worstCaseCallUsd: 0 }).min_usd).toBe(1.1);
  });

  it("has the critical values of Student's t at 97.5%", () => {
    expect([5, 7, 30].map((df) => tCriticalValue(df, 0.975).toFixed(2))).toEqual(["3.16", "2.84", "2.36"]);
  });

  it("finds a false gain in at most 5% of runs, even if every extension is bought", () => {
    const random = seededRandom("null");
    const runs = times(3000, () => {
      const differences = [];
      return times(MAX_EXTENSIONS + 1, (_, extensions) => {
        differences.push(...times(8 * 3 ** extensions, () => random() - random()));
        return pairedTInterval(differences, confidenceLevel({ extensions })).low > 0;
      }).includes(true);
    });
    expect(runs.filter(Boolean).length / runs.length).toBeLessThanOrEqual(0.05);
  });
});
