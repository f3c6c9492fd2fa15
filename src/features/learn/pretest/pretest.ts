// Tries new rules before they are applied or proposed, by writing a few past drafts again with and without them.

import { mean } from "../../../lib/stats/summary.ts";
import { truncate } from "../../../lib/text/strings.ts";
import type { Job } from "../../../platform/jobs/job.ts";
import { hasModel } from "../../../platform/llm/gateway.ts";
import { findFiles } from "../../../skills/files.ts";
import { classifyRisks, type Risk } from "../../../skills/gate.ts";
import { withLayer } from "../../../skills/layers.ts";
import { resolveForContext } from "../../../skills/learned-rules.ts";
import { tryApplyChanges } from "../../../skills/proposals/proposal.ts";
import { promptOf } from "../../../skills/skill-file.ts";
import { LONGEST } from "../evidence.ts";
import type { Raised } from "../evolve.ts";
import type { Example } from "../finding.ts";
import { breaks } from "../miner/observe.ts";
import { changesFor } from "../pattern.ts";
import { isWithin } from "../scope.ts";
import { type SkillState, textOf, versionOf } from "../skill-state.ts";
import { keptContent, losesContent, type Pretest, shareIn } from "./measure.ts";
import { Writer } from "./writer.ts";

const INPUTS = 4;
const LONGEST_DRAFT = 6000;
const SAMPLES_KEPT = 2;
const SAMPLE_LENGTH = 1500;
const LOSES_CONTENT: Risk = {
  code: "loses_content",
  detail: "Tried on past inputs, the drafts lost much of what people had kept.",
};

/** One past input, written without the new rules and with them. */
interface Trial {
  example: Example;
  without: string;
  with: string;
}

/** The same rules with what the test showed: one may be reworded, and one that loses content goes to a person. */
export async function pretest(job: Job, skill: SkillState, raised: Raised[], examples: Example[]): Promise<Raised[]> {
  const chosen = chooseInputs(raised, examples);
  if (chosen.length === 0 || !hasModel(job.env) || !skill.settings.model_analysis) return raised;
  const writer = new Writer(job, skill.settings, await job.step("pretest:files", () => findFiles(job.db, skill.name)));
  const under = (rules: Raised[]) => (example: Example) => ({ example, prompt: promptWith(skill, rules, example) });

  const drafts = await writer.write(
    "both",
    chosen.flatMap((example) => [under([])(example), under(raised)(example)]),
  );
  const together = chosen.flatMap((example, at): Trial[] => {
    const [without, withRules] = drafts.slice(2 * at);
    return without && withRules ? [{ example, without, with: withRules }] : [];
  });
  if (together.length === 0) return raised;
  /** The trials with the drafts that these rules give instead, or nothing if any is missing. */
  const again = async (key: string, rules: Raised[], trials: Trial[]): Promise<Trial[] | undefined> => {
    const texts = await writer.write(
      key,
      trials.map(({ example }) => under(rules)(example)),
    );
    return texts.includes(null) ? undefined : trials.map((trial, at) => ({ ...trial, with: texts[at] as string }));
  };

  const harmful = await findHarmful(raised, together, again);
  const harmless = (rules: Raised[]): Raised[] => rules.filter((_, at) => !harmful.has(raised[at] as Raised));
  const needsOwnDrafts = harmful.size > 0 && harmful.size < raised.length;
  const first = (needsOwnDrafts && (await again("harmless", harmless(raised), together))) || together;
  const keptBy = async (key: string, trials: Trial[], side: "with" | "without"): Promise<(number | null)[]> =>
    countKept(
      writer,
      key,
      raised,
      trials.map((trial) => ({ ...trial.example, draft: trial[side] })),
    );
  const [before, kept] = [await keptBy("without", first, "without"), await keptBy("with", first, "with")];

  const isIgnored = (rule: Raised, at: number): boolean => {
    const count = trialsOf(rule, first).length;
    return count > 1 && (kept[at] ?? count) * 2 <= count && rule.line_edits.length === 0 && !harmful.has(rule);
  };
  const reworded = raised.map((rule, at) =>
    isIgnored(rule, at) ? { ...rule, rule: rule.second_wording ?? rule.rule } : rule,
  );
  const second = raised.some(isIgnored) ? await again("reworded", harmless(reworded), first) : undefined;
  const keptThen = second && !losesContent(second.map(sharesOf)) ? await keptBy("reworded", second, "with") : [];

  return raised.map((rule, at) => {
    const isBetter = isIgnored(rule, at) && (keptThen[at] ?? 0) > (kept[at] ?? 0);
    const trials = trialsOf(rule, harmful.get(rule) ?? (isBetter && second ? second : first));
    if (trials.length === 0) return rule;
    const followed = {
      followed_without: before[at] ?? null,
      followed_with: harmful.has(rule) ? null : ((isBetter ? keptThen : kept)[at] ?? null),
    };
    return {
      ...(isBetter ? (reworded[at] as Raised) : rule),
      ...classifyRisks([...rule.reasons, ...(harmful.has(rule) ? [LOSES_CONTENT] : [])]),
      pretest: { ...reportOf(rule, trials), ...followed, is_reworded: isBetter },
    };
  });
}

/** The inputs that between them show the most rules at work, newest first. */
function chooseInputs(raised: Raised[], examples: Example[]): Example[] {
  const usable = examples
    .filter(({ input = "", draft }) => input.trim() && input.length < LONGEST.input && draft.length <= LONGEST_DRAFT)
    .reverse();
  const chosen: Example[] = [];
  const worth = ({ id }: Example): number =>
    raised.reduce(
      (total, { draft_ids }) =>
        total + (draft_ids.includes(id) ? 1 / (1 + chosen.filter((other) => draft_ids.includes(other.id)).length) : 0),
      0,
    );
  while (chosen.length < INPUTS) {
    const [best] = usable
      .filter((example) => !chosen.some(({ input }) => input === example.input))
      .sort((a, b) => worth(b) - worth(a));
    if (!best || worth(best) === 0) break;
    chosen.push(best);
  }
  return chosen;
}

/** The prompt that this input's author would be served, in its situation, once these rules were in. */
function promptWith(skill: SkillState, rules: Raised[], { author, context }: Example): string {
  const own = (layer: string | null): Raised[] => rules.filter((rule) => rule.layer === layer);
  const prompt = (layer: string | null): string => {
    const content = own(layer).reduce(
      (text, rule) => {
        const patched = tryApplyChanges(text, changesFor(rule), skill.settings);
        return patched.ok ? patched.content : text;
      },
      textOf(skill, layer),
    );
    return resolveForContext(promptOf(content), context ?? {});
  };
  if (!author || (own(author).length === 0 && !versionOf(skill, author))) return prompt(null);
  return withLayer(prompt(null), prompt(author), new Map(own(author).map(({ rule, stance }) => [rule, stance])));
}

const trialsOf = (rule: Raised, trials: Trial[]): Trial[] => trials.filter(({ example }) => isWithin(example, rule));

function sharesOf(trial: Trial): { without: number; with: number } {
  const content = keptContent(trial.example);
  return { without: shareIn(trial.without, content), with: shareIn(trial.with, content) };
}

/**
 * If the rules together lose content, halves them until the ones that do it are found. Where no half does it alone, or
 * the money runs out, all that are left are suspect. Gives each with the trials that show it.
 */
async function findHarmful(
  rules: Raised[],
  trials: Trial[],
  again: (key: string, rules: Raised[], trials: Trial[]) => Promise<Trial[] | undefined>,
  key = "half",
): Promise<Map<Raised, Trial[]>> {
  if (!losesContent(trials.map(sharesOf))) return new Map();
  const suspects = (some: Raised[]): [Raised, Trial[]][] => some.map((rule) => [rule, trials]);
  const found: [Raised, Trial[]][] = [];
  const middle = Math.ceil(rules.length / 2);
  for (const [at, half] of (rules.length > 1 ? [rules.slice(0, middle), rules.slice(middle)] : []).entries()) {
    const alone = await again(`${key}:${at}`, half, trials);
    found.push(...(alone ? await findHarmful(half, alone, again, `${key}:${at}`) : suspects(half)));
  }
  return new Map(found.length > 0 ? found : suspects(rules));
}

/** For each rule, how many of the drafts in its scope keep it. Code tests what it can, and a model the rest. */
async function countKept(writer: Writer, key: string, rules: Raised[], written: Example[]): Promise<(number | null)[]> {
  const byCode = written.map(({ draft }) => rules.map(({ habit }) => habit && breaks(habit, draft)));
  // "Shorter than otherwise" cannot be told from one text.
  const untested = rules.filter(({ habit }, at) => byCode[0]?.[at] === undefined && habit?.kind !== "length");
  const judged =
    untested.length > 0
      ? await writer.judge(
          `judge:${key}`,
          untested.map(({ rule }) => rule),
          written.map(({ draft }) => draft),
        )
      : [];
  return rules.map((rule, at) => {
    const verdicts = written.flatMap((example, place) => {
      const isBroken = byCode[place]?.[at];
      return isWithin(example, rule)
        ? [isBroken === undefined ? judged[place]?.[untested.indexOf(rule)] : !isBroken]
        : [];
    });
    return verdicts.includes(undefined) ? null : verdicts.filter(Boolean).length;
  });
}

function reportOf(
  { draft_ids }: Raised,
  trials: Trial[],
): Omit<Pretest, "followed_with" | "followed_without" | "is_reworded"> {
  const shares = trials.map(sharesOf);
  const shows = ({ example }: Trial): number => Number(draft_ids.includes(example.id));
  return {
    inputs: trials.length,
    content_without: mean(shares.map((share) => share.without)),
    content_with: mean(shares.map((share) => share.with)),
    samples: trials
      .toSorted((a, b) => shows(b) - shows(a))
      .slice(0, SAMPLES_KEPT)
      .map((trial) => ({
        draft_id: trial.example.id,
        without: truncate(trial.without, SAMPLE_LENGTH),
        with: truncate(trial.with, SAMPLE_LENGTH),
      })),
  };
}
