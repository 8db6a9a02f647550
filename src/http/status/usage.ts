import type { z } from 'zod';
import { DAY, dayOf, HISTORY_LIMITS, type SavedHistory } from '../../core/values/history.js';
import { NOTHING, plus, type Resources } from '../../core/values/resources.js';
import { hoursOf } from '../../telemetry/hours.js';
import { budgetsOf } from '../../telemetry/queue-usage.js';
import { quoted } from '../../telemetry/refusal-phrases.js';
import {
  parseUsageKeys,
  USAGE_KEYS,
  type UsageKey,
  type UsageReport,
  type UsageStatus,
} from '../../telemetry/usage-documents.js';
import { DAY_FORMS, dayText, parseDay } from '../../telemetry/usage-period.js';
import { timestamp, toQueueStatus } from './documents.js';
import { isAnyOr, isWithin } from './filters.js';
import { BadQuery, parameters, text } from './parameters.js';
import type { StatusSource } from './readings.js';
import { visitInSlices } from '../../telemetry/slices.js';

export const usageQuery = parameters({
  since: text('since'),
  until: text('until'),
  by: text('by'),
  queue: text('queue'),
  namespace: text('namespace'),
  user: text('user'),
  partition: text('partition'),
});

type UsageQuery = z.output<typeof usageQuery>;

const byName = new Intl.Collator('en', { numeric: true });

/** Sums the daily totals that match. */
export async function usageReport(
  history: SavedHistory,
  query: UsageQuery,
  source: Pick<StatusSource, 'queuePath' | 'queues'>,
): Promise<Omit<UsageReport, 'storage'>> {
  const by = parseUsageKeys(query.by || 'queue,user');
  if (!by) throw new BadQuery(`by must be one or more of ${USAGE_KEYS.join(', ')}, with commas between`);
  const [first, last] = daysOf(query, history.at);
  const queue = query.queue && (source.queuePath(query.queue) ?? pastQueue(query.queue, history));

  const lines = new Map<string, { keys: string[]; used: Resources }>();
  let [total, isPartial] = [NOTHING, false];
  const days = history.days.filter(({ day }) => day >= first && day <= last);
  await visitInSlices(days, ({ day, rows }) => {
    const date = dayText(day);
    for (const row of rows) {
      if (query.partition !== undefined && query.partition !== (row.partition ?? '')) continue;
      if (isWithin(queue, row.queue) && isAnyOr(query.namespace, row.namespace) && isAnyOr(query.user, row.user)) {
        const keys = by.map((key) => (key === 'day' ? date : (row[key] ?? '')));
        const id = JSON.stringify(keys);
        lines.set(id, { keys, used: plus(lines.get(id)?.used ?? NOTHING, row.used) });
        total = plus(total, row.used);
      } else if (row.namespace === '' && (row.queue === 'root' || isWithin(queue, row.queue))) isPartial = true;
    }
  });

  const budgeted = (await source.queues()).filter(
    ({ path, budget }) => budget && (isWithin(queue, path) || isWithin(path, queue || 'root')),
  );
  const keptSince = Math.max(history.since, dayOf(history.at) - (HISTORY_LIMITS.days - 1) * DAY);
  const within = (date: number): string => timestamp(Math.min(Math.max(date, keptSince), history.at));
  const items = Array.from(lines.values(), ({ keys, used }) => ({
    ...Object.fromEntries(by.map((key, index) => [key, keys[index]])),
    ...hoursOf(used),
  }));
  return {
    asOf: timestamp(history.at),
    from: within(first),
    to: within(last + DAY),
    keptSince: timestamp(keptSince),
    by,
    isPartial,
    items: items.sort(inOrderOf(by)),
    total: hoursOf(total),
    budgets: budgetsOf(budgeted.map(toQueueStatus)),
  };
}

function daysOf({ since, until }: UsageQuery, now: number): [first: number, last: number] {
  const last = until ? parseDay(until, now) : dayOf(now);
  if (last === undefined) throw new BadQuery(`until must be ${DAY_FORMS}`);
  const first = since ? parseDay(since, now) : last - 7 * DAY;
  if (first === undefined) throw new BadQuery(`since must be ${DAY_FORMS}`);
  if (first > last) throw new BadQuery(`since is later than ${until ? 'until' : 'today, in UTC'}`);
  return [first, last];
}

/** A queue that has been renamed or removed keeps its totals. */
function pastQueue(name: string, { days }: SavedHistory): string {
  const hasUse = (path: string): boolean => days.some(({ rows }) => rows.some(({ queue }) => isWithin(path, queue)));
  const path = [name, `root.${name}`].find(hasUse);
  if (path) return path;
  throw new BadQuery(`no queue is named ${quoted(name)}, or several are, and none of that path has any use on record`);
}

function inOrderOf(by: readonly UsageKey[]): (a: UsageStatus, b: UsageStatus) => number {
  return (a, b) => {
    const key = by.find((each) => a[each] !== b[each]);
    return key ? byName.compare(a[key] ?? '', b[key] ?? '') : 0;
  };
}
