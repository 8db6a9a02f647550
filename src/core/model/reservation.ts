import { Meter } from '../values/meter.js';
import type { Resources } from '../values/resources.js';
import type { Account } from './account.js';
import type { PendingAsk } from './ask.js';
import type { Charge } from './charge.js';
import type { Node } from './node.js';
import type { Partition } from './partition.js';
import type { Pod } from './pod.js';

/** When a reservation's room should all be free. Until then, the room is lent to pods that end in time. */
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

/** The last search for nodes that would be free sooner. */
export interface Replanning {
  readonly at: number;
  readonly versions: ReadonlyMap<Partition, number>;
  /** How much other room would be free by the start time, so that the reservation could move there. */
  readonly slack: Resources;
}

/** Quota reserved for an ask, at each queue whose `max` has stopped it. */
export interface ReservedQuota {
  readonly size: Resources;
  readonly accounts: Set<Account>;
}

/** A reservation that was dropped for a preemption. Its room is kept, until it is made again or `until`. */
export interface SetAside {
  readonly ask: PendingAsk;
  readonly charges: readonly Charge[];
  readonly preemptors: readonly Pod[];
  readonly isPromised: boolean;
  readonly until: number;
}

/**
 * Room on nodes that is reserved for a queue and not for an ask: the guarantee that it neither uses nor lends. It has no
 * start, so nothing is backfilled there, and any pod of the queue may take it.
 */
export interface UnlentReservation {
  amounts: Resources;
  rooms: ReadonlyMap<Node, Resources>;
  /** All of `amounts` is reserved, on as few nodes as could be. */
  isBest: boolean;
  /** The partition's version when it was last checked. */
  version: number;
  rechecksAt: number;
}

/**
 * What is kept for one ask that cannot start: room on nodes, or quota alone. It lasts from the ask's first reservation
 * until one of its pods starts, also while it holds nothing, so that losing its nodes does not cost an ask its age.
 */
export class Reservation {
  /** Reservations that share a node or a `max` are served in this order, but a promised one first. */
  readonly seq: number;
  /** The pods for which room is reserved. Each is charged to its node. */
  readonly pods = new Set<Pod>();
  quota: ReservedQuota | undefined;
  /** Absent while nothing is reserved, and while the ask waits for victims to leave. */
  start: Start | undefined;
  replanning: Replanning | undefined;
  /** By partition: the version up to which its nodes' gains have been weighed against the estimated start. */
  readonly weighed = new Map<Partition, number>();
  /** The room that its pods' anti-affinity and host ports close to other queues. Absent unless its queue can pay. */
  closes: ReadonlyMap<string, Resources> | undefined;
  /** Its queue cannot pay, and running pods rule its nodes out, so the reserved room does it no good for now. */
  isBlocked = false;

  /** When the reservation began, or last expired; and how often it has expired. */
  since: number;
  expiries = 0;
  /** The share of the partition that it has left idle since it stopped trusting estimates, times milliseconds. */
  idle = new Meter();
  /** Since when all its room has been free without the ask starting; and how often it was given up for that reason. */
  unusedSince: number | undefined;
  stalls = 0;
  /** How often the reservation has had to give its room up to another ask. */
  yields = 0;
  /** It was given up for another ask of its application. That is allowed only once, or the two would alternate. */
  hasTraded = false;

  constructor(seq: number, since: number) {
    this.seq = seq;
    this.since = since;
  }

  get holdsAnything(): boolean {
    return this.pods.size > 0 || this.quota !== undefined;
  }

  /** Whether pods with that stay may use the reserved room, since they should have left by the start time. */
  lendsTo({ endsBy, expectedEnd }: Stay): boolean {
    const { start } = this;
    if (!start) return false;
    if (start.kind === 'promised') return endsBy <= start.until;
    return endsBy <= start.at || expectedEnd <= start.until;
  }
}

/** Promised reservations first, then the oldest. An ask that is only now making its first reservation comes last. */
export function byPlaceInLine(a: Reservation | undefined, b: Reservation | undefined): number {
  const placeOf = (each?: Reservation): number => (each?.start?.kind === 'promised' ? -1 : (each?.seq ?? Infinity));
  return placeOf(a) - placeOf(b);
}
