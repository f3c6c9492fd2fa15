export interface Count {
  hits: number;
  of: number;
}

function logChoose(n: number, k: number): number {
  let sum = 0;
  for (let i = 1; i <= k; i++) sum += Math.log((n - k + i) / i);
  return sum;
}

/** Fisher's exact test: the chance that `high` would be at least this far ahead of `low` if both were alike. */
export function chanceOfGap(high: Count, low: Count): number {
  const hits = high.hits + low.hits;
  const all = logChoose(high.of + low.of, hits);
  let chance = 0;
  for (let own = high.hits; own <= Math.min(hits, high.of); own++) {
    chance += Math.exp(logChoose(high.of, own) + logChoose(low.of, hits - own) - all);
  }
  return Math.min(1, chance);
}
