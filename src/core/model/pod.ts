import type { Backoff } from '../values/backoff.js';
import type { Constraints } from '../values/constraints.js';
import type { EvictionReason } from '../values/effect.js';
import type { Cause, PodClass, PodRef, PodSpec } from '../values/pod-spec.js';
import type { Refusal } from '../values/refusal.js';
import type { Labels } from '../values/relations.js';
import type { Resources } from '../values/resources.js';
import type { Application } from './application.js';
import type { Ask } from './ask.js';
import type { Bond } from './bonds.js';
import type { Ties } from './census.js';
import type { Charge } from './charge.js';
import type { Gang } from './gang.js';
import type { Node } from './node.js';
import type { Ranking } from './ranking.js';
import type { Read } from './read-only.js';
import type { Bars, Shape } from './shape.js';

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

/** The members of a gang that were granted together. They lapse together, and meet at `/bind`. */
export interface Cohort {
  /** Some came to their last turn and were failed with the rest, so kube-scheduler may be resting them. */
  readonly wasSplit: boolean;
  readonly pods: readonly Pod[];
  arrived: number;
}

/** What is tracked of an allocation until its pod is bound. */
export interface Grant {
  /** Until all have met. */
  cohort: Cohort | undefined;
  /** It was released by a write, and has not reached `/filter`. */
  isOutstanding: boolean;
  /** This grant took its gate off, so any verdict of kube-scheduler's is about this grant. */
  readonly fromGate: boolean;
  releasedAt: number;
  /** How often `/filter` has offered no node that would do. */
  misses: number;
  /** When `/filter` first passed it. */
  assumedAt?: number;
  /** A verdict has set the time of its lapse, and no later one puts that off. */
  isDoubted?: boolean;
  /** The last that kube-scheduler gave during this grant. */
  cause?: Cause;
  /** It was not released, since kube-scheduler was to try it anyway. */
  isSilent: boolean;
  /** How often it was released again because a pod that it depends on had not been placed yet. */
  waits: number;
  /** It is offered only its own node: room was gathered or reclaimed for it there, or another has filled under it. */
  isPinned: boolean;
  readonly ranking: Ranking;
  /** Whether it may move to a node, as far as its preferred nodes and its gang go. */
  readonly allows: (node: Node) => boolean;
}

export interface Lapses {
  readonly count: number;
  readonly endsAt: number;
  /** The date until which it rests or is barred, which gives its place among the pods' `createdAt`. */
  readonly until: number;
  /** The last came after `/filter` had passed it, or in spite of `/filter`'s offers. */
  readonly wasAssumed: boolean;
  /** Where it was granted in vain. */
  readonly nodes: ReadonlySet<string>;
  /** The pod that was not placed, itself or a member of its gang, as `namespace/name`. */
  readonly culprit: string;
  /** The last that kube-scheduler gave for the culprit. */
  readonly cause: Cause | undefined;
  /** When its bars are lifted for another try. */
  readonly barredUntil: number;
  /** How often it was refused on further nodes since they were last lifted. */
  readonly surprises: number;
  /** The evictions for it after which it did not start. Nobody is evicted for it while this holds. */
  readonly vainEvictions: Backoff;
}

/** The time of a pod that has a limit, from its grant. */
export interface Run {
  /** Absent if the pod was first seen bound. */
  readonly grantedAt: number | undefined;
  /** When its kubelet took it, or is expected to. */
  beganAt: number;
  hasBegun: boolean;
  endsAt: number;
  isOverdue: boolean;
  /** Its limit has passed, and so has that of a member of its gang which has ended. */
  isUp?: boolean;
}

/** The going of one pod, or of one gang. */
export interface Eviction {
  readonly pods: readonly Pod[];
  readonly reason: EvictionReason;
  /** The pods for whose lien it was chosen, the resources that they were owed, and all that was chosen for it. */
  readonly beneficiaries: readonly Pod[];
  readonly owed: readonly string[];
  readonly batch: readonly Eviction[];
  /** For a surplus member: the later eviction of the rest of its gang. It is not spared unless that one is. */
  follows?: Eviction;
  /** The pods of the whole batch whose dry run has not passed yet. */
  readonly unchecked: Set<Pod>;
  /** Set once every dry run of the batch has passed. */
  deadline: number | undefined;
  /** The evictions have been asked for, so nobody can be spared. */
  isFinal: boolean;
  /** The pods whose eviction was refused though their dry run had passed. */
  readonly refused: Pod[];
}

export class Pod {
  spec: PodSpec;
  /** The order in which pods were first seen. It breaks ties of `createdAt`, which counts whole seconds. */
  readonly seq: number;
  /** Its creation, or when it was first seen if the API server's clock is ahead. */
  readonly since: number;
  phase: Phase = 'idle';
  /** `lifting`: the write that removes it is under way. */
  gate: 'on' | 'lifting' | 'off';
  /** kube-scheduler may have set it aside, and will not try it again unless it is woken. */
  needsWake = false;
  /** A release is under way; with `again`, another must follow it. */
  releasing: 'no' | 'once' | 'again' = 'no';
  /** Known from `/filter` alone. */
  isUnwatched = false;
  /** Bound through Bobbin, which is what makes it a possible victim. */
  isStamped = false;
  isPromoting = false;
  /** It ended well, and by itself: a pod that exits with 0 when it is told to stop is `succeeded` too. */
  hasSucceeded = false;
  /** It outstayed its termination grace, so its room is no longer counted on. */
  isStuck = false;

  /** `spec.terminatesAt`, and what time that was when it was first seen. */
  termination: { readonly date: number; readonly at: number } | undefined;

  /** Its labels as they are indexed, its own relations, and how it stands to other pods. */
  labels: Labels | undefined;
  bond: Bond | undefined;
  ties: Ties | undefined;
  bars: Bars | undefined;

  app: Application | undefined;
  gang: Gang | undefined;
  user = '';
  refusal: Refusal | undefined;
  ask: Ask | undefined;
  shape: Shape | undefined;
  /** Its place in the ask. */
  slot = -1;
  charge: Charge | undefined;
  grant: Grant | undefined;
  run: Run | undefined;
  /** The earliest time by which it was ever promised to start. */
  promisedBy: number | undefined;
  /** When its containers first ran; until they have, when it was first seen bound. */
  runsSince: number | undefined;
  hasRun = false;
  /** How long it was expected to run when it was granted. Zero if it was first seen bound. */
  estimate = 0;
  lapses: Lapses | undefined;
  /** When it took a lien on victims' room, and the resources in which its queue was owed that. */
  lien: { readonly at: number; readonly owed: readonly string[] } | undefined;
  eviction: Eviction | undefined;
  /** A dry run of its eviction, before it is marked as a victim: under way, or when it passed. */
  dryRun: 'pending' | number | undefined;
  /** It is not evicted, or shown to autoscalers, before this time, since the last try was refused. */
  restsUntil = 0;
  /** Likewise for promotion. */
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

  get queuePath(): string {
    return this.app?.queue.path ?? '';
  }
}

export function byAge(a: Read<Pod>, b: Read<Pod>): number {
  return a.spec.createdAt - b.spec.createdAt || a.seq - b.seq;
}
