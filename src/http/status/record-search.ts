import type { z } from 'zod';
import type { AppRecord } from '../../runtime/records/record.js';
import { MAX_APPS } from '../../telemetry/app-lists.js';
import { OUTCOMES } from '../../telemetry/record-documents.js';
import { FILTERS, isAnyOr, isWithin, wordMatcher } from './filters.js';
import { byText, MAX_OFFSET, pageOf } from './paging.js';
import { choice, parameters, wholeNumber } from './parameters.js';

export const recordQuery = parameters({
  ...FILTERS,
  outcome: choice('outcome', OUTCOMES),
  reverse: choice('reverse', ['true', 'false']),
  limit: wholeNumber('limit', 100, MAX_APPS),
  offset: wholeNumber('offset', 0, MAX_OFFSET),
});

/** The latest first. */
export function searchRecords(
  records: readonly AppRecord[],
  query: z.output<typeof recordQuery>,
): Promise<{ total: number; page: AppRecord[] }> {
  const hasWords = wordMatcher(query.search, ({ namespace, name, queue, user }: AppRecord) => [
    `${namespace}/${name}`,
    queue,
    user,
  ]);
  const matches = (record: AppRecord): boolean =>
    isAnyOr(query.outcome, record.outcome) &&
    isAnyOr(query.namespace, record.namespace) &&
    isAnyOr(query.user, record.user) &&
    isWithin(query.queue, record.queue) &&
    hasWords(record);
  const sign = query.reverse === 'true' ? -1 : 1;
  return pageOf(records, matches, (a, b) => sign * (b.endedAt - a.endedAt || byText(a.name, b.name)), query);
}
