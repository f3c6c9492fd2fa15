import { describe, expect, it } from "vitest";
import { add, check, optimise, passing, replace, SKILL } from "./lab.ts";

const SEEDS = Array.from({ length: 3 }, (_, seed) => seed);
const AB = [check("a"), check("b")];

describe.each([
  { cases: 1, changes_at_once: 1 },
  { cases: 1, changes_at_once: 16 },
  { cases: 5, changes_at_once: 16 },
  { cases: 20, changes_at_once: 1 },
  { cases: 20, changes_at_once: 16 },
  { cases: 400, changes_at_once: 16 },
])("with outputs that never vary, $cases cases and $changes_at_once changes at once", (shape) => {
  const each = async (setting, verify) => {
    for (const seed of SEEDS) verify(await optimise({ ...shape, ...setting, seed }));
  };

  it("keeps the lines that help and no others, and stops at the target", () =>
    each(
      {
        items: AB,
        changes: [add("- Idle."), add("- Do A."), add("- Do B.", "b")],
        write: (skill) => passing({ a: skill.includes("Do A"), b: skill.includes("Do B") }),
      },
      ({ best, reason, verdict, test }) => {
        expect(best.slice(SKILL.length).trim().split("\n").sort()).toEqual(["- Do A.", "- Do B."]);
        expect([reason, verdict, test.gain]).toEqual(["target_reached", "improved", 1]);
        expect(test.basis).toBe(shape.cases < 8 ? "fresh_samples" : "held_out");
      },
    ));

  it("keeps nothing where nothing matters, and stops after 15 rounds", () =>
    each(
      { items: AB, budget_usd: 20, write: (_, n) => passing({ a: n % 2, b: n % 3 === 0 }) },
      ({ best, reason, rounds, verdict }) => {
        expect([best, reason, verdict]).toEqual([SKILL, "plateau", "no_gain"]);
        expect(rounds.length).toBeGreaterThanOrEqual(15);
      },
    ));

  it("drops a change that gains on its own check what it loses on a heavier one", () =>
    each(
      {
        items: [check("a"), check("b", { weight: 2 })],
        rounds: 4,
        changes: [add("- Trade.")],
        write: (skill) => passing({ a: skill.includes("Trade"), b: !skill.includes("Trade") }),
      },
      ({ best }) => expect(best).toBe(SKILL),
    ));

  it("finds a gain on another check than the one that the editor named", () =>
    each(
      {
        items: AB,
        rounds: 4,
        changes: [add("- Do B.", "a")],
        write: (skill) => passing({ b: skill.includes("Do B") }),
      },
      ({ best }) => expect(best).toBe(`${SKILL}- Do B.\n`),
    ));

  it("keeps a tie only where it shortens the skill", () =>
    each(
      {
        items: AB,
        rounds: 3,
        changes: [replace("Use long sentences.", ""), add("- Idle."), replace("Sign with the team's name.", "")],
        write: (skill) => passing({ b: skill.includes("Sign with") }),
      },
      ({ verdicts, verdict }) => {
        expect(verdicts).toEqual(["shorter", "no_help", "no_help"]);
        expect(verdict).toBe("no_gain");
      },
    ));

  it("chooses between overlapping rewordings of one line", () =>
    each(
      {
        changes: [replace("long sentences", "very long sentences"), replace("Use long", "Please use short")],
        write: (skill) => passing({ a: skill.includes("short") }),
      },
      ({ best }) => expect(best).toBe(SKILL.replace("Use long", "Please use short")),
    ));

  it("prunes a line that a later one makes redundant, and a useless one that was added with a good one", () =>
    each(
      {
        items: [...AB, check("c")],
        changes: [add("- Do A."), add("- Do all.\n- Hum a tune.", "b")],
        write: (skill) =>
          passing({ a: /Do (A|all)/.test(skill), b: skill.includes("Do all"), c: skill.includes("Do all") }),
      },
      ({ best, rounds }) => {
        expect(best).toBe(`${SKILL}- Do all.\n`);
        const { change } = rounds.findLast(({ verdict }) => verdict === "shorter");
        expect(change.description).toBe("Prune a line that this run added: - Hum a tune.");
      },
    ));

  it("keeps no change that breaks a guard on a few of the cases", () =>
    each(
      {
        items: [...AB, check("g", { guard: true })],
        rounds: 8,
        changes: [add("- Do A loudly.")],
        write: (skill, n) => passing({ a: skill.includes("Do A"), g: !skill.includes("loudly") || n % 5 }),
      },
      ({ best }) => expect(best).toBe(SKILL),
    ));

  it("reworks a change that breaks a guard, twice at most", async () => {
    const setting = {
      items: [check("a"), check("g", { guard: true })],
      rounds: 1,
      write: (skill) => passing({ a: skill.includes("Do A"), g: !skill.includes("loudly") }),
    };
    const loud = [1, 2, 3, 4].map((n) => add(`- Do A loudly ${n}.`));
    await each({ ...setting, changes: loud }, ({ best, verdicts, prompts }) => {
      expect([best, verdicts, prompts.length]).toEqual([SKILL, ["breaks_guard"], 3]);
      expect(prompts[1]).toContain("The guard g fails more often");
    });
    await each({ ...setting, changes: [loud[0], add("- Do A.")] }, ({ best }) =>
      expect(best).toBe(`${SKILL}- Do A.\n`),
    );
  });
});

describe("with noisy outputs", () => {
  const noisy = (chanceOf) => (skill, _case, random) => passing({ a: random() < chanceOf(skill), b: random() < 0.6 });

  it("rarely reports noise as a gain", async () => {
    let improved = 0;
    for (let seed = 0; seed < 60; seed++) {
      const run = await optimise({
        items: AB,
        cases: seed % 2 ? 1 : 16,
        rounds: 8,
        budget_usd: 0.3,
        seed,
        write: noisy(() => 0.5),
      });
      if (run.verdict === "improved") improved += 1;
    }
    expect(improved).toBeLessThanOrEqual(3);
  });

  it("finds a real gain, and gives the same run for the same seed", async () => {
    const setting = {
      items: AB,
      cases: 40,
      rounds: 8,
      changes: [add("- Do A.")],
      write: noisy((skill) => (skill.includes("Do A") ? 0.95 : 0.2)),
    };
    const run = await optimise(setting);
    expect(run.best).toContain("- Do A.");
    expect(run.verdict).toBe("improved");
    expect(await optimise(setting)).toEqual(run);
  });

  it("shows neither the search nor the editor a held-out case", async () => {
    const { samples, prompts } = await optimise({
      items: AB,
      cases: 12,
      rounds: 8,
      changes: [add("- Do A.")],
      write: (skill, n) => `Case <${n}> ${passing({ a: skill.includes("Do A") })}`,
    });
    const casesOf = (isTest) =>
      new Set(
        samples.filter(({ phase }) => phase.startsWith("test") === isTest).map(({ output }) => /<\d+>/.exec(output)[0]),
      );
    expect([casesOf(true).size, casesOf(false).size]).toEqual([4, 8]);
    expect([...casesOf(true)].filter((mark) => casesOf(false).has(mark) || prompts.join().includes(mark))).toEqual([]);
  });
});

describe("rounds", () => {
  const never = () => "Out";

  it("logs measured scores where one change is tried at a time", async () => {
    const items = [check("a", { weight: 3 }), check("b"), check("c")];
    const { rounds } = await optimise({
      items,
      rounds: 1,
      changes: [add("- Do A.")],
      write: (skill) => passing({ a: skill.includes("Do A"), b: true }),
    });
    expect(rounds[0]).toMatchObject({ verdict: "helps", before: expect.closeTo(0.2), after: expect.closeTo(0.8) });
  });

  it("keeps no gain below min_delta", async () => {
    const setting = {
      items: [check("a"), check("b", { weight: 9 })],
      rounds: 1,
      changes: [add("- Do A.")],
      write: (skill) => passing({ a: skill.includes("Do A") }),
    };
    expect((await optimise(setting)).verdicts).toEqual(["helps"]);
    expect((await optimise({ ...setting, min_delta: 0.15 })).verdicts).toEqual(["no_help"]);
  });

  it("repairs an unusable change three times, and then logs a crash", async () => {
    const { verdicts, prompts } = await optimise({
      rounds: 1,
      write: never,
      edit: () => [replace("{{customer}}", "all")],
    });
    expect([verdicts, prompts.length]).toEqual([["unusable"], 4]);
    expect(prompts[3]).toContain("loses the placeholder customer");
  });

  it("repairs a change only once if it came with others, and appends an addition whose old_text is stray", async () => {
    const stray = replace("Does it contain [a]?", "- Do A.", "a", "add_rule");
    const misplaced = replace("## Rules", "## Rules\n- Do B.", "a", "add_rule");
    const edit = (prompt) => (prompt.includes("<change>") ? [misplaced] : [stray, misplaced]);
    const { rounds, best } = await optimise({
      rounds: 2,
      write: (skill) => passing({ a: skill.includes("Do A") }),
      edit,
    });
    expect(rounds).toMatchObject([
      { verdict: "helps", repairs: 0 },
      { verdict: "unusable", repairs: 1 },
    ]);
    expect(best).toBe(`${SKILL}- Do A.\n`);
  });

  it("asks for a repair of a rewording that has no old_text", async () => {
    const { rounds, prompts } = await optimise({ rounds: 1, write: never, edit: () => [replace(null, "Be brief.")] });
    expect(rounds[0]).toMatchObject({ verdict: "unusable", detail: "The change has no old_text.", candidate: null });
    expect(prompts[1]).toContain('"old_text":null');
  });

  it("replays the first release's journals, where a missing old_text is the text (none)", async () => {
    const write = (skill) => passing({ a: skill.includes("Do A") });
    const run = (kind) => optimise({ rounds: 1, write, edit: () => [replace("(none)", "- Do A.", "a", kind)] });
    expect((await run("add_rule")).rounds[0]).toMatchObject({ verdict: "helps", repairs: 0 });
    expect((await run("reword")).rounds[0]).toMatchObject({ verdict: "unusable", repairs: 3 });
  });

  it("skips a round whose calls are refused, and counts no zero for it", async () => {
    const { rounds } = await optimise({
      rounds: 1,
      changes: [add("- Taboo.")],
      write: (skill) => (skill.includes("Taboo") ? null : "Out"),
    });
    expect(rounds[0]).toMatchObject({ verdict: "missing_data", detail: "Refused.", after: null });
  });

  it("changes strategy after five discards, and shows the editor what was tried", async () => {
    const { prompts, rounds } = await optimise({ changes_at_once: 1, write: never });
    expect(rounds.map(({ strategy }) => strategy)).toEqual(
      [null, "combine", "opposite"].flatMap((name) => Array(5).fill(name)),
    );
    expect(prompts.findIndex((prompt) => prompt.includes("still not understood"))).toBe(5);
    expect(prompts[1]).toContain("no_help: Try - Filler 1.0.");
  });

  it("stops when changes only undo each other", async () => {
    const edit = (prompt) => [
      prompt.includes("- Do A.\n") && /<skill>[^<]*Do A/.test(prompt) ? replace("- Do A.", "") : add("- Do A."),
    ];
    const run = await optimise({
      items: AB,
      edit,
      write: (skill) => passing({ a: skill.includes("Do A") }),
      changes_at_once: 1,
    });
    expect([run.reason, run.best, run.rounds.length]).toEqual(["oscillation", `${SKILL}- Do A.\n`, 5]);
  });

  it("does not call the editor if the skill already meets its target", async () => {
    const run = await optimise({ write: () => passing({ a: true }), consecutive: 4 });
    expect([run.reason, run.verdict, run.prompts.length, run.samples.length]).toEqual([
      "target_reached",
      "no_gain",
      0,
      24,
    ]);
  });

  it("reserves budget for the final test", async () => {
    const run = await optimise({
      items: AB,
      cases: 20,
      budget_usd: 0.15,
      changes_at_once: 1,
      changes: [add("- Do A.")],
      write: (skill) => passing({ a: skill.includes("Do A") }),
    });
    expect([run.reason, run.verdict]).toEqual(["budget", "improved"]);
    expect(run.spent).toBeLessThanOrEqual(0.15);
  });
});
