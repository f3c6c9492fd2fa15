// Converts tests written for promptfoo, another eval tool, to cases. Assertions that have an equivalent in Whetstone
// become checks. Other assertions are listed in a warning, and their code is never run.

import { existsSync, globSync, realpathSync } from "node:fs";
import { dirname, extname, isAbsolute, relative, resolve, sep } from "node:path";
import { parse as parseCsv } from "csv-parse/browser/esm/sync";
import { parse as parseYaml } from "yaml";
import { z } from "zod";
import { CASE_LIMITS, type CaseEntry } from "../../evals/cases.ts";
import { CsvTable, findCsvHeader } from "../../evals/csv.ts";
import { ParseError, parseOrThrow } from "../../evals/parsing.ts";
import { fillPlaceholders, findPlaceholders } from "../../lib/text/placeholders.ts";
import { normalizeNewlines, pluralize, stripBom } from "../../lib/text/strings.ts";
import { type Assertion, assertionSchema, assertionToChecks, parseExpected } from "./promptfoo-assertions.ts";
import { displayPath, parseFile, readText } from "./text-file.ts";

const MAX_FILE_BYTES = 4 * 2 ** 20;
const FILE_PREFIX = "file://";
const CODE_FILE_EXTENSION = /\.(?:[cm]?[jt]s|py|rb|go|sh)(?::[\w.]+)?$/i;
/** Matches the name of a CSV column that holds a promptfoo assertion. */
const EXPECTED_COLUMN = /^__expected\d*$/i;
/** The variables that usually hold the user's message, most likely first. */
const MESSAGE_VARIABLE_NAMES = [
  "input",
  "prompt",
  "question",
  "query",
  "message",
  "user_input",
  "user_message",
  "request",
];
/**
 * A test's description becomes its case id. This limit leaves room for the number that is appended when one test
 * expands to several cases.
 */
const MAX_ID_DESCRIPTION_CHARS = 56;

const testSchema = z.object({
  description: z.union([z.string(), z.number()]).transform(String).nullish(),
  vars: z.union([z.string(), z.record(z.string(), z.unknown())]).nullish(),
  assert: z.array(assertionSchema).nullish(),
  options: z
    .object({
      transform: z.unknown().optional(),
      transformVars: z.unknown().optional(),
      prefix: z.string().optional(),
      suffix: z.string().optional(),
      disableVarExpansion: z.boolean().optional(),
    })
    .nullish(),
});
type Test = z.output<typeof testSchema>;

const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function parseCsvIfPromptfoo(text: string): unknown[] | null {
  // A table with no `__expected` column is not in promptfoo's format. The caller decides how to read such a table.
  const header = findCsvHeader(text, EXPECTED_COLUMN);
  return header ? parseCsvTests(text, header) : null;
}

function parseCsvTests(text: string, header: NonNullable<ReturnType<typeof findCsvHeader>>): unknown[] {
  const table = new CsvTable(header);
  try {
    parseCsv(table.bodyOf(text), table.options());
  } catch (error) {
    throw table.toParseError(error);
  }
  return table.rows.map(({ cells }) => {
    const row = header.names.map((name, index) => [name, cells[index] ?? ""] as const).filter(([name]) => name);
    const cell = (column: string): string | undefined =>
      row.find(([name]) => name.toLowerCase() === column)?.[1] || undefined;
    return {
      description: cell("__description"),
      vars: Object.fromEntries(row.filter(([name]) => !name.startsWith("__"))),
      assert: row.flatMap(([name, value]) => (EXPECTED_COLUMN.test(name) && value ? parseExpected(value) : [])),
      options: { prefix: cell("__prefix"), suffix: cell("__suffix") },
    };
  });
}

/**
 * Parses a file in the format that its extension names. A CSV or TSV file is parsed as a list of promptfoo tests, or
 * gives null if it has no `__expected` column.
 */
export function parseByExtension(path: string, source: string): unknown {
  const text = normalizeNewlines(stripBom(source));
  const extension = extname(path).toLowerCase();
  if (extension === ".csv" || extension === ".tsv") return parseCsvIfPromptfoo(text);
  if (extension === ".jsonl") return text.split("\n").flatMap((line) => (line.trim() ? [JSON.parse(line)] : []));
  return extension === ".json"
    ? JSON.parse(text)
    : parseYaml(text, { merge: true, logLevel: "error", maxAliasCount: 10_000 });
}

/** Whether parsed data is a promptfoo configuration or list of tests, rather than cases in Whetstone's own format. */
export function isPromptfoo(data: unknown): boolean {
  const isTest = (item: unknown): boolean =>
    isRecord(item) && !("input" in item || "prompt" in item) && (isRecord(item.vars) || Array.isArray(item.assert));
  return Array.isArray(data)
    ? data.some(isTest)
    : isRecord(data) && !("input" in data) && ("tests" in data || isTest(data));
}

export class PromptfooReader {
  /** The unsupported features that were skipped, with a count for each. */
  readonly #skippedFeatures = new Map<string, number>();
  readonly #droppedTestLocations: string[] = [];
  readonly #folder: string;
  #config: Record<string, unknown> = {};

  constructor(path: string) {
    this.#folder = dirname(resolve(path));
  }

  get warnings(): string[] {
    const skipped = Array.from(this.#skippedFeatures, ([name, count]) => `${name} (${count})`).join(", ");
    const dropped =
      this.#droppedTestLocations.slice(0, 10).join("; ") + (this.#droppedTestLocations.length > 10 ? "; and more" : "");
    return [
      ...(skipped
        ? [`These features have no equivalent in Whetstone, so they are skipped and not run: ${skipped}.`]
        : []),
      ...(dropped
        ? [
            `${pluralize(this.#droppedTestLocations.length, "test")} cannot be scored without the skipped features, ` +
              `and ${this.#droppedTestLocations.length === 1 ? "is" : "are"} left out: ${dropped}.`,
          ]
        : []),
    ];
  }

  read(data: unknown): CaseEntry[] {
    const config: Record<string, unknown> = isRecord(data) && "tests" in data ? data : { tests: data };
    this.#config = config;
    if (config.scenarios) this.#recordSkipped("scenarios");
    const [defaults = {}] = this.#loadTests(config.defaultTest ?? {}, "defaultTest");
    // The skill takes the place of the configuration's prompts. The exception is a single inline prompt with
    // placeholders, which is used as the template for the user's message.
    const [prompt, ...others] = [config.prompts].flat();
    const isTemplate = typeof prompt === "string" && others.length === 0 && findPlaceholders(prompt).length > 0;
    const tests = this.#loadTests(config.tests ?? [], "Test");
    const descriptions = tests.map(({ description }) => description);
    return tests.flatMap((test, index) => {
      const { description } = test;
      const canUseDescriptionAsId =
        description &&
        description.length <= MAX_ID_DESCRIPTION_CHARS &&
        descriptions.indexOf(description) === descriptions.lastIndexOf(description);
      const location = `Test ${index + 1}${description ? ` ("${description.slice(0, 60)}")` : ""}`;
      const cases = this.#toCases(test, defaults, isTemplate ? prompt : null, location);
      if (!cases) this.#droppedTestLocations.push(location);
      return (cases ?? []).map((value, caseIndex, all) => ({
        location,
        value: {
          ...value,
          ...(canUseDescriptionAsId && { id: all.length > 1 ? `${description} ${caseIndex + 1}` : description }),
        },
      }));
    });
  }

  #loadTests(source: unknown, locationPrefix: string): Test[] {
    const load = (item: unknown): unknown[] => {
      const reference =
        typeof item === "string" ? item : isRecord(item) && typeof item.path === "string" ? item.path : null;
      if (reference === null) return [item];
      if (CODE_FILE_EXTENSION.test(reference) || /^(?!file:)[a-z]+:\/\//.test(reference)) {
        this.#recordSkipped(`tests from ${reference}`);
        return [];
      }
      return this.#resolvePaths(reference).flatMap((path) =>
        parseFile(path, MAX_FILE_BYTES, (text) => parseReferencedTests(path, text)),
      );
    };
    return [source]
      .flat()
      .flatMap(load)
      .map((item) =>
        isRecord(item) && Array.isArray(item.assert)
          ? { ...item, assert: item.assert.flatMap((assertion) => this.#resolveRef(assertion)) }
          : item,
      )
      .map((item, index) =>
        parseOrThrow(testSchema, item, (path) => [`${locationPrefix} ${index + 1}`, ...path].join(", ")),
      );
  }

  /** Follows a reference within the configuration, such as `$ref: "#/assertionTemplates/polite"`. */
  #resolveRef(assertion: unknown): unknown {
    const pointer = isRecord(assertion) ? assertion.$ref : null;
    if (typeof pointer !== "string" || !pointer.startsWith("#/")) return assertion;
    const keys = pointer.split("/").slice(1);
    return keys.reduce<unknown>((parent, key) => Object(parent)[key], this.#config) ?? assertion;
  }

  /** Returns null if the test's input is computed by code, or if none of its assertions can be converted to a check. */
  #toCases(test: Test, defaults: Test, template: string | null, location: string): object[] | null {
    const options = { ...defaults.options, ...test.options };
    const vars = Object.entries({ ...this.#loadVars(defaults), ...this.#loadVars(test) });
    const computedVar = vars.find(([, value]) =>
      [value].flat().some((item) => isFileReference(item) && CODE_FILE_EXTENSION.test(item)),
    );
    if (computedVar || options.transformVars) {
      this.#recordSkipped(computedVar ? "variables computed by code" : "transformVars");
      return null;
    }
    // As in promptfoo, variables that are lists of strings expand to one case for each combination of their values.
    let combinations: Record<string, string>[] = [{}];
    for (const [name, value] of vars) {
      const isExpanded = Array.isArray(value) && typeof value[0] === "string" && !options.disableVarExpansion;
      const choices = (isExpanded ? value : [value]).flatMap((item) => this.#loadTexts(item));
      if (combinations.length * choices.length > CASE_LIMITS.cases)
        throw new ParseError(`${location} expands to more than ${CASE_LIMITS.cases} cases.`);
      combinations = combinations.flatMap((combination) =>
        choices.map((choice) => ({ ...combination, [name]: choice })),
      );
    }

    const assertions = [...(defaults.assert ?? []), ...(test.assert ?? [])];
    const cases = combinations.map((variables) => {
      const assertionContext = {
        skip: (feature: string) => this.#recordSkipped(feature),
        isTransformed: Boolean(options.transform),
        resolve: (value: string) => this.#resolveValue(value, variables),
      };
      const checks = assertions.flatMap((assertion: Assertion) => assertionToChecks(assertion, assertionContext));
      const input =
        (options.prefix ?? "") +
        buildInput(variables, template, Object.keys(this.#loadVars(test)), location) +
        (options.suffix ?? "");
      return { input, variables, checks };
    });
    return assertions.length > 0 && cases.some(({ checks }) => checks.length === 0) ? null : cases;
  }

  #loadVars({ vars }: Test): Record<string, unknown> {
    if (typeof vars !== "string") return vars ?? {};
    return Object.assign(
      {},
      ...this.#resolvePaths(vars).map((path) =>
        parseFile(path, MAX_FILE_BYTES, (text) => parseByExtension(path, text)),
      ),
    );
  }

  /** The text of each file that a file:// value matches. Any other value is converted to a single text. */
  #loadTexts(value: unknown): string[] {
    if (isFileReference(value)) return this.#resolvePaths(value).map((path) => stripBom(readText(path)).trim());
    return [typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? "")];
  }

  /**
   * Fills in the variables of an assertion's value. Returns null if the value is code, or uses template syntax other
   * than the test's placeholders.
   */
  #resolveValue(value: string, variables: Record<string, string>): string | null {
    if (isFileReference(value) && CODE_FILE_EXTENSION.test(value)) return null;
    const template = this.#loadTexts(value).join("\n");
    const emptyVariables = Object.fromEntries(Object.keys(variables).map((name) => [name, ""]));
    return /\{\{.*\}\}|\{%.*%\}/s.test(fillPlaceholders(template, emptyVariables).text)
      ? null
      : fillPlaceholders(template, variables).text;
  }

  /**
   * Resolves a path or a glob. Refuses hidden files and files outside the project, so that a test added in a pull
   * request cannot make CI send such files to a model.
   */
  #resolvePaths(reference: string): string[] {
    const pattern = reference.startsWith(FILE_PREFIX) ? reference.slice(FILE_PREFIX.length) : reference;
    const matches = /[*?{]/.test(pattern) ? globSync(pattern, { cwd: this.#folder }).sort() : [pattern];
    if (matches.length === 0) throw new ParseError(`No file matches ${reference}.`);
    return matches.map((match) => {
      const path = resolve(this.#folder, match);
      if ([this.#folder, "."].some((root) => isInsideAndNotHidden(root, path))) return path;
      throw new ParseError(`${displayPath(path)} is hidden or outside the project, so it is not read.`);
    });
  }

  #recordSkipped(feature: string): void {
    this.#skippedFeatures.set(feature, (this.#skippedFeatures.get(feature) ?? 0) + 1);
  }
}

function isInsideAndNotHidden(root: string, path: string): boolean {
  const relativePath = existsSync(path) ? relative(realpathSync(root), realpathSync(path)) : relative(root, path);
  return !isAbsolute(relativePath) && !relativePath.split(sep).some((part) => part.startsWith("."));
}

function isFileReference(value: unknown): value is string {
  return typeof value === "string" && value.startsWith(FILE_PREFIX);
}

/**
 * Parses a file of tests that a configuration refers to. Here a table is accepted even if it has only variables and no
 * `__expected` column.
 */
function parseReferencedTests(path: string, text: string): unknown[] {
  const data = parseByExtension(path, text);
  if (data !== null) return [data].flat();
  const table = normalizeNewlines(stripBom(text));
  const header = findCsvHeader(table, /^[\p{L}_][\p{L}\p{N}_. -]*$/u);
  return header ? parseCsvTests(table, header) : [];
}

/**
 * Builds the user's message from the template. Builds it from the variables instead if there is no template, or if the
 * template has a placeholder without a value, or a Nunjucks tag or filter (promptfoo's template syntax).
 * `testVariableNames` lists the variables that the test sets itself, excluding those inherited from `defaultTest`.
 */
function buildInput(
  variables: Record<string, string>,
  template: string | null,
  testVariableNames: string[],
  location: string,
): string {
  const filled = template === null ? null : fillPlaceholders(template, variables);
  if (filled && filled.unfilled.length === 0 && !/\{%|\{\{[^}]*\|/.test(template ?? "")) return filled.text;
  const names = Object.keys(variables);
  if (names.length === 0) throw new ParseError(`${location} has no vars, so there is nothing to send to the skill.`);
  const includedNames = testVariableNames.length > 0 ? testVariableNames : names;
  const messageVariable =
    MESSAGE_VARIABLE_NAMES.flatMap((known) => names.filter((name) => name.toLowerCase() === known))[0] ??
    (includedNames.length === 1 ? includedNames[0] : undefined);
  // The other variables of the test, such as a document to answer from, are part of what the model must see.
  const otherVariableLines = includedNames
    .filter((name) => name !== messageVariable)
    .map((name) => `${name}: ${variables[name]}`);
  return [...otherVariableLines, ...(messageVariable ? [variables[messageVariable]] : [])].join("\n\n");
}
