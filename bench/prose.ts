// Random prose for load tests. Its word frequencies follow Zipf's law, as those of real text do.
import { seededRandom } from "../src/lib/stats/random.ts";

export const random = seededRandom("prose");

const SYLLABLES = "ta ne ri so lu ma ke di vo ran tel mis or an el pu".split(" ");

function word(): string {
  const rank = Math.floor(4096 ** random());
  return [...rank.toString(16)].map((digit) => SYLLABLES[Number.parseInt(digit, 16)]).join("");
}

export function prose(bytes: number): string {
  let text = "";
  while (text.length < bytes) text += word() + (random() < 0.07 ? (random() < 0.2 ? ".\n\n" : ". ") : " ");
  return text.trim();
}

/** A draft of about this size, and a final with this share of its words replaced. */
export function pair(bytes: number, share = 0.2): { ai_draft: string; human_final: string } {
  const ai_draft = prose(bytes);
  return { ai_draft, human_final: ai_draft.replace(/\w+/g, (old) => (random() < share ? word() : old)) };
}
