import { refreshShares } from '../ledger/entitlements.js';
import type { Queue } from '../model/queue.js';
import type { State } from '../model/state.js';
import { pathOf } from '../rules/placement.js';
import type { PodSpec } from '../values/pod-spec.js';
import { NOTHING, plus } from '../values/resources.js';
import { startsAtOnce } from './admit.js';

/**
 * Whether a new Job of `count` such pods should be held: its queue starts nothing; or it cannot start, and `podsAhead`
 * pods would go before it.
 */
export function holdsJob(state: State, spec: PodSpec, count: number): boolean {
  const { hold, podsAhead } = state.settings.jobs;
  const path = hold && !spec.flaw && !spec.foreignGate ? pathOf(state, { ...spec, createdAt: Infinity }) : undefined;
  if (path === undefined) return false;
  const leaf = state.tree.get(path);
  // A leaf that is made on demand may not exist yet.
  if ((leaf ?? state.tree.get(path.slice(0, path.lastIndexOf('.'))))?.isHeld) return true;
  const unlisted = [...(state.templates.unlisted.get(path) ?? [])];
  const coming = unlisted.reduce((total, each) => total + (each.spec.priority < spec.priority ? 0 : each.missing), 0);
  if (coming + (leaf ? waitingAhead(state, leaf, spec, podsAhead) : 0) < podsAhead) return false;
  if (!leaf) return true;
  refreshShares(state);
  const before = unlisted.reduce((total, each) => plus(total, each.spec.size, each.missing), NOTHING);
  return !startsAtOnce(state, { ...spec, gangSize: undefined }, leaf, plus(before, spec.size, count - 1));
}

/** How many pods of the leaf wait with that priority or a higher one. It stops counting at `enough`. */
function waitingAhead({ partitions }: State, leaf: Queue, spec: PodSpec, enough: number): number {
  let ahead = 0;
  for (const partition of partitions.values()) {
    const account = leaf.accountIn(partition);
    for (const { ask, priority } of partition.turns[spec.class].branchOf(account)?.inTurn() ?? []) {
      if (ahead >= enough || priority < spec.priority) break;
      if (ask.home === account) ahead += ask.count + ask.copies;
    }
  }
  return ahead;
}
