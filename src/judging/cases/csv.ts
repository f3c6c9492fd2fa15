// The browser build needs no Buffer, so it runs in the Worker and in Node alike.
import { parse } from "csv-parse/browser/esm/sync";
import { Unreadable } from "../reading.ts";
import { type Entry, MOST_ENTRIES } from "./case.ts";

const DELIMITERS = [",", ";", "\t", "|"];
const NO_DELIMITER = "\u001f";
const INPUT_COLUMN = /^(input|prompt)$/i;
const OWN_COLUMN = /^(id|input|prompt|expectations|assertions|expected_output)$/i;
const TITLE_LINES = 10;

interface Header {
  line: number;
  delimiter: string;
  names: string[];
}

/** The first line that names the key column, whatever title stands above it. It also shows the delimiter. */
export function headerOf(text: string, keyColumn: RegExp = INPUT_COLUMN): Header | undefined {
  for (const [line, content] of text.split("\n", TITLE_LINES).entries()) {
    for (const delimiter of DELIMITERS) {
      const options = { delimiter, relax_quotes: true, trim: true, skip_records_with_error: true };
      const [names = []] = parse(content.slice(0, 5000), options);
      if (!names.some((name) => keyColumn.test(name.trim()))) continue;
      // In a file of one column, a comma belongs to the input.
      return { line, names: names.map((name) => name.trim()), delimiter: names.length > 1 ? delimiter : NO_DELIMITER };
    }
  }
  return undefined;
}

/** Each row with the line that it starts on. Reading stops after `most` rows. */
export function rowsBelow(
  text: string,
  { line, delimiter, names }: Header,
  most: number,
): { cells: string[]; line: number }[] {
  const rows: { cells: string[]; line: number }[] = [];
  try {
    parse(
      "\n".repeat(line + 1) +
        text
          .split("\n")
          .slice(line + 1)
          .join("\n"),
      {
        delimiter,
        trim: true,
        relax_quotes: true,
        relax_column_count: true,
        skip_empty_lines: true,
        skip_records_with_empty_values: true,
        to: most,
        on_record: (cells, context) => {
          rows.push({ cells, line: context.lines - cells.join("").split("\n").length + 1 });
          return cells;
        },
      },
    );
  } catch (error) {
    const place = rows.length > 0 ? `After the row on line ${rows.at(-1)?.line}` : "In its first row";
    throw new Unreadable(`${place}, the file is not valid CSV. ${(error as Error).message}`);
  }
  for (const row of rows) {
    const stray = row.cells.findIndex((cell, index) => cell && !names[index]);
    if (stray < 0) continue;
    const mend = `Name the column, or put quotes around a cell that holds "${delimiter}"`;
    throw new Unreadable(`Line ${row.line} has a value in column ${stray + 1}, which has no header. ${mend}.`);
  }
  return rows;
}

export function csvEntries(text: string): Entry[] {
  const header = headerOf(text);
  if (!header) throw new Unreadable('The CSV file needs a header row with a column named "input" or "prompt".');
  const names = header.names.map((name) => (OWN_COLUMN.test(name) ? name.toLowerCase() : name));
  const doubled = names.find((name, index) => name && names.indexOf(name) < index);
  if (doubled) throw new Unreadable(`Two columns are named "${doubled}".`);

  return rowsBelow(text, header, MOST_ENTRIES + 1).map(({ cells, line }) => {
    const pairs = names.map((name, index) => [name, cells[index] ?? ""] as const).filter(([name]) => name);
    const own = Object.fromEntries(pairs.filter(([name, cell]) => OWN_COLUMN.test(name) && cell));
    const variables = Object.fromEntries(pairs.filter(([name]) => !OWN_COLUMN.test(name)));
    return { place: `Line ${line}`, value: { ...own, variables } };
  });
}
