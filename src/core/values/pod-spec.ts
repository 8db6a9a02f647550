import type { Constraints, Preference } from './constraints.js';
import type { Refusal } from './refusal.js';
import type { Labels, Relations } from './relations.js';
import type { Resources } from './resources.js';
import type { OverrideRequests, Override } from './override.js';
import type { NodePolicy } from './settings.js';
import type { Rejection, StartError } from './start-error.js';

/** The scheduler of a pod that names none. */
export const DEFAULT_SCHEDULER = 'default-scheduler';

export const POD_CLASSES = ['guaranteed', 'opportunistic'] as const;
export type PodClass = (typeof POD_CLASSES)[number];

export const MAX_GANG_SIZE = 10_000;

/** What another scheduler's keys, or an owner, can give a pod. */
export const SOURCED_FIELDS = [
  'queue',
  'app',
  'gang',
  'gangSize',
  'topologyRequired',
  'topologyPreferred',
  'timeLimit',
] as const;
export type SourcedField = (typeof SOURCED_FIELDS)[number];
/** Where each value was read, such as `spec.minMember on its PodGroup`. */
export type Sources = Partial<Record<SourcedField, string>>;

/** What a pod was charged to when it was bound. It is written on the pod, and outranks the pod's own annotations. */
export interface Stamp {
  /** A full path. */
  readonly queue: string;
  readonly class: PodClass;
  readonly user: string;
  readonly app: string;
  /** The queue was preemptible when the pod was bound. Only used once the queue's settings are lost. */
  readonly preemptible?: true;
  /** The pod replaces one that defragmentation moved. */
  readonly moved?: true;
}

/** kube-scheduler's own account of a failed attempt. */
export interface Cause {
  readonly text: string;
  /** Some node failed on resources, so making room might help. */
  readonly lacksRoom: boolean;
}

/** What a pod's `activeDeadlineSeconds` must become, in milliseconds. */
export interface DueLimit {
  readonly limit: number;
  /** The pod gave no limit, so this is its queue's. */
  readonly ofQueue: boolean;
}

/** A time limit that a pod runs without. */
export interface WaivedLimit extends DueLimit {
  /** The ResourceQuota that is the cause, unless the pod is part of a service. */
  readonly quota?: string;
}

/**
 * A pod that is meant to run until it is deleted. `replica`: its controller's template may not have a time limit.
 * `kept`: some other controller keeps it running. `bare`: it restarts always, and has no controller.
 */
export type Service = 'replica' | 'kept' | 'bare';

/** The object that controls a pod. */
export interface Owner {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
}

/** What is needed, beside the spec, to read a pod again. It leaves out the controller, so many jobs can share one. */
export interface Stub {
  /** The pod depends on its controller, and on the owners and PodGroups with these IDs. */
  readonly onController: boolean;
  readonly others: readonly string[];
  readonly annotations: Labels;
  /** As written. */
  readonly schedulerName?: string;
}

/** What a Job says of the pods that it is yet to make. */
export interface Expectation {
  readonly count: number;
  /** How many of them exist, once the Job controller has tried to make them all. */
  readonly active?: number;
  /** Bobbin keeps the Job suspended. */
  readonly isHeld: boolean;
  /** The Job has an `activeDeadlineSeconds` of its own. */
  readonly hasDeadline: boolean;
}

/** What the core is told of a pod, managed or not. Times are milliseconds since the epoch. */
export interface PodSpec {
  readonly uid: string;
  readonly namespace: string;
  readonly name: string;
  /** Grows with each change; an older spec never replaces a newer. */
  readonly version: number;
  readonly createdAt: number;

  /** What the pod needs, with `pods: 1`. For a shaped opportunistic pod, what it asked for before shaping. */
  readonly size: Resources;
  /**
   * What kube-scheduler counts. It differs from `size` for a shaped opportunistic pod, and for one with a `footprint`.
   */
  readonly request: Resources;
  /** The part of `size` that a node must have room for, where its queues are charged more: see `footprintOf`. */
  readonly footprint?: Resources;
  /** Set by the core where `countsAs` has added to `size`: what these two were before. */
  readonly uncounted?: { readonly size: Resources; readonly footprint?: Resources };
  /** The class in force: the stamp's once bound, and `guaranteed` once a promotion has restored the requests. */
  readonly class: PodClass;
  readonly priority: number;
  readonly constraints: Constraints;
  readonly relations?: Relations;
  /** The labels that other pods' affinity, anti-affinity and spread select on. */
  readonly labels?: Labels;
  /** The pod has preferences that only kube-scheduler can score, so `/filter` lets kube-scheduler choose. */
  readonly softPreferences?: boolean;
  /** Its preferred node affinity, which orders the partitions. */
  readonly preferences?: readonly Preference[];
  /** `preemptionPolicy: Never`. */
  readonly neverPreempts?: boolean;

  readonly schedulerName: string;
  readonly daemon?: boolean;
  /** The queue that the pod names, as written. */
  readonly queue?: string;
  /** Unique within the namespace. */
  readonly app: string;
  /** Set where a framework's labels say so. A worker that names no queue inherits its driver's. */
  readonly role?: 'driver' | 'worker';
  /** `namespace/serviceAccount`. */
  readonly user: string;
  /** `bobbin.io/user`. */
  readonly statedUser?: string;
  readonly nodePolicy?: NodePolicy;
  /** The minimum of its gang. */
  readonly gangSize?: number;
  /** Names its gang within the application. */
  readonly gang?: string;
  /** Members that the owner counted as done when it was read. They may have been deleted before Bobbin started. */
  readonly gangDone?: number;
  /** The pod's index in its job. Consecutive ranks are placed side by side. */
  readonly rank?: number;
  /** Node labels: the gang must, or would like to, run on nodes that share a value. Ignored outside a gang. */
  readonly topologyRequired?: string;
  readonly topologyPreferred?: string;
  /** On a driver: the least that its workers need. */
  readonly appMinimum?: Resources;
  /** `activeDeadlineSeconds`: the kubelet stops it this long after `acceptedAt`. */
  readonly timeLimit?: number;
  /** Its termination grace. */
  readonly grace?: number;
  /** `status.startTime`: when the kubelet took it, before any image was pulled. Only given with a `timeLimit`. */
  readonly acceptedAt?: number;
  /** The `timeLimit` was written for its queue, and is not its author's. */
  readonly hasQueueLimit?: boolean;
  /** `bobbin.io/time-limit`, rounded up to a second. Nothing enforces it until it is written as the `timeLimit`. */
  readonly askedTimeLimit?: number;
  readonly service?: Service;
  /** A ResourceQuota that counts the pod only while it has no time limit. Its queue then gives it none. */
  readonly untimedQuota?: string;
  /** The kind of its controller, such as `Job`. */
  readonly controller?: string;
  /** The pod's controller, as the API server names it. The core only displays it. */
  readonly owner?: Owner;
  /** Tells one run of a job from the next under the same name. */
  readonly controllerUid?: string;
  /** The UID of the pod that controls this one. If the owner is managed, this pod takes its queue and application. */
  readonly ownerUid?: string;
  /** The pod names its own application, so it does not take its owner's. */
  readonly namesApp?: boolean;
  readonly preferNodes?: readonly string[];
  /** Set only if some value comes from elsewhere than Bobbin's own annotations. */
  readonly sources?: Sources;
  /** Only if a change of an owner or a PodGroup would change the spec. The core never reads it. */
  readonly stub?: Stub;
  /** Why the pod cannot be queued: a bad annotation, or a size past `MAX_AMOUNT` (the sizes are then cut to that). */
  readonly flaw?: Refusal;

  /** Set if this is no pod but a Job's template. Its UID is the Job's, and its name `job/NAME`. */
  readonly expected?: Expectation;

  /** The pod carries Bobbin's scheduling gate. */
  readonly gated?: boolean;
  /** The pod carries another system's scheduling gate. */
  readonly foreignGate?: boolean;
  /** The pod's size is unknown until this ResourceClaim exists, or the one that is made from this template. */
  readonly awaitsClaim?: { readonly name: string; readonly isTemplate: boolean };
  /** The pod is bound, and has a ResourceClaim that other pods may keep on its node. */
  readonly sharesClaim?: boolean;
  /** The message of kube-scheduler's last failed attempt. A change means that it has failed again. */
  readonly verdict?: string;
  /** Absent when the verdict only repeats Bobbin's own refusal at `/filter`. */
  readonly cause?: Cause;
  /** The node in `status.nominatedNodeName`, while the pod is unbound and if Bobbin wrote it there. */
  readonly nominated?: string;
  /** The node that another program has nominated the unbound pod to, or on which a DaemonSet's pod waits for room. */
  readonly expectedOn?: string;
  readonly nodeName?: string;
  /** Only heeded on a bound pod. */
  readonly stamp?: Stamp;
  readonly overrideRequests?: OverrideRequests;
  /** The application's latest override. The core sets it, and changes `priority` and the stamp's queue to match. */
  readonly override?: Override;
  /** Set by the core: the override has not been written on the pod yet. */
  readonly isUnrecorded?: boolean;
  /** When its last container started; absent until all have. */
  readonly startedAt?: number;
  /** Only while none of its main containers has run. */
  readonly startError?: StartError;
  /** The pod is being deleted, and its termination grace ends at this time. */
  readonly terminatesAt?: number;
  readonly finished?: 'succeeded' | 'failed';
  readonly rejection?: Rejection;
  /** The pod carries an eviction warning. */
  readonly warned?: boolean;
}

/** The room that a guaranteed pod needs on a node. Queues are charged `size`, the worst case of its ResourceClaims. */
export function footprintOf(need: { readonly size: Resources; readonly footprint?: Resources | undefined }): Resources {
  return need.footprint ?? need.size;
}

/** Names a pod in effects and views. */
export type PodRef = Pick<PodSpec, 'uid' | 'namespace' | 'name'>;

/** What must still be written on a pod to record its override. Valid only for that `version` of the pod. */
export interface Restamp {
  readonly pod: PodRef;
  readonly version: number;
  readonly override?: Override;
  readonly stamp?: Stamp;
}
