// Parses the dates in an imported file.

import { Chrono, configuration } from "chrono-node/en";

export type DateOrder = "dmy" | "mdy";

export interface FileDate {
  /** In ISO 8601. A time without a zone is read in this machine's time zone. */
  iso: string;
  /** The year, month, day, hour and minute as written, such as "2026,1,31,9,0", with no time zone conversion. */
  wallClock: string;
}

// The arguments of `createConfiguration` are `strictMode` and `littleEndian` (day before month).
const PARSERS = {
  mdy: new Chrono(configuration.createConfiguration(true, false)),
  dmy: new Chrono(configuration.createConfiguration(true, true)),
};
/** A numeric date that does not start with its year, so the order of day and month is ambiguous. */
const YEAR_LAST_DATE = /(?<![\d/.:-])(\d{1,2})([-/.])\d{1,2}\2(\d+)/;

/**
 * The chrono library is designed for prose, so this converts machine-written dates to formats that it parses correctly.
 */
function normaliseForChrono(text: string): string {
  return text
    .replace(/\s+/g, " ")
    .replace(/^(\d+)\. ?(\d+)\. ?(\d+)\.?/, "$1.$2.$3")
    .replace(/(?<=\d)T(?=\d)/i, " ")
    .replace(/(?<=:\d\d\.)\d+/, (fraction) => fraction.padEnd(3, "0").slice(0, 3))
    .replace(
      /(?<=:[\d.]+(?: ?[ap]m)?) ?(?:Z|([+-]\d\d):?(\d\d)?)$/i,
      (_, hours = "+00", minutes = "00") => ` GMT${hours}${minutes}`,
    );
}

/**
 * Accepts only a complete, unambiguous date. Without these checks, chrono would accept a date in part of the text, or
 * swap day and month. `optionName` is the name that error messages use for the `dateOrder` option.
 */
export function parseDate(rawText: string, dateOrder?: DateOrder, optionName = "--date-order"): FileDate {
  const invalidDateError = (reason: string): Error => new Error(`"${rawText.slice(0, 40)}" ${reason}`);
  const text = normaliseForChrono(rawText.slice(0, 100));
  const [, firstNumber, separator, year] = YEAR_LAST_DATE.exec(text) ?? [];
  // A date such as 01.02.2026 has the day first, since no country uses dots in month-first dates.
  const order = dateOrder ?? (!firstNumber ? "mdy" : separator === "." && year?.length === 4 ? "dmy" : null);
  if (!order) throw invalidDateError(`may have the day or the month first. Give ${optionName} dmy or mdy`);

  const [parsed] = PARSERS[order].parse(text);
  const isComplete = (["year", "month", "day"] as const).every((part) => parsed?.start.isCertain(part));
  if (!parsed || parsed.text !== text || parsed.end || !isComplete) {
    throw invalidDateError("is not a date. Write it as 2026-01-31 or 2026-01-31 09:00");
  }
  const start = parsed.start as typeof parsed.start & { imply(part: string, value: number): void };
  if (firstNumber && start.get(order === "dmy" ? "day" : "month") !== Number(firstNumber)) {
    throw invalidDateError(`is not a date in the order ${order}. Check ${optionName}`);
  }
  // A date without a time means midnight. chrono's default is noon.
  start.imply("hour", 0);
  const wallClock = (["year", "month", "day", "hour", "minute"] as const).map((part) => start.get(part)).join();
  return { iso: start.date().toISOString(), wallClock };
}
