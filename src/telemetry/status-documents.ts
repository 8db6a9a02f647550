// What /api/v1 serves, and the CLI and the dashboard read. Amounts are in base units (CPU in cores), times are
// RFC 3339, and pods are named `namespace/name`.
import type { Refusal } from '../core/values/refusal.js';
import type { Resources } from '../core/values/resources.js';
import type { StartError } from '../core/values/start-error.js';
import type {
  BudgetView,
  Explanation,
  GangView,
  NodeView,
  PodView,
  QueueView,
  Summary,
  WaitCount,
} from '../core/views/view.js';
import type { WindowView } from '../core/views/windows.js';
import type { EndedPods, Outcome, Past, PodEnd } from './record-documents.js';

export interface Reason {
  readonly kind: Refusal['kind'];
  readonly message: string;
  readonly remedy: string;
  /** The fields of that kind of refusal. */
  readonly details: Readonly<Record<string, unknown>>;
}

export interface BudgetStatus extends Omit<BudgetView, 'since' | 'renewsAt'> {
  readonly since: string;
  readonly renewsAt: string;
}

export interface QueueBudgetStatus extends BudgetStatus {
  readonly queue: string;
}

export interface QueueStatus extends Omit<QueueView, 'budget'> {
  readonly budget?: BudgetStatus;
}

export interface NodeStatus extends Omit<NodeView, 'reservedFor'> {
  readonly reservedFor: readonly string[];
}

/** `nodes` and `outstayingPods` are the first few. `every` is in seconds. */
export interface WindowStatus extends Omit<WindowView, 'drainsFrom' | 'start' | 'end' | 'outstayingPods'> {
  readonly drainsFrom: string;
  readonly start: string;
  readonly end: string;
  readonly outstayingPods: readonly string[];
}

export interface BlockerStatus {
  /** A namespace's view has neither this nor the node of another namespace's pod. */
  readonly pod?: string;
  readonly node?: string;
  readonly queue?: string;
  readonly endsBy?: string;
  readonly isOverdue?: true;
}

/** When a waiting pod will start, or who is in its way: the first few, of `blockers` in all. */
export interface Outlook {
  readonly startsBy?: string;
  /** A guess, where there is no promise. */
  readonly expectedStart?: string;
  readonly blockedBy?: readonly BlockerStatus[];
  readonly blockers?: number;
}

/** The waiting pods of its queue that go before a pod, and the first few of them. */
export interface Ahead {
  readonly count: number;
  readonly first: readonly string[];
}

export interface PodStatus
  extends Omit<PodView, 'createdAt' | 'endsBy' | 'evictAt' | 'refusal' | keyof Outlook>, Outlook {
  readonly createdAt: string;
  readonly endsBy?: string;
  readonly evictAt?: string;
  readonly reason?: Reason;
  /** In a list, only if it is asked for. */
  readonly ahead?: Ahead;
}

export interface ExplanationStatus extends Omit<PodStatus, 'state'>, Pick<Explanation, 'sources' | 'reservedNodes'> {
  readonly state: PodStatus['state'] | 'ended';
  /** Once it has ended, and while it stops after an eviction by Bobbin. */
  readonly end?: PodEnd;
  /** Only once it has ended. */
  readonly boundAt?: string;
  readonly endedAt?: string;
  /** The end of the last pod that had its name. */
  readonly previous?: PodEnd;
  readonly ahead: Ahead;
  readonly queuesAhead: readonly string[];
}

export interface List<Item> {
  /** When it was read from the scheduler. */
  readonly asOf: string;
  /** On the queues and the nodes of a namespace's view. */
  readonly namespace?: string;
  readonly items: readonly Item[];
}

/** The nodes with the queues of the same instant, so that their totals agree. */
export interface OverviewStatus extends List<NodeStatus> {
  readonly queues: readonly QueueStatus[];
}

export interface Page<Item> extends List<Item> {
  /** How many match, before the offset and the limit. */
  readonly total: number;
}

export interface WaitStatus extends WaitCount, Pick<PodView, 'partition'> {}

export interface PodList extends Page<PodStatus> {
  /** Every pod that waited in the same reading, whatever the filters. */
  readonly waiting: readonly WaitStatus[];
}

/** What some pods hold and ask for. A pod counts as running from its turn until its room is free again. */
export interface Holding {
  readonly runningPods: number;
  readonly waitingPods: number;
  readonly allocated: Resources;
  readonly opportunistic: Resources;
  readonly pending: Resources;
  /** That of the oldest pod. */
  readonly createdAt: string;
  /** The soonest start that is promised to a pod. */
  readonly startsBy?: string;
}

/** Over all `count` gangs: the sums, and the worst state. */
export interface GangsStatus extends GangView {
  readonly count: number;
}

/** How many pods hold room and cannot start, and the kubelet's error for one of them. */
export interface FailingStatus extends StartError {
  readonly pods: number;
}

export interface AppStatus extends Holding {
  readonly namespace: string;
  readonly name: string;
  /** Absent when its pods resolve to no queue. */
  readonly queue?: string;
  /** That of its oldest pod. */
  readonly user: string;
  readonly gang?: GangsStatus;
  readonly failing?: FailingStatus;
  /** Why most of its waiting pods wait. */
  readonly reason?: Refusal['kind'];
}

export interface UserStatus extends Holding {
  readonly user: string;
  readonly apps: number;
  readonly queues: readonly string[];
}

export interface JobStatus extends Holding {
  readonly namespace: string;
  readonly name: string;
  /** `between-pods`: it has none just now, and is not known to have finished. */
  readonly state: 'held' | 'waiting' | 'running' | 'between-pods' | 'suspended' | Outcome;
  /** Why it failed, in the words of its condition. */
  readonly cause?: string;
  /** Its pods that Bobbin has evicted, and that are still there. */
  readonly stopping?: EndedPods;
  /** Its pods that have ended. */
  readonly past?: Past;
  readonly queues: readonly string[];
  readonly gang?: GangsStatus;
  readonly failing?: FailingStatus;
  /** Its waiting pods by reason, the commonest first, each with the explanation of the oldest. */
  readonly waiting: readonly { readonly pods: number; readonly oldest: ExplanationStatus }[];
  /** The first few nodes that it runs on, of `nodeCount`. */
  readonly nodes: readonly string[];
  readonly nodeCount: number;
}

/** The pods of one application that have reserved room, and share a promise or have none. */
export interface ReservationStatus extends Pick<JobStatus, 'nodes' | 'nodeCount'> {
  readonly pods: number;
  readonly size: Resources;
  readonly oldest: PodStatus;
}

export interface SummaryStatus extends Summary {
  readonly asOf: string;
  readonly waiting: readonly WaitCount[];
}

export interface ErrorStatus {
  readonly error: string;
}
