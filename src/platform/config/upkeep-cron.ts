/** Given in place of a schedule, it has the sweep only drop old data, which spends nothing. */
export const UPKEEP_ONLY = "upkeep";
