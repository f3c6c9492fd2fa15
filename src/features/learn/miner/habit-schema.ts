// The kinds of habit that the miner can find. Habits are stored and returned by the API, so their property names and
// `kind` values cannot change.

import { z } from "zod";
import { FEATURES, type Feature } from "./habits/features.ts";
import { SENTENCE_TYPE_NAMES } from "./habits/sentence-types.ts";

/** Means "reversed". It has nothing to do with undoing a rule. */
const undone = z
  .boolean()
  .optional()
  .describe("If true, people make the opposite edit. With `cut`, for example, they add such sentences.");
const optionalFeature = z.enum(Object.keys(FEATURES) as Feature[]).optional();
const replacementFields = { from: z.string(), to: z.string() };

export const habitSchema = z
  .union([
    z.object({ kind: z.literal("first_line"), undone }).describe("Everything after the first line is deleted."),
    z
      .object({ kind: z.literal("cut"), by: z.literal("type"), value: z.enum(SENTENCE_TYPE_NAMES), undone })
      .describe("Sentences of one type, such as apologies, are deleted."),
    z
      .object({ kind: z.literal("cut"), by: z.enum(["opening", "mention", "section"]), value: z.string(), undone })
      .describe(
        "Sentences are deleted if they start with `value` (`opening`), contain it (`mention`) " +
          "or come under it as a heading (`section`).",
      ),
    z
      .object({ kind: z.literal("rewrite"), ...replacementFields })
      .describe("One boilerplate sentence is replaced by another."),
    // One phrase is replaced by another.
    z.object({ kind: z.literal("replace"), ...replacementFields }),
    // A phrase is deleted.
    z.object({ kind: z.literal("drop"), phrase: z.string() }),
    // A phrase is added.
    z.object({ kind: z.literal("add"), phrase: z.string() }),
    // One word ending is replaced by another.
    z.object({ kind: z.literal("ending"), ...replacementFields }),
    z
      .object({ kind: z.literal("register"), swaps: z.array(z.tuple([z.string(), z.string()])) })
      .describe(
        "A change of formality that no `feature` habit covers: many short words and word endings change. " +
          "Each swap is [from, to].",
      ),
    z.object({ kind: z.literal("spelling"), to: z.enum(["british", "american"]) }),
    z.object({ kind: z.literal("imperative"), undone }).describe("The first line's verb is put in the imperative."),
    z
      .object({
        kind: z.literal("feature"),
        from: optionalFeature,
        to: optionalFeature,
        thinned: z.literal(true).optional(),
      })
      .describe(
        "One countable feature of the text, such as bullets or emoji, is replaced by another. " +
          "Without `from`, the feature `to` is added. " +
          "Without `to`, the feature `from` is removed, or only used less if `thinned` is true.",
      ),
    z
      .object({
        kind: z.enum(["greeting", "sign_off"]),
        from: z.string().optional(),
        to: z.string(),
        // Set if people also change the signature that follows the sign-off. It holds the new signature.
        signature: z.string().optional(),
      })
      .describe(
        "The greeting or sign-off `from` is replaced by `to`. An empty string means that the text has none. " +
          "If `from` is absent, `to` replaces any other greeting or sign-off.",
      ),
    z.object({
      kind: z.literal("length"),
      of: z.enum(["text", "sentences"]),
      direction: z.enum(["shorter", "longer"]),
      // The length must change by at least this factor: the longer length divided by the shorter.
      factor: z.number(),
    }),
  ])
  .meta({
    id: "Habit",
    description:
      "A recurring edit, as data that code can test on any draft. Phrases are normalised tokens joined by spaces.",
  });
