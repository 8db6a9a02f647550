import { sizeOf } from '../model/ask.js';
import type { Ask, Node, Pod, State } from '../model/read-only.js';
import { mayUse, objection } from '../rules/eligibility.js';
import { limitRefusal } from '../rules/limits.js';
import { reachOf } from '../rules/locality.js';
import { Plan } from '../rules/plan.js';
import { outranks, owedAgainst } from '../rules/standing.js';
import { dominantShare, NOTHING } from '../values/resources.js';
import { seatNow } from './gang.js';
import { passingOn } from './pass-on.js';
import { type AskBid, ownerOf, type Proposal } from './proposal.js';
import { seatsOf } from './seating.js';
import { likelyOffers } from './soonest.js';

/** How many of the least allocated nodes are compared for the one that should free soonest. */
const CANDIDATES = 128;

/**
 * Whether the caps would allow no further reservation, even with `drops` gone. Stalled ones do not count: `stalled`
 * holds at least all of those.
 */
export function isAtCap(
  { settings: { reservations } }: State,
  { account }: AskBid,
  stalled: readonly Pod[],
  drops: readonly Pod[] = [],
): boolean {
  const { partition } = account;
  const isFull = (made: ReadonlySet<Pod>, cap: number): boolean => {
    if (made.size < cap) return false;
    const uncounted = [...stalled.filter(isStalled), ...drops.filter((pod) => !isStalled(pod))];
    return made.size - uncounted.filter((pod) => made.has(pod)).length >= cap;
  };
  const most = Math.max(1, Math.floor((partition.nodes.size * reservations.maxNodes) / 100));
  return isFull(account.reservations, Math.max(1, reservations.maxPerQueue)) || isFull(partition.reservations, most);
}

export function isStalled({ ask }: Pod): boolean {
  return ask?.patience?.isStalled === true;
}

/**
 * Reserves the node that should free soonest for the ask's next pod; by choice one that no other pod bars to it.
 * `drops` are reservations that yield to it.
 */
export function proposeReservation(
  state: State,
  bid: AskBid,
  drops: readonly Pod[],
  mayTake: (node: Node) => boolean,
): Proposal | undefined {
  const dropped = new Set(drops);
  const { asker: ask, account } = bid;
  const pod = ask.head;
  const allows = reachOf(state, ask);
  const ranking = ask.shape.taste.ranking('least-allocated');
  const search = { size: NOTHING, constraints: pod.spec.constraints };
  for (const tiesAt of pod.ties && !waitsForItsLike(state, bid) ? (['soon', 'ever'] as const) : (['soon'] as const)) {
    const plan = new Plan('ever', drops, tiesAt);
    const isOpen = (node: Node): boolean =>
      isFreeOf(node, dropped) && mayTake(node) && allows(node) && mayUse(state, pod, node, plan);
    for (const accept of [(node: Node): boolean => isOpen(node) && !isShunned(ask, node), isOpen]) {
      const nodes = account.partition.sorter.findSome(ranking, search, CANDIDATES, accept);
      const [best] = likelyOffers(state, { pod, count: 1, nodes, present: new Plan('soon', drops), plan });
      if (best) return { ask, drops, seats: [{ pod, node: best.node, kind: 'wait' }] };
    }
  }
  return undefined;
}

/**
 * A node has room, and is barred only by pods that this one would bar in turn. None of them can slip in ahead of it.
 */
function waitsForItsLike(state: State, { asker: { shape }, account }: AskBid): boolean {
  return account.partition.sorter.has(shape, (node) => {
    const cause = objection(state, shape, node);
    return typeof cause === 'object' && shape.ties?.joins.includes(cause) === true;
  });
}

/** The reservations that would give way to the bid, one list for each owner. Liens never do. */
export function yieldingTo(bid: AskBid, acrossLeaves: boolean): Pod[][] {
  if (bid.parts)
    return [
      ...new Map(bid.parts.flatMap((part) => yieldingTo(part, acrossLeaves)).map((pods) => [pods[0], pods])).values(),
    ];
  const { account, asker } = bid;
  const isOwed = acrossLeaves && owedAgainst(account, undefined, bid.size).length > 0;
  const singles = [...(isOwed ? account.partition.reservations : account.reservations)];
  // In one leaf urgency alone decides, which spares making a bid for each gang.
  const gangs = [...account.partition.gangs].filter((gang) =>
    gang.app.queue === account.queue ? gang.urgency < asker.urgency : isOwed,
  );
  const yields = (pod: Pod): boolean => pod.ask !== asker && outranks(bid, ownerOf(pod));
  return [
    ...singles.filter(yields).map((pod) => [pod]),
    ...gangs.filter(({ head }) => yields(head)).map(({ reserved }) => [...reserved]),
  ];
}

/** The promised reservations that stand on the vacancies of a gang that heals. */
export function onVacanciesOf({ own }: AskBid): Pod[] {
  const owners = new Set(
    own.map(({ charge }) => (charge?.kind === 'vacancy' ? charge.node.reservation?.ask : undefined)),
  );
  return [...owners].flatMap((ask) => (ask?.start ? [...ask.reserved] : []));
}

/** The stalled reservations that give way to a bid at least as large, which has had fewer tries. */
export function stalledFor({ asker, account: { partition }, size }: AskBid): Pod[][] {
  const owners = new Set([...[...partition.reservations].map(({ ask }) => ask as Ask), ...partition.gangs]);
  return [...owners]
    .filter(({ patience }) => patience?.isStalled && patience.moves > (asker.patience?.moves ?? 0))
    .map(({ reserved }) => [...reserved])
    .filter((pods) => dominantShare(sizeOf(pods), partition.size) <= dominantShare(size, partition.size));
}

/** Starts the bid at once in the room that yielding reservations have gathered, or with their headroom. */
export function proposeTakeover(state: State, bid: AskBid, yielding: readonly Pod[]): Proposal | undefined {
  const { asker: ask, pods } = bid;
  const drops = [...yielding, ...bid.own];
  if (limitRefusal(bid, drops)) return undefined;
  const plan = new Plan('now', drops);
  if (seatNow(state, bid, plan) < pods.length) return undefined;
  return passingOn(bid, { ask, drops, seats: seatsOf(plan, 'guaranteed') });
}

/** Whether nobody holds room on the node but those that are dropped. */
export function isFreeOf(node: Node, dropped: ReadonlySet<Pod>): boolean {
  if (node.reservations.size + node.vacant.pods === 0) return true;
  const vacancies = node.vacant.pods > 0 ? [...node.pods].filter(({ charge }) => charge?.kind === 'vacancy') : [];
  return [...node.reservations, ...vacancies].every((pod) => dropped.has(pod));
}

/** It gained nothing there, or kube-scheduler would not place it there. */
export function isShunned(ask: Ask, { name }: Node): boolean {
  return (ask.patience?.shunned.has(name) ?? false) || (ask.head.lapses?.nodes.has(name) ?? false);
}
