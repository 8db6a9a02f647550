import type { Node, Pod, Shape, State } from '../model/read-only.js';
import { roomFor } from '../rules/eligibility.js';
import type { Forecast } from '../rules/forecast.js';
import type { Outlook } from '../rules/plan.js';
import { roomFreeAt, rulesClearAt } from '../rules/start-time.js';
import { unlendingPodsOn } from '../rules/unlent.js';
import { startRoundWindows } from '../rules/windows.js';
import { footprintOf } from '../values/pod-spec.js';
import { dominantShare, fits, minus, NOTHING, plus, type Resources, timesIn } from '../values/resources.js';

/** Room for one pod on a node, and how soon it frees. */
export interface Offer {
  readonly node: Node;
  readonly tier: number;
  readonly freeAt: number;
  /** Offers are ordered by this, the lowest first. */
  readonly rank: number;
  readonly gap: number;
}

/** The nodes on which to find room for `count` pods like `pod`. */
export interface Candidates {
  readonly state: State;
  readonly pod: Pod;
  readonly count: number;
  readonly nodes: readonly Node[];
  /** The room that is free now. */
  readonly present: Outlook;
  /** The room that there could ever be, less what other members have been assigned. */
  readonly plan: Outlook;
  readonly forecast: Forecast;
  readonly rankOf: (freeAt: number, node: Node) => number;
}

/** How far the room is from holding `size`, as a share of the node. */
export function gapOn(node: Node, size: Resources, room = node.free): number {
  return dominantShare(minus(size, room), node.allocatable);
}

/** The best offer first. A node is listed once for each pod that it could take. */
export function offersOf(candidates: Candidates): Offer[] {
  const { count, nodes } = candidates;
  const offers = offersFor(candidates, -Infinity);
  if (count === 1 || nodes.every(({ windows }) => windows.length === 0)) return offers;
  // A gang starts when its last node is free, and by then a window may keep it off one that was free sooner.
  const last = offers.slice(0, count).reduce((latest, { freeAt }) => Math.max(latest, freeAt), -Infinity);
  return Number.isFinite(last) ? offersFor(candidates, last) : offers;
}

function offersFor(candidates: Candidates, from: number): Offer[] {
  const { pod, count, nodes } = candidates;
  const firsts = nodes.flatMap((node) => offersOn(candidates, node, 1, from)).sort(bySoonest);
  // Room for a second pod frees no sooner than for the first, so only the best nodes need a further look.
  const hasSecond = ({ node }: Offer): boolean => count > 1 && timesIn(footprintOf(pod), node.capacity) > 1;
  const others = firsts
    .slice(0, count)
    .flatMap((first) => (hasSecond(first) ? offersOn(candidates, first.node, count, from).slice(1) : []));
  return others.length > 0 ? [...firsts, ...others].sort(bySoonest) : firsts;
}

/** The pod would not start before `from`. */
function offersOn(candidates: Candidates, node: Node, most: number, from: number): Offer[] {
  const { state, pod, present, plan, forecast, rankOf } = candidates;
  const seated = plan.assignedTo(node);
  const free = node.unlent.size > 0 ? node.lendable(present.freeOn(node), pod.lender) : present.freeOn(node);
  const room = seated === NOTHING ? free : minus(free, seated);
  const tier = (pod.shape as Shape).scoring.ranking('least-allocated').tierOf(node);
  const clearAt = rulesClearAt(forecast, pod, node);
  const withheld = forecast.kind === 'promised' ? unlendingPodsOn(node, pod.lender) : undefined;
  const offers: Offer[] = [];
  for (let size = footprintOf(pod); fits(size, roomFor(pod, node, plan)); size = plus(size, footprintOf(pod))) {
    let freeAt = Math.max(clearAt, roomFreeAt(forecast, node, size, room, withheld));
    if (node.windows.length > 0) {
      const opensAt = startRoundWindows(state, [[pod, node]], Math.max(freeAt, from), forecast.kind);
      if (opensAt > from) freeAt = opensAt;
    }
    if (freeAt === Infinity && forecast.kind === 'promised') break;
    if (offers.push({ node, tier, freeAt, rank: rankOf(freeAt, node), gap: gapOn(node, size, room) }) >= most) break;
  }
  return offers;
}

function bySoonest(a: Offer, b: Offer): number {
  return a.tier - b.tier || (a.rank === b.rank ? a.gap - b.gap : a.rank - b.rank);
}
