// The command line imports this file, so it must not depend on the database.

import type { Proposal } from "./proposal.ts";

/** Whether a proposal is waiting, either for review (`pending`) or for a trial to end (`held`). */
export function isUndecided({ status }: Pick<Proposal, "status">): boolean {
  return status === "pending" || status === "held";
}
