import type { Owner, PodClass, PodRef, SourcedField } from '../values/pod-spec.js';
import type { Refusal } from '../values/refusal.js';
import type { Resources } from '../values/resources.js';
import type { QueueBudget, QueuePolicy } from '../values/settings.js';
import type { StartError } from '../values/start-error.js';

/** A queue's budget in this period, over all partitions. Amounts are times hours, in each resource of `hours`. */
export interface BudgetView extends QueueBudget {
  /** `unknown`: the saved history is yet to be read, so `used` may be too low. */
  readonly state: 'open' | 'spent' | 'unknown';
  /** It may pass `hours`, since running work is never stopped. */
  readonly used: Resources;
  readonly left: Resources;
  /** Under `hold`: what the time limits of running and reserved pods still allow. A new limit must fit beside it. */
  readonly committed: Resources;
  /** The dates at which the period begins and ends. */
  readonly since: number;
  readonly renewsAt: number;
}

/** One queue in one partition. Amounts are in the core's units, and a parent's include its children's. */
export interface QueueView {
  readonly path: string;
  readonly partition: string;
  readonly leaf: boolean;
  readonly policy: QueuePolicy;
  /** `draining`: no longer configured, but its pods still run. */
  readonly state: 'running' | 'stopped' | 'paused' | 'draining';
  readonly guaranteed: Resources;
  /** Only the resources that have a ceiling, its own or an ancestor's. */
  readonly max: Resources;
  readonly allocated: Resources;
  readonly opportunistic: Resources;
  readonly reserved: Resources;
  /** Waiting pods, reserved ones included. One that may use several partitions is counted in the first. */
  readonly pending: Resources;
  /** What it could still be given: the least that any ancestor's max, or the partition, leaves. */
  readonly headroom: Resources;
  readonly runningApps: number;
  /** Its own budget, which is the same in each partition. Those of its ancestors bind it too. */
  readonly budget?: BudgetView;
}

export interface NodeView {
  readonly name: string;
  readonly partition: string;
  readonly closed: boolean;
  readonly allocatable: Resources;
  /** The requests of every pod on it or granted to it, managed or not. */
  readonly requested: Resources;
  readonly reserved: Resources;
  /** The full sizes of its opportunistic pods. */
  readonly opportunistic: Resources;
  /** Absent without a fresh sample: requests then stand in. */
  readonly measured?: Resources;
  /** Measured use plus the pods that no sample covers yet. */
  readonly projected: Resources;
  readonly reservedFor: readonly PodRef[];
  /** The names of the windows that select it, if any do. */
  readonly windows?: readonly string[];
  /** Where `topology.levels` is set: each of those labels, widest first, with the node's value if it has one. */
  readonly domains?: readonly { readonly label: string; readonly name?: string }[];
}

export type PodState = 'pending' | 'reserved' | 'granted' | 'assumed' | 'binding' | 'bound';

export interface Blocker {
  /** `namespace/name`. A namespace's view has neither this nor the node of another namespace's pod. */
  readonly pod?: string;
  readonly node?: string;
  /** Absent for an unmanaged pod. */
  readonly queue?: string;
  /** The date by which it should have ended, if it has a time limit. */
  readonly endsBy?: number;
  readonly isOverdue?: true;
}

export interface GangView {
  /**
   * `gathering`: its minimum has yet to start. `healing`: it runs, with fewer than its minimum. `failing`:
   * a member has a node, and cannot start there.
   */
  readonly state: 'gathering' | 'running' | 'healing' | 'failing';
  /** Its minimum, and how many count towards that: those that hold room, or have succeeded. */
  readonly size: number;
  readonly members: number;
}

export interface PodView extends PodRef {
  readonly state: PodState;
  /** Absent when it resolves to no queue. */
  readonly queue?: string;
  readonly app: string;
  readonly user: string;
  readonly owner?: Owner;
  /** Set if this is no pod, but a Job's pods that do not exist yet. `size` is that of one. */
  readonly unmade?: { readonly pods: number; readonly isHeld: boolean };
  readonly gang?: GangView & { readonly name: string };
  /** It holds room, and its kubelet cannot start it. */
  readonly startError?: StartError;
  readonly class: PodClass;
  readonly priority: number;
  readonly size: Resources;
  readonly createdAt: number;
  readonly gated: boolean;
  /** Where it is reserved, granted or bound. */
  readonly node?: string;
  /** The partition of its node, or else the first that it may use. Absent while the pod is parked. */
  readonly partition?: string;
  /** Why it waits; set while it is pending or reserved. */
  readonly refusal?: Refusal;
  /** The date by which it is promised to start. */
  readonly startsBy?: number;
  /** Without a promise: a guess at that date. Only an explanation has one for a pod that has reserved nothing. */
  readonly expectedStart?: number;
  /** Without a promise: the first few pods in its way, those that should stay longest first, and how many there are. */
  readonly blockedBy?: readonly Blocker[];
  readonly blockers?: number;
  /** For a bound pod with a time limit: the date by which it should have ended, and whether it has outstayed that. */
  readonly endsBy?: number;
  readonly isOverdue?: true;
  /** When it is to be evicted, once it has been warned. */
  readonly evictAt?: number;
}

export interface Explanation extends PodView {
  /** The waiting pods of its leaf that go before it, and the first few of them. */
  readonly ahead: { readonly count: number; readonly first: readonly PodRef[] };
  /** The queues with waiting pods that go before its own or an ancestor; the first few. */
  readonly queuesAhead: readonly string[];
  /** Every node that is reserved for it and for the pods that wait with it, such as its gang. */
  readonly reservedNodes?: readonly string[];
  /** For a pod that takes a value from another scheduler's key or from its owner. A time limit is in seconds. */
  readonly sources?: Partial<Record<SourcedField, { readonly value: string | number; readonly from: string }>>;
}

export interface WaitCount {
  /** '' for pods that resolve to no queue. */
  readonly queue: string;
  readonly reason: Refusal['kind'];
  /** Its queue is under its guarantee while others borrow. */
  readonly starved: boolean;
  readonly pods: number;
}

/** Room that is free and reserved, in one partition. */
export interface IdleRoom {
  readonly partition: string;
  /** For reservations with a start time, which lend it to backfill; and for the rest, which `maxIdle` bounds. */
  readonly promised: Resources;
  readonly open: Resources;
}

export interface Summary {
  readonly nodes: number;
  /** Nodes with no fresh usage sample. */
  readonly unmeasuredNodes: number;
  /** Every pod known, managed or not. */
  readonly pods: number;
  readonly waitingPods: number;
  /** Released, and not yet seen at `/filter`. */
  readonly outstandingGrants: number;
  /** Still there past their end, managed or not. */
  readonly overduePods: number;
  readonly podsFailingToStart: number;
}
