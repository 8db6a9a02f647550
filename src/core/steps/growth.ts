// A percentage limit grows with the cluster. So whether nodes are worth buying is judged by the limits as they would be
// once those nodes are there.
import { plannedSizeOf, sharesOf } from '../ledger/entitlements.js';
import type { Account } from '../model/account.js';
import type { State } from '../model/state.js';
import type { LimitRefusal } from '../rules/limits.js';
import { fits, larger, mapAmounts, plus, type Resources } from '../values/resources.js';

/** Whether the limit could let the request through, if it grew in step with the nodes bought. Cheap, and errs to yes. */
export function mayOutgrow(refusal: LimitRefusal, { partition, lineage, queue }: Account): boolean {
  if (!('partition' in refusal) || refusal.kind === 'headroom-held') return false;
  const { resource, asked, used, limit } = refusal;
  const size = partition.size[resource] ?? 0;
  const grown = (lineage.at(-1) as Account).allocated.of(resource) + queue.shown.of(resource) + asked;
  return size === 0 || (grown > size && limit * grown >= (used + asked) * size);
}

/**
 * Whether `holds` is true under the leaf's limits, once the partition is just large enough for `added` beside all that
 * runs.
 */
export function holdsOnceGrown(state: State, leaf: Account, added: Resources, holds: () => boolean): boolean {
  const { partition, lineage } = leaf;
  // Limits only grow with the partition, but some do not apply to a resource that it has none of.
  if (Object.keys(added).every((name) => !added[name] || partition.size[name]) && holds()) return true;
  // No percentage limits a resource that a `clusterSize` leaves out, until there is some.
  const isPlanned = plannedSizeOf(state, partition) !== undefined;
  const needed = mapAmounts(plus((lineage.at(-1) as Account).allocated.amounts, added), (amount, name) =>
    name === 'pods' || (isPlanned && !partition.size[name]) ? 0 : amount,
  );
  if (fits(needed, partition.size)) return holds();
  const { size, shares } = partition;
  partition.size = larger(size, needed);
  const grown = sharesOf(state, partition);
  partition.shares = (queue) => (lineage.some((each) => each.queue === queue) ? grown : shares)(queue);
  try {
    return holds();
  } finally {
    partition.size = size;
    partition.shares = shares;
  }
}
