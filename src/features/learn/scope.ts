import { z } from "zod";
import { fisherExactPValue, type Proportion } from "../../lib/stats/hypothesis-tests.ts";
import type { Condition } from "../../skills/learned-rules.ts";
import { conditionSchema } from "../../skills/learned-rules.ts";
import { type Example, MIN_OCCURRENCES } from "./finding.ts";

/** Where a rule holds. With neither part it holds for the whole team, always. */
export const scopeSchema = z.object({
  /** The author whose own layer it belongs in. */
  layer: z.string().nullable(),
  condition: conditionSchema.nullable(),
});
export type Scope = z.infer<typeof scopeSchema>;

export const EVERYWHERE: Scope = { layer: null, condition: null };

/** How a habit fared in one draft. */
export interface Observation extends Pick<Example, "author" | "context"> {
  /** Null if the draft gave no occasion for the habit. */
  followed: boolean | null;
}

/** A group holds a habit from this frequency up, and lacks it below the other. */
const HOLDS_FROM = 0.5;
const LACKS_BELOW = 1 / 3;
const SIGNIFICANT = 0.01;

export function isWithin(
  { author, context }: Pick<Example, "author" | "context">,
  { layer, condition }: Scope,
): boolean {
  return (!layer || author === layer) && (!condition || context?.[condition.key] === condition.value);
}

/** Whether `wider` holds wherever `scope` does. */
export function covers(wider: Scope, { layer, condition }: Scope): boolean {
  return isWithin(
    { author: layer ?? undefined, context: condition ? { [condition.key]: condition.value } : {} },
    wider,
  );
}

export function isSame(a: Scope, b: Scope): boolean {
  return covers(a, b) && covers(b, a);
}

function countOf(occasions: Observation[]): Proportion {
  return { hits: occasions.filter(({ followed }) => followed).length, of: occasions.length };
}

function frequencyOf(occasions: Observation[]): number {
  return countOf(occasions).hits / Math.max(1, occasions.length);
}

export interface Team {
  /** With one author there is no telling a person's habit from the team's. */
  hasSeveralAuthors: boolean;
  /** Where this habit's rule stands already, so that the drafts there no longer show it. */
  settled: Scope[];
}

/** Where a habit holds. Nowhere, for now, if it seems tied to a tag but the drafts are too few to be sure. */
export function scopesOf(observations: Observation[], team: Team): Scope[] {
  const occasionsIn = (scope: Scope): Observation[] =>
    observations.filter((seen) => seen.followed !== null && isWithin(seen, scope));

  const tags = conditionsOf(occasionsIn(EVERYWHERE)).filter((condition) => condition !== null);
  if (tags.length > 0) {
    return tags.flatMap((condition) =>
      layersOf(occasionsIn({ layer: null, condition }), condition, team).map((layer) => ({ layer, condition })),
    );
  }
  // A tag that tells nothing about the team may still divide one author's drafts.
  return layersOf(occasionsIn(EVERYWHERE), null, team).flatMap((layer) =>
    conditionsOf(occasionsIn({ layer, condition: null })).map((condition) => ({
      layer,
      condition: condition ?? (layer ? null : onlyTestedUnder(observations, team)),
    })),
  );
}

/**
 * The tag that every occasion came under, if other drafts have another value for it. Nothing is known of those,
 * and a team's rule could do harm there. It is widened once they show the habit as well.
 */
function onlyTestedUnder(observations: Observation[], { settled }: Team): Condition | null {
  const occasions = observations.filter(({ followed }) => followed !== null);
  if (countOf(occasions).hits < MIN_OCCURRENCES) return null;
  const [narrowest] = Object.entries(occasions[0]?.context ?? {})
    .filter(([key, value]) => occasions.every(({ context }) => context?.[key] === value))
    .filter(([key, value]) => !settled.some(({ condition }) => condition?.key === key && condition.value !== value))
    .map(([key, value]) => ({
      condition: { key, value },
      untested: observations.filter(({ context }) => (context?.[key] ?? value) !== value).length,
    }))
    .sort((a, b) => b.untested - a.untested);
  return narrowest?.untested ? narrowest.condition : null;
}

/** The values of the tag that best divides the occasions, null if none does, and nothing while that is in doubt. */
function conditionsOf(occasions: Observation[]): (Condition | null)[] {
  const keys = [...new Set(occasions.flatMap(({ context }) => Object.keys(context ?? {})))];
  const splits = keys.flatMap((key) => {
    const groups = [...Map.groupBy(occasions, ({ context }) => context?.[key])];
    const holding = groups.filter(([value, group]) => value !== undefined && frequencyOf(group) >= HOLDS_FROM);
    const inside = holding.flatMap(([, group]) => group);
    const outside = occasions.filter((occasion) => !inside.includes(occasion));
    const values = holding.filter(([, group]) => countOf(group).hits >= MIN_OCCURRENCES);
    // A tag with a value of its own for nearly every draft, such as a ticket's number, would seem to explain anything.
    const isSituation = values.flatMap(([, group]) => group).length * 2 > inside.length;
    const isGap = isSituation && outside.length > 0 && frequencyOf(outside) < LACKS_BELOW;
    // Which values hold was read off the same drafts, so every other way to divide them was tried as well.
    const chance = fisherExactPValue(countOf(inside), countOf(outside)) * 2 ** (groups.length - 2);
    return isGap ? [{ chance, conditions: values.map(([value]) => ({ key, value: value as string })) }] : [];
  });
  const [clearest] = splits.sort((a, b) => a.chance - b.chance);
  if (!clearest || clearest.chance >= 1) return [null];
  return clearest.chance <= SIGNIFICANT ? clearest.conditions : [];
}

/** Authors are counted, not their drafts, so that no one's volume makes a rule for everyone. */
function layersOf(
  occasions: Observation[],
  condition: Condition | null,
  { hasSeveralAuthors, settled }: Team,
): (string | null)[] {
  const authors = [...Map.groupBy(occasions, ({ author }) => author)]
    .map(([name, own]) => ({ name, own, ...countOf(own) }))
    .sort((a, b) => b.hits - a.hits);
  const [first, ...others] = authors;
  if (!hasSeveralAuthors || !first?.name || first.hits < MIN_OCCURRENCES) return [null];

  const sharing = others.filter(({ own }) => frequencyOf(own) >= LACKS_BELOW);
  const lacking = others.filter(({ own }) => own.length >= 2 && frequencyOf(own) < LACKS_BELOW);
  const holders = new Set(
    settled.flatMap((rule) => (rule.layer && (!condition || covers(rule, { ...rule, condition })) ? [rule.layer] : [])),
  );
  const earlier = [...holders].filter((holder) => ![first, ...sharing].some(({ name }) => name === holder));
  const rest = others.flatMap(({ own }) => own);
  const standsOut = frequencyOf(rest) < LACKS_BELOW && fisherExactPValue(first, countOf(rest)) <= SIGNIFICANT;
  const isSeconded = earlier.length > 0 || (!standsOut && sharing.reduce((sum, { hits }) => sum + hits, 0) >= 2);
  if (isSeconded && 1 + sharing.length + earlier.length > lacking.length) return [null];
  return authors.flatMap(({ name, hits, own }) =>
    name && hits >= MIN_OCCURRENCES && frequencyOf(own) >= LACKS_BELOW ? [name] : [],
  );
}
