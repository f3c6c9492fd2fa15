import type { Analysis } from "../../features/learn/analysis.ts";
import { type Style, say } from "./output.ts";

const LABELS: Record<Analysis["patterns"][number]["outcome"], [Style, string]> = {
  applied: ["green", "APPLIED "],
  held: ["green", "HELD    "],
  proposed: ["yellow", "ASKS YOU"],
  dry_run: ["cyan", "FOUND   "],
};
const INDENT = " ".repeat(10);

export function sayPatterns({ patterns, near_misses = [], examples }: Analysis): void {
  const quote = (text: string): string => (text ? JSON.stringify(text) : "nothing");
  for (const pattern of patterns.toSorted((a, b) => a.outcome.localeCompare(b.outcome))) {
    say(LABELS[pattern.outcome], `  ${pattern.rule}`, pattern.layer ? ` (for ${pattern.layer} only)` : "");
    // An analysis that an earlier release stored has no line edits.
    for (const { before, after } of pattern.line_edits ?? []) {
      if (before) say(["red", `${INDENT}- ${before}`]);
      if (after) say(["green", `${INDENT}+ ${after}`]);
    }
    say(`${INDENT}seen in ${pattern.followed} of the ${pattern.applies} drafts where it could apply`);
    for (const { draft_id, before, after } of pattern.examples.slice(0, 2)) {
      say(["dim", `${INDENT}${draft_id}: ${quote(before)} → ${quote(after)}`]);
    }
    for (const { detail } of pattern.reasons) say(`${INDENT}risky: ${detail}`);
    say();
  }
  if (examples) say(LABELS.proposed, `  Put a few typical finals into the skill as examples (${examples})\n`);
  for (const { rule, reason } of near_misses) say(["dim", `NEAR MISS ${rule}\n${INDENT}${reason}\n`]);
}
