// Formats numbers, dates and identifiers for display.

import { pluralize } from "../lib/text/strings.ts";
import { DAY, HOUR, MINUTE } from "../lib/time.ts";

/** Shown for a missing value, so that it cannot be mistaken for zero. */
export const NO_VALUE = "–";

const shortDateFormat = new Intl.DateTimeFormat("en", { day: "numeric", month: "short", timeZone: "UTC" });
const dateFormat = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeZone: "UTC" });
const monthFormat = new Intl.DateTimeFormat("en", { month: "long", year: "numeric", timeZone: "UTC" });
const approximateUsdFormat = new Intl.NumberFormat("en", {
  style: "currency",
  currency: "USD",
  minimumSignificantDigits: 2,
  maximumSignificantDigits: 2,
});
const numberFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
/** `timeAgo` shows a date instead of an age if the time is at least this long ago. */
const MAX_RELATIVE_AGE_MS = 14 * DAY;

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

/** Formats a difference between two ratios as signed percentage points: 0.032 becomes "+3.2". */
export function percentagePoints(difference: number): string {
  return formatSigned(Math.round(difference * 1000) / 10);
}

export function formatSigned(value: number): string {
  return `${value > 0 ? "+" : value < 0 ? "−" : ""}${formatNumber(Math.abs(value))}`;
}

export function shortDate(time: string | number): string {
  return shortDateFormat.format(new Date(time)).replace(" ", "\u00a0");
}

/** Turns `2027-03` into "March 2027". */
export function monthName(month: string): string {
  return monthFormat.format(new Date(`${month}-01`));
}

export function timeAgo(time: string, now: number = Date.now()): string {
  const ageMs = now - Date.parse(time);
  if (ageMs < -MINUTE || ageMs >= MAX_RELATIVE_AGE_MS) return dateFormat.format(new Date(time));
  if (ageMs < MINUTE) return "just now";
  if (ageMs < HOUR) return `${Math.floor(ageMs / MINUTE)} min ago`;
  return `${ageMs < DAY ? pluralize(Math.floor(ageMs / HOUR), "hour") : pluralize(Math.floor(ageMs / DAY), "day")} ago`;
}

/** Turns an identifier such as `rolled_back` into "Rolled back". */
export function humanize(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replace(/[_-]/g, " ");
}
