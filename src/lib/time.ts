// Durations in milliseconds, and the formats of timestamps and dates.

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const WEEK = 7 * DAY;

/** Times are stored and served as ISO 8601 in UTC, which sorts as text. */
export function timestamp(ms: number = Date.now()): string {
  return new Date(ms).toISOString();
}

/** YYYY-MM-DD in UTC. */
export function dateOf(ms: number = Date.now()): string {
  return timestamp(ms).slice(0, 10);
}

/** YYYY-MM in UTC. */
export function monthOf(ms: number = Date.now()): string {
  return timestamp(ms).slice(0, 7);
}
