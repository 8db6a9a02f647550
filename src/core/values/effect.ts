import type { WaivedLimit, Owner, PodRef, Stamp } from './pod-spec.js';
import type { Refusal } from './refusal.js';
import type { StartError } from './start-error.js';

/**
 * Why a pod is evicted.
 * - `guarantee`: another queue takes its guarantee back.
 * - `priority`: a pod of higher priority in the same leaf needs the room.
 * - `node-hot`: the pod is opportunistic, and its node's use is above `evictAbove`.
 * - `in-the-way`: the pod is opportunistic, and holds room that a guaranteed pod needs.
 * - `broken-gang`: its gang has run below its minimum for too long.
 * - `start-failed`: the pod, or a member of its gang, has failed to start for too long.
 * - `booked`: a window has booked its node for another queue, which needs the room.
 * - `deadlock`: drivers and workers leave each other no room.
 * - `defragment`: the pod is moved to another node, so that the free room comes together.
 */
export type EvictionReason =
  | 'guarantee'
  | 'priority'
  | 'node-hot'
  | 'in-the-way'
  | 'broken-gang'
  | 'start-failed'
  | 'booked'
  | 'deadlock'
  | 'defragment';

export interface Victim {
  readonly pod: PodRef;
  readonly queue: string;
  readonly reason: EvictionReason;
  readonly preemptor?: PodRef;
  readonly startError?: StartError;
}

/** The facts on which a victim was chosen. */
export interface Grounds {
  readonly node: string;
  /** A preemptor is to run on the victim's node. */
  readonly isOnAssignedNode: boolean;
  readonly priority: number;
  /** Milliseconds since the victim's creation. */
  readonly age: number;
  readonly isDriver: boolean;
  /** How many pods are evicted together, this one included. */
  readonly together: number;
  readonly preemptorQueue?: string;
}

/** How a write ended. One whose fate is unknown is retried until it is known; `gone` means no pod has that UID. */
export type Outcome = 'done' | 'gone' | 'refused';

/** A write that the core asks for. The scheduler method named beside each must be told how it ended. */
export type Command =
  /**
   * Remove the gate if `gated`; otherwise wake the pod with a metadata patch. With `hint`, first write that node to
   * `status.nominatedNodeName`, so that kube-scheduler tries it whatever its sample of nodes. → `released`
   */
  | { readonly kind: 'release'; readonly pod: PodRef; readonly gated: boolean; readonly hint?: string }
  /** Clear the nomination, unless `status.nominatedNodeName` has been written again since. */
  | { readonly kind: 'clear-nomination'; readonly pod: PodRef; readonly node: string }
  /** Create the Binding, and answer the `/bind` call that waits for it. → `bindSettled` */
  | { readonly kind: 'bind'; readonly pod: PodRef; readonly node: string; readonly stamp: Stamp }
  /** Answer the waiting `/bind` call with this refusal. */
  | { readonly kind: 'abort-bind'; readonly pod: PodRef; readonly refusal: Refusal }
  /** Evict as a dry run. → `evictionChecked` */
  | ({ readonly kind: 'check-eviction' } & Victim)
  /** Warn of the eviction: an Event, and an annotation with the deadline. */
  | ({ readonly kind: 'warn'; readonly deadline: number } & Victim)
  /** Withdraw the eviction warning. */
  | { readonly kind: 'spare'; readonly pod: PodRef; readonly queue: string }
  /** → `evictionSettled` */
  | ({
      readonly kind: 'evict';
      /** The termination grace that it gets, if that is less than its own. */
      readonly grace?: number;
      readonly owner?: Owner;
      readonly grounds: Grounds;
    } & Victim)
  /** Restore the pod's requests through the resize subresource. → `promotionSettled` */
  | { readonly kind: 'promote'; readonly pod: PodRef; readonly queue: string };

export type ReservationChange = 'made' | 'fulfilled' | 'traded' | 'moved' | 'yielded' | 'dropped';

/** Something that happened, for metrics, logs and Events. Durations are milliseconds. */
export type Report =
  | {
      readonly kind: 'started';
      readonly pod: PodRef;
      readonly node: string;
      readonly stamp: Stamp;
      /** From the pod's creation to its binding. */
      readonly waited: number;
      /** From the start of its preemption to its binding, if it preempted. */
      readonly sincePreemption?: number;
      /** From the earliest start that it was promised to its binding: 0 if that was kept, absent if it had none. */
      readonly lateBy?: number;
    }
  | { readonly kind: 'lapsed'; readonly pod: PodRef; readonly queue: string }
  | {
      readonly kind: 'reservation';
      readonly change: ReservationChange;
      readonly pod: PodRef;
      readonly queue: string;
      readonly node: string;
    }
  /** The pod, with its gang, has been promised a start by `startsBy`. Reported again when that date changes. */
  | { readonly kind: 'promised'; readonly pod: PodRef; readonly queue: string; readonly startsBy: number }
  /** The pod is still there, though it should have ended by `endedBy`. `queue` is '' if it is unmanaged. */
  | { readonly kind: 'overdue'; readonly pod: PodRef; readonly queue: string; readonly endedBy: number }
  /** The pod is on a node whose window, which lasts `until` that date, is under way. */
  | {
      readonly kind: 'outstays-window';
      readonly pod: PodRef;
      readonly queue: string;
      readonly node: string;
      readonly window: string;
      readonly bookedFor?: string;
      readonly until: number;
    }
  /** A pod has started without the time limit that it asked for, or without its queue's max. */
  | ({ readonly kind: 'limit-waived'; readonly pod: PodRef; readonly queue: string } & WaivedLimit)
  | ({ readonly kind: 'would-evict' } & Victim)
  /** This pod, and `pods` of its controller in all, have failed to start for `jobs.startTimeout`. */
  | {
      readonly kind: 'start-failed';
      readonly pod: PodRef;
      readonly queue: string;
      readonly owner?: Owner;
      readonly pods: number;
      readonly startError: StartError;
    }
  /** The node's kubelet did not admit the pod. */
  | {
      readonly kind: 'rejected';
      readonly pod: PodRef;
      readonly queue: string;
      readonly node: string;
      readonly reason: string;
    }
  /** The gang of this running pod has had only `members` of its `size` for `gangs.timeout`. */
  | {
      readonly kind: 'gang-short';
      readonly pod: PodRef;
      readonly queue: string;
      readonly size: number;
      readonly members: number;
    }
  /** A victim that a disruption budget shields, or one that outstays its termination grace. */
  | { readonly kind: 'passed-over'; readonly pod: PodRef; readonly queue: string; readonly cause: 'blocked' | 'stuck' };

export type Effect = Command | Report;
