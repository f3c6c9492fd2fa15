export type DateOrder = "dmy" | "mdy";

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const NAMED_MONTH = /^(?:(\d{1,2})[ -]([a-z]{3})[a-z]*\.?|([a-z]{3})[a-z]*\.? (\d{1,2})),?[ -](\d{4})/i;
const DATE = /^(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{1,4})\.?(?:$|T|,? )/i;
const TIME = /^(\d{1,2}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([ap])m)?(?: ?(Z|UTC|([+-]\d\d)(?::?(\d\d))?))?$/i;

/** "14 Mar 2026" and "March 14, 2026" as "2026-3-14". */
function withMonthNumber(text: string): string {
  return text.replace(NAMED_MONTH, (_, dayFirst, nameSecond, nameFirst, daySecond, year) => {
    const month = MONTHS.indexOf((nameFirst ?? nameSecond).toLowerCase()) + 1;
    return `${year}-${month}-${dayFirst ?? daySecond}`;
  });
}

/** A date as spreadsheets write it, in ISO 8601. A time without a zone is this machine's. It never guesses. */
export function isoTimeOf(given: string, order?: DateOrder): string {
  const fault = (cause: string): Error => new Error(`"${given.slice(0, 40)}" ${cause}`);
  const notADate = "is not a date. Write it as 2026-01-31 or 2026-01-31 09:00";
  const text = withMonthNumber(given.replace(/\s/g, " "));
  const [date = "", first = "", mark, second = "", third = ""] = DATE.exec(text) ?? [];
  const [time, hours, minutes, seconds = 0, half, zone, zoneHours = "+00", zoneMinutes = "00"] =
    TIME.exec(text.slice(date.length) || "0:00") ?? [];
  if (!date || !time || (first.length !== 4 && third.length !== 4)) throw fault(notADate);

  // No country writes the month first with dots.
  const layout = first.length === 4 ? "ymd" : (order ?? (mark === "." ? "dmy" : null));
  if (!layout) throw fault("may have the day or the month first. Give --date-order dmy or mdy");
  const part = (letter: string): string => [first, second, third][layout.indexOf(letter)] ?? "";
  const pad = (value: string | number): string => String(value).padStart(2, "0");
  const day = `${part("y")}-${pad(part("m"))}-${pad(part("d"))}`;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);

  const ms = Date.parse(`${day}T${pad(hour)}:${minutes}:${pad(seconds)}${zone ? `${zoneHours}:${zoneMinutes}` : ""}`);
  // The parser lets 30 February run over into March.
  if (Number.isNaN(ms) || !new Date(day).toISOString().startsWith(day)) throw fault(notADate);
  return new Date(ms).toISOString();
}
