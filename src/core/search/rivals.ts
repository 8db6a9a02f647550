// The reservations of other asks that stand in the way of a bid.
import type { Ask, Pod, Shape, State } from '../model/read-only.js';
import { suits } from '../rules/eligibility.js';
import { limitRefusal } from '../rules/limits.js';
import { reachOf } from '../rules/locality.js';
import { Plan } from '../rules/plan.js';
import { outranks, owedAgainst } from '../rules/standing.js';
import { footprintOf } from '../values/pod-spec.js';
import { fits } from '../values/resources.js';
import { seatNow } from './gang.js';
import { passingOn } from './pass-on.js';
import { type AskBid, ownerOf, type Proposal } from './proposal.js';
import { seatsOf } from './seating.js';

/** Whether `reservations.maxNodes` or `maxPerQueue` allows no further single pod to reserve, with `uncounted` left out. */
export function isAtCap(
  { settings: { reservations } }: State,
  { account }: AskBid,
  uncounted: readonly Pod[],
): boolean {
  const { partition } = account;
  const isFull = (made: ReadonlySet<Pod>, cap: number): boolean =>
    made.size - uncounted.filter((pod) => made.has(pod)).length >= cap;
  const most = Math.max(1, Math.floor((partition.nodes.size * reservations.maxNodes) / 100));
  return isFull(account.reservations, Math.max(1, reservations.maxPerQueue)) || isFull(partition.reservations, most);
}

/**
 * The gangs of the bid's leaf that have reserved a node which it could use too. Only the first of such gangs reserves.
 * A pod that is no larger than a promised gang's members waits behind it likewise.
 */
export function rivalsOf(state: State, { asker: ask, pods, account, parts }: AskBid): Ask[] {
  const gangs = new Set((parts ?? [{ account }]).flatMap((part) => [...part.account.partition.gangs]));
  if (ask.isHealing || gangs.size === 0) return [];
  const [shapes, reach] = [[...new Set(pods.map(({ shape }) => shape as Shape))], reachOf(state, ask)];
  const isWanted = ({ charge }: Pod): boolean =>
    charge !== undefined && reach(charge.node) && shapes.some((shape) => suits(shape, charge.node));
  const holdsUpSingle = (gang: Ask): boolean =>
    gang.promise !== undefined && gang.urgency >= ask.urgency && fits(footprintOf(ask.head), footprintOf(gang.head));
  return [...gangs].filter((other) => {
    if (other === ask || other.app.queue !== ask.app.queue || other.isHealing) return false;
    if (!ask.isWhole && !holdsUpSingle(other)) return false;
    for (const pod of other.reserved) if (isWanted(pod)) return true;
    return false;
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
  const owners = new Set(own.flatMap(({ charge }) => (charge?.kind === 'vacancy' ? charge.node.line : [])));
  return [...owners].flatMap((ask) => (ask.promise ? [...ask.reserved] : []));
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
