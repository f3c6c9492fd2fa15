import type { Condition } from "../skills/conditions.ts";
import { type Count, chanceOfGap } from "../stats/fisher.ts";
import { type Example, MIN_OCCURRENCES } from "./finding.ts";

/** Where a rule holds. With neither part it holds for the whole team, always. */
export interface Scope {
  /** The author whose own layer it belongs in. */
  layer: string | null;
  condition: Condition | null;
}

export const EVERYWHERE: Scope = { layer: null, condition: null };

/** A draft that gave occasion for a habit. */
export interface Occasion extends Pick<Example, "author" | "context"> {
  followed: boolean;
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

function countOf(occasions: Occasion[]): Count {
  return { hits: occasions.filter(({ followed }) => followed).length, of: occasions.length };
}

function frequencyOf(occasions: Occasion[]): number {
  return countOf(occasions).hits / Math.max(1, occasions.length);
}

export interface Team {
  /** With one author there is no telling a person's habit from the team's. */
  hasSeveralAuthors: boolean;
  /** The authors whose layers have this habit's rule, and whose drafts therefore no longer show it. */
  holders: string[];
}

/** Where a habit holds. Nowhere, for now, if it seems tied to a tag but the drafts are too few to be sure. */
export function scopesOf(occasions: Occasion[], team: Team): Scope[] {
  return conditionsOf(occasions).flatMap((condition) => {
    const within = occasions.filter((occasion) => isWithin(occasion, { layer: null, condition }));
    return layersOf(within, team).map((layer) => ({ layer, condition }));
  });
}

function conditionsOf(occasions: Occasion[]): (Condition | null)[] {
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
    const chance = chanceOfGap(countOf(inside), countOf(outside)) * 2 ** (groups.length - 2);
    return isGap ? [{ chance, conditions: values.map(([value]) => ({ key, value: value as string })) }] : [];
  });
  const [clearest] = splits.sort((a, b) => a.chance - b.chance);
  if (!clearest || clearest.chance >= 1) return [null];
  return clearest.chance <= SIGNIFICANT ? clearest.conditions : [];
}

/** Authors are counted, not their drafts, so that no one's volume makes a rule for everyone. */
function layersOf(occasions: Occasion[], { hasSeveralAuthors, holders }: Team): (string | null)[] {
  const authors = [...Map.groupBy(occasions, ({ author }) => author)]
    .map(([name, own]) => ({ name, own, ...countOf(own) }))
    .sort((a, b) => b.hits - a.hits);
  const [first, ...others] = authors;
  if (!hasSeveralAuthors || !first?.name || first.hits < MIN_OCCURRENCES) return [null];

  const sharing = others.filter(({ own }) => frequencyOf(own) >= LACKS_BELOW);
  const lacking = others.filter(({ own }) => own.length >= 2 && frequencyOf(own) < LACKS_BELOW);
  const earlier = holders.filter((holder) => ![first, ...sharing].some(({ name }) => name === holder));
  const rest = others.flatMap(({ own }) => own);
  const standsOut = frequencyOf(rest) < LACKS_BELOW && chanceOfGap(first, countOf(rest)) <= SIGNIFICANT;
  const isSeconded = earlier.length > 0 || (!standsOut && sharing.reduce((sum, { hits }) => sum + hits, 0) >= 2);
  if (isSeconded && 1 + sharing.length + earlier.length > lacking.length) return [null];
  return authors.flatMap(({ name, hits, own }) =>
    name && hits >= MIN_OCCURRENCES && frequencyOf(own) >= LACKS_BELOW ? [name] : [],
  );
}
