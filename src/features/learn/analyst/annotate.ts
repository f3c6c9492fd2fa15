// Asks the model to annotate drafts: which patterns apply to each draft, and which of those the person's edits or
// feedback show, with a quote as proof.

import { z } from "zod";
import { maskContacts } from "../../../lib/text/mask.ts";
import { byteLength } from "../../../platform/config/fields.ts";
import type { ModelFailure } from "../../../platform/llm/request.ts";
import { orEmpty } from "../../../platform/llm/schema.ts";
import type { DraftWithOptionalFinal } from "../finding.ts";
import { type AnalysisCalls, packIntoBatches } from "./calls.ts";
import type { CandidatePattern } from "./patterns.ts";
import {
  DRAFT_FORMAT_LEGEND,
  draftIndexOfTagName,
  draftTagName,
  lowDiscrepancyOrder,
  type RenderedDraft,
  renderDraft,
  wrapDraftsInXmlTags,
} from "./render.ts";

/** The most drafts, and the most text, in one batch. Each batch is one model call. */
const BATCH_LIMITS = { count: 20, bytes: 24_000 };
const MAX_BYTES_PER_DRAFT = 6000;
/**
 * Annotation reads whole drafts, which is expensive. So a sample stops growing at `max` drafts, or once it has both
 * `min` drafts and `bytes` of text.
 */
const SAMPLE_LIMITS = { min: 21, max: 60, bytes: 66_000 };
const REPLY_TOKENS = { base: 200, perDraft: 40, perPattern: 25 };
const NO_ANNOTATIONS: ModelFailure = {
  kind: "unreadable",
  message: "The model's reply did not refer to any of the drafts that it was asked to annotate.",
};

/**
 * The model's annotations for one draft. `draft` is the name of the draft's XML tag in the prompt, such as "d1".
 * `followed` lists the patterns that the person's edits or feedback show.
 */
const annotationSchema = z.object({
  draft: z.string(),
  not_applicable: orEmpty(z.array(z.number()), []),
  followed: orEmpty(z.array(z.object({ pattern: z.number(), quote: orEmpty(z.string(), "") })), []),
});
const replySchema = z.object({ drafts: orEmpty(z.array(annotationSchema), []) });

/** A draft with the model's annotations. Patterns are numbered from 1. */
export interface AnnotatedDraft extends RenderedDraft {
  /** Usually one, but a reply may list a draft more than once, or not at all. */
  annotations: z.infer<typeof annotationSchema>[];
}

export type PatternToAnnotate = Pick<CandidatePattern, "rule" | "applies_when">;

const INSTRUCTIONS = `People edited, rated or commented on AI drafts. You get numbered patterns, then the drafts, \
each in its own XML tag. ${DRAFT_FORMAT_LEGEND}

For every draft, give its tag name and:
- not_applicable: the patterns that do not apply to the draft. A pattern that applies but was not followed \
does not belong here, even if the draft was not edited.
- followed: the patterns that the person followed in an edit or asked for, each with an exact quote of at most 6 \
words. Quote changed words, from a "-" line or a "+" line. If no edit shows the pattern and the comment asks for it, \
quote the comment. For a draft rated 1 or 2 with no edit and no comment, quote the draft's words that violate the \
pattern.`;

/**
 * Annotates the drafts in batches. If a batch's call fails or would exceed the spend cap for one analysis, its drafts
 * are left out as missing data. `reservedShare` is the share of that cap to leave for later calls.
 */
export async function annotateDrafts(
  calls: AnalysisCalls,
  stepKeyPrefix: string,
  drafts: RenderedDraft[],
  patterns: PatternToAnnotate[],
  reservedShare = 0,
): Promise<{ annotated: AnnotatedDraft[]; failures: ModelFailure[] }> {
  const numberedPatterns = patterns.map(
    ({ rule, applies_when }, index) => `${index + 1}. ${maskContacts(rule)} Applies when: ${applies_when}`,
  );
  // In `knownValues`, which describes the expected reply to the model, an array lists the values allowed in a field.
  const allowedPatternNumbers = [{ pattern: patterns.map((_, index) => index + 1) }];
  const batches = packIntoBatches(drafts, {
    count: BATCH_LIMITS.count * calls.sizeFactor,
    bytes: BATCH_LIMITS.bytes * calls.sizeFactor,
  });
  const results = await calls.askAll(
    batches.map((batch, index) => ({
      key: `${stepKeyPrefix}:${index}`,
      request: {
        purpose: "mark drafts",
        system: INSTRUCTIONS,
        user: wrapDraftsInXmlTags(
          batch.map(({ text }) => text),
          { patterns: numberedPatterns.join("\n") },
        ),
        // A small local model gets twice the tokens, since it often quotes whole sentences and costs nothing to run.
        maxTokens:
          REPLY_TOKENS.base +
          batch.length *
            (REPLY_TOKENS.perDraft + patterns.length * REPLY_TOKENS.perPattern) *
            (calls.isSmallModel ? 2 : 1),
        schema: replySchema,
        knownValues: {
          drafts: batch.map((_, position) => ({ draft: draftTagName(position), followed: allowedPatternNumbers })),
        },
      },
    })),
    reservedShare,
  );

  const annotated: AnnotatedDraft[] = [];
  const failures: ModelFailure[] = [];
  for (const [index, result] of results.entries()) {
    const replyAnnotations = result.ok ? result.value.drafts : [];
    const batch = (batches[index] ?? []).map((draft, position) => ({
      ...draft,
      annotations: replyAnnotations.filter((annotation) => draftIndexOfTagName(annotation.draft) === position),
    }));
    if (batch.some(({ annotations }) => annotations.length > 0)) annotated.push(...batch);
    else failures.push(result.ok ? NO_ANNOTATIONS : result.failure);
  }
  return { annotated, failures };
}

export function renderForAnnotation(draft: DraftWithOptionalFinal): RenderedDraft {
  return renderDraft(draft, MAX_BYTES_PER_DRAFT);
}

/**
 * Samples the drafts, edited or not, in an order in which every prefix is spread evenly over them. So frequencies are
 * unbiased even if only the first part of the sample gets annotated.
 */
export function sampleEvenly(drafts: DraftWithOptionalFinal[]): RenderedDraft[] {
  const sample: RenderedDraft[] = [];
  let sampleBytes = 0;
  for (const draft of lowDiscrepancyOrder(drafts).slice(0, SAMPLE_LIMITS.max)) {
    if (sample.length >= SAMPLE_LIMITS.min && sampleBytes >= SAMPLE_LIMITS.bytes) break;
    const rendered = renderForAnnotation(draft);
    sample.push(rendered);
    sampleBytes += byteLength(rendered.text);
  }
  return sample;
}
