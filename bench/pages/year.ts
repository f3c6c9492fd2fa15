import { DAY, timestamp } from "../../src/lib/time.ts";
import { MAX_DRAFTS_PER_REQUEST } from "../../src/platform/config/fields.ts";
import { pair } from "../prose.ts";
import type { Server } from "../server.ts";
import { SKILL } from "./seed.ts";

/** A year of drafts of this size by 20 authors, in the skill that most pages show. One in ten has no final. */
export async function storeYear(
  server: Server,
  count: number,
  bytes: number,
  { isTagged = false } = {},
): Promise<void> {
  const pairs = Array.from({ length: MAX_DRAFTS_PER_REQUEST }, () => pair(bytes));
  for (let stored = 0; stored < count; stored += pairs.length) {
    const drafts = pairs.map(({ ai_draft, human_final }, index) => {
      const finalized_at = timestamp(Date.now() - (1 - (stored + index) / count) * 365 * DAY);
      const final = index % 10 > 0 && { human_final, finalized_at };
      const tags = isTagged && { context: { channel: "email", customer: `customer-${stored + index}` } };
      return { skill: SKILL, version: 1, author: `author-${Math.floor(index / 3) % 20}`, ai_draft, ...final, ...tags };
    });
    await server.call("POST", "/v1/drafts/batch", drafts);
  }
}
