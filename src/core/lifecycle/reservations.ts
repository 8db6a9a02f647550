import { removeFromAsk, updateAsk } from '../ledger/backlog.js';
import { uncharge } from '../ledger/ledger.js';
import type { Account } from '../model/account.js';
import type { PendingAsk } from '../model/ask.js';
import type { Charge } from '../model/charge.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import { Reservation } from '../model/reservation.js';
import type { State } from '../model/state.js';
import { closesNodes, paidRoomOf, type Place } from '../rules/closed-nodes.js';
import { repelledOnly } from '../rules/eligibility.js';
import { brokenRule } from '../rules/inter-pod.js';
import { Plan } from '../rules/plan.js';
import { promiseOf } from '../rules/start-time.js';
import type { ReservationChange } from '../values/effect.js';
import { include } from '../values/include.js';
import type { Resources } from '../values/resources.js';
import { MARGIN } from '../values/span.js';
import { resume } from './resumption.js';

/** Keeps the ask from reserving for a moment, so that other asks get through. */
export function rest({ now, settings }: State, ask: PendingAsk, least = 0): void {
  ask.reservesFrom = now + Math.max(settings.reservations.after, least);
}

/**
 * Promises the ask's reservation that start time; Infinity withdraws the promise. `last` is the promise that it had.
 * The promised date stays the same while its margin covers the delay.
 */
export function setPromise(state: State, ask: PendingAsk, time: number, last = ask.promise): void {
  const { now } = state;
  const { reservation, promise } = ask;
  // Room that is free already needs no promise. If the ask does not take it, something else holds it up.
  const isPromised = time < Infinity && (time > now || (last !== undefined && now <= last.until + MARGIN));
  const at = Math.max(time, Math.min(now, last?.at ?? now));
  const until = last && at <= last.until + MARGIN / 2 ? Math.min(at, last.until) : at;
  if (!reservation || (isPromised ? promise?.at === at && promise.until === until : !promise)) return;
  reservation.start = isPromised ? { kind: 'promised', at, until, plannedAt: now } : undefined;
  if (!isPromised) {
    reservation.replanning = undefined;
    wakeRepelled(ask);
  }
  const partitions = new Set([...ask.reserved].map(({ charge }) => (charge as Charge).node.partition));
  for (const partition of state.partitions.values())
    include(partition.promised, ask, isPromised && partitions.has(partition));
  for (const partition of partitions) {
    partition.version += 1;
    // The room open to opportunistic pods has changed, and so has the headroom of other promises.
    partition.isResampled = true;
    for (const { freed } of ask.app.queue.accountIn(partition).lineage) freed.fire();
  }
  state.changed();
  if (!isPromised || until === last?.until || time <= now) return;
  for (const pod of ask.reserved) pod.promisedBy = Math.min(pod.promisedBy ?? Infinity, until + MARGIN);
  state.emit({
    kind: 'promised',
    pod: ask.head.ref,
    queue: ask.head.queuePath,
    startsBy: promiseOf(state, ask) as number,
  });
}

/** Decides whether the reserved pods' inter-pod constraints hold for other queues too. */
export function closeNodes(state: State, ask: PendingAsk): void {
  const { reservation } = ask;
  if (!reservation) return;
  const before = reservation.closes;
  const places = [...ask.reserved].map((pod) => [pod, (pod.charge as Charge).node] as const);
  // A promise stands, so its nodes stay closed though the queue has since used up its guarantee.
  reservation.closes = closesNodes(places) ? (paidRoomOf(state, places) ?? (ask.promise && before)) : undefined;
  const isUnpaid = !reservation.closes && closesNodes(places);
  const plan = isUnpaid ? new Plan('soon', ask.reserved) : undefined;
  const isRepelled = ([pod, node]: Place): boolean =>
    plan !== undefined && brokenRule(repelledOnly(pod), node, plan) !== undefined;
  reservation.isBlocked = places.some(isRepelled);
  if (before && !reservation.closes) wakeRepelled(ask);
}

function wakeRepelled({ reserved }: PendingAsk): void {
  for (const { interPod } of reserved) for (const { eased } of interPod?.joins ?? []) eased.fire();
}

/** Updates the pod and its ask after the ledger has charged its reservation. */
export function noteReserved(state: State, pod: Pod, node: Node): void {
  const ask = pod.ask as PendingAsk;
  const reservation = reservationOf(state, ask);
  pod.phase = 'reserved';
  ask.pods.remove(pod);
  reservation.pods.add(pod);
  if (pod.charge?.kind === 'gang') node.partition.gangs.add(ask);
  if (pod.template && !pod.template.spec.expected.hasDeadline) resume(state, pod.template);
  dropQuota(state, ask);
  noteChanged(state, ask);
  report(state, pod, node, 'made');
}

/** Updates the pod and its ask after the ledger has released its reservation. */
export function noteUnreserved(state: State, pod: Pod, node: Node, change: ReservationChange): void {
  const ask = pod.ask as PendingAsk;
  pod.phase = 'pending';
  ask.reservation?.pods.delete(pod);
  ask.pods.put(pod);
  if (ask.isScalingUp) state.tree.shown.shrunk.add(ask);
  if (ask.reserved.size === 0) setPromise(state, ask, Infinity);
  if (ask.gang && ask.reserved.size === 0) for (const { gangs } of state.partitions.values()) gangs.delete(ask);
  noteChanged(state, ask);
  report(state, pod, node, change);
}

export function unreserve(state: State, pod: Pod, change: ReservationChange): void {
  const node = pod.charge?.node;
  if (pod.phase !== 'reserved' || !node) return;
  uncharge(state, pod);
  pod.preemption = undefined;
  noteUnreserved(state, pod, node, change);
}

export function giveUpReservation(state: State, ask: PendingAsk, change: ReservationChange): void {
  for (const pod of [...ask.reserved]) unreserve(state, pod, change);
  dropQuota(state, ask);
}

/** Reserves quota for the ask, so that headroom which frees in the account is kept for it. */
export function addQuota(state: State, ask: PendingAsk, account: Account, size: Resources): void {
  const reservation = reservationOf(state, ask);
  (reservation.quota ??= { size, accounts: new Set() }).accounts.add(account);
  account.quotaReservers.add(ask);
  noteChanged(state, ask);
}

export function dropQuota(state: State, ask: PendingAsk): void {
  const { reservation } = ask;
  if (!reservation?.quota) return;
  for (const account of reservation.quota.accounts) {
    account.quotaReservers.delete(ask);
    account.freed.fire();
  }
  reservation.quota = undefined;
  noteChanged(state, ask);
}

/** Takes a waiting pod out of its ask. */
export function leaveAsk(state: State, pod: Pod): void {
  const { ask } = pod;
  if (!ask) return;
  unreserve(state, pod, 'dropped');
  if (ask.count === 1) dropQuota(state, ask);
  removeFromAsk(state, pod);
}

function reservationOf(state: State, ask: PendingAsk): Reservation {
  return (ask.reservation ??= new Reservation(state.nextSeq(), state.now));
}

function noteChanged(state: State, ask: PendingAsk): void {
  const reservation = ask.reservation as Reservation;
  if (!reservation.holdsAnything) reservation.start = reservation.unusedSince = undefined;
  include(state.reserving, ask, reservation.holdsAnything);
  updateAsk(ask);
  state.changed();
}

function report(state: State, pod: Pod, node: Node, change: ReservationChange): void {
  state.emit({ kind: 'reservation', change, pod: pod.ref, queue: pod.queuePath, node: node.name });
}
