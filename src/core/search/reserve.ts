import type { Ask, Node, Pod, State } from '../model/read-only.js';
import { mayUse, objection } from '../rules/eligibility.js';
import { limitRefusal } from '../rules/limits.js';
import { reachOf } from '../rules/locality.js';
import { Plan } from '../rules/plan.js';
import { outranks, owedOf } from '../rules/standing.js';
import { dominantShare, minus, NOTHING, type Resources } from '../values/resources.js';
import { inOrder, seatEver, seatNow } from './gang.js';
import { type AskBid, ownerOf, type Proposal } from './proposal.js';
import { seatsOf } from './seating.js';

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

/**
 * Reserves the node that is nearest to fitting the ask's next pod; by choice one that no other pod bars to it.
 * `drops` are reservations that yield to it.
 */
export function proposeReservation(state: State, bid: AskBid, drops: readonly Pod[] = []): Proposal | undefined {
  const { asker: ask, account, size } = bid;
  const pod = ask.head;
  const allows = reachOf(state, ask);
  const ranking = ask.shape.taste.ranking('least-allocated');
  const search = { size: NOTHING, constraints: pod.spec.constraints };
  for (const tiesAt of pod.ties && !waitsForItsLike(state, bid) ? (['soon', 'ever'] as const) : (['soon'] as const)) {
    const plan = new Plan('ever', drops, tiesAt);
    const isOpen = (node: Node): boolean => isFreeOf(node, drops) && allows(node) && mayUse(state, pod, node, plan);
    for (const accept of [(node: Node): boolean => isOpen(node) && !isShunned(ask, node), isOpen]) {
      const cost = (node: Node): number => ranking.tierOf(node) + gapOn(node, size);
      const nodes = account.partition.sorter.findSome(ranking, search, CANDIDATES, accept);
      if (nodes.length === 0) continue;
      const node = nodes.reduce((best, each) => (cost(each) < cost(best) ? each : best));
      return { ask, drops, seats: [{ pod, node, kind: 'wait' }] };
    }
  }
  return undefined;
}

/** A node has room, and is barred only by pods that this one would bar in turn. None of them can slip in ahead of it. */
function waitsForItsLike(state: State, { asker: { shape }, account }: AskBid): boolean {
  return account.partition.sorter.has(shape, (node) => {
    const cause = objection(state, shape, node);
    return typeof cause === 'object' && shape.ties?.joins.includes(cause) === true;
  });
}

/** Reserves a seat for every member, or for none. */
export function proposeGangReservation(state: State, bid: AskBid, drops: readonly Pod[] = []): Proposal | undefined {
  const { asker: ask, account, pods } = bid;
  const allows = reachOf(state, ask);
  const isOpen = (node: Node): boolean => isFreeOf(node, drops) && allows(node);
  const open = inOrder([...account.partition.nodes].filter(isOpen), ask.shape.taste.ranking('least-allocated'));
  for (const tiesAt of pods.some(({ ties }) => ties) ? (['soon', 'ever'] as const) : (['ever'] as const)) {
    for (const nodes of [open.filter((node) => !isShunned(ask, node)), open]) {
      const plan = new Plan('ever', drops, tiesAt);
      if (seatEver(state, bid, plan, nodes)) return { ask, drops, seats: seatsOf(plan, 'gang') };
    }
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
  const { asker: ask, pods } = bid;
  const drops = [...yielding, ...pods.filter((pod) => pod.charge)];
  if (limitRefusal(bid, drops)) return undefined;
  const plan = new Plan('now', drops);
  return seatNow(state, bid, plan) === pods.length ? { ask, drops, seats: seatsOf(plan, 'guaranteed') } : undefined;
}

function isFreeOf(node: Node, drops: readonly Pod[]): boolean {
  return node.reservations.size === 0 || [...node.reservations].every((pod) => drops.includes(pod));
}

/** It gained nothing there, or kube-scheduler would not place it there. */
export function isShunned(ask: Ask, { name }: Node): boolean {
  return (ask.patience?.shunned.has(name) ?? false) || (ask.head.lapses?.nodes.has(name) ?? false);
}
