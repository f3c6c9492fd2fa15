import { pluralize } from "../lib/text/strings.ts";
import { DAY, HOUR, MINUTE } from "../lib/time.ts";

/** Shown for a missing value, so that it cannot be mistaken for zero. */
export const NO_VALUE = "–";

const dayFormat = new Intl.DateTimeFormat("en", { day: "numeric", month: "short", timeZone: "UTC" });
const dateFormat = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeZone: "UTC" });
const monthFormat = new Intl.DateTimeFormat("en", { month: "long", year: "numeric", timeZone: "UTC" });
const approximateUsdFormat = new Intl.NumberFormat("en", {
  style: "currency",
  currency: "USD",
  minimumSignificantDigits: 2,
  maximumSignificantDigits: 2,
});
const numberFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

export function percent(ratio: number | null | undefined): string {
  if (ratio == null) return NO_VALUE;
  return ratio > 0 && ratio < 0.005 ? "<1%" : `${Math.round(ratio * 100)}%`;
}

/** Rounds to two significant digits, for estimates. */
export function approximateUsd(usd: number): string {
  return approximateUsdFormat.format(usd);
}

export function formatNumber(value: number | null | undefined): string {
  return value == null ? NO_VALUE : numberFormat.format(value);
}

/** Formats a difference between two ratios, with its sign. */
export function percentagePoints(difference: number): string {
  return signed(Math.round(difference * 1000) / 10);
}

export function signed(value: number): string {
  return `${value > 0 ? "+" : value < 0 ? "−" : ""}${formatNumber(Math.abs(value))}`;
}

export function shortDate(time: string | number): string {
  return dayFormat.format(new Date(time)).replace(" ", "\u00a0");
}

/** Turns `2027-03` into "March 2027". */
export function monthName(month: string): string {
  return monthFormat.format(new Date(`${month}-01`));
}

export function timeAgo(time: string, now: number = Date.now()): string {
  const age = now - Date.parse(time);
  if (age < -MINUTE || age >= 14 * DAY) return dateFormat.format(new Date(time));
  if (age < MINUTE) return "just now";
  if (age < HOUR) return `${Math.floor(age / MINUTE)} min ago`;
  return `${age < DAY ? pluralize(Math.floor(age / HOUR), "hour") : pluralize(Math.floor(age / DAY), "day")} ago`;
}

/** Turns an identifier such as `rolled_back` into "Rolled back". */
export function humanize(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replace(/[_-]/g, " ");
}
