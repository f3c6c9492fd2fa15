// A helper for a proposal's status. It has its own file so that the CLI can import it without the database code.

import type { Proposal } from "./proposal.ts";

/** Whether a proposal is waiting, either for review (`pending`) or for a trial to end (`held`). */
export function isUndecided({ status }: Pick<Proposal, "status">): boolean {
  return status === "pending" || status === "held";
}
