import { NODE_SCORES } from '../model/node-policies.js';
import type { Ask, Node, Pod, State } from '../model/read-only.js';
import type { Shape } from '../model/shape.js';
import { mayUse } from '../rules/eligibility.js';
import { limitRefusal } from '../rules/limits.js';
import { reachOf } from '../rules/locality.js';
import { Plan } from '../rules/plan.js';
import { outranks, owedOf } from '../rules/standing.js';
import { dominantShare, minus, NOTHING, type Resources } from '../values/resources.js';
import { seatEver } from './gang.js';
import { type AskBid, ownerOf, type Proposal } from './proposal.js';
import { nodesWithRoom } from './room.js';
import { largestFirst, seat, seatsOf } from './seating.js';

/** How many of the least allocated nodes are compared for the one nearest to fitting. */
const CANDIDATES = 128;

/** How far the room is from holding `size`, as a share of the node. */
export function gapOn(node: Node, size: Resources, room = node.free): number {
  return dominantShare(minus(size, room), node.allocatable);
}

/** Whether the caps would allow no further reservation, even with `drops` gone. */
export function isAtCap(
  { settings: { reservations } }: State,
  { account }: AskBid,
  drops: readonly Pod[] = [],
): boolean {
  const { partition } = account;
  const left = (made: ReadonlySet<Pod>): number => made.size - drops.filter((pod) => made.has(pod)).length;
  const most = Math.max(1, Math.floor((partition.nodes.size * reservations.maxNodes) / 100));
  return left(partition.reservations) >= most || left(account.reservations) >= Math.max(1, reservations.maxPerQueue);
}

/** Reserves the node that is nearest to fitting the ask's next pod. `drops` are reservations that yield to it. */
export function proposeReservation(state: State, bid: AskBid, drops: readonly Pod[] = []): Proposal | undefined {
  const { asker: ask, account, size } = bid;
  const pod = ask.head;
  const allows = reachOf(state, ask);
  const plan = new Plan('ever', drops);
  const isOpen = (node: Node): boolean => isFreeOf(node, drops) && allows(node) && mayUse(state, pod, node, plan);
  const search = { size: NOTHING, constraints: pod.spec.constraints };
  const { sorter } = account.partition;
  const untried = sorter.findSome(
    'least-allocated',
    search,
    CANDIDATES,
    (node) => isOpen(node) && !isShunned(ask, node),
  );
  const nodes = untried.length > 0 ? untried : sorter.findSome('least-allocated', search, CANDIDATES, isOpen);
  let [node, least]: [Node | undefined, number] = [undefined, Infinity];
  for (const each of nodes) {
    const gap = gapOn(each, size);
    if (gap < least) [node, least] = [each, gap];
  }
  return node && { ask, drops, seats: [{ pod, node, kind: 'wait' }] };
}

/** Reserves a seat for every member, or for none. */
export function proposeGangReservation(state: State, bid: AskBid, drops: readonly Pod[] = []): Proposal | undefined {
  const { asker: ask, account } = bid;
  const allows = reachOf(state, ask);
  const isOpen = (node: Node): boolean => isFreeOf(node, drops) && allows(node);
  const emptiness = NODE_SCORES['least-allocated'];
  const open = [...account.partition.nodes].filter(isOpen).sort((a, b) => a.scoreBy(emptiness) - b.scoreBy(emptiness));
  for (const nodes of [open.filter((node) => !isShunned(ask, node)), open]) {
    const plan = seatEver(state, bid, nodes);
    if (plan) return { ask, drops, seats: seatsOf(plan, 'gang') };
  }
  return undefined;
}

/** The reservations that would give way to the bid, one list for each owner. Liens never do. */
export function yieldingTo(bid: AskBid, acrossLeaves: boolean): Pod[][] {
  const { account, asker } = bid;
  const isOwed = acrossLeaves && owedOf(account, bid.size).length > 0;
  const gang = account.partition.gang?.head;
  const owners = [...(isOwed ? account.partition.reservations : account.reservations), ...(gang ? [gang] : [])];
  return owners
    .filter((pod) => pod.ask !== asker && outranks(bid, ownerOf(pod)))
    .map((pod) => (pod === gang ? [...(pod.ask as Ask).reserved] : [pod]));
}

/** Starts the bid at once in the room that yielding reservations have gathered, or with their headroom. */
export function proposeTakeover(state: State, bid: AskBid, yielding: readonly Pod[]): Proposal | undefined {
  const { asker: ask, account, pods } = bid;
  const drops = [...yielding, ...pods.filter((pod) => pod.charge)];
  if (limitRefusal(bid, drops)) return undefined;
  const allows = reachOf(state, ask);
  const freed = yielding.flatMap((pod) => pod.charge?.node ?? []).filter(allows);
  const nodesFor = (shape: Shape): Node[] => [
    ...new Set([...nodesWithRoom(state, ask, account.partition, shape, pods.length, allows), ...freed]),
  ];
  const plan = new Plan('now', drops);
  const seated = seat(state, plan, largestFirst(pods, account.partition.size), { nodesFor });
  return seated === pods.length ? { ask, drops, seats: seatsOf(plan, 'guaranteed') } : undefined;
}

function isFreeOf(node: Node, drops: readonly Pod[]): boolean {
  return node.reservations.size === 0 || [...node.reservations].every((pod) => drops.includes(pod));
}

/** It gained nothing there, or kube-scheduler would not place it there. */
export function isShunned(ask: Ask, { name }: Node): boolean {
  return (ask.patience?.shunned.has(name) ?? false) || (ask.head.lapses?.nodes.has(name) ?? false);
}
