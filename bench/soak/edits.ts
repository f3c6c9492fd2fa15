import type { Random } from "../../src/lib/stats/random.ts";
import { prose } from "../prose.ts";

const HABITS = [
  ["utilize", "use"],
  ["purchase", "buy"],
  ["commence", "start"],
  ["30 days", "60 days"],
  ["5 euros", "9 euros"],
];

/** A draft with one of a few habits, of which some are safe and some change a number. */
export function safeAndRiskyEdits(random: Random): { ai_draft: string; human_final: string } {
  const [from, to] = HABITS[Math.floor(random() * HABITS.length)] as string[];
  const [before, after] = [prose(80), prose(80)];
  return { ai_draft: `${before} ${from} ${after}.`, human_final: `${before} ${to} ${after}.` };
}
