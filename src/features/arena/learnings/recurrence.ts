import { splitWords } from "../../../lib/text/words.ts";
import { alreadySays } from "../../../skills/gate.ts";
import { adviceOf, type Learning } from "../../../skills/learnings.ts";
import { stemsOf } from "../../../skills/risks/claims.ts";
import { contradicts } from "../../../skills/risks/stance.ts";

/** A learning recurs once this many jobs have given it. */
const FEWEST_JOBS = 3;
/** The Dice coefficient of two texts' stems from which they give the same advice. */
const SAME_FROM = 0.6;

function stemSet(advice: string): Set<string> {
  return new Set(stemsOf(splitWords(advice.toLowerCase()).join(" ")));
}

/** Code compares the words, so advice that comes back in wholly different words is not noticed. */
export function isSameAdvice(one: string, other: string): boolean {
  if (one === other) return true;
  const [own, theirs] = [stemSet(one), stemSet(other)];
  const shared = own.intersection(theirs).size;
  return shared > 0 && 2 * shared >= SAME_FROM * (own.size + theirs.size) && !contradicts([other], one);
}

/**
 * The learnings that give this one's advice, if they are enough for a proposal. There is none if the advice was
 * `raised` before, whatever came of that, or if one of the skill's lines already gives it.
 */
export function recurrenceOf(
  learning: Learning,
  recent: Learning[],
  known: { raised: string[]; lines: string[] },
): Learning[] | null {
  const advice = adviceOf(learning);
  if (advice === "") return null;
  const alike = recent.filter((other) => isSameAdvice(advice, adviceOf(other)));
  if (new Set(alike.map(({ job_id }) => job_id)).size < FEWEST_JOBS) return null;
  const isKnown = known.raised.some((raised) => isSameAdvice(advice, raised)) || alreadySays(known.lines, advice);
  return isKnown ? null : alike;
}
