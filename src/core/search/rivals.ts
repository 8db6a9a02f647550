// The reservations of other asks that stand in the way of a request.
import type { PendingAsk, Pod, Shape, State } from '../model/read-only.js';
import { suits } from '../rules/eligibility.js';
import { limitRefusal } from '../rules/limits.js';
import { reachOf } from '../rules/locality.js';
import { Plan } from '../rules/plan.js';
import { makesWayFor, yieldsTo } from '../rules/precedence.js';
import { owedAgainst } from '../rules/standing.js';
import { footprintOf } from '../values/pod-spec.js';
import { fits } from '../values/resources.js';
import { assignNow } from './gang.js';
import { passingOn } from './pass-on.js';
import { type AskRequest, ownerOf, type Proposal } from './proposal.js';
import { assignmentsOf } from './assign.js';

/** Whether `reservations.maxNodes` or `maxPerQueue` lets no further single pod reserve, ignoring `uncounted`. */
export function isAtCap(
  { settings: { reservations } }: State,
  { account }: AskRequest,
  uncounted: readonly Pod[],
): boolean {
  const { partition } = account;
  const isFull = (made: ReadonlySet<Pod>, cap: number): boolean =>
    made.size - uncounted.filter((pod) => made.has(pod)).length >= cap;
  const most = Math.max(1, Math.floor((partition.nodes.size * reservations.maxNodes) / 100));
  return isFull(account.reservations, Math.max(1, reservations.maxPerQueue)) || isFull(partition.reservations, most);
}

/**
 * The gangs of the request's leaf that have reserved a node which it could use too. Of gangs that compete so, only the
 * first reserves. A single pod also waits behind a promised gang whose members are at least its size.
 */
export function rivalsOf(state: State, { asker: ask, pods, account, parts }: AskRequest): PendingAsk[] {
  const gangs = new Set((parts ?? [{ account }]).flatMap((part) => [...part.account.partition.gangs]));
  if (ask.isHealing || gangs.size === 0) return [];
  const [shapes, reach] = [[...new Set(pods.map(({ shape }) => shape as Shape))], reachOf(state, ask)];
  const isWanted = ({ charge }: Pod): boolean =>
    charge !== undefined && reach(charge.node) && shapes.some((shape) => suits(shape, charge.node));
  const holdsUpSingle = (gang: PendingAsk): boolean =>
    gang.promise !== undefined && gang.urgency >= ask.urgency && fits(footprintOf(ask.head), footprintOf(gang.head));
  return [...gangs].filter((other) => {
    if (other === ask || other.app.queue !== ask.app.queue || other.isHealing) return false;
    if (!ask.isWhole && !holdsUpSingle(other)) return false;
    for (const pod of other.reserved) if (isWanted(pod)) return true;
    return false;
  });
}

/** The reserved pods that would give way to the request, one list for each owner. Preemptions never give way. */
export function yieldingTo(request: AskRequest, acrossLeaves: boolean): Pod[][] {
  if (request.parts)
    return [
      ...new Map(
        request.parts.flatMap((part) => yieldingTo(part, acrossLeaves)).map((pods) => [pods[0], pods]),
      ).values(),
    ];
  const { account, asker, own } = request;
  const { partition } = account;
  // `yieldsTo` needs a request built for each owner, so owners that cannot yield are filtered out first.
  const isOwed = acrossLeaves && owedAgainst(account, undefined, request.size).length > 0;
  const isAnyone = isOwed || own.some(({ charge }) => charge?.kind === 'placeholder');
  const mayYield = (other: PendingAsk | undefined): boolean =>
    other?.app.queue === account.queue ? other.urgency < asker.urgency || asker.isHealing : isAnyone;
  const yields = (pod: Pod): boolean => mayYield(pod.ask) && yieldsTo(ownerOf(pod), request) === 'always';
  return [
    ...[...(isAnyone ? partition.reservations : account.reservations)].filter(yields).map((pod) => [pod]),
    ...[...partition.gangs].filter(({ head }) => yields(head)).map(({ reserved }) => [...reserved]),
  ];
}

/** The reserved pods that would make way for the request to take borrowed room back, one list for each owner. */
export function makingWayFor({ reserving }: State, request: AskRequest): Pod[][] {
  return [...reserving]
    .filter((ask) => ask.head.charge && ask.head.charge.kind !== 'preemption' && makesWayFor(ask, request))
    .map(({ reserved }) => [...reserved]);
}

/** Starts the request at once in the room or headroom that the yielding reservations have kept free. */
export function proposeTakeover(state: State, request: AskRequest, yielding: readonly Pod[]): Proposal | undefined {
  const { asker: ask, pods } = request;
  const drops = [...yielding, ...request.own];
  if (limitRefusal(request, drops)) return undefined;
  const plan = new Plan('now', drops);
  if (assignNow(state, request, plan) < pods.length) return undefined;
  return passingOn(request, { ask, drops, assignments: assignmentsOf(plan, 'guaranteed') });
}
