export type DateOrder = "dmy" | "mdy";

const WITH_ZONE = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$/i;
const LOCAL =
  /^(\d{1,4})([-/.]) ?(\d{1,2})\2 ?(\d{1,4})\.?(?:(?:T|,? )(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)?(?: ?([ap])m)?)?$/i;

/** A date as spreadsheets write it, in ISO 8601. A time without a zone is this machine's. Never guesses. */
export function isoTimeOf(text: string, order?: DateOrder): string {
  const unreadable = new Error(`"${text.slice(0, 40)}" is not a date. Write it as 2026-01-31 or 2026-01-31 09:00`);
  const hasZone = WITH_ZONE.test(text);
  const [, first = "", mark, second, third = "", hours, minutes, seconds, half] =
    LOCAL.exec(hasZone ? text.slice(0, 10) : text.replace(/\s/g, " ")) ?? [];
  if (!mark || (first.length !== 4 && third.length !== 4)) throw unreadable;

  // No country writes the month first with dots.
  const layout = first.length === 4 ? "ymd" : (order ?? (mark === "." ? "dmy" : null));
  if (!layout) throw new Error(`"${text}" may have the day or the month first. Give --date-order dmy or mdy`);
  const [year, month, day] = [..."ymd"].map((part) => Number([first, second, third][layout.indexOf(part)])) as [
    number,
    number,
    number,
  ];
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours ?? 0);
  const [minute, secondOfMinute] = [Number(minutes ?? 0), Number(seconds ?? 0)];
  const local = new Date(year, month - 1, day, hour, minute, secondOfMinute);
  const exists = local.getMonth() === month - 1 && local.getDate() === day && minute < 60 && secondOfMinute < 60;
  const time = hasZone
    ? new Date(
        text
          .replace(" ", "T")
          .replace(/ ?UTC$/i, "Z")
          .replace(" ", "")
          .replace(/([+-]\d\d)$/, "$1:00"),
      )
    : local;
  if (!exists || Number.isNaN(time.getTime())) throw unreadable;
  return time.toISOString();
}
