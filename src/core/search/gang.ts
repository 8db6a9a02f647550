import type { Ranking } from '../model/ranking.js';
import type { Node, Partition, Pod, Read, Shape, State } from '../model/read-only.js';
import { untied } from '../rules/eligibility.js';
import { limitRefusal } from '../rules/limits.js';
import { placesOf } from '../rules/locality.js';
import { Plan } from '../rules/plan.js';
import { areasOf } from './areas.js';
import { type AskBid, NO_ROOM, type Obstacle, type Proposal } from './proposal.js';
import { nodesWithRoom } from './room.js';
import { type Floor, largestFirst, seat, seatsHold, seatsOf } from './seating.js';

/** Starts every member or none. The gang may use the room that it has reserved, and any other. */
export function proposeGang(state: State, bid: AskBid): Proposal | Obstacle {
  const { asker: ask, pods, account } = bid;
  const drops = [...ask.reserved];
  const isCharged = pods.every((pod) => pod.charge?.account === account);
  const refusal = isCharged ? undefined : limitRefusal(bid, drops);
  if (refusal) return refusal;
  const plan = new Plan('now', drops);
  return seatNow(state, bid, plan) < pods.length ? NO_ROOM : { ask, drops, seats: seatsOf(plan, ask.class) };
}

/** Where members depend on each other, this many times as many nodes are tried first, and then all. */
const TIED_WIDTH = 8;

/** Seats the members in the room that there is now, with what the plan drops. Returns how many it could seat. */
export function seatNow(state: State, bid: AskBid, plan: Plan, onStuck?: Floor['onStuck']): number {
  const {
    asker: ask,
    pods,
    account: { partition },
  } = bid;
  if (seatAsReserved(state, pods, partition, plan)) return pods.length;
  const kept = [...plan.gone].flatMap(({ charge }) => (charge?.node.partition === partition ? [charge.node] : []));
  const members = largestFirst(pods, partition.size);
  const widths = pods.some(({ ties }) => ties) ? [TIED_WIDTH * pods.length, Infinity] : [pods.length];
  const rankingOf = (shape: Shape): Read<Ranking> => ask.rankingOf(shape);
  let most = 0;
  for (const { allows } of placesOf(state, ask)) {
    for (const { nodes } of areasOf(bid)) {
      for (const width of nodes ? [Infinity] : widths) {
        const nodesFor = (shape: Shape): Node[] =>
          nodes
            ? inOrder(nodes.filter(allows), rankingOf(shape))
            : [...new Set([...kept.filter(allows), ...nodesWithRoom(state, bid, shape, width, allows, untied(shape))])];
        most = Math.max(
          most,
          seat(state, plan, members, { nodesFor, rankingOf, onStuck: nodes ? undefined : onStuck }),
        );
        if (most === pods.length) return most;
      }
    }
  }
  return most;
}

export function inOrder(nodes: readonly Node[], { score }: Read<Ranking>): Node[] {
  return nodes.toSorted((a, b) => a.scoreBy(score) - b.scoreBy(score));
}

function seatAsReserved(state: State, pods: readonly Pod[], partition: Partition, plan: Plan): boolean {
  if (pods.some(({ charge }) => charge?.node.partition !== partition)) return false;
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

/** Seats every member on these nodes once managed pods have left, or none. Returns whether it did. */
export function seatEver(
  state: State,
  bid: AskBid,
  plan: Plan,
  nodes: readonly Node[],
  onStuck?: Floor['onStuck'],
): boolean {
  const members = largestFirst(bid.pods, bid.account.partition.size);
  const open = new Set(nodes);
  for (const area of areasOf(bid)) {
    const own = area.nodes ? area.nodes.filter((node) => open.has(node)) : nodes;
    if (
      seat(state, plan, members, { nodesFor: () => own, onStuck: area.nodes ? undefined : onStuck }) === members.length
    )
      return true;
  }
  return false;
}
