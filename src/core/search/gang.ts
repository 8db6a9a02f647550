import type { Seat } from '../ledger/commit.js';
import type { Ask } from '../model/ask.js';
import type { Node } from '../model/node.js';
import type { Pod } from '../model/pod.js';
import type { Shape } from '../model/shape.js';
import type { State } from '../model/state.js';
import { limitRefusal } from '../rules/limits.js';
import { placesOf } from '../rules/locality.js';
import { fits, minus, plus, type Resources } from '../values/resources.js';
import { largestFirst, pack } from './packing.js';
import type { AskBid, Proposal } from './proposal.js';
import { idleRoom, nodesWithRoom } from './room.js';
import type { Obstacle } from './start.js';

/** Starts every member or none. The gang may use the room that it has reserved, and any other. */
export function proposeGang(state: State, bid: AskBid): Proposal | Obstacle {
  const { asker: ask, pods, account } = bid;
  const drops = [...ask.reserved];
  const isCharged = pods.every((pod) => pod.charge?.account === account);
  const refusal = isCharged ? undefined : limitRefusal(bid, drops);
  if (refusal) return refusal;
  const seats = seatNow(state, bid);
  return seats.size < pods.length ? { kind: 'room' } : { ask, drops, seats: seatsOf(seats, ask.class) };
}

export function seatsOf(seats: ReadonlyMap<Pod, Node>, kind: Seat['kind']): Seat[] {
  return [...seats].map(([pod, node]) => ({ pod, node, kind }));
}

/** As many members as there is room for now. */
export function seatNow(state: State, { asker: ask, pods, account: { partition } }: AskBid): Map<Pod, Node> {
  const own = ownRoom(ask);
  const roomOn = (node: Node): Resources =>
    ask.class === 'guaranteed' ? (own.get(node) ?? node.room) : idleRoom(state, node);
  const reserved = new Map(pods.flatMap((pod) => (pod.charge ? [[pod, pod.charge.node] as const] : [])));
  const isRipe = [...own.keys()].every((node) => node.partition === partition && hasGathered(node, ask));
  if (reserved.size === pods.length && isRipe) return reserved;

  const members = largestFirst(pods, partition.size);
  let seats = new Map<Pod, Node>();
  for (const { allows } of placesOf(state, ask)) {
    const nodesFor = (shape: Shape): Node[] => {
      const kept = [...own.keys()].filter((node) => node.partition === partition && node.accepts(shape.constraints));
      return [...new Set([...kept, ...nodesWithRoom(state, ask, partition, shape, pods.length, allows)])];
    };
    seats = pack(members, { nodesFor, roomOn }, ask.nodePolicy !== 'most-allocated');
    if (seats.size === pods.length) break;
  }
  return seats;
}

/** As many members as the nodes would hold once managed pods have left, on the nodes that are nearest to that. */
export function seatEver({ pods, account: { partition } }: AskBid, nodes: readonly Node[]): Map<Pod, Node> {
  const nodesFor = ({ size, constraints }: Shape): Node[] =>
    nodes.filter((node) => fits(size, node.capacity) && node.accepts(constraints));
  return pack(largestFirst(pods, partition.size), { nodesFor, roomOn: (node) => node.capacity }, false);
}

/** The room on each node where the ask has reserved, with its own reservations given back. */
function ownRoom(ask: Ask): Map<Node, Resources> {
  const rooms = new Map<Node, Resources>();
  for (const { charge } of ask.reserved) {
    if (charge) rooms.set(charge.node, plus(rooms.get(charge.node) ?? charge.node.room, charge.size));
  }
  return rooms;
}

function hasGathered(node: Node, ask: Ask): boolean {
  let left = node.free;
  for (const pod of node.reservations) {
    if (pod.ask !== ask) continue;
    if (!fits(pod.spec.size, left)) return false;
    left = minus(left, pod.spec.size);
  }
  return true;
}
