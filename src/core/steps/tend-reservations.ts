import { closeNodes, dropQuota, rest, unreserve, giveUpReservation } from '../lifecycle/reservations.js';
import type { Account } from '../model/account.js';
import type { PendingAsk } from '../model/ask.js';
import type { Charge } from '../model/charge.js';
import type { Pod } from '../model/pod.js';
import type { Reservation, ReservedQuota } from '../model/reservation.js';
import type { State } from '../model/state.js';
import { workerRefusal } from '../rules/drivers.js';
import { trustedUntil } from '../rules/estimated-start.js';
import { timedIn } from '../rules/headroom-in-time.js';
import { allowanceOf, idleShareOf } from '../rules/idleness.js';
import { leafRefusal } from '../rules/limits.js';
import { splitsGang } from '../rules/partition-choice.js';
import { Plan } from '../rules/plan.js';
import { hasCeiling, overMax, overMaxAlone } from '../rules/quota.js';
import { scaleUpRefusal } from '../rules/scale-up-quota.js';
import { goesLast, holdRefusal } from '../rules/spending.js';
import { isInOneDomain } from '../rules/topology.js';
import { deadlockOf } from '../search/deadlock.js';
import { requestFor } from '../search/proposal.js';
import { assignmentsHold } from '../search/assign.js';
import { breaksRule } from '../search/too-large.js';
import { doubled } from '../values/backoff.js';
import { Meter } from '../values/meter.js';
import { equal, plus } from '../values/resources.js';
import { retime } from './replan.js';

/** Drops the reservations and preemptions that can no longer be met, and updates the start times of the others. */
export function tendReservations(state: State): void {
  // Promises are updated first, as they decide what can be kept. Other asks get a start time only if they are kept.
  for (const ask of state.reserving) if (ask.promise) retime(state, ask);
  // Newest first, so that the older is kept where two preemptions count on room that is enough for only one.
  for (const ask of [...state.reserving].reverse()) {
    if (goesLast(ask) || holdRefusal({ asker: ask }, ask.isWhole ? [...ask.reserved] : [ask.head]))
      giveUpReservation(state, ask, 'dropped');
    const { kind, account } = ask.head.charge ?? {};
    if (account && state.tree.shown.scalingUp.size > 0 && scaleUpRefusal(requestFor(ask, account), [ask.head]))
      giveUpReservation(state, ask, 'yielded');
    // Reserved room never frees up in a deadlock.
    if (account && kind !== 'preemption' && ask.app.driver && deadlockOf(state, requestFor(ask, account)))
      giveUpReservation(state, ask, 'dropped');
    if (ask.isWhole && !mayStay(state, [...ask.reserved])) giveUpReservation(state, ask, 'dropped');
    for (const pod of [...ask.reserved].reverse()) {
      if (pod.phase !== 'reserved' || isTenable(state, ask, pod)) continue;
      if (ask.isWhole || pod.charge?.kind === 'gang') giveUpReservation(state, ask, 'dropped');
      else unreserve(state, pod, 'dropped');
    }
    if (ask.reservation?.quota && !isQuotaTenable(state, ask)) dropQuota(state, ask);
  }
  for (const ask of [...state.reserving]) {
    closeNodes(state, ask);
    if (!ask.promise) retime(state, ask);
    boundIdleness(state, ask);
    dropIfUnused(state, ask);
  }
}

export function mayReserve({ settings, setAside }: State, ask: PendingAsk): boolean {
  return (
    !setAside.has(ask) &&
    settings.reservations.enabled &&
    ask.class === 'guaranteed' &&
    ask.app.queue.has('reservations') &&
    !goesLast(ask)
  );
}

/** Whether the pods could still all run on the nodes that they have reserved. */
function mayStay(state: State, pods: readonly Pod[]): boolean {
  const plan = new Plan(pods[0]?.charge?.kind === 'preemption' ? 'soon' : 'ever', pods);
  return (
    isInOneDomain(state, pods) &&
    assignmentsHold(
      state,
      plan,
      pods.map((pod) => [pod, (pod.charge as Charge).node]),
    )
  );
}

function isTenable(state: State, ask: PendingAsk, pod: Pod): boolean {
  const { kind, size, account } = pod.charge as Charge;
  if (!ask.isWhole && !mayStay(state, [pod])) return false;
  if (workerRefusal(ask) || (account && splitsGang({ asker: ask, account, pods: [pod] }))) return false;
  const isGathering = ask.isScalingUp && kind === 'gang' && ask.reserved.size < ask.quorum && ask.count >= ask.quorum;
  const isEnough = isGathering || ask.reserved.size === ask.quorum;
  if (ask.isWhole ? kind === 'wait' || !isEnough : kind === 'gang') return false;
  // A preemption is charged before its victims go, and a reservation with a start time before its headroom is free.
  const basis = kind === 'preemption' ? 'occupiedAfterEvictions' : 'staying';
  const isOver = (each: Account): boolean =>
    overMax(each, basis, size, size) !== undefined &&
    overMax(each, basis, size, plus(size, timedIn(each))) !== undefined;
  if (!ask.promise && account?.lineage.some(isOver)) return false;
  return kind === 'preemption' || mayReserve(state, ask);
}

function isQuotaTenable(state: State, ask: PendingAsk): boolean {
  const { size, accounts } = ask.reservation?.quota as ReservedQuota;
  if (ask.tickets.every(({ account }) => breaksRule(state, requestFor(ask, account)))) return false;
  return [...accounts].every((account) => {
    const parts = ask.tickets.flatMap((ticket) => requestFor(ask, ticket.account).parts ?? []);
    const request =
      parts.find((part) => part.account.partition === account.partition) ??
      requestFor(ask, ask.app.queue.accountIn(account.partition));
    const isPossible = hasCeiling(account) && !overMaxAlone(account, 'held', size) && ask.count >= ask.quorum;
    return isPossible && equal(request.size, size) && mayReserve(state, ask) && !leafRefusal(request);
  });
}

/**
 * A reservation that has stopped trusting estimates leaves room idle. Once that passes `maxIdle`, averaged over its
 * life, it starts over on the same nodes: it allows backfill again, and trusts estimates for twice as long.
 */
function boundIdleness(state: State, ask: PendingAsk): void {
  const { now } = state;
  const reservation = ask.reservation as Reservation;
  const { idle, start, since } = reservation;
  if (start?.kind !== 'estimated') return idle.set(now, 0);
  if (now < trustedUntil(reservation)) return state.reviewBy(trustedUntil(reservation));
  const allowance = allowanceOf(state);
  idle.set(now, start.until < now ? idleShareOf(ask) : 0);
  const left = allowance * (now - since) - idle.totalAt(now);
  if (left >= 1) return idle.rate > allowance ? state.reviewBy(now + left / (idle.rate - allowance)) : undefined;
  Object.assign(reservation, { since: now, expiries: reservation.expiries + 1, idle: new Meter() });
  retime(state, ask);
}

/**
 * Gives up a reservation whose room is free but unused. Something that no estimate covers is blocking the ask, such as
 * a spread constraint, or node room when only quota is reserved. The time allowed doubles each time, and the ask then
 * backs off for long enough to stay within `maxIdle`.
 */
function dropIfUnused(state: State, ask: PendingAsk): void {
  const { now, settings } = state;
  const reservation = ask.reservation as Reservation;
  const { start, stalls } = reservation;
  if (start?.kind !== 'estimated' || start.at > now) return void (reservation.unusedSince = undefined);
  const allowed = doubled(settings.reservations.moveAfter, stalls);
  const until = (reservation.unusedSince ??= now) + allowed;
  if (now < until) return state.reviewBy(until);
  const share = idleShareOf(ask);
  Object.assign(reservation, { unusedSince: undefined, stalls: stalls + 1 });
  giveUpReservation(state, ask, 'moved');
  rest(state, ask, allowed * (share / allowanceOf(state) - 1));
}
