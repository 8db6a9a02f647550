import { GPU, nodeOf, type Overrides, percent, selecting } from '../builders.js';
import { Rig } from '../rig.js';

export const MINUTE = 60_000;
export const gpus = (count: number, cpu = count) => ({ cpu: cpu * 1000, [GPU]: count });
export const inPool = (pool: string) => ({ constraints: selecting('pool', pool) });
export const preferring = (value: string, key = 'pool') => ({
  softPreferences: true,
  preferences: [{ weight: 1, selector: selecting(key, value).selectors[0]! }],
});
export const owning = (name: string, pool: string) => ({ name, partitions: { [pool]: { capacity: percent(100) } } });

export const poolNode = (name: string, size = gpus(8, 64), labels = {}) =>
  nodeOf(name, size, { labels: { pool: name.split('-')[0]!, ...labels } });

/** Pools of 8-GPU nodes, which are named `a100-0` and so on. */
export function pools(overrides: Overrides, counts: Record<string, number> = { a100: 2, h100: 2 }) {
  const nodes = Object.entries(counts).flatMap(([pool, count]) =>
    Array.from({ length: count }, (_, index) => poolNode(`${pool}-${index}`)),
  );
  return new Rig({ partitionLabel: 'pool', ...overrides }, nodes);
}

/** How many of the pods whose names begin so run in each pool. */
export function byPool(rig: Rig, prefix = '') {
  const counts: Record<string, number> = {};
  for (const name of rig.bound(prefix)) {
    const pool = rig.nodeOf(name)!.split('-')[0]!;
    counts[pool] = (counts[pool] ?? 0) + 1;
  }
  return counts;
}
