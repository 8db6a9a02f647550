import type { Entitlement } from '../model/entitlement.js';
import type { Queue } from '../model/queue.js';
import { writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { computeShares } from '../rules/shares.js';
import { larger, NOTHING } from '../values/resources.js';
import { refreshRanks } from './history-ranks.js';

/** Brings every partition's shares, limits and ranks up to date. Whoever reads one calls this first. */
export function refreshShares(state: State): void {
  const { tree, settings } = state;
  const reclaims = settings.reclaim.enabled || settings.reclaim.observeOnly;
  for (const partition of state.partitions.values()) {
    if (partition.sharesFor === tree.version) continue;
    partition.sharesFor = tree.version;
    const planned = Object.hasOwn(settings.clusterSize, partition.name)
      ? settings.clusterSize[partition.name]
      : undefined;
    partition.size = larger(partition.whole.amounts, planned ?? NOTHING);
    // A partition with a `clusterSize` may grow, so a resource that it has none of yet is not capped at zero.
    const amounts = Object.fromEntries(Object.entries(partition.size).filter(([, amount]) => !planned || amount > 0));
    const size = { amounts, rest: planned ? Infinity : 0 };
    const computed = computeShares(
      tree.root,
      partition.name,
      size,
      (queue) => queue.accountIn(partition).isActive,
      reclaims,
    );
    const shares = writable<ReadonlyMap<Queue, Entitlement>>(computed);
    for (const [queue, entitlement] of shares) queue.accountIn(partition).entitlement = entitlement;
    for (const turns of Object.values(partition.turns)) turns.rerankAll(partition.size);
    for (const queue of shares.keys()) {
      queue.accountIn(partition).freed.fire();
      queue.eased.fire();
    }
    state.history.learn(partition.total.amounts);
    state.history.ranksAt = -Infinity;
    partition.version += 1;
    state.changed();
  }
  refreshRanks(state);
}
