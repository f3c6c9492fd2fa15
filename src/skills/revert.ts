// Reverts applied changes in a skill's text, preserving the edits that were made since.

import { revertEdit } from "../lib/diff/revert.ts";
import { Problem } from "../lib/errors.ts";
import { LINE_END, normalizeNewlines, splitLines } from "../lib/text/strings.ts";
import { applyPatch, type Change } from "./change.ts";
import { removeLearnedRule } from "./learned-rules.ts";
import { dominantLineEnding } from "./markdown-lines.ts";
import { splitSkill } from "./skill-file.ts";

/** Reverts a patch by its line position, which is found by diffing the texts `before` and `after` the patch. */
function revertByPosition(content: string, before: string, after: string): string | undefined {
  const { head: frontMatter, body } = splitSkill(content);
  const linesOf = (text: string): string[] => splitLines(splitSkill(text).body);
  const lines = splitLines(body);
  const splice = revertEdit(lines, linesOf(before), linesOf(after));
  if (!splice) return undefined;
  // The other lines keep their own endings, in case the file mixes them.
  const { start, end } = splice;
  const eol = dominantLineEnding(content);
  const endings = (body.match(LINE_END) ?? []).toSpliced(start, end - start, ...splice.lines.map(() => eol));
  const reverted = lines.toSpliced(start, end - start, ...splice.lines);
  return (
    frontMatter + reverted.map((line, i) => (i < reverted.length - 1 ? line + (endings[i] ?? eol) : line)).join("")
  );
}

function revertChange(content: string, change: Change, before: string): string | undefined {
  // If a person has since removed or reworded the rule, this changes nothing.
  if (change.kind === "learned_rule") return removeLearnedRule(content, change.new_text);
  const { old_text, new_text } = change;
  const isDeletedTextBack = new_text === "" && normalizeNewlines(content).includes(normalizeNewlines(old_text));
  if (isDeletedTextBack) return content;
  const inverted = new_text === "" ? undefined : applyPatch(content, { old_text: new_text, new_text: old_text });
  if (inverted?.ok) return inverted.content;
  const after = applyPatch(before, change);
  return after.ok ? revertByPosition(content, before, after.content) : undefined;
}

/** Reverts `changes` in `content`. `base` is the text that they were applied to. */
export function revertChanges(content: string, changes: Change[], base: string): string {
  let text = base;
  const steps = changes.map((change) => {
    const before = text;
    const result = change.kind === "learned_rule" ? undefined : applyPatch(before, change);
    if (result?.ok) text = result.content;
    return { change, before };
  });
  return steps.reduceRight((current, { change, before }) => {
    const reverted = revertChange(current, change, before);
    if (reverted !== undefined) return reverted;
    throw new Problem(
      "edit_conflict",
      "Later edits changed the same lines, so this cannot be undone automatically. Edit the skill or roll it back.",
    );
  }, content);
}
