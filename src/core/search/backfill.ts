import { footprintOfAll } from '../model/ask.js';
import type { PendingAsk, Pod, State } from '../model/read-only.js';
import type { Stay } from '../model/reservation.js';
import { BY_LIMITS, stayIfStarted } from '../rules/forecast.js';
import { firstDueIn, lendingTo, maxInTimeRefusal } from '../rules/headroom-in-time.js';
import { reservedQuotaRefusal, leafRefusal, limitRefusal } from '../rules/limits.js';
import { splitsGang } from '../rules/partition-choice.js';
import { Plan } from '../rules/plan.js';
import { fits, NOTHING } from '../values/resources.js';
import { assignNow } from './gang.js';
import { type AskRequest, ownerOf, type Proposal } from './proposal.js';
import { proposeReservation, type ReservationProposal } from './reserve.js';
import { assignmentsOf } from './assign.js';
import { movesOpenTo } from './whose-room.js';

/**
 * Starts the request in reserved room or quota, if it should have ended by the reservations' start or they will not
 * need what it takes. With `mover`, plans as if that ask's reservation had moved elsewhere.
 */
export function proposeBackfill(state: State, request: AskRequest, mover?: PendingAsk): Proposal | undefined {
  const { asker: ask, pods, own: drops } = request;
  if (splitsGang(request)) return undefined;
  const stay = stayIfStarted(state, pods);
  if (ask.class === 'guaranteed' ? isRefusedInTime(state, request, stay) : limitRefusal(request)) return undefined;
  const plan = new Plan('now', mover ? [...drops, ...mover.reserved] : drops);
  plan.stay = stay;
  return assignNow(state, request, plan) === pods.length
    ? { ask, drops, assignments: assignmentsOf(plan, ask.class), stay }
    : undefined;
}

/** Whether a limit refuses the request, not counting the reservations that start only after it has ended. */
function isRefusedInTime(state: State, request: AskRequest, stay: Stay): boolean {
  const isRefused = (part: AskRequest): boolean => {
    const later = (): Pod[] => lendingTo(part.account, stay).filter(({ ask }) => ask !== request.asker);
    if (leafRefusal(part, request.own) && leafRefusal(part, [...request.own, ...later()])) return true;
    // No promise is made while quota is reserved, so any promise is older, and the ask with the quota waits behind it.
    return reservedQuotaRefusal(part, request.own, stay, (account) => stay.endsBy <= firstDueIn(account)) !== undefined;
  };
  return (
    (request.parts ?? [request]).some(isRefused) || maxInTimeRefusal(state, request, request.own, stay) !== undefined
  );
}

/** Moves another ask's promised reservation out of the request's way, to nodes that will also be free by its start. */
export function proposeGivingWay(state: State, request: AskRequest): ReservationProposal | undefined {
  const room = footprintOfAll(request.parts?.[0]?.pods ?? request.pods);
  for (const owner of request.account.partition.promised) {
    const { promise, reservation } = owner;
    if (owner === request.asker || !promise || !fits(room, reservation?.replanning?.slack ?? NOTHING)) continue;
    const taken = new Set(proposeBackfill(state, request, owner)?.assignments.map(({ node }) => node));
    if (taken.size === 0) continue;
    const theirs = ownerOf(owner.head);
    const isOpen = movesOpenTo(theirs);
    const move = proposeReservation(state, theirs, BY_LIMITS, { isOpen: (node) => !taken.has(node) && isOpen(node) });
    if (move && move.freeAt <= promise.at) return move;
  }
  return undefined;
}
