import type { Backoff } from '../values/backoff.js';
import type { PodSpec } from '../values/pod-spec.js';
import { Tally } from '../values/tally.js';
import type { Ask } from './ask.js';
import type { Gang } from './gang.js';
import type { Pod } from './pod.js';
import type { Queue } from './queue.js';
import { shapeKeyOf } from './shape.js';

/** Like pods of one application would likely fail alike, so after a lapse they are tried one at a time. */
export interface ShapeBackoff {
  /** The one that holds a grant now. */
  onTrial: Pod | undefined;
  /** When the next pod with excluded nodes may try them again. */
  readonly retrials: Backoff;
  /** Set if the last lapse says nothing of the pod, as kube-scheduler never tried it: when that lapse was. */
  untriedAt: number | undefined;
}

/**
 * The lowest member of the tree. It exists while it has pods, and sometimes a little longer. A bare pod is an
 * application of its own, so what only some applications need is made on first use.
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
  asks: Map<string, Ask> | undefined;

  gangs: Map<string, Gang> | undefined;
  driver: Pod | undefined;
  /** The name of its driver, while that waits to be granted, or has just been lost. */
  awaitedDriver: string | undefined;
  lostDriver: { readonly title: string } | undefined;
  /** It counts as running between one pod and the next that its controller makes. */
  keepsSlot = false;
  /** By shape: those whose last grant lapsed, until `/filter` passes one or the refusal is forgotten. */
  backoffs: Map<string, ShapeBackoff> | undefined;
  /** How often victims that were evicted for its pods have been passed over as stuck. */
  stalledLiens = 0;
  /** The evictions for pods of its own that kube-scheduler then did not place, since it last had no shape in backoff. */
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

  /** How many of its pods are granted or bound. */
  get placed(): number {
    return this.allocated.pods + (this.opportunistic?.pods ?? 0);
  }

  /** The name that stamps hold. */
  get name(): string {
    return this.id.slice(this.id.indexOf('/') + 1);
  }
}
