import type { Account } from '../model/account.js';
import type { Application } from '../model/application.js';
import type { PendingAsk } from '../model/ask.js';
import { type Charge, type ChargeKind, isReservation } from '../model/charge.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import { ranksByUse } from '../model/policies.js';
import type { State } from '../model/state.js';
import { counted } from '../values/counts-as.js';
import { include } from '../values/include.js';
import { footprintOf } from '../values/pod-spec.js';
import { Tally } from '../values/tally.js';
import { updateApp, updateAsk } from './backlog.js';
import { postToHistory } from './history.js';
import { postToBudgets } from './spending.js';

/**
 * The only writer of totals. It records facts unchecked; Bobbin's own decisions go through `commit`, which checks
 * first. Any charge that the pod had is released.
 */
export function charge(state: State, pod: Pod, node: Node, kind: ChargeKind): void {
  uncharge(state, pod);
  const { spec } = pod;
  const isAsFound = kind === 'foreign' || (pod.phase === 'bound' && !pod.isStamped);
  const size = isAsFound ? counted(spec.request, state.settings.countsAs) : spec.size;
  pod.charge = {
    pod,
    kind,
    node,
    account: kind === 'foreign' ? undefined : pod.app?.queue.accountIn(node.partition),
    size,
    request: isAsFound || kind === 'opportunistic' ? spec.request : footprintOf(spec),
    isDriver: spec.role === 'driver',
    appMinimum: spec.role === 'driver' ? spec.appMinimum : undefined,
    priority: spec.priority,
    createdAt: spec.createdAt,
    seq: pod.seq,
    isPromoting: pod.isPromoting,
    isLeaving: isLeaving(pod),
    isTerminating: spec.terminatesAt !== undefined,
    isExpected: kind === 'foreign' && pod.phase !== 'bound',
    endsAt: endOf(pod),
    joins: pod.interPod?.joins,
    isCovered: isCovered(state, pod, node),
    slot: -1,
  };
  post(state, pod.charge, 1);
}

/** Does nothing for a pod with no charge. */
export function uncharge(state: State, pod: Pod): void {
  const { charge: old } = pod;
  if (!old) return;
  pod.charge = undefined;
  post(state, old, -1);
}

/** Moves a charge to another node of its partition. The totals of its queues, user and application do not change. */
export function shift(state: State, entry: Charge, node: Node): void {
  postToNode(entry, -1);
  entry.node = node;
  entry.isCovered = isCovered(state, entry.pod, node);
  postToNode(entry, 1);
  state.changed();
}

/** Follows a change of the pod's `run`. */
export function updateEnd(state: State, entry: Charge): void {
  const [before, after] = [entry.endsAt, endOf(entry.pod)];
  if (before === after) return;
  postEnd(entry, -1);
  entry.endsAt = after;
  postEnd(entry, 1);
  // A newly granted pod's end is no gain for waiting asks, since its room was free until the grant.
  entry.node.partition.nodeChanged(entry.node, {
    gained: after < before && entry.pod.phase === 'bound',
    capacity: false,
  });
  state.changed();
}

function endOf({ run }: Pod): number {
  return run && !run.isOverdue ? run.endsAt : Infinity;
}

function postEnd(entry: Charge, sign: 1 | -1): void {
  if (entry.endsAt === Infinity) return;
  entry.node.partition.ending += sign;
  if (entry.account && entry.kind !== 'opportunistic') include(entry.account.ending, entry, sign > 0);
}

/** Redoes the pods' topology counts around `change`, which may alter their constraints or their nodes' labels. */
export function recount(state: State, pods: readonly Pod[], change: () => void): void {
  const charges = pods.flatMap((pod) => pod.charge ?? []);
  for (const entry of charges) postToTopologyCounts(entry, -1);
  change();
  for (const entry of charges) {
    entry.joins = entry.pod.interPod?.joins;
    postToTopologyCounts(entry, 1);
    entry.node.partition.version += 1;
  }
  state.changed();
}

function postToTopologyCounts(entry: Charge, sign: 1 | -1): void {
  if (entry.joins) for (const topologyCounts of entry.joins) topologyCounts.post(entry, sign);
}

export function isLeaving(pod: Pod): boolean {
  return (
    !pod.isStuck &&
    pod.phase === 'bound' &&
    (pod.eviction !== undefined || (pod.spec.terminatesAt !== undefined && !pod.isLingering))
  );
}

/** A pod is covered once a sample's window begins after it has started and warmed up. */
export function isCovered({ settings }: State, { spec: { startedAt } }: Pod, { sample }: Node): boolean {
  return sample !== undefined && startedAt !== undefined && sample.from >= startedAt + settings.opportunistic.warmUp;
}

/** Follows a change of the node's sample, or of the pod's start. Returns whether anything changed. */
export function updateCoverage(state: State, entry: Charge): boolean {
  const covered = isCovered(state, entry.pod, entry.node);
  if (covered === entry.isCovered) return false;
  entry.isCovered = covered;
  entry.node.uncovered.add(entry.size, covered ? -1 : 1);
  return true;
}

function post(state: State, entry: Charge, sign: 1 | -1): void {
  const { pod, account } = entry;
  postToNode(entry, sign);
  postEnd(entry, sign);
  state.changed();
  if (!account || !pod.app) return;
  postToQueues(entry, account, sign);
  postToApplication(entry, pod.app, sign);
  postToBudgets(state, entry, sign);
  if (entry.kind === 'guaranteed' || entry.kind === 'opportunistic') {
    postToHistory(state, entry, account, entry.kind, sign);
    account.partition.turns[entry.kind].rerank(account);
  }
  // A user's limit grows with the queue's use, so a charge can ease it too.
  if (sign < 0 || account.queue.settings.minUserLimitPercent !== undefined) account.queue.eased.fire();
}

function postToNode(entry: Charge, sign: 1 | -1): void {
  const { pod, kind, node, size, request } = entry;
  if (isReservation(kind)) {
    include(node.reservations, pod, sign > 0);
    node.reserve(pod.ask as PendingAsk, request, sign);
    if (kind === 'wait') include(node.partition.reservations, pod, sign > 0);
  } else {
    include(node.pods, pod, sign > 0);
    node.requested.add(request, sign);
    node.sized.add(size, sign);
    if (!entry.isCovered) node.uncovered.add(size, sign);
    if (entry.isLeaving) node.leaving.add(request, sign);
    if (kind === 'foreign') node.foreign.add(request, sign);
    if (kind === 'placeholder') node.placeholders.add(request, sign);
    if (kind === 'opportunistic') {
      node.opportunistic.add(size, sign);
      include(node.partition.opportunisticPods, pod, sign > 0);
    }
  }
  postToTopologyCounts(entry, sign);
  // A new reservation counts as a gain: its room may be free already, and its ask must be woken to start.
  node.partition.nodeChanged(node, { gained: sign < 0 || isReservation(kind), capacity: kind === 'foreign' });
}

function postToQueues(entry: Charge, leaf: Account, sign: 1 | -1): void {
  const { pod, kind, size } = entry;
  for (const account of leaf.lineage) {
    const wasActive = account.isActive;
    if (kind === 'guaranteed') account.allocated.add(size, sign);
    else if (kind === 'opportunistic') account.opportunistic.add(size, sign);
    else account.reserved.add(size, sign);
    if (entry.isPromoting) for (const tally of [account.opportunistic, account.promoting]) tally.add(size, sign);
    if (kind === 'opportunistic' && entry.isLeaving) account.opportunisticLeaving.add(size, sign);
    if (kind === 'preemption') account.preemptions.add(size, sign);
    if (kind === 'guaranteed' && entry.isLeaving) account.leaving.add(size, sign);
    if (entry.isDriver) account.drivers.add(size, sign);
    if (entry.appMinimum) account.appMinimums.add(entry.appMinimum, sign);
    account.noteActivity(wasActive);
    if (sign < 0) account.freed.fire();
  }
  if (entry.isDriver) include(leaf.partition.drivers, pod, sign > 0);
  if (kind === 'opportunistic') return;

  let user = leaf.users.get(pod.user);
  if (!user) leaf.users.set(pod.user, (user = new Tally()));
  user.add(size, sign);
  if (user.pods === 0) leaf.users.delete(pod.user);

  if (kind === 'wait') include(leaf.reservations, pod, sign > 0);
  if (sign < 0) leaf.charges.remove(entry);
  else if (kind === 'guaranteed' && !entry.isLeaving) leaf.charges.put(entry);
}

function postToApplication({ pod, kind, size }: Charge, app: Application, sign: 1 | -1): void {
  const [wasRunning, hadReservations] = [app.isRunning, app.hasReservations];
  if (kind === 'guaranteed') app.allocated.add(size, sign);
  else if (kind === 'opportunistic') (app.opportunistic ??= new Tally()).add(size, sign);
  else if (kind !== 'placeholder') include((app.reservations ??= new Set()), pod, sign > 0);
  if (app.isRunning !== wasRunning) for (const queue of app.queue.lineage) queue.runningApps += sign;
  // Under `fifo` and `shortest` an application's use does not move its asks.
  if (ranksByUse(app.queue.policy) || app.isRunning !== wasRunning) updateApp(app);
  else if (app.hasReservations !== hadReservations) {
    // A gang's minimum has a lane of its own anyway, and trades no reservation.
    for (const ask of app.asks?.values() ?? []) if (!ask.isWhole || ask.isHeld) updateAsk(ask);
  }
}
