import type { Node, Partition, Pod, State } from '../model/read-only.js';
import type { Shape } from '../model/shape.js';
import { mayUse } from '../rules/eligibility.js';
import { limitRefusal } from '../rules/limits.js';
import { placesOf } from '../rules/locality.js';
import { type Outlook, Plan } from '../rules/plan.js';
import { type AskBid, NO_ROOM, type Obstacle, type Proposal } from './proposal.js';
import { nodesWithRoom } from './room.js';
import { largestFirst, seat, seatsOf } from './seating.js';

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

/** Seats the members in the room that there is now, with what the plan drops. Returns how many it could seat. */
export function seatNow(state: State, { asker: ask, pods, account: { partition } }: AskBid, plan: Plan): number {
  if (seatAsReserved(state, pods, partition, plan)) return pods.length;
  const kept = [...plan.gone].flatMap(({ charge }) => (charge?.node.partition === partition ? [charge.node] : []));
  const members = largestFirst(pods, partition.size);
  let seated = 0;
  for (const { allows } of placesOf(state, ask)) {
    const nodesFor = (shape: Shape): Node[] => [
      ...new Set([...kept, ...nodesWithRoom(state, ask, partition, shape, pods.length, allows)]),
    ];
    seated = seat(state, plan, members, { nodesFor, deals: ask.nodePolicy !== 'most-allocated' });
    if (seated === pods.length) break;
  }
  return seated;
}

function seatAsReserved(state: State, pods: readonly Pod[], partition: Partition, plan: Plan): boolean {
  for (const pod of pods) {
    const node = pod.charge?.node;
    if (node?.partition !== partition || !mayUse(state, pod, node, plan)) break;
    plan.seat(pod, node);
  }
  if (plan.seats.size === pods.length) return true;
  for (const pod of pods) plan.unseat(pod);
  return false;
}

/** A plan that seats every member on these nodes once managed pods have left, if there is one. */
export function seatEver(state: State, { pods, account }: AskBid, nodes: readonly Node[]): Outlook | undefined {
  const plan = new Plan('ever');
  const seated = seat(state, plan, largestFirst(pods, account.partition.size), { nodesFor: () => nodes });
  return seated === pods.length ? plan : undefined;
}
