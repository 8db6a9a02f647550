// How far a reservation with no promise trusts estimates.
//
// Each pod that it backfills may outstay its estimate, which moves the expected start back and so makes time for more
// backfill. Under a stream of pods with uneven run times, that would never end. So once only pods that came after the
// reservation are in its way, it lends less the longer it has stood; and in the end it lends nothing.
import type { Ask, Read, State } from '../model/read-only.js';
import type { Reservation, Start } from '../model/reservation.js';
import { doubled } from '../values/backoff.js';

/** Estimates are trusted for this long at first, and for twice as long after each expiry. */
const TRUSTED_FOR = 3 * 86_400_000;
/** How fast trust fades. A larger value starts big pods sooner, and leaves more room idle. */
const FADING = 4;
/** Trust fades no further after this long. Room that is many hours from being needed is too valuable to leave idle. */
const FADES_FOR = 2 * 3_600_000;

/** The start of a reservation whose room is expected to be free at that time. */
export function estimatedStart({ now }: State, reservation: Read<Reservation>, freeAt: number): Start {
  const wait = Math.max(0, freeAt - now);
  const stood = now - reservation.since;
  const isDraining = wait < stood && now >= trustedUntil(reservation);
  const until = isDraining ? -Infinity : now + wait * trustOf(wait, stood);
  return { kind: 'estimated', at: now + wait, until, plannedAt: now };
}

export function trustedUntil({ since, expiries }: Read<Reservation>): number {
  return since + doubled(TRUSTED_FOR, expiries, Infinity);
}

/** A reservation that expects to wait `wait` moves only to a node where it expects to wait less than this. */
export function waitWorthLeaving({ now, settings }: State, { reservation }: Ask, wait: number): number {
  return (wait * trustOf(wait, now - (reservation?.since ?? now))) / 2 - settings.reservations.moveAfter;
}

/** From 0 to 1. Full while `wait >= stood`, as is the case while a pod older than the reservation is in its way. */
function trustOf(wait: number, stood: number): number {
  return wait >= stood || stood === 0 ? 1 : Math.min(1, Math.max(0, wait) / (FADING * Math.min(stood, FADES_FOR)));
}
