import type { Entitlement } from '../model/entitlement.js';
import type { Partition } from '../model/partition.js';
import type { Queue } from '../model/queue.js';
import { writable } from '../model/read-only.js';
import type { State } from '../model/state.js';
import { computeShares } from '../rules/shares.js';
import { equal, larger, NOTHING, type Resources } from '../values/resources.js';
import { refreshRanks } from './history-ranks.js';
import { followBudgets } from './spending.js';
import { followLendingLimits, reserveUnlent } from './unlent.js';

/** Brings every partition's shares, limits, unlent room and ranks up to date. Whoever reads one calls this first. */
export function refreshShares(state: State): void {
  const { tree } = state;
  followBudgets(state, 'tree');
  for (const partition of state.partitions.values()) {
    if (partition.sharesFor === tree.version) continue;
    partition.sharesFor = tree.version;
    partition.size = larger(partition.whole.amounts, plannedSizeOf(state, partition) ?? NOTHING);
    const computed = sharesOf(state, partition);
    const shares = writable<ReadonlyMap<Queue, Entitlement>>(computed);
    for (const [queue, entitlement] of shares) queue.accountIn(partition).entitlement = entitlement;
    divideUsableRoom(state, partition, partition.tainted.unusable(partition.whole.amounts));
    for (const queue of shares.keys()) {
      queue.accountIn(partition).freed.fire();
      queue.eased.fire();
    }
    followLendingLimits(
      state,
      partition,
      Array.from(shares.keys(), (queue) => queue.accountIn(partition)),
    );
    state.history.learn(partition.total.amounts);
    state.history.ranksAt = -Infinity;
    partition.version += 1;
    state.changed();
  }
  for (const partition of state.partitions.values()) reserveUnlent(state, partition);
  refreshRanks(state);
}

/** Follows what runs on tainted nodes. That changes with each of their pods, so it is done once for each review. */
export function refreshUsableShares(state: State): void {
  for (const partition of state.partitions.values()) {
    const unusable = partition.tainted.unusable(partition.whole.amounts);
    if (!equal(unusable, partition.unusable)) divideUsableRoom(state, partition, unusable);
  }
}

function divideUsableRoom(state: State, partition: Partition, unusable: Resources): void {
  const shares = equal(unusable, NOTHING) ? [] : [...sharesOf(state, partition, unusable)];
  partition.unusable = unusable;
  partition.usableShares = new Map(
    shares.map(([queue, { guarantee }]) => [writable<Queue>(queue).accountIn(partition), guarantee]),
  );
  for (const turns of Object.values(partition.turns)) turns.rerankAll(partition.size);
}

export function plannedSizeOf({ settings: { clusterSize } }: State, { name }: Partition): Resources | undefined {
  return Object.hasOwn(clusterSize, name) ? clusterSize[name] : undefined;
}

export function sharesOf(state: State, partition: Partition, unusable?: Resources): ReturnType<typeof computeShares> {
  const { enabled, observeOnly } = state.settings.reclaim;
  const planned = plannedSizeOf(state, partition);
  // A partition with a `clusterSize` may grow, so a resource that it has none of yet is not capped at zero.
  const amounts = Object.fromEntries(Object.entries(partition.size).filter(([, amount]) => !planned || amount > 0));
  return computeShares(
    state.tree.root,
    partition.name,
    { amounts, rest: planned ? Infinity : 0 },
    (queue) => queue.accountIn(partition).isActive,
    enabled || observeOnly,
    unusable,
  );
}
