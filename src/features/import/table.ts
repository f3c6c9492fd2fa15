// Finds the header and the rows of a table, whatever its columns are called.

import { parse } from "csv-parse/browser/esm/sync";
import { type CsvHeader, CsvTable, isNullCell, MAX_HEADER_LINE, possibleHeaders } from "../../evals/csv.ts";
import { type ColumnMap, hasDraftColumn } from "./columns.ts";

/** A longer cell is a text, not the name of a column. */
const MAX_NAME_LENGTH = 100;

/** One raw draft from a file, with its location for error messages. */
export interface FileRow {
  location: string;
  names: string[];
  values: unknown[];
  /** Set for tables, whose values are all strings: whether a value represents null. */
  isNull?: (value: string) => boolean;
}

export const noHeader = (): Error =>
  new Error(`None of the first ${MAX_HEADER_LINE} rows is a header that names the columns of the draft and the final.`);

const widthOf = ({ names }: { names: string[] }): number => names.filter(Boolean).length;

/**
 * The first row that names the drafts' column. Failing that, it is the first row of short cells that is as wide as the
 * next one, since a title is narrower than its table.
 */
export function chooseHeader<Row extends { names: string[] }>(
  rows: Row[],
  map: ColumnMap | undefined,
  isNextOf: (row: Row, other: Row) => boolean = () => true,
): Row | undefined {
  const wide = rows.filter((row) => widthOf(row) > 1);
  const isLikeHeader = (row: Row, index: number): boolean => {
    const next = wide.slice(index + 1).find((other) => isNextOf(row, other));
    return row.names.every((name) => name.length <= MAX_NAME_LENGTH) && widthOf(row) >= (next ? widthOf(next) : 0);
  };
  return rows.find(({ names }) => hasDraftColumn(names, map)) ?? wide.find(isLikeHeader);
}

export function requireCsvHeader(text: string, map?: ColumnMap): CsvHeader {
  const lines = [...possibleHeaders(text)];
  // Where several delimiters split a line, the one that gives the most columns is the file's.
  const widestFirst = lines.toSorted((a, b) => a.line - b.line || widthOf(b) - widthOf(a));
  const header = chooseHeader(widestFirst, map, (row, other) => row.delimiter === other.delimiter);
  if (!header) throw noHeader();
  return header;
}

export function csvRows({ header: { names }, rows }: CsvTable): FileRow[] {
  return rows.map(({ cells, line }) => {
    const location = `Line ${line}`;
    // Without this, a line break in an unquoted cell would make two drafts of one.
    if (cells.length === 1 && names.length > 1)
      throw new Error(`${location} has one cell, and the header has ${names.length}.`);
    return { location, names, values: cells, isNull: isNullCell };
  });
}

/** Reads a table that is small enough to parse at once. */
export function readCsv(text: string): FileRow[] {
  const table = new CsvTable(requireCsvHeader(text));
  try {
    parse(table.bodyOf(text), table.options());
  } catch (error) {
    throw table.toParseError(error);
  }
  return csvRows(table);
}
