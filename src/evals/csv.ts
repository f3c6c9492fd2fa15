// Reads CSV files whose delimiter is unknown, and whose header row may not be the first line.

// csv-parse's browser build needs no Buffer, so it runs in the Worker and in Node alike.
import { type Options, parse } from "csv-parse/browser/esm/sync";
import { ParseError } from "./parsing.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** The delimiter for a single-column file: the ASCII unit separator, which is not expected to occur in any row. */
const NO_DELIMITER = "\u001f";
export const INPUT_COLUMN = /^(input|prompt)$/i;
/** The header must be within this many lines of the start of the file. */
export const LINES_SEARCHED_FOR_HEADER = 10;
const MAX_HEADER_LENGTH = 5000;

export interface CsvHeader {
  /** The header's zero-based line number. */
  line: number;
  delimiter: string;
  names: string[];
}

/** Parses each of the file's first lines with each delimiter, and yields every result as a possible header. */
export function* possibleHeaders(text: string): Generator<CsvHeader> {
  for (const [line, content] of text.split("\n", LINES_SEARCHED_FOR_HEADER).entries()) {
    for (const delimiter of DELIMITERS) {
      const options = { delimiter, relax_quotes: true, trim: true, skip_records_with_error: true };
      const [names = []] = parse(content.slice(0, MAX_HEADER_LENGTH), options);
      // In a single-column file, a comma is part of the value.
      yield { line, names: names.map((name) => name.trim()), delimiter: names.length > 1 ? delimiter : NO_DELIMITER };
    }
  }
}

/** Finds the first line with a column name that matches `requiredColumn`, and detects the delimiter. */
export function findCsvHeader(text: string, requiredColumn: RegExp = INPUT_COLUMN): CsvHeader | undefined {
  return possibleHeaders(text).find(({ names }) => names.some((name) => requiredColumn.test(name)));
}

/**
 * Collects the rows below a header. Parse `bodyOf(text)` with `options()`, synchronously or as a stream, and then read
 * `rows`.
 */
export class CsvTable {
  /** `line` is the line of the file on which the row starts. */
  readonly rows: { cells: string[]; line: number }[] = [];
  readonly header: CsvHeader;

  constructor(header: CsvHeader) {
    this.header = header;
  }

  /** The part of a file's text that comes after the header. */
  bodyOf(text: string): string {
    return text.slice(text.split("\n", this.header.line + 1).join("\n").length + 1);
  }

  options(): Options {
    return {
      delimiter: this.header.delimiter,
      trim: true,
      relax_quotes: true,
      relax_column_count: true,
      skip_empty_lines: true,
      skip_records_with_empty_values: true,
      on_record: (cells, { lines }) => {
        // `lines` is the line on which the row ends, and a quoted cell can span several lines.
        this.#addRow(cells, this.#lineInFile(lines) - cells.join("").split("\n").length + 1);
        return null;
      },
    };
  }

  toParseError(error: unknown): ParseError {
    if (error instanceof ParseError) return error;
    const location = this.rows.length > 0 ? `After the row on line ${this.rows.at(-1)?.line}` : "In its first row";
    const cause = (error as Error).message.replace(/(?<=at line )\d+/, (line) =>
      String(this.#lineInFile(Number(line))),
    );
    return new ParseError(`${location}, the file is not valid CSV. ${cause}`);
  }

  #lineInFile(lineBelowHeader: number): number {
    return this.header.line + 1 + lineBelowHeader;
  }

  #addRow(cells: string[], line: number): void {
    const { names, delimiter } = this.header;
    // A file made by concatenating several exports repeats the header row.
    if (names.every((name, column) => name === (cells[column] ?? "").trim())) return;
    const unnamedColumn = cells.findIndex((cell, index) => cell && !names[index]);
    if (unnamedColumn >= 0) {
      const fix = `Name the column, or put quotes around a cell that holds "${delimiter}"`;
      throw new ParseError(`Line ${line} has a value in column ${unnamedColumn + 1}, which has no header. ${fix}.`);
    }
    this.rows.push({ cells, line });
  }
}

/** Whether a cell is one of the ways in which databases export a null. */
export function isNullCell(cell: string): boolean {
  return cell === "NULL" || cell === "null" || cell === "\\N";
}
