/** The last moment that RFC 3339 can write. */
const LAST_DATE = Date.parse('9999-12-31T23:59:59Z');

/** The most that `activeDeadlineSeconds` may be: 68 years. */
export const MAX_SECONDS = 2 ** 31 - 1;

/**
 * Epoch milliseconds of a timestamp, which is text in a watch event and a Date in the client's lists. Tenants choose
 * some of these, so it is kept between the years 1970 and 9999, where every date can be written again.
 */
export function timeOf(timestamp: Date | string | null | undefined): number | undefined {
  if (!timestamp) return undefined;
  const time = typeof timestamp === 'string' ? Date.parse(timestamp) : timestamp.getTime();
  return Number.isNaN(time) ? undefined : Math.min(Math.max(0, time), LAST_DATE);
}

/** Milliseconds of a field in seconds. Some take any 64-bit number, which added to a date would give no date. */
export function durationOf(seconds: number): number {
  return Math.min(seconds, MAX_SECONDS) * 1000;
}
