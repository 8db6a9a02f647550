import type { Node, Pod, Shape, State } from '../model/read-only.js';
import { sizeCharged } from '../rules/charged.js';
import { workerRefusal } from '../rules/drivers.js';
import { untied } from '../rules/eligibility.js';
import { limitRefusal } from '../rules/limits.js';
import { placesOf } from '../rules/locality.js';
import { type Outlook, Plan } from '../rules/plan.js';
import { isConfined, isInOneDomain } from '../rules/topology.js';
import { footprintOf } from '../values/pod-spec.js';
import { fits } from '../values/resources.js';
import { type Area, areasToStart, inOrder, nodesIn } from './areas.js';
import { type AskBid, NO_ROOM, type Obstacle, partFor, type Proposal } from './proposal.js';
import { lendersOf, nodesFreedBy, nodesWithRoom } from './room.js';
import { type Floor, largestFirst, seat, seatsHold, seatsOf } from './seating.js';

/** With inter-pod constraints, this many nodes per member are tried first, and then all nodes. */
const TIED_WIDTH = 8;

/** Starts every member or none. The gang may use the room that it has reserved, and any free room. */
export function proposeGang(state: State, bid: AskBid): Proposal | Obstacle {
  const { asker: ask, pods, own: drops } = bid;
  const refusal = isPaidFor(bid) ? workerRefusal(bid.asker) : limitRefusal(bid, drops);
  if (refusal) return refusal;
  const plan = new Plan('now', drops);
  return seatNow(state, bid, plan) < pods.length ? NO_ROOM : { ask, drops, seats: seatsOf(plan, ask.class) };
}

/** Whether the request's reservations cover its size. They passed the limits when made, so it need not pass again. */
export function isPaidFor(bid: AskBid): boolean {
  const isCovered = ({ account, size, own }: AskBid): boolean =>
    fits(
      size,
      sizeCharged(own, (each) => each.account === account),
    );
  return bid.own.length > 0 && (bid.parts ?? [bid]).every(isCovered);
}

/** Places the members in the room that is free now or that the plan drops. Returns how many it could place. */
export function seatNow(state: State, bid: AskBid, plan: Plan, onStuck?: Floor['onStuck']): number {
  const { asker: ask, pods } = bid;
  // Reserved nodes were chosen to free soonest, not for topology. So a gang that asks for a domain tries them last.
  const isArranged = pods.some(({ spec }) => isConfined(spec));
  if (!isArranged && seatAsReserved(state, bid, plan)) return pods.length;
  const widths = pods.some(({ ties }) => ties) ? [TIED_WIDTH * pods.length, Infinity] : [pods.length];
  let most = 0;
  for (const { allows } of placesOf(state, ask)) {
    for (const area of areasToStart(state, bid, plan)) {
      for (const width of area.nodes ? widths.slice(-1) : widths) {
        const floor = floorOf(state, bid, plan, area, allows, width);
        most = Math.max(
          most,
          seat(state, plan, membersOf(bid), { ...floor, onStuck: area.nodes ? undefined : onStuck }),
        );
        if (most === pods.length) return most;
      }
    }
  }
  return isArranged && seatAsReserved(state, bid, plan) ? pods.length : most;
}

export function membersOf({ pods, account }: AskBid): Pod[] {
  return largestFirst(pods, account.partition.size);
}

/** The nodes of the area that have room now, the gang's own first. `width` is how many others are looked for. */
export function floorOf(
  state: State,
  bid: AskBid,
  plan: Outlook,
  area: Area,
  allows: (node: Node) => boolean,
  width: number,
): Floor {
  const { asker: ask } = bid;
  const nodesFor = (shape: Shape): Node[] => {
    const nodes = nodesIn(area, bid, shape)?.filter(allows);
    if (nodes) return area.shapes ? nodes : inOrder(nodes, ask.rankingOf(shape));
    const part = partFor(bid, shape);
    const kept = nodesFreedBy(plan, part.account.partition);
    // Reserved room comes first, as only backfill can use it.
    const lent =
      plan.stay === undefined
        ? []
        : lendersOf(part.account.partition).filter(({ free }) =>
            fits(shape.class === 'guaranteed' ? footprintOf(shape) : shape.request, free),
          );
    return [
      ...new Set([
        ...[...lent, ...kept].filter(allows),
        ...nodesWithRoom(state, part, shape, width, allows, untied(shape)),
      ]),
    ];
  };
  const best = (shape: Shape, nodes: readonly Node[]): Node[] => {
    const tiers = nodes.map((node) => ask.rankingOf(shape).tierOf(node));
    const least = tiers.reduce((a, b) => Math.min(a, b), Infinity);
    return nodes.filter((_, index) => tiers[index] === least);
  };
  const deals = !area.shapes && bid.pods.every(({ shape }) => ask.rankingOf(shape as Shape).deals);
  return { nodesFor, dealsOver: deals ? best : undefined };
}

function seatAsReserved(state: State, bid: AskBid, plan: Plan): boolean {
  const { pods } = bid;
  const isHere = (bid.parts ?? [bid]).every((part) =>
    part.pods.every(({ charge }) => charge?.account === part.account),
  );
  if (!isHere || !isInOneDomain(state, pods)) return false;
  if (
    seatsHold(
      state,
      plan,
      pods.map((pod) => [pod, pod.charge?.node as Node]),
    )
  )
    return true;
  for (const pod of pods) plan.unseat(pod);
  return false;
}
