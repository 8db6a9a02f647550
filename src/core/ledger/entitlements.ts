import type { Shares } from '../model/entitlement.js';
import type { Partition } from '../model/partition.js';
import type { State } from '../model/state.js';
import { childrenIn, computeShares, type ShareInputs } from '../rules/shares.js';
import { memoize } from '../values/memoize.js';
import { equal, larger, NOTHING, type Resources } from '../values/resources.js';
import { refreshRanks } from './history-ranks.js';
import { followBudgets } from './spending.js';
import { followLendingLimits, reserveUnlent } from './unlent.js';

/** In milliseconds. There is none after a few lanes. */
const EASING_GAP = { fewLanes: 32, perLane: 0.5, most: 2000 };

/** Brings every partition's shares, limits, unlent room and ranks up to date. Whoever reads one calls this first. */
export function refreshShares(state: State): void {
  const { tree } = state;
  followBudgets(state, 'tree');
  for (const partition of state.partitions.values()) {
    if (partition.sharesFor === tree.version) continue;
    partition.sharesFor = tree.version;
    partition.size = larger(partition.whole.amounts, plannedSizeOf(state, partition) ?? NOTHING);
    partition.shares = sharesOf(state, partition);
    divideUsableRoom(state, partition, partition.tainted.unusable(partition.whole.amounts));
    easeLimits(state, partition);
    if (partition.lendersFor !== tree.version) {
      partition.lendersFor = tree.version;
      const lenders = tree.all().filter((queue) => queue.lender === queue);
      followLendingLimits(
        state,
        partition,
        lenders.map((queue) => queue.accountIn(partition)),
      );
    }
    state.history.learn(partition.total.amounts);
    state.history.ranksAt = -Infinity;
    partition.version += 1;
    state.changed();
  }
  for (const partition of state.partitions.values()) reserveUnlent(state, partition);
  refreshRanks(state);
}

/**
 * Wakes the lanes that wait for a limit. Each unmanaged pod moves every percentage a little, so after waking many lanes
 * this pauses before it does so again.
 */
function easeLimits(state: State, partition: Partition): void {
  if (state.now < partition.easesAt)
    return state.timers.set(partition, partition.easesAt, () => easeLimits(state, partition));
  const lanes = partition.turns.guaranteed.easeLimits() + partition.turns.opportunistic.easeLimits();
  const { fewLanes, perLane, most } = EASING_GAP;
  if (lanes > fewLanes) partition.easesAt = state.now + Math.min(most, lanes * perLane);
}

/** Follows what runs on tainted nodes. That changes with each of their pods, so it is done once for each review. */
export function refreshUsableShares(state: State): void {
  for (const partition of state.partitions.values()) {
    const unusable = partition.tainted.unusable(partition.whole.amounts);
    if (!equal(unusable, partition.unusable)) divideUsableRoom(state, partition, unusable);
  }
}

function divideUsableRoom(state: State, partition: Partition, unusable: Resources): void {
  partition.unusable = unusable;
  partition.usableShares = equal(unusable, NOTHING) ? undefined : sharesOf(state, partition, unusable);
  for (const turns of Object.values(partition.turns)) turns.rerankAll(partition.size);
}

export function plannedSizeOf(
  { settings: { clusterSize } }: State,
  { name }: Pick<Partition, 'name'>,
): Resources | undefined {
  return Object.hasOwn(clusterSize, name) ? clusterSize[name] : undefined;
}

export function sharesOf(state: State, partition: Partition, unusable = NOTHING): Shares {
  const { enabled, observeOnly } = state.settings.reclaim;
  const planned = plannedSizeOf(state, partition);
  // A partition with a `clusterSize` may grow, so a resource that it has none of yet is not capped at zero.
  const amounts = Object.fromEntries(Object.entries(partition.size).filter(([, amount]) => !planned || amount > 0));
  return computeShares({
    childrenOf: quotasOf(state, partition),
    size: { amounts, rest: planned ? Infinity : 0 },
    isActive: (queue) => queue.accountIn(partition).isActive,
    reclaims: enabled || observeOnly,
    unusable,
  });
}

const quotas = new WeakMap<Partition, { readonly version: number; readonly childrenOf: ShareInputs['childrenOf'] }>();

/** The queues' quotas change only with the tree, which is far less often than their shares. */
function quotasOf({ tree: { version } }: State, partition: Partition): ShareInputs['childrenOf'] {
  let known = quotas.get(partition);
  if (known?.version !== version)
    quotas.set(partition, (known = { version, childrenOf: memoize((parent) => childrenIn(partition.name, parent)) }));
  return known.childrenOf;
}
