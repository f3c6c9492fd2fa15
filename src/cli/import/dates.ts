import { Chrono, configuration } from "chrono-node/en";

export type DateOrder = "dmy" | "mdy";

export interface FileDate {
  /** In ISO 8601. A time without a zone is this machine's. */
  iso: string;
  /** The date and time on the writer's clock, which is the same on every machine. */
  clock: string;
}

const PARSERS = {
  mdy: new Chrono(configuration.createConfiguration(true, false)),
  dmy: new Chrono(configuration.createConfiguration(true, true)),
};
/** A date in digits that does not start with its year, which only the owner can tell how to read. */
const YEAR_LAST = /(?<![\d/.:-])(\d{1,2})([-/.])\d{1,2}\2(\d+)/;

/** The parser is made for prose, so what programs write is first put in the one form that it reads right. */
function compact(text: string): string {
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

/** Takes only what the text states in full: the parser would also find a date in part of it, or swap day and month. */
export function readDate(given: string, dateOrder?: DateOrder): FileDate {
  const fault = (cause: string): Error => new Error(`"${given.slice(0, 40)}" ${cause}`);
  const text = compact(given.slice(0, 100));
  const [, first, separator, year] = YEAR_LAST.exec(text) ?? [];
  // No country writes the month first with dots.
  const order = dateOrder ?? (!first ? "mdy" : separator === "." && year?.length === 4 ? "dmy" : null);
  if (!order) throw fault("may have the day or the month first. Give --date-order dmy or mdy");

  const [found] = PARSERS[order].parse(text);
  const isWhole = (["year", "month", "day"] as const).every((part) => found?.start.isCertain(part));
  if (!found || found.text !== text || found.end || !isWhole) {
    throw fault("is not a date. Write it as 2026-01-31 or 2026-01-31 09:00");
  }
  const start = found.start as typeof found.start & { imply(part: string, value: number): void };
  if (first && start.get(order === "dmy" ? "day" : "month") !== Number(first)) {
    throw fault(`is not a date in the order ${order}. Check --date-order`);
  }
  start.imply("hour", 0);
  const clock = (["year", "month", "day", "hour", "minute"] as const).map((part) => start.get(part)).join();
  return { iso: start.date().toISOString(), clock };
}
