// Defines the result of a pretest (a test of new rules on past inputs), and measures whether the rules make drafts lose
// content. The measure is recall: how many of the content words that a person kept appear in a newly written draft.

import { z } from "zod";
import { sum } from "../../../lib/stats/summary.ts";
import { pluralize } from "../../../lib/text/strings.ts";
import type { DraftPair } from "../finding.ts";
import { sentenceTypesOf } from "../miner/habits/sentence-types.ts";
import { alignPair } from "../miner/pair.ts";
import { contentStems, stemOf, tokenize } from "../miner/tokens.ts";

export const pretestSchema = z.object({
  inputs: z.number().describe("How many past inputs were drafted again, with and without the new rules."),
  followed_without: z
    .number()
    .nullable()
    .describe("How many of the drafts written without the new rules follow this rule. Null if that is unknown."),
  /** Like `followed_without`, for the drafts written with the new rules. */
  followed_with: z.number().nullable(),
  content_without: z
    .number()
    .describe("The drafts' mean recall of the content words that people kept in the original drafts, from 0 to 1."),
  /** Like `content_without`, for the drafts written with the new rules. */
  content_with: z.number(),
  is_reworded: z
    .boolean()
    .describe(
      "Whether the rule was reworded, because the model ignored the first wording and followed the second more often.",
    ),
  samples: z.array(z.object({ draft_id: z.string(), without: z.string(), with: z.string() })),
});
export type Pretest = z.infer<typeof pretestSchema>;

/**
 * Recall varies by chance between two drafts for the same input. So content counts as lost only if recall with the
 * rules is below this fraction of recall without them, both in total and for most inputs.
 */
const MIN_RECALL_RATIO = 0.7;
const MIN_WORSE_INPUTS = 2;

/**
 * The stems of the content words that a person kept from a draft's body. Sentences of a recognised type, such as thanks
 * or apologies, are ignored. A sentence's `counterparts` are the sentences of the final that it is aligned with.
 */
export function keptContentStems(draftPair: DraftPair): Set<string> {
  const sentences = alignPair(draftPair).outline.draft.sentences.filter(
    (sentence) => sentenceTypesOf(sentence).length === 0,
  );
  return new Set(
    sentences.flatMap(({ phrase, counterparts }) => {
      const keptWords = new Set(counterparts.flatMap((counterpart) => contentStems(counterpart.phrase)));
      return contentStems(phrase).filter((word) => keptWords.has(word));
    }),
  );
}

export function contentRecall(text: string, keptStems: Set<string>): number {
  return keptStems.size === 0
    ? 1
    : keptStems.intersection(new Set(tokenize(text).normalised.map(stemOf))).size / keptStems.size;
}

/** Whether the new rules make drafts lose content, given each input's content recall without and with the rules. */
export function losesContent(recalls: { without: number; with: number }[]): boolean {
  const worseInputs = recalls.filter((recall) => recall.with < recall.without * MIN_RECALL_RATIO);
  const isLossLarge =
    sum(recalls.map((recall) => recall.with)) < sum(recalls.map((recall) => recall.without)) * MIN_RECALL_RATIO;
  return isLossLarge && worseInputs.length >= MIN_WORSE_INPUTS && worseInputs.length * 2 > recalls.length;
}

export function describePretest({
  inputs,
  followed_with,
  followed_without,
  content_with,
  content_without,
}: Pretest): string {
  const percent = (share: number): string => `${Math.round(share * 100)}%`;
  const comparison = followed_without === null ? "" : ` (${followed_without} without the rule)`;
  const followedClause =
    followed_with === null ? "" : `the model followed the rule in ${followed_with}${comparison}, and `;
  const contentClause = `the drafts had ${percent(content_with)} of the content that people kept`;
  const opening = `Tested on ${pluralize(inputs, "past input")}`;
  return `${opening}: ${followedClause}${contentClause} (${percent(content_without)} without the rule).`;
}
