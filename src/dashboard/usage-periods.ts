import { DAY } from '../core/values/history.js';
import { periodOf } from '../core/values/period.js';
import { dayText } from '../telemetry/usage-period.js';

export const PERIODS = [
  ['7d', 'Last 7 days'],
  ['30d', 'Last 30 days'],
  ['today', 'Today'],
  ['week', 'This week'],
  ['month', 'This month'],
  ['last-month', 'Last month'],
] as const;

/** The period's first and last day, as the API takes them. Weeks and months are those of budgets. */
export function daysOf(period: (typeof PERIODS)[number][0], now: number): { since: string; until?: string } {
  if (period === 'week' || period === 'month') return { since: dayText(periodOf(period, now).from) };
  if (period !== 'last-month') return { since: period === 'today' ? dayText(now) : period };
  const last = periodOf('month', now).from - DAY;
  return { since: dayText(periodOf('month', last).from), until: dayText(last) };
}
