// In the Worker this is the browser build, which needs no Buffer. In Node that one takes many times the memory.
import { parse } from "#csv-parse";
import { Unreadable } from "../reading.ts";
import { type Entry, fieldNamed, MOST_ENTRIES } from "./case.ts";

const DELIMITERS = [",", ";", "\t", "|"];
const NO_DELIMITER = "\u001f";
const INPUT_COLUMN = /^(input|prompt)$/i;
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
  const above = text.split("\n", line + 1);
  try {
    parse(text.slice(above.join("\n").length + 1), {
      delimiter,
      trim: true,
      relax_quotes: true,
      relax_column_count: true,
      skip_empty_lines: true,
      skip_records_with_empty_values: true,
      to: most,
      on_record: (cells, context) => {
        rows.push({ cells, line: above.length + context.lines - cells.join("").split("\n").length + 1 });
        return cells;
      },
    });
  } catch (error) {
    const place = rows.length > 0 ? `After the row on line ${rows.at(-1)?.line}` : "In its first row";
    const cause = (error as Error).message.replace(/(?<=at line )\d+/, (at) => String(Number(at) + above.length));
    throw new Unreadable(`${place}, the file is not valid CSV. ${cause}`);
  }
  for (const row of rows) {
    const stray = row.cells.findIndex((cell, index) => cell && !names[index]);
    if (stray < 0) continue;
    const fix = `Name the column, or put quotes around a cell that holds "${delimiter}"`;
    throw new Unreadable(`Line ${row.line} has a value in column ${stray + 1}, which has no header. ${fix}.`);
  }
  return rows;
}

/** How databases export a null. */
export function isNullCell(cell: string): boolean {
  return cell === "NULL" || cell === "null" || cell === "\\N";
}

export function csvEntries(text: string): Entry[] {
  const header = headerOf(text);
  if (!header) throw new Unreadable('The CSV file needs a header row with a column named "input" or "prompt".');
  const names = header.names.map((name) => fieldNamed(name) ?? name);
  const doubled = names.find((name, index) => name && names.indexOf(name) < index);
  if (doubled) throw new Unreadable(`Two columns are named "${doubled}".`);

  const isFilled = (name: string, cell: string): boolean =>
    cell !== "" && (INPUT_COLUMN.test(name) || !isNullCell(cell));

  return rowsBelow(text, header, MOST_ENTRIES + 1).map(({ cells, line }) => {
    const pairs = names.map((name, index) => [name, cells[index] ?? ""] as const).filter(([name]) => name);
    const own = Object.fromEntries(pairs.filter(([name, cell]) => fieldNamed(name) && isFilled(name, cell)));
    const variables = Object.fromEntries(pairs.filter(([name]) => !fieldNamed(name)));
    return { place: `Line ${line}`, value: { ...own, variables } };
  });
}
