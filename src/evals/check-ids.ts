// The ids under which the results of checks are counted. Besides the skill's checklist, a case can have expectations
// and checks of its own, with ids such as `case-id#2`. These differ from case to case, so their results are pooled:
// they are all counted under one id, as if they were one check.

export const POOLED_CHECKS_ID = "expectations#";

/** Whether a check belongs to one case, and not to the skill's checklist. */
export function isCaseCheck(checkId: string): boolean {
  return checkId.includes("#");
}

/** The id under which a check's results are counted. */
export function pooledCheckId(checkId: string): string {
  return isCaseCheck(checkId) ? POOLED_CHECKS_ID : checkId;
}
