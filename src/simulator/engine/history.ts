import type { EvictionReason } from '../../core/values/effect.js';
import type { NodeSpec } from '../../core/values/node-spec.js';
import type { PodClass } from '../../core/values/pod-spec.js';
import type { Refusal } from '../../core/values/refusal.js';
import type { Resources } from '../../core/values/resources.js';
import type { Task } from '../workload.js';

/** What became of a task. */
export interface Fate {
  readonly task: Task;
  state: 'future' | 'unmanaged' | 'rejected' | 'waiting' | 'running' | 'finished' | 'timed-out' | 'lost';
  /** Absent while it resolves to none. */
  queue?: string;
  started: boolean;
  /** Until it started, and again after each eviction. */
  waited: number;
  /** How long its last run took, if that started and ended during the simulation. */
  ran?: number;
  evictions: EvictionReason[];
  /** The running time that its evictions threw away. */
  lostTime: number;
  /** Why it was rejected, or still waits at the end. */
  refusal?: Refusal;
  /** It waited when the run was stopped, with more to happen. */
  isCutShort?: boolean;
}

/** A stretch of the virtual clock; `to` is Infinity while it lasts. */
export interface Period {
  readonly queue?: string;
  readonly from: number;
  to: number;
}

/** A pod's time on a node in one class. */
export interface Stay extends Period {
  readonly class: PodClass;
  readonly size: Resources;
  readonly usage: Resources;
}

/** The first start that a pod, or its gang, was promised. */
export interface StartPromise {
  readonly pod: string;
  readonly startsBy: number;
  /** Infinity while it waits. */
  startedAt: number;
}

/** Everything that happened, for the report to sum up. */
export class History {
  readonly fates: Fate[] = [];
  readonly waits: Period[] = [];
  readonly stays: Stay[] = [];
  readonly promises: StartPromise[] = [];
  /** The nodes that the autoscaler has bought, and how many of them ran no pod. */
  readonly bought: NodeSpec[] = [];
  unusedNodes = 0;
  readonly counts = {
    reservations: 0,
    overdue: 0,
    outstayedWindows: 0,
    promotions: 0,
    lapsedGrants: 0,
    sparedVictims: 0,
    wouldEvict: 0,
  };
  /** When a pod last arrived, started or left. */
  end: number;
  /** Set if the run was cut short, with more to happen. */
  stoppedAt?: number;

  constructor(readonly start: number) {
    this.end = start;
  }
}
