import { DAY, dateOf } from "../../../lib/time.ts";

export interface Clock {
  /** The local hours at which a batch starts. */
  hours: number[];
  time_zone: string;
}

export function isTimeZone(name: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone: name }));
  } catch {
    return false;
  }
}

/**
 * The last scheduled hour that has begun, in local time, as `2027-03-14 02:00`. Slots sort as text. Going by the wall
 * clock, an hour that daylight saving skips falls due at the next one, and one that it repeats is a single slot.
 */
export function latestSlot({ hours, time_zone }: Clock, now: number): string {
  const format = new Intl.DateTimeFormat("en", {
    timeZone: time_zone,
    year: "numeric",
    month: "numeric",
    day: "numeric",
    hour: "numeric",
    hourCycle: "h23",
  });
  const parts = format.formatToParts(now);
  const local = (unit: string): number => Number(parts.find(({ type }) => type === unit)?.value);
  const today = Date.UTC(local("year"), local("month") - 1, local("day"));
  const begun = hours.filter((hour) => hour <= local("hour"));
  const [day, hour] = begun.length > 0 ? [today, Math.max(...begun)] : [today - DAY, Math.max(...hours)];
  return `${dateOf(day)} ${String(hour).padStart(2, "0")}:00`;
}
