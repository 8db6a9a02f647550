// How far a reservation with no promise trusts estimates.
//
// Each pod that it backfills may outstay its estimate, which moves the expected start back and so makes time for more
// backfill. Under a stream of pods with uneven run times, that would never end. So once only pods that came after the
// reservation are in its way, it lends less the longer it has stood; and in the end it lends nothing.
import type { PendingAsk, Read, State } from '../model/read-only.js';
import type { Reservation, Start } from '../model/reservation.js';
import { doubled } from '../values/backoff.js';
import { allowanceOf, idleShareOf } from './idleness.js';
import { isOwedUnderPressure } from './standing.js';

/** Estimates are trusted for this long at first, and for twice as long after each expiry. */
const TRUSTED_FOR = 3 * 86_400_000;
/** How fast trust fades. A larger value starts big pods sooner, and leaves more room idle. */
const FADING = 2;
/** Among equals, trust fades no further after this long: room that is many hours from being needed is worth using. */
const FADES_FOR = 3_600_000;

/** The start of a reservation whose room is expected to be free at that time. */
export function estimatedStart(state: State, ask: PendingAsk, freeAt: number): Start {
  const { now } = state;
  const reservation = ask.reservation as Read<Reservation>;
  const wait = Math.max(0, freeAt - now);
  const stood = now - reservation.since;
  // A drain that `maxIdle` would cut short would only waste room.
  const isDraining =
    wait < stood && now >= trustedUntil(reservation) && wait * idleShareOf(ask) <= stood * allowanceOf(state);
  const until = isDraining ? -Infinity : now + wait * trustOf(ask, wait, stood);
  return { kind: 'estimated', at: now + wait, until, plannedAt: now };
}

export function trustedUntil({ since, expiries }: Read<Reservation>): number {
  return since + doubled(TRUSTED_FOR, expiries, Infinity);
}

/** A reservation that expects to wait `wait` moves only to a node where it expects to wait less than this. */
export function waitWorthLeaving({ now, settings }: State, ask: PendingAsk, wait: number): number {
  return (wait * trustOf(ask, wait, now - (ask.reservation?.since ?? now))) / 2 - settings.reservations.moveAfter;
}

/** From 0 to 1. Full while `wait >= stood`, as is the case while a pod older than the reservation is in its way. */
function trustOf(ask: PendingAsk, wait: number, stood: number): number {
  if (wait >= stood || stood === 0) return 1;
  const age = stood <= FADES_FOR || outranksOthers(ask) ? stood : FADES_FOR;
  // Squared, so that a start which is minutes away is not put off for hours by pods that overrun a little.
  return Math.min(1, Math.max(0, wait) / (FADING * age)) ** 2;
}

/** Whether the ask has a higher priority than a pod that runs in its leaf, or its queue is owed its guarantee. */
function outranksOthers({ tickets, priority, wanted }: PendingAsk): boolean {
  return tickets.some(
    ({ account }) =>
      (account.charges.peek()?.priority ?? priority) < priority || isOwedUnderPressure({ account, size: wanted }),
  );
}
