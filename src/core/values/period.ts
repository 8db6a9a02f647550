import { DAY } from './history.js';

export const PERIODS = ['month', 'week'] as const;
export type Period = (typeof PERIODS)[number];

/** The epoch began on a Thursday. */
const FIRST_MONDAY = 4 * DAY;
const WEEK = 7 * DAY;

/** The calendar month, or the week from Monday, that holds the date. In UTC; `to` is when the next begins. */
export function periodOf(period: Period, date: number): { readonly from: number; readonly to: number } {
  if (period === 'week') {
    const from = FIRST_MONDAY + Math.floor((date - FIRST_MONDAY) / WEEK) * WEEK;
    return { from, to: from + WEEK };
  }
  for (let [from, year] = [0, 1970]; ; year++) {
    const isLeap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
    for (const days of [31, isLeap ? 29 : 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]) {
      const to = from + days * DAY;
      if (date < to) return { from, to };
      from = to;
    }
  }
}
