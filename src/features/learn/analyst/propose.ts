// The first call of model analysis, which asks for new patterns and for a verdict (keep, reject or rewrite) on each of
// the miner's findings.

import { z } from "zod";
import { maskContacts } from "../../../lib/text/mask.ts";
import type { ModelFailure } from "../../../platform/llm/request.ts";
import { oneOf, orEmpty } from "../../../platform/llm/schema.ts";
import type { Rule } from "../../../skills/rules.ts";
import { isCriticised } from "../feedback.ts";
import { type DraftWithOptionalFinal, isEdited } from "../finding.ts";
import type { ScopedFinding } from "../scoped-findings.ts";
import { type AnalysisCall, type AnalysisCalls, prefixThatFits } from "./calls.ts";
import {
  createPseudonymizer,
  DRAFT_FORMAT_LEGEND,
  draftIndexOfTagName,
  lowDiscrepancyOrder,
  maskedLine,
  renderDraft,
  truncateToBytes,
  wrapDraftsInXmlTags,
} from "./render.ts";
import { type FindingVerdict, findingIdOf, hasFixedWording } from "./verdicts.ts";

/** `patterns` is the most patterns that a reply may have. The other limits are the bytes for each part of a request. */
const DEFAULT_LIMITS = { drafts: 40_000, perDraft: 3000, skill: 12_000, rules: 6000, findings: 8000, patterns: 10 };
const SMALL_MODEL_LIMITS = { drafts: 7000, perDraft: 1500, skill: 3000, rules: 1500, findings: 2000, patterns: 4 };
const REPLY_TOKENS = { base: 200, perPattern: 300, perVerdict: 80 };
const MAX_RULE_LENGTH = 200;
const MAX_FINDINGS = 25;

const optionalString = orEmpty(z.string(), "");
const optionalStrings = orEmpty(z.array(z.string()), []);
/** A pattern in the model's reply. `patternsTask` below describes the fields. */
const replyPatternSchema = z.object({
  name: optionalString,
  change: optionalString,
  reason: optionalString,
  rule: optionalString,
  applies_when: optionalString,
  // An unknown category must not invalidate the whole reply. It defaults to "content", which needs approval.
  category: oneOf(["tone", "style", "format", "structure", "content", "fact"], "content"),
  drafts: optionalStrings,
  old_text: optionalString,
  new_text: optionalString,
});
/** A verdict in the model's reply. `FINDINGS_TASK` below describes the fields. */
const replyVerdictSchema = z.object({
  ids: optionalStrings,
  reason: optionalString,
  verdict: oneOf(["keep", "reject", "rewrite"], "keep"),
  rule: optionalString,
});
/** The two lists that a call can ask for: verdicts on the findings, and new patterns. */
const REPLY_LISTS = {
  findings: orEmpty(z.array(replyVerdictSchema), []),
  patterns: orEmpty(z.array(replyPatternSchema), []),
};
type ListName = keyof typeof REPLY_LISTS;
type Reply = { findings?: FindingVerdict[]; patterns?: z.infer<typeof replyPatternSchema>[] };

/** A pattern as the model returned it. `citedDraftIds` holds the ids of the drafts that the model gave as evidence. */
export type ProposedPattern = Omit<z.infer<typeof replyPatternSchema>, "drafts"> & { citedDraftIds: string[] };

export interface PatternRequest {
  drafts: DraftWithOptionalFinal[];
  /** The findings from the miner and from repeated comments. */
  findings: ScopedFinding[];
  /** The rules that are in the skill (status `standing`), are awaiting review or were rejected. */
  knownRules: Pick<Rule, "text" | "status">[];
  /** The skill's text. */
  guidelines: string;
  language: string;
}

export interface PatternResponse {
  patterns: ProposedPattern[];
  verdicts: FindingVerdict[];
  failures: ModelFailure[];
  hasPatternOrVerdictReply: boolean;
}

const introduction = (language: string): string => `An AI wrote drafts under some guidelines, and people edited, \
rated or commented on them. Work out what the guidelines should say, so that the next drafts need less editing. You \
get the guidelines, the known rules, the findings (habits that a program found), and drafts, each in its own XML \
tag. ${DRAFT_FORMAT_LEGEND} Write in language "${language}".`;

const FINDINGS_TASK = `findings: the program only counts words, so it can be wrong about what the words mean. List \
only the findings that should change; the rest are kept. For each give:
- ids: its id, or several ids to merge findings that describe the same habit of the same people
- reason: one sentence
- verdict: "reject" if the finding is a fragment, a coincidence or a side effect of another edit; "rewrite" to merge \
findings or to improve a finding's wording; otherwise "keep". A finding marked "fixed wording" cannot be rewritten.
- rule: for a rewrite, the new rule`;

const patternsTask = (
  maxPatterns: number,
): string => `patterns: at most ${maxPatterns} habits (possibly none) that the edits or the \
feedback show in 3 or more drafts, and any fact that people corrected in the same way in 2 or more drafts. Look for \
what people repeatedly cut, add, move or object to, whatever the exact words. List each habit once, as its own item. \
Leave out one-off changes, and anything already stated, in any wording, in the guidelines, a known rule or a finding \
that you keep. Do not repeat a rejected rule. For each give:
- name: a few words
- change: what people do
- reason: why they are likely to do it
- rule: one short imperative sentence that a writer can follow without seeing these drafts. Use your own words, \
with no quotation and no details of a single customer. If the rule corrects a fact, state its figures; otherwise \
include none.
- applies_when: the condition that a draft, before editing, must meet for the rule to apply
- category: "tone", "style" or "format" only if what is said stays the same; "structure" if the rule changes a text's \
parts or their order; "content" if it changes promises or what is said; "fact" if it corrects a fact
- drafts: the tag names of up to 5 drafts that show the habit
- old_text, new_text: empty, unless the edits contradict a sentence of the guidelines. Then copy that sentence \
exactly, and give what it should say instead.`;

export async function proposePatterns(calls: AnalysisCalls, input: PatternRequest): Promise<PatternResponse> {
  const limits = calls.isSmallModel ? SMALL_MODEL_LIMITS : DEFAULT_LIMITS;
  const pseudonymOf = createPseudonymizer(input.drafts);
  const drafts = sampleDrafts(input.drafts, limits, pseudonymOf);
  const renderedFindings = input.findings
    .map((finding, index) => ({ finding, id: findingIdOf(index), text: renderFinding(finding, index, pseudonymOf) }))
    // `followed` is the number of drafts in which people made the finding's edit.
    .sort((a, b) => b.finding.followed - a.finding.followed);
  const findings = prefixThatFits(renderedFindings, limits.findings, MAX_FINDINGS);
  // A small model's verdicts are unreliable, so it is not asked about findings that it is not allowed to reword.
  const reviewable = calls.isSmallModel ? findings.filter(({ finding }) => !hasFixedWording(finding)) : findings;
  const rules = input.knownRules.map(({ text, status }) => ({
    text: `${status}: ${maskedLine(text, MAX_RULE_LENGTH)}`,
  }));

  const callFor = (lists: ListName[]): AnalysisCall<Reply> => {
    const [reviewsFindings, proposesPatterns] = [lists.includes("findings"), lists.includes("patterns")];
    return {
      key: `analysis:propose:${lists.join("+")}`,
      request: {
        purpose: proposesPatterns ? "propose patterns" : "review findings",
        system: [
          introduction(input.language),
          reviewsFindings && FINDINGS_TASK,
          proposesPatterns && patternsTask(limits.patterns),
        ]
          .filter(Boolean)
          .join("\n\n"),
        user: wrapDraftsInXmlTags(
          drafts.map(({ text }) => text),
          {
            guidelines: truncateToBytes(maskContacts(input.guidelines), limits.skill),
            known_rules: linesOf(prefixThatFits(rules.toReversed(), limits.rules)),
            findings: linesOf(reviewsFindings ? reviewable : findings),
          },
        ),
        maxTokens:
          REPLY_TOKENS.base +
          (proposesPatterns ? limits.patterns * REPLY_TOKENS.perPattern : 0) +
          (reviewsFindings ? reviewable.length * REPLY_TOKENS.perVerdict : 0),
        schema: replySchemaFor(lists),
      },
    };
  };
  const lists: ListName[] = reviewable.length > 0 ? ["findings", "patterns"] : ["patterns"];
  // A small model gets a separate call for each list.
  const results = await calls.askAll(calls.isSmallModel ? lists.map((list) => callFor([list])) : [callFor(lists)]);

  const replies = results.flatMap((result) => (result.ok ? [result.value] : []));
  return {
    patterns: replies
      .flatMap(({ patterns = [] }) => patterns)
      .filter(({ rule }) => rule.trim() !== "")
      .slice(0, limits.patterns)
      .map(({ drafts: tagNames, ...rest }) => ({
        ...rest,
        citedDraftIds: tagNames.flatMap((tagName) => drafts[draftIndexOfTagName(tagName)]?.id ?? []),
      })),
    verdicts: replies
      .flatMap((reply) => reply.findings ?? [])
      .filter(({ ids }) => ids.every((id) => reviewable.some((finding) => finding.id === id))),
    failures: results.flatMap((result) => (result.ok ? [] : [result.failure])),
    hasPatternOrVerdictReply: replies.length > 0,
  };
}

/** Each list is optional, but a reply that has only unknown fields is off topic and counts as invalid. */
function replySchemaFor(lists: ListName[]): z.ZodType<Reply> {
  const isOffTopic = (reply: unknown): boolean => {
    const fields = Object.keys(reply ?? {});
    return fields.length > 0 && !lists.some((list) => fields.includes(list));
  };
  const shape = z.object(Object.fromEntries(lists.map((list) => [list, REPLY_LISTS[list]])));
  return z.preprocess((reply) => (isOffTopic(reply) ? null : reply), shape) as z.ZodType<Reply>;
}

/**
 * Samples the drafts that were edited or criticised (by a low rating or a critical comment). Criticised drafts are the
 * most informative, so they are chosen first, until they fill half of the byte limit.
 */
function sampleDrafts(
  drafts: DraftWithOptionalFinal[],
  limits: typeof DEFAULT_LIMITS,
  pseudonymOf: (author: string) => string,
): { id: string; text: string }[] {
  const informative = lowDiscrepancyOrder(drafts.filter((draft) => isEdited(draft) || isCriticised(draft)));
  const rendered = informative.map((draft) => ({ id: draft.id, ...renderDraft(draft, limits.perDraft, pseudonymOf) }));
  const criticised = prefixThatFits(
    rendered.filter(({ source }) => isCriticised(source)),
    limits.drafts / 2,
  );
  return prefixThatFits([...criticised, ...rendered.filter((draft) => !criticised.includes(draft))], limits.drafts);
}

function renderFinding(finding: ScopedFinding, index: number, pseudonymOf: (author: string) => string): string {
  const { rule, followed: draftsWithEditCount, applies: applicableDraftCount, layer: author, condition } = finding;
  const details = [
    `${draftsWithEditCount} of ${applicableDraftCount} drafts`,
    author && `only ${pseudonymOf(author)}`,
    condition && maskedLine(`only when ${condition.key} is ${condition.value}`, MAX_RULE_LENGTH),
    hasFixedWording(finding) && "fixed wording",
  ];
  return `${findingIdOf(index)} (${details.filter(Boolean).join(", ")}): ${maskedLine(rule, MAX_RULE_LENGTH)}`;
}

function linesOf(items: { text: string }[]): string {
  return items.map(({ text }) => text).join("\n");
}
