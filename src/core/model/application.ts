import { Tally } from '../values/tally.js';
import type { Ask } from './ask.js';
import type { Cohort, Pod } from './pod.js';
import type { Queue } from './queue.js';

/**
 * The lowest member of the tree. It exists while it has pods. A bare pod is an application of its own, so what
 * only some applications need is made on first use.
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

  /** The members that count towards its gang's size: placed and not terminating, or succeeded. */
  members: Set<Pod> | undefined;
  /** The members that have been granted together, and have not all reached `/bind`. */
  forming: Cohort | undefined;
  /** The shapes whose last grant lapsed, until `/filter` has seen one; and of each, the one pod that is on trial. */
  unproven: Map<string, Pod | undefined> | undefined;

  constructor(queue: Queue, id: string) {
    this.queue = queue;
    this.id = id;
  }

  get hasReservations(): boolean {
    return (this.reservations?.size ?? 0) > 0;
  }

  get isRunning(): boolean {
    return this.allocated.pods > 0 || (this.opportunistic?.pods ?? 0) > 0 || this.hasReservations;
  }
}
