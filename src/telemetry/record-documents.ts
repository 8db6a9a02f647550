// What is remembered of pods and applications that have ended, as /api/v1 serves it and the log has it.
import type { Page } from './status-documents.js';
import type { HistoryStorage, Hours } from './usage-documents.js';

export const OUTCOMES = ['succeeded', 'failed', 'evicted', 'deleted'] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** The most records that one answer holds. */
export const MAX_RECORDS = 2000;

/** How a pod ended. */
export interface PodEnd {
  readonly outcome: Outcome;
  readonly at: string;
  /** In words, which name nothing of another namespace. */
  readonly cause?: string;
  /** Only for an eviction by Bobbin: its reason, and the pod that needed the room, as `namespace/name`. */
  readonly reason?: string;
  /** A namespace's view has it only if it is that namespace's. */
  readonly preemptor?: string;
  readonly preemptorQueue?: string;
}

/** Pods that ended alike: how many, and the first of them. */
export interface EndedPods extends PodEnd {
  readonly pods: number;
  readonly pod: string;
  readonly node?: string;
}

/** What the pods of an application came to, counting only those that have ended. */
export interface Past extends Hours {
  readonly namespace: string;
  /** The application's name, and that of the Job if it is one. */
  readonly name: string;
  readonly job?: string;
  /** Those of the last pod. There is no queue if it resolved to none. */
  readonly queue?: string;
  readonly user: string;
  readonly createdAt: string;
  /** When the first pod was bound. Absent if none was. */
  readonly startedAt?: string;
  /** When the last pod ended, or the Job if that was later. */
  readonly endedAt: string;
  /** The longest that any pod waited, in seconds. */
  readonly longestWait: number;
  readonly pods: Readonly<Record<Outcome, number>>;
  /** The first few. */
  readonly nodes: readonly string[];
  readonly hasMoreNodes?: true;
  /** The latest few, oldest first. */
  readonly evictions: readonly EndedPods[];
  readonly lastFailure?: EndedPods;
}

export interface RecordStatus extends Past {
  readonly outcome: Outcome;
  /** For a Job, the reason and message of its condition. */
  readonly cause?: string;
}

export interface RecordList extends Page<RecordStatus> {
  readonly storage: HistoryStorage;
}
