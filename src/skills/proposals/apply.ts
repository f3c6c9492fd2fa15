import { Problem } from "../../lib/errors.ts";
import { detectLanguage } from "../../lib/text/language.ts";
import { dateOf } from "../../lib/time.ts";
import { applyChanges, type Change, type Patched } from "../change.ts";
import { splitLayerName } from "../layers.ts";
import type { SkillSettings } from "../settings.ts";
import { newSkillFile, promptOf } from "../skill-file.ts";
import type { Version } from "../versions.ts";

/** What changes are made to: the live text, or a bare one for a skill or a layer that has no version yet. */
export function startingText(name: string, live: Pick<Version, "content"> | undefined): string {
  if (live) return live.content;
  const { skill, layer } = splitLayerName(name);
  return layer
    ? "# This writer's own preferences\n"
    : newSkillFile(skill, `Guidelines for ${skill}, learned from edits.`, `# ${skill}`);
}

/** The language that the owner set, or else the skill's own. A skill with next to no text follows `sample`. */
export function languageOf(content: string, settings: SkillSettings, sample: string): string {
  const prose = promptOf(content).replace(/^#.*$/gm, "").trim();
  return settings.language ?? detectLanguage(prose || sample);
}

export function applyToday(content: string, changes: Change[], settings: SkillSettings): Patched {
  const language = languageOf(content, settings, changes.map((change) => change.new_text).join("\n"));
  return applyChanges(content, changes, { date: dateOf(), language });
}

export function mustApply(content: string, changes: Change[], settings: SkillSettings): string {
  const result = applyToday(content, changes, settings);
  if (!result.ok)
    throw new Problem(
      409,
      `This change does not fit the skill as it stands. ${result.reason} Reject it, or edit the skill by hand.`,
    );
  return result.content;
}

/** The optimiser's changes keep its name in the history. Learned ones say whether a person was asked. */
export function versionSourceOf(proposalSource: string, wasAsked: boolean): Version["source"] {
  if (proposalSource === "optimize") return "optimize";
  if (proposalSource === "trial") return "rollback";
  return wasAsked ? "review_suggestion" : "auto_evolve";
}
