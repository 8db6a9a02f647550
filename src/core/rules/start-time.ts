import { isReservation } from '../model/charge.js';
import type { Ask, Charge, Node, Pod, State } from '../model/read-only.js';
import { shapeKeyOf } from '../model/shape.js';
import { footprintOf } from '../values/pod-spec.js';
import { fits, mapAmounts, minus, NOTHING, plus, type Resources } from '../values/resources.js';
import { LEAD, MARGIN, spanOf } from '../values/span.js';
import { sizeCharged, withEnds } from './charged.js';
import { workerRefusal } from './drivers.js';
import { headroomFreeAt } from './headroom-in-time.js';
import type { Outlook } from './plan.js';
import type { Bid } from './standing.js';
import { countedOn } from './ties.js';
import { brokenAt } from './victims.js';

/** A start time further off than this is none: the room would be idle too long for a pod that has no limit. */
const HORIZON = 7 * 86_400_000;

/** A pod on a node, reserved or to be. */
type Place = readonly [Pod, Node];

/**
 * When the bid's pods can take these seats at the latest, by the ends that are known: Infinity if an end that matters
 * is not, and -Infinity if they can now. The plan holds the stakes that go.
 */
export function startTimeOf(state: State, bid: Bid, seats: Iterable<Place>, plan: Outlook): number {
  if (workerRefusal(bid.asker)) return Infinity;
  const drops = [...plan.gone.keys()];
  const sizes = new Map<Node, Resources>();
  let at = -Infinity;
  let gang: Pod['gang'];
  for (const [pod, node] of seats) {
    gang = pod.gang;
    sizes.set(node, plus(sizes.get(node) ?? NOTHING, footprintOf(pod)));
    at = Math.max(at, tiesClearAt(pod, node));
  }
  const ending = withEnds(drops);
  for (const [node, size] of sizes) at = Math.max(at, roomFreeAt(node, size, plan.roomOn(node), ending));
  for (const part of at < Infinity ? (bid.parts ?? [bid]) : []) at = Math.max(at, headroomFreeAt(state, part, drops));
  // A running member that reaches its limit, or is evicted with its broken gang, may leave too few to start.
  const isOutlived =
    gang && (brokenAt(state, gang) <= at || [...gang.placed].some(({ charge }) => charge && charge.endsAt <= at));
  return at <= state.now + HORIZON && !isOutlived ? at : Infinity;
}

/** When the ends on the node make `room` hold `size`. `room` includes that of `gone`, whose ends free nothing more. */
export function roomFreeAt(node: Node, size: Resources, room: Resources, gone: readonly Pod[] = []): number {
  if (fits(size, room)) return -Infinity;
  const short = mapAmounts(size, (asked, name) => (asked > 0 ? asked - (room[name] ?? 0) : 0));
  return node.endings.firstWhen((freed, time) => {
    const twice = sizeCharged(gone, (each) => each.node === node && each.endsAt <= time);
    return fits(short, twice === NOTHING ? freed : minus(freed, twice));
  });
}

/**
 * When the pods that bar the node to this one have ended. Nothing is sure for a pod that kube-scheduler has refused,
 * nor for one whose affinity or spread rests on pods, outside its gang, that may come and go.
 */
export function tiesClearAt({ ties, bars, app, spec, ask }: Pod, node: Node): number {
  if (bars || app?.unproven?.has(shapeKeyOf(spec))) return Infinity;
  if (!ties) return -Infinity;
  const peers = countedOn(ties);
  if (peers.some(({ total }) => total.now > 0 || !ask?.isWhole)) return Infinity;
  return repelling({ ties }, node).reduce((latest, { endsAt }) => Math.max(latest, endsAt), -Infinity);
}

/** The placed pods that bar the node by a host port or anti-affinity. */
export function repelling({ ties }: Pick<Pod, 'ties'>, node: Node): Charge[] {
  return (ties?.avoids ?? []).flatMap((census) => {
    const domain = census.domainOf(node);
    const pods = domain === undefined ? [] : [...(census.domains.get(domain)?.pods ?? [])];
    return pods.flatMap(({ charge }) => (charge && !isReservation(charge.kind) ? [charge] : []));
  });
}

/** When the pods have ended, if they are granted now. */
export function endIfStarted({ now }: State, pods: readonly Pod[]): number {
  return pods.reduce((latest, { spec }) => Math.max(latest, now + LEAD + spanOf(spec)), now);
}

/** The date by which the ask's reserved pods are to start. */
export function promiseOf({ time }: State, { start }: Ask): number | undefined {
  return start && time.toDate(start.until + MARGIN);
}
