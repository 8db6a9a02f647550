import { isReservation } from '../model/charge.js';
import type { Account, PendingAsk, Charge, Node, Pod, State } from '../model/read-only.js';
import { footprintOf } from '../values/pod-spec.js';
import { fits, mapAmounts, minus, NOTHING, plus, type Resources } from '../values/resources.js';
import { MARGIN } from '../values/span.js';
import { sizeCharged } from './charged.js';
import { closesNodes, paidRoomOf, type Place } from './closed-nodes.js';
import { workerRefusal } from './drivers.js';
import { expectedEndsUnder, type Forecast } from './forecast.js';
import { headroomFreeAt } from './headroom-in-time.js';
import type { Outlook } from './plan.js';
import { overMaxHere, overTotalMax } from './quota.js';
import type { Request } from './standing.js';
import { countedOn } from './inter-pod.js';
import { brokenAt } from './give-back.js';
import { unlendingPodsOn } from './unlent.js';
import { startRoundWindows } from './windows.js';

/** No start further off than this is promised: room would stay idle too long, as pods with no limit cannot backfill. */
const HORIZON = 7 * 86_400_000;

/**
 * When the request's pods can start on these nodes, by the forecast: Infinity if a pod in the way has no end, and
 * -Infinity if they can now. `plan` holds the reservations that would be dropped.
 */
export function startTimeOf(
  state: State,
  request: Request,
  forecast: Forecast,
  assignments: Iterable<Place>,
  plan: Outlook,
): number {
  const drops = [...plan.gone.keys()];
  const sizes = new Map<Node, Resources>();
  let at = -Infinity;
  const { lender } = request.account.queue;
  let gang: Pod['gang'];
  const places = [...assignments];
  for (const [pod, node] of places) {
    if (forecast.kind === 'promised' && node.keptFor) return Infinity;
    gang = pod.gang;
    sizes.set(node, plus(sizes.get(node) ?? NOTHING, footprintOf(pod)));
    at = Math.max(at, rulesClearAt(forecast, pod, node));
  }
  const placeholders = drops.filter(({ charge }) => charge?.kind === 'placeholder');
  for (const [node, size] of sizes) {
    const withheld = forecast.kind === 'promised' ? unlendingPodsOn(node, lender) : [];
    const room = node.lendable(plan.freeOn(node), lender);
    at = Math.max(at, roomFreeAt(forecast, node, size, room, [...placeholders, ...withheld]));
  }
  if (forecast.kind === 'estimated') return startRoundWindows(state, places, at);
  if (workerRefusal(request.asker)) return Infinity;
  // A promise must keep every queue's pods out of the way.
  const isNew = at < Infinity && request.asker.reservation?.start?.kind !== 'promised';
  if (isNew && closesNodes(places) && !paidRoomOf(state, places)) return Infinity;
  for (const part of at < Infinity ? (request.parts ?? [request]) : [])
    at = Math.max(at, headroomFreeAt(state, part, drops));
  at = startRoundWindows(state, places, at, 'promised');
  // A running member that reaches its limit, or is evicted with its broken gang, may leave too few to start.
  const isOutlived =
    gang && (brokenAt(state, gang) <= at || [...gang.placed].some(({ charge }) => charge && charge.endsAt <= at));
  return at <= state.now + HORIZON && !isOutlived ? at : Infinity;
}

/** When enough pods end on the node for `size` to fit in `room`. The ends of the `uncounted` add nothing to it. */
export function roomFreeAt(
  { timelineOn, endOf }: Forecast,
  node: Node,
  size: Resources,
  room: Resources,
  uncounted: readonly Pod[] = [],
): number {
  if (fits(size, room)) return -Infinity;
  const short = mapAmounts(size, (asked, name) => (asked > 0 ? asked - (room[name] ?? 0) : 0));
  return timelineOn(node).firstWhen((freed, time) => {
    const lost = sizeCharged(uncounted, (each) => each.node === node && endOf(each) <= time, 'request');
    return fits(short, lost === NOTHING ? freed : minus(freed, lost));
  });
}

/** When the account's `max` is expected to have the headroom for `size`. */
export function headroomExpectedAt({ now }: State, account: Account, size: Resources): number {
  const freeAt = (over: typeof overMaxHere, others: readonly Account[]): number =>
    over(account, 'staying', size)
      ? expectedEndsUnder(account, now, others).firstWhen((freed) => !over(account, 'staying', size, freed))
      : -Infinity;
  return Math.max(freeAt(overMaxHere, []), freeAt(overTotalMax, account.counterparts));
}

/**
 * When the pods that block the node by a host port or anti-affinity will have ended. Nothing can be promised to a pod
 * that kube-scheduler has refused, nor to one whose affinity or spread depends on pods outside its gang, which may come
 * and go.
 */
export function rulesClearAt(
  { kind, endOf }: Forecast,
  { interPod, excluded, app, spec, ask }: Pod,
  node: Node,
): number {
  const isPromise = kind === 'promised';
  if (isPromise && (excluded?.refused || app?.backoffOf(spec))) return Infinity;
  if (!interPod) return -Infinity;
  if (isPromise && countedOn(interPod).some(({ total }) => total.now > 0 || !ask?.isWhole)) return Infinity;
  return repelling({ interPod }, node).reduce((latest, charge) => Math.max(latest, endOf(charge)), -Infinity);
}

/** The placed pods that keep this pod off the node, by a host port or anti-affinity. */
export function repelling({ interPod }: Pick<Pod, 'interPod'>, node: Node): Charge[] {
  return (interPod?.avoids ?? []).flatMap((topologyCounts) => {
    const pods = [...topologyCounts.podsIn(node)];
    const isPlaced = ({ kind, isExpected, node: own }: Charge): boolean =>
      isExpected ? own === node : !isReservation(kind);
    return pods.flatMap(({ charge }) => (charge && isPlaced(charge) ? [charge] : []));
  });
}

/** The date by which the ask's reserved pods are to start. */
export function promiseOf({ time }: State, { promise }: PendingAsk): number | undefined {
  return promise && time.toDate(promise.until + MARGIN);
}
