import { DAY, dayOf } from './history.js';

export const PERIODS = ['month', 'week'] as const;
export type Period = (typeof PERIODS)[number];

/** The calendar month, or the week from Monday, that holds the date. In UTC; `to` is when the next begins. */
export function periodOf(period: Period, date: number): { readonly from: number; readonly to: number } {
  const day = new Date(date);
  if (period === 'month') {
    const [year, month] = [day.getUTCFullYear(), day.getUTCMonth()];
    return { from: Date.UTC(year, month), to: Date.UTC(year, month + 1) };
  }
  const from = dayOf(date) - ((day.getUTCDay() + 6) % 7) * DAY;
  return { from, to: from + 7 * DAY };
}
