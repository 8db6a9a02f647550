import { dayText } from '../telemetry/usage-period.js';

export const PERIODS = [
  ['7d', 'Last 7 days'],
  ['today', 'Today'],
  ['30d', 'Last 30 days'],
  ['month', 'This month'],
  ['last-month', 'Last month'],
] as const;

export type Period = (typeof PERIODS)[number][0];

/** The period's first and last day, as the API takes them. Days and months are those of UTC. */
export function daysOf(period: Period, now: string): { since: string; until?: string } {
  const [year, month] = [new Date(now).getUTCFullYear(), new Date(now).getUTCMonth()];
  if (period === 'month') return { since: dayText(Date.UTC(year, month)) };
  if (period === 'last-month')
    return { since: dayText(Date.UTC(year, month - 1)), until: dayText(Date.UTC(year, month, 0)) };
  return { since: period === 'today' ? dayText(Date.parse(now)) : period };
}
