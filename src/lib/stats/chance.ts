/** The chance that at least `hits` of some independent events happen, each with a chance of its own. */
export function chanceOfAtLeast(hits: number, chances: number[]): number {
  if (hits <= 0) return 1;
  // exactly[k] is the chance of k hits so far. Summing the tail directly keeps very small results accurate.
  const exactly = new Float64Array(hits);
  exactly[0] = 1;
  let reached = 0;
  for (const chance of chances) {
    reached += (exactly[hits - 1] as number) * chance;
    for (let k = hits - 1; k >= 0; k--)
      exactly[k] = (exactly[k] as number) * (1 - chance) + (exactly[k - 1] ?? 0) * chance;
  }
  return reached;
}
