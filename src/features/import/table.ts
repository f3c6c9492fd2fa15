// Finds the header and the rows of a table in an imported file, whatever its columns are called.

import { parse } from "csv-parse/browser/esm/sync";
import { type CsvHeader, CsvTable, isNullCell, LINES_SEARCHED_FOR_HEADER, possibleHeaders } from "../../evals/csv.ts";
import { type ColumnMap, hasDraftColumn } from "./columns.ts";

/** A cell longer than this is taken to be data, not a column name. */
const MAX_COLUMN_NAME_LENGTH = 100;
/** To count the table's columns, at most this many records and characters are parsed below a possible header. */
const SAMPLE_RECORDS = 5;
const SAMPLE_CHARS = 100_000;

/** One row of a file, before it is converted to a draft. */
export interface FileRow {
  /** Where the row is, for error messages, such as "Line 7". */
  location: string;
  /** The column names, in the same order as `values`. */
  columnNames: string[];
  values: unknown[];
  /** Whether a value represents null. Set only for CSV files and workbooks, whose values are all strings. */
  isNull?: (value: string) => boolean;
}

export const noHeaderError = (): Error =>
  new Error(
    `None of the first ${LINES_SEARCHED_FOR_HEADER} rows is a header that names the columns of the draft and the final.`,
  );

const filledCellCount = ({ names }: { names: string[] }): number => names.filter(Boolean).length;

/**
 * Takes as the header the first row that has only short cells, and at least as many filled cells as the next row. This
 * skips a title above the table, since a title has fewer filled cells. Rows with fewer than two filled cells are
 * ignored. `names` holds a row's cells.
 */
export function guessHeader<Row extends { names: string[] }>(rows: Row[]): Row | undefined {
  const candidates = rows.filter((row) => filledCellCount(row) > 1);
  return candidates.find(
    (row, index) =>
      row.names.every((name) => name.length <= MAX_COLUMN_NAME_LENGTH) &&
      // A table exported from a data frame, as in pandas, leaves its index column unnamed, so count that cell too.
      filledCellCount(row) + Number(!row.names[0]) >= filledCellCount(candidates[index + 1] ?? row),
  );
}

/** Whether the header has as many cells as the widest of the first few records below it. */
function matchesBodyWidth(text: string, header: CsvHeader): boolean {
  const table = new CsvTable(header);
  const options = { ...table.options(), on_record: undefined, skip_records_with_error: true, to: SAMPLE_RECORDS };
  const widths = parse(table.bodyOf(text).slice(0, SAMPLE_CHARS), options).map(({ length }) => length);
  return widths.length === 0 || Math.max(...widths) === header.names.length;
}

/**
 * Returns the first line that names the draft column. If there is none, guesses a header for each possible delimiter,
 * and returns the guess with the most columns. A guessed header must have as many cells as the records below it.
 */
export function requireCsvHeader(text: string, map?: ColumnMap): CsvHeader {
  const lines = [...possibleHeaders(text)];
  const guess = (): CsvHeader | undefined =>
    [...Map.groupBy(lines, ({ delimiter }) => delimiter).values()]
      .flatMap(
        (sameDelimiter) =>
          guessHeader(sameDelimiter.filter((line) => filledCellCount(line) > 1 && matchesBodyWidth(text, line))) ?? [],
      )
      .toSorted((a, b) => filledCellCount(b) - filledCellCount(a))[0];
  const header = lines.find(({ names }) => hasDraftColumn(names, map)) ?? guess();
  if (!header) throw noHeaderError();
  return header;
}

export function csvRows({ header: { names }, rows }: CsvTable): FileRow[] {
  return rows.map(({ cells, line }) => {
    const location = `Line ${line}`;
    // Without this check, a line break in an unquoted cell would split one draft into two.
    if (cells.length === 1 && names.length > 1)
      throw new Error(`${location} has one cell, and the header has ${names.length}.`);
    return { location, columnNames: names, values: cells, isNull: isNullCell };
  });
}

/** Reads a CSV text that is small enough to parse without streaming. */
export function readCsv(text: string): FileRow[] {
  const table = new CsvTable(requireCsvHeader(text));
  try {
    parse(table.bodyOf(text), table.options());
  } catch (error) {
    throw table.toParseError(error);
  }
  return csvRows(table);
}
