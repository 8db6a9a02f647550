import { groupBy } from '../../core/values/group-by.js';

const NATURAL = new Intl.Collator('en', { numeric: true });

/** In the order of the keys. Items that have no key are left out. */
export function sortedGroups<T>(items: readonly T[], keyOf: (item: T) => string | undefined): [string, [T, ...T[]]][] {
  const groups = groupBy(items, keyOf) as Map<string, [T, ...T[]]>;
  return [...groups].sort(([a], [b]) => NATURAL.compare(a, b));
}
