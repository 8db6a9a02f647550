import { footprintOfAll } from '../model/ask.js';
import type { Ask, Pod, State } from '../model/read-only.js';
import type { Stay } from '../model/reservation.js';
import { BY_LIMITS, stayIfStarted } from '../rules/forecast.js';
import { firstDueIn, lendingTo, maxInTimeRefusal } from '../rules/headroom-in-time.js';
import { holdRefusal, leafRefusal, limitRefusal } from '../rules/limits.js';
import { Plan } from '../rules/plan.js';
import { fits, NOTHING } from '../values/resources.js';
import { seatNow } from './gang.js';
import { type AskBid, ownerOf, type Proposal } from './proposal.js';
import { proposeReservation, type ReservationProposal } from './reserve.js';
import { seatsOf } from './seating.js';
import { movesOpenTo } from './whose-room.js';

/**
 * Starts the request in reserved room or quota, if it should have ended by the reservations' start or they will not
 * need what it takes. With `mover`, plans as if that ask's reservation had moved elsewhere.
 */
export function proposeBackfill(state: State, bid: AskBid, mover?: Ask): Proposal | undefined {
  const { asker: ask, pods, own: drops } = bid;
  const stay = stayIfStarted(state, pods);
  if (ask.class === 'guaranteed' ? isRefusedInTime(state, bid, stay) : limitRefusal(bid)) return undefined;
  const plan = new Plan('now', mover ? [...drops, ...mover.reserved] : drops);
  plan.stay = stay;
  return seatNow(state, bid, plan) === pods.length ? { ask, drops, seats: seatsOf(plan, ask.class), stay } : undefined;
}

/** Whether a limit refuses the request, not counting the reservations that start only after it has ended. */
function isRefusedInTime(state: State, bid: AskBid, stay: Stay): boolean {
  const isRefused = (part: AskBid): boolean => {
    const later = (): Pod[] => lendingTo(part.account, stay).filter(({ ask }) => ask !== bid.asker);
    if (leafRefusal(part, bid.own) && leafRefusal(part, [...bid.own, ...later()])) return true;
    // No promise is made while quota is reserved, so any promise is older, and the ask with the quota waits behind it.
    return holdRefusal(part, bid.own, stay, (account) => stay.endsBy <= firstDueIn(account)) !== undefined;
  };
  return (bid.parts ?? [bid]).some(isRefused) || maxInTimeRefusal(state, bid, bid.own, stay) !== undefined;
}

/** Moves another ask's promised reservation out of the request's way, to nodes that will also be free by its start. */
export function proposeGivingWay(state: State, bid: AskBid): ReservationProposal | undefined {
  const room = footprintOfAll(bid.parts?.[0]?.pods ?? bid.pods);
  for (const owner of bid.account.partition.promised) {
    const { promise, reservation } = owner;
    if (owner === bid.asker || !promise || !fits(room, reservation?.replanning?.slack ?? NOTHING)) continue;
    const taken = new Set(proposeBackfill(state, bid, owner)?.seats.map(({ node }) => node));
    if (taken.size === 0) continue;
    const theirs = ownerOf(owner.head);
    const isOpen = movesOpenTo(theirs);
    const move = proposeReservation(state, theirs, BY_LIMITS, { isOpen: (node) => !taken.has(node) && isOpen(node) });
    if (move && move.freeAt <= promise.at) return move;
  }
  return undefined;
}
