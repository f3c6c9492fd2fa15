// Reads the rows of an Excel workbook.

import { type Unzipped, unzipSync, zipSync } from "fflate";
import readXlsxFile, { type Sheet } from "read-excel-file/universal";
import { isNullCell, LINES_SEARCHED_FOR_HEADER } from "../../evals/csv.ts";
import { SECOND, timestamp } from "../../lib/time.ts";
import { type ColumnMap, hasDraftColumn } from "./columns.ts";
import { type FileRow, guessHeader, noHeaderError } from "./table.ts";

/** The .xlsx library allocates every cell up to the last one in use, and each cell takes about this much memory. */
const BYTES_PER_CELL = 8;
/** Matches a cell's XML tag if it is not self-closing, and captures its column letters and row number. */
const FILLED_CELL_TAG = /<(?:\w+:)?c\s[^<>]{0,200}?\br=["']([A-Z]+)(\d+)["'][^<>]{0,200}(?<!\/)>/g;

export const UNSUPPORTED_SPREADSHEET_EXTENSION = /\.(?:xls|xlsb|ods|numbers)$/i;
export const RESAVE_ADVICE = 'Save it as .xlsx without a password, or as "CSV UTF-8".';

class TooLargeError extends Error {}

function allocatedCellCount(sheet: Uint8Array): number {
  let [rows, columns] = [0, 0];
  for (const [, letters = "", row] of new TextDecoder().decode(sheet).matchAll(FILLED_CELL_TAG)) {
    rows = Math.max(rows, Number(row));
    // Column letters are a base-26 number, with A as 1.
    columns = Math.max(
      columns,
      [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0),
    );
  }
  return rows * columns;
}

/**
 * Unzips the workbook's XML files. To guard against zip bombs, it checks the size of each file before inflating it, and
 * then the memory that each sheet's cells would take.
 */
function unpack(bytes: Uint8Array, maxBytes: number): Unzipped {
  let total = 0;
  const addToTotal = (size: number): true => {
    total += size;
    if (total > maxBytes) throw new TooLargeError();
    return true;
  };
  const files = unzipSync(bytes, {
    filter: ({ name, originalSize }) => /\.(?:xml|rels)$/.test(name) && addToTotal(originalSize),
  });
  for (const [name, content] of Object.entries(files))
    if (name.includes("worksheets/")) addToTotal(allocatedCellCount(content) * BYTES_PER_CELL);
  return files;
}

async function readSheets(bytes: Uint8Array, maxBytes: number): Promise<Sheet[]> {
  try {
    // The .xlsx library would inflate large entries in a thread, which a Worker cannot start. So the workbook is
    // unpacked here and zipped again without compression.
    return await readXlsxFile(zipSync(unpack(bytes, maxBytes), { level: 0 }).buffer as ArrayBuffer, { trim: false });
  } catch (error) {
    if (!(error instanceof TooLargeError))
      throw new Error(`It is not an Excel workbook that can be read. ${RESAVE_ADVICE}`);
    const advice = "Split it, and delete any cells far outside the table";
    throw new Error(`When unzipped, it is larger than the limit of ${maxBytes / 2 ** 20} MB. ${advice}.`);
  }
}

/** Formats a cell as a CSV export would. Excel dates have no time zone, and the library parses them as UTC. */
function cellText(cell: unknown): string {
  if (!(cell instanceof Date)) return String(cell ?? "");
  const time = Math.round(cell.getTime() / SECOND) * SECOND;
  return Number.isNaN(time) ? "#VALUE!" : timestamp(time).slice(0, 19).replace("T", " ");
}

/**
 * The rows of the sheet that has the drafts, and of every sheet with the same header. The names of the other sheets are
 * returned in `skippedSheets`.
 */
export async function readWorkbook(
  bytes: Uint8Array,
  maxBytes: number,
  columnMap?: ColumnMap,
): Promise<{ rows: FileRow[]; skippedSheets: string[] }> {
  const sheets = (await readSheets(bytes, maxBytes))
    .map(({ sheet, data }) => {
      const filledRows = data.flatMap((cells, index) => {
        const values = cells.map(cellText);
        return values.some((value) => value.trim()) ? { rowNumber: index + 1, values } : [];
      });
      const topRows = filledRows
        .slice(0, LINES_SEARCHED_FOR_HEADER)
        .map((row) => ({ ...row, names: row.values.map((name) => name.trim()) }));
      const header = topRows.find(({ names }) => hasDraftColumn(names, columnMap)) ?? guessHeader(topRows);
      return {
        sheet,
        filledRows,
        header,
        headerKey: header?.names.filter(Boolean).toSorted().join("\0").toLowerCase(),
      };
    })
    .filter(({ filledRows }) => filledRows.length > 0);
  const mainSheet =
    sheets.find(({ header }) => header && hasDraftColumn(header.names, columnMap)) ??
    sheets.find(({ header }) => header);
  if (!mainSheet) throw noHeaderError();
  const rows = sheets.flatMap(({ sheet, filledRows, header, headerKey }) => {
    if (!header || headerKey !== mainSheet.headerKey) return [];
    const { names } = header;
    // If several exported tables were pasted into one sheet, the header row occurs more than once.
    const isHeader = (values: string[]): boolean => names.every((name, column) => name === values[column]?.trim());
    return filledRows
      .filter(({ rowNumber, values }) => rowNumber > header.rowNumber && !isHeader(values))
      .map(({ rowNumber, values }) => {
        const location = sheets.length > 1 ? `Sheet "${sheet}", row ${rowNumber}` : `Row ${rowNumber}`;
        return { location, columnNames: names, values, isNull: isNullCell };
      });
  });
  return {
    rows,
    skippedSheets: sheets.filter(({ headerKey }) => headerKey !== mainSheet.headerKey).map(({ sheet }) => sheet),
  };
}
