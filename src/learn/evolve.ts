import { saysOutright, splitCondition, underCondition, withCondition } from "../skills/conditions.ts";
import { alreadySays, type GateVerdict, gateRule, type Risk, roomRisks, verdictOf } from "../skills/gate.ts";
import { type LiveLayer, layerName } from "../skills/layers.ts";
import { mustApply, startingText } from "../skills/proposals/apply.ts";
import type { NewProposal } from "../skills/proposals/submit.ts";
import { risksOf } from "../skills/risks/risk.ts";
import type { Rule } from "../skills/rules.ts";
import type { SkillSettings } from "../skills/settings.ts";
import { checkFor } from "./check.ts";
import { type Example, type Finding, MIN_OCCURRENCES } from "./finding.ts";
import type { Fitted } from "./fit.ts";
import { covers, isWithin } from "./scope.ts";

const EXAMPLES_KEPT = 5;
const EXAMPLE_LENGTH = 300;
/** A tag with more values than this names customers or cases, not kinds of situation. */
const MAX_SITUATIONS = 6;
const PLAIN_TAG = /^[\p{Ll}\p{Lo}]{1,20}(?:[_ -][\p{Ll}\p{Lo}]{1,20})?$/u;

/** A finding as an analysis reports it. Its `rule` is the whole line, with its condition. */
export interface Pattern extends Omit<Fitted, "edits" | "occasion_ids"> {
  frequency: number;
  examples: Finding["edits"];
}

export interface SkillState {
  name: string;
  layers: LiveLayer[];
  settings: SkillSettings;
  rules: Rule[];
}

export interface Evolution {
  raised: (Pattern & GateVerdict)[];
  /** Habits that are not raised, because their rule already stands, waits or was rejected. */
  known: (Pattern & { status: Rule["status"] })[];
}

export function textOf({ name, layers }: SkillState, layer: string | null): string {
  return startingText(
    layerName(name, layer),
    layers.find((live) => live.layer === layer),
  );
}

/** Decides what becomes of each finding. The team's go first and then the best supported, since room is limited. */
export function planEvolution(findings: Fitted[], skill: SkillState, examples: Example[], language: string): Evolution {
  const evolution: Evolution = { raised: [], known: [] };
  const texts = new Map<string | null, string>();
  const textNow = (layer: string | null): string => texts.get(layer) ?? textOf(skill, layer);
  const finals = examples.map(({ final }) => final);

  for (const finding of findings.toSorted(
    (a, b) => Number(Boolean(a.layer)) - Number(Boolean(b.layer)) || b.followed - a.followed,
  )) {
    const { layer, condition } = finding;
    const pattern = patternOf(finding, language);
    const whole = layer ? `${textNow(null)}\n${textNow(layer)}` : textNow(null);
    const content = underCondition(whole, condition);

    const raisedNow = evolution.raised.map((other) => ({ ...other, text: other.rule, status: "pending" as const }));
    if (knownAs(finding, raisedNow, examples)) continue;
    const status =
      knownAs(finding, skill.rules, examples) ?? (saysOutright(content, finding.rule) ? "standing" : undefined);
    if (status) {
      evolution.known.push({ ...pattern, status });
      continue;
    }
    const { reasons } = gateRule(finding, { content, finals, autoApply: skill.settings.auto_apply });
    const verdict = verdictOf([...reasons, ...roomRisks(whole), ...scopeRisks(finding, examples)]);
    evolution.raised.push({ ...pattern, ...verdict });
    if (verdict.classification === "safe")
      texts.set(layer, mustApply(textNow(layer), changesFor(pattern), skill.settings));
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

function scopeRisks({ condition, found_by }: Fitted, examples: Example[]): Risk[] {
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
    [found_by === "other_skills", "other_skills", "Other skills learned it. This one's drafts only show signs of it."],
  ]);
}

function patternOf({ edits, occasion_ids: _, ...finding }: Fitted, language: string): Pattern {
  const short = (text: string): string => text.slice(0, EXAMPLE_LENGTH).toWellFormed();
  const examples = edits
    .filter(({ before, after }) => before || after)
    .slice(0, EXAMPLES_KEPT)
    .map(({ draft_id, before, after }) => ({ draft_id, before: short(before), after: short(after) }));
  const line = finding.condition ? withCondition(finding.rule, finding.condition, language) : finding.rule;
  return {
    ...finding,
    rule: line.replace(/\s+/g, " ").trim(),
    frequency: finding.followed / finding.applies,
    examples,
  };
}

function changesFor({ rule, change }: Pattern): NewProposal["changes"] {
  return [{ kind: "learned_rule", description: change, old_text: "", new_text: rule }];
}

/** Names a habit together with its scope. */
export function ruleKeyOf({ key, layer, condition }: Pattern): string {
  return layer || condition ? JSON.stringify([key, layer, condition?.key, condition?.value]) : key;
}

export function proposalFor(id: string, pattern: Pattern & GateVerdict): NewProposal {
  const { classification, reasons, rule, ...evidence } = pattern;
  const share = `${Math.floor(pattern.frequency * 100)}%`;
  return {
    id,
    rule_key: ruleKeyOf(pattern),
    summary: rule,
    changes: changesFor(pattern),
    verdict: { classification, reasons },
    evidence: {
      ...evidence,
      check: checkFor(pattern),
      figures: `Seen in ${pattern.followed} of the ${pattern.applies} drafts where it could apply (${share}).`,
    },
  };
}
