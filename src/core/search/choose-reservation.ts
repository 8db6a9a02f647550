import type { Lane } from '../model/lane.js';
import type { PendingAsk, Node, Pod, State } from '../model/read-only.js';
import type { Stay } from '../model/reservation.js';
import { FILLS_A_NODE } from '../rules/closed-nodes.js';
import { BY_LIMITS, byEstimatesAt, stayIfStarted } from '../rules/forecast.js';
import { isWorthItsIdleness } from '../rules/idleness.js';
import { reservedQuotaRefusal, lacksOnlyHeadroom, leafRefusal, limitRefusal, maxRefusal } from '../rules/limits.js';
import { isAhead } from '../rules/standing.js';
import { memoize } from '../values/memoize.js';
import { dominantShare, fits, NOTHING, type Resources } from '../values/resources.js';
import type { AskRequest } from './proposal.js';
import { proposeReservation, type ReservationProposal } from './reserve.js';
import { isAtCap } from './rivals.js';
import { aptFor } from './whose-room.js';

/** A promise beats an estimate that is sooner by less than this, or by less than the reservation's age. */
const WORTH_OF_CERTAINTY = 6 * 3_600_000;

/**
 * Reserves unshared nodes for the request, with a promise if time limits give a good one. `yielding` are reservations
 * that give way. At a `max` nodes are reserved only with a promise, since nobody else could use them meanwhile.
 */
export function chooseReservation(
  state: State,
  request: AskRequest,
  yielding: readonly Pod[],
): ReservationProposal | undefined {
  const drops = [...yielding, ...request.own];
  const isAtMax = limitRefusal(request, drops) !== undefined;
  if (isAtMax && !lacksOnlyHeadroom(request, drops)) return undefined;
  const choose = (isOpen?: (node: Node) => boolean): ReservationProposal | undefined => {
    const promised = proposeReservation(state, request, BY_LIMITS, { yielding, isOpen });
    if (isAtMax) return promised && promised.freeAt > state.now ? promised : undefined;
    if (promised && isWorthWaiting(state, request.asker, promised.freeAt)) return promised;
    const estimated = proposeReservation(state, request, byEstimatesAt(state.now), { yielding, isOpen });
    return !estimated || (promised && isWorthWaiting(state, request.asker, promised.freeAt, estimated.freeAt))
      ? promised
      : estimated;
  };
  const isApt = aptFor(request);
  return (isApt && choose(isApt)) ?? choose();
}

/**
 * Reserves alongside the reservations that keep the request from having nodes of its own. That is allowed if it should
 * have started and ended before they start, as when they wait for a pod that never ends. A gang may also do so if its
 * turn comes before theirs, since it might otherwise never find all of its nodes unreserved at once.
 */
export function chooseReservationInLine(
  state: State,
  request: AskRequest,
  rivals: readonly PendingAsk[],
): ReservationProposal | undefined {
  const { asker: ask, account, own } = request;
  const { now } = state;
  const parts = request.parts ?? [request];
  if (parts.some((part) => leafRefusal(part, own) ?? maxRefusal(part, own))) return undefined;
  const isSlight = memoize((other: PendingAsk) => other.app.queue !== ask.app.queue && holdsLittle(other));
  const allowsAfter = (delay: number): ((other: PendingAsk) => boolean) | undefined => {
    const stay = stayAfter(state, request, delay);
    const allows = (other: PendingAsk): boolean =>
      (delay < Infinity && (other.reservation?.start?.at === Infinity || isSlight(other))) ||
      (stay !== undefined && !other.promise && other.reservation?.lendsTo(stay) === true) ||
      (ask.isWhole && isAhead(ask, account, other) && !rivals.includes(other));
    const singles = ask.isWhole
      ? []
      : [...account.partition.reservations].filter((pod) => allows(pod.ask as PendingAsk));
    const isRefused =
      parts.some((part) => reservedQuotaRefusal(part, own, stay)) || (!ask.isWhole && isAtCap(state, request, singles));
    return !isRefused && rivals.every(allows) ? allows : undefined;
  };
  const sharesWith = allowsAfter(0);
  const found = sharesWith && proposeReservation(state, request, byEstimatesAt(now), { sharesWith });
  // Room that is already free is given out by backfill, not reserved.
  if (!found || found.freeAt <= now) return undefined;
  const allows = allowsAfter(found.freeAt - now);
  return allows && found.assignments.every(({ node }) => node.line.every(allows)) ? found : undefined;
}

/**
 * Whether the ask has reserved only small parts of nodes, and waits for something else than those. Other queues may
 * reserve the rest, or a gang of tiny pods could keep them from reserving anywhere.
 */
function holdsLittle(ask: PendingAsk): boolean {
  const nodes = [...new Set([...ask.reserved].flatMap(({ charge }) => charge?.node ?? []))];
  const heldOn = (node: Node): Resources => node.reservedBy.get(ask)?.amounts ?? NOTHING;
  const isLittle = (node: Node): boolean =>
    fits(heldOn(node), node.free) && dominantShare(heldOn(node), node.capacity) < FILLS_A_NODE;
  return 2 * nodes.filter(isLittle).length > nodes.length;
}

/**
 * How long the request would hold its room if it started after `delay`. A second reservation leaves more room idle, so
 * there is no answer until the ask has waited as long as it still would.
 */
export function stayAfter(state: State, { asker, pods }: AskRequest, delay: number): Stay | undefined {
  if (state.now - asker.head.since < Math.max(delay, state.settings.reservations.moveAfter)) return undefined;
  const { endsBy, expectedEnd } = stayIfStarted(state, pods);
  return { endsBy: endsBy + delay, expectedEnd: expectedEnd + delay };
}

/** Whether a promise for `promisedAt` is better than an estimate of `estimatedAt`. */
export function isWorthWaiting(
  { now }: State,
  { reservation }: PendingAsk,
  promisedAt: number,
  estimatedAt = now,
): boolean {
  return promisedAt <= Math.max(now, estimatedAt) + Math.max(WORTH_OF_CERTAINTY, now - (reservation?.since ?? now));
}

/**
 * Whether a reservation with an estimate should take the promise that it could now have. It does not if other nodes
 * should free far sooner, or if the wait would keep more room from pods with no time limit than `maxIdle` allows.
 */
export function isWorthPromising(state: State, request: AskRequest, startsAt: number): boolean {
  const {
    asker: ask,
    account: { partition },
  } = request;
  if (startsAt - state.now <= WORTH_OF_CERTAINTY) return true;
  const isShutOut = ({ head }: Lane): boolean => head !== undefined && head !== ask && head.span === Infinity;
  if (!isWorthItsIdleness(state, ask, partition, startsAt) && partition.turns.guaranteed.first(isShutOut)) return false;
  const estimated = proposeReservation(state, request, byEstimatesAt(state.now));
  return !estimated || isWorthWaiting(state, ask, startsAt, estimated.freeAt);
}
