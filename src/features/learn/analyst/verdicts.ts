// What the model may do to code's findings. Anything unclear in its reply leaves a finding as it was.

import { lettersAndDigits } from "../../../lib/text/phrases.ts";
import { countWords } from "../../../lib/text/words.ts";
import type { NearMiss } from "../finding.ts";
import { isSame } from "../scope.ts";
import type { Fitted } from "../scoped-findings.ts";
import { hasMask, keyOfRule, nearMissOf, ruleLine } from "./patterns.ts";
import { maskedLine } from "./render.ts";

const LEAST_WORDS_OF_A_REASON = 3;
/** A reply that rejects every one of this many findings has filled in a list, and has not judged them. */
const TOO_MANY_TO_REJECT_ALL = 3;
const REASON_LENGTH = 300;

export interface Verdict {
  ids: string[];
  reason: string;
  verdict: "keep" | "reject" | "rewrite";
  rule: string;
}

export function findingIdOf(place: number): string {
  return `m${place + 1}`;
}

/** Its safety rests on code's own sentence, or its proposal has no rule to reword. */
export function hasFixedWording({ basis, line_edit }: Fitted): boolean {
  return basis === "closed_kind" || basis === "same_meaning" || line_edit !== undefined;
}

/** The findings that stand, in their old or new words, and those that the model rejected. */
export function applyVerdicts(findings: Fitted[], verdicts: Verdict[]): { standing: Fitted[]; rejected: NearMiss[] } {
  const byId = new Map(findings.map((finding, at) => [findingIdOf(at), finding]));
  const isNamedOnce = (id: string): boolean => verdicts.filter(({ ids }) => ids.includes(id)).length === 1;
  const clear = verdicts
    .filter(({ ids }) => ids.every((id) => byId.has(id) && isNamedOnce(id)))
    .map((verdict) => ({ ...verdict, sources: [...new Set(verdict.ids)].flatMap((id) => byId.get(id) ?? []) }));

  const rejections = clear
    .filter(({ verdict, reason, sources }) => verdict === "reject" && isReason(reason, sources))
    .flatMap(({ reason, sources }) => sources.map((source) => ({ source, reason: maskedLine(reason, REASON_LENGTH) })));
  const rejectsAll = rejections.length === findings.length && findings.length >= TOO_MANY_TO_REJECT_ALL;
  const rejected = rejectsAll ? [] : rejections;

  const rewrites = clear.flatMap(({ verdict, rule, sources }) => {
    const merged = verdict === "rewrite" && rewrite(sources, ruleLine(rule));
    return merged ? [{ merged, sources }] : [];
  });
  const gone = new Set([...rejected.map(({ source }) => source), ...rewrites.flatMap(({ sources }) => sources)]);
  return {
    standing: [...findings.filter((finding) => !gone.has(finding)), ...rewrites.map(({ merged }) => merged)],
    rejected: rejected.map(({ source, reason }) => nearMissOf(source, `The model rejected it: ${reason}`)),
  };
}

function isReason(reason: string, sources: Fitted[]): boolean {
  const isEcho = sources.some(({ rule }) => lettersAndDigits(rule) === lettersAndDigits(reason));
  return countWords(reason) >= LEAST_WORDS_OF_A_REASON && !isEcho;
}

/** The sources as one finding with this rule, counted over all their drafts. Null if they may not be rewritten. */
function rewrite(sources: Fitted[], rule: string): Fitted | null {
  const [first] = sources;
  if (!first || lettersAndDigits(rule) === "" || hasMask(rule)) return null;
  if (sources.some((source) => hasFixedWording(source) || !isSame(source, first))) return null;
  const basis = sources.every((source) => source.basis === "feedback") ? "feedback" : "quoted";
  const merged_keys = sources.map(({ key }) => key);
  if (sources.length === 1) return rule === first.rule ? null : { ...first, rule, basis, merged_keys };

  const occasion_ids = [...new Set(sources.flatMap((source) => source.occasion_ids))];
  const draft_ids = [...new Set(sources.flatMap((source) => source.draft_ids))];
  const comments = sources.flatMap((source) => source.comments ?? []);
  const widest = (["content", "structure"] as const).find((kind) => sources.some(({ category }) => category === kind));
  return {
    key: keyOfRule(rule),
    found_by: first.found_by,
    name: first.name,
    change: maskedLine([...new Set(sources.map(({ change }) => change))].join(" "), REASON_LENGTH),
    reason: first.reason,
    rule,
    category: widest ?? first.category,
    basis,
    applies: occasion_ids.length,
    followed: draft_ids.length,
    occasion_ids,
    draft_ids,
    // The sources take turns, since a reviewer is shown only the first few.
    edits: sources
      .flatMap(({ edits }) => edits.map((edit, turn) => ({ edit, turn })))
      .sort((a, b) => a.turn - b.turn)
      .map(({ edit }) => edit),
    ...(comments.length > 0 && { comments }),
    merged_keys,
    layer: first.layer,
    condition: first.condition,
  };
}
