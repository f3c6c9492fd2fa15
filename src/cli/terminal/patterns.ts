import type { Analysis } from "../../learn/analysis.ts";
import { type Style, say } from "./output.ts";

const LABELS: Record<Analysis["patterns"][number]["outcome"], [Style, string]> = {
  applied: ["green", "APPLIED "],
  held: ["green", "HELD    "],
  proposed: ["yellow", "ASKS YOU"],
  dry_run: ["cyan", "FOUND   "],
};
const INDENT = " ".repeat(10);

export function sayPatterns({ patterns }: Analysis): void {
  const quote = (text: string): string => (text ? JSON.stringify(text) : "nothing");
  for (const pattern of patterns.toSorted((a, b) => a.outcome.localeCompare(b.outcome))) {
    say(LABELS[pattern.outcome], `  ${pattern.rule}`);
    say(`${INDENT}seen in ${pattern.followed} of the ${pattern.applies} drafts where it could apply`);
    for (const { draft_id, before, after } of pattern.examples.slice(0, 2)) {
      say(["dim", `${INDENT}${draft_id}: ${quote(before)} → ${quote(after)}`]);
    }
    for (const { detail } of pattern.reasons) say(`${INDENT}risky: ${detail}`);
    say();
  }
}
