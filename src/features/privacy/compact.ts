import { Problem } from "../../lib/errors.ts";
import type { Services } from "../../platform/config/env.ts";

/** In local mode, has the data folder's files rewritten without what was deleted from them. */
export async function compactFiles({ env }: Services): Promise<void> {
  const response = await env.COMPACTOR?.fetch("http://compactor/", { method: "POST" });
  if (!response || response.ok) return;
  throw new Problem(
    503,
    `The records are deleted, but the data folder's files could not be rewritten without them: ${await response.text()} Fix that, and resume this job.`,
  );
}
