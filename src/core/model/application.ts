import { Tally } from '../values/tally.js';
import type { Ask } from './ask.js';
import type { Gang } from './gang.js';
import type { Pod } from './pod.js';
import type { Queue } from './queue.js';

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
  /** The shapes whose last grant lapsed, until `/filter` has seen one; and of each, the one pod that is on trial. */
  unproven: Map<string, Pod | undefined> | undefined;
  /** How often a refused pod has had its bars lifted for another trial, and when the next may. */
  retrials: { readonly count: number; readonly nextAt: number } | undefined;

  /** How often victims that were evicted for its pods have been passed over as stuck. */
  stalledLiens = 0;
  /** How often victims have gone for a pod that kube-scheduler then refused, since it last refused none. */
  vainLiens = 0;

  constructor(queue: Queue, id: string) {
    this.queue = queue;
    this.id = id;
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
