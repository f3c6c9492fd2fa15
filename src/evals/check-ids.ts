// A case's expectations and its own checks have ids such as `case-id#2`. They differ between cases, so results count
// them together as one check.

export const POOLED_CHECKS_ID = "expectations#";

/** Whether a check belongs to one case, and not to the skill's checklist. */
export function isCaseCheck(checkId: string): boolean {
  return checkId.includes("#");
}

/** The id under which a check's results are counted. */
export function pooledCheckId(checkId: string): string {
  return isCaseCheck(checkId) ? POOLED_CHECKS_ID : checkId;
}
