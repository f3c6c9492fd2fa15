// Habits are stored, and returned by the API, so their property names and kind strings are fixed.
import { z } from "zod";
import { FEATURES, type Feature } from "./habits/features.ts";
import { SENTENCE_TYPE_NAMES } from "./habits/sentence-types.ts";

const undone = z
  .boolean()
  .optional()
  .describe("Reverses the habit: an undone `cut` means that people add such sentences.");
const optionalFeature = z.enum(Object.keys(FEATURES) as Feature[]).optional();
const replacementFields = { from: z.string(), to: z.string() };

export const habitSchema = z
  .union([
    z.object({ kind: z.literal("first_line"), undone }).describe("Everything below the first line is cut."),
    z
      .object({ kind: z.literal("cut"), by: z.literal("type"), value: z.enum(SENTENCE_TYPE_NAMES), undone })
      .describe("Sentences of one type, such as apologies, are cut."),
    z
      .object({ kind: z.literal("cut"), by: z.enum(["opening", "mention", "section"]), value: z.string(), undone })
      .describe("Sentences are cut by their opening words, a phrase in them or their section heading."),
    z
      .object({ kind: z.literal("rewrite"), ...replacementFields })
      .describe("One boilerplate sentence is replaced by another."),
    z.object({ kind: z.literal("replace"), ...replacementFields }),
    // A phrase is deleted.
    z.object({ kind: z.literal("drop"), phrase: z.string() }),
    z.object({ kind: z.literal("add"), phrase: z.string() }),
    // One word ending is replaced by another.
    z.object({ kind: z.literal("ending"), ...replacementFields }),
    z
      .object({ kind: z.literal("register"), swaps: z.array(z.tuple([z.string(), z.string()])) })
      .describe(
        "A change of formality that no feature covers: many short words and endings change. Each swap is [from, to].",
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
      .describe("Without `from` the feature is added. Without `to` it is removed or, if `thinned`, used less."),
    z
      .object({
        kind: z.enum(["greeting", "sign_off"]),
        from: z.string().optional(),
        to: z.string(),
        signature: z.string().optional(),
      })
      .describe("An empty phrase means no greeting or sign-off. Without `from`, any other phrase is replaced by `to`."),
    z.object({
      kind: z.literal("length"),
      of: z.enum(["text", "sentences"]),
      direction: z.enum(["shorter", "longer"]),
      factor: z.number(),
    }),
  ])
  .meta({
    id: "Habit",
    description:
      "A recurring edit, as data that code can test on any draft. Phrases are normalised tokens joined by spaces.",
  });
