import { commit } from '../ledger/commit.js';
import { chargeBound } from '../lifecycle/bound.js';
import type { Partition } from '../model/partition.js';
import { byAge, type Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { isSound } from '../rules/change.js';
import { limitRefusal } from '../rules/limits.js';
import { isEvictable } from '../rules/victims.js';
import type { Outcome } from '../values/effect.js';
import { equal, fits, minus } from '../values/resources.js';

const PER_REVIEW = 64;
/** How long a pod, or a cluster that lacks the resize subresource, is left alone after a refusal. */
const AFTER_REFUSAL = 10 * 60_000;

/** Gives the oldest opportunistic pods the guaranteed room that no waiting pod has taken. */
export function promote(state: State, partition: Partition): void {
  if (!state.settings.opportunistic.promote || state.now < state.promotesAt) return;
  let promoted = 0;
  for (const pod of [...partition.opportunists].filter((each) => couldGrow(state, each)).sort(byAge)) {
    const { app, user, spec, charge } = pod;
    if (!app || !charge?.account || !couldGrow(state, pod)) continue;
    const asker = { app, user, class: 'guaranteed', priority: spec.priority, isDriver: false } as const;
    if (limitRefusal({ asker, account: charge.account, size: spec.size }, [pod])) continue;
    const change = { drops: [pod], seats: [{ pod, node: charge.node, kind: 'guaranteed' } as const] };
    if (!isSound(state, change)) continue;
    pod.isPromoting = true;
    commit(state, change);
    state.emit({ kind: 'promote', pod: pod.ref, queue: pod.queuePath });
    if (++promoted === PER_REVIEW) return;
  }
}

/** A promotion that is done stays under way until the watch shows the restored requests. */
export function promotionSettled(state: State, pod: Pod, outcome: Outcome | 'unsupported'): void {
  if (!pod.isPromoting || outcome === 'done') return;
  pod.isPromoting = false;
  pod.promotesAt = state.now + AFTER_REFUSAL;
  if (outcome === 'unsupported') state.promotesAt = pod.promotesAt;
  state.changesAt(pod.promotesAt);
  chargeBound(state, pod);
}

function couldGrow(state: State, pod: Pod): boolean {
  const { charge, spec } = pod;
  if (!charge || spec.startedAt === undefined || !fits(minus(spec.size, spec.request), charge.node.room)) return false;
  return pod.promotesAt <= state.now && isEvictable(state, pod) && !equal(spec.size, spec.request);
}
