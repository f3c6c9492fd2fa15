import { Chrono, configuration } from "chrono-node/en";

export type DateOrder = "dmy" | "mdy";

export interface FileDate {
  /** In ISO 8601. A time without a zone is read in this machine's time zone. */
  iso: string;
  /** The wall-clock date and time as written, which does not depend on this machine's time zone. */
  wallClock: string;
}

const PARSERS = {
  mdy: new Chrono(configuration.createConfiguration(true, false)),
  dmy: new Chrono(configuration.createConfiguration(true, true)),
};
/** A numeric date that does not start with its year, so the order of day and month is ambiguous. */
const YEAR_LAST = /(?<![\d/.:-])(\d{1,2})([-/.])\d{1,2}\2(\d+)/;

/**
 * chrono is designed for prose, so machine-written formats are first converted to a format that chrono parses
 * correctly.
 */
function normalise(text: string): string {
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
 * Accepts only a complete, unambiguous date. On its own, chrono would also match part of the text, or swap day and
 * month.
 */
export function parseDate(given: string, dateOrder?: DateOrder, optionName = "--date-order"): FileDate {
  const invalid = (cause: string): Error => new Error(`"${given.slice(0, 40)}" ${cause}`);
  const text = normalise(given.slice(0, 100));
  const [, first, separator, year] = YEAR_LAST.exec(text) ?? [];
  // No country writes the month first with dots.
  const order = dateOrder ?? (!first ? "mdy" : separator === "." && year?.length === 4 ? "dmy" : null);
  if (!order) throw invalid(`may have the day or the month first. Give ${optionName} dmy or mdy`);

  const [found] = PARSERS[order].parse(text);
  const isComplete = (["year", "month", "day"] as const).every((part) => found?.start.isCertain(part));
  if (!found || found.text !== text || found.end || !isComplete) {
    throw invalid("is not a date. Write it as 2026-01-31 or 2026-01-31 09:00");
  }
  const start = found.start as typeof found.start & { imply(part: string, value: number): void };
  if (first && start.get(order === "dmy" ? "day" : "month") !== Number(first)) {
    throw invalid(`is not a date in the order ${order}. Check ${optionName}`);
  }
  start.imply("hour", 0);
  const wallClock = (["year", "month", "day", "hour", "minute"] as const).map((part) => start.get(part)).join();
  return { iso: start.date().toISOString(), wallClock };
}
