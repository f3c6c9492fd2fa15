// Decides which column of an imported file holds which field of a draft.

/** The fields of a draft, each with its alternative column names. */
const COLUMN_ALIASES = {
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
  model: [],
  variables: [],
  metadata: [],
};
export type DraftField = keyof typeof COLUMN_ALIASES;

/** What a column is imported as: a draft field, a context tag such as `context.audience`, or null if it is ignored. */
export type ColumnTarget = DraftField | `context.${string}` | null;
/** The name of the column that a person chose for each field. An empty name leaves the field without a column. */
export type ColumnMap = Partial<Record<NonNullable<ColumnTarget>, string>>;

const FIELDS = Object.keys(COLUMN_ALIASES) as DraftField[];
/**
 * Columns with these names often mean something else, so they are imported only if a person maps them explicitly. For
 * example, "model" may be the model of a product.
 */
const OPT_IN_FIELDS: DraftField[] = ["model", "variables", "metadata"];
const normaliseName = (name: string): string =>
  name
    .normalize()
    .toLowerCase()
    .replace(/[\s_-]/g, "");
const columnNamesFor = (field: DraftField): string[] => [field, ...COLUMN_ALIASES[field]].map(normaliseName);
const contextTagOf = (name: string): ColumnTarget =>
  /^context\../i.test(name) ? `context.${name.slice("context.".length)}` : null;

function targetForName(name: string): ColumnTarget {
  return FIELDS.find((field) => columnNamesFor(field).includes(normaliseName(name))) ?? contextTagOf(name);
}

/**
 * Maps column names to fields. A field takes the column that `map` chooses for it, or else the column with the field's
 * own name, or else a column named by an alias. For example, "id" wins over "draft_id".
 */
export function mapColumns(names: string[], map: ColumnMap = {}): ColumnTarget[] {
  const normalisedNames = names.map(normaliseName);
  const targets = names.map(contextTagOf);
  const assign = (target: ColumnTarget, name: string): void => {
    const column = normalisedNames.indexOf(name);
    if (normalisedNames.lastIndexOf(name) !== column) throw new Error(`Two columns are named "${names[column]}".`);
    if (column >= 0) targets[column] = target;
  };
  const chosenNames = new Set<string>();
  for (const [target, columnName] of Object.entries(map)) {
    if (!columnName) continue;
    const name = normaliseName(columnName);
    if (chosenNames.has(name)) throw new Error(`The column "${columnName}" is chosen for two fields.`);
    chosenNames.add(name);
    assign(target as ColumnTarget, name);
  }
  for (const field of FIELDS.filter((field) => map[field] === undefined && !OPT_IN_FIELDS.includes(field))) {
    const name = columnNamesFor(field).find(
      (candidate) => normalisedNames.includes(candidate) && !chosenNames.has(candidate),
    );
    if (name !== undefined) assign(field, name);
  }
  return targets;
}

/** Throws unless the file has every column that `map` names, and columns for the draft and the final. */
export function requireColumns(names: string[], targets: ColumnTarget[], map: ColumnMap = {}): void {
  const columnList = `The columns are: ${names.filter(Boolean).join(", ")}.`;
  const missing = Object.entries(map).find(([target, name]) => name && !targets.includes(target as ColumnTarget));
  if (missing) throw new Error(`No column is named "${missing[1]}". ${columnList}`);
  for (const field of ["ai_draft", "human_final"] as const) {
    const [alias] = COLUMN_ALIASES[field];
    if (!targets.includes(field))
      throw new Error(
        `No column is named "${field}" or "${alias}". ${columnList} Choose one with --map "${alias}=COLUMN".`,
      );
  }
}

const TEXT_NOUNS = "(?:reply|response|answer|text|message|version|e?mail|copy|output|translation)";
/**
 * Regular expressions for the column names that people use in their own spreadsheets. They match a name after
 * `normaliseName` has lower-cased it and removed its separators.
 */
const COLUMN_NAME_PATTERNS: Partial<Record<DraftField, RegExp>> = {
  ai_draft: new RegExp(
    `^(?:(?:ai|model|llm|bot|machine)(?:generated|suggested)?|suggested|generated|draft)(?:draft|suggestion|${TEXT_NOUNS})$`,
  ),
  human_final: new RegExp(
    `^(?:(?:final|sent|edited|human|agent|actual|published)+${TEXT_NOUNS}|${TEXT_NOUNS}(?:as)?sent)$`,
  ),
  input:
    /^(?:customer|client|user|incoming)?(?:question|request|query)$|^(?:customer|client|user|incoming)(?:message|e?mail)$/,
  author: /^(?:agent|writer|editor|sender|author)(?:name|email)?$|^(?:sent|edited)by$/,
  finalized_at: /^(?:sent(?:at|on|date)|datesent)$/,
};

/**
 * Uses `COLUMN_NAME_PATTERNS` to guess a column for each field that no column matches by name or alias. There is no
 * guess for a field if several columns match its pattern.
 */
export function guessColumns(names: string[], map: ColumnMap = {}): ColumnMap {
  const chosenNames = Object.values(map).map((name) => normaliseName(name ?? ""));
  const unchosenNames = names.filter((name) => !chosenNames.includes(normaliseName(name)));
  const guesses = FIELDS.flatMap((field) => {
    if (field in map || unchosenNames.some((name) => targetForName(name) === field)) return [];
    const matches = unchosenNames.filter(
      (name) => !targetForName(name) && COLUMN_NAME_PATTERNS[field]?.test(normaliseName(name)),
    );
    return matches.length === 1 ? [[field, matches[0]]] : [];
  });
  return Object.fromEntries(guesses);
}

/** Whether these names include a known or guessed name for the draft column. This identifies a table's header. */
export function hasDraftColumn(names: string[], map: ColumnMap = {}): boolean {
  const draftNames = map.ai_draft ? [normaliseName(map.ai_draft)] : columnNamesFor("ai_draft");
  return names.some((name) => draftNames.includes(normaliseName(name))) || "ai_draft" in guessColumns(names, map);
}

/** Parses `--map` values, such as "final=Sent reply,author=Agent". Accepts FIELD=COLUMN and COLUMN=FIELD. */
export function parseColumnMap(choices: string[]): ColumnMap {
  const entries = choices
    .flatMap((choice) => choice.split(/,(?=[^,=]*=)/))
    .map((choice) => {
      const [, left = "", right = ""] = (/^([^=]+)=(.*)$/s.exec(choice) ?? []).map((side) => side.trim());
      const [target, column] = targetForName(left) ? [targetForName(left), right] : [targetForName(right), left];
      if (target) return [target, column];
      throw new Error(`--map "${choice}" is not FIELD=COLUMN. The fields are ${FIELDS.join(", ")} and context.NAME.`);
    });
  return Object.fromEntries(entries);
}
