import { pluralize } from "../lib/text/strings.ts";
import { DAY, HOUR, MINUTE } from "../lib/time.ts";

/** Stands where there is no figure, which is not the same as zero. */
export const NO_FIGURE = "–";

const dayFormat = new Intl.DateTimeFormat("en", { day: "numeric", month: "short", timeZone: "UTC" });
const dateFormat = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeZone: "UTC" });
const roughUsdFormat = new Intl.NumberFormat("en", {
  style: "currency",
  currency: "USD",
  minimumSignificantDigits: 2,
  maximumSignificantDigits: 2,
});
const numberFormat = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

export function percent(share: number | null | undefined): string {
  if (share == null) return NO_FIGURE;
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`;
}

/** An estimate deserves no more than two digits. */
export function roughUsd(usd: number): string {
  return roughUsdFormat.format(usd);
}

export function figure(value: number | null | undefined): string {
  return value == null ? NO_FIGURE : numberFormat.format(value);
}

/** A difference of shares, in percentage points. */
export function points(difference: number): string {
  return signed(Math.round(difference * 1000) / 10);
}

export function signed(value: number): string {
  return `${value > 0 ? "+" : value < 0 ? "−" : ""}${figure(Math.abs(value))}`;
}

export function shortDay(time: string | number): string {
  return dayFormat.format(new Date(time)).replace(" ", "\u00a0");
}

export function ago(time: string, now: number = Date.now()): string {
  const age = now - Date.parse(time);
  if (age < -MINUTE || age >= 14 * DAY) return dateFormat.format(new Date(time));
  if (age < MINUTE) return "just now";
  if (age < HOUR) return `${Math.floor(age / MINUTE)} min ago`;
  return `${age < DAY ? pluralize(Math.floor(age / HOUR), "hour") : pluralize(Math.floor(age / DAY), "day")} ago`;
}

/** A name from the API, such as `rolled_back`, as words. */
export function words(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replace(/[_-]/g, " ");
}

const API_CALL = /\b(?:GET|POST|PUT|PATCH|DELETE) \/v1\/|\?wait=/;

/** A feature's message without its sentences on which API call to make, since a page has links and forms for that. */
export function withoutCalls(message: string): string {
  const sentences = message.split(/(?<=\.) /).filter((sentence) => !API_CALL.test(sentence));
  return sentences.join(" ") || message;
}
