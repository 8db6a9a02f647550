import { Meter } from '../values/meter.js';
import type { Resources } from '../values/resources.js';
import type { Account } from './account.js';
import type { Partition } from './partition.js';
import type { Pod } from './pod.js';

/** When all that a reservation waits for should be free. Until then, it lends its room to pods that end in time. */
export interface Start {
  /** A promise rests on time limits alone. An estimate also rests on how long pods are expected to run. */
  readonly kind: 'promised' | 'estimated';
  /** An estimate is Infinity while a service is in the way. */
  readonly at: number;
  /** A backfilled pod ends by then: for certain under a promise, and by its estimate otherwise. */
  readonly until: number;
  /** When this was worked out. */
  readonly plannedAt: number;
}

/** How long pods would hold their room if they started now. */
export interface Stay {
  /** By their time limits: Infinity if one has none. */
  readonly endsBy: number;
  /** By their estimate: Infinity for a service. */
  readonly expectedEnd: number;
}

/** The last search for nodes that free sooner. */
export interface Replanning {
  readonly at: number;
  readonly versions: ReadonlyMap<Partition, number>;
  /** How much other room would be free by the start time, so that the reservation could move there. */
  readonly slack: Resources;
}

/** Headroom that gathers at each queue whose `max` has stopped the ask. */
export interface ReservedQuota {
  readonly size: Resources;
  readonly accounts: Set<Account>;
}

/**
 * What is kept for one ask that cannot start: room on nodes, or quota alone. It lasts from the ask's first reservation
 * until one of its pods starts, also while it holds nothing, so that losing its nodes does not cost an ask its age.
 */
export class Reservation {
  /** Reservations that share a node or a `max` are served in this order, but a promised one first. */
  readonly seq: number;
  /** The pods for which room gathers. Each is charged to its node. */
  readonly pods = new Set<Pod>();
  quota: ReservedQuota | undefined;
  /** Absent while it holds nothing, and while it waits for victims to leave. */
  start: Start | undefined;
  replanning: Replanning | undefined;

  /** When it began, or last expired; and how often it has expired. */
  since: number;
  expiries = 0;
  /** The share of the partition that it has left idle since it stopped trusting estimates, times milliseconds. */
  idle = new Meter();
  /** Since when all that it holds has been free, though its ask has not started; and how often that has ended it. */
  unusedSince: number | undefined;
  stalls = 0;
  /** How often it has had to give its room up to another ask. */
  yields = 0;
  /** It has been given up for another ask of its application. That happens only once, or the two would alternate. */
  hasTraded = false;

  constructor(seq: number, since: number) {
    this.seq = seq;
    this.since = since;
  }

  get holdsAnything(): boolean {
    return this.pods.size > 0 || this.quota !== undefined;
  }

  /** Whether pods with that stay may use its room, since they should have left by its start. */
  lendsTo({ endsBy, expectedEnd }: Stay): boolean {
    const { start } = this;
    if (!start) return false;
    if (start.kind === 'promised') return endsBy <= start.until;
    return expectedEnd < Infinity && (endsBy <= start.at || expectedEnd <= start.until);
  }
}

/** An ask whose first reservation is just being charged has none yet, and comes last. */
export function byPlaceInLine(a: Reservation | undefined, b: Reservation | undefined): number {
  const placeOf = (each?: Reservation): number => (each?.start?.kind === 'promised' ? -1 : (each?.seq ?? Infinity));
  return placeOf(a) - placeOf(b);
}
