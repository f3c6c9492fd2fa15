// The form fields of one check, and how their values become a `ChecklistItem`, which is how a check is stored.

import type { FC } from "hono/jsx";
import { type ChecklistItem, isJudged, itemInputSchema, needsWorkspace } from "../../../evals/checklist.ts";
import { LINE_END, normalizeNewlines } from "../../../lib/text/strings.ts";
import { plainErrorMap } from "../../../lib/text/validation-messages.ts";
import { Checkbox, FieldRow, Input, Select, TextArea } from "../../components/forms.tsx";
import { FormError, fieldError } from "../../form-errors.ts";
import type { FormValues } from "../../form-input.ts";

type CheckKind = "judged" | "text" | "agent";

const CHECK_KINDS: [value: CheckKind, label: string][] = [
  ["judged", "A model answers a question"],
  ["text", "Code checks the text"],
  ["agent", "Code checks an agent's files, tools or a command"],
];
/** Each label completes the sentence "The file must …". */
const FILE_STATES: [value: string, label: string][] = [
  ["", "Exist"],
  ["changed", "Be added or changed"],
  ["unchanged", "Be left as it was"],
  ["absent", "Not exist"],
];
const JSON_REQUIREMENTS: [value: string, label: string][] = [
  ["", "Not required"],
  ["true", "Required, with nothing around it"],
  ["allow_fence", "Required, and may be in a code fence"],
];

/**
 * The form fields whose names differ from their keys in a checklist item. A field named `contains` would shadow the
 * form element's `contains()` method.
 */
const FORM_FIELD_NAMES = { id: "name", contains: "must_contain" };
const formFieldOf = (key: string): string => FORM_FIELD_NAMES[key as keyof typeof FORM_FIELD_NAMES] ?? key;

/** Represents a line break within a value, in fields where each value must fit on one line. */
const LINE_BREAK_SYMBOL = "↵";
const toSingleLine = (text = ""): string => text.replace(LINE_END, LINE_BREAK_SYMBOL);
const toOnePhrasePerLine = (phrases: string[] = []): string => phrases.map(toSingleLine).join("\n");

function kindOf(item: ChecklistItem): CheckKind {
  return isJudged(item) ? "judged" : needsWorkspace(item) ? "agent" : "text";
}

function fileStateOf({ exists, changed }: Partial<ChecklistItem>): string {
  if (exists === false) return "absent";
  return changed === undefined ? "" : changed ? "changed" : "unchanged";
}

const AgentConditionFields: FC<{ item: Partial<ChecklistItem> }> = ({ item }) => (
  <div class="stack tight" data-kinds="agent">
    <FieldRow>
      <Input
        name="file"
        label="File"
        value={toSingleLine(item.file)}
        hint="A path or a glob. The conditions below then apply to the file instead of the output."
      />
      <Select name="file_state" label="The file must" value={fileStateOf(item)} options={FILE_STATES} />
    </FieldRow>
    <FieldRow>
      <Input
        name="calls_tool"
        label="A tool call must match"
        value={toSingleLine(item.calls_tool)}
        hint="A pattern, such as ^Bash: npm test"
      />
      <Input name="avoids_tool" label="No tool call may match" value={toSingleLine(item.avoids_tool)} />
    </FieldRow>
    <TextArea
      name="command"
      label="Command that must succeed"
      value={item.command}
      hint="It runs in the agent's workspace."
      rows={1}
      code
    />
  </div>
);

const TextConditionFields: FC<{ item: Partial<ChecklistItem> }> = ({ item }) => (
  <div class="stack tight" data-kinds="text agent">
    <p class="hint">Fill in only what you need. The check passes if every condition that you fill in is met.</p>
    <FieldRow>
      <Input name="words_min" label="Fewest words" type="number" value={item.words?.min} />
      <Input name="words_max" label="Most words" type="number" value={item.words?.max} />
    </FieldRow>
    <FieldRow>
      <Input name="characters_min" label="Fewest characters" type="number" value={item.characters?.min} />
      <Input name="characters_max" label="Most characters" type="number" value={item.characters?.max} />
    </FieldRow>
    <TextArea
      name={FORM_FIELD_NAMES.contains}
      label="Must contain"
      value={toOnePhrasePerLine(item.contains)}
      hint="One phrase on each line."
      rows={2}
    />
    <TextArea name="lacks" label="Must not contain" value={toOnePhrasePerLine(item.lacks)} rows={2} />
    <FieldRow>
      <Checkbox name="case_sensitive" label="Phrases are case-sensitive" checked={item.case_sensitive} />
      <Checkbox name="whole_words" label="Whole words only" checked={item.whole_words} />
    </FieldRow>
    <FieldRow>
      <Input
        name="regex"
        label="Must match the pattern"
        value={toSingleLine(item.regex)}
        hint="RE2 syntax, such as (?i)^dear"
      />
      <Input name="not_regex" label="Must not match the pattern" value={toSingleLine(item.not_regex)} />
    </FieldRow>
    <TextArea name="equals" label="Must be exactly" value={item.equals} rows={1} />
    <Select name="json" label="Valid JSON" value={String(item.json ?? "")} options={JSON_REQUIREMENTS} />
  </div>
);

/** Renders the fields of every kind of check. CSS hides those whose `data-kinds` does not list the chosen kind. */
export const CheckFields: FC<{ item?: ChecklistItem }> = ({ item }) => (
  <>
    <Input name="name" label="Short name" value={item?.id} placeholder="answers-first" required />
    <Select name="kind" label="How it is decided" value={item && kindOf(item)} options={CHECK_KINDS} />
    <TextArea
      name="question"
      label="Question"
      value={item?.question}
      placeholder="Does the first sentence answer the customer's question?"
      hint={
        <>
          <span data-kinds="judged">Word it so that the answer “yes” means a pass.</span>
          <span data-kinds="text agent">Optional. It is only a label here, and no model answers it.</span>
        </>
      }
      rows={2}
    />
    <AgentConditionFields item={item ?? {}} />
    <TextConditionFields item={item ?? {}} />
    <TextArea name="description" label="Description" value={item?.description} hint="Optional." rows={1} />
    <Input name="weight" label="Weight in the score" type="number" value={item?.weight ?? 1} />
    <Checkbox
      name="guard"
      label="Make it a guard"
      hint="A guard is left out of the score. A change is not kept if it makes a guard's results worse."
      checked={item?.guard}
    />
  </>
);

type UnvalidatedFields = Record<string, unknown>;
type MultilineKey = "question" | "description" | "equals" | "command";
type SingleLineKey = "regex" | "not_regex" | "calls_tool" | "avoids_tool" | "file";

/** Reads the fields that the chosen kind of check uses. A field that was not edited keeps its exact stored value. */
function readFields(form: FormValues, kind: string, stored: Partial<ChecklistItem>): UnvalidatedFields {
  const readMultiline = (key: MultilineKey): string | undefined =>
    form.text(key) === normalizeNewlines(stored[key] ?? "") ? stored[key] : form.optionalText(key);
  // Leading and trailing white space is significant in a pattern and in a stored phrase.
  const readUntrimmed = (key: string): string | undefined => form.optionalText(key) && form.text(key);
  const readSingleLine = (key: SingleLineKey, value = readUntrimmed(key)): string | undefined =>
    form.text(key) === toSingleLine(stored[key]) ? stored[key] : value?.replaceAll(LINE_BREAK_SYMBOL, "\n");
  const readPhrases = (key: "contains" | "lacks"): string[] | undefined =>
    readUntrimmed(formFieldOf(key))
      ?.split("\n")
      .filter((line) => line.trim() !== "")
      .map(
        (line) =>
          stored[key]?.find((phrase) => toSingleLine(phrase) === line) ??
          line.trim().replaceAll(LINE_BREAK_SYMBOL, "\n"),
      );
  const readRange = (key: string): UnvalidatedFields | undefined => {
    const [min, max] = [form.number(`${key}_min`), form.number(`${key}_max`)];
    return min === undefined && max === undefined ? undefined : { min, max };
  };

  const commonFields = {
    id: form.text("name").trim(),
    question: readMultiline("question"),
    description: readMultiline("description"),
    weight: form.number("weight"),
    guard: form.has("guard"),
  };
  if (kind === "judged") return commonFields;

  const [contains, lacks] = [readPhrases("contains"), readPhrases("lacks")];
  // An unticked box omits the option, unless the stored check explicitly set it to false.
  const readPhraseOption = (key: "case_sensitive" | "whole_words"): boolean | undefined =>
    (contains ?? lacks) && (form.has(key) || (stored[key] === false ? false : undefined));
  const json = form.optionalText("json");
  const textConditions = {
    ...{ words: readRange("words"), characters: readRange("characters"), contains, lacks },
    ...{ case_sensitive: readPhraseOption("case_sensitive"), whole_words: readPhraseOption("whole_words") },
    ...{
      regex: readSingleLine("regex"),
      not_regex: readSingleLine("not_regex"),
      equals: readMultiline("equals"),
      json: json === "true" || json,
    },
  };
  if (kind === "text") return { ...commonFields, ...textConditions };

  const [file, fileState] = [readSingleLine("file", form.optionalText("file")), form.text("file_state")];
  const isFileStateUnchanged = file && fileState === fileStateOf(stored);
  return {
    ...commonFields,
    ...textConditions,
    ...{
      file,
      calls_tool: readSingleLine("calls_tool"),
      avoids_tool: readSingleLine("avoids_tool"),
      command: readMultiline("command"),
    },
    exists: isFileStateUnchanged ? stored.exists : fileState === "absent" ? false : undefined,
    changed: isFileStateUnchanged
      ? stored.changed
      : fileState === "changed"
        ? true
        : fileState === "unchanged"
          ? false
          : undefined,
  };
}

/** Cross-field validation. It runs before the schema's validation, so that errors name form labels, not YAML keys. */
function requireConsistent(kind: string, fields: UnvalidatedFields): void {
  const item = fields as ChecklistItem;
  // `isJudged` is false if the check has any condition that code decides. With the agent conditions removed, only a
  // text condition can make it false.
  const hasTextCondition = !isJudged({
    ...item,
    file: undefined,
    command: undefined,
    calls_tool: undefined,
    avoids_tool: undefined,
  });
  if (kind === "judged" && !item.question) throw fieldError("question", "must be filled in");
  if (!item.file && (item.exists !== undefined || item.changed !== undefined))
    throw fieldError("file", "must be filled in");
  if (kind === "text" && !hasTextCondition)
    throw fieldError("kind", "is set to check the text, so fill in a length, a phrase, a pattern or another condition");
  if (kind === "agent" && !needsWorkspace(item))
    throw fieldError("kind", "is set to check an agent's work, so fill in a file, a tool call or a command");
  if (item.exists === false && hasTextCondition)
    throw fieldError("file", "is required not to exist, so the check cannot have conditions on its text");
  for (const unit of ["words", "characters"] as const) {
    const { min = 0, max } = item[unit] ?? {};
    if (max !== undefined && max >= 0 && min > max)
      throw fieldError(`${unit}_min`, `must not be more than “Most ${unit}”, which is ${max}`);
  }
}

/** Builds a check from the submitted form, or throws a `FormError` that names each invalid field. */
export function readCheck(form: FormValues, stored?: ChecklistItem): ChecklistItem {
  const kind = CHECK_KINDS.find(([value]) => value === form.text("kind"))?.[0] ?? "judged";
  const fields = readFields(form, kind, stored ?? {});
  if (!fields.id) throw fieldError("name", "must be filled in");
  requireConsistent(kind, fields);
  const parsed = itemInputSchema.safeParse(fields, { error: plainErrorMap });
  if (parsed.success) return parsed.data;
  throw new FormError(
    parsed.error.issues.map(({ path: [key, subkey], code, message }) => ({
      path:
        typeof subkey === "string"
          ? [`${String(key)}_${subkey}`]
          : [formFieldOf(String(key)), ...(subkey === undefined ? [] : [subkey])],
      // The page shows the field's label followed by the message. These two kinds of message do not form a sentence
      // with the label unless they have a prefix.
      message: code === "custom" || code === "invalid_union" ? `cannot be used: ${message}` : message,
    })),
  );
}
