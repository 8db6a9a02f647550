import { commit } from '../ledger/commit.js';
import { chargeBound } from '../lifecycle/bound.js';
import type { Account } from '../model/account.js';
import { byTurnInGang, sizeOf } from '../model/ask.js';
import type { Charge } from '../model/charge.js';
import { Gang } from '../model/gang.js';
import type { Partition } from '../model/partition.js';
import { byAge, type Pod } from '../model/pod.js';
import type { State } from '../model/state.js';
import { limitRefusal } from '../rules/limits.js';
import { askerOf, type Request, byTurnOfLeaves } from '../rules/standing.js';
import { isEvictable } from '../rules/victims.js';
import type { Outcome } from '../values/effect.js';
import { groupBy } from '../values/group-by.js';
import { footprintOf } from '../values/pod-spec.js';
import { equal, fits, minus } from '../values/resources.js';

const PER_REVIEW = 64;
/** How long promotion backs off after a refusal: for that pod, or for all if the cluster has no resize subresource. */
const AFTER_REFUSAL = 10 * 60_000;

/**
 * Gives opportunistic pods the guaranteed room that no waiting pod has taken, in the order in which they would start.
 */
export function promote(state: State, partition: Partition): void {
  if (!state.settings.opportunistic.promote || state.now < state.promotesAt) return;
  let candidates = unitsOf(partition);
  for (let promoted = 0; promoted < PER_REVIEW; promoted++) {
    candidates = candidates.filter((pods) => pods.every((pod) => couldGrow(state, pod)) && isWithinLimits(pods));
    if (candidates.length === 0) return;
    const pods = candidates.reduce((first, each) => (byTurn(each[0] as Pod, first[0] as Pod) < 0 ? each : first));
    candidates.splice(candidates.indexOf(pods), 1);
    for (const pod of pods) pod.isPromoting = true;
    const assignments = pods.map((pod) => ({ pod, node: (pod.charge as Charge).node, kind: 'guaranteed' }) as const);
    const isDone = commit(state, { drops: pods, assignments });
    for (const pod of pods) {
      if (isDone) state.emit({ kind: 'promote', pod: pod.ref, queue: pod.queuePath });
      else pod.isPromoting = false;
    }
  }
}

/** A gang's minimum is promoted together, as it would be evicted together. Members beyond it go one by one. */
function unitsOf({ opportunisticPods }: Partition): Pod[][] {
  return [...groupBy(opportunisticPods, (pod) => pod.gang ?? pod)].flatMap(([key, pods]) => {
    if (!(key instanceof Gang)) return [pods];
    const lacking = [...key.placed].filter(({ charge }) => charge?.kind === 'opportunistic');
    const count = lacking.length - (key.members - key.size);
    return count > 1 ? [lacking.sort(byTurnInGang).slice(0, count)] : pods.map((pod) => [pod]);
  });
}

function isWithinLimits(pods: readonly Pod[]): boolean {
  return [...groupBy(pods, ({ charge }) => charge?.account).values()].every(
    (own) => !limitRefusal({ ...promotionOf(own[0] as Pod), size: sizeOf(own) }, own),
  );
}

function promotionOf(pod: Pod): Request {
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

/** Undoes a refused promotion. One that succeeded stays under way until the watch shows the restored requests. */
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
  if (!charge || spec.startedAt === undefined || !fits(minus(footprintOf(spec), spec.request), charge.node.room))
    return false;
  return (
    pod.promotesAt <= state.now &&
    !pod.isLingering &&
    isEvictable(state, pod) &&
    !equal(footprintOf(spec), spec.request)
  );
}
