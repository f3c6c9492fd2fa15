import { z } from "zod";
import { component, page, strings } from "./common.ts";

const range = z.object({ min: z.int().optional(), max: z.int().optional() });

export const Check = component(
  "Check",
  "A checklist item. Code decides it if it has a mechanical key, and a model otherwise.",
  {
    id: z.string(),
    question: z.string().optional(),
    description: z.string().optional(),
    weight: z.number(),
    guard: z.boolean().describe("A guard must not get worse, and does not count towards the score."),
    words: range.optional(),
    characters: range.optional(),
    contains: strings.optional(),
    lacks: strings.optional(),
    case_sensitive: z.boolean().optional(),
    whole_words: z.boolean().optional(),
    regex: z.string().optional(),
    not_regex: z.string().optional(),
    json: z.union([z.literal(true), z.literal("allow_fence")]).optional(),
  },
);

export const Checklist = component("Checklist", "The checks that score a skill's outputs.", {
  name: z.string().optional(),
  version: z.union([z.string(), z.number()]).optional(),
  description: z.string().optional(),
  items: z.array(Check),
  scoring: z.object({ method: z.literal("weighted_average") }),
});

export const Case = component("Case", "An input to test a skill with.", {
  id: z.string(),
  input: z.string(),
  variables: z.record(z.string(), z.string()).optional().describe("Values for the skill's placeholders."),
  expectations: strings.optional().describe("What this case's output must satisfy, in addition to the checklist."),
  files: strings.optional().describe("The paths of the files that the input refers to."),
});
export const CasePage = page(Case);

export const AttachedFile = component("AttachedFile", "A text file that is attached to a skill.", {
  path: z.string(),
  bytes: z.int(),
});
export const AttachedFilePage = page(AttachedFile);

export const Needs = component("Needs", "What a skill depends on that Whetstone cannot provide in a run.", {
  missing_files: strings,
  scripts: strings,
  tools: strings,
});
