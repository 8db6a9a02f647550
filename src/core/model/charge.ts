import type { Resources } from '../values/resources.js';
import type { Account } from './account.js';
import type { TopologyCounts } from './topology-counts.js';
import type { Node } from './node.js';
import type { Pod } from './pod.js';
import type { Read } from './read-only.js';

/** Why room is reserved: for a pod that waits, for a gang, or for a pod whose victims are leaving. */
export type Purpose = 'wait' | 'gang' | 'preemption';

/**
 * `foreign` is an unmanaged pod, which is charged to its node alone. `placeholder` is a placeholder for a lost gang member:
 * its node counts it as a pod, and its queues as a reservation.
 */
export type ChargeKind = 'foreign' | 'guaranteed' | 'opportunistic' | 'placeholder' | Purpose;

/** Exactly what the ledger added for one pod, so that it can take exactly that away. */
export interface Charge {
  readonly pod: Pod;
  readonly kind: ChargeKind;
  node: Node;
  readonly account: Account | undefined;
  readonly size: Resources;
  /** The real room that it takes on the node. */
  readonly request: Resources;
  /** These four are copied from the pod, so that ordering victims reads one object for each. */
  readonly isDriver: boolean;
  readonly priority: number;
  readonly createdAt: number;
  readonly seq: number;
  /** The pod is being promoted. It is charged in both classes until the promotion is confirmed. */
  readonly isPromoting: boolean;
  /** Terminating, or marked for eviction. */
  readonly isLeaving: boolean;
  readonly isTerminating: boolean;
  /** The pod is unmanaged, and still waits for this room. */
  readonly isExpected: boolean;
  /** The least that a driver's workers need. */
  readonly appMinimum: Resources | undefined;
  /** The latest time by which the pod will have ended: Infinity if that is not known. */
  endsAt: number;
  /** The topology counts that include the pod. */
  joins: readonly TopologyCounts[] | undefined;
  /** The node's usage sample includes this pod's use. */
  isCovered: boolean;
  /** Its index in the heap `Account.charges`. */
  slot: number;
}

export function isReservation(kind: ChargeKind): kind is Purpose {
  return kind === 'wait' || kind === 'gang' || kind === 'preemption';
}

/** Drivers last; otherwise the lowest priority first, then the newest. */
export function byVictimOrder(a: Read<Charge>, b: Read<Charge>): number {
  return (
    Number(a.isDriver) - Number(b.isDriver) || a.priority - b.priority || b.createdAt - a.createdAt || b.seq - a.seq
  );
}
