import { saysOutright, splitCondition, underCondition } from "../skills/conditions.ts";
import { alreadySays, type GateVerdict, gateRule, type Risk, roomRisks, verdictOf } from "../skills/gate.ts";
import { mustApply } from "../skills/proposals/apply.ts";
import { risksOf } from "../skills/risks/risk.ts";
import type { Rule } from "../skills/rules.ts";
import { type Example, MIN_OCCURRENCES } from "./finding.ts";
import type { Fitted } from "./fit.ts";
import { changesFor, type Pattern, patternOf } from "./pattern.ts";
import { covers, isWithin } from "./scope.ts";
import { type SkillState, textOf } from "./skill-state.ts";

/** A tag with more values than this names customers or cases, not kinds of situation. */
const MAX_SITUATIONS = 6;
const PLAIN_TAG = /^[\p{Ll}\p{Lo}]{1,20}(?:[_ -][\p{Ll}\p{Lo}]{1,20})?$/u;

export interface Evolution {
  raised: (Pattern & GateVerdict)[];
  /** Habits that are not raised, because their rule already stands, waits or was rejected. */
  known: (Pattern & { status: Rule["status"] })[];
  /** The waiting suggestions from other skills whose rule this skill's own drafts now raise. */
  overtaken: string[];
}

/** Decides what becomes of each finding. The team's go first and then the best supported, since room is limited. */
export function planEvolution(findings: Fitted[], skill: SkillState, examples: Example[], language: string): Evolution {
  const evolution: Evolution = { raised: [], known: [], overtaken: [] };
  const texts = new Map<string | null, string>();
  const textNow = (layer: string | null): string => texts.get(layer) ?? textOf(skill, layer);
  const finals = examples.map(({ final }) => final);
  const idOf = (rule: Rule): string => rule.origin?.proposal_id ?? "";
  const suggested = skill.rules.filter((rule) => skill.suggestedIds.includes(idOf(rule)));
  const own = skill.rules.filter((rule) => !suggested.includes(rule));

  for (const finding of findings.toSorted(
    (a, b) => Number(Boolean(a.layer)) - Number(Boolean(b.layer)) || b.followed - a.followed,
  )) {
    const { layer, condition } = finding;
    const pattern = patternOf(finding, language);
    const whole = layer ? `${textNow(null)}\n${textNow(layer)}` : textNow(null);
    const content = underCondition(whole, condition);

    const raisedNow = evolution.raised.map((other) => ({ ...other, text: other.rule, status: "pending" as const }));
    if (knownAs(finding, raisedNow, examples)) continue;
    // A habit that looked weak in a wider scope may turn out to be firm in this one.
    const rules = own.filter((rule) => covers(finding, rule) || !skill.weakIds.includes(idOf(rule)));
    // The model's patterns were compared with the skill already, and a correction reads like the line that it corrects.
    const isSaid = finding.found_by !== "model" && saysOutright(content, finding.rule);
    const status = knownAs(finding, rules, examples) ?? (isSaid ? "standing" : undefined);
    if (status) {
      evolution.known.push({ ...pattern, status });
      continue;
    }
    const { reasons } = gateRule(finding, { content, finals, autoApply: skill.settings.auto_apply });
    const verdict = verdictOf([...reasons, ...roomRisks(whole), ...scopeRisks(finding, examples)]);
    if (verdict.classification === "risky" && knownAs(finding, suggested, examples)) {
      evolution.known.push({ ...pattern, status: "pending" });
      continue;
    }
    evolution.raised.push({ ...pattern, ...verdict });
    if (verdict.classification === "risky") continue;
    texts.set(layer, mustApply(textNow(layer), changesFor(pattern), skill.settings));
    evolution.overtaken.push(
      ...suggested.filter((rule) => rule.key === finding.key && covers(finding, rule)).map(idOf),
    );
  }
  return evolution;
}

/** The status of the rule that has dealt with this habit in its scope, if one has. */
function knownAs(
  finding: Fitted,
  rules: Pick<Rule, "key" | "text" | "status" | "layer" | "condition">[],
  examples: Example[],
): Rule["status"] | undefined {
  const same = rules.filter(
    ({ key, text }) => key === finding.key || alreadySays([splitCondition(text).bare], finding.rule),
  );
  // A narrower rule settles it too, unless enough drafts show the habit outside that rule's scope.
  const narrower = same.filter((rule) => covers(finding, rule));
  const beyond = examples.filter(
    (example) => finding.draft_ids.includes(example.id) && !narrower.some((rule) => isWithin(example, rule)),
  );
  const refusedHere = narrower.find(({ status, layer }) => status === "rejected" && layer === finding.layer);
  return (
    same.find((rule) => covers(rule, finding)) ??
    refusedHere ??
    (beyond.length < MIN_OCCURRENCES ? narrower[0] : undefined)
  )?.status;
}

function scopeRisks({ condition, found_by, basis }: Fitted, examples: Example[]): Risk[] {
  const values = new Set(examples.map(({ context }) => condition && context?.[condition.key]));
  const isPlain =
    !condition || (PLAIN_TAG.test(condition.key) && PLAIN_TAG.test(condition.value) && values.size <= MAX_SITUATIONS);
  const namesSomeone = /customer|client|company|account|user|name|tenant|\bid\b|_id|고객|회사|이름/.test(
    condition?.key ?? "",
  );
  return risksOf([
    [
      !isPlain || namesSomeone,
      "context_tag",
      "Its condition may name a customer or a case, and not a kind of situation.",
    ],
    [basis === "feedback", "feedback", "It rests on comments or ratings, and not on edits."],
    [found_by === "other_skills", "other_skills", "Other skills learned it. This one's drafts only show signs of it."],
  ]);
}
