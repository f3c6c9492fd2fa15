import { seededRandom } from "../../../src/lib/stats/random.ts";

/** A seeded source of whole numbers below a bound. */
export function seeded(seed) {
  const random = seededRandom(String(seed));
  return (bound) => Math.floor(random() * bound);
}
