/** The fields of a draft, with the other names that people give their columns. */
const NAMES = {
  id: ["draft_id"],
  skill: ["skill_name"],
  ai_draft: ["draft", "ai", "original"],
  human_final: ["final", "human", "edited"],
  input: ["prompt"],
  author: [],
  feedback_rating: ["rating"],
  feedback_comment: ["comment"],
  finalized_at: ["finalised_at", "date"],
  format: [],
  context: [],
};
export type Field = keyof typeof NAMES;

const FIELDS = Object.keys(NAMES) as Field[];
const squeezed = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");

/** Shows which line of a table is its header. */
export const DRAFT_COLUMN = /^(?:(?:ai[\s_-]?)?draft|ai|original)$/i;

/** A field, a context tag such as `context.audience`, or null for a column that means nothing here. */
export type Meaning = Field | `context.${string}` | null;

/** What each name means. A field's own name goes before its other names, so "id" beats a "draft_id" beside it. */
export function meaningsOf(names: string[]): Meaning[] {
  const plain = names.map(squeezed);
  const meanings = names.map((name): Meaning => (/^context\../i.test(name) ? `context.${name.slice(8)}` : null));
  for (const field of FIELDS) {
    const name = [field, ...NAMES[field]].map(squeezed).find((one) => plain.includes(one));
    if (name === undefined) continue;
    const column = plain.indexOf(name);
    if (plain.lastIndexOf(name) !== column) throw new Error(`Two columns are named "${names[column]}".`);
    meanings[column] = field;
  }
  return meanings;
}
