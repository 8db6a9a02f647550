import type { Account, PendingAsk, Charge, Node } from '../model/read-only.js';
import { sizeCharged } from '../rules/charged.js';
import { isOwedUnderPressure } from '../rules/standing.js';
import { footprintOf } from '../values/pod-spec.js';
import { fits, minus, plus, type Resources } from '../values/resources.js';
import type { AskRequest } from './proposal.js';

// Between queues that both have a backlog, reservations decide whose room passes to whom.

type Predicate = (node: Node) => boolean;

/**
 * Which nodes the request should prefer to reserve. A queue that is owed room gains nothing by reserving what its own
 * pods hold, which comes back to it anyway. A queue that is not owed, and whose pods keep starting, keeps to its own.
 */
export function aptFor(request: AskRequest): Predicate | undefined {
  const { account, pods, asker: ask } = request;
  const { pending } = account.lineage.at(-1) as Account;
  if (ask.isHealing || account.pending.pods <= pods.length) return undefined;
  const size = footprintOf(ask.head);
  const ownOn = (node: Node): Resources => sizeCharged(node.pods, (charge) => charge.account === account, 'request');
  if (isOwedUnderPressure(request)) return (node) => fits(size, minus(node.capacity, ownOn(node)));
  const isServed = pending.pods > account.pending.pods && isStream(ask);
  return isServed ? (node) => fits(size, plus(node.free, ownOn(node))) : undefined;
}

/** Where a reservation may move. One on `aptFor` nodes keeps to those, and off free ones, which go to pods in turn. */
export function movesOpenTo(request: AskRequest): Predicate {
  const { asker: ask } = request;
  const isApt = aptFor(request);
  if (!isApt || ![...ask.reserved].every((pod) => isApt((pod.charge as Charge).node))) return () => true;
  return (node) => node.reservedBy.has(ask) || (isApt(node) && !fits(footprintOf(ask.head), node.free));
}

/** Whether pods of the ask's shape have started while its next pod waited, so that it would start without reserving. */
function isStream(ask: PendingAsk): boolean {
  return !ask.isWhole && ask.shape.servedAt >= ask.head.since;
}
