// The response schemas for skills and their versions, layers, labels, settings, files and cases.

import { z } from "zod";
import { caseSchema } from "../../evals/cases.ts";
import { component, dateTime, page, strings } from "./common.ts";

const versionFields = {
  version: z.int(),
  source: z
    .enum(["manual", "auto_evolve", "review_suggestion", "optimize", "rollback"])
    .describe(
      "`auto_evolve` is a learned change that was applied automatically. `review_suggestion` is a proposal that a " +
        "person approved.",
    ),
  author: z.string().describe("Who made this version."),
  reason: z.string().nullable(),
  job_id: z.string().nullable().describe("The job that led to this version."),
  created_at: dateTime,
};

export const Skill = component("Skill", "One version of a skill, or of an author's layer, with its text.", {
  name: z.string(),
  layer: z.string().nullable().describe("The author whose layer this is. Null for the skill itself."),
  content: z.string(),
  description: z.string().nullable().describe("The description in the front matter."),
  warnings: strings.describe("Any ways in which the text violates the Agent Skills specification."),
  ...versionFields,
});

export const SkillSummary = component("SkillSummary", "A skill in a list.", {
  name: z.string(),
  version: z.int().nullable().describe("The live version. Null if the skill has no text yet."),
  updated_at: dateTime.nullable(),
});
export const SkillSummaryPage = page(SkillSummary);

export const Version = component("Version", "An entry in a skill's history, without its text.", {
  skill: z.string(),
  ...versionFields,
});
export const VersionPage = page(Version);

export const VersionDiff = component("VersionDiff", "The difference between two versions.", {
  from: z.int(),
  to: z.int(),
  diff: z.string().describe("In unified format."),
});

export const Layer = component("Layer", "The live version of the rules that apply to one author only.", {
  layer: z.string().nullable().describe("The author."),
  version: z.int(),
  content: z.string(),
});
export const LayerPage = page(Layer);

const differsFromLive = z.boolean().describe("True if this version's text differs from the live version's.");

export const Label = component("Label", "A named pointer to a version, which only a person moves.", {
  skill: z.string(),
  label: z.string(),
  version: z.int(),
  live_version: z.int(),
  behind: differsFromLive,
  author: z.string().describe("Who last moved the label."),
  reason: z.string().nullable(),
  updated_at: dateTime,
});
export const LabelPage = page(Label);

export const LabelMove = component("LabelMove", "An entry in the history of a skill's labels.", {
  id: z.string(),
  skill: z.string(),
  label: z.string(),
  from_version: z.int().nullable().describe("Null if the label was created."),
  to_version: z.int().nullable().describe("Null if the label was removed."),
  author: z.string(),
  reason: z.string().nullable(),
  created_at: dateTime,
});
export const LabelMovePage = page(LabelMove);

export const FormerName = component("FormerName", "What happened to a skill that was renamed or deleted.", {
  name: z.string(),
  renamed_to: z.string().nullable().describe("Its current name. Null if it was deleted."),
});

export const RenameOrDeleteResult = component("RenameOrDeleteResult", "The outcome of renaming or deleting a skill.", {
  ...FormerName.shape,
  is_merge: z
    .boolean()
    .describe(
      "True if the skill had drafts but no text, and its drafts were moved to an existing skill with the new name.",
    ),
  job_id: z.string(),
  finished: z.boolean().describe("False if the job is still running after 40 seconds. In that case, poll the job."),
});

export const Prompt = component("Prompt", "A skill's prompt, ready to send to a model.", {
  prompt: z.string().describe("The skill's body, without front matter and with its placeholders unfilled."),
  version: z.int(),
  layer_version: z.int().optional().describe("The version of the author's layer, if the prompt includes one."),
  assignment: z.string().describe("An opaque value to send back with the draft."),
  label: z.string().optional().describe("The label that was requested."),
  live_version: z
    .int()
    .optional()
    .describe("The live version. This field and `behind` are present only if a label or a version was requested."),
  behind: differsFromLive.optional(),
});

export const SkillSettings = component("SkillSettings", "A skill's settings, with the defaults filled in.", {
  auto_apply: z.boolean().describe("If false, every change waits for review."),
  model_analysis: z.boolean().describe("If false, this skill's drafts are not sent to a model for analysis."),
  language: z.string().nullable().describe("The language of learned rules. Null means the language of the skill."),
  telegram_excerpts: z.boolean().describe("If true, Telegram messages may quote drafts and finals."),
  window_days: z.int().describe("How many days an analysis covers. The period is extended if it has too few finals."),
  trials: z.boolean().describe("If false, an automatically applied change is served to everyone without a trial."),
  trial_days: z.int().describe("The maximum length of a trial, in days."),
  trial_finals: z.int().describe("The maximum number of finals in a trial."),
  models: z
    .object({ write: z.string(), analyse: z.string(), judge: z.string() })
    .partial()
    .describe("Overrides the default model for each role."),
});

export const AttachedFile = component("AttachedFile", "A text file that is attached to a skill.", {
  path: z.string(),
  bytes: z.int(),
});
export const AttachedFilePage = page(AttachedFile);

// The schemas below are declared in src/evals, because job results also use them. `Needs` lists the files, scripts and
// tools that a skill depends on but that Whetstone cannot provide.
export { storedChecklistSchema as Checklist } from "../../evals/checklist.ts";
export { unmetDependenciesSchema as Needs } from "../../evals/dependencies.ts";
export const CasePage = page(caseSchema);
