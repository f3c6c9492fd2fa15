import { z } from "zod";
import { maskContacts } from "../../../lib/text/mask.ts";
import { byteLength } from "../../../platform/config/fields.ts";
import type { ModelFailure } from "../../../platform/llm/request.ts";
import { orEmpty } from "../../../platform/llm/schema.ts";
import type { AnyDraft } from "../finding.ts";
import { type AnalysisCalls, inGroups } from "./calls.ts";
import type { SuspectedPattern } from "./patterns.ts";
import { inEvenOrder, LEGEND, labelOf, placeOf, type ShownDraft, showDraft, showDrafts } from "./render.ts";

const CALL = { count: 20, bytes: 24_000 };
const BYTES_A_DRAFT = 6000;
/** Marking reads whole drafts, which is the expensive part, so past `least` drafts it stops at either bound. */
const SAMPLE = { least: 21, most: 60, bytes: 66_000 };
const TOKENS = { aDraft: 40, aMark: 25 };
const NO_MARKS: ModelFailure = {
  kind: "unreadable",
  message: "The reply to a mark drafts call names none of its drafts.",
};

const entry = z.object({
  draft: z.string(),
  not_applicable: orEmpty(z.array(z.number()), []),
  followed: orEmpty(z.array(z.object({ pattern: z.number(), quote: orEmpty(z.string(), "") })), []),
});
const reply = z.object({ drafts: orEmpty(z.array(entry), []) });

/** A draft that the model was shown, with all that it said of it. Patterns are numbered from 1. */
export interface MarkedDraft extends ShownDraft {
  entries: z.infer<typeof entry>[];
}

export type PatternToMark = Pick<SuspectedPattern, "rule" | "applies_when">;

const INSTRUCTIONS = `People edited, rated or commented on AI drafts. You get numbered patterns, then the drafts, \
each in its own tag. ${LEGEND}

For every draft give its tag and:
- not_applicable: the patterns that the draft gave no occasion for. A draft that gave occasion and was left as it was \
does not belong here, even if nothing in it was edited.
- followed: the patterns that the person carried out or asked for, each with an exact quote of at most 6 words. Quote \
changed words, from a "-" line or a "+" line. If no edit shows the pattern and the comment asks for it, quote the \
comment. For a draft rated 1 or 2 with no edit and no comment, quote its words that break the pattern.`;

/**
 * Has the model say, draft by draft, where each pattern applies and where it was followed. The drafts of a call that
 * failed or did not fit under the cap are left out, since nothing is known of them.
 */
export async function markDrafts(
  calls: AnalysisCalls,
  key: string,
  drafts: ShownDraft[],
  patterns: PatternToMark[],
  keptBack = 0,
): Promise<{ marked: MarkedDraft[]; failures: ModelFailure[] }> {
  const listed = patterns.map(
    ({ rule, applies_when }, at) => `${at + 1}. ${maskContacts(rule)} Applies when: ${applies_when}`,
  );
  const followed = [{ pattern: patterns.map((_, at) => at + 1) }];
  const groups = inGroups(drafts, { count: CALL.count * calls.share, bytes: CALL.bytes * calls.share });
  const outcomes = await calls.askAll(
    groups.map((group, at) => ({
      key: `${key}:${at}`,
      request: {
        purpose: "mark drafts",
        system: INSTRUCTIONS,
        user: showDrafts(
          group.map(({ text }) => text),
          { patterns: listed.join("\n") },
        ),
        // A small model often quotes whole sentences, and its tokens cost nothing.
        maxTokens: 200 + group.length * (TOKENS.aDraft + patterns.length * TOKENS.aMark) * (calls.isSmall ? 2 : 1),
        schema: reply,
        outline: { drafts: group.map((_, place) => ({ draft: labelOf(place), followed })) },
      },
    })),
    keptBack,
  );

  const marked: MarkedDraft[] = [];
  const failures: ModelFailure[] = [];
  for (const [at, outcome] of outcomes.entries()) {
    const all = outcome.ok ? outcome.value.drafts : [];
    const group = (groups[at] ?? []).map((draft, place) => ({
      ...draft,
      entries: all.filter((said) => placeOf(said.draft) === place),
    }));
    if (group.some(({ entries }) => entries.length > 0)) marked.push(...group);
    else failures.push(outcome.ok ? NO_MARKS : outcome.failure);
  }
  return { marked, failures };
}

export function showForMarking(draft: AnyDraft): ShownDraft {
  return showDraft(draft, BYTES_A_DRAFT);
}

/** Spread over all the drafts and blind to whether they were edited, so that frequencies stay fair in any first part. */
export function evenSample(drafts: AnyDraft[]): ShownDraft[] {
  const sample: ShownDraft[] = [];
  let size = 0;
  for (const draft of inEvenOrder(drafts).slice(0, SAMPLE.most)) {
    if (sample.length >= SAMPLE.least && size >= SAMPLE.bytes) break;
    const shown = showForMarking(draft);
    sample.push(shown);
    size += byteLength(shown.text);
  }
  return sample;
}
