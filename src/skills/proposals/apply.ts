import { detectLanguage } from "../../text/language.ts";
import { dateOf } from "../../time.ts";
import { applyChanges, type Change, type Patched } from "../change.ts";
import type { SkillSettings } from "../settings.ts";
import { newSkillFile, promptOf } from "../skill-file.ts";
import type { Version } from "../versions.ts";

/** What changes are made to: the live text, or a bare file for a skill that has only drafts so far. */
export function startingText(skill: string, live: Pick<Version, "content"> | undefined): string {
  return live?.content ?? newSkillFile(skill, `Guidelines for ${skill}, learned from edits.`, `# ${skill}`);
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

/** The optimiser's changes keep its name in the history. Learned ones say whether a person was asked. */
export function versionSourceOf(proposalSource: string, wasAsked: boolean): Version["source"] {
  if (proposalSource === "optimize") return "optimize";
  return wasAsked ? "review_suggestion" : "auto_evolve";
}
