import type { Backoff } from '../values/backoff.js';
import type { Constraints } from '../values/constraints.js';
import type { EvictionReason } from '../values/effect.js';
import type { Cause, PodClass, PodRef, PodSpec } from '../values/pod-spec.js';
import type { Refusal } from '../values/refusal.js';
import type { Labels } from '../values/relations.js';
import type { Resources } from '../values/resources.js';
import type { Application } from './application.js';
import type { PendingAsk } from './ask.js';
import type { InterPodGroup } from './inter-pod-index.js';
import type { Queue } from './queue.js';
import type { InterPodRules } from './topology-counts.js';
import type { Charge } from './charge.js';
import type { Gang } from './gang.js';
import type { Node } from './node.js';
import type { Ranking } from './ranking.js';
import type { Read } from './read-only.js';
import type { ExcludedNodes, Shape, Tenure } from './shape.js';
import type { Template } from './template.js';

/**
 *   idle      not Bobbin's to place, or no demand (terminating, or a gang member that has succeeded)
 *   parked    managed, but in no ask: see `refusal`
 *
 *   pending ⇄ reserved
 *      │         │
 *      └► granted ◄┘ ─/filter─► assumed ─/bind─► binding ─► bound
 *            └──────── a lapse or a failed bind: back to parked or pending ───┘
 */
export type Phase = 'idle' | 'parked' | 'pending' | 'reserved' | 'granted' | 'assumed' | 'binding' | 'bound';

/**
 * A bind barrier: the gang members that were granted together. They wait for each other at `/bind`, or lapse together.
 */
export interface BindBarrier {
  /** Some members reached `/filter` in an attempt that then lapsed, so kube-scheduler may be backing them off. */
  readonly wasSplit: boolean;
  readonly pods: readonly Pod[];
  arrived: number;
}

/** What is tracked of an allocation until its pod is bound. */
export interface Grant {
  /** The gang's bind barrier, until all members have reached it. */
  barrier: BindBarrier | undefined;
  /** The pod was released by a write, and has not reached `/filter`. */
  isOutstanding: boolean;
  /** This grant removed the pod's gate, so any failed attempt of kube-scheduler's belongs to this grant. */
  readonly fromGate: boolean;
  releasedAt: number;
  /** How often `/filter` has offered no node that would do. */
  misses: number;
  /** When `/filter` first passed the pod. */
  assumedAt?: number;
  /** A failed attempt of kube-scheduler's has set the grant's timer, and later failures do not postpone it. */
  isDoubted?: boolean;
  /** The last cause of failure that kube-scheduler gave during this grant. */
  cause?: Cause;
  /** The pod was not released, since kube-scheduler was going to try it anyway. */
  isSilent: boolean;
  /** How often the pod was released again because a pod that it depends on had not been placed yet. */
  waits: number;
  /**
   * `/filter` offers only the granted node: room was reserved there, or the node that kube-scheduler chose filled up.
   */
  isPinned: boolean;
  readonly ranking: Ranking;
  /** Whether the pod's preferred nodes and its gang's domain let the grant move to a node. */
  readonly allows: (node: Node) => boolean;
}

export interface Lapses {
  readonly count: number;
  /** When the last was, and when its backoff ends. */
  readonly at: number;
  readonly endsAt: number;
  /**
   * The date at which the backoff ends. It takes the place of `createdAt` in the order, so the pod goes to the back.
   */
  readonly until: number;
  /** The pod had reached `/filter` before its last lapse. */
  readonly wasAssumed: boolean;
  /** The nodes on which its grants have lapsed. */
  readonly nodes: ReadonlySet<string>;
  /** The pod that was not placed, itself or a member of its gang, as `namespace/name`. */
  readonly culprit: string;
  /** The last cause that kube-scheduler gave for `culprit`. */
  readonly cause: Cause | undefined;
  /** When its excluded nodes may be tried again. */
  readonly excludedUntil: number;
  /** How often it has lapsed while it had excluded nodes, since those were last cleared. */
  readonly furtherRefusals: number;
  /** How often it has risked its reserved room to try its excluded nodes again. */
  readonly retries: number;
  /** Backoff on preempting, after evictions that did not let this pod start. */
  readonly vainEvictions: Backoff;
}

/** When a pod with a time limit begins and ends. Tracked from its grant. */
export interface Run {
  /** Absent if the pod was first seen bound. */
  readonly grantedAt: number | undefined;
  /** When the kubelet accepted the pod, or is expected to. */
  beganAt: number;
  hasBegun: boolean;
  endsAt: number;
  isOverdue: boolean;
  /** The pod has reached its time limit, and a member of its gang has already ended at its own. */
  isUp?: boolean;
}

/** The room that is kept for an unmanaged pod on the node that it waits for. */
export interface Expectation {
  /** Since when all of the room has been free. */
  unusedSince: number | undefined;
  /** No room is kept for a while after the pod has left it unused. */
  readonly backoff: Backoff;
}

/** The eviction of one pod, or of one gang. */
export interface Eviction {
  readonly pods: readonly Pod[];
  readonly reason: EvictionReason;
  /** The resources that its queue has borrowed. It is called off once the queue is over in none. */
  readonly borrowed: readonly string[];
  /** The preemptors, and all the evictions that were chosen for them. */
  readonly preemptors: readonly Pod[];
  readonly batch: readonly Eviction[];
  /** For a surplus member: the later eviction of the rest of its gang. This one is called off only if that one is. */
  follows?: Eviction;
  /** The pods of the whole batch whose dry run has not passed yet. */
  readonly unchecked: Set<Pod>;
  /** Set once every dry run of the batch has passed. */
  deadline: number | undefined;
  /** The evictions have been sent, so they can no longer be called off. */
  isFinal: boolean;
  /** The pods whose eviction was refused though their dry run had passed. */
  readonly refused: Pod[];
}

/** The move of one pod to another node, from when it is marked as a victim until its replacement is granted. */
export interface Migration {
  readonly pod: Pod;
  readonly eviction: Eviction;
  /** Charged to the new node. */
  readonly placeholder: Pod;
  /** Only a pod that is first seen after this can be the replacement. */
  readonly seq: number;
  replacement?: Pod;
  /** When the placeholder is given up. Infinity until the eviction has been sent. */
  until: number;
}

export class Pod {
  spec: PodSpec;
  /** The order in which pods were first seen. It breaks ties of `createdAt`, which counts whole seconds. */
  readonly seq: number;
  /** Its creation, or when it was first seen if the API server's clock is ahead. */
  readonly since: number;
  phase: Phase = 'idle';
  /** `lifting`: the write that removes the gate is under way. */
  gate: 'on' | 'lifting' | 'off';
  /** kube-scheduler may have set the pod aside as unschedulable, and will not try it again unless it is woken. */
  needsWake = false;
  /** A release is under way; with `again`, another must follow it. */
  releasing: 'no' | 'once' | 'again' = 'no';
  /** The pod is known from `/filter` alone: the watch has not shown it yet. */
  isUnwatched = false;
  /** Bound through Bobbin, which is what makes it a possible victim. */
  isStamped = false;
  isPromoting = false;
  /** The pod finished successfully by itself. The phase is not enough: a pod told to stop may exit with 0 too. */
  hasSucceeded = false;
  /** The pod outstayed its termination grace, so nothing counts on its room being freed. */
  isStuck = false;
  /** The pod is being deleted, but with more grace left than a preemptor waits. */
  isLingering = false;
  /** Its eviction has cut its termination grace short. */
  isGraceCut = false;

  /** `spec.terminatesAt`, and that date in the core's time, converted when it was first seen. */
  termination: { readonly date: number; readonly at: number } | undefined;

  /** The labels as indexed; the pod's own inter-pod constraints; and those together with the ones that select it. */
  labels: Labels | undefined;
  interPodGroup: InterPodGroup | undefined;
  interPod: InterPodRules | undefined;
  excluded: ExcludedNodes | undefined;

  /** Set while this is a placeholder for a pod that a Job is yet to make. It stands for `copies` more, if it waits. */
  template: Template | undefined;
  copies = 0;
  /** For a pod that has filled a placeholder: its Job's creation, which stands in for its own. */
  queuedAt: number | undefined;

  app: Application | undefined;
  gang: Gang | undefined;
  user = '';
  refusal: Refusal | undefined;
  ask: PendingAsk | undefined;
  shape: Shape | undefined;
  /** Its index in the heap `Ask.pods`. */
  slot = -1;
  charge: Charge | undefined;
  grant: Grant | undefined;
  run: Run | undefined;
  /** The earliest time by which it was ever promised to start. */
  promisedBy: number | undefined;
  /** When its containers first ran; until they have, when it was first seen bound. */
  runsSince: number | undefined;
  hasRun = false;
  /** How long it was expected to run when it was granted, or first seen bound. */
  estimate = 0;
  /** The start of the window that it was last reported to outstay. */
  outstaysFrom: number | undefined;
  lapses: Lapses | undefined;
  /** When the pod began to preempt, and the resources in which its queue was owed the room. */
  preemption: { readonly at: number; readonly owed: readonly string[] } | undefined;
  eviction: Eviction | undefined;
  /** Set if the pod replaces one that was moved: the placeholder that is, or was, kept for it. */
  placeholder: Pod | undefined;
  /** A dry run of its eviction, before it is marked as a victim: under way, or when it passed. */
  dryRun: 'pending' | number | undefined;
  /** When its eviction was last refused, and whether a disruption budget was known to forbid it. */
  refusedEviction: { readonly at: number; readonly wasClosed: boolean } | undefined;
  /** The pod is not evicted, or shown to autoscalers, before this time, since the last try was refused. */
  restsUntil = 0;
  /** The pod is not promoted before this time, since the last try was refused. */
  promotesAt = 0;

  constructor(spec: PodSpec, seq: number, since: number) {
    this.spec = spec;
    this.seq = seq;
    this.since = since;
    this.gate = spec.gated ? 'on' : 'off';
  }

  get size(): Resources {
    return this.spec.size;
  }

  get request(): Resources {
    return this.spec.request;
  }

  get footprint(): Resources | undefined {
    return this.spec.footprint;
  }

  get class(): PodClass {
    return this.spec.class;
  }

  get constraints(): Constraints {
    return this.spec.constraints;
  }

  get ref(): PodRef {
    const { uid, namespace, name } = this.spec;
    return { uid, namespace, name };
  }

  get title(): string {
    return `${this.spec.namespace}/${this.spec.name}`;
  }

  get lender(): Queue | undefined {
    return this.app?.queue.lender;
  }

  get tenure(): Tenure {
    return this;
  }

  get queuePath(): string {
    return this.app?.queue.path ?? '';
  }
}

export function byAge(a: Read<Pod>, b: Read<Pod>): number {
  return a.spec.createdAt - b.spec.createdAt || a.seq - b.seq;
}
