import { z } from "zod";
import { maskContacts } from "../../../lib/text/mask.ts";
import type { ModelFailure } from "../../../platform/llm/request.ts";
import { oneOf, orEmpty } from "../../../platform/llm/schema.ts";
import type { Rule } from "../../../skills/rules.ts";
import { isCriticised } from "../feedback.ts";
import { type AnyDraft, isEdited } from "../finding.ts";
import type { Fitted } from "../scoped-findings.ts";
import { type AnalysisCalls, type Call, firstThatFit } from "./calls.ts";
import {
  clipToBytes,
  inEvenOrder,
  LEGEND,
  maskedLine,
  placeOf,
  pseudonymsOf,
  showDraft,
  showDrafts,
} from "./render.ts";
import { findingIdOf, hasFixedWording, type Verdict } from "./verdicts.ts";

/** What one call holds, in bytes, and how many patterns it may give. */
const FULL = { drafts: 40_000, aDraft: 3000, skill: 12_000, rules: 6000, findings: 8000, patterns: 10 };
const SMALL = { drafts: 7000, aDraft: 1500, skill: 3000, rules: 1500, findings: 2000, patterns: 4 };
const TOKENS = { aPattern: 300, aVerdict: 80 };
const RULE_LENGTH = 200;
const MAX_FINDINGS = 25;

const text = orEmpty(z.string(), "");
const texts = orEmpty(z.array(z.string()), []);
const pattern = z.object({
  name: text,
  change: text,
  reason: text,
  rule: text,
  applies_when: text,
  // A word that is not listed must not cost the other patterns, and "content" goes to a person.
  category: oneOf(["tone", "style", "format", "structure", "content", "fact"], "content"),
  drafts: texts,
  old_text: text,
  new_text: text,
});
const verdict = z.object({
  ids: texts,
  reason: text,
  verdict: oneOf(["keep", "reject", "rewrite"], "keep"),
  rule: text,
});
const LISTS = { findings: orEmpty(z.array(verdict), []), patterns: orEmpty(z.array(pattern), []) };
type ListName = keyof typeof LISTS;
type Reply = { findings?: Verdict[]; patterns?: z.infer<typeof pattern>[] };

/** A pattern as the model gave it, with the ids of the drafts that it says show it. */
export type ProposedPattern = Omit<z.infer<typeof pattern>, "drafts"> & { cited: string[] };

export interface ProposalWork {
  drafts: AnyDraft[];
  /** What code has found. */
  findings: Fitted[];
  knownRules: Pick<Rule, "text" | "status">[];
  guidelines: string;
  language: string;
}

export interface Proposals {
  patterns: ProposedPattern[];
  verdicts: Verdict[];
  failures: ModelFailure[];
  hasReply: boolean;
}

const introduction = (language: string): string => `An AI wrote drafts under some guidelines, and people edited, \
rated or commented on them. Work out what the guidelines should say, so that the next drafts need less editing. You \
get the guidelines, the known rules, the findings that code has counted, and drafts, each in its own tag. ${LEGEND} \
Write in language "${language}".`;

const FINDINGS_TASK = `findings: code counts words, and can be wrong about what they mean. List only the findings \
that should change; the rest are kept. For each give:
- ids: its id, or several ids to merge findings that are one habit of the same people
- reason: one sentence
- verdict: reject if it is a side effect of another edit, a fragment or a coincidence; rewrite to merge findings or \
to say one better; otherwise keep. A finding marked "fixed wording" cannot be rewritten.
- rule: for a rewrite, the new rule`;

const patternsTask = (most: number): string => `patterns: at most ${most} habits, or none, that the edits or the \
feedback show in 3 or more drafts, and any fact that people corrected in the same way in 2 or more. Look past the \
words for what people keep cutting, adding, moving or objecting to. Give each habit once and by itself. Leave out \
one-off changes, and whatever the guidelines, a known rule or a finding that you keep already says, in any wording: \
a rejected rule must not return. For each give:
- name: a few words
- change: what people do
- reason: why they are likely to do it
- rule: one short imperative sentence that a writer can follow without seeing these drafts. Use your own words, \
with no quotation and no details of a single customer. Only a corrected fact states its figures.
- applies_when: what an unedited draft must be like for the rule to matter
- category: tone, style or format only if what is said stays the same; structure if it changes order or parts; \
content if it changes promises or what is said; fact if it corrects a fact
- drafts: the tags of up to 5 drafts that show it
- old_text, new_text: empty, unless the edits contradict a sentence of the guidelines. Then copy that sentence \
exactly, and give what it should say instead.`;

/** Shows the model the evidence, and asks for its patterns and for its verdicts on code's findings. */
export async function propose(calls: AnalysisCalls, work: ProposalWork): Promise<Proposals> {
  const room = calls.isSmall ? SMALL : FULL;
  const nameOf = pseudonymsOf(work.drafts);
  const drafts = sampleOf(work.drafts, room, nameOf);
  const described = work.findings
    .map((finding, at) => ({ finding, id: findingIdOf(at), text: showFinding(finding, at, nameOf) }))
    .sort((a, b) => b.finding.followed - a.finding.followed);
  const findings = firstThatFit(described, room.findings, MAX_FINDINGS);
  // A small model is no judge, so it has no say over a finding that code vouches for.
  const open = calls.isSmall ? findings.filter(({ finding }) => !hasFixedWording(finding)) : findings;
  const rules = work.knownRules.map(({ text, status }) => ({ text: `${status}: ${maskedLine(text, RULE_LENGTH)}` }));

  const callFor = (lists: ListName[]): Call<Reply> => {
    const [judges, proposes] = [lists.includes("findings"), lists.includes("patterns")];
    return {
      key: `analysis:propose:${lists.join("+")}`,
      request: {
        purpose: proposes ? "propose patterns" : "review findings",
        system: [introduction(work.language), judges && FINDINGS_TASK, proposes && patternsTask(room.patterns)]
          .filter(Boolean)
          .join("\n\n"),
        user: showDrafts(
          drafts.map(({ text }) => text),
          {
            guidelines: clipToBytes(maskContacts(work.guidelines), room.skill),
            known_rules: linesOf(firstThatFit(rules.toReversed(), room.rules)),
            findings: linesOf(judges ? open : findings),
          },
        ),
        maxTokens:
          200 + (proposes ? room.patterns * TOKENS.aPattern : 0) + (judges ? open.length * TOKENS.aVerdict : 0),
        schema: replyWith(lists),
      },
    };
  };
  const lists: ListName[] = open.length > 0 ? ["findings", "patterns"] : ["patterns"];
  // A small model manages one list at a time.
  const outcomes = await calls.askAll(calls.isSmall ? lists.map((list) => callFor([list])) : [callFor(lists)]);

  const replies = outcomes.flatMap((outcome) => (outcome.ok ? [outcome.value] : []));
  return {
    patterns: replies
      .flatMap(({ patterns = [] }) => patterns)
      .filter(({ rule }) => rule.trim() !== "")
      .slice(0, room.patterns)
      .map(({ drafts: tags, ...rest }) => ({ ...rest, cited: tags.flatMap((tag) => drafts[placeOf(tag)]?.id ?? []) })),
    verdicts: replies
      .flatMap((reply) => reply.findings ?? [])
      .filter(({ ids }) => ids.every((id) => open.some((shown) => shown.id === id))),
    failures: outcomes.flatMap((outcome) => (outcome.ok ? [] : [outcome.failure])),
    hasReply: replies.length > 0,
  };
}

/** Every list may be left out, but a reply that holds only other fields answers some other question. */
function replyWith(lists: ListName[]): z.ZodType<Reply> {
  const isOffTopic = (reply: unknown): boolean => {
    const fields = Object.keys(reply ?? {});
    return fields.length > 0 && !lists.some((list) => fields.includes(list));
  };
  const shape = z.object(Object.fromEntries(lists.map((list) => [list, LISTS[list]])));
  return z.preprocess((reply) => (isOffTopic(reply) ? null : reply), shape) as z.ZodType<Reply>;
}

/** The drafts that say something. Those that people criticised say most, so they get up to half of the room first. */
function sampleOf(
  drafts: AnyDraft[],
  room: typeof FULL,
  nameOf: (author: string) => string,
): { id: string; text: string }[] {
  const telling = inEvenOrder(drafts.filter((draft) => isEdited(draft) || isCriticised(draft)));
  const shown = telling.map((draft) => ({ id: draft.id, ...showDraft(draft, room.aDraft, nameOf) }));
  const first = firstThatFit(
    shown.filter(({ source }) => isCriticised(source)),
    room.drafts / 2,
  );
  return firstThatFit([...first, ...shown.filter((draft) => !first.includes(draft))], room.drafts);
}

function showFinding(finding: Fitted, at: number, nameOf: (author: string) => string): string {
  const { rule, followed, applies, layer, condition } = finding;
  const facts = [
    `${followed} of ${applies} drafts`,
    layer && `only ${nameOf(layer)}`,
    condition && maskedLine(`only when ${condition.key} is ${condition.value}`, RULE_LENGTH),
    hasFixedWording(finding) && "fixed wording",
  ];
  return `${findingIdOf(at)} (${facts.filter(Boolean).join(", ")}): ${maskedLine(rule, RULE_LENGTH)}`;
}

function linesOf(items: { text: string }[]): string {
  return items.map(({ text }) => text).join("\n");
}
