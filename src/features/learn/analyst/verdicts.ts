// In model analysis, the model gives a verdict on each of the miner's findings: keep, reject or rewrite. This file
// applies those verdicts. A verdict is ignored if it names an unknown finding, or one that another verdict also names.

import { lettersAndDigits } from "../../../lib/text/phrases.ts";
import { countWords } from "../../../lib/text/words.ts";
import { MAX_STORED_COMMENTS } from "../feedback.ts";
import { type NearMiss, nearMissOf } from "../finding.ts";
import { isSameScope } from "../scope.ts";
import type { ScopedFinding } from "../scoped-findings.ts";
import { hasMaskOrPseudonym, keyOfRule, normaliseRuleText } from "./patterns.ts";
import { maskedLine } from "./render.ts";

const MIN_REASON_WORDS = 3;
/**
 * If there are at least this many findings and the model rejects them all, its rejections are ignored as unreliable.
 */
const MIN_FINDINGS_TO_IGNORE_BLANKET_REJECTION = 3;
/** Limits the model's reason for a rejection, and a merged finding's description of the edit (`change`). */
const MAX_EXPLANATION_LENGTH = 300;

export interface FindingVerdict {
  /** The findings that the verdict is about (see `findingIdOf`). Rewriting several findings merges them. */
  ids: string[];
  reason: string;
  verdict: "keep" | "reject" | "rewrite";
  /** The new wording, if the verdict is "rewrite". */
  rule: string;
}

/** The id by which the prompt and the model's reply refer to a mined finding. */
export function findingIdOf(index: number): string {
  return `m${index + 1}`;
}

/**
 * Whether the model must not reword a finding. The wording is fixed if the finding edits a line of the skill, or if the
 * rule can be safe only as the miner worded it: from a template, or as a swap of known synonyms (`same_meaning`).
 */
export function hasFixedWording({ basis, line_edit }: ScopedFinding): boolean {
  return basis === "fixed_template" || basis === "same_meaning" || line_edit !== undefined;
}

/** Returns the remaining findings, some of them reworded or merged, and those that the model rejected. */
export function applyVerdicts(
  findings: ScopedFinding[],
  verdicts: FindingVerdict[],
): { remaining: ScopedFinding[]; rejected: NearMiss[] } {
  const byId = new Map(findings.map((finding, index) => [findingIdOf(index), finding]));
  const isNamedOnce = (id: string): boolean => verdicts.filter(({ ids }) => ids.includes(id)).length === 1;
  const unambiguousVerdicts = verdicts
    .filter(({ ids }) => ids.every((id) => byId.has(id) && isNamedOnce(id)))
    .map((verdict) => ({ ...verdict, sources: [...new Set(verdict.ids)].flatMap((id) => byId.get(id) ?? []) }));

  const rejections = unambiguousVerdicts
    .filter(({ verdict, reason, sources }) => verdict === "reject" && isSubstantiveReason(reason, sources))
    .flatMap(({ reason, sources }) =>
      sources.map((source) => ({ source, reason: maskedLine(reason, MAX_EXPLANATION_LENGTH) })),
    );
  const rejectsAll =
    rejections.length === findings.length && findings.length >= MIN_FINDINGS_TO_IGNORE_BLANKET_REJECTION;
  const rejected = rejectsAll ? [] : rejections;

  const rewrites = unambiguousVerdicts.flatMap(({ verdict, rule, sources }) => {
    const merged = verdict === "rewrite" && rewriteFindings(sources, normaliseRuleText(rule));
    return merged ? [{ merged, sources }] : [];
  });
  const removed = new Set([...rejected.map(({ source }) => source), ...rewrites.flatMap(({ sources }) => sources)]);
  return {
    remaining: [...findings.filter((finding) => !removed.has(finding)), ...rewrites.map(({ merged }) => merged)],
    rejected: rejected.map(({ source, reason }) => nearMissOf(source, `The model rejected it: ${reason}`)),
  };
}

/** Whether the model's reason for a rejection has enough words, and is not just a copy of the rule. */
function isSubstantiveReason(reason: string, sources: ScopedFinding[]): boolean {
  const repeatsRule = sources.some(({ rule }) => lettersAndDigits(rule) === lettersAndDigits(reason));
  return countWords(reason) >= MIN_REASON_WORDS && !repeatsRule;
}

/**
 * Merges the `sources` into one finding, which has the new rule and the drafts of every source. Returns null if the
 * sources differ in scope or have fixed wording, or if the new rule is empty, is unchanged, or contains a masking
 * marker or a pseudonym that the model was shown in place of a name.
 */
function rewriteFindings(sources: ScopedFinding[], rule: string): ScopedFinding | null {
  const [first] = sources;
  if (!first || lettersAndDigits(rule) === "" || hasMaskOrPseudonym(rule)) return null;
  if (sources.some((source) => hasFixedWording(source) || !isSameScope(source, first))) return null;
  // The basis "feedback" means that the rule comes from comments or ratings. "quoted" means that the rule's effect on
  // meaning is unverified.
  const basis = sources.every((source) => source.basis === "feedback") ? "feedback" : "quoted";
  const merged_keys = sources.map(({ key }) => key);
  if (sources.length === 1) return rule === first.rule ? null : { ...first, rule, basis, merged_keys };

  const applicable_ids = [...new Set(sources.flatMap((source) => source.applicable_ids))];
  const draft_ids = [...new Set(sources.flatMap((source) => source.draft_ids))];
  const comments = sources.flatMap((source) => source.comments ?? []).slice(0, MAX_STORED_COMMENTS);
  const riskiestCategory = (["content", "structure"] as const).find((riskyCategory) =>
    sources.some(({ category }) => category === riskyCategory),
  );
  return {
    key: keyOfRule(rule),
    found_by: first.found_by,
    name: first.name,
    change: maskedLine([...new Set(sources.map(({ change }) => change))].join(" "), MAX_EXPLANATION_LENGTH),
    reason: first.reason,
    rule,
    category: riskiestCategory ?? first.category,
    basis,
    // `applies` counts the drafts that the habit applies to, and `followed` those in which people made its edit.
    applies: applicable_ids.length,
    followed: draft_ids.length,
    applicable_ids,
    draft_ids,
    // Interleave the sources' edits, since a reviewer sees only the first few.
    edits: sources
      .flatMap(({ edits }) => edits.map((edit, position) => ({ edit, position })))
      .sort((a, b) => a.position - b.position)
      .map(({ edit }) => edit),
    ...(comments.length > 0 && { comments }),
    merged_keys,
    layer: first.layer,
    condition: first.condition,
  };
}
