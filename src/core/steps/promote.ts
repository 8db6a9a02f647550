import { commit } from '../ledger/commit.js';
import { chargeBound } from '../lifecycle/bound.js';
import type { Account } from '../model/account.js';
import type { Charge } from '../model/charge.js';
import type { Partition } from '../model/partition.js';
import { byAge, type Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { limitRefusal } from '../rules/limits.js';
import { askerOf, type Bid, byTurnOfLeaves } from '../rules/standing.js';
import { isEvictable } from '../rules/victims.js';
import type { Outcome } from '../values/effect.js';
import { equal, fits, minus } from '../values/resources.js';

const PER_REVIEW = 64;
/** How long a pod, or a cluster that lacks the resize subresource, is left alone after a refusal. */
const AFTER_REFUSAL = 10 * 60_000;

/** Gives opportunistic pods the guaranteed room that no waiting pod has taken, in the order in which they would start. */
export function promote(state: State, partition: Partition): void {
  if (!state.settings.opportunistic.promote || state.now < state.promotesAt) return;
  let hopefuls = [...partition.opportunists];
  for (let promoted = 0; promoted < PER_REVIEW; promoted++) {
    hopefuls = hopefuls.filter((pod) => couldGrow(state, pod) && !limitRefusal(promotionOf(pod), [pod]));
    if (hopefuls.length === 0) return;
    const pod = hopefuls.reduce((first, each) => (byTurn(each, first) < 0 ? each : first));
    hopefuls.splice(hopefuls.indexOf(pod), 1);
    pod.isPromoting = true;
    const seats = [{ pod, node: (pod.charge as Charge).node, kind: 'guaranteed' } as const];
    if (commit(state, { drops: [pod], seats })) state.emit({ kind: 'promote', pod: pod.ref, queue: pod.queuePath });
    else pod.isPromoting = false;
  }
}

function promotionOf(pod: Pod): Bid {
  return {
    asker: { ...askerOf(pod), class: 'guaranteed', role: undefined },
    account: pod.charge?.account as Account,
    size: pod.size,
  };
}

function byTurn(a: Pod, b: Pod): number {
  const [x, y] = [promotionOf(a), promotionOf(b)];
  if (x.account !== y.account) return byTurnOfLeaves(x, y) || byAge(a, b);
  const turns = x.account.partition.turns.guaranteed;
  return (
    y.asker.priority - x.asker.priority || turns.rankOfApp(x.asker.app) - turns.rankOfApp(y.asker.app) || byAge(a, b)
  );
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
