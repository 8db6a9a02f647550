import { byTurnInLeaf } from '../model/lane.js';
import type { State, Ticket } from '../model/read-only.js';
import { dominantShare } from '../values/resources.js';
import { estimateOf } from './forecast.js';

/** An ask of one leaf that could be backfilled ahead of a reservation. */
export interface Passer<T extends Ticket> {
  readonly ticket: T;
  /** Its expected run time, times its share of the partition. */
  readonly area: number;
}

export function passerOf<T extends Ticket>(state: State, ticket: T): Passer<T> {
  const { ask, size, account } = ticket;
  const estimate = estimateOf(state, ask.head);
  // An estimate is alike for all of a user's jobs of one size, and a time limit tells those apart.
  const length = ask.span < Infinity ? Math.cbrt(estimate * estimate * ask.span) : estimate;
  const area = length * dominantShare(size, account.partition.size);
  // A service that asks for nothing has an area of Infinity times zero.
  return { ticket, area: Number.isNaN(area) ? Infinity : area };
}

/** The highest priority first; then the smallest area; then the shortest time limit. */
export function byBackfillOrder(
  { ticket: a, area: x }: Passer<Ticket>,
  { ticket: b, area: y }: Passer<Ticket>,
): number {
  return b.priority - a.priority || compare(x, y) || compare(a.ask.span, b.ask.span) || byTurnInLeaf(a, b);
}

/** Subtraction would give NaN for two infinities. */
function compare(a: number, b: number): number {
  return a === b ? 0 : a - b;
}
