// What trying the rules on past inputs shows: whether the writer follows them, and whether the content survives.
import { z } from "zod";
import { sum } from "../../../lib/stats/summary.ts";
import type { Example } from "../finding.ts";
import { typesOf } from "../miner/habits/sentence-types.ts";
import { toPair } from "../miner/pair.ts";
import { isGrammar, keysOf, stemOf, tokenize } from "../miner/tokens.ts";

export const pretestSchema = z.object({
  /** The past inputs that were written again, with and without the new rules. */
  inputs: z.number(),
  /** How many of those drafts keep the rule. Null where that could not be told. */
  followed_without: z.number().nullable(),
  followed_with: z.number().nullable(),
  /** The share of what people kept that the drafts have, from 0 to 1. */
  content_without: z.number(),
  content_with: z.number(),
  /** The writer ignored the first wording, and did better with this one. */
  is_reworded: z.boolean(),
  samples: z.array(z.object({ draft_id: z.string(), without: z.string(), with: z.string() })),
});
export type Pretest = z.infer<typeof pretestSchema>;

/** Two drafts for one input differ by chance, so only a large loss, in most of them, is harm. */
const LEAST_CONTENT_KEPT = 0.7;
const LEAST_INPUTS = 2;

/** The telling words that a person kept from a draft's body, courtesies aside. */
export function keptContent(example: Example): Set<string> {
  const words = (phrase: string): string[] =>
    keysOf(phrase)
      .filter((key) => !isGrammar(key))
      .map(stemOf);
  const kept = toPair(example).outline.draft.sentences.filter((sentence) => typesOf(sentence).length === 0);
  return new Set(
    kept.flatMap(({ phrase, partners }) => {
      const stayed = new Set(partners.flatMap((partner) => words(partner.phrase)));
      return words(phrase).filter((word) => stayed.has(word));
    }),
  );
}

export function shareIn(text: string, content: Set<string>): number {
  return content.size === 0 ? 1 : content.intersection(new Set(tokenize(text).keys.map(stemOf))).size / content.size;
}

/** Takes the share of the kept content in each draft without the rules, and with them. */
export function losesContent(shares: { without: number; with: number }[]): boolean {
  const worse = shares.filter((share) => share.with < share.without * LEAST_CONTENT_KEPT);
  const isLarge =
    sum(shares.map((share) => share.with)) < sum(shares.map((share) => share.without)) * LEAST_CONTENT_KEPT;
  return isLarge && worse.length >= LEAST_INPUTS && worse.length * 2 > shares.length;
}

export function describePretest({
  inputs,
  followed_with,
  followed_without,
  content_with,
  content_without,
}: Pretest): string {
  const percent = (share: number): string => `${Math.round(share * 100)}%`;
  const followed =
    followed_with === null ? "" : `the writer kept it in ${followed_with} (${followed_without} without it), and `;
  return `Tried on ${inputs} past inputs: ${followed}the drafts had ${percent(content_with)} of the content that people kept (${percent(content_without)} without it).`;
}
