import type { StartError } from './start-error.js';
import type { Period } from './period.js';
import type { InterPodRule } from './relations.js';
import type { QueueBudget } from './settings.js';

/** One resource that is short: `used + asked` would pass `limit`. Amounts are in the core's units. */
export interface Shortfall {
  readonly resource: string;
  readonly asked: number;
  readonly used: number;
  readonly limit: number;
  /** The limit is a `totalMax`, and `used` is over all partitions. */
  readonly isTotal?: true;
}

/** An inter-pod constraint, and how many nodes with room for the pod it rules out. */
export interface ConstraintBlock extends InterPodRule {
  readonly nodes: number;
}

/** How many nodes fail a pod, and for what. Each node is counted once, under the first cause that holds. */
export interface NodeSurvey {
  readonly nodes: number;
  /** In partitions that its queue's `partitionOrder` leaves out. */
  readonly partition?: number;
  readonly selector: number;
  readonly taint: number;
  /** Excluded for a while, because their kubelets have failed pods like this one. */
  readonly failing?: number;
  /** By resource: too small for the pod even with every managed pod gone. */
  readonly tooSmall: Readonly<Record<string, number>>;
  /** By resource: too full now. */
  readonly full: Readonly<Record<string, number>>;
  /** Nodes that have the room, but have reserved it for another pod. */
  readonly reserved: number;
  /** Nodes that have the room, but another queue does not lend it. */
  readonly unlent?: number;
  /** For an opportunistic pod: projected use would pass `admitBelow`, by a fresh sample or for want of one. */
  readonly busy: number;
  readonly unmeasured: number;
  readonly ties?: readonly ConstraintBlock[];
}

/** Set when the pod's queue is under its guarantee and others have borrowed: why nothing is being reclaimed. */
export type Starvation = 'reclaim-off' | 'observe-only' | 'never-preempts' | 'unproven' | 'no-victims';

/** What keeps a borrower's pod from being evicted. */
export type Shield = 'budget' | 'min-run-time' | 'not-preemptible';

export interface Starved {
  readonly starved?: Starvation;
  /** With `no-victims`: what the search came up against. */
  readonly shields?: readonly Shield[];
}

export interface Fragmented {
  /** Set while defragmentation is off: how many pods it would move to make the room. */
  readonly movable?: number;
}

/** A limit that binds in one queue of one partition. */
interface Limit extends Shortfall {
  readonly queue: string;
  readonly partition: string;
  /** The request is a whole gang's. */
  readonly isGang?: true;
}

/** One resource of a queue's budget. Amounts are times hours. */
interface BudgetTerms {
  readonly queue: string;
  readonly resource: string;
  readonly limit: number;
  readonly period: Period;
  readonly renewsAt: number;
}

/** The domain that comes closest to holding a gang. Without a name, no node that the gang could use has the label. */
export interface Closest {
  readonly label: string;
  readonly name?: string;
  /** It is the domain in which the gang has reserved, though another may have more room now. */
  readonly isReserved?: true;
  /** When the preferred level widens to the next; absent for a required level. */
  readonly widensAt?: number;
}

/** A window that keeps a pod off `nodes` nodes. `start` and `end` are the dates of its present or next occurrence. */
export interface WindowBlock {
  readonly window: string;
  readonly bookedFor?: string;
  readonly start: number;
  readonly end: number;
  readonly nodes: number;
  /** The pod, or its gang, has reserved those nodes. Otherwise `others` counts the rest that suit it. */
  readonly isReserved?: true;
  readonly others?: number;
  /** What says that the pod would not be gone by the start. */
  readonly stay?: 'time-limit' | 'estimate' | 'service';
  /** The window repeats too often for the pod ever to start there. */
  readonly isEndless?: true;
}

/** Why a pod does not start now. Queues are full paths, pods are `namespace/name`, times are epoch milliseconds. */
export type Refusal =
  // The pod cannot be queued.
  | { readonly kind: 'not-ready' }
  | { readonly kind: 'gone' }
  | { readonly kind: 'bad-annotation'; readonly annotation: string; readonly value: string; readonly valid: string }
  | { readonly kind: 'too-large'; readonly resource: string; readonly limit: number }
  | { readonly kind: 'no-queue'; readonly valid: readonly string[] }
  | { readonly kind: 'unknown-queue'; readonly queue: string; readonly valid: readonly string[] }
  | { readonly kind: 'ambiguous-queue'; readonly queue: string; readonly valid: readonly string[] }
  | { readonly kind: 'parent-queue'; readonly queue: string; readonly valid: readonly string[] }
  | { readonly kind: 'stopped-queue'; readonly queue: string; readonly valid: readonly string[] }
  | {
      readonly kind: 'forbidden-queue';
      readonly queue: string;
      readonly namespace: string;
      readonly valid: readonly string[];
    }
  | { readonly kind: 'too-many-queues'; readonly queue: string; readonly limit: number }
  /** `grace` is set if part of it counts against the limit. `asked` is zero if the pod has no limit of its own. */
  | {
      readonly kind: 'max-time-limit';
      readonly queue: string;
      readonly asked: number;
      readonly limit: number;
      readonly grace?: number;
    }
  /** The pod lacks this `activeDeadlineSeconds`, which comes from its annotation or its queue. */
  | { readonly kind: 'time-limit-unwritten'; readonly limit: number; readonly ofQueue: boolean }
  /** With `by`, the gate is that of a system in `adopt.from`. */
  | { readonly kind: 'foreign-gate'; readonly by?: { readonly system: string; readonly gate: string } }
  /** The pod's size or queue is on an unknown object, given as `Kind name`. `unreadable` is that kind's resource. */
  | { readonly kind: 'no-owner'; readonly owner: string; readonly unreadable?: string }
  | { readonly kind: 'no-claim'; readonly name: string; readonly isTemplate: boolean }
  /** The pod has Bobbin's gate but is not Bobbin's to place. `schedulerName` is the pod's, if that is the cause. */
  | { readonly kind: 'unmanaged'; readonly schedulerName?: string }
  | ({
      readonly kind: 'backoff';
      readonly until: number;
      readonly lapses: number;
      /** The member of its gang that was not placed, if that is another pod. */
      readonly culprit?: string;
      /** kube-scheduler's cause. */
      readonly verdict?: string;
      /** How many nodes are excluded for the pod until then. It may use any other. */
      readonly barred?: number;
    } & Starved)
  /** Pods of its controller were evicted `failures` times because they could not start. */
  | {
      readonly kind: 'start-backoff';
      readonly until: number;
      readonly failures: number;
      readonly startError: StartError;
    }
  // A limit stops the pod. With `asked > limit` it can never start as things are configured.
  | (Limit & { readonly kind: 'queue-max' } & Starved)
  | (Limit & { readonly kind: 'opportunistic-max' })
  /**
   * Another pod has reserved the quota. If it is in another namespace it is named in `foreignHolder`, which only
   * operators see.
   */
  | (Limit & {
      readonly kind: 'headroom-held';
      readonly holder?: string;
      readonly foreignHolder?: string;
      readonly held: number;
    })
  | (Limit & { readonly kind: 'user-limit'; readonly user: string })
  | (Limit & { readonly kind: 'app-max'; readonly app: string })
  /** With `ofUsableNodes`, the limit is a share of the nodes that the driver may use. */
  | (Limit & { readonly kind: 'driver-share'; readonly ofUsableNodes?: true })
  /** `used` and `asked` count drivers, each with its app minimum (the least that its workers need). */
  | (Limit & { readonly kind: 'app-minimum' })
  | { readonly kind: 'driver-waits'; readonly queue: string; readonly driver: string }
  /** So many drivers fill the max of `queue`, or else the nodes, that none can have its workers. */
  | {
      readonly kind: 'deadlock';
      readonly drivers: number;
      /** Set if the application's own workers leave no room for its driver: how many they are. */
      readonly workers?: number;
      readonly queue?: string;
      readonly reclaims: boolean;
    }
  | { readonly kind: 'max-running-apps'; readonly queue: string; readonly running: number; readonly limit: number }
  | { readonly kind: 'paused-queue'; readonly queue: string }
  | (BudgetTerms & { readonly kind: 'budget-spent'; readonly whenSpent: QueueBudget['whenSpent'] })
  /** The request's time limit does not fit. `used` includes what other pods' time limits still allow. */
  | (BudgetTerms & { readonly kind: 'budget-short'; readonly asked: number; readonly used: number })
  /** The saved history is yet to be read. */
  | { readonly kind: 'budget-unknown'; readonly queue: string }
  // The pod's gang cannot start.
  | { readonly kind: 'gang-incomplete'; readonly size: number; readonly present: number; readonly controller?: string }
  | {
      readonly kind: 'gang-too-large';
      readonly size: number;
      /** The queue whose max is too small; absent when the nodes are what cannot hold the gang. */
      readonly queue?: string;
      /** Absent when the totals would do, but the members cannot be packed onto the nodes. */
      readonly shortfall?: Shortfall;
      readonly ties?: readonly ConstraintBlock[];
      /** How many nodes are left out for a while, because their kubelets have failed pods like these. */
      readonly failing?: number;
      /** The gang must run in one domain, and the largest holds only `seated` members. */
      readonly domain?: Closest & { readonly seated: number };
    }
  | ({
      readonly kind: 'gang-no-room';
      readonly domain?: Closest;
      readonly size: number;
      readonly seated: number;
      /** How many nodes the gang has reserved room on, and the first few by name. */
      readonly reserved?: { readonly nodes: number; readonly first: readonly string[] };
      /** The inter-pod constraints that block the first member that finds no node. */
      readonly ties?: readonly ConstraintBlock[];
    } & Starved &
      Fragmented)
  | { readonly kind: 'gang-broken'; readonly size: number; readonly arrived: number }
  // No node takes the pod.
  | { readonly kind: 'no-node'; readonly survey: NodeSurvey }
  | ({ readonly kind: 'no-room'; readonly survey: NodeSurvey } & Starved & Fragmented)
  | ({ readonly kind: 'window' } & WindowBlock & Starved)
  | { readonly kind: 'locality'; readonly level: 'node' | 'rack'; readonly until: number }
  | ({
      readonly kind: 'reserved';
      readonly node: string;
      readonly shortfall?: Shortfall;
      readonly ties?: readonly ConstraintBlock[];
    } & Starved &
      Fragmented)
  | { readonly kind: 'reclaiming'; readonly node: string; readonly victims: number; readonly deadline?: number }
  // The pod only waits for its turn.
  | {
      readonly kind: 'turn';
      readonly queue: string;
      /** A pod of the same shape that kube-scheduler is trying first. */ readonly onTrial?: string;
    }
  /** Of the nodes that kube-scheduler offered or chose, none has room that this pod may take. */
  | { readonly kind: 'not-offered'; readonly offered: number };
