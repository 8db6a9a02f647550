import type { Backoff } from '../values/backoff.js';
import type { PodSpec } from '../values/pod-spec.js';
import { Tally } from '../values/tally.js';
import type { PendingAsk } from './ask.js';
import type { Gang } from './gang.js';
import type { Migration, Pod } from './pod.js';
import type { Queue } from './queue.js';
import { shapeKeyOf } from './shape.js';

/** An application's pods of one shape would probably all fail alike, so after a lapse they are tried one at a time. */
export interface ShapeBackoff {
  /** The pod that kube-scheduler is trying now. */
  onTrial: Pod | undefined;
  /** When the next pod with excluded nodes may try them again. */
  readonly retries: Backoff;
  /** The time of the last lapse, if kube-scheduler never tried the pod: such a lapse says nothing about the pod. */
  untriedAt: number | undefined;
}

/**
 * The lowest level of the queue tree. An application exists while it has pods, and sometimes a little longer. Every
 * bare pod is one, so fields that only some applications need are allocated on first use.
 */
export class Application {
  readonly queue: Queue;
  /** `namespace/name`. */
  readonly id: string;
  readonly pods = new Set<Pod>();

  /** Over all partitions. */
  readonly allocated = new Tally();
  opportunistic: Tally | undefined;
  reservations: Set<Pod> | undefined;
  asks: Map<string, PendingAsk> | undefined;

  gangs: Map<string, Gang> | undefined;
  /**
   * Set for a while after the loss of a pod whose owner would make them all again. `pods` is the most that it runs, and
   * `placeholders` are those of pods in no gang.
   */
  restart: { key: string; pods: number; readonly placeholders: Set<Pod> } | undefined;
  migrations: Set<Migration> | undefined;
  driver: Pod | undefined;
  /** The name of its driver, while the driver waits for a grant or has just been lost. */
  awaitedDriver: string | undefined;
  lostDriver: { readonly title: string } | undefined;
  /** The application still counts as running in the gap before its controller makes the next pod. */
  keepsSlot = false;
  /**
   * By shape key: the shapes whose last grant lapsed, until `/filter` passes such a pod or the backoff is forgotten.
   */
  backoffs: Map<string, ShapeBackoff> | undefined;
  /** How often victims that were evicted for its pods got stuck terminating. Each time lengthens the next wait. */
  hasStalled = false;
  /** When one of its pods was last found stuck. */
  stuckAt = -Infinity;
  /**
   * Backoff on preempting, after evictions for pods that kube-scheduler then did not place. Cleared with `backoffs`.
   */
  vainEvictions: Backoff | undefined;

  constructor(queue: Queue, id: string) {
    this.queue = queue;
    this.id = id;
  }

  backoffOf(spec: PodSpec): ShapeBackoff | undefined {
    return this.backoffs?.get(shapeKeyOf(spec));
  }

  get hasReservations(): boolean {
    return (this.reservations?.size ?? 0) > 0;
  }

  get isRunning(): boolean {
    return this.placed > 0 || this.hasReservations || this.keepsSlot;
  }

  /** Whether it has waiting pods but no running worker. Its driver, if that runs, is then idle. */
  get awaitsWorkers(): boolean {
    if (!this.asks) return false;
    for (const { spec, charge, ask } of this.placed > 1 ? this.pods : [])
      if (spec.role === 'worker' && charge && !ask) return false;
    return true;
  }

  /** How many of its pods are granted or bound. */
  get placed(): number {
    return this.allocated.pods + (this.opportunistic?.pods ?? 0);
  }

  /** The name that stamps hold. */
  get name(): string {
    return this.id.slice(this.id.indexOf('/') + 1);
  }
}
