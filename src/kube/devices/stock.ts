import { groupBy } from '../../core/values/group-by.js';
import type { Catalog } from './catalog.js';
import type { Device } from './pools.js';

/** The devices of one resource in one place. */
export interface Stock {
  /** How many are published. */
  readonly published: number;
  /** How many that is in whole devices, since partitions overlap. */
  readonly whole: number;
  readonly hasShareable: boolean;
}

/** By resource. `counters` has the size of each counter that partitions share. */
export function stocksOf(
  devices: readonly Device[],
  catalog: Catalog,
  counters: ReadonlyMap<string, number>,
): Map<string, Stock> {
  const pairs = devices.flatMap((device) => catalog.ofDevice(device).map((resource) => ({ resource, device })));
  return new Map(
    [...groupBy(pairs, ({ resource }) => resource)].map(([resource, group]) => {
      const own = group.map(({ device }) => device);
      const hasShareable = own.some(({ isShareable }) => isShareable);
      return [resource, { published: own.length, whole: countWhole(own, counters), hasShareable }];
    }),
  );
}

/** How many can be held at once if the largest are taken first: a GPU counts, and then none of its partitions does. */
function countWhole(devices: readonly Device[], counters: ReadonlyMap<string, number>): number {
  const left = new Map<string, number>();
  const leftOf = (name: string): number => left.get(name) ?? counters.get(name) ?? Infinity;
  const sized = devices.map(({ consumes = {} }) => {
    const takes = Object.entries(consumes);
    return { takes, size: takes.reduce((total, [name, amount]) => total + amount / (leftOf(name) || 1), 0) };
  });
  let count = 0;
  for (const { takes } of sized.sort((a, b) => b.size - a.size)) {
    if (takes.some(([name, amount]) => amount > leftOf(name))) continue;
    for (const [name, amount] of takes) left.set(name, leftOf(name) - amount);
    count += 1;
  }
  return count;
}
