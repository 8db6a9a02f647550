import type { WaitCount } from '../core/views/view.js';
import { visitInSlices } from './slices.js';

/** How many pods wait, by queue, reason and starvation. It is read in slices. */
export async function waitCountsOf(groups: Iterable<WaitCount>): Promise<WaitCount[]> {
  const counts = new Map<string, WaitCount>();
  await visitInSlices(groups, (group) => {
    const key = [group.queue, group.reason, group.starved].join();
    counts.set(key, { ...group, pods: (counts.get(key)?.pods ?? 0) + group.pods });
  });
  return [...counts.values()];
}
